package history

import (
	"fmt"
	"maps"
	"slices"
)

// Violation is a guarantee that was broken.
type Violation struct {
	// Kind is one of a few words, such as "lost" or "doubled".
	Kind, Detail string
}

func (b Violation) String() string { return b.Kind + ": " + b.Detail }

type checker struct {
	*History
	violations []Violation
	// order is the first reading's events, followed by those that it lacks. rank has the places of the former.
	order []Event
	rank  map[Event]int
	// first is how each stream first gave each event.
	first map[streamed]Item
}

type streamed struct {
	stream string
	Event
}

// Check returns every violation. A history that does not exercise some guarantee has one too.
func (h *History) Check() []Violation {
	c := &checker{History: h, rank: map[Event]int{}, first: map[streamed]Item{}}
	for _, anomaly := range h.Anomalies {
		c.fail("unexpected", "%s", anomaly)
	}
	for _, count := range h.Counts() {
		if count.N == 0 {
			c.fail("untried", "there are no %s", count.Of)
		}
	}
	c.findOrder()
	for _, r := range h.Readings {
		if r.Kind == OfBackfills {
			c.checkBackfills(r)
		} else {
			c.checkItems(r)
		}
	}
	for _, r := range h.Readings {
		if r.Kind != OfBackfills {
			c.checkNothingLost(r)
		}
	}
	for _, r := range h.Rosters {
		c.checkRoster(r)
	}
	c.checkLookups()
	c.checkViews()
	c.checkKeys()
	c.checkEntries()
	c.checkComments()
	return c.violations
}

func (c *checker) fail(kind, format string, args ...any) {
	c.violations = append(c.violations, Violation{kind, fmt.Sprintf(format, args...)})
}

func (c *checker) findOrder() {
	if len(c.Readings) == 0 {
		return
	}
	for _, item := range c.Readings[0].Items {
		_, ranked := c.rank[item.Event]
		if _, known := c.written(item.Event); known && !ranked && item.Version > 0 {
			c.rank[item.Event] = len(c.order)
			c.order = append(c.order, item.Event)
		}
	}
	for _, id := range slices.Sorted(maps.Keys(c.Posts)) {
		for version := range len(c.Posts[id].Versions) + 1 {
			e := Event{id, version}
			_, ranked := c.rank[e]
			if _, known := c.written(e); known && !ranked {
				c.order = append(c.order, e)
			}
		}
	}
}

// Count is how often something happened.
type Count struct {
	N  int
	Of string
}

// Counts says how much there is to check.
func (h *History) Counts() []Count {
	n := map[string]int{
		"lookups":                  len(h.Lookups),
		"spotlight views":          len(h.Views),
		"revoked keys":             len(h.Keys),
		"paid entries":             len(h.Entries),
		"comments":                 len(h.Stored),
		"calls over a daily limit": h.Quota.Refused,
		"backfills":                len(h.Backfills),
	}
	for _, p := range h.Posts {
		n["posts"]++
		n["edits"] += len(p.Versions) - 1
		if p.Deleted != nil {
			n["deletes"]++
		}
	}
	for s, changes := range h.Switches {
		n[s.Kind+" changes"] += len(changes)
	}
	for _, r := range h.Readings {
		n[r.Kind+" items"] += len(r.Items)
		for _, item := range r.Items {
			if item.Link != "" {
				n["expanded links"]++
			}
			if item.Backfill {
				n["backfilled posts"]++
			}
		}
	}
	for _, r := range h.Rosters {
		for _, group := range r.Groups {
			n[r.Kind+" read"] += group.Count
		}
	}
	for _, markers := range h.Markers {
		n["markers"] += len(markers)
	}
	var counts []Count
	order := []string{
		"posts", "edits", "deletes", "rule changes", "follow changes", "block changes", "revoked keys", "paid entries",
		"comments", "stream items", "expanded links", "home items", "author items", "feed items",
		"search items", "lookups", "spotlight views", "calls over a daily limit",
		"reaction changes", "reactions read", "counted reactions read", "notifications read", "markers", "backfills", "backfilled posts",
	}
	for _, of := range order {
		counts = append(counts, Count{n[of], of})
	}
	return counts
}
