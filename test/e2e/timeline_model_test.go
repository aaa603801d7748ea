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
	// protected holds the accounts that are private now.
	protected map[string]bool
	// private holds the feeds that are private now, and removed "FEED ID" for each post that was taken out of one.
	private, removed map[string]bool
	// handles holds each user's handle, and everHeld those that have had a holder.
	handles  map[string]string
	everHeld map[string]bool
}

type modelFollow struct{ reposts, replies bool }

type modelPost struct {
	id, author, text string
	// place orders posts. Those of imports are below zero.
	place           int
	feeds, mentions []string
	private, reply  bool
	// emptiedFrom holds those of its feeds that have been emptied since it named them.
	emptiedFrom map[string]bool
	// mentioned holds whom each of its mentions is for. A handle that has never had a holder is not in it yet.
	mentioned       map[string]string
	hidden, deleted bool
	// original is set for a repost, and copyBy if it carries that post.
	original, copyBy string
}

type modelFiling struct {
	id, feed string
	place    int
	emptied  bool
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
		if kind == "feeds" && (m.removed[name+" "+p.id] || m.removed[name+" "+p.original]) {
			return
		}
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
			if !p.emptiedFrom[feed] {
				arrive(p, "feeds/"+feed, p.place)
			}
		}
		for _, name := range p.mentions {
			if user := p.mentioned[name]; p.original == "" && user != "" {
				arrive(p, "mentions/"+user, p.place)
			}
		}
	}
	for _, f := range m.filings {
		if !f.emptied {
			arrive(m.posts[f.id], "feeds/"+f.feed, f.place)
		}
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

// holder returns the user who has a handle now, or nothing.
func (m *model) holder(handle string) string {
	for user, held := range m.handles {
		if held == handle {
			return user
		}
	}
	return ""
}

// mention sets a post's mentions. Those that it had stay whose they were.
func (m *model) mention(p *modelPost, names []string) {
	was, before := p.mentions, p.mentioned
	p.mentions, p.mentioned = names, map[string]string{}
	for _, name := range names {
		user, settled := before[name]
		switch {
		case !strings.HasPrefix(name, "h"):
			user, settled = name, true
		case !slices.Contains(was, name):
			user, settled = m.holder(name), m.everHeld[name]
		}
		if settled {
			p.mentioned[name] = user
		}
	}
}

// rename gives a user a handle that is free, or none. Its first holder gets its earlier mentions.
func (m *model) rename(user, handle string) {
	m.handles[user] = handle
	if !m.everHeld[handle] {
		m.everHeld[handle] = true
		for _, p := range m.posts {
			p.mentioned[handle] = user
		}
	}
}

func (m *model) empty(feed string) {
	for _, p := range m.posts {
		p.emptiedFrom[feed] = slices.Contains(p.feeds, feed)
	}
	for i := range m.filings {
		m.filings[i].emptied = m.filings[i].emptied || m.filings[i].feed == feed
	}
}

// takeOut takes a post out of a feed for good, if it or a repost of it was ever put there and is not deleted.
func (m *model) takeOut(feed, id string) {
	for _, p := range m.posts {
		filed := slices.ContainsFunc(m.filings, func(f modelFiling) bool { return f.id == p.id && f.feed == feed })
		if (p.id == id || p.original == id) && !p.deleted && !m.erased[p.author] && (filed || slices.Contains(p.feeds, feed)) {
			m.removed[feed+" "+id] = true
		}
	}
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
	return !p.private && !m.protected[p.author] || p.author == reader || len(p.feeds) == 0 && follows("users/"+p.author) ||
		slices.ContainsFunc(p.feeds, func(feed string) bool { return m.private[feed] && follows("feeds/"+feed) })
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
