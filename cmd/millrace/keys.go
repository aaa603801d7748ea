package main

import (
	"context"
	"errors"
	"net/http"
	"reflect"

	"github.com/millrace/millrace/client"
	"github.com/millrace/millrace/internal/cli"
)

type keysCmd struct {
	List    listKeysCmd   `cmd:"" default:"withargs" help:"List keys, without their secrets."`
	Create  createKeyCmd  `cmd:"" help:"Make a key, and print its secret this once."`
	Edit    editKeyCmd    `cmd:"" help:"Change what a key may do, also in its open requests."`
	Disable disableKeyCmd `cmd:"" help:"Refuse a key, and end its open requests. Its streams go on matching."`
	Enable  enableKeyCmd  `cmd:"" help:"Let a disabled key work again."`
	Revoke  revokeKeyCmd  `cmd:"" aliases:"delete" help:"Revoke a key, and end its open requests."`
}

type listKeysCmd struct{ connection }

func (l *listKeysCmd) Run(ctx context.Context, t cli.Terminal) error {
	return cli.List(ctx, t, l.client(), client.Path("keys"), "keys")
}

type keySettings struct {
	Name    string   `json:"name" arg:"" help:"What the key is for."`
	Scopes  []string `json:"scopes" name:"scope" required:"" help:"admin, ingest, streams, timelines, spotlight, comments, partner or metrics. May be repeated."`
	Streams []string `json:"streams,omitempty" name:"stream" help:"Tie the key to this stream. May be repeated."`
	Feeds   []string `json:"feeds,omitempty" name:"feed" sep:"none" help:"A feed that the key's streams may fill, and that it may read and clean. May be repeated."`

	ReadOnly   bool     `json:"read_only,omitempty" help:"Let the key change nothing."`
	DailyLimit int      `json:"daily_limit,omitempty" placeholder:"N" help:"Requests in 24 hours (default: no limit, but 500 to the comment relay unless it is a partner)."`
	DailyBytes byteSize `json:"daily_bytes,omitempty" placeholder:"SIZE" help:"The rules and settings that a tied key may add in 24 hours (default: 64MiB)."`

	User      string   `json:"user,omitempty" help:"Whose comments the key sends."`
	Providers []string `json:"providers,omitempty" name:"provider" help:"A provider whose users a partner may vouch for. May be repeated."`
	Blogs     []string `json:"blogs,omitempty" name:"blog" placeholder:"URL" sep:"none" help:"A partner's own blog. May be repeated."`
}

type createKeyCmd struct {
	connection
	keySettings
}

func (c *createKeyCmd) Run(ctx context.Context, t cli.Terminal) error {
	return cli.Request(ctx, t, c.client(), http.MethodPost, client.Path("keys"), &c.keySettings)
}

// namedKey is what the commands about one key share.
type namedKey struct {
	connection
	ID string `arg:"" help:"The key's id, not its secret."`
}

func (k *namedKey) change(ctx context.Context, t cli.Terminal, change client.KeyChange) error {
	return cli.Request(ctx, t, k.client(), http.MethodPatch, client.Path("keys", k.ID), &change)
}

type editKeyCmd struct {
	namedKey
	Feeds      []string  `name:"feed" sep:"none" xor:"feeds" help:"One of the key's feeds, which replace those that it has. May be repeated."`
	NoFeeds    bool      `xor:"feeds" help:"Take all its feeds away."`
	ReadOnly   *bool     `negatable:"" help:"Let the key change nothing."`
	DailyLimit *int      `placeholder:"N" help:"Requests in 24 hours. 0 brings back the default."`
	DailyBytes *byteSize `placeholder:"SIZE" help:"The rules and settings that a tied key may add in 24 hours. 0 brings back the default."`
}

func (e *editKeyCmd) Run(ctx context.Context, t cli.Terminal) error {
	change := client.KeyChange{Feeds: e.Feeds, ReadOnly: e.ReadOnly, DailyLimit: e.DailyLimit}
	if e.NoFeeds {
		change.Feeds = []string{}
	}
	if e.DailyBytes != nil {
		change.DailyBytes = new(int64(*e.DailyBytes))
	}
	if reflect.ValueOf(change).IsZero() {
		return errors.New("nothing to change; give --feed, --no-feeds, --[no-]read-only, --daily-limit or --daily-bytes")
	}
	return e.change(ctx, t, change)
}

type disableKeyCmd struct{ namedKey }

func (d *disableKeyCmd) Run(ctx context.Context, t cli.Terminal) error {
	return d.change(ctx, t, client.KeyChange{Disabled: new(true)})
}

type enableKeyCmd struct{ namedKey }

func (e *enableKeyCmd) Run(ctx context.Context, t cli.Terminal) error {
	return e.change(ctx, t, client.KeyChange{Disabled: new(false)})
}

type revokeKeyCmd struct{ namedKey }

func (r *revokeKeyCmd) Run(ctx context.Context, t cli.Terminal) error {
	return cli.Request(ctx, t, r.client(), http.MethodDelete, client.Path("keys", r.ID), cli.NoBody)
}
