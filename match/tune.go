package match

const (
	// minSweepWords of dead branches make a sweep worth its pass over all lists.
	minSweepWords = 1 << 12
	// Lists of terms rarer than this are not worth tuning.
	minTunedShare = 1.0 / 20000
	// Past this many samples, Tune halves all counts, so that old traffic fades.
	maxSamples = 1 << 16
)

// Tune refiles rules under the terms that the posts matched so far have shown
// to be rarest. It changes no result, and matching goes on meanwhile.
//
// Call it after adding many rules, again after some thousands of posts, and
// now and then as traffic drifts. It takes tens of milliseconds at a million
// rules, during which Add and Delete wait.
func (ix *Index) Tune() {
	ix.mu.Lock()
	defer ix.mu.Unlock()
	if len(ix.dead) > 0 {
		ix.sweep()
	}
	shares, common := ix.estimate()
	// rarer returns the place in e of a term to file it under instead, or -1.
	// It asks for a clear gain, so that noise moves nothing back and forth.
	rarer := func(id termID, e entry) int {
		i := 0
		if shares[e[1]] < shares[e[0]] {
			i = 1
		}
		if shares[e[i]]*1.5 >= shares[id] {
			return -1
		}
		return i
	}

	// An entry stands in both lists until every match that could have missed the new one has ended.
	var moved []termID
	for _, id := range common {
		before := len(moved)
		for rest := ix.arena.entries(ix.terms.slot(id).entries()); len(rest) > 0; rest = rest[entryWords:] {
			e := entry(rest)
			if i := rarer(id, e); i >= 0 {
				to := e[i]
				e[i] = id
				ix.arena.file(ix.terms.slot(to), e)
				moved = append(moved[:before], id)
			}
		}
	}
	ix.arena.grace.wait()
	for _, id := range moved {
		ix.arena.unfile(ix.terms.slot(id), &ix.scratch, func(e entry) bool { return rarer(id, e) >= 0 })
	}
}

// estimate returns each term's share of posts, and the terms whose lists are often scanned.
func (ix *Index) estimate() (shares []float32, common []termID) {
	r, slots := ix.rarity(), ix.terms.table.Load().slots
	fade := r.samples > maxSamples
	shares = make([]float32, len(ix.terms.byID))
	shares[0] = 2 // no term: never a place to file under
	for i := range slots {
		s := &slots[i]
		id := s.id.Load()
		if id == 0 {
			continue
		}
		if shares[id] = r.share(s, ix.terms.byID[id].uses); shares[id] >= minTunedShare && s.list.Load() != 0 {
			common = append(common, id)
		}
		if seen := s.seen.Load(); fade && seen > 0 {
			s.seen.Store(seen / 2)
		}
	}
	if fade {
		ix.terms.samples.Store(uint32(r.samples / 2))
	}
	return shares, common
}

// sweep removes the entries of dead branches, then the branches and the terms that only they used.
func (ix *Index) sweep() {
	dead := make(bitmap, (int(ix.arena.used)+1)*pageWords/blockAlign/64)
	for _, at := range ix.dead {
		dead.set(uint32(at / blockAlign))
	}
	slots := ix.terms.table.Load().slots
	for i := range slots {
		s := &slots[i]
		if s.list.Load() == 0 {
			continue
		}
		ix.arena.unfile(s, &ix.scratch, func(e entry) bool {
			if !dead.has(uint32(e.branch() / blockAlign)) {
				return false
			}
			ix.terms.use(s.id.Load(), -1)
			ix.terms.use(e[0], -1)
			ix.terms.use(e[1], -1)
			return true
		})
	}
	for _, at := range ix.dead {
		p := programOf(ix.arena.at(at))
		ix.countUses(p, -1)
		ix.arena.retire(at, uint32(branchHeader+len(p)))
	}
	ix.dead, ix.deadWords = ix.dead[:0], 0
	ix.terms.forgetUnused(&ix.arena.grace)
}
