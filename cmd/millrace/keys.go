package main

import (
	"context"
	"net/http"

	"github.com/millrace/millrace/client"
	"github.com/millrace/millrace/internal/cli"
)

type keysCmd struct {
	List   listKeysCmd  `cmd:"" default:"withargs" help:"List keys, without their secrets."`
	Create createKeyCmd `cmd:"" help:"Make a key, and print its secret this once."`
	Revoke revokeKeyCmd `cmd:"" aliases:"delete" help:"Revoke a key, and end its open requests."`
}

type listKeysCmd struct{ connection }

func (l *listKeysCmd) Run(ctx context.Context, t cli.Terminal) error {
	return cli.List(ctx, t, l.client(), client.Path("keys"), "keys")
}

type keySettings struct {
	Name    string   `json:"name" arg:"" help:"What the key is for."`
	Scopes  []string `json:"scopes" name:"scope" required:"" help:"admin, ingest, streams, timelines, spotlight, comments, partner or metrics. May be repeated."`
	Streams []string `json:"streams,omitempty" name:"stream" help:"Tie the key to this stream. May be repeated."`

	User       string   `json:"user,omitempty" help:"Whose comments the key sends."`
	Providers  []string `json:"providers,omitempty" name:"provider" help:"A provider whose users a partner may vouch for. May be repeated."`
	Blogs      []string `json:"blogs,omitempty" name:"blog" placeholder:"URL" sep:"none" help:"A partner's own blog. May be repeated."`
	DailyLimit int      `json:"daily_limit,omitempty" placeholder:"N" help:"Requests to the comment relay in 24 hours (default: 500, and no limit for a partner)."`
}

type createKeyCmd struct {
	connection
	keySettings
}

func (c *createKeyCmd) Run(ctx context.Context, t cli.Terminal) error {
	return cli.Request(ctx, t, c.client(), http.MethodPost, client.Path("keys"), &c.keySettings)
}

type revokeKeyCmd struct {
	connection
	ID string `arg:"" help:"The key's id, not its secret."`
}

func (r *revokeKeyCmd) Run(ctx context.Context, t cli.Terminal) error {
	return cli.Request(ctx, t, r.client(), http.MethodDelete, client.Path("keys", r.ID), cli.NoBody)
}
