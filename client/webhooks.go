package client

import (
	"context"
	"net/http"
	"time"
)

// WebhookSettings say what a webhook sends, and where. A setting that is left empty takes its default.
type WebhookSettings struct {
	// URL comes back with REDACTED in place of its secrets. Send that unchanged to keep it.
	URL string `json:"url"`
	// A webhook has either a Stream or Events, which are types of the server's own events.
	Stream string   `json:"stream,omitempty"`
	Events []string `json:"events,omitempty"`
	// Format is "json" (the default), "slack" or "discord".
	Format string `json:"format,omitempty"`
	// IntervalSeconds asks for a digest, at most that often.
	IntervalSeconds int `json:"interval_seconds,omitempty"`
	BatchSize       int `json:"batch_size,omitempty"`
	// Secret signs the requests. Only [Client.PutWebhook] returns it.
	Secret string `json:"secret,omitempty"`
}

// Webhook is a webhook's settings and state.
type Webhook struct {
	Name string `json:"name"`
	WebhookSettings
	// State is "active", "retrying" or "stopped". Error says why the last attempt failed.
	State string `json:"state"`
	Error string `json:"error,omitempty"`
	// The receiver has accepted Delivered events, up to Cursor.
	Cursor      string    `json:"cursor"`
	Delivered   int64     `json:"delivered"`
	DeliveredAt time.Time `json:"delivered_at,omitzero"`
}

// PutWebhook makes a webhook, or replaces its settings. cursor is an event's, "start" or "now". Without one, a webhook
// keeps its place, or starts now.
func (c Client) PutWebhook(ctx context.Context, name string, settings WebhookSettings, cursor string) (Webhook, error) {
	body := struct {
		WebhookSettings
		Cursor string `json:"cursor,omitempty"`
	}{settings, cursor}
	return Call[Webhook](ctx, c, http.MethodPut, Path("webhooks", name), body)
}

// Webhook reads a webhook's settings and state.
func (c Client) Webhook(ctx context.Context, name string) (Webhook, error) {
	return Call[Webhook](ctx, c, http.MethodGet, Path("webhooks", name), nil)
}

// DeleteWebhook deletes a webhook.
func (c Client) DeleteWebhook(ctx context.Context, name string) error {
	return c.send(ctx, http.MethodDelete, Path("webhooks", name), nil)
}
