package demo

import (
	"slices"
	"strconv"
	"time"

	"github.com/millrace/millrace/post"
)

// writer generates posts that reply to, quote and repost each other. It is not safe for concurrent use.
type writer struct {
	dice
	web     *web
	someone func(dice) *person
	// recent holds the latest original posts, for others to reply to and repost.
	recent []said
}

type said struct {
	post  post.Post
	voice *voice
	topic topic
}

func newWriter(web *web, someone func(dice) *person) *writer {
	return &writer{dice: freshDice(), web: web, someone: someone}
}

func (w *writer) write(at time.Time) post.Post {
	by := w.someone(w.dice)
	p := post.Post{
		ID:        strconv.FormatUint(w.Uint64()>>12, 36),
		Author:    by.Author,
		CreatedAt: at.UTC().Truncate(time.Millisecond),
		Lang:      by.voice.lang,
		App:       w.say("{web|web|android|iphone}"),
	}
	earlier, found := w.recall(by)
	roll := w.IntN(100)
	switch {
	case found && roll < 16:
		p.ReplyTo = &post.Ref{ID: earlier.post.ID, Post: &earlier.post}
		p.Text = "@" + earlier.post.Author.Handle + " " + w.say(by.voice.replies[earlier.topic])
		return p
	case found && roll < 26:
		p.RepostOf = &post.Ref{ID: earlier.post.ID, Post: &earlier.post}
		p.Text = earlier.post.Text
		return p
	case found && roll < 29:
		p.QuoteOf = &post.Ref{ID: earlier.post.ID, Post: &earlier.post}
		p.Text = w.say(by.voice.replies[earlier.topic])
		return p
	}

	about := topic(w.IntN(int(topics)))
	if w.chance(15) {
		a := w.web.blog.recentArticle(w.dice)
		about = a.topic
		p.Text = w.say(by.voice.share) + " " + w.web.shortLink(w.dice, a)
	} else {
		p.Text = w.say(pick(w.dice, by.voice.posts[about]))
	}
	if w.chance(25) {
		p.Geo = by.town.near(w.dice)
		p.Place = &post.Place{Name: by.town.name, FullName: by.town.name + ", France", Country: "FR"}
	}
	w.recent = append(w.recent[max(len(w.recent)-60, 0):], said{p, by.voice, about})
	return p
}

// recall finds a recent post by someone else, in a language that the person speaks.
func (w *writer) recall(by *person) (said, bool) {
	for _, s := range slices.Backward(w.recent) {
		if s.voice == by.voice && s.post.Author.ID != by.ID && w.chance(35) {
			return s, true
		}
	}
	return said{}, false
}
