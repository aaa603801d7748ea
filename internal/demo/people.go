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
	voice *voice
	town  *town
	// follows is empty for a stranger.
	follows []*person
}

// makePeople returns the same people each time, the best known first.
func makePeople(web *web) (people []*person) {
	d := seeded(1)
	for i := range voices {
		for entry := range strings.FieldsSeq(voices[i].names) {
			id, name, _ := strings.Cut(entry, ":")
			people = append(people, &person{voice: &voices[i], Author: post.Author{
				ID:        id,
				Handle:    id,
				Name:      cmp.Or(name, strings.ToUpper(id[:1])+id[1:]),
				Bio:       d.say(voices[i].bio),
				AvatarURL: web.portraitURL(id),
			}})
		}
	}
	rest := people[2:] // the manual's ada and bob stay first
	d.Shuffle(len(rest), func(i, j int) { rest[i], rest[j] = rest[j], rest[i] })
	followers := map[*person]int64{}
	for i, p := range people {
		p.town = &towns[i%cities]
		if i >= 13*cities {
			p.town = &towns[cities+i-13*cities]
		}
		for range 15 + d.IntN(20) {
			if other := favour(d, people); other != p && !slices.Contains(p.follows, other) {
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
func stranger(d dice) *person {
	v := &voices[max(d.IntN(len(voices)+4)-4, 0)]
	id, name, _ := strings.Cut(pick(d, strings.Fields(v.names)), ":")
	handle := id + d.say("{_|.|}{walks|reads|bakes|rides|draws|codes|sings|rows}")
	return &person{voice: v, town: new(favour(d, towns)), Author: post.Author{
		ID:             "elsewhere:" + handle,
		Handle:         handle,
		Name:           cmp.Or(name, strings.ToUpper(id[:1])+id[1:]),
		FollowersCount: new(int64(d.ExpFloat64() * 400)),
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
	writer := newWriter(w.web, func(d dice) *person { return pick(d, w.people) })
	// Imported posts are old enough for the archive, and the last few give every stream something to show.
	history := make([]post.Post, 700)
	latest := make([]post.Post, 200)
	for i := range history {
		history[i] = writer.write(time.Now().Add(time.Duration(i-len(history))*10*time.Minute - time.Hour))
	}
	for i := range latest {
		latest[i] = writer.write(time.Now())
	}
	err = together(w.people, func(p *person) error {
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

	readers := freshDice()
	return []activity{
		{"posting", 350 * time.Millisecond, func(ctx context.Context) error {
			_, err := app.CreatePost(ctx, writer.write(time.Now()))
			return err
		}},
		{"reading homes", 300 * time.Millisecond, func(ctx context.Context) error {
			user := favour(readers, w.people).ID
			page, err := app.Home(ctx, user, client.PageOptions{})
			for err == nil && page.Next != "" && readers.chance(30) {
				page, err = app.Home(ctx, user, client.PageOptions{Cursor: page.Next, Limit: 50})
			}
			return err
		}},
	}, nil
}
