package network

import (
	"cmp"
	"errors"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/post"
)

// activity is an item of an ActivityPub outbox, as Mastodon's archive has them.
type activity struct {
	ID        string   `json:"id"`
	Type      string   `json:"type"`
	Actor     string   `json:"actor"`
	Published verbatim `json:"published"`
	audience
	// Object is a note, or the id of one.
	Object jsontext.Value `json:"object"`
}

type audience struct {
	To oneOrMany[string] `json:"to"`
	CC oneOrMany[string] `json:"cc"`
}

// isPublic is true for public and unlisted posts, which are addressed to everyone.
func (a audience) isPublic() bool {
	return slices.ContainsFunc(slices.Concat(a.To, a.CC), func(address string) bool {
		return address == "https://www.w3.org/ns/activitystreams#Public" || address == "as:Public" || address == "Public"
	})
}

// oneOrMany is a list, which ActivityStreams may also write as its one element.
type oneOrMany[T any] []T

func (l *oneOrMany[T]) UnmarshalJSONFrom(d *jsontext.Decoder) error {
	value, err := d.ReadValue()
	switch {
	case err != nil || value.Kind() == 'n':
		return err
	case value.Kind() == '[':
		return unmarshal(value, (*[]T)(l))
	}
	*l = make([]T, 1)
	return unmarshal(value, &(*l)[0])
}

// note is a post or a poll.
type note struct {
	ID        string   `json:"id"`
	URL       string   `json:"url"`
	Published verbatim `json:"published"`
	Updated   verbatim `json:"updated"`
	audience
	// LocalOnly is how Mastodon's forks mark a post that must not leave its server.
	LocalOnly lenientBool `json:"localOnly"`

	Name       string            `json:"name"`
	Summary    string            `json:"summary"`
	Content    string            `json:"content"`
	ByLanguage map[string]string `json:"contentMap"`
	Sensitive  lenientBool       `json:"sensitive"`
	InReplyTo  string            `json:"inReplyTo"`
	Quote      string            `json:"quote"`

	Tags        oneOrMany[notePart] `json:"tag"`
	Attachments oneOrMany[notePart] `json:"attachment"`
	OneOf       []notePart          `json:"oneOf"`
	AnyOf       []notePart          `json:"anyOf"`
}

// notePart is a tag, an attachment or a poll's option.
type notePart struct {
	Type      string `json:"type"`
	Name      string `json:"name"`
	Href      string `json:"href"`
	URL       string `json:"url"`
	MediaType string `json:"mediaType"`
}

// activity gives a post the ids that Mastodon's API gives it, so that the two ways in agree. Like the API's statuses,
// what is not for everyone is skipped.
func (d *Decoder) activity(data []byte) error {
	var a activity
	if err := unmarshal(data, &a); err != nil {
		return err
	}
	var n note
	var err error
	if a.Object.Kind() == '"' {
		err = unmarshal(a.Object, &n.ID)
	} else {
		err = unmarshal(a.Object, &n)
	}
	if err != nil {
		return errors.New(`"object" is not a post: ` + err.Error())
	}
	// Wherever the activity and its object both have an audience, both must be public.
	own, inner := a.audience, n.audience
	if own.To == nil && own.CC == nil {
		own = inner
	}
	if inner.To == nil && inner.CC == nil {
		inner = own
	}

	var p *post.Post
	switch {
	case !own.isPublic(), !inner.isPublic(), bool(n.LocalOnly):
		d.emit(Event{})
		return nil
	case a.Type != "Create" && a.Type != "Announce":
		return errors.New(`"type" is ` + input.Quote(a.Type) + `, and only "Create" and "Announce" are posts`)
	case !strings.Contains(n.ID, ":") || a.Type == "Announce" && !strings.Contains(a.ID, ":"):
		return errors.New(`"id" is missing, or is not a URI`)
	case a.Type == "Announce":
		p = &post.Post{ID: a.ID, RepostOf: &post.Ref{ID: n.ID}}
	case a.Object.Kind() == '"':
		return errors.New(`"object" is only the id of a post; use the outbox.json of the account's archive`)
	default:
		p = n.post(&d.budget)
	}
	p.CreatedAt = cmp.Or(p.CreatedAt, parseTime(a.Published))
	p.Author = authorOfActor(a.Actor)
	p.Author.ID = cmp.Or(d.Author, p.Author.ID)
	d.emit(Event{Kind: Posted, Post: p})
	return nil
}

// authorOfActor turns Mastodon's https://host/users/ada into the profile's URL and the handle. Any other actor is its id.
func authorOfActor(actor string) post.Author {
	u, err := url.Parse(actor)
	if err != nil {
		return post.Author{ID: actor}
	}
	name, isUser := strings.CutPrefix(u.Path, "/users/")
	if !isUser || strings.Contains(name, "/") {
		return post.Author{ID: actor}
	}
	return post.Author{ID: u.Scheme + "://" + u.Host + "/@" + name, Handle: name + "@" + u.Hostname()}
}

func (n *note) post(budget *memoryBudget) *post.Post {
	content := readHTML(n.Content, nil, n.Quote != "", budget)
	p := &post.Post{
		ID:             n.ID,
		URL:            n.URL,
		Title:          n.Name,
		Text:           content.text,
		ContentWarning: n.Summary,
		CreatedAt:      parseTime(n.Published),
		Langs:          languages(slices.Sorted(maps.Keys(n.ByLanguage))...),
		Hashtags:       []string{},
		Mentions:       []string{},
		Links:          []post.Link{},
	}
	if updated := parseTime(n.Updated); updated.After(p.CreatedAt) {
		p.Version = EditVersion(updated)
		p.EditedAt = updated
	}
	setLabels(p, nil, n.Sensitive)
	for _, tag := range n.Tags {
		switch tag.Type {
		case "Hashtag":
			p.Hashtags = append(p.Hashtags, strings.TrimPrefix(tag.Name, "#"))
		case "Mention":
			mention := mastodonMention{Acct: strings.TrimPrefix(tag.Name, "@"), URL: tag.Href}
			p.Mentions = append(p.Mentions, mention.handle())
		}
	}
	for _, link := range content.links {
		if !link.isTag {
			p.Links = append(p.Links, post.Link{URL: link.url})
		}
	}
	for _, file := range n.Attachments {
		// In an archive the URL is the path of a file beside the outbox, which is of no use to a reader.
		kind, _, _ := strings.Cut(file.MediaType, "/")
		p.Media = append(p.Media, post.Media{Type: kind, URL: resolve(nil, file.URL), Alt: file.Name})
	}
	for _, option := range slices.Concat(n.OneOf, n.AnyOf) {
		p.Poll = cmp.Or(p.Poll, new(post.Poll))
		p.Poll.Options = append(p.Poll.Options, option.Name)
	}
	if n.InReplyTo != "" {
		p.ReplyTo = &post.Ref{ID: n.InReplyTo}
	}
	if n.Quote != "" {
		p.QuoteOf = &post.Ref{ID: n.Quote}
	}
	return dedupeEntities(p)
}
