package match

import (
	"hash/maphash"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/millrace/millrace/internal/clause"
	"github.com/millrace/millrace/rule"
)

// ID is the caller's number for a rule, from 0 to [MaxID].
type ID uint32

// MaxID is the highest ID.
const MaxID ID = math.MaxUint32 - 1

// Index holds rules. All its methods may be called from any goroutine, also
// while posts are being matched. A change counts for every match that starts
// after it returns; a match that overlaps it may or may not see it.
type Index struct {
	arena arena
	terms dictionary
	// version counts new branches. A match ignores any that are newer than its
	// start, as it may have passed over their terms.
	version  atomic.Uint64
	matchers atomic.Uint32

	mu sync.Mutex // held by the writer, for all below
	// rules gives a rule's one branch or, with severalBranches, a block of their count and refs.
	rules map[ID]ref
	// branches and distinct are keyed by a hash: of a program, and of a rule's branches.
	branches map[uint64]ref
	distinct map[uint64]uint32
	seed     maphash.Seed
	members  members
	// dead branches have no rule, but have entries until the next sweep.
	dead                 []ref
	deadWords, liveWords int

	compiler compiler
	planner  planner
	scratch  []uint32
}

const severalBranches ref = 1

// New returns an empty index.
func New() *Index {
	ix := &Index{
		rules:    map[ID]ref{},
		branches: map[uint64]ref{},
		distinct: map[uint64]uint32{},
		seed:     maphash.MakeSeed(),
	}
	ix.arena.free = map[uint32][]ref{}
	ix.terms.init()
	ix.members = members{arena: &ix.arena, places: map[membership]uint32{}}
	ix.compiler.terms, ix.planner.terms = &ix.terms, &ix.terms
	return ix
}

// Size describes what an index holds.
type Size struct {
	Rules int
	// UniqueRules counts rules as one when they differ only in case, order, grouping or repetition.
	UniqueRules int
	// Branches counts the distinct parts of top-level ORs, each of which is evaluated at most once a post.
	Branches int
}

// Size returns the index's counts.
func (ix *Index) Size() Size {
	ix.mu.Lock()
	defer ix.mu.Unlock()
	return Size{Rules: len(ix.rules), UniqueRules: len(ix.distinct), Branches: len(ix.branches)}
}

// Add adds a rule, in place of any with the same id. It panics if id is above MaxID.
// The index keeps no reference to r.
func (ix *Index) Add(id ID, r *rule.Rule) {
	if id > MaxID {
		panic("match: ID above MaxID")
	}
	ix.mu.Lock()
	defer ix.mu.Unlock()
	ix.delete(id)

	parts := ix.compiler.compile((*clause.Tree)(r).Root())
	if parts.op() == opOr {
		parts = parts[1:]
	}
	refs := ix.scratch[:0]
	for len(parts) > 0 {
		var part program
		part, parts = parts.cut()
		branch := ix.branchFor(part)
		ix.members.join(branch, id)
		refs = append(refs, uint32(branch))
	}
	ix.scratch = refs
	ix.distinct[ix.hash(refs)]++
	if len(refs) == 1 {
		ix.rules[id] = ref(refs[0])
	} else {
		at, block := ix.arena.alloc(uint32(1 + len(refs)))
		block[0] = uint32(copy(block[1:], refs))
		ix.rules[id] = at | severalBranches
	}
	ix.arena.reclaim()
}

// Delete removes a rule, and reports whether there was one.
func (ix *Index) Delete(id ID) bool {
	ix.mu.Lock()
	defer ix.mu.Unlock()
	return ix.delete(id)
}

func (ix *Index) delete(id ID) bool {
	at, ok := ix.rules[id]
	if !ok {
		return false
	}
	delete(ix.rules, id)
	refs := append(ix.scratch[:0], uint32(at))
	if at&severalBranches != 0 {
		block := ix.arena.at(at &^ severalBranches)
		refs = block[1:][:block[0]]
		ix.arena.retire(at&^severalBranches, 1+block[0])
	}
	if hash := ix.hash(refs); ix.distinct[hash] == 1 {
		delete(ix.distinct, hash)
	} else {
		ix.distinct[hash]--
	}
	for _, branch := range refs {
		if ix.members.leave(ref(branch), id) {
			ix.bury(ref(branch))
		}
	}
	if ix.deadWords > max(ix.liveWords/4, minSweepWords, len(ix.terms.table.Load().slots)/4) {
		ix.sweep()
	}
	ix.arena.reclaim()
	return true
}

// branchFor returns the branch with this program, making and filing it if it is new.
func (ix *Index) branchFor(p program) ref {
	hash := ix.hash(p)
	known, taken := ix.branches[hash]
	if taken && slices.Equal(programOf(ix.arena.at(known)), p) {
		return known
	}
	at, branch := ix.arena.alloc(uint32(branchHeader + len(p)))
	appendHalves(branch[:branchBorn], ix.version.Load()+1)
	branch[branchFirst], branch[branchOthers] = noRule, 0
	copy(branch[branchHeader:], p)
	if !taken { // a collision only goes unshared
		ix.branches[hash] = at
	}
	ix.liveWords += branchHeader + len(p)

	ix.countUses(p, +1)
	for _, n := range ix.planner.plan(p, ix.rarity()) {
		for _, id := range n.ids {
			ix.use(id, +1)
		}
		ix.arena.file(ix.terms.slot(n.ids[0]), entry{n.ids[1], n.ids[2], uint32(at)})
	}
	ix.version.Add(1)
	return at
}

func (ix *Index) bury(at ref) {
	p := programOf(ix.arena.at(at))
	if hash := ix.hash(p); ix.branches[hash] == at {
		delete(ix.branches, hash)
	}
	ix.dead = append(ix.dead, at)
	ix.deadWords += branchHeader + len(p)
	ix.liveWords -= branchHeader + len(p)
}

// countUses adds change to the uses of each term that running p depends on.
func (ix *Index) countUses(p program, change int32) {
	p.eachLeaf(func(leaf program) {
		switch leaf.op() {
		case opTerm:
			ix.use(leaf[0]&numberMask, change)
		case opPhrase, opNear:
			for _, id := range leaf.phrase() {
				ix.use(id&^joinedTerm, change)
			}
		case opRange, opSubstring:
			ix.use(ix.terms.intern(fieldTerm(leaf.field())), change)
		}
	})
}

func (ix *Index) use(id termID, change int32) {
	if id == 0 {
		return
	}
	s := ix.terms.slot(id)
	if s.uses == 0 {
		ix.terms.shapes.add(s.term)
	}
	s.uses += uint32(change)
}

func (ix *Index) rarity() rarity {
	return rarity{samples: float32(ix.terms.samples.Load()), branches: float32(len(ix.branches))}
}

func (ix *Index) hash(w []uint32) uint64 { return maphash.Bytes(ix.seed, bytesOf(w)) }
