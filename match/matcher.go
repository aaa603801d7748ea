package match

import (
	"math"
	"math/bits"
	"slices"
	"sync/atomic"

	"github.com/millrace/millrace/internal/text/clause"
	"github.com/millrace/millrace/internal/text/words"
	"github.com/millrace/millrace/post"
)

const (
	// Terms are counted in every post until there are eagerSamples, then in one of samplePeriod.
	eagerSamples = 4096
	samplePeriod = 16
	// probeBatch terms are looked up together.
	probeBatch = 128
	// noBucket is for a term that is known not to be in the table.
	noBucket = math.MaxUint32
	// hintWords of a branch, or of its other rules, are prefetched. Most are no longer than that.
	hintWords = 12
)

// Matcher matches posts against an index. It holds scratch space, so each
// goroutine needs its own. Once warm it allocates nothing.
//
// Most of a match is waiting for memory. So each step prefetches what the next
// will need as soon as it knows the address, and the waits overlap.
type Matcher struct {
	ix     *Index
	stripe uint32
	work   Work
	// steps counts the parts of groups and the places that programs have tried, and as many for other work as take as long.
	steps int
	// regexSteps are those of the current post that regular expressions took, and regexLimit bounds them unless it is zero.
	regexSteps, regexLimit int
	// proceed is nil unless the matcher is paced. abandoned is set once it has returned false for the current post.
	proceed   func() bool
	abandoned bool

	doc      clause.Document
	table    *table
	sampling bool
	// present has a bit for each of the post's known terms, which found lists.
	present bitmap
	found   []termID
	// sequence has the id of each of doc.Terms: zero if unknown, and with joinedTerm if joined.
	sequence  []termID
	lists     []postingList
	others    []ref
	branches  []ref
	positions positions

	sieve   sieve
	buckets [probeBatch]uint32
	// offered are derived terms that wait to be looked up together.
	offered, spareTerms []words.Term
	padded              []byte
	scales              []uint8
	seen                []ref
	spareIDs            []ID
	units               []clause.Unit
}

// Work counts what a matcher has done.
type Work struct {
	Posts uint64
	// Candidates are index entries looked at, and Evaluated the branches run in full.
	Candidates, Evaluated uint64
	// Matches counts one for each post and rule that matched.
	Matches uint64
}

// Plus returns the sum of two counts.
func (w Work) Plus(more Work) Work {
	w.Posts += more.Posts
	w.Candidates += more.Candidates
	w.Evaluated += more.Evaluated
	w.Matches += more.Matches
	return w
}

// NewMatcher returns a matcher for the index. It needs no closing.
func (ix *Index) NewMatcher() *Matcher {
	return &Matcher{ix: ix, stripe: ix.matchers.Add(1)}
}

// Work returns the matcher's totals.
func (m *Matcher) Work() Work { return m.work }

// Match appends the ids of the rules that p satisfies to dst, in ascending order and each once.
func (m *Matcher) Match(dst []ID, p *post.Post) []ID {
	terms := &m.ix.terms
	active := m.ix.arena.grace.enter(m.stripe)
	defer active.Add(-1)
	version := m.ix.version.Load() // first, so that what follows is no older
	m.table = terms.table.Load()
	if size := len(m.table.slots) / 64; len(m.present) != size {
		m.present = make(bitmap, size)
	}
	m.work.Posts++
	m.regexSteps = 0
	m.abandoned = false
	m.sampling = m.work.Posts%samplePeriod == 0 || terms.samples.Load() < eagerSamples
	if m.sampling {
		terms.samples.Add(1)
	}

	want := clause.Fields(terms.inUse.fields.Load())
	m.doc.Read(p, want)
	m.present.set(0)
	m.found = m.found[:0]
	m.lists = m.lists[:0]
	m.sequence = m.lookUp(m.sequence[:0], m.doc.Terms)
	if want>>clause.Contains != 0 {
		m.lookUpDerived(want)
	}
	m.scan()
	start := len(dst)
	dst = m.confirm(dst, version)

	for _, id := range m.found {
		m.present[id/64] = 0
	}
	dst = dst[:start+m.sortDistinct(dst[start:])]
	m.work.Matches += uint64(len(dst) - start)
	return dst
}

// lookUp marks the terms that rules know, and appends an id for each term to ids.
func (m *Matcher) lookUp(ids []termID, terms []words.Term) []termID {
	t := m.table
	for batch := range slices.Chunk(terms, probeBatch) {
		buckets := m.buckets[:len(batch)]
		for i, term := range batch {
			if term.Field() == clause.Cased && !t.derived.mayHave(term.Bare()) || term == words.Gap {
				buckets[i] = noBucket
				continue
			}
			buckets[i] = t.bucket(term.Bare())
			t.prefetch(buckets[i])
		}
		for i, term := range batch {
			if buckets[i] == noBucket {
				ids = append(ids, 0)
				continue
			}
			at, id := t.find(term.Bare(), buckets[i])
			if !m.present.has(id) {
				m.markPresent(&t.slots[at], id)
			}
			if term.Joined() {
				id |= joinedTerm
			}
			ids = append(ids, id)
		}
	}
	return ids
}

func (m *Matcher) markPresent(s *slot, id termID) {
	m.present.set(id)
	m.found = append(m.found, id)
	if l := s.entries(); l != 0 {
		m.ix.arena.prefetchList(l)
		m.lists = append(m.lists, l)
	}
	if m.sampling {
		s.seen.Add(1)
	}
}

// scan collects the branches of the entries whose inline terms the post has too.
func (m *Matcher) scan() {
	m.sieve[0] = 1
	for _, id := range m.found {
		m.sieve[id%sieveSize] = 1
	}
	m.branches = m.branches[:0]
	for _, l := range m.lists {
		m.work.Candidates += uint64(l.count())
		for entries := m.sieve.skip(m.ix.arena.entries(l)); len(entries) > 0; entries = m.sieve.skip(entries[entryWords:]) {
			// An entry newer than the table may have ids past the bitmap.
			if e := entry(entries); int(max(e[0], e[1])/64) < len(m.present) && m.present.has(e[0]) && m.present.has(e[1]) {
				m.ix.arena.prefetch(e.branch(), hintWords)
				m.branches = append(m.branches, e.branch())
			}
		}
	}
	for _, id := range m.found {
		m.sieve[id%sieveSize] = 0
	}
}

// sieve marks the post's terms by the low bits of their ids. Unlike the bitmap, it fits in the fastest cache.
type sieve [sieveSize]uint8

const sieveSize = 8192

// skip returns entries from the first whose inline terms the post may have.
func (s *sieve) skip(entries []uint32) []uint32 {
	for i := 0; i < len(entries)-2; i += 3 {
		if s[entries[i]%sieveSize]&s[entries[i+1]%sieveSize] != 0 {
			return entries[i:]
		}
	}
	return nil
}

// confirm runs each collected branch once, and appends the rules of those that hold.
func (m *Matcher) confirm(dst []ID, version uint64) []ID {
	a := &m.ix.arena
	m.positions.reset()
	others := m.others[:0]
	for _, at := range m.distinctBranches() {
		branch := a.at(at)
		if fromHalves(branch[branchVersion:]) > version {
			continue
		}
		first := atomic.LoadUint32(&branch[branchFirst])
		more := ref(atomic.LoadUint32(&branch[branchOthers]))
		if first == noRule && more == 0 {
			continue
		}
		if more != 0 {
			a.prefetch(more, hintWords)
		}
		m.work.Evaluated++
		if !m.run(programOf(branch)) {
			continue
		}
		if first != noRule {
			dst = append(dst, ID(first))
		}
		if more != 0 {
			others = append(others, more)
		}
	}
	m.others = others
	for _, at := range others {
		dst = appendOthers(dst, a.at(at))
	}
	return dst
}

// distinctBranches drops the repeats of branches that were reached by several entries.
func (m *Matcher) distinctBranches() []ref {
	width := bits.Len(uint(len(m.branches))) + 2
	m.seen = slices.Grow(m.seen[:0], 1<<width)[:1<<width]
	clear(m.seen)
	distinct := m.branches[:0]
	for _, at := range m.branches {
		i := uint32(at) * 0x9E3779B1 >> (32 - width)
		for m.seen[i] != 0 && m.seen[i] != at {
			i = (i + 1) & (1<<width - 1)
		}
		if m.seen[i] == 0 {
			m.seen[i] = at
			distinct = append(distinct, at)
		}
	}
	return distinct
}
