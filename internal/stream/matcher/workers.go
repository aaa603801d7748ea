package matcher

import (
	"cmp"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/millrace/millrace/internal/codec/native"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/stream"
	"github.com/millrace/millrace/internal/stream/enrich"
	"github.com/millrace/millrace/match"
	"github.com/millrace/millrace/post"
)

const (
	// maxRun posts are matched before any is delivered.
	maxRun = 512
	// postsPerWorker is the least that is worth waking another core for.
	postsPerWorker = 64
	// A run ends early once it has cost this much, which bounds its time and its memory.
	maxRunCost = 5_000_000
)

// workers match a run of posts on several cores.
type workers struct {
	set *ruleSet
	all []worker
	// On the enriched lane, batch has the results for the run, if there are any.
	enrichment *enrich.Results
	batch      *enrich.Batch

	// remembering is set if any of the streams may make memos.
	remembering bool

	// results has one for each post of the last run, and cost is their sum.
	results []result
	cost    atomic.Int64
	next    atomic.Int64
	// counted is the work that takeWork has reported, and newPosts counts those since that are not edits.
	counted  match.Work
	newPosts uint64
}

// result is what matching one post gave.
type result struct {
	position eventlog.Position
	// at is the post's time in the log, in Unix milliseconds.
	at int64
	// These hashes are for memos, and are set only if some stream may need them. isEdit is set with id.
	id, author, words uint64
	isEdit            bool
	// batch is the Seq of the enrich.Batch with the post's results, or zero.
	batch uint64
	// labels is a slice of a worker's buffer.
	labels []label
	// cost is in the units of match.Matcher.Cost, and weight is how many ordinary posts this one counts as.
	cost, weight int64
	// size is the bytes of the post in the log, and saved about those of its matches.
	size, saved int
	// cutShort is set if some regular expressions were not run, so that labels may be wrong.
	cutShort bool
}

// worker is one goroutine's scratch space.
type worker struct {
	rules, implied *match.Matcher
	decoder        native.Decoder
	event          eventlog.Event
	post           post.Post
	ids            []match.ID
	labels         []label
	hasher         wordHasher
}

func newWorker(set *ruleSet) worker {
	return worker{rules: set.rules.NewMatcher(), implied: set.implied.NewMatcher()}
}

func newWorkers(set *ruleSet, enrichment *enrich.Results, count int) *workers {
	w := &workers{set: set, enrichment: enrichment, results: make([]result, 0, maxRun)}
	for range count {
		w.all = append(w.all, newWorker(set))
	}
	return w
}

// match matches a run of the posts from first on, at most to end, and returns the position of the last that it did.
// With idle set there are no rules, and the posts are only counted.
func (w *workers) match(frame *eventlog.Frame, first, end eventlog.Position, idle bool) eventlog.Position {
	count := 1
	for p := first + 1; p <= end && isMatched(frame.Kind(p)) && count < maxRun; p++ {
		count++
	}
	w.results = w.results[:count]
	w.next.Store(0)
	w.cost.Store(0)
	var others sync.WaitGroup
	for i := 1; i < min(len(w.all), 1+count/postsPerWorker); i++ {
		others.Go(func() { w.work(&w.all[i], frame, first, idle) })
	}
	w.work(&w.all[0], frame, first, idle)
	others.Wait()

	w.results = w.results[:min(count, int(w.next.Load()))]
	last := first + eventlog.Position(len(w.results)-1)
	for p := first; p <= last; p++ {
		if frame.Kind(p) == eventlog.PostCreated {
			w.newPosts++
		}
	}
	return last
}

// work takes posts in turn with the other workers. It finishes each that it takes, so the run has no holes.
func (w *workers) work(own *worker, frame *eventlog.Frame, first eventlog.Position, idle bool) {
	own.labels = own.labels[:0]
	for step := 1; w.cost.Load() < maxRunCost; {
		end := int(w.next.Add(int64(step)))
		var cost int64
		for i := end - step; i < min(end, len(w.results)); i++ {
			w.matchPost(own, frame, first+eventlog.Position(i), idle, &w.results[i])
			cost += w.results[i].cost
		}
		w.cost.Add(cost)
		if end >= len(w.results) {
			return
		}
		// Cheap posts are taken several at a time, so that workers seldom meet at the counters.
		step = 1
		if cost < maxRunCost/16 {
			step = 4
		}
	}
}

func (w *workers) matchPost(own *worker, frame *eventlog.Frame, p eventlog.Position, idle bool, r *result) {
	frame.Read(p, &own.event)
	*r = result{position: p, at: own.event.Key.UnixMilli(), weight: weightOf(&own.event)}
	r.size = len(own.event.Body) + len(own.event.Original)
	if w.remembering && !own.event.IsForFollowers() {
		r.id = hashOfID(own.event.ID)
		r.isEdit = own.event.Kind == eventlog.PostEdited
	}
	var addressed []match.ID
	if own.event.Kind == eventlog.PostBackfilled {
		addressed = w.set.addressedRules(&own.event)
		idle = len(addressed) == 0
	}
	if idle || !w.decode(own) {
		return
	}
	if w.batch.At(p) != nil {
		r.batch = w.batch.Seq
	}
	before := own.rules.Cost() + own.implied.Cost()
	own.ids = own.rules.Match(own.ids[:0], &own.post)
	r.cutShort = own.rules.CutShort()
	if w.set.impliedOwners > 0 {
		own.ids = own.implied.Match(own.ids, &own.post)
	}
	if addressed != nil {
		own.ids = keepOnly(own.ids, addressed)
	}
	r.cost = own.rules.Cost() + own.implied.Cost() - before
	start := len(own.labels)
	w.set.labels.prefetch(own.ids)
	for _, id := range own.ids {
		l := w.set.labels.at(id)
		own.labels = append(own.labels, l)
		r.cost += labelByteCost * int64(len(l.json))
		r.saved += l.saved
	}
	r.labels = own.labels[start:]
	if w.enrichment != nil {
		// The index's own order changes with a restart. Only this lane can afford to fix one.
		slices.SortFunc(r.labels, func(a, b label) int { return cmp.Compare(a.json, b.json) })
	}
	if w.remembering {
		own.prepareMemos(r)
	}
}

// prepareMemos hashes what the streams that a post matched will remember of it, and counts their memos as saved bytes.
func (own *worker) prepareMemos(r *result) {
	var last *liveStream
	dedupes := false
	for i := range r.labels {
		s := r.labels[i].owner.stream
		if s == nil || !s.remembers || s == last {
			continue
		}
		last = s
		dedupes = dedupes || s.dedupe > 0
		r.labels[i].saved += stream.MemoBytes
		r.saved += stream.MemoBytes
	}
	if last != nil {
		r.author = hashOfID([]byte(own.post.Author.ID))
	}
	if dedupes {
		r.words = own.hasher.hash(&own.post)
	}
}

// decode reads the worker's event into its post, and reports whether streams may have that. One that cannot be read is
// passed over, or it would stop its lane for good.
func (w *workers) decode(own *worker) bool {
	if own.event.IsForFollowers() {
		return false
	}
	err := own.decoder.View(own.event.Body, &own.post)
	if results := w.batch.At(own.event.Position); err == nil && results != nil {
		err = w.enrichment.DecorateForRules(&own.post, results)
	}
	if err != nil {
		w.set.logger.Error("a post in the log cannot be read, so no stream gets it; send it again as an edit",
			"post", string(own.event.ID), "position", uint64(own.event.Position), "error", err)
	}
	return err == nil
}

// takeWork returns what has been done on users' rules since the last call. Its Posts leaves out edits.
func (w *workers) takeWork() match.Work {
	var total match.Work
	for i := range w.all {
		total = total.Plus(w.all[i].rules.Work())
	}
	fresh := match.Work{
		Posts:      w.newPosts,
		Candidates: total.Candidates - w.counted.Candidates,
		Evaluated:  total.Evaluated - w.counted.Evaluated,
		Matches:    total.Matches - w.counted.Matches,
	}
	w.counted = total
	w.newPosts = 0
	return fresh
}
