package eventlog

import (
	"crypto/sha256"
	"encoding/binary"
)

// DedupWindowSize is how many of the latest posts and edits the sequencer remembers, unless a test says otherwise.
const DedupWindowSize = 1_000_000

// Fingerprint is what the dedup window keeps of a post, to know it when it comes again. The layout is stored:
//
//	bytes  0-11  a hash of its id
//	bytes 12-15  its FixedDigest, with the lowest bit set if it is private
//	bytes 16-19  its Version
//	bytes 20-23  its Digest
type Fingerprint [24]byte

// FingerprintOf returns the fingerprint of an event that has a post.
func FingerprintOf(e *Event) (f Fingerprint) {
	hash := sha256.Sum256(e.ID)
	copy(f[:], hash[:len(idHash{})])
	binary.LittleEndian.PutUint32(f[12:], e.FixedDigest&^1)
	if e.Private {
		f[12] |= 1
	}
	binary.LittleEndian.PutUint32(f[16:], e.Version)
	binary.LittleEndian.PutUint32(f[20:], e.Digest)
	return f
}

type idHash [12]byte

func (f *Fingerprint) id() idHash          { return idHash(f[:]) }
func (f *Fingerprint) fixedDigest() uint32 { return binary.LittleEndian.Uint32(f[12:]) }
func (f *Fingerprint) version() uint32     { return binary.LittleEndian.Uint32(f[16:]) }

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

// dedupWindow holds the newest fingerprints in a ring.
type dedupWindow struct {
	size   int
	ring   []Fingerprint
	next   uint32
	newest map[idHash]uint32 // to its slot in the ring
}

// admit compares a post with those in the window, and adds it if it is new. known is whether its id was there.
func (w *dedupWindow) admit(f *Fingerprint) (outcome Outcome, known bool) {
	slot, known := w.newest[f.id()]
	if known {
		switch old := &w.ring[slot]; {
		case *f == *old || f.version() < old.version():
			return Repeat, true
		case f.version() == old.version() || f.fixedDigest() != old.fixedDigest():
			return Clash, true
		}
	}
	w.add(f)
	return Appended, known
}

// hasLater reports whether the window has a later version of the same post.
func (w *dedupWindow) hasLater(f *Fingerprint) bool {
	slot, known := w.newest[f.id()]
	return known && w.ring[slot].version() > f.version()
}

func (w *dedupWindow) add(f *Fingerprint) {
	if len(w.ring) < w.size {
		w.ring = append(w.ring, *f)
	} else {
		if oldest := w.ring[w.next].id(); w.newest[oldest] == w.next {
			delete(w.newest, oldest)
		}
		w.ring[w.next] = *f
	}
	w.newest[f.id()] = w.next
	w.next = (w.next + 1) % uint32(w.size)
}
