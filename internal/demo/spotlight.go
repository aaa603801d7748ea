package demo

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"strconv"
	"time"

	json "github.com/go-json-experiment/json/v1"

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
	r := seeded(3)
	for i, p := range w.people {
		first := photo{"1", p.AvatarURL, "A drawn portrait", "approved"}
		if waitsForPhoto(i) {
			first.Status = "pending"
		}
		line, _ := json.Marshal(member{p.ID, p.Name, "FR", p.town.near(r), []photo{first}}) // strings and finite numbers
		members = fmt.Appendf(members, "%s\n", line)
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
	if err := bulk(ctx, app, client.Path("spotlight", "places"), places); err != nil {
		return nil, err
	}
	if err := bulk(ctx, app, client.Path("spotlight", "members"), members); err != nil {
		return nil, err
	}
	// The first entries are let in at once, so that no block starts empty.
	if err := pace(0.01); err != nil {
		return nil, err
	}
	for _, p := range w.people {
		if err := enter(ctx, p); err != nil {
			return nil, err
		}
	}
	if err := inParallel(w.people[:3], func(p *person) error { return upload(ctx, p) }); err != nil {
		return nil, err
	}
	if err := pace(3); err != nil {
		return nil, err
	}

	buyers := unseeded()
	viewers := unseeded()
	uploaders := unseeded()
	return []activity{
		{"entering the spotlight", 2 * time.Second, func(ctx context.Context) error {
			return enter(ctx, pick(buyers, w.people))
		}},
		{"viewing the spotlight", 500 * time.Millisecond, func(ctx context.Context) error {
			return call(ctx, app, http.MethodGet, client.Path("spotlight", "views", pick(viewers, w.people).ID), nil)
		}},
		// Only a few upload, each replacing their last, so the moderators' queue stays short.
		{"uploading photos", 40 * time.Second, func(ctx context.Context) error {
			return upload(ctx, pick(uploaders, w.people[:8]))
		}},
	}, nil
}
