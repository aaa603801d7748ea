package history

import (
	"fmt"
	"slices"
	"strings"
)

// place returns the event that decides an item's position. A list shows a post's newest version in its first's place.
func (r *Reading) place(item Item) Event {
	if r.Kind != OfStream {
		return Event{item.ID, 1}
	}
	return item.Event
}

func (r *Reading) describe(item Item) string {
	return fmt.Sprintf("%s (%s %s) got %v from %s at %v, having asked at %v", r.Who, r.Kind, r.Name, item.Event,
		item.Node, item.Got, item.Asked)
}

// checkItems checks that each item belongs, comes once and in order, and says what was written.
func (c *checker) checkItems(r *Reading) {
	seen := map[Event]bool{}
	var latest struct { // of the items so far, the one that was sent last
		Event
		sent Time
	}
	lastRank := -1
	for _, item := range r.Items {
		e := r.place(item)
		if v, known := c.written(item.Event); !known || v.Sent > item.Got {
			c.fail("invented", "%s, which nobody had written", r.describe(item))
			continue
		}
		v, _ := c.written(e)
		// Items are sent in order, so this one left after the earlier ones had been written.
		p := c.Posts[e.ID]
		from := max(item.Asked, v.Sent, latest.sent)
		switch {
		case c.belongs(r.Source, e, from, item.Got).may:
		case e.Version > 0 && p.deleted(from, item.Got).must:
			c.fail("deleted", "%s, though it was deleted at %v", r.describe(item), p.Deleted.Acked)
		case r.Kind == OfHome && c.blocked(r.Name, p.Author, from, item.Got).must:
			c.fail("blocked", "%s, though it was sent at %v by %s, who was blocked", r.describe(item), v.Sent, p.Author)
		default:
			c.fail("misplaced", "%s; it was written by %s in %v, and does not belong there", r.describe(item), p.Author, v.Span)
		}
		if e.Version == 0 { // a delete that is sent again may be announced again
			continue
		}
		rank, ranked := c.rank[e]
		switch {
		case seen[e]:
			c.fail("doubled", "%s, for the second time", r.describe(item))
			continue
		case v.Acked < latest.sent:
			c.fail("disordered", "%s after %v, which was not sent until it had been acknowledged", r.describe(item),
				latest.Event)
		case ranked && rank < lastRank:
			c.fail("disordered", "%s after %v, but the firehose has it before", r.describe(item), c.order[lastRank])
		}
		seen[e] = true
		if ranked {
			lastRank = rank
		}
		if v.Sent > latest.sent {
			latest.Event = e
			latest.sent = v.Sent
		}
		if r.Kind == OfStream {
			c.checkMatch(r, item, v)
		} else {
			c.checkCurrent(item, r.describe)
		}
		if r.Kind == OfSearch && !(Version{Text: item.Text}).has(r.Name) {
			c.fail("mismatched", "%s with the text %q", r.describe(item), item.Text)
		}
	}
}

func (c *checker) checkMatch(r *Reading, item Item, v Version) {
	if item.Text != v.Text {
		c.fail("altered", "%s with the text %q, not %q", r.describe(item), item.Text, v.Text)
	}
	enriched := c.Streams[r.Name].Enriched
	for _, rule := range slices.Concat(strings.Fields(v.Text), item.Rules, []string{LinkRule}) {
		match := c.matches(r.Name, rule, v)
		if rule == LinkRule {
			match = certainly(enriched && item.Link != "")
		}
		if listed := slices.Contains(item.Rules, rule); listed && !match.may || !listed && match.must {
			c.fail("mismatched", "%s with the rules %v, which is wrong about %q; it was written in %v", r.describe(item),
				item.Rules, rule, v.Span)
		}
	}
	if item.Link != "" && (!enriched || !strings.Contains(item.Link, "/"+item.ID+"/")) {
		c.fail("altered", "%s with the link %s", r.describe(item), item.Link)
	}
	key := streamed{r.Name, item.Event}
	if first, known := c.first[key]; !known {
		c.first[key] = item
	} else if first.Link != item.Link ||
		!slices.Equal(slices.Sorted(slices.Values(first.Rules)), slices.Sorted(slices.Values(item.Rules))) {
		c.fail("inconsistent", "%s with %v %s, but %s gave it with %v %s", r.describe(item), item.Rules, item.Link,
			first.Node, first.Rules, first.Link)
	}
}

// checkCurrent checks that a post was shown with every edit that was acknowledged before the request.
func (c *checker) checkCurrent(item Item, describe func(Item) string) {
	if v, _ := c.written(item.Event); item.Text != v.Text {
		c.fail("altered", "%s with the text %q, not %q", describe(item), item.Text, v.Text)
	}
	if next, edited := c.written(Event{item.ID, item.Version + 1}); edited && next.Acked < item.Asked {
		c.fail("stale", "%s, though it was edited at %v", describe(item), next.Acked)
	}
}

// checkNothingLost checks that a reading has every event that it must have.
func (c *checker) checkNothingLost(r *Reading) {
	start, ranked := c.rank[r.From]
	if r.From != (Event{}) && !ranked {
		return // deleted before the firehose gave it, so there is no telling what came after it
	}
	if ranked {
		start++
	}
	has := map[Event]bool{}
	sentBy := make([]Time, len(r.Items)) // when the items up to each had all been sent
	for i, item := range r.Items {
		v, _ := c.written(r.place(item))
		has[r.place(item)] = true
		sentBy[i] = max(v.Sent, sentBy[max(i-1, 0)])
	}
	candidates := c.order[start:]
	if ranked {
		candidates = c.order[start:len(c.rank)]
	}
	for _, e := range candidates {
		v, _ := c.written(e)
		if ranked && v.Sent > r.Through {
			break
		}
		if has[e] || v.Acked >= r.Through ||
			r.Kind != OfStream && (e.Version != 1 || !r.Waited && (c.Posts[e.ID].Bulk || r.Kind == OfFeed)) {
			continue
		}
		// The reader had passed it by the time that it got something written later.
		passed := r.Done
		if i, _ := slices.BinarySearch(sentBy, v.Acked+1); i < len(r.Items) {
			passed = r.Items[i].Got
		}
		// A match that one reader of a stream has had is a match for all.
		_, matched := c.first[streamed{r.Name, e}]
		from := max(r.Asked, v.Sent)
		if c.belongs(r.Source, e, from, passed).must ||
			r.Kind == OfStream && matched && !c.Posts[e.ID].deleted(from, passed).may {
			c.fail("lost", "%s (%s %s, read from %v to %v) lacks %v, written in %v", r.Who, r.Kind, r.Name, r.Asked, passed,
				e, v.Span)
		}
	}
}

func (c *checker) checkLookups() {
	describe := func(item Item) string {
		return fmt.Sprintf("%s answered with %v at %v, having been asked at %v", item.Node, item.Event, item.Got, item.Asked)
	}
	for _, l := range c.Lookups {
		p := c.Posts[l.ID]
		v, known := c.written(l.Event)
		switch {
		case l.Version == 0:
			if p.Versions[0].Acked < l.Asked && !p.deleted(l.Asked, l.Got).may {
				c.fail("lost", "%s, though the post was written in %v", describe(l.Item), p.Versions[0].Span)
			}
		case !known || v.Sent > l.Got:
			c.fail("invented", "%s, which nobody had written", describe(l.Item))
		case p.deleted(l.Asked, l.Got).must:
			c.fail("deleted", "%s, though it was deleted at %v", describe(l.Item), p.Deleted.Acked)
		default:
			c.checkCurrent(l.Item, describe)
		}
	}
}
