package history

import (
	"maps"
	"slices"
	"strings"
)

// backfillOf returns the rule with a backfill that a post matches, if there is one. No post matches two, and no edit
// changes which.
func (h *History) backfillOf(p *Post) (rule string, added Span, found bool) {
	for word := range strings.FieldsSeq(p.Versions[0].Text) {
		if added, found := h.Backfills[word]; found {
			return word, added, true
		}
	}
	return "", Span{}, false
}

// checkBackfills checks a reading of the stream whose rules were added with backfills, from its start until all had
// finished. For each rule, past and live must meet with no gap and no repeat.
func (c *checker) checkBackfills(r *Reading) {
	has := map[string]bool{}
	// Edits come besides, so this is only for backfilled posts and new ones.
	brought := map[string]bool{}
	lastRank := map[string]int{}
	for _, item := range r.Items {
		v, known := c.written(item.Event)
		if !known || v.Sent > item.Got {
			c.fail("invented", "%s, which nobody had written", r.describe(item))
			continue
		}
		p := c.Posts[item.ID]
		rule, added, found := c.backfillOf(p)
		if !found && !item.Backfill {
			continue // another rule has matched it
		}
		rank, ranked := c.rank[Event{item.ID, 1}]
		isPost := item.Backfill || item.Version == 1
		switch {
		case !found || !slices.Contains(item.Rules, rule):
			c.fail("mismatched", "%s with the rules %v", r.describe(item), item.Rules)
		case item.Text != v.Text:
			c.fail("altered", "%s with the text %q, not %q", r.describe(item), item.Text, v.Text)
		case p.deleted(max(item.Asked, added.Sent), item.Got).must:
			c.fail("deleted", "%s, though it was deleted at %v", r.describe(item), p.Deleted.Acked)
		case isPost && brought[item.ID]:
			c.fail("doubled", "%s, for the second time", r.describe(item))
		case item.Backfill && p.Versions[0].Sent > added.Acked, !item.Backfill && v.Acked < added.Sent:
			c.fail("misplaced", "%s, on the wrong side of its rule, which was added in %v", r.describe(item), added)
		case item.Backfill && ranked && rank < lastRank[rule]:
			c.fail("disordered", "%s after %v, but the firehose has it before", r.describe(item), c.order[lastRank[rule]])
		}
		has[item.ID] = true
		brought[item.ID] = brought[item.ID] || isPost
		if item.Backfill && ranked {
			lastRank[rule] = rank
		}
	}
	for _, id := range slices.Sorted(maps.Keys(c.Posts)) {
		p := c.Posts[id]
		if rule, added, found := c.backfillOf(p); found && !has[id] && p.Deleted == nil {
			c.fail("lost", "%s (%s %s) lacks %s, written in %v, for the rule %s, added in %v", r.Who, r.Kind, r.Name, id,
				p.Versions[0].Span, rule, added)
		}
	}
}
