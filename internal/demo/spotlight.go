package demo

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/millrace/millrace/client"
	"github.com/millrace/millrace/post"
)

type photo struct {
	ID     string `json:"id"`
	URL    string `json:"url"`
	Alt    string `json:"alt"`
	Status string `json:"status"`
}

type member struct {
	User    string `json:"user"`
	Name    string `json:"name"`
	Country string `json:"country"`
	*post.Point
	Photos []photo `json:"photos"`
}

// waitsForPhoto is true of the few whose only photo a moderator has yet to see.
func waitsForPhoto(index int) bool { return index%17 == 16 }

// startSpotlight puts everyone on the map and fills the blocks, and has members enter, look and upload photos.
func (w *World) startSpotlight(ctx context.Context, admin client.Client) ([]activity, error) {
	app, err := withKey(ctx, admin, keySettings{Name: "Spotlight checkout", Scopes: []string{"spotlight"}})
	if err != nil {
		return nil, err
	}
	places := []byte("id,name,country,lat,lon,population\n")
	for i, t := range towns {
		places = fmt.Appendf(places, "%d,%s,FR,%g,%g,%d\n", i+1, t.name, t.lat, t.lon, t.population)
	}
	var members []byte
	d := seeded(3)
	for i, p := range w.people {
		first := photo{"1", p.AvatarURL, "A drawn portrait", "approved"}
		if waitsForPhoto(i) {
			first.Status = "pending"
		}
		line, _ := json.Marshal(member{p.ID, p.Name, "FR", p.town.near(d), []photo{first}}) // strings and finite numbers
		members = append(append(members, line...), '\n')
	}
	pace := func(seconds float64) error {
		return call(ctx, app, http.MethodPut, client.Path("spotlight", "settings"),
			map[string]float64{"min_interval_seconds": seconds, "idle_seconds": 10, "entry_seconds": 1800})
	}
	enter := func(ctx context.Context, p *person) error {
		return call(ctx, app, http.MethodPost, client.Path("spotlight", "entries"),
			map[string]string{"user": p.ID, "payment": "order-" + rand.Text()[:10]})
	}
	upload := func(ctx context.Context, p *person) error {
		return call(ctx, app, http.MethodPut, client.Path("spotlight", "members", p.ID, "photos", "2"),
			photo{"2", w.web.portraitURL(p.ID + "-" + strconv.FormatInt(time.Now().Unix(), 36)), "A new portrait", "pending"})
	}
	// The first entries are let in at once, so that no block starts empty.
	err = cmp.Or(bulk(ctx, app, client.Path("spotlight", "places"), places),
		bulk(ctx, app, client.Path("spotlight", "members"), members), pace(0.01))
	for i := 0; i < len(w.people) && err == nil; i++ {
		err = enter(ctx, w.people[i])
	}
	if err == nil {
		err = cmp.Or(together(w.people[:3], func(p *person) error { return upload(ctx, p) }), pace(3))
	}

	buyers := freshDice()
	viewers := freshDice()
	uploaders := freshDice()
	return []activity{
		{"entering the spotlight", 2 * time.Second, func(ctx context.Context) error {
			return enter(ctx, pick(buyers, w.people))
		}},
		{"viewing the spotlight", 500 * time.Millisecond, func(ctx context.Context) error {
			return call(ctx, app, http.MethodGet, client.Path("spotlight", "views", pick(viewers, w.people).ID), nil)
		}},
		// Only a few upload, each over their last, so the moderators' queue stays short.
		{"uploading photos", 40 * time.Second, func(ctx context.Context) error {
			return upload(ctx, pick(uploaders, w.people[:8]))
		}},
	}, err
}
