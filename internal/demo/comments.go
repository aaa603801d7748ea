package demo

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/millrace/millrace/client"
)

// provider is where the partner, a feed reader, has signed its users in.
const provider = "reader"

const (
	// The relay holds a comment with this many links for review, and takes twice as many for spam.
	suspectLinks = 3
	// It does the same with copies of a text that is this long, so honest people say such a thing once.
	suspectCopyBytes = 30
)

const (
	eagerPhrase = "{I wrote about this too, in three parts:|Some further reading:|My notes and photos are here:}"
	spamPhrase  = "{Great post!!|Very informative, dear admin.|I earn 900 a day from home.} " +
		"{Cheap watches|Followers by the thousand|Instant loans}, {today only|no questions asked}:"
)

// startComments makes the blog a site of the relay, and has people comment on it through a partner.
func (w *World) startComments(ctx context.Context, admin client.Client) ([]activity, error) {
	blog := w.web.blog
	site, err := client.Call[struct{ Secret string }](ctx, admin, http.MethodPut, client.Path("sites", "gazette"),
		map[string]string{"kind": "webhook", "url": blog.url, "endpoint": blog.url + "/comments"})
	if err != nil {
		return nil, fmt.Errorf("adding the blog as a site: %w", err)
	}
	partner, err := withKey(ctx, admin, keySettings{
		Name:       "A feed reader",
		Scopes:     []string{"partner"},
		Providers:  []string{provider},
		DailyLimit: 100_000,
	})
	if err != nil {
		return nil, err
	}
	if err := blog.comments.trust(site.Secret); err != nil {
		return nil, err
	}
	send := func(ctx context.Context, identity, name string, on article, text string) error {
		return call(ctx, partner, http.MethodPost, "/api/sendcommentas.json",
			url.Values{"provider": {provider}, "identity": {identity}, "name": {name}, "url": {on.URL}, "comment": {text}})
	}
	used := map[string]bool{}
	reply := func(ctx context.Context, r random, by *person, on article) error {
		text := r.expand(by.language.replies[on.topic])
		if used[text] {
			return nil
		}
		used[text] = len(text) >= suspectCopyBytes
		return send(ctx, by.ID, by.Name, on, text)
	}
	advertise := func(ctx context.Context, r random, phrase string, links int) error {
		text := r.expand(phrase)
		name := r.expand("{deals|best|top|mega}{finder|offers|blog}") + strconv.Itoa(r.IntN(1000))
		for range links {
			text += " " + w.web.url("/offers/"+strconv.Itoa(r.IntN(10_000)))
		}
		return send(ctx, name, name, blog.recentArticle(r), text)
	}

	// The first comments cover every final state.
	r := unseeded()
	for i, by := range w.people[:16] {
		err = cmp.Or(err, reply(ctx, r, by, blog.article(1+i%frontPage)))
		if i%6 == 3 {
			err = cmp.Or(err, advertise(ctx, r, eagerPhrase, suspectLinks), advertise(ctx, r, spamPhrase, 2*suspectLinks))
		}
	}
	return []activity{{"commenting", 8 * time.Second, func(ctx context.Context) error {
		roll := r.IntN(100)
		switch {
		case roll < 5:
			return advertise(ctx, r, spamPhrase, 2*suspectLinks)
		case roll < 10:
			return advertise(ctx, r, eagerPhrase, suspectLinks)
		}
		return reply(ctx, r, pick(r, w.people), blog.recentArticle(r))
	}}}, err
}
