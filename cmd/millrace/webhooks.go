package main

import (
	"context"
	"errors"
	"net/http"

	"github.com/millrace/millrace/client"
	"github.com/millrace/millrace/internal/cli"
)

type webhooksCmd struct {
	List   listWebhooksCmd  `cmd:"" default:"withargs" help:"List webhooks with their state, as JSON lines."`
	Create createWebhookCmd `cmd:"" aliases:"put" help:"Make a webhook, or replace its settings and try again at once. Prints its secret."`
	Show   showWebhookCmd   `cmd:"" help:"Print a webhook's settings and state."`
	Delete deleteWebhookCmd `cmd:"" help:"Delete a webhook."`
}

type onWebhook struct {
	connection
	Name string `arg:"" help:"The webhook's name."`
}

type listWebhooksCmd struct{ connection }

func (l *listWebhooksCmd) Run(ctx context.Context, t cli.Terminal) error {
	return cli.List(ctx, t, l.client(), client.Path("webhooks"), "webhooks")
}

type webhookSettings struct {
	Stream          string   `json:"stream,omitempty" arg:"" help:"The stream whose events to send. Leave it out with --events."`
	Receiver        string   `json:"url" arg:"" optional:"" help:"The URL to post them to."`
	Events          []string `json:"events,omitempty" placeholder:"TYPE" help:"Send the server's own events of these types, such as spotlight.*, in place of a stream's."`
	BatchSize       int      `json:"batch_size,omitempty" placeholder:"N" help:"The most events in a request (default: 100)."`
	Format          string   `json:"format" default:"json" enum:"json,slack,discord" help:"json for the events themselves, or slack or discord for a message that people read."`
	IntervalSeconds int      `json:"interval_seconds,omitempty" placeholder:"N" help:"Send a digest, at most this often."`
	Secret          string   `json:"secret,omitempty" help:"A signing secret of your own, starting with whsec_."`
	Cursor          string   `json:"cursor,omitempty" help:"Go on after this cursor, or from \"start\" or \"now\". The default is where the webhook is, or now."`
}

type createWebhookCmd struct {
	onWebhook
	webhookSettings
}

func (c *createWebhookCmd) Validate() error {
	if c.Stream != "" && (c.Receiver == "") == (len(c.Events) == 0) {
		return errors.New("give NAME STREAM URL, or NAME URL --events TYPE")
	}
	return nil
}

func (c *createWebhookCmd) Run(ctx context.Context, t cli.Terminal) error {
	if c.Receiver == "" { // the one argument after the name is the URL
		c.Stream, c.Receiver = "", c.Stream
	}
	return cli.Request(ctx, t, c.client(), http.MethodPut, client.Path("webhooks", c.Name), &c.webhookSettings)
}

type showWebhookCmd struct{ onWebhook }

func (s *showWebhookCmd) Run(ctx context.Context, t cli.Terminal) error {
	return cli.Request(ctx, t, s.client(), http.MethodGet, client.Path("webhooks", s.Name), cli.NoBody)
}

type deleteWebhookCmd struct{ onWebhook }

func (d *deleteWebhookCmd) Run(ctx context.Context, t cli.Terminal) error {
	return cli.Request(ctx, t, d.client(), http.MethodDelete, client.Path("webhooks", d.Name), cli.NoBody)
}
