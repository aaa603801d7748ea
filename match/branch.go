package match

import (
	"slices"
	"sync/atomic"
)

// A branch is a block of the arena: this header, then its program.
const (
	branchVersion = 0 // two words: the index's version once the branch was filed
	branchFirst   = 2 // one of its rules, or noRule. Most branches have no other
	branchOthers  = 3 // a ref to its other rules, or zero
	branchRules   = 4 // how many of its rules have no other branch. Only the writer reads it
	branchHeader  = 5
)

// A branch's other rules are a block too. A deleted one leaves noRule behind.
const (
	othersLen = iota
	othersLive
	othersSize
	othersHeader
)

const (
	noRule = uint32(MaxID) + 1
	// From this offset on, a rule is found through members.offsets instead of by a scan.
	firstMappedOffset = 64
)

func programOf(branch []uint32) program {
	p, _ := program(branch[branchHeader:]).cut()
	return p
}

// appendOthers appends the rules that are in a block of other rules.
func appendOthers(dst []ID, block []uint32) []ID {
	ids := othersOf(block)
	for i := range ids {
		if id := atomic.LoadUint32(&ids[i]); id != noRule {
			dst = append(dst, ID(id))
		}
	}
	return dst
}

func othersOf(block []uint32) []uint32 {
	return block[othersHeader:][:atomic.LoadUint32(&block[othersLen])]
}

type membership struct {
	branch ref
	id     ID
}

// members keeps the lists of rules that share a branch.
type members struct {
	arena   *arena
	offsets map[membership]uint32
}

func (m *members) add(r ref, id ID) {
	branch := m.arena.at(r)
	if branch[branchFirst] == noRule {
		atomic.StoreUint32(&branch[branchFirst], uint32(id))
		return
	}
	at := ref(branch[branchOthers])
	if at == 0 || m.arena.at(at)[othersLen]+othersHeader == m.arena.at(at)[othersSize] {
		m.repack(r)
	}
	m.push(r, m.arena.at(ref(branch[branchOthers])), id)
}

func (m *members) push(r ref, block []uint32, id ID) {
	offset := block[othersLen]
	block[othersHeader+offset] = uint32(id)
	block[othersLive]++
	atomic.StoreUint32(&block[othersLen], offset+1)
	if offset >= firstMappedOffset {
		m.offsets[membership{r, id}] = offset
	}
}

// remove takes a rule off a branch, and reports whether that was the last.
func (m *members) remove(r ref, id ID) (empty bool) {
	branch := m.arena.at(r)
	if branch[branchFirst] == uint32(id) {
		atomic.StoreUint32(&branch[branchFirst], noRule)
		return branch[branchOthers] == 0
	}
	at := ref(branch[branchOthers])
	block := m.arena.at(at)
	offset, mapped := m.offsets[membership{r, id}]
	if mapped {
		delete(m.offsets, membership{r, id})
	} else {
		offset = uint32(slices.Index(othersOf(block), uint32(id)))
	}
	atomic.StoreUint32(&block[othersHeader+offset], noRule)
	block[othersLive]--
	switch {
	case block[othersLive] == 0:
		atomic.StoreUint32(&branch[branchOthers], 0)
		m.arena.retire(at, block[othersSize])
		return branch[branchFirst] == noRule
	case block[othersLive] < block[othersLen]/4:
		m.repack(r)
	}
	return false
}

// repack moves a branch's other rules to a new block, without holes and with room to double.
func (m *members) repack(r ref) {
	branch := m.arena.at(r)
	var ids []uint32
	var live uint32
	if at := ref(branch[branchOthers]); at != 0 {
		old := m.arena.at(at)
		ids = othersOf(old)
		live = old[othersLive]
		m.arena.retire(at, old[othersSize])
	}
	at, block := m.arena.alloc(othersHeader + 2*live + 1)
	block[othersLen] = 0
	block[othersLive] = 0
	block[othersSize] = uint32(len(block))
	for offset, id := range ids {
		if id == noRule {
			continue
		}
		if offset >= firstMappedOffset {
			delete(m.offsets, membership{r, ID(id)})
		}
		m.push(r, block, ID(id))
	}
	atomic.StoreUint32(&branch[branchOthers], uint32(at))
}
