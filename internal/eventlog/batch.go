package eventlog

import (
	"context"
	"encoding/binary"
	"slices"
	"time"

	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/base/pack"
)

// MaxBatchEvents is the most events that a batch may hold.
const MaxBatchEvents = 4096

// Batch is a run of events that goes into one frame. Its sender encodes them,
// which keeps that work off the sequencer. The zero value is an empty batch.
type Batch struct {
	data  []byte
	items []batchItem
	kinds kindSet

	done chan struct{}
	err  error
	// last is the index in its frame of the last event that was appended, counted from 1.
	last     int
	position Position
}

type batchItem struct {
	end         int
	fingerprint Fingerprint
	outcome     Outcome
}

// Add appends a copy of e.
func (b *Batch) Add(e *Event) {
	b.data = e.append(slices.Grow(b.data, e.mostBytes()))
	item := batchItem{end: len(b.data)}
	if e.Kind.HasPost() || e.Kind.isOfBackfill() {
		item.fingerprint = FingerprintOf(e)
	}
	b.items = append(b.items, item)
	b.kinds.add(e.Kind)
}

// mostBytes is no less than the length of e once it is encoded.
func (e *Event) mostBytes() int {
	const numbers = 2 + 8*binary.MaxVarintLen32
	return numbers + len(e.ID) + len(e.Header) + len(e.Body) + len(e.Original) + len(e.Meta)
}

// Event returns the batch's i-th event, which shares its bytes. It may not be called while the sequencer has the batch.
func (b *Batch) Event(i int) (e Event) {
	start := 0
	if i > 0 {
		start = b.items[i-1].end
	}
	r := pack.NewReader(b.data[start:b.items[i].end])
	e.read(&r)
	return e
}

// Len returns the number of events.
func (b *Batch) Len() int { return len(b.items) }

// Size returns the batch's length in bytes.
func (b *Batch) Size() int { return len(b.data) }

// Reset empties a batch that is not with the sequencer, keeping its space.
func (b *Batch) Reset() { *b = Batch{data: b.data[:0], items: b.items[:0]} }

// Done reports whether Wait would return at once.
func (b *Batch) Done() bool {
	select {
	case <-b.done:
		return true
	default:
		return false
	}
}

// Wait returns once a submitted batch is durable, and so is any post that it repeats.
// After an error the batch may still be written.
func (b *Batch) Wait(ctx context.Context) error {
	timeout := time.NewTimer(3 * callTimeout)
	defer timeout.Stop()
	select {
	case <-b.done:
		return b.err
	case <-timeout.C:
		return unconfirmed()
	case <-ctx.Done():
		return unconfirmed()
	}
}

func unconfirmed() error {
	return fault.New(fault.Unavailable, "log_unavailable",
		"The log did not confirm the write in time. Send it again; a repeat is safe.")
}

// Outcome returns what became of the batch's i-th event. It may be called after Wait.
func (b *Batch) Outcome(i int) Outcome { return b.items[i].outcome }

// Position returns that of the batch's last appended event. If all were repeats, it is at or after their originals.
// It may be called after Wait.
func (b *Batch) Position() Position { return b.position }
