package match

const (
	// Lists of terms rarer than this are not worth tuning.
	minTunedShare = 1.0 / 20000
	// Past this many samples, Tune halves all counts, so that old traffic fades.
	maxSamples = 1 << 16
	// Tune lets other writers in after so many slots or entries.
	tuneStep = 8192
)

// Tune refiles rules under the terms that the posts matched so far have shown
// to be rarest, and frees what deleted rules have left. It changes no result.
//
// Call it after adding many rules, again after some thousands of posts, and
// now and then as traffic drifts. It takes tenths of a second at a million
// rules, in short steps: matching, Add and Delete all go on meanwhile.
func (ix *Index) Tune() {
	ix.tuning.Lock()
	defer ix.tuning.Unlock()
	for range 2 { // a sweep that is under way leaves out what has died since its start
		ix.inSteps(func() bool {
			ix.startSweep()
			return false
		})
		ix.inSteps(ix.stepSweep)
	}
	t := tuner{ix: ix}
	ix.inSteps(t.estimate)
	ix.inSteps(t.refile)
}

// inSteps calls step as the writer until it has no more to do.
func (ix *Index) inSteps(step func() (more bool)) {
	for more := true; more; {
		ix.mu.Lock()
		more = step()
		ix.mu.Unlock()
	}
}

// tuner is the state of one Tune. Terms come and go between its steps, which can cost a better place but never a match.
type tuner struct {
	ix     *Index
	table  *table
	rarity rarity
	next   int
	// shares has each term's share of posts, or zero if it is unknown. common lists the terms whose lists are often
	// scanned.
	shares []float32
	common []termID
}

func (t *tuner) estimate() (more bool) {
	terms := &t.ix.terms
	if t.table == nil {
		t.table, t.rarity, t.shares = terms.table.Load(), t.ix.rarity(), make([]float32, len(terms.byID))
	}
	fade := t.rarity.samples > maxSamples
	for end := min(t.next+tuneStep, len(t.table.slots)); t.next < end; t.next++ {
		s := &t.table.slots[t.next]
		id := s.id.Load()
		if id == 0 || int(id) >= len(t.shares) {
			continue
		}
		t.shares[id] = t.rarity.share(s, terms.byID[id].uses)
		if t.shares[id] >= minTunedShare && s.entries() != 0 {
			t.common = append(t.common, id)
		}
		if seen := s.seen.Load(); fade && seen > 0 {
			s.seen.Store(seen / 2)
		}
	}
	more = t.next < len(t.table.slots)
	if !more && fade {
		terms.samples.Store(uint32(t.rarity.samples / 2))
	}
	return more
}

// rarer returns the place in e of a term to file it under instead of id, or -1.
// It asks for a clear gain, so that noise moves nothing back and forth.
func (t *tuner) rarer(id termID, e entry) int {
	place, least := -1, t.shares[id]/1.5
	for i, other := range e[:2] {
		if int(other) < len(t.shares) && t.shares[other] > 0 && t.shares[other] < least {
			place, least = i, t.shares[other]
		}
	}
	if place >= 0 && t.ix.sweep.removes(e) {
		return -1 // it might move to where the sweep has been
	}
	return place
}

// refile moves the entries of the next few common terms.
// An entry stands in both lists until every match that could have missed the new one has ended.
func (t *tuner) refile() (more bool) {
	terms, a := &t.ix.terms, &t.ix.arena
	var moved []termID
	for scanned := 0; scanned < tuneStep && len(t.common) > 0; t.common = t.common[1:] {
		id, before := t.common[0], len(moved)
		if terms.byID[id].uses == 0 {
			continue // it may have lost its slot
		}
		for rest := a.entries(terms.slot(id).entries()); len(rest) > 0; rest, scanned = rest[entryWords:], scanned+1 {
			e := entry(rest)
			if i := t.rarer(id, e); i >= 0 {
				to := e[i]
				e[i] = id
				a.file(terms.slot(to), e)
				moved = append(moved[:before], id)
			}
		}
	}
	if len(moved) > 0 {
		a.grace.wait()
	}
	for _, id := range moved {
		a.unfile(terms.slot(id), &t.ix.scratch, func(e entry) bool { return t.rarer(id, e) >= 0 })
	}
	return len(t.common) > 0
}
