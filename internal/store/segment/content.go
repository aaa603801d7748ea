package segment

import (
	"bytes"
	"context"
	"runtime"
	"slices"
	"sync/atomic"
)

// A search wants one document from each of many blocks, and never the others. Keeping those blocks would push out the
// useful ones, and keep the garbage collector busy. So a block is cached only if several of its documents are wanted,
// at once or in quick succession.

// recentBlocks holds the ids of some of the blocks that were last read for one document.
type recentBlocks [1024]atomic.Int64

// repeats notes a block, and reports whether it had been noted already.
func (r *recentBlocks) repeats(id int64) bool { return r[id%int64(len(r))].Swap(id) == id }

// Documents returns the content of hits, in their order. It shares bytes with the cache, and does not read the
// archive: that is for [Index.FetchBody].
func (s *Snapshot) Documents(ctx context.Context, hits []Hit) ([]Document, error) {
	documents := make([]Document, len(hits))
	if s.parts == nil {
		return documents, s.index.readDocuments(ctx, hits, documents)
	}
	concerned := slices.DeleteFunc(slices.Clone(s.parts), func(part *Snapshot) bool {
		return !slices.ContainsFunc(hits, func(hit Hit) bool { return hit.segment.index == part.index })
	})
	return documents, sideBySide(concerned, func(_ int, part *Snapshot) error {
		return part.index.readDocuments(ctx, hits, documents)
	})
}

// contentRead fills in the documents of some hits.
type contentRead struct {
	index     *Index
	hits      []Hit
	documents []Document
	// places lists, for each block, which of the documents are in it and not cached on their own.
	places map[int64][]int
}

// readDocuments fills in the documents of those hits that are this index's.
func (ix *Index) readDocuments(ctx context.Context, hits []Hit, documents []Document) error {
	r := contentRead{index: ix, hits: hits, documents: documents, places: map[int64][]int{}}
	for i, hit := range hits {
		if hit.segment.index != ix {
			continue
		}
		d, cached := ix.cache.documents.GetIfPresent(hit.address)
		if !cached {
			r.places[hit.address.block()] = append(r.places[hit.address.block()], i)
		}
		documents[i] = d
	}
	if err := r.fromBlocks(ctx); err != nil {
		return err
	}
	for i, hit := range hits {
		if hit.segment.index != ix {
			continue
		}
		if len(documents[i].Head) == 0 {
			return hit.segment.missingBlock(ctx, hit.address.block())
		}
		documents[i].Key = hit.Key
	}
	return nil
}

func (r *contentRead) fromBlocks(ctx context.Context) error {
	cache := &r.index.cache
	var missing []int64
	for id := range r.places {
		if b, cached := cache.blocks.GetIfPresent(id); cached {
			r.take(b)
		} else {
			missing = append(missing, id)
		}
	}
	if len(missing) == 0 {
		return nil
	}
	segmentOf := func(block int64) int64 { return r.hits[r.places[block][0]].segment.id }
	// Unpacking takes most of the time, so many blocks are shared among the cores.
	const blocksPerCore = 128
	shares := slices.Collect(slices.Chunk(missing, max(blocksPerCore, len(missing)/runtime.GOMAXPROCS(0)+1)))
	return sideBySide(shares, func(_ int, ids []int64) error {
		return r.index.eachBlock(ctx, ids, segmentOf, func(b *block) {
			if len(r.places[b.id]) > 1 || cache.recent.repeats(b.id) {
				b = b.clone()
				cache.blocks.Set(b.id, b)
			}
			r.take(b)
		})
	})
}

// take fills in a block's documents. If that is only one, it is copied and cached on its own.
func (r *contentRead) take(b *block) {
	places := r.places[b.id]
	for _, i := range places {
		r.documents[i] = b.slot(r.hits[i].address.slot())
	}
	if only := &r.documents[places[0]]; len(places) == 1 && len(only.Head) > 0 {
		*only = only.clone()
		r.index.cache.documents.Set(r.hits[places[0]].address, *only)
	}
}

// clone returns a document that keeps no block in memory.
func (d Document) clone() Document {
	d.Head = slices.Clip(bytes.Clone(d.Head))
	d.Body = slices.Clip(bytes.Clone(d.Body))
	return d
}
