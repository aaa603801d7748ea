package poststore

// recordArena holds the records of one transaction at a time. They are large, and there is one for each post, so using
// them again saves much garbage.
type recordArena struct {
	chunks []*[recordsPerChunk]record
	used   int
}

const recordsPerChunk = 256

// next returns a zero record, which is valid until release.
func (a *recordArena) next() *record {
	if a.used == len(a.chunks)*recordsPerChunk {
		a.chunks = append(a.chunks, new([recordsPerChunk]record))
	}
	r := &a.chunks[a.used/recordsPerChunk][a.used%recordsPerChunk]
	a.used++
	return r
}

// release lets go of all that the records point to, and of the room that this transaction did not need.
func (a *recordArena) release() {
	needed := min(a.used/recordsPerChunk+1, len(a.chunks))
	clear(a.chunks[needed:])
	a.chunks = a.chunks[:needed]
	for i, chunk := range a.chunks {
		clear(chunk[:min(recordsPerChunk, a.used-i*recordsPerChunk)])
	}
	a.used = 0
}
