package demo

import (
	"slices"
	"strconv"
	"time"

	"github.com/millrace/millrace/post"
)

// writer generates posts that reply to, quote and repost each other. It is not safe for concurrent use.
type writer struct {
	random
	web     *web
	someone func(random) *person
	// recent holds the latest original posts, for others to reply to and repost.
	recent []writtenPost
}

type writtenPost struct {
	post     post.Post
	language *language
	topic    topic
}

func newWriter(web *web, someone func(random) *person) *writer {
	return &writer{random: unseeded(), web: web, someone: someone}
}

func (w *writer) write(at time.Time) post.Post {
	by := w.someone(w.random)
	p := post.Post{
		ID:        strconv.FormatUint(w.Uint64()>>12, 36),
		Author:    by.Author,
		CreatedAt: at.UTC().Truncate(time.Millisecond),
		Lang:      by.language.lang,
		App:       w.expand("{web|web|android|iphone}"),
	}
	earlier, found := w.recall(by)
	roll := w.IntN(100)
	switch {
	case found && roll < 16:
		p.ReplyTo = &post.Ref{ID: earlier.post.ID, Post: &earlier.post}
		p.Text = "@" + earlier.post.Author.Handle + " " + w.expand(by.language.replies[earlier.topic])
		return p
	case found && roll < 26:
		p.RepostOf = &post.Ref{ID: earlier.post.ID, Post: &earlier.post}
		p.Text = earlier.post.Text
		return p
	case found && roll < 29:
		p.QuoteOf = &post.Ref{ID: earlier.post.ID, Post: &earlier.post}
		p.Text = w.expand(by.language.replies[earlier.topic])
		return p
	}

	about := topic(w.IntN(int(topics)))
	if w.chance(15) {
		a := w.web.blog.recentArticle(w.random)
		about = a.topic
		p.Text = w.expand(by.language.share) + " " + w.web.shortLink(w.random, a)
	} else {
		p.Text = w.expand(pick(w.random, by.language.posts[about]))
	}
	if w.chance(25) {
		p.Geo = by.town.near(w.random)
		p.Place = &post.Place{Name: by.town.name, FullName: by.town.name + ", France", Country: "FR"}
	}
	w.recent = append(w.recent[max(len(w.recent)-60, 0):], writtenPost{p, by.language, about})
	return p
}

// recall finds a recent post by someone else, in a language that the person speaks.
func (w *writer) recall(by *person) (writtenPost, bool) {
	for _, s := range slices.Backward(w.recent) {
		if s.language == by.language && s.post.Author.ID != by.ID && w.chance(35) {
			return s, true
		}
	}
	return writtenPost{}, false
}
