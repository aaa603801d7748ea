package match

import (
	"sync/atomic"

	"github.com/millrace/millrace/post"
)

// Profile is [Matcher.Match], and also says where the work went. For each branch of a rule that the index
// could not rule out, it calls charge with the size of that branch, which is about one for each of its terms.
// Rules that share a branch are each charged in full. charge must not change the index.
func (m *Matcher) Profile(dst []ID, p *post.Post, charge func(id ID, size int)) []ID {
	// The branches that Match leaves behind are not reused while this is held.
	active := m.ix.arena.grace.enter(m.stripe)
	defer active.Add(-1)
	dst = m.Match(dst, p)
	for _, at := range m.distinctBranches() {
		branch := m.ix.arena.at(at)
		size := len(programOf(branch))
		if first := atomic.LoadUint32(&branch[branchFirst]); first != noRule {
			charge(ID(first), size)
		}
		if more := ref(atomic.LoadUint32(&branch[branchOthers])); more != 0 {
			m.spareIDs = appendOthers(m.spareIDs[:0], m.ix.arena.at(more))
			for _, id := range m.spareIDs {
				charge(id, size)
			}
		}
	}
	return dst
}
