package eventlog

import (
	"crypto/sha256"
	"encoding/binary"
)

// DedupWindowSize is how many of the latest posts and edits the sequencer remembers.
const DedupWindowSize = 1_000_000

// Fingerprint is what is remembered of a post, to know it when it comes again: a hash
// of its id, its identity, whose lowest bit says whether it is private, its version and its digest. The layout is stored.
type Fingerprint [24]byte

// FingerprintOf returns the mark of an event that has a post.
func FingerprintOf(e *Event) (m Fingerprint) {
	hash := sha256.Sum256(e.ID)
	copy(m[:], hash[:len(markID{})])
	binary.LittleEndian.PutUint32(m[12:], e.Identity&^1)
	if e.Private {
		m[12] |= 1
	}
	binary.LittleEndian.PutUint32(m[16:], e.Version)
	binary.LittleEndian.PutUint32(m[20:], e.Digest)
	return m
}

type markID [12]byte

func (m *Fingerprint) id() markID       { return markID(m[:]) }
func (m *Fingerprint) identity() uint32 { return binary.LittleEndian.Uint32(m[12:]) }
func (m *Fingerprint) version() uint32  { return binary.LittleEndian.Uint32(m[16:]) }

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
	ring   []Fingerprint
	next   uint32
	newest map[markID]uint32 // to its place in the ring
}

// admit judges a post, and remembers it if it is new. known is whether an earlier version was seen.
func (w *window) admit(m *Fingerprint) (outcome Outcome, known bool) {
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

func (w *window) add(m *Fingerprint) {
	if len(w.ring) < DedupWindowSize {
		w.ring = append(w.ring, *m)
	} else {
		if oldest := w.ring[w.next].id(); w.newest[oldest] == w.next {
			delete(w.newest, oldest)
		}
		w.ring[w.next] = *m
	}
	w.newest[m.id()] = w.next
	w.next = (w.next + 1) % DedupWindowSize
}
