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
	size int
	ring []Fingerprint
	next uint32
	// newest finds the latest fingerprint of each id.
	newest slotTable
}

func newDedupWindow(size int) dedupWindow { return dedupWindow{size: size, newest: newSlotTable()} }

// lookAhead is how many fingerprints before its turn one should be prefetched.
const lookAhead = 8

// prefetch prepares for a fingerprint that comes lookAhead turns from now, and for the one that it will push out.
func (w *dedupWindow) prefetch(f *Fingerprint) {
	w.newest.prefetch(f)
	if oldest := int(w.next) + lookAhead; oldest < len(w.ring) {
		w.newest.prefetch(&w.ring[oldest])
	}
}

// latest returns the window's fingerprint with the same id, or nil.
func (w *dedupWindow) latest(f *Fingerprint) *Fingerprint {
	at, known := w.newest.find(f, w.ring)
	if !known {
		return nil
	}
	return &w.ring[w.newest.cells[at].slot]
}

// admit compares a post with those in the window, and adds it if it is new. known is whether its id was there.
func (w *dedupWindow) admit(f *Fingerprint) (outcome Outcome, known bool) {
	old := w.latest(f)
	switch {
	case old == nil:
	case *f == *old || f.version() < old.version():
		return Repeat, true
	case f.version() == old.version() || f.fixedDigest() != old.fixedDigest():
		return Clash, true
	}
	w.add(f)
	return Appended, old != nil
}

// hasLater reports whether the window has a later version of the same post.
func (w *dedupWindow) hasLater(f *Fingerprint) bool {
	old := w.latest(f)
	return old != nil && old.version() > f.version()
}

func (w *dedupWindow) add(f *Fingerprint) {
	if len(w.ring) < w.size {
		w.ring = append(w.ring, *f)
	} else {
		w.newest.remove(w.next, w.ring)
		w.ring[w.next] = *f
	}
	w.newest.set(w.next, w.ring)
	w.next = (w.next + 1) % uint32(w.size)
}
