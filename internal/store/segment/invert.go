package segment

import (
	"bytes"
	"context"
	"runtime"

	"golang.org/x/sync/errgroup"

	"github.com/millrace/millrace/internal/base/prefetch"
)

const (
	// documentsPerBuilder is the least that is worth another core.
	documentsPerBuilder = 2048
	maxBuilders         = 4
	// A builder that has grown past these, for unusually long documents, is not kept.
	keptPostings, keptSlots = 1 << 20, 1 << 18
)

// newSegment is the terms of a segment that has yet to be written.
type newSegment struct {
	pages     *pageBuffer
	directory *directory
	filter    filter
	marked    markLists
}

// invert finds the terms of documents, on several cores if there are many. Each takes a run of them.
func (ix *Index) invert(ctx context.Context, documents []Document, version int) (*newSegment, error) {
	builders := make([]*builder, min(1+len(documents)/documentsPerBuilder, runtime.GOMAXPROCS(0), maxBuilders))
	var building errgroup.Group
	for i := range builders {
		b := ix.takeBuilder()
		defer ix.keepBuilder(b)
		builders[i] = b
		first, end := i*len(documents)/len(builders), (i+1)*len(documents)/len(builders)
		building.Go(func() error { return b.build(ctx, documents[first:end], uint32(first)) })
	}
	if err := building.Wait(); err != nil {
		return nil, err
	}
	s := &newSegment{pages: &pageBuffer{index: ix, segment: ix.newID()}, directory: &directory{version: version}}
	filtered := 0
	for _, b := range builders {
		s.marked[suspect] = append(s.marked[suspect], b.suspects...)
		filtered += b.filteredTerms
	}
	w := termWriter{pages: s.pages, directory: s.directory, filter: newFilter(filtered)}
	writeTerms(&w, builders)
	s.filter = w.filter
	return s, nil
}

// takeBuilder returns a warm builder if there is one. A sync.Pool would lose them between transactions, to the collector.
func (ix *Index) takeBuilder() *builder {
	select {
	case b := <-ix.builders:
		return b
	default:
		return newBuilder(ix.NewIndexer())
	}
}

func (ix *Index) keepBuilder(b *builder) {
	if cap(b.postings) > keptPostings || cap(b.slots) > keptSlots {
		return
	}
	select {
	case ix.builders <- b:
	default:
	}
}

// build inverts documents, whose numbers start at first.
func (b *builder) build(ctx context.Context, documents []Document, first uint32) error {
	b.reset(len(documents))
	for i := range documents {
		const ahead = 2
		if i+ahead < len(documents) {
			prefetch.Bytes(documents[i+ahead].Body)
		}
		b.document = first + uint32(i)
		isSuspect, err := b.indexer.Index(ctx, &documents[i], b.add)
		if err != nil {
			return err
		}
		if isSuspect {
			b.suspects = append(b.suspects, b.document)
		}
	}
	b.finish()
	return nil
}

// writeTerms merges the terms of builders, whose documents follow each other.
func writeTerms(w *termWriter, builders []*builder) {
	var term []byte
	var documents []uint32
	for {
		var least *builder
		for _, b := range builders {
			if b.term != nil && (least == nil || bytes.Compare(b.term, least.term) < 0) {
				least = b
			}
		}
		if least == nil {
			w.flush()
			return
		}
		term = append(term[:0], least.term...)
		documents = documents[:0]
		for _, b := range builders {
			if bytes.Equal(b.term, term) {
				documents = append(documents, b.documents...)
				b.next()
			}
		}
		w.add(term, documents)
	}
}
