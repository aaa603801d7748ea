package match

import (
	"hash/maphash"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/millrace/millrace/internal/text/clause"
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
	arena    arena
	terms    dictionary
	patterns patterns
	lists    atomic.Pointer[[]*clause.Lists]
	// version counts new branches. A match ignores any that are newer than its
	// start, as it may have passed over their terms.
	version  atomic.Uint64
	matchers atomic.Uint32

	tuning sync.Mutex
	mu     sync.Mutex // held by the writer, for all below
	// rules gives, by id, a rule's one branch or else its union.
	rules refTable
	// branches are keyed by a hash of their program, and unions by a hash of their branches.
	branches, unions refTable
	seed             maphash.Seed
	members          members
	uniqueRules      int
	// dead branches have no rule, but have entries until the next sweep.
	dead                 []ref
	deadWords, liveWords int
	sweep                *sweep // nil unless one is under way

	compiler compiler
	planner  planner
	scratch  []uint32
}

// A union is a block that lists the branches of a rule that has several. Equal rules share it.
const (
	unionRules = iota
	unionLen
	unionHeader

	// isUnion marks a union's ref among the rules.
	isUnion ref = 1
)

// New returns an empty index.
func New() *Index {
	ix := &Index{rules: newRefTable(), branches: newRefTable(), unions: newRefTable(), seed: maphash.MakeSeed()}
	ix.arena.free = map[uint32][]ref{}
	ix.terms.init()
	ix.members = members{arena: &ix.arena, offsets: map[membership]uint32{}}
	ix.compiler = compiler{terms: &ix.terms, patterns: &ix.patterns, lists: &ix.lists}
	ix.planner.terms = &ix.terms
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
	return Size{Rules: ix.rules.len, UniqueRules: ix.uniqueRules, Branches: ix.branches.len}
}

// Add adds a rule, in place of any with the same id. It panics if id is above MaxID.
// The index keeps no reference to r, but follows changes to its lists. Make those with one [rule.Lists]: a post is looked
// up in each.
func (ix *Index) Add(id ID, r *rule.Rule) {
	if id > MaxID {
		panic("match: ID above MaxID")
	}
	ix.mu.Lock()
	defer ix.mu.Unlock()
	ix.rules.prefetch(uint32(id))
	root := (*clause.Tree)(r).Root()
	parts := ix.compiler.compile(root)
	if ix.delete(id) {
		parts = ix.compiler.compile(root) // a sweep may have dropped its terms
	}
	if parts.op() == opOr {
		parts = parts[1:]
	}
	refs := ix.scratch[:0]
	for len(parts) > 0 {
		var part program
		part, parts = parts.cut()
		branch := ix.branchFor(part)
		ix.members.add(branch, id)
		refs = append(refs, uint32(branch))
	}
	ix.scratch = refs
	at := ref(refs[0])
	if len(refs) > 1 {
		at = ix.unionFor(refs) | isUnion
	}
	ix.rules.add(uint32(id), at)
	ix.countRule(at, +1)
	ix.arena.reclaim()
}

// countRule adds change to the number of rules that are exactly this branch or union, and returns that.
func (ix *Index) countRule(at ref, change int32) uint32 {
	count := &ix.arena.at(at &^ isUnion)[unionRules]
	if at&isUnion == 0 {
		count = &ix.arena.at(at)[branchRules]
	}
	before := *count
	*count += uint32(change)
	if before == 0 || *count == 0 {
		ix.uniqueRules += int(change)
	}
	return *count
}

func (ix *Index) branchesOf(union ref) []uint32 {
	block := ix.arena.at(union)
	return block[unionHeader:][:block[unionLen]]
}

// unionFor returns the union with these branches, making it if it is new.
func (ix *Index) unionFor(refs []uint32) ref {
	hash := ix.hash(refs)
	known := ix.unions.find(hash, func(at ref) bool { return slices.Equal(ix.branchesOf(at), refs) })
	if known != 0 {
		return known
	}
	at, block := ix.arena.alloc(uint32(unionHeader + len(refs)))
	block[unionRules] = 0
	block[unionLen] = uint32(len(refs))
	copy(block[unionHeader:], refs)
	ix.unions.add(hash, at)
	return at
}

// Delete removes a rule, and reports whether there was one.
func (ix *Index) Delete(id ID) bool {
	ix.mu.Lock()
	defer ix.mu.Unlock()
	return ix.delete(id)
}

func (ix *Index) delete(id ID) bool {
	at := ix.rules.find(uint32(id), func(ref) bool { return true })
	if at == 0 {
		return false
	}
	ix.rules.remove(uint32(id), at)
	left := ix.countRule(at, -1)
	refs := []uint32{uint32(at)}
	if union := at &^ isUnion; union != at {
		refs = ix.branchesOf(union)
		if left == 0 {
			ix.unions.remove(ix.hash(refs), union)
			ix.arena.retire(union, uint32(unionHeader+len(refs)))
		}
	}
	for _, branch := range refs {
		if ix.members.remove(ref(branch), id) {
			ix.markDead(ref(branch))
		}
	}
	if ix.sweepIsDue() {
		ix.startSweep()
	}
	ix.stepSweep()
	ix.arena.reclaim()
	return true
}

// branchFor returns the branch with this program, making and filing it if it is new.
func (ix *Index) branchFor(p program) ref {
	hash := ix.hash(p)
	ix.branches.prefetch(hash)
	requirements := ix.planner.plan(p, ix.rarity()) // most branches are new, and planning overlaps the prefetch
	known := ix.branches.find(hash, func(at ref) bool { return slices.Equal(programOf(ix.arena.at(at)), p) })
	if known != 0 {
		return known
	}
	for _, n := range requirements {
		ix.arena.prefetchEnd(ix.terms.slot(n.ids[0]).entries())
	}
	at, branch := ix.arena.alloc(uint32(branchHeader + len(p)))
	appendHalves(branch[:branchVersion], ix.version.Load()+1)
	branch[branchFirst] = noRule
	branch[branchOthers] = 0
	branch[branchRules] = 0
	copy(branch[branchHeader:], p)
	ix.branches.add(hash, at)
	ix.liveWords += branchHeader + len(p)

	ix.countUses(p, +1)
	for _, n := range requirements {
		for _, id := range n.ids {
			ix.terms.use(id, +1)
		}
		ix.arena.addEntry(ix.terms.slot(n.ids[0]), entry{n.ids[1], n.ids[2], uint32(at)})
	}
	ix.version.Add(1)
	return at
}

// countUses adds change to the uses of each term that running p depends on.
func (ix *Index) countUses(p program, change int32) {
	p.eachLeaf(func(leaf program) {
		switch leaf.op() {
		case opTerm:
			ix.terms.use(leaf[0]&numberMask, change)
		case opPhrase, opNear:
			for _, id := range leaf.phrase() {
				ix.terms.use(id&^joinedTerm, change)
			}
		case opRange, opSubstring:
			ix.terms.use(ix.terms.intern(fieldTerm(leaf.field())), change)
		case opMeta:
			ix.terms.use(ix.terms.intern(fieldTerm(clause.MetaNumber)), change)
		case opRegex:
			ix.terms.use(leaf[1], change)
		}
	})
}

func (ix *Index) rarity() rarity {
	return rarity{samples: float32(ix.terms.samples.Load()), branches: float32(ix.branches.len)}
}

func (ix *Index) hash(w []uint32) uint32 { return uint32(maphash.Bytes(ix.seed, bytesOf(w))) }
