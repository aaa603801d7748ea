package ingest

import (
	"fmt"
	"hash/maphash"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestRecentAuthorsForgetButNeverMistake(t *testing.T) {
	var cache recentAuthors
	seed := maphash.MakeSeed()
	idOf := func(n int) string { return fmt.Sprint("post", n) }
	authorOf := func(n int) string { return fmt.Sprint(n, strings.Repeat("a", n%500)) }
	const posts, recent = 300_000, 100_000 // the ring holds about 125,000 of these
	for n := range posts {
		cache.add(maphash.String(seed, idOf(n)), []byte(idOf(n)), []byte(authorOf(n)))
	}
	require.Greater(t, cache.end, uint64(2*maxRingBytes), "it has gone round twice")
	found := 0
	for n := range posts + 1000 {
		author := cache.find(maphash.String(seed, idOf(n)), idOf(n))
		if author == "" {
			continue
		}
		if author != authorOf(n) || n >= posts {
			require.Failf(t, "a wrong author", "%s for %s", author, idOf(n))
		}
		if n >= posts-recent {
			found++
		}
	}
	assert.Greater(t, found, recent*99/100)
}
