package segment

import (
	"cmp"
	"context"
	"slices"
	"sort"
)

type operator uint8

const (
	opOr operator = iota
	opAnd
	opNot
	opTerm
	opPrefix
	opSuspect
	opOutdated
)

// Query is a condition on documents. Its zero value holds for none.
type Query struct {
	op   operator
	term string
	kids []Query
}

// Term holds for the documents that have a term.
func Term(term []byte) Query { return Query{op: opTerm, term: string(term)} }

// And holds where all of the queries do, so And() holds for every document.
func And(queries ...Query) Query { return Query{op: opAnd, kids: queries} }

// Or holds where any of the queries does, so Or() holds for none.
func Or(queries ...Query) Query { return Query{op: opOr, kids: queries} }

// Not holds where a query does not.
func Not(query Query) Query { return Query{op: opNot, kids: []Query{query}} }

// Suspect holds for the documents that are marked as suspect.
func Suspect() Query { return Query{op: opSuspect} }

// Outdated holds for the documents whose terms come from another version of the indexer, or from their heads alone.
func Outdated() Query { return Query{op: opOutdated} }

// size counts a query's terms, and its groups.
func (q *Query) size() int {
	size := 1
	for i := range q.kids {
		size += q.kids[i].size()
	}
	return size
}

// RulesOut reports whether a hit's marks and segment alone show that the query does not hold for it.
func (q Query) RulesOut(hit Hit) bool {
	switch q.op {
	case opSuspect:
		return !hit.segment.marks[suspect].has(hit.document)
	case opOutdated:
		return !hit.segment.isOutdated()
	case opAnd:
		return slices.ContainsFunc(q.kids, func(kid Query) bool { return kid.RulesOut(hit) })
	case opOr:
		return !slices.ContainsFunc(q.kids, func(kid Query) bool { return !kid.RulesOut(hit) })
	default:
		return false
	}
}

// stepWork bounds a query's size times the documents in one step, so that even the widest rule can soon be stopped.
const stepWork = 256 << 20

// StepLimit returns how many documents of a segment the query should be run on at once, if a small one gets most.
func (q Query) StepLimit(most int) int { return min(most, max(firstWindow, stepWork/q.size())) }

// node is a query that is bound to one segment, less whatever that segment's filter and marks already decide.
type node struct {
	op   operator
	kids []*node
	// cost estimates the bytes of postings to read.
	cost int

	term  string
	pages []termPageRef
	// prefix is set if the node stands for all the terms that start with it.
	prefix string
	// documents are the term's postings in the page at index decoded, or -1.
	decoded   int
	documents []uint32
	// cursor is in the page before the one at index cursorEnd, if that is above zero. It serves a sparse query.
	cursor    postingsCursor
	cursorEnd int
}

var everything, nothing = &node{op: opAnd}, &node{op: opOr}

// evaluator finds a query's documents in one segment, a window at a time.
type evaluator struct {
	snapshot *Snapshot
	segment  *Segment
	root     *node
	// short are the terms with one page, and the prefixes. They are read before the first window.
	short []*node
	// terms has the nodes of a query that is large enough to repeat many. Each term's postings are then held once.
	terms map[string]*node
	// candidates are all that need be tried, if the query is sparse.
	candidates []uint32
	sparse     bool
}

// smallQuery is the size up to which sharing repeated terms costs more than it saves.
const smallQuery = 64

func (s *Snapshot) newEvaluator(ctx context.Context, segment *Segment, q Query) (*evaluator, error) {
	e := &evaluator{snapshot: s, segment: segment}
	if q.size() > smallQuery {
		e.terms = map[string]*node{}
	}
	e.root = e.bind(&q)
	if e.root == nothing {
		return e, nil
	}
	if err := e.readShortTerms(ctx); err != nil {
		return nil, err
	}
	orderByCost(e.root)
	e.candidates, e.sparse = e.fewCandidates()
	return e, nil
}

func (e *evaluator) bind(q *Query) *node {
	switch q.op {
	case opTerm:
		return e.bindTerm(q.term)
	case opPrefix:
		return e.bindPrefix(q.term)
	case opSuspect:
		if e.segment.marks[suspect].count == 0 {
			return nothing
		}
		return &node{op: opSuspect}
	case opOutdated:
		if e.segment.isOutdated() {
			return everything
		}
		return nothing
	case opNot:
		switch kid := e.bind(&q.kids[0]); kid {
		case nothing:
			return everything
		case everything:
			return nothing
		default:
			return &node{op: opNot, kids: []*node{kid}}
		}
	default:
		return e.bindGroup(q)
	}
}

func (e *evaluator) bindTerm(term string) *node {
	if n := e.terms[term]; n != nil {
		return n
	}
	if !e.segment.filter.mayHave(hashTerm([]byte(term))) {
		return nothing
	}
	n := &node{op: opTerm, term: term, pages: e.segment.pagesOf(term), decoded: -1}
	n.cost = len(n.pages) * termPageBytes
	if len(n.pages) == 0 {
		return nothing
	}
	if len(n.pages) == 1 {
		e.short = append(e.short, n)
	}
	if e.terms != nil {
		e.terms[term] = n
	}
	return n
}

func (e *evaluator) bindGroup(q *Query) *node {
	neutral, decisive := everything, nothing
	if q.op == opOr {
		neutral, decisive = nothing, everything
	}
	var kids []*node
	shortBefore := len(e.short)
	for i := range q.kids {
		kid := e.bind(&q.kids[i])
		if kid == decisive {
			for _, unneeded := range e.short[shortBefore:] {
				delete(e.terms, unneeded.term) // it will not be read, unless it is bound again
			}
			e.short = e.short[:shortBefore]
			return decisive
		}
		if kid != neutral {
			kids = append(kids, kid)
		}
	}
	switch len(kids) {
	case 0:
		return neutral
	case 1:
		return kids[0]
	}
	return &node{op: q.op, kids: kids}
}

func (e *evaluator) readShortTerms(ctx context.Context) error {
	cache := e.segment.index.cache.postings
	var missing []*node
	var ids []int64
	for _, n := range e.short {
		if n.prefix != "" {
			if err := e.readPrefix(ctx, n); err != nil {
				return err
			}
			continue
		}
		cached, found := cache.GetIfPresent(termInPage{n.pages[0].id, n.term})
		if found && cached.purgedAt <= e.segment.serial {
			n.setPostings(cached.documents)
			continue
		}
		missing = append(missing, n)
		ids = append(ids, n.pages[0].id)
	}
	pages, err := e.snapshot.termPagesOf(ctx, e.segment, ids)
	if err != nil {
		return err
	}
	for i, n := range missing {
		postings := findTerm(pages[i].payload, n.term)
		n.setPostings(decodePostings(make([]uint32, 0, len(postings)), postings, e.segment.documents))
		cache.Set(termInPage{ids[i], n.term}, shortPostings{n.documents, pages[i].purgedAt})
	}
	return nil
}

// setPostings gives a short term all its documents.
func (n *node) setPostings(documents []uint32) {
	n.documents = documents
	n.decoded = 0
	n.cost = len(documents)
}

// orderByCost puts the rarest part of each conjunction first, so that the others read only the pages that still matter.
func orderByCost(n *node) {
	if len(n.kids) == 0 {
		return
	}
	for _, kid := range n.kids {
		orderByCost(kid)
		n.cost += kid.cost
	}
	switch n.op {
	case opNot:
		// It seldom narrows much, so it goes after all that does.
		n.cost += 1 << 30
	case opAnd:
		slices.SortFunc(n.kids, func(a, b *node) int { return cmp.Compare(a.cost, b.cost) })
		n.cost = n.kids[0].cost
	default:
	}
}

// find appends the documents from lo up to hi for which the query holds, and which are not deleted.
func (e *evaluator) find(ctx context.Context, dst []uint32, lo, hi uint32) ([]uint32, error) {
	if e.root == nothing {
		return dst, nil
	}
	if e.sparse {
		return e.findAmongCandidates(ctx, dst, lo, hi)
	}
	set := newWindow(lo, hi)
	defer set.release()
	set.fill(lo, hi)
	if err := e.narrow(ctx, e.root, set); err != nil {
		return nil, err
	}
	return set.appendExcept(dst, &e.segment.marks[deleted]), nil
}

// narrow removes from a set the documents for which a node does not hold.
func (e *evaluator) narrow(ctx context.Context, n *node, set *window) error {
	switch n.op {
	case opAnd:
		for _, kid := range n.kids {
			if err := e.narrow(ctx, kid, set); err != nil {
				return err
			}
			if set.isEmpty() {
				break
			}
		}
		return ctx.Err()
	case opSuspect:
		set.keepMarked(&e.segment.marks[suspect])
		return nil
	}
	found := set.emptyCopy()
	defer found.release()
	if n.op == opNot {
		err := e.collect(ctx, n.kids[0], set, found)
		set.remove(found)
		return err
	}
	err := e.collect(ctx, n, set, found)
	set.keep(found)
	return err
}

// collect adds to found those of the candidates for which a node holds. It may add others for which it holds too.
func (e *evaluator) collect(ctx context.Context, n *node, candidates, found *window) error {
	switch n.op {
	case opTerm:
		return e.collectTerm(ctx, n, candidates, found)
	case opOr:
		for _, kid := range n.kids {
			if err := e.collect(ctx, kid, candidates, found); err != nil {
				return err
			}
		}
		return ctx.Err()
	default:
		held := candidates.emptyCopy()
		defer held.release()
		held.add(candidates)
		err := e.narrow(ctx, n, held)
		found.add(held)
		return err
	}
}

func (e *evaluator) collectTerm(ctx context.Context, n *node, candidates, found *window) error {
	const pagesAtOnce = 24
	lo, hi := candidates.bounds()
	// Only the first page can start before the term does, so it starts at document zero.
	first := sort.Search(len(n.pages)-1, func(i int) bool { return n.pages[i+1].document > lo })
	var unread []int
	for i := first; i < len(n.pages); i++ {
		from, to := lo, hi
		if i > 0 {
			from = max(lo, n.pages[i].document)
		}
		if i+1 < len(n.pages) {
			to = min(hi, n.pages[i+1].document)
		}
		if from >= hi {
			break
		}
		if n.decoded != i && !candidates.hasAny(from, to) {
			continue
		}
		if !e.collectDecoded(n, i, found) {
			unread = append(unread, i)
		}
	}
	for some := range slices.Chunk(unread, pagesAtOnce) {
		if err := e.collectPages(ctx, n, some, found); err != nil {
			return err
		}
	}
	return nil
}
