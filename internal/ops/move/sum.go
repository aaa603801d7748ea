package move

import (
	"errors"
	"fmt"

	"github.com/cespare/xxhash/v2"
)

// Sum stands for a set of rows or messages, in any order.
type Sum struct {
	Count int64
	// Checksum adds up their hashes.
	Checksum uint64
}

func (s *Sum) add(item []byte) { s.Count, s.Checksum = s.Count+1, s.Checksum+xxhash.Sum64(item) }

var errDiffers = errors.New("the target changed while it was being written. Is something else using it?")

// tally follows the items that belong in one place, which may hold the first of them already.
type tally struct{ held, wanted Sum }

// take counts the next item, and reports whether it has to be written.
func (t *tally) take(item []byte) (write bool) {
	t.wanted.add(item)
	return t.wanted.Count > t.held.Count
}

// astray reports whether what the place holds has turned out not to be the first items.
func (t *tally) astray(ended bool) bool {
	return t.wanted.Count == t.held.Count && t.wanted != t.held || ended && t.wanted.Count < t.held.Count
}

// verify compares what was read back.
func (t *tally) verify(got Sum) error {
	if got != t.wanted {
		return fmt.Errorf("it reads back as %d with checksum %016x, where the source has %d with %016x. Run the command again",
			got.Count, got.Checksum, t.wanted.Count, t.wanted.Checksum)
	}
	return nil
}

// Watcher hears how the work goes.
type Watcher interface {
	// Begin starts a table, a journal or the archive, which has about total of a unit.
	Begin(name, unit string, total int64)
	// Step reports that more of them have been dealt with.
	Step(count int)
	// Verified ends it.
	Verified(Sum)
}
