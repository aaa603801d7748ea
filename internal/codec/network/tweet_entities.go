package network

import (
	"cmp"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/millrace/millrace/internal/codec/native"
	"github.com/millrace/millrace/post"
)

// tweetEntities is read under the names of both versions of the API.
type tweetEntities struct {
	hashtags, cashtags, mentions []tweetTag
	links                        []post.Link
	media                        []tweetMedia
	polls                        []tweetPoll
}

func (e *tweetEntities) UnmarshalJSONFrom(d *jsontext.Decoder) error {
	return walk(d, e, (*tweetEntities).read)
}

func (e *tweetEntities) read(w *fieldReader) {
	w.object(func(name string) {
		switch name {
		case "hashtags":
			e.hashtags = elements(w, (*tweetTag).read)
		case "symbols", "cashtags":
			e.cashtags = elements(w, (*tweetTag).read)
		case "user_mentions", "mentions":
			e.mentions = elements(w, (*tweetTag).read)
		case "urls":
			e.links = elements(w, readLink)
		case "media":
			e.media = elements(w, (*tweetMedia).read)
		case "polls":
			unmarshalField(w, &e.polls)
		}
	})
}

// tweetTag is a hashtag, a cashtag or a mention. Only the last has an id.
type tweetTag struct {
	name      string
	id, idStr verbatim
}

func (t *tweetTag) read(w *fieldReader) {
	w.object(func(name string) {
		switch name {
		case "text", "tag", "screen_name", "username":
			t.name = w.string()
		case "id":
			t.id = w.verbatim()
		case "id_str":
			t.idStr = w.verbatim()
		}
	})
}

// readLink keeps the furthest target that is known: "expanded_url" only undoes t.co.
func readLink(l *post.Link, w *fieldReader) {
	var unwound post.Link
	var status count
	w.object(func(name string) {
		switch name {
		case "url":
			l.URL = w.string()
		case "expanded_url":
			l.ExpandedURL = w.string()
		case "unwound_url":
			unwound.URL = w.string()
		case "unwound":
			readLink(&unwound, w)
		case "status":
			status = w.count()
		case "title":
			l.Title = w.string()
		case "description":
			l.Description = w.string()
		}
	})

	l.URL = cmp.Or(l.URL, l.ExpandedURL)
	l.Status = status.httpStatus()
	unwind(l, unwound)
}

// unwind gives a link what is known of the page that it leads to.
func unwind(l *post.Link, page post.Link) {
	l.ExpandedURL = cmp.Or(page.URL, l.ExpandedURL)
	l.Status = cmp.Or(page.Status, l.Status)
	l.Title = cmp.Or(page.Title, l.Title)
	l.Description = cmp.Or(page.Description, l.Description)
}

func (c count) httpStatus() int {
	if c.n == nil || *c.n > 999 {
		return 0
	}
	return int(*c.n)
}

type tweetMedia struct {
	key, kind, url, alt string
}

func (m *tweetMedia) media() post.Media { return post.Media{Type: m.kind, URL: m.url, Alt: m.alt} }

func (m *tweetMedia) UnmarshalJSONFrom(d *jsontext.Decoder) error {
	return walk(d, m, (*tweetMedia).read)
}

func (m *tweetMedia) read(w *fieldReader) {
	var secure, plain, preview string
	w.object(func(name string) {
		switch name {
		case "media_key":
			m.key = w.string()
		case "type":
			m.kind = native.MediaType(w.string())
		case "url":
			m.url = w.string()
		case "media_url_https":
			secure = w.string()
		case "media_url":
			plain = w.string()
		case "preview_image_url":
			preview = w.string()
		case "alt_text", "ext_alt_text":
			m.alt = w.string()
		}
	})
	m.url = cmp.Or(secure, plain, m.url, preview)
}

type tweetPoll struct {
	ID      verbatim `json:"id"`
	Options []struct {
		Text  string `json:"text"`
		Label string `json:"label"`
	} `json:"options"`
}

func (t tweetPoll) poll() *post.Poll {
	if len(t.Options) == 0 {
		return nil
	}
	poll := new(post.Poll)
	for _, option := range t.Options {
		poll.Options = append(poll.Options, cmp.Or(option.Text, option.Label))
	}
	return poll
}

func tagNames(tags []tweetTag) []string {
	names := make([]string, len(tags))
	for i, t := range tags {
		names[i] = t.name
	}
	return names
}

func (e *tweetEntities) items() int {
	if e == nil {
		return 0
	}
	return len(e.hashtags) + len(e.cashtags) + len(e.mentions) + len(e.links) + len(e.media)
}

// fill gives p its entities. Without any, they are left to be found in its text.
func (e *tweetEntities) fill(p *post.Post) {
	if e == nil {
		return
	}
	p.Hashtags = tagNames(e.hashtags)
	p.Cashtags = tagNames(e.cashtags)
	p.Mentions = tagNames(e.mentions)
	p.Links = append([]post.Link{}, e.links...)
	e.fillMedia(p)
	e.fillPoll(p)
	dedupeEntities(p)
}

// fillMedia lets extended entities replace the plain ones, which hold one photo at most.
func (e *tweetEntities) fillMedia(p *post.Post) {
	if e == nil || len(e.media) == 0 {
		return
	}
	p.Media = make([]post.Media, len(e.media))
	for i, m := range e.media {
		p.Media[i] = m.media()
	}
}

func (e *tweetEntities) fillPoll(p *post.Post) {
	if e != nil && len(e.polls) > 0 {
		p.Poll = e.polls[0].poll()
	}
}

// mentioned completes a user, of whom the id or the handle is known, from a mention of them.
func (e *tweetEntities) mentioned(user post.Author) post.Author {
	if e == nil {
		return user
	}
	for _, m := range e.mentions {
		id := twitterID(cmp.Or(m.idStr, m.id))
		if id != "" && id == user.ID || strings.EqualFold(m.name, user.Handle) {
			user.ID = cmp.Or(user.ID, id)
			user.Handle = cmp.Or(user.Handle, m.name)
		}
	}
	return user
}
