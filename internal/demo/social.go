package demo

import (
	"context"
	"fmt"
	"io/fs"
	"net/http"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/millrace/millrace/client"
	"github.com/millrace/millrace/examples/social"
)

const socialPath = "/social/"

// SocialURL returns the address of the example app.
func (w *World) SocialURL() string { return w.web.url(socialPath) }

// startSocial serves the example app, and has people like what they read in their homes.
func (w *World) startSocial(ctx context.Context, admin client.Client) ([]activity, error) {
	scopes := []string{"ingest", "timelines", "spotlight"}
	app, err := withKey(ctx, admin, keySettings{Name: "The example app's tokens", Scopes: scopes})
	if err != nil {
		return nil, err
	}
	files, err := fs.Sub(social.Files, "public")
	if err != nil {
		return nil, err
	}
	w.web.mux.Handle("GET "+socialPath, http.StripPrefix(socialPath, http.FileServerFS(files)))
	w.web.mux.Handle("POST "+socialPath+"token", tokenMinter{app})

	readers := unseeded()
	like := func(ctx context.Context, reader *person, chance int) error {
		page, err := app.Home(ctx, reader.ID, client.PageOptions{Limit: 40, Wait: true})
		if err != nil {
			return err
		}
		var likes []byte
		for _, item := range page.Items {
			if readers.chance(chance) {
				likes = fmt.Appendf(likes, `{"post":%q,"user":%q,"kind":"like"}`+"\n", item.Post.ID, reader.ID)
			}
		}
		return bulk(ctx, app, client.Path("reactions"), likes)
	}
	for _, reader := range w.people {
		if err := like(ctx, reader, 20); err != nil {
			return nil, err
		}
	}
	return []activity{{"liking", 500 * time.Millisecond, func(ctx context.Context) error {
		return like(ctx, pick(readers, w.people), 5)
	}}}, nil
}

// tokenMinter is the example app's backend, as examples/social/server.js is.
type tokenMinter struct{ app client.Client }

func (m tokenMinter) ServeHTTP(reply http.ResponseWriter, r *http.Request) {
	type grant struct {
		URL   string `json:"url"`
		Token string `json:"token"`
	}
	path := client.Path("users", r.URL.Query().Get("user"), "tokens")
	made, err := client.Call[grant](r.Context(), m.app, http.MethodPost, path, map[string][]string{"scopes": {"read", "write"}})
	if err != nil {
		http.Error(reply, err.Error(), http.StatusBadGateway)
		return
	}
	made.URL = m.app.URL
	reply.Header().Set("Content-Type", "application/json")
	_ = json.MarshalWrite(reply, made) // the client has gone
}
