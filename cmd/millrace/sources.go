package main

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/millrace/millrace/client"
	"github.com/millrace/millrace/internal/cli"
)

type sourcesCmd struct {
	List   listSourcesCmd   `cmd:"" default:"withargs" help:"List sources and their states, as JSON lines."`
	Add    addSourceCmd     `cmd:"" aliases:"create,put" help:"Make a source, or replace its settings."`
	Show   showSourceCmd    `cmd:"" help:"Print a source's settings and state."`
	Delete deleteSourceCmd  `cmd:"" help:"Stop a source and forget it."`
	Import importSourcesCmd `cmd:"" help:"Make a source of each feed in an OPML file."`
}

// onSource starts every command about one source.
type onSource struct {
	connection
	Name string `arg:"" help:"The source's name."`
}

type listSourcesCmd struct{ connection }

func (l *listSourcesCmd) Run(ctx context.Context, t cli.Terminal) error {
	return cli.List(ctx, t, l.client(), client.Path("sources"), "sources")
}

// sourceFlags are those that an import takes too.
type sourceFlags struct {
	Store    string        `json:"store,omitempty" placeholder:"TIME" help:"How long posts are stored: forever, none, or a time such as 36h or 7d. The default is forever for a feed, and otherwise 7d."`
	Interval time.Duration `json:"-" placeholder:"15m" help:"For a feed: the time between polls."`
	Paused   bool          `json:"paused" help:"Do not connect."`
}

// seconds rounds up, so that a short time is not taken for the default.
func seconds(d time.Duration) int { return int((d + time.Second - 1) / time.Second) }

type addSourceCmd struct {
	onSource `json:"-"`
	Kind     string `json:"kind" arg:"" enum:"http,bluesky,mastodon,feed" help:"http, bluesky, mastodon or feed."`
	Address  string `json:"url" arg:"" name:"source-url" help:"What to connect to."`
	sourceFlags
	Fallback []string      `json:"fallback_hosts,omitempty" placeholder:"HOST" help:"For bluesky: another host to fail over to. May be repeated."`
	AppView  string        `json:"appview,omitempty" name:"appview" placeholder:"URL" help:"For bluesky: where accounts' labels are looked up. The default is Bluesky's own."`
	Token    string        `json:"token,omitempty" help:"A bearer token. Prefer the variable, which other users cannot see."`
	Header   []string      `json:"-" sep:"none" placeholder:"\"NAME: VALUE\"" help:"A header to send. May be repeated."`
	Format   string        `json:"format,omitempty" placeholder:"auto" help:"For http: the input format."`
	Follows  bool          `json:"follows,omitempty" help:"Take Bluesky's follows too."`
	Likes    bool          `json:"likes,omitempty" help:"Take Bluesky's likes too, as reactions."`
	Silence  time.Duration `json:"-" placeholder:"60s" help:"Hang up on a server that is silent for this long."`
}

func (addSourceCmd) Help() string {
	return `Examples:

  millrace sources add sky bluesky wss://jetstream.example.com --store none
  millrace sources add blog feed https://example.com/feed.xml --interval 1h`
}

func (a *addSourceCmd) Run(ctx context.Context, t cli.Terminal) error {
	body := struct {
		*addSourceCmd
		Headers         map[string]string `json:"headers,omitempty"`
		IntervalSeconds int               `json:"interval_seconds,omitempty"`
		SilenceSeconds  int               `json:"silence_seconds,omitempty"`
	}{a, map[string]string{}, seconds(a.Interval), seconds(a.Silence)}
	for _, header := range a.Header {
		name, value, ok := strings.Cut(header, ":")
		if !ok {
			return errors.New(`write each --header as "Name: value"`)
		}
		body.Headers[strings.TrimSpace(name)] = strings.TrimSpace(value)
	}
	return cli.Request(ctx, t, a.client(), http.MethodPut, client.Path("sources", a.Name), &body)
}

type showSourceCmd struct{ onSource }

func (s *showSourceCmd) Run(ctx context.Context, t cli.Terminal) error {
	return cli.Request(ctx, t, s.client(), http.MethodGet, client.Path("sources", s.Name), cli.NoBody)
}

type deleteSourceCmd struct{ onSource }

func (d *deleteSourceCmd) Run(ctx context.Context, t cli.Terminal) error {
	return cli.Request(ctx, t, d.client(), http.MethodDelete, client.Path("sources", d.Name), cli.NoBody)
}

type importSourcesCmd struct {
	connection
	sourceFlags
	File string `arg:"" help:"An OPML file, or - for standard input. Importing it twice is safe."`
}

func (i *importSourcesCmd) Run(ctx context.Context, t cli.Terminal) error {
	return cli.ImportOPML(ctx, t, i.client(), i.File,
		url.Values{"store": {i.Store}, "interval_seconds": {strconv.Itoa(seconds(i.Interval))},
			"paused": {strconv.FormatBool(i.Paused)}})
}
