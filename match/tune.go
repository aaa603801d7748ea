package match

const (
	// Lists of terms rarer than this are not worth tuning.
	minTunedFrequency = 1.0 / 20000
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
func (ix *Index) Tune() { ix.TuneWith(func() {}) }

// TuneWith is Tune, and calls pause between its steps. That may sleep, to leave the core to other work.
func (ix *Index) TuneWith(pause func()) {
	ix.tuning.Lock()
	defer ix.tuning.Unlock()
	for range 2 { // a sweep that is under way leaves out what has died since its start
		ix.inSteps(pause, func() bool {
			ix.startSweep()
			return false
		})
		ix.inSteps(pause, ix.stepSweep)
	}
	t := tuner{ix: ix}
	ix.inSteps(pause, t.estimate)
	ix.inSteps(pause, t.refile)
}

// inSteps calls step as the writer until it has no more to do.
func (ix *Index) inSteps(pause func(), step func() (more bool)) {
	for more := true; more; {
		ix.mu.Lock()
		more = step()
		ix.mu.Unlock()
		pause()
	}
}

// tuner is the state of one Tune. Terms may be added and removed between its steps. That can leave an entry
// under a term that is not the rarest, but never loses a match.
type tuner struct {
	ix     *Index
	table  *table
	rarity rarity
	next   int
	// frequencies has each term's share of posts, or zero if it is unknown. common lists the terms whose lists are often
	// scanned.
	frequencies []float32
	common      []termID
}

func (t *tuner) estimate() (more bool) {
	terms := &t.ix.terms
	if t.table == nil {
		t.table = terms.table.Load()
		t.rarity = t.ix.rarity()
		t.frequencies = make([]float32, len(terms.byID))
	}
	fade := t.rarity.samples > maxSamples
	for end := min(t.next+tuneStep, len(t.table.slots)); t.next < end; t.next++ {
		s := &t.table.slots[t.next]
		id := s.id.Load()
		if id == 0 || int(id) >= len(t.frequencies) {
			continue
		}
		t.frequencies[id] = t.rarity.frequency(s, terms.byID[id].uses)
		if t.frequencies[id] >= minTunedFrequency && s.entries() != 0 {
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
// The gain must be clear, so that noise does not move entries back and forth.
func (t *tuner) rarer(id termID, e entry) int {
	place, least := -1, t.frequencies[id]/1.5
	for i, other := range e[:2] {
		if int(other) < len(t.frequencies) && t.frequencies[other] > 0 && t.frequencies[other] < least {
			place, least = i, t.frequencies[other]
		}
	}
	if place >= 0 && t.ix.sweep.removes(e) {
		return -1 // it might move to a list that the sweep has passed
	}
	return place
}

// refile moves the entries of the next few common terms.
// An entry stands in both lists until every match that could have missed the new one has ended.
func (t *tuner) refile() (more bool) {
	terms, a := &t.ix.terms, &t.ix.arena
	var moved []termID
	for scanned := 0; scanned < tuneStep && len(t.common) > 0; t.common = t.common[1:] {
		id := t.common[0]
		before := len(moved)
		if terms.byID[id].uses == 0 {
			continue // it may have lost its slot
		}
		for rest := a.entries(terms.slot(id).entries()); len(rest) > 0; rest = rest[entryWords:] {
			scanned++
			e := entry(rest)
			if i := t.rarer(id, e); i >= 0 {
				to := e[i]
				e[i] = id
				a.addEntry(terms.slot(to), e)
				moved = append(moved[:before], id)
			}
		}
	}
	if len(moved) > 0 {
		a.grace.wait()
	}
	for _, id := range moved {
		a.removeEntries(terms.slot(id), &t.ix.scratch, func(e entry) bool { return t.rarer(id, e) >= 0 })
	}
	return len(t.common) > 0
}
