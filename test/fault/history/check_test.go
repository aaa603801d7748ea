package history

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

// The readings of sound, by their places.
const firehose, live, replay, enriched, polled, page, authored, saved, searched, past = 0, 1, 2, 3, 4, 5, 6, 7, 8, 9

// Its rosters.
const reactions, counted, earlier, later = 0, 1, 2, 3

// sound is a small history in which every promise is kept.
//
//	10 a   20 b, c at once   30 edit of a   40 gone   50 delete of gone   60 ada blocks cy   70 d   80 the rule "otter" goes   90 e, in bulk
func sound() *History {
	at := func(t Time) Span { return Span{t, t + 2} }
	h := &History{
		Posts: map[string]*Post{
			"a":    {Author: "bob", Versions: []Version{{at(10), "otter keep"}, {at(30), "otter keep more"}}},
			"b":    {Author: "bob", Versions: []Version{{at(20), "otter linked"}}},
			"c":    {Author: "cy", Versions: []Version{{at(20), "otter"}}},
			"gone": {Author: "bob", Versions: []Version{{at(40), "otter"}}, Deleted: new(at(50))},
			"d":    {Author: "cy", Versions: []Version{{Span{70, 81}, "otter"}}},
			"e":    {Author: "bob", Versions: []Version{{at(90), "otter keep"}}, Bulk: true},
		},
		Streams: map[string]Stream{"all": {Firehose: true}, "wild": {}, "rich": {Enriched: true}, "filer": {Feed: "saved"}},
		Switches: map[Switch][]Change{
			{Rule, "wild", "otter"}: {{at(1), true}, {at(80), false}}, {Rule, "rich", "linked"}: {{at(1), true}},
			{Rule, "filer", "keep"}: {{at(1), true}},
			{Follow, "ada", "bob"}:  {{at(1), true}}, {Follow, "ada", "cy"}: {{at(1), true}}, {Block, "cy", "ada"}: {{at(60), true}},
		},
		Views: []View{{User: "ada", Asked: 55, Got: 56, Shown: []string{"bob", "cy"}},
			{User: "ada", Asked: 65, Got: 66, Shown: []string{"bob"}}},
		Quota:     Quota{Limit: 5, Granted: 4, Unsure: 1, Refused: 3},
		Purchases: []Entry{{ID: "1", User: "ada", Payment: "p", New: true}, {ID: "1", User: "ada", Payment: "p"}},
		Entries:   []Entry{{ID: "1", User: "ada", Payment: "p", State: "showing"}},
		Comments:  []Comment{{ID: "1", Text: "hi"}, {ID: "1", Text: "hi"}},
		Stored:    []Comment{{"1", "hi", "delivered"}},
		Relayed:   []Comment{{ID: "1", Text: "hi"}, {ID: "1", Text: "hi"}},
	}
	a := Event{"a", 1}
	a2 := Event{"a", 2}
	b := Event{"b", 1}
	c := Event{"c", 1}
	gone := Event{"gone", 1}
	d := Event{"d", 1}
	e := Event{"e", 1}
	read := func(source Source, asked Time, rules []string, events ...Event) {
		r := &Reading{Source: source, Asked: asked, Through: 100, Done: 101, Waited: true}
		for _, e := range events {
			r.Items = append(r.Items, h.item(e, asked, rules...))
		}
		h.Readings = append(h.Readings, r)
	}
	read(Source{OfStream, "all"}, 5, nil, a, b, c, a2, gone, Event{"gone", 0}, d, e)
	read(Source{OfStream, "wild"}, 5, []string{"otter"}, a, b, c, a2, gone, d)
	read(Source{OfStream, "wild"}, 100, []string{"otter"}, a, b, c, a2, d)
	read(Source{OfStream, "rich"}, 5, []string{"linked", LinkRule}, b)
	read(Source{OfHome, "ada"}, 5, nil, a, b, c, gone, e)
	read(Source{OfHome, "ada"}, 100, nil, a2, b, e)
	read(Source{OfAuthor, "cy"}, 100, nil, c, d)
	read(Source{OfFeed, "saved"}, 100, nil, a2, e)
	read(Source{OfSearch, "keep"}, 100, nil, a2, e)
	h.Readings[enriched].Items[0].Link = "/story/b/1"
	h.Lookups = []Lookup{{h.item(a2, 35)}, {h.item(gone, 45)}, {h.item(Event{"gone", 0}, 55)}}
	h.Keys = []*Key{{Revoked: at(25), Uses: []Use{{Asked: 15, Got: 16, Accepted: true}, {Asked: 28, Got: 29}},
		Streamed: []Item{h.item(b, 15)}}}

	// The rule "otter" is added at 45 with a backfill, which has the edit of a.
	h.Backfills = map[string]Span{"otter": at(45)}
	read(Source{OfBackfills, "past"}, 60, []string{"otter"}, a2, b, c, d, e)
	for i := range 3 {
		h.Readings[past].Items[i].Backfill = true
	}
	addReactions(h)
	return h
}

var cyLikes, adaLikes, adaStars = ReactionOf("cy", "b", "like"), ReactionOf("ada", "b", "like"), ReactionOf("ada", "b", "star")

// addReactions adds these to b, which is bob's, whom ada has followed since 1.
//
//	30 cy likes   35 ada likes   40 bob reads and marks   50 ada stars   60 ada's like is undone
func addReactions(h *History) {
	h.Switches[cyLikes] = []Change{{Span{30, 32}, true}}
	h.Switches[adaLikes] = []Change{{Span{35, 37}, true}, {Span{60, 62}, false}}
	h.Switches[adaStars] = []Change{{Span{50, 52}, true}}
	h.Markers = map[string][]Marker{"bob": {{Page: Span{40, 41}, Span: Span{42, 43}}}}
	follows := Switch{Follow, "ada", "bob"}
	roster := func(kind, of string, asked Time, unread int, groups ...Group) {
		h.Rosters = append(h.Rosters, &Roster{Source: Source{kind, of}, Asked: asked, Got: asked + 1, Groups: groups, Unread: unread})
	}
	roster(OfReactions, "b", 70, 0, Group{Count: 2, Named: []Switch{cyLikes, adaStars}})
	roster(OfCount, "b", 70, 0, Group{Count: 2})
	roster(OfNotifications, "bob", 38, 2, Group{Count: 2, Named: []Switch{adaLikes}}, Group{Count: 1, Named: []Switch{follows}})
	roster(OfNotifications, "bob", 70, 1,
		Group{1, []Switch{adaStars}, false}, Group{1, []Switch{cyLikes}, true}, Group{1, []Switch{follows}, true})
}

func (h *History) list(reactions ...Switch) {
	h.Rosters[0].Groups = []Group{{Count: len(reactions), Named: reactions}}
}

// item is an event as a prompt server gives it.
func (h *History) item(e Event, asked Time, rules ...string) Item {
	v, _ := h.written(e)
	return Item{Event: e, Text: v.Text, Rules: rules, Asked: asked, Got: max(asked, v.Acked) + 1}
}

func (h *History) drop(reading, i int) {
	h.Readings[reading].Items = slices.Delete(h.Readings[reading].Items, i, i+1)
}

func (h *History) insert(reading, i int, id string, rules ...string) {
	r := h.Readings[reading]
	r.Items = slices.Insert(r.Items, i, h.item(Event{id, 1}, r.Asked, rules...))
}

func (h *History) swap(reading, i int) { slices.Reverse(h.Readings[reading].Items[i : i+2]) }

func TestDoctoredHistories(t *testing.T) {
	const allowed = ""
	for _, c := range []struct {
		name, breach string
		doctor       func(*History)
	}{
		{"nothing", allowed, func(*History) {}},
		{"a post that overlaps its rule's end matches for nobody", allowed, func(h *History) {
			h.drop(live, 5)
			h.drop(replay, 4)
		}},
		{"a post is deleted before a slow reader gets to it", allowed, func(h *History) { h.drop(live, 4) }},
		{"a page that does not wait lacks a post sent in bulk", allowed, func(h *History) {
			h.drop(page, 2)
			h.Readings[page].Waited = false
		}},
		{"a short page lacks what is older", allowed, func(h *History) {
			h.drop(page, 0)
			h.Readings[page].From = Event{"b", 1}
		}},
		{"a link is not expanded in time for anyone", "untried", func(h *History) {
			h.Readings[enriched].Items[0] = h.item(Event{"b", 1}, 5, "linked")
		}},

		{"the firehose lacks a post", "lost", func(h *History) { h.drop(firehose, 1) }},
		{"the firehose lacks its last post", "lost", func(h *History) { h.drop(firehose, 7) }},
		{"the firehose lacks a delete", "lost", func(h *History) { h.drop(firehose, 5) }},
		{"a stream lacks an edit", "lost", func(h *History) { h.drop(live, 3) }},
		{"a stream passes over a post that is deleted only later", "lost", func(h *History) {
			h.drop(live, 4)
			h.Posts["gone"].Deleted = &Span{85, 86}
			h.Readings[firehose].Items[5].Got = 87
		}},
		{"only a replay has a post that overlaps its rule's end", "lost", func(h *History) { h.drop(live, 5) }},
		{"polling misses a post by someone who is blocked only later", "lost", func(h *History) { h.drop(polled, 2) }},
		{"a page has a gap", "lost", func(h *History) {
			h.drop(page, 1)
			h.Readings[page].From = Event{"a", 1}
		}},
		{"a page that waits lacks a post sent in bulk", "lost", func(h *History) { h.drop(page, 2) }},
		{"an author's list lacks a post", "lost", func(h *History) { h.drop(authored, 0) }},
		{"a stream does not file a match", "lost", func(h *History) { h.drop(saved, 1) }},
		{"a search lacks a post", "lost", func(h *History) { h.drop(searched, 1) }},
		{"a search lacks a post that has its word since an edit", "lost", func(h *History) {
			h.Readings = append(h.Readings, &Reading{Source: Source{OfSearch, "more"}, Asked: 40, Through: 40, Done: 41})
		}},
		{"a search during that edit lacks it", allowed, func(h *History) {
			h.Readings = append(h.Readings, &Reading{Source: Source{OfSearch, "more"}, Asked: 31, Through: 31, Done: 41})
		}},
		{"a search during that edit has the version without the word", "mismatched", func(h *History) {
			h.Readings = append(h.Readings, &Reading{Source: Source{OfSearch, "more"}, Asked: 31, Through: 31, Done: 41})
			h.insert(past+1, 0, "a")
		}},
		{"a search has a post without its word", "misplaced", func(h *History) { h.insert(searched, 1, "b") }},
		{"a post is not found", "lost", func(h *History) { h.Lookups[0].Version = 0 }},
		{"a stream repeats a post", "doubled", func(h *History) { h.insert(live, 2, "b", "otter") }},
		{"a feed has a post twice, in two versions", "doubled", func(h *History) { h.insert(saved, 1, "a") }},
		{"two posts sent at once differ in order", "disordered", func(h *History) { h.swap(live, 1) }},
		{"a home is out of order", "disordered", func(h *History) { h.swap(page, 0) }},
		{"every reader has a later post first", "disordered", func(h *History) { h.Posts["c"].Versions[0].Span = Span{14, 15} }},
		{"a rule outlasts its end", "misplaced", func(h *History) { h.insert(live, 6, "e", "otter") }},
		{"a home has a stranger's post", "misplaced", func(h *History) { delete(h.Switches, Switch{Follow, "ada", "cy"}) }},
		{"a feed has a post that did not match", "misplaced", func(h *History) { h.insert(saved, 1, "b") }},
		{"a stream has a post that nobody wrote", "invented", func(h *History) { h.insert(live, 0, "x") }},
		{"a replay has a deleted post", "deleted", func(h *History) { h.insert(replay, 4, "gone", "otter") }},
		{"a page has a deleted post", "deleted", func(h *History) { h.insert(page, 2, "gone") }},
		{"a post is streamed though its delete came first", "deleted", func(h *History) { h.Posts["gone"].Deleted = &Span{35, 36} }},
		{"a deleted post is found", "deleted", func(h *History) { h.Lookups[2].Item = h.item(Event{"gone", 1}, 55) }},
		{"a page has an old post by someone blocked", "blocked", func(h *History) { h.insert(page, 2, "c") }},
		{"a live home has a post sent after a block", "blocked", func(h *History) { h.insert(polled, 4, "d") }},
		{"the spotlight shows someone blocked", "blocked", func(h *History) { h.Views[1].Shown = []string{"cy"} }},
		{"the spotlight shows someone twice", "doubled", func(h *History) { h.Views[1].Shown = []string{"bob", "bob"} }},
		{"a page is from before an edit", "stale", func(h *History) {
			h.drop(page, 0)
			h.insert(page, 0, "a")
		}},
		{"a lookup is from before an edit", "stale", func(h *History) { h.Lookups[0].Item = h.item(Event{"a", 1}, 35) }},
		{"a stream changes a text", "altered", func(h *History) { h.Readings[live].Items[0].Text = "" }},
		{"a post has another's link", "altered", func(h *History) { h.Readings[enriched].Items[0].Link = "/story/c/1" }},
		{"an event leaves out a rule", "mismatched", func(h *History) { h.Readings[enriched].Items[0].Rules = []string{"linked"} }},
		{"an event names a rule too many", "mismatched", func(h *History) { h.Readings[firehose].Items[0].Rules = []string{"otter"} }},
		{"a replay fetches a link again", "inconsistent", func(h *History) {
			again := *h.Readings[enriched]
			again.Items = slices.Clone(again.Items)
			again.Items[0].Link = "/story/b/2"
			h.Readings = append(h.Readings, &again)
		}},

		{"a list lacks a reaction", "lost", func(h *History) { h.list(cyLikes) }},
		{"a list has a reaction twice", "doubled", func(h *History) { h.list(cyLikes, adaStars, cyLikes) }},
		{"a list has a reaction that was undone", "misplaced", func(h *History) { h.list(cyLikes, adaStars, adaLikes) }},
		{"a list has it while it is being undone", allowed, func(h *History) {
			h.list(cyLikes, adaStars, adaLikes)
			h.Rosters[reactions].Asked = 61
		}},
		{"a count is short", "miscounted", func(h *History) { h.Rosters[counted].Groups[0].Count = 1 }},
		{"a count has a reaction that was undone", "miscounted", func(h *History) { h.Rosters[counted].Groups[0].Count = 3 }},
		{"a notification of a follow is missing", "lost", func(h *History) { h.Rosters[later].Groups = h.Rosters[later].Groups[:2] }},
		{"a notification is of something undone", "misplaced", func(h *History) { h.Rosters[later].Groups[1].Named[0] = adaLikes }},
		{"a notification is another user's", "misplaced", func(h *History) { h.Rosters[later].Name = "cy" }},
		{"a group counts an actor twice", "miscounted", func(h *History) { h.Rosters[earlier].Groups[0].Count = 3 }},
		{"a marker is forgotten", "unread", func(h *History) { h.Rosters[later].Groups[1].Read = false }},
		{"a marker covers a later reaction", "unread", func(h *History) { h.Rosters[later].Groups[0].Read = true }},
		{"a notification is read before any marker", "unread", func(h *History) { h.Rosters[earlier].Groups[0].Read = true }},
		{"the badge differs from the list", "miscounted", func(h *History) { h.Rosters[later].Unread = 2 }},

		{"a backfill lacks a post", "lost", func(h *History) { h.drop(past, 1) }},
		{"a rule with a backfill lacks a live post", "lost", func(h *History) { h.drop(past, 3) }},
		{"a backfill repeats a post", "doubled", func(h *History) {
			h.Readings[past].Items = append(h.Readings[past].Items, h.Readings[past].Items[2])
		}},
		{"a post that overlaps its rule comes as past and as live", "doubled", func(h *History) {
			h.Backfills["otter"] = Span{21, 47}
			h.insert(past, 3, "c", "otter")
		}},
		{"a backfill is out of order", "disordered", func(h *History) { h.swap(past, 0) }},
		{"a backfill has a later post", "misplaced", func(h *History) { h.Readings[past].Items[3].Backfill = true }},
		{"an old post comes as live", "misplaced", func(h *History) { h.Readings[past].Items[1].Backfill = false }},
		{"a backfill has a deleted post", "deleted", func(h *History) { h.insert(past, 3, "gone", "otter") }},
		{"a backfilled post names no rule", "mismatched", func(h *History) { h.Readings[past].Items[0].Rules = nil }},

		{"a revoked key is accepted", "revoked", func(h *History) { h.Keys[0].Uses[1].Accepted = true }},
		{"a revoked key's stream goes on", "revoked", func(h *History) { h.Keys[0].Streamed[0] = h.item(Event{"d", 1}, 15) }},
		{"a new key is refused", "lost", func(h *History) { h.Keys[0].Uses[0].Accepted = false }},
		{"a daily limit is passed", "miscounted", func(h *History) { h.Quota.Granted = 6 }},
		{"a daily limit comes early", "miscounted", func(h *History) { h.Quota.Granted = 3 }},
		{"an entry is missing", "lost", func(h *History) { h.Purchases = append(h.Purchases, Entry{ID: "2", User: "ada", Payment: "q"}) }},
		{"a payment has two entries", "doubled", func(h *History) { h.Entries = append(h.Entries, Entry{ID: "2", User: "ada", Payment: "p"}) }},
		{"a payment is new twice", "doubled", func(h *History) { h.Purchases[1].New = true }},
		{"an entry has no payment", "invented", func(h *History) { h.Entries = append(h.Entries, Entry{ID: "2", State: "showing"}) }},
		{"an entry never has its turn", "stuck", func(h *History) { h.Entries[0].State = "waiting" }},
		{"a comment does not reach the blog", "lost", func(h *History) { h.Relayed = nil }},
		{"a comment reaches the blog under two ids", "doubled", func(h *History) { h.Relayed[1].ID = "2" }},
		{"a comment is stored twice", "doubled", func(h *History) { h.Stored = append(h.Stored, Comment{"2", "hi", "delivered"}) }},
		{"a comment is acknowledged under two ids", "doubled", func(h *History) { h.Comments[1].ID = "2" }},
		{"a comment stays queued", "stuck", func(h *History) { h.Stored[0].State = "queued" }},
		{"a reply makes no sense", "unexpected", func(h *History) { h.Anomalies = []string{"a 409"} }},
		{"nothing was read", "untried", func(h *History) { h.Readings = nil }},
	} {
		t.Run(c.name, func(t *testing.T) {
			h := sound()
			c.doctor(h)
			breaches := h.Check()
			if c.breach == allowed {
				require.Empty(t, breaches)
				return
			}
			require.NotEmpty(t, breaches)
			require.Equal(t, c.breach, breaches[0].Kind, "%v", breaches)
		})
	}
}
