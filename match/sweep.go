package match

const (
	// minSweepWords of dead branches make a sweep worth its pass over all lists.
	minSweepWords = 1 << 12
	// A step of a sweep covers so many slots, or frees so many branches.
	sweepSlots, sweepBranches = 256, 64
)

// sweep removes the entries of dead branches, then the branches and the terms that only they used.
// It goes in short steps, between which the index may change.
type sweep struct {
	// branches are those that were dead at its start, which marks holds too.
	branches []ref
	marks    bitmap
	// next is the first slot of table that is still to do.
	table *table
	next  int
}

// removes reports whether the sweep under way, if any, will remove this entry.
func (s *sweep) removes(e entry) bool {
	i := uint32(e.branch() / blockAlign)
	return s != nil && int(i/64) < len(s.marks) && s.marks.has(i)
}

// markDead takes a branch that has lost its last rule. It keeps its entries until a sweep.
func (ix *Index) markDead(at ref) {
	p := programOf(ix.arena.at(at))
	ix.branches.remove(ix.hash(p), at)
	ix.dead = append(ix.dead, at)
	ix.deadWords += branchHeader + len(p)
	ix.liveWords -= branchHeader + len(p)
}

func (ix *Index) sweepIsDue() bool {
	return ix.deadWords > max(ix.liveWords/4, minSweepWords, len(ix.terms.table.Load().slots)/4)
}

// startSweep does nothing if one is under way, or there is nothing to sweep.
func (ix *Index) startSweep() {
	if ix.sweep != nil || len(ix.dead) == 0 {
		return
	}
	ix.sweep = &sweep{branches: ix.dead, marks: make(bitmap, (int(ix.arena.used)+1)*pageWords/blockAlign/64)}
	for _, at := range ix.dead {
		ix.sweep.marks.set(uint32(at / blockAlign))
	}
	ix.dead = nil
	ix.deadWords = 0
}

// stepSweep moves the sweep on, and reports whether there is more to do.
func (ix *Index) stepSweep() (more bool) {
	switch s := ix.sweep; {
	case s == nil:
	case s.marks != nil:
		ix.sweepEntries(s)
	case len(s.branches) > 0:
		n := min(len(s.branches), sweepBranches)
		for _, at := range s.branches[:n] {
			p := programOf(ix.arena.at(at))
			ix.countUses(p, -1)
			ix.arena.retire(at, uint32(branchHeader+len(p)))
		}
		s.branches = s.branches[n:]
	default:
		ix.patterns.forgetUnused(&ix.terms, &ix.arena.grace)
		ix.terms.forgetUnused(&ix.arena.grace)
		ix.sweep = nil
	}
	return ix.sweep != nil
}

func (ix *Index) sweepEntries(s *sweep) {
	if t := ix.terms.table.Load(); t != s.table {
		s.table = t
		s.next = 0
	}
	slots := s.table.slots[s.next:][:min(sweepSlots, len(s.table.slots)-s.next)]
	for i := range slots {
		ix.arena.prefetchList(slots[i].entries())
	}
	for i := range slots {
		ix.arena.removeEntries(&slots[i], &ix.scratch, func(e entry) bool {
			if !s.removes(e) {
				return false
			}
			for _, id := range [...]termID{slots[i].id.Load(), e[0], e[1]} {
				ix.terms.use(id, -1)
			}
			return true
		})
	}
	s.next += len(slots)
	if s.next == len(s.table.slots) {
		s.marks = nil
	}
}
