package segment

import (
	"github.com/maypok86/otter/v2"

	"github.com/millrace/millrace/internal/base/caching"
)

// The sizes of the caches.
const (
	termPageCacheBytes     = 24 << 20
	postingsCacheBytes     = 20 << 20
	bitmapCacheBytes       = 4 << 20
	documentPageCacheBytes = 32 << 20
	blockCacheBytes        = 16 << 20
	documentCacheBytes     = 20 << 20
	// leastBitmapCacheBytes hold several terms of a million documents each.
	leastBitmapCacheBytes = 2 << 20
)

// caches hold what has been read. A search mostly wants one term of a page and one document of a block, so those are
// cached on their own too, where many times as many fit.
type caches struct {
	termPages     caching.Cache[int64, page]
	postings      caching.Cache[termInPage, shortPostings]
	bitmaps       caching.Cache[termInPage, *densePostings]
	documentPages caching.Cache[int64, *entryPage]
	blocks        caching.Cache[int64, *block]
	documents     caching.Cache[address, Document]
	recent        *recentBlocks
}

type termInPage struct {
	page int64
	term string
}

// shortPostings are all those of a term that has one page. They are shared, and never changed.
type shortPostings struct {
	documents []uint32
	// purgedAt is that of the page.
	purgedAt int64
}

const usualTermBytes = 16

func newCaches(among uint64) caches {
	return caches{
		termPages:     newCache[int64](termPageCacheBytes/among, func(p page) int { return len(p.payload) }),
		postings:      newCache[termInPage](postingsCacheBytes/among, func(p shortPostings) int { return usualTermBytes + 4*cap(p.documents) }),
		bitmaps:       newCache[termInPage](max(bitmapCacheBytes/among, leastBitmapCacheBytes), (*densePostings).weight),
		documentPages: newCache[int64](documentPageCacheBytes/among, (*entryPage).weight),
		blocks:        newCache[int64](blockCacheBytes/among, (*block).weight),
		documents:     newCache[address](documentCacheBytes/among, func(d Document) int { return len(d.Head) + len(d.Body) }),
		recent:        new(recentBlocks),
	}
}

func newCache[K comparable, V any](bytes uint64, weigh func(V) int) caching.Cache[K, V] {
	const overhead = 160
	return caching.New(&otter.Options[K, V]{
		MaximumWeight: bytes,
		Weigher:       func(_ K, value V) uint32 { return uint32(overhead + weigh(value)) },
	})
}

// forgetBlock drops a block that has been rewritten, and its documents.
func (c *caches) forgetBlock(id int64) {
	c.blocks.Invalidate(id)
	for slot := range blockSlots {
		c.documents.Invalidate(addressOf(id, slot))
	}
}

func (p *densePostings) weight() int { return usualTermBytes + 8*len(p.words) }
