package eventlog

import (
	"crypto/sha256"
	"encoding/binary"
)

// WindowSize is how many of the latest posts and edits the sequencer remembers.
const WindowSize = 1_000_000

// Mark is what is remembered of a post, to know it when it comes again: a hash
// of its id, its identity, whose lowest bit says whether it is private, its version and its digest. The layout is stored.
type Mark [24]byte

// MarkOf returns the mark of an event that has a post.
func MarkOf(e *Event) (m Mark) {
	hash := sha256.Sum256(e.ID)
	copy(m[:], hash[:len(markID{})])
	if binary.LittleEndian.PutUint32(m[12:], e.Identity&^1); e.Private {
		m[12] |= 1
	}
	binary.LittleEndian.PutUint32(m[16:], e.Version)
	binary.LittleEndian.PutUint32(m[20:], e.Digest)
	return m
}

type markID [12]byte

func (m *Mark) id() markID       { return markID(m[:]) }
func (m *Mark) identity() uint32 { return binary.LittleEndian.Uint32(m[12:]) }
func (m *Mark) version() uint32  { return binary.LittleEndian.Uint32(m[16:]) }

// Outcome is what the sequencer did with an event.
type Outcome uint8

// The outcomes.
const (
	Appended Outcome = iota
	// Repeat is a post that the log has already, at this version or a later one.
	Repeat
	// Clash is another post under a known id and version, or a change to what is fixed.
	Clash
)

// window holds the newest marks in a ring.
type window struct {
	ring   []Mark
	next   uint32
	newest map[markID]uint32 // to its place in the ring
}

// admit judges a post, and remembers it if it is new. known is whether an earlier version was seen.
func (w *window) admit(m *Mark) (outcome Outcome, known bool) {
	place, known := w.newest[m.id()]
	if known {
		switch old := &w.ring[place]; {
		case *m == *old || m.version() < old.version():
			return Repeat, true
		case m.version() == old.version() || m.identity() != old.identity():
			return Clash, true
		}
	}
	w.add(m)
	return Appended, known
}

func (w *window) add(m *Mark) {
	if len(w.ring) < WindowSize {
		w.ring = append(w.ring, *m)
	} else {
		if oldest := w.ring[w.next].id(); w.newest[oldest] == w.next {
			delete(w.newest, oldest)
		}
		w.ring[w.next] = *m
	}
	w.newest[m.id()] = w.next
	w.next = (w.next + 1) % WindowSize
}
