package webhook

import (
	"cmp"

	"github.com/millrace/millrace/internal/codec/native"
)

// batcher is the delivery.Sink that gathers events into bodies. A batch goes as soon as it is
// full or the reader has caught up, so it is whatever arrived during the request before it.
type batcher struct {
	batchSize int
	deliver   func(*batcher) error
	// While retrying, the batch is the events that are not past end, however many they are.
	retrying bool
	isPast   func(cursor []byte) bool

	// body lacks its closing brackets. end is the cursor up to which it covers the stream.
	body     []byte
	count    int
	end      string
	caughtUp bool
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
	case !b.retrying && !b.hasRoom(event):
		// The event is not kept for the next batch, as its post may be deleted while this one is being sent.
		b.err = cmp.Or(b.finish(false), errReadAgain)
		return b.err
	default:
		b.add(event)
	}
	if b.retrying {
		return nil
	}
	b.end = string(cursor)
	if b.count == b.batchSize {
		return b.finish(false)
	}
	return nil
}

func (b *batcher) hasRoom(event []byte) bool {
	return b.count == 0 || len(b.body)+len(event) <= maxBatchBytes
}

func (b *batcher) add(event []byte) {
	b.count++
	if b.count == 1 {
		b.body = append([]byte(`{"events":[`), event...)
	} else {
		b.body = append(b.body, ',')
		b.body = append(b.body, event...)
	}
}

func (b *batcher) Flush() error {
	if b.err != nil || b.retrying {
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
	b.body = nil
	b.count = 0
	return b.err
}
