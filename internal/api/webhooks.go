package api

import (
	"context"
	"net/http"
	"strings"
	"time"

	"github.com/millrace/millrace/internal/api/router"
	"github.com/millrace/millrace/internal/webhook"
)

const webhookPath = "/v1/webhooks/{name}"

// WebhookName is the part of an input that names a webhook.
type WebhookName struct {
	Name string `path:"name" doc:"Up to 128 letters, digits and _ . : @ -"`
}

type webhookRequest struct {
	URL       string         `json:"url" maxLength:"4096" doc:"Where to post. A user and password in it are sent as Basic authentication."`
	Stream    string         `json:"stream,omitempty" doc:"The stream whose events to send."`
	Events    []string       `json:"events,omitempty" maxItems:"100" doc:"In place of a stream, the server's own events to send: spotlight.refund_due, spotlight.photo_pending, spotlight.* or *; or only notifications, such as notification.*."`
	BatchSize int            `json:"batch_size,omitempty" minimum:"1" maximum:"10000" doc:"The most events in a request. The default is 100, or 10,000 with interval_seconds."`
	Format    webhook.Format `json:"format,omitempty" enum:"json,slack,discord" doc:"json (the default) posts the events themselves. The others post a message to that service's incoming webhook."`
	Interval  int            `json:"interval_seconds,omitempty" minimum:"0" maximum:"604800" doc:"Send a digest, at most this often."`
	Secret    string         `json:"secret,omitempty" doc:"whsec_ and 24 to 64 bytes in base64. Left out, it is kept or made."`
	Cursor    string         `json:"cursor,omitempty" doc:"An event's cursor to go on after, start, or now. Left out, the webhook keeps its place, or starts now."`
}

type webhookReply struct {
	Name        string         `json:"name" doc:"Its name in paths."`
	URL         string         `json:"url" doc:"What may be secret in it is REDACTED. Send it back unchanged to keep it."`
	Stream      string         `json:"stream,omitempty" doc:"The stream whose events it sends."`
	Events      []string       `json:"events,omitempty" doc:"Or the types of the server's own events that it sends."`
	BatchSize   int            `json:"batch_size" doc:"The most events in a request."`
	Format      webhook.Format `json:"format" enum:"json,slack,discord" doc:"The shape of its requests' bodies."`
	Interval    int            `json:"interval_seconds,omitempty" doc:"The least time between two digests."`
	Secret      string         `json:"secret,omitempty" doc:"Only in the reply to a PUT."`
	CreatedAt   time.Time      `json:"created_at" doc:"When it was made."`
	State       webhook.State  `json:"state" enum:"active,retrying,stopped" doc:"Whether it delivers, waits to try again, or has given up."`
	Cursor      string         `json:"cursor" doc:"The receiver has accepted everything up to here."`
	Delivered   int64          `json:"delivered" doc:"Events accepted."`
	DeliveredAt time.Time      `json:"delivered_at,omitzero" required:"false" doc:"When a batch was last accepted."`
	Failures    int            `json:"failures" doc:"Attempts since then."`
	Error       string         `json:"error,omitempty" doc:"Why the last attempt failed, or the webhook has stopped."`
	RetryAt     time.Time      `json:"retry_at,omitzero" required:"false" doc:"When the next attempt is due."`
}

type webhookOutput struct {
	Status int
	Body   webhookReply
}

type webhookList struct {
	Webhooks []webhookReply `json:"webhooks" doc:"By name."`
	Next     string         `json:"next,omitempty" doc:"Absent on the last page."`
}

// addWebhookRoutes adds them for admin keys only, as a webhook makes the server send requests.
func (s *Server) addWebhookRoutes() {
	s.OwnEventTypes = webhook.EventTypes(s.Notifications)
	rt := adminRoute("put-webhook", "PUT "+webhookPath, "Make a webhook, or replace its settings", 32<<10)
	rt.Description = `201 for a new webhook. It posts {"events":[…]}, signed as Standard Webhooks describes. ` +
		"One that is waiting or has stopped tries again at once."
	router.Handle(s.Router, rt, s.putWebhook)

	rt = adminRoute("get-webhook", "GET "+webhookPath, "Read a webhook's settings and state", 0)
	router.Handle(s.Router, rt, func(ctx context.Context, in *WebhookName) (*reply[webhookReply], error) {
		hook, err := s.Webhooks.Get(ctx, in.Name)
		return &reply[webhookReply]{describeWebhook(&hook)}, err
	})

	rt = adminRoute("list-webhooks", "GET /v1/webhooks", "List webhooks, without their secrets", 0)
	router.Handle(s.Router, rt, s.listWebhooks)

	rt = adminRoute("delete-webhook", "DELETE "+webhookPath, "Delete a webhook", 0)
	router.Handle(s.Router, rt, func(ctx context.Context, in *WebhookName) (*struct{}, error) {
		return nil, s.Webhooks.Delete(ctx, in.Name)
	})
}

func (s *Server) listWebhooks(ctx context.Context, in *OptionalPage) (*reply[webhookList], error) {
	hooks, err := s.Webhooks.List(ctx)
	if err != nil {
		return nil, err
	}
	var list webhookList
	hooks, list.Next, err = slicePage(*in, hooks, func(hook webhook.Webhook) string { return hook.Name })
	for _, hook := range hooks {
		list.Webhooks = append(list.Webhooks, describeWebhook(&hook))
	}
	return &reply[webhookList]{list}, err
}

func (s *Server) putWebhook(ctx context.Context, in *struct {
	WebhookName
	Body webhookRequest
}) (*webhookOutput, error) {
	b := &in.Body
	settings := webhook.Settings{
		URL:             b.URL,
		Stream:          b.Stream,
		Events:          strings.Join(b.Events, " "),
		BatchSize:       b.BatchSize,
		Secret:          b.Secret,
		Format:          b.Format,
		IntervalSeconds: b.Interval,
	}
	hook, isNew, err := s.Webhooks.Put(ctx, in.Name, settings, b.Cursor)
	if err != nil {
		return nil, err
	}
	out := &webhookOutput{http.StatusOK, describeWebhook(&hook)}
	out.Body.Secret = hook.Secret
	if isNew {
		out.Status = http.StatusCreated
	}
	return out, nil
}

func describeWebhook(w *webhook.Webhook) webhookReply {
	stamp := func(t time.Time) time.Time { return t.UTC().Truncate(time.Millisecond) }
	return webhookReply{
		Name:        w.Name,
		URL:         w.ShownURL(),
		Stream:      w.Stream,
		Events:      w.Patterns(),
		BatchSize:   w.BatchSize,
		Format:      w.Format,
		Interval:    w.IntervalSeconds,
		CreatedAt:   stamp(w.CreatedAt),
		State:       w.State(),
		Cursor:      w.Cursor,
		Delivered:   w.Delivered,
		DeliveredAt: stamp(w.DeliveredAt),
		Failures:    w.Failures,
		Error:       w.Error,
		RetryAt:     stamp(w.RetryAt),
	}
}
