package segment

import (
	"encoding/binary"
	"sort"

	"github.com/millrace/millrace/internal/base/pack"
	"github.com/millrace/millrace/internal/eventlog"
)

// restartEvery entries of a cached page, one is kept decoded.
const restartEvery = 16

// entryPage is a document page as it is cached. A reader mostly wants one entry of it, so it stays encoded, at a third of
// the size. It never changes.
type entryPage struct {
	payload  []byte
	count    int
	restarts [documentsPerPage / restartEvery]entryCursor
}

// entryCursor is an entry, and where in its page the next one starts.
type entryCursor struct {
	entry
	end int
}

// next reports false if the page has no more, or is damaged.
func (c *entryCursor) next(page []byte) bool {
	keyStep, keySize := binary.Uvarint(page[c.end:])
	if keySize <= 0 {
		return false
	}
	addressStep, addressSize := binary.Varint(page[c.end+keySize:])
	if addressSize <= 0 {
		return false
	}
	c.key += eventlog.SortKey(keyStep)
	c.address += address(addressStep)
	c.end += keySize + addressSize
	return true
}

func newEntryPage(payload []byte, count int) (*entryPage, error) {
	p := &entryPage{payload: payload, count: count}
	var c entryCursor
	for i := range count {
		if !c.next(payload) {
			return nil, pack.ErrDamaged
		}
		if i%restartEvery == 0 {
			p.restarts[i/restartEvery] = c
		}
	}
	return p, nil
}

func (p *entryPage) weight() int { return cap(p.payload) + 24*len(p.restarts) }

// at returns the entry of a document that the page has.
func (p *entryPage) at(document uint32) entry {
	c := p.restarts[document%documentsPerPage/restartEvery]
	for range document % restartEvery {
		c.next(p.payload)
	}
	return c.entry
}

// countBelow returns how many of the entries have a lower key than the given one.
func (p *entryPage) countBelow(key eventlog.SortKey) int {
	below := sort.Search((p.count+restartEvery-1)/restartEvery, func(i int) bool { return p.restarts[i].key >= key })
	if below == 0 {
		return 0
	}
	c := p.restarts[below-1]
	count := (below-1)*restartEvery + 1
	for count < p.count && c.next(p.payload) && c.key < key {
		count++
	}
	return count
}
