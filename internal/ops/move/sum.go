package move

import (
	"errors"
	"fmt"

	"github.com/cespare/xxhash/v2"
)

// Sum is a checksum of a set of rows or messages, whatever their order.
type Sum struct {
	Count int64
	// Checksum adds up their hashes.
	Checksum uint64
}

func (s *Sum) add(item []byte) {
	s.Count++
	s.Checksum += xxhash.Sum64(item)
}

var errDiffers = errors.New("the target changed while it was being written. Is something else using it?")

// resumer lets a copy go on where an earlier one stopped. held sums what the target has, and wanted the source's items
// so far. The target is a prefix of the source if the two agree once their counts do.
type resumer struct{ held, wanted Sum }

// take counts the next item, and reports whether it has to be written.
func (r *resumer) take(item []byte) (write bool) {
	r.wanted.add(item)
	return r.wanted.Count > r.held.Count
}

// diverged reports whether the target has turned out not to be a prefix. ended says that the source has no more.
func (r *resumer) diverged(ended bool) bool {
	return r.wanted.Count == r.held.Count && r.wanted != r.held || ended && r.wanted.Count < r.held.Count
}

// verify compares what was read back.
func (r *resumer) verify(got Sum) error {
	if got != r.wanted {
		return fmt.Errorf("it reads back as %d with checksum %016x, where the source has %d with %016x. "+
			"Run the command again", got.Count, got.Checksum, r.wanted.Count, r.wanted.Checksum)
	}
	return nil
}

// Watcher is told of progress.
type Watcher interface {
	// Begin starts a table, a journal or the archive, which has about total of a unit.
	Begin(name, unit string, total int64)
	// Step reports that more of them have been dealt with.
	Step(count int)
	// Verified ends it.
	Verified(Sum)
}
