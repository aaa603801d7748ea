package e2e_test

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// model is the manual's account of timelines, written as plainly as can be: every list is worked out from every post.
type model struct {
	posts   map[string]*modelPost
	filings []modelFiling
	// follows is by reader and then by "users/ID" or "feeds/NAME"; shuns holds "READER mutes/ID" and "READER blocks/ID".
	follows     map[string]map[string]modelFollow
	shuns       map[string]bool
	hiddenUsers map[string]bool
	erased      map[string]bool
}

type modelFollow struct{ reposts, replies bool }

type modelPost struct {
	id, author, text string
	// place orders posts. Those of imports are below zero.
	place           int
	feeds, mentions []string
	private, reply  bool
	hidden, deleted bool
	// original is set for a repost, and copyBy if it carries that post.
	original, copyBy string
}

type modelFiling struct {
	id, feed string
	place    int
}

type modelWay struct {
	place int
	reason
}

// list is a home, if source is empty, or "users/ID", "feeds/NAME" or "mentions/ID".
func (m *model) list(source, reader string) (lines []string) {
	sources := map[string]modelFollow{source: {true, true}}
	if source == "" {
		sources = map[string]modelFollow{"users/" + reader: {true, true}}
		for followed, options := range m.follows[reader] {
			sources[followed] = options
		}
	}
	ways := map[string][]modelWay{}
	shown := map[string]string{}
	arrive := func(p *modelPost, via string, place int) {
		options, wanted := sources[via]
		if !wanted || !m.visible(p, reader, source) {
			return
		}
		kind, name, _ := strings.Cut(via, "/")
		way := modelWay{place, map[string]reason{"users": {Type: "author", User: name}, "feeds": {Type: "feed", Feed: name},
			"mentions": {Type: "mention"}}[kind]}
		subject := p
		if p.original != "" {
			subject = m.posts[p.original]
			if subject == nil && p.copyBy != "" {
				subject = &modelPost{id: p.original, author: p.copyBy, text: "copy"}
			}
			if subject == nil || !options.reposts || !m.visible(subject, reader, source) {
				return
			}
			if p.copyBy == "" {
				way.place = max(way.place, subject.place)
			}
			way.reason = reason{Type: "repost", User: p.author, Repost: p.id, Feed: way.Feed}
		} else if p.reply && !options.replies {
			return
		}
		ways[subject.id] = append(ways[subject.id], way)
		shown[subject.id] = subject.text
	}
	for _, p := range m.posts {
		arrive(p, "users/"+p.author, p.place)
		for _, feed := range p.feeds {
			arrive(p, "feeds/"+feed, p.place)
		}
		for _, user := range p.mentions {
			if p.original == "" {
				arrive(p, "mentions/"+user, p.place)
			}
		}
	}
	for _, f := range m.filings {
		arrive(m.posts[f.id], "feeds/"+f.feed, f.place)
	}

	places := map[string]int{}
	for id, all := range ways {
		var reasons []reason
		for _, way := range all {
			reasons = append(reasons, way.reason)
		}
		line := describe(id, shown[id], reasons, true)
		lines = append(lines, line)
		places[line] = slices.MinFunc(all, func(a, b modelWay) int { return a.place - b.place }).place
	}
	slices.SortFunc(lines, func(a, b string) int { return cmp.Compare(places[b], places[a]) })
	return lines
}

func (m *model) visible(p *modelPost, reader, source string) bool {
	if p.deleted || p.hidden || m.hiddenUsers[p.author] || m.erased[p.author] ||
		m.shuns[reader+" blocks/"+p.author] || m.shuns[p.author+" blocks/"+reader] ||
		m.shuns[reader+" mutes/"+p.author] && source != "users/"+p.author {
		return false
	}
	follows := func(source string) bool {
		_, found := m.follows[reader][source]
		return found
	}
	return !p.private || p.author == reader || len(p.feeds) == 0 && follows("users/"+p.author) ||
		slices.ContainsFunc(p.feeds, func(feed string) bool { return follows("feeds/" + feed) })
}

// describe puts an item in one line. Only the model may give a reason twice.
func describe(id, text string, reasons []reason, once bool) string {
	var said []string
	for _, r := range reasons {
		said = append(said, fmt.Sprint(r))
	}
	slices.Sort(said)
	if once {
		said = slices.Compact(said)
	}
	return fmt.Sprint(id, " ", text, " ", said)
}

func describeAll(items []item) (lines []string) {
	for _, it := range items {
		lines = append(lines, describe(it.Post.ID, it.Post.Text, it.Reasons, false))
	}
	return lines
}
