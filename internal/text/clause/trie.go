package clause

import (
	"hash/maphash"

	"github.com/millrace/millrace/internal/text/words"
)

// trie maps runs of terms to the lists that have them. A node is found by a hash of its parent's hash and its own term.
// So it has no pointers for the garbage collector to follow, and a word that starts no item costs one look-up. The hash
// is seeded at random, so nobody can craft a collision.
type trie struct {
	seed  maphash.Seed
	nodes map[uint64]trieNode
	// others has the lists beyond a node's first, and how many of their items end there.
	others map[uint64]map[generation]int32
	// prefixes counts the prefix terms of each size, and prefixSizes has a bit for each size that has any.
	prefixes    [words.MaxPrefixBytes + 1]int32
	prefixSizes uint64
}

// trieNode counts items, since several may be read alike: "Otter" and "otter".
type trieNode struct {
	// passing items go on beyond the node. ending items of the list first end at it. Where none ends, first is the list
	// that last passed, which answers for the look-ups below.
	passing, ending int32
	first           generation
	hasOthers       bool
}

func newTrie() trie {
	return trie{seed: maphash.MakeSeed(), nodes: map[uint64]trieNode{}, others: map[uint64]map[generation]int32{}}
}

func (t *trie) child(parent uint64, term words.Term) uint64 {
	return maphash.Comparable(t.seed, [3]uint64{parent, term.Lo, term.Hi})
}

// change adds an item's terms for a list if by is 1, and removes them if it is -1.
func (t *trie) change(terms []words.Term, in generation, by int32) {
	var key uint64
	for i, term := range terms {
		if term.IsPrefix() {
			t.countPrefix(term.Size(), by)
		}
		key = t.child(key, term)
		node := t.nodes[key]
		switch {
		case i < len(terms)-1:
			node.passing += by
			if by > 0 && node.ending == 0 && !node.hasOthers {
				node.first = in
			}
		case node.first == in, node.ending == 0 && (!node.hasOthers || t.others[key][in] == 0):
			node.first = in
			node.ending += by
		default:
			node.hasOthers = t.changeOthers(key, in, by)
		}
		if node.passing == 0 && node.ending == 0 && !node.hasOthers {
			delete(t.nodes, key)
		} else {
			t.nodes[key] = node
		}
	}
}

func (t *trie) countPrefix(size uint8, by int32) {
	t.prefixes[size] += by
	t.prefixSizes |= 1 << size
	if t.prefixes[size] == 0 {
		t.prefixSizes &^= 1 << size
	}
}

func (t *trie) changeOthers(key uint64, in generation, by int32) (left bool) {
	others := t.others[key]
	if others == nil {
		others = map[generation]int32{}
		t.others[key] = others
	}
	others[in] += by
	if others[in] == 0 {
		delete(others, in)
	}
	if len(others) == 0 {
		delete(t.others, key)
	}
	return len(others) > 0
}

// visitor is told of each item that a walk finds. passed, unless it is nil, is told of its look-ups below each node.
type visitor struct {
	found  func(in generation, end int)
	passed func(in generation, steps int)
}

// walk follows the document's terms from index i on, below a node. It returns the number of look-ups.
func (t *trie) walk(d *Document, parent uint64, i int, v visitor) (steps int) {
	// A joined term also satisfies an item's bare one, and a word each of its prefixes.
	var space [16]words.Term
	term := d.Terms[i]
	readings := append(space[:0], term.Bare())
	if term.Joined() && parent != 0 {
		readings = append(readings, term)
	}
	if t.prefixSizes != 0 && term.Field() != From {
		readings = d.AppendPrefixes(readings, term, t.prefixSizes)
	}
	if v.passed != nil && parent != 0 {
		v.passed(t.nodes[parent].first, len(readings))
	}
	for _, reading := range readings {
		key := t.child(parent, reading)
		node := t.nodes[key]
		if node.ending > 0 {
			v.found(node.first, i+1)
		}
		if node.hasOthers {
			for in := range t.others[key] {
				v.found(in, i+1)
				steps++
			}
		}
		if node.passing > 0 && i+1 < len(d.Terms) {
			steps += t.walk(d, key, i+1, v)
		}
	}
	return steps + len(readings)
}
