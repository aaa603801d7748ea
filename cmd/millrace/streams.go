package main

import (
	"context"
	"net/http"

	"github.com/millrace/millrace/client"
	"github.com/millrace/millrace/internal/cli"
)

type streamsCmd struct {
	List   listStreamsCmd  `cmd:"" default:"withargs" help:"List streams, as JSON lines."`
	Create createStreamCmd `cmd:"" aliases:"put" help:"Make a stream, or replace its settings."`
	Show   showStreamCmd   `cmd:"" help:"Print a stream's settings, state and usage."`
	Delete deleteStreamCmd `cmd:"" help:"Delete a stream and its rules."`
}

// onStream starts every command about one stream.
type onStream struct {
	connection
	Stream string `arg:"" help:"The stream's name."`
}

type listStreamsCmd struct{ connection }

func (l *listStreamsCmd) Run(ctx context.Context, t cli.Terminal) error {
	return cli.List(ctx, t, l.client(), client.Path("streams"), "streams")
}

type streamSettings struct {
	Kind    string       `json:"kind" default:"rules" enum:"rules,firehose,sample,links,mentions" help:"rules, firehose, sample, links or mentions."`
	Percent int          `json:"percent,omitempty" help:"For a sample: 1 to 100."`
	Users   []string     `json:"users,omitempty" placeholder:"USER" help:"For mentions: whose."`
	Format  string       `json:"format" default:"native" enum:"native,original,as1,as2" help:"How events are written: native, original, as1 or as2."`
	Enrich  []string     `json:"enrich,omitempty" placeholder:"links" help:"With \"links\", expand short links before matching. It cannot change later."`
	Deletes string       `json:"deletes" default:"none" enum:"none,matched,all" help:"Also send deletes, hides and unhides: \"all\", or \"matched\" for those of posts that it delivered."`
	Dedupe  string       `json:"dedupe,omitempty" placeholder:"TIME" help:"Leave out a post whose words equal those of one delivered within this time, such as 1h."`
	Feed    string       `json:"feed,omitempty" placeholder:"NAME" help:"File the matches under this feed, which can be read and followed."`
	Limits  streamLimits `json:"limits,omitzero" embed:""`
}

// streamLimits are pointers so that the server sees, and refuses, a zero.
type streamLimits struct {
	MaxRules      *int64 `json:"rules,omitempty" placeholder:"N" help:"The most rules. If not set, a tied key may bring the stream to 25,000."`
	MaxTerms      *int64 `json:"terms,omitempty" placeholder:"N" help:"The most words and operators in all its rules. If not set, a tied key may bring the stream to 500,000."`
	MatchesPerDay *int64 `json:"matches_per_day,omitempty" placeholder:"N" help:"The most posts and edits in a day in UTC."`
}

type createStreamCmd struct {
	onStream
	streamSettings
}

func (c *createStreamCmd) Run(ctx context.Context, t cli.Terminal) error {
	return cli.Request(ctx, t, c.client(), http.MethodPut, client.Path("streams", c.Stream), &c.streamSettings)
}

type showStreamCmd struct{ onStream }

func (s *showStreamCmd) Run(ctx context.Context, t cli.Terminal) error {
	return cli.Request(ctx, t, s.client(), http.MethodGet, client.Path("streams", s.Stream), cli.NoBody)
}

type deleteStreamCmd struct{ onStream }

func (d *deleteStreamCmd) Run(ctx context.Context, t cli.Terminal) error {
	return cli.Request(ctx, t, d.client(), http.MethodDelete, client.Path("streams", d.Stream), cli.NoBody)
}
