package eventlog

import (
	"encoding/binary"
	"fmt"
	"iter"

	"github.com/millrace/millrace/internal/base/pack"
	"github.com/millrace/millrace/internal/base/prefetch"
)

// A frame is its format version, the sort key of its first event as a byte string of eight bytes, and its events.
const (
	frameVersion     = 1
	frameHeaderBytes = 10
)

// Frame is a run of events that became durable together. It never changes, so readers share it.
type Frame struct {
	seq      uint64
	firstKey SortKey
	data     []byte
	offsets  []uint32
	// after is the end of the frame before. Only a sequencer sets it.
	after Position
}

func putFrameHeader(data []byte, firstKey SortKey) {
	data[0], data[1] = frameVersion, 8
	binary.BigEndian.PutUint64(data[2:], uint64(firstKey))
}

func decodeFrame(entry Entry) (*Frame, error) {
	f := &Frame{seq: entry.Seq, data: entry.Data}
	r := pack.NewVersionedReader(entry.Data, frameVersion)
	key := r.Bytes()
	var e Event
	for len(r.Rest()) > 0 {
		f.offsets = append(f.offsets, uint32(len(f.data)-len(r.Rest())))
		e.read(&r)
	}
	err := r.Err()
	switch {
	case err != nil:
	case len(key) != 8 || f.Len() == 0 || f.Len() > maxFrameEvents:
		err = pack.ErrDamaged
	default:
		f.firstKey = SortKey(binary.BigEndian.Uint64(key))
		return f, nil
	}
	return nil, fmt.Errorf("frame %d of the log: %w", entry.Seq, err)
}

// decode is decodeFrame for a frame whose events will be acted on. Passing over an unknown kind would lose it in silence.
func (l *Log) decode(entry Entry) (*Frame, error) {
	f, err := decodeFrame(entry)
	if err != nil {
		return nil, err
	}
	for _, offset := range f.offsets {
		if kind := Kind(f.data[offset]); !l.Knows(kind) {
			return nil, fmt.Errorf("frame %d of the log has an event of kind %d: %w", entry.Seq, kind, pack.ErrNewer)
		}
	}
	return f, nil
}

// Len returns the number of events.
func (f *Frame) Len() int { return len(f.offsets) }

// Size returns the frame's length in bytes.
func (f *Frame) Size() int { return len(f.data) }

// First returns the position of the first event.
func (f *Frame) First() Position { return f.End() - Position(f.Len()-1) }

// End returns the position of the last event.
func (f *Frame) End() Position { return endOf(f.seq) }

// LastKey returns the key of the last event.
func (f *Frame) LastKey() SortKey { return f.firstKey + SortKey(f.Len()-1) }

// Holds reports whether the frame has an event at p.
func (f *Frame) Holds(p Position) bool { return f.First() <= p && p <= f.End() }

// Kind is Read for only the kind.
func (f *Frame) Kind(p Position) Kind { return Kind(f.data[f.offsets[p-f.First()]]) }

// Read sets e to the event at p, which the frame must hold.
func (f *Frame) Read(p Position, e *Event) {
	i := p - f.First()
	// Events are mostly read in order, and long after they were written.
	const ahead = 3
	if next := int(i) + ahead; next+1 < len(f.offsets) {
		prefetch.Bytes(f.data[f.offsets[next]:f.offsets[next+1]])
	}
	r := pack.NewReader(f.data[f.offsets[i]:])
	e.read(&r)
	e.Position = p
	e.Key = f.firstKey + SortKey(i)
}

// Events yields the events of frames in order. It reuses the Event that it yields.
func Events(frames ...*Frame) iter.Seq[*Event] {
	return func(yield func(*Event) bool) {
		var e Event
		for _, f := range frames {
			for p := f.First(); p <= f.End(); p++ {
				f.Read(p, &e)
				if !yield(&e) {
					return
				}
			}
		}
	}
}

// EventsOf is Events for some kinds only. It does not decode the others.
func EventsOf(frames []*Frame, kinds ...Kind) iter.Seq[*Event] {
	var wanted kindSet
	for _, kind := range kinds {
		wanted.add(kind)
	}
	return func(yield func(*Event) bool) {
		var e Event
		for _, f := range frames {
			for p := f.First(); p <= f.End(); p++ {
				if !wanted.has(f.Kind(p)) {
					continue
				}
				f.Read(p, &e)
				if !yield(&e) {
					return
				}
			}
		}
	}
}
