package segment

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/eventlog"
)

func TestACursorFindsJustTheDocumentsOfItsPostings(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		widestStep := 1 << rng.IntN(17)
		var documents []uint32
		next := uint32(rng.IntN(3))
		for range rng.IntN(100) {
			documents = append(documents, next)
			next += uint32(1 + rng.IntN(widestStep))
		}
		var c postingsCursor
		c.postings, _ = appendPostings(nil, documents, termPageBytes)
		for range 200 {
			wanted := rng.Uint32N(next + 2)
			if len(documents) > 0 && rng.IntN(2) == 0 {
				wanted = documents[rng.IntN(len(documents))]
			}
			require.Equal(t, slices.Contains(documents, wanted), c.has(wanted), "%d in %v", wanted, documents)
		}
	}
}

func TestACachedDocumentPageHasTheEntriesThatWereWritten(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for _, count := range []int{1, restartEvery, restartEvery + 1, documentsPerPage - 1} {
		w := documentWriter{directory: new(directory)}
		entries := make([]entry, count)
		key := eventlog.SortKey(1)
		for i := range entries {
			key += eventlog.SortKey(rng.IntN(3))
			entries[i] = entry{key, address(rng.IntN(1 << 20))}
			w.add(entries[i])
		}
		page, err := newEntryPage(w.page, count)
		require.NoError(t, err)
		for i, e := range entries {
			require.Equal(t, e, page.at(uint32(i)))
		}
		for wanted := range key + 2 {
			below := slices.DeleteFunc(slices.Clone(entries), func(e entry) bool { return e.key >= wanted })
			require.Equal(t, len(below), page.countBelow(wanted))
		}
		_, err = newEntryPage(w.page[:len(w.page)-1], count)
		require.Error(t, err)
	}
}
