package webhook

import (
	"cmp"

	"github.com/millrace/millrace/internal/codec/native"
)

// batcher is the delivery.Sink that gathers events into bodies. A batch goes as soon as it is
// full or the reader has caught up, so it is whatever arrived during the request before it.
type batcher struct {
	settings  *Settings
	batchSize int
	deliver   func(*batcher) error
	// While retrying, the batch is the events that are not past end, however many they are.
	retrying bool
	isPast   func(cursor []byte) bool

	// With gathering, a batch that is not full waits for the reader's end. With watching, the first event ends the reader.
	gathering, watching bool

	// end is the cursor up to which the payload covers the stream.
	payload  payload
	count    int
	end      string
	caughtUp bool
	// hasLimit is set if the payload has a limit event.
	hasLimit bool
	// err is kept once set, as a reader that fails still sends a last checkpoint.
	err error
}

func (b *batcher) Send(cursor []byte, add func([]byte) []byte) error {
	if b.err != nil {
		return b.err
	}
	if b.retrying && b.isPast(cursor) {
		return b.finish(true)
	}
	event := add(nil)
	_, kind, err := native.EventHead(event)
	switch {
	case err != nil:
		b.err = err
		return err
	case kind == native.ErrorEvent:
		b.err = errReadAgain // the reader returns the refusal itself
		return nil
	case kind == native.CheckpointEvent:
	case b.watching:
		b.err = errReadAgain
		return b.err
	case !b.add(event):
		// The event is not kept for the next batch, as its post may be deleted while this one is being sent.
		b.err = cmp.Or(b.finish(false), errReadAgain)
		return b.err
	case kind == native.LimitEvent:
		b.hasLimit = true
	}
	if b.retrying {
		return nil
	}
	b.end = string(cursor)
	if b.isFull() {
		return b.finish(false)
	}
	return nil
}

// add reports whether the batch has taken an event.
func (b *batcher) add(event []byte) bool {
	if b.payload == nil {
		b.payload = b.settings.newPayload()
	}
	if b.retrying || b.settings.summarizes() {
		b.payload.Force(event)
	} else if !b.payload.Add(event) {
		return false
	}
	b.count++
	return true
}

func (b *batcher) isFull() bool { return b.count == b.batchSize && !b.settings.summarizes() }

func (b *batcher) Flush() error {
	if b.err != nil || b.retrying || b.gathering {
		return b.err
	}
	return b.finish(true)
}

func (b *batcher) finish(caughtUp bool) error {
	b.caughtUp = caughtUp
	b.err = b.deliver(b)
	if b.err == nil && b.retrying {
		b.err = errReadAgain
	}
	// Not reused: an idle webhook holds no memory, and the transport may still be reading a body that was answered early.
	b.payload = nil
	b.hasLimit = false
	b.count = 0
	return b.err
}
