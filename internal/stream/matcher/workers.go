package matcher

import (
	"cmp"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/millrace/millrace/internal/codec/native"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/stream/enrich"
	"github.com/millrace/millrace/internal/stream/matches"
	"github.com/millrace/millrace/match"
	"github.com/millrace/millrace/post"
)

const (
	// maxRun posts are matched before any is delivered.
	maxRun = 512
	// postsPerWorker is the least that is worth waking another core for.
	postsPerWorker = 64
	// A run ends early once it has this many matches, so that its memory is bounded.
	maxRunMatches = 1 << 18
)

// workers matches a run of posts on several cores.
type workers struct {
	set *ruleSet
	all []worker
	// On the enriched lane, batch has the results for the run, if there are any.
	enrichment *enrich.Results
	batch      *enrich.Batch

	first eventlog.Position
	// results holds the labels of each post of the run, as slices of the hands' buffers.
	results [][]label
	next    atomic.Int64
	matches atomic.Int64
	// counted is the work that takeWork has reported, and newPosts those of the run that are no edits.
	counted  match.Work
	newPosts uint64
}

// worker is one goroutine's scratch space.
type worker struct {
	written, implied *match.Matcher
	decoder          native.Decoder
	event            eventlog.Event
	post             post.Post
	ids              []match.ID
	labels           []label
	err              error
}

func newWorkers(book *ruleSet, enrichment *enrich.Results, size int) *workers {
	c := &workers{set: book, enrichment: enrichment, all: make([]worker, size), results: make([][]label, 0, maxRun)}
	for i := range c.all {
		c.all[i].written, c.all[i].implied = book.rules.NewMatcher(), book.implied.NewMatcher()
	}
	return c
}

// match matches the posts from first on, at most to last, and returns the position of the last that it did.
func (c *workers) match(frame *eventlog.Frame, first, last eventlog.Position) (_ eventlog.Position, err error) {
	count := int(last-first) + 1
	c.first, c.results = first, c.results[:count]
	c.next.Store(0)
	c.matches.Store(0)
	hands := c.all[:min(len(c.all), 1+count/postsPerWorker)]
	withImplied := c.set.impliedStreams > 0
	var others sync.WaitGroup
	for i := 1; i < len(hands); i++ {
		others.Go(func() { c.work(&hands[i], frame, withImplied) })
	}
	c.work(&hands[0], frame, withImplied)
	others.Wait()

	c.results = c.results[:min(count, int(c.next.Load()))]
	last = first + eventlog.Position(len(c.results)-1)
	for p := first; p <= last; p++ {
		if frame.Kind(p) == eventlog.PostCreated {
			c.newPosts++
		}
	}
	for i := range hands {
		err = cmp.Or(err, hands[i].err)
	}
	return last, err
}

// work takes posts in turn with the other hands. Each that it takes it finishes, so the run has no holes.
func (c *workers) work(h *worker, frame *eventlog.Frame, withImplied bool) {
	const step = 4
	h.labels = h.labels[:0]
	for c.matches.Load() < maxRunMatches {
		end := int(c.next.Add(step))
		before := len(h.labels)
		for i := end - step; i < end; i++ {
			if i >= len(c.results) {
				return
			}
			frame.Read(c.first+eventlog.Position(i), &h.event)
			start := len(h.labels)
			for _, id := range c.matchPost(h, withImplied) {
				h.labels = append(h.labels, c.set.labels.at(id))
			}
			c.results[i] = h.labels[start:]
			if c.enrichment != nil {
				// The index's own order changes as it is tuned, and with a restart. Only this lane can afford to fix one.
				slices.SortFunc(c.results[i], func(a, b label) int { return cmp.Compare(a.json, b.json) })
			}
		}
		c.matches.Add(int64(len(h.labels) - before))
	}
}

func (c *workers) matchPost(h *worker, withImplied bool) []match.ID {
	if h.event.Private || len(c.set.live) == 0 {
		return nil
	}
	err := h.decoder.DecodeStored(h.event.Body, &h.post)
	if results := c.batch.At(h.event.Position); err == nil && results != nil {
		err = c.enrichment.DecorateForRules(&h.post, results)
	}
	if err != nil {
		h.err = fmt.Errorf("reading the post at position %d of the log: %w", h.event.Position, err)
		return nil
	}
	h.ids = h.written.Match(h.ids[:0], &h.post)
	if withImplied {
		h.ids = h.implied.Match(h.ids, &h.post)
	}
	return h.ids
}

// deliver adds the hits of the last run to the hub.
func (c *workers) deliver(to *matches.Hub) {
	for i, labels := range c.results {
		p := c.first + eventlog.Position(i)
		batch := uint64(0)
		if c.batch.At(p) != nil {
			batch = c.batch.Seq
		}
		for _, l := range labels {
			to.Add(l.mailbox, p, l.json, batch)
		}
	}
}

// takeWork returns what has been done on users' rules since the last call. Its Posts leaves out edits.
func (c *workers) takeWork() match.Work {
	var total match.Work
	for i := range c.all {
		total = total.Plus(c.all[i].written.Work())
	}
	fresh := match.Work{
		Posts:      c.newPosts,
		Candidates: total.Candidates - c.counted.Candidates,
		Evaluated:  total.Evaluated - c.counted.Evaluated,
		Matches:    total.Matches - c.counted.Matches,
	}
	c.counted, c.newPosts = total, 0
	return fresh
}
