package demo

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/millrace/millrace/client"
	"github.com/millrace/millrace/post"
)

type person struct {
	post.Author
	language *language
	town     *town
	// follows is empty for a stranger.
	follows []*person
}

// makePeople returns the same people each time, the best known first.
func makePeople(web *web) (people []*person) {
	r := seeded(1)
	for i := range languages {
		for entry := range strings.FieldsSeq(languages[i].names) {
			id, name, _ := strings.Cut(entry, ":")
			people = append(people, &person{language: &languages[i], Author: post.Author{
				ID:        id,
				Handle:    id,
				Name:      cmp.Or(name, strings.ToUpper(id[:1])+id[1:]),
				Bio:       r.expand(languages[i].bio),
				AvatarURL: web.portraitURL(id),
			}})
		}
	}
	rest := people[2:] // the manual's ada and bob stay first
	r.Shuffle(len(rest), func(i, j int) { rest[i], rest[j] = rest[j], rest[i] })
	followers := map[*person]int64{}
	for i, p := range people {
		p.town = &towns[i%cities]
		if i >= 13*cities {
			p.town = &towns[cities+i-13*cities]
		}
		for range 15 + r.IntN(20) {
			if other := pickSkewed(r, people); other != p && !slices.Contains(p.follows, other) {
				p.follows = append(p.follows, other)
				followers[other]++
			}
		}
	}
	for i, p := range people {
		p.Location = p.town.name
		p.Verified = i < 6
		p.FollowersCount = new(followers[p])
		p.FollowingCount = new(int64(len(p.follows)))
	}
	return people
}

// stranger returns a user of the other network, whose posts come by the firehose.
func stranger(r random) *person {
	v := &languages[max(r.IntN(len(languages)+4)-4, 0)]
	id, name, _ := strings.Cut(pick(r, strings.Fields(v.names)), ":")
	handle := id + r.expand("{_|.|}{walks|reads|bakes|rides|draws|codes|sings|rows}")
	return &person{language: v, town: new(pickSkewed(r, towns)), Author: post.Author{
		ID:             "elsewhere:" + handle,
		Handle:         handle,
		Name:           cmp.Or(name, strings.ToUpper(id[:1])+id[1:]),
		FollowersCount: new(int64(r.ExpFloat64() * 400)),
	}}
}

// startPeople gives everyone a profile, follows and old posts, and has them post and read.
func (w *World) startPeople(ctx context.Context, admin client.Client) ([]activity, error) {
	app, err := withKey(ctx, admin, keySettings{Name: "The app's back end", Scopes: []string{"ingest", "timelines"}})
	if err != nil {
		return nil, err
	}
	follows := []byte("follower,followed,feed\n")
	for i, p := range w.people {
		for _, other := range p.follows {
			follows = fmt.Appendf(follows, "%s,%s,\n", p.ID, other.ID)
		}
		if i%3 == 0 {
			follows = fmt.Appendf(follows, "%s,,%s\n", p.ID, savedSearch)
		}
	}
	writer := newWriter(w.web, func(r random) *person { return pick(r, w.people) })
	// Imported posts are old enough for the archive, and the last few give every stream something to show.
	history := make([]post.Post, 700)
	latest := make([]post.Post, 200)
	for i := range history {
		history[i] = writer.write(time.Now().Add(time.Duration(i-len(history))*10*time.Minute - time.Hour))
	}
	for i := range latest {
		latest[i] = writer.write(time.Now())
	}
	err = inParallel(w.people, func(p *person) error {
		return call(ctx, app, http.MethodPut, client.Path("users", p.ID), p.Author)
	})
	if err != nil {
		return nil, err
	}
	if err := bulk(ctx, app, client.Path("follows"), follows); err != nil {
		return nil, err
	}
	if err := accepted(app.Import(ctx, history)); err != nil {
		return nil, err
	}
	if err := accepted(app.Ingest(ctx, latest)); err != nil {
		return nil, err
	}

	readers := unseeded()
	return []activity{
		{"posting", 350 * time.Millisecond, func(ctx context.Context) error {
			_, err := app.CreatePost(ctx, writer.write(time.Now()))
			return err
		}},
		{"reading homes", 300 * time.Millisecond, func(ctx context.Context) error {
			user := pickSkewed(readers, w.people).ID
			page, err := app.Home(ctx, user, client.PageOptions{})
			for err == nil && page.Next != "" && readers.chance(30) {
				page, err = app.Home(ctx, user, client.PageOptions{Cursor: page.Next, Limit: 50})
			}
			return err
		}},
	}, nil
}
