// Package xapi serves a stream, its rules, search and counts as X's API does, so that X's clients work unchanged.
package xapi

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/millrace/millrace/internal/api/middleware"
	"github.com/millrace/millrace/internal/api/respond"
	"github.com/millrace/millrace/internal/api/route"
	"github.com/millrace/millrace/internal/api/router"
	"github.com/millrace/millrace/internal/api/sink"
	"github.com/millrace/millrace/internal/auth"
	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/internal/codec/native"
	"github.com/millrace/millrace/internal/codec/output"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/stream"
	"github.com/millrace/millrace/internal/stream/catalog"
	"github.com/millrace/millrace/internal/stream/delivery"
	"github.com/millrace/millrace/post"
)

const (
	xStreamPath = "/2/tweets/search/stream"
	xProblems   = "https://api.twitter.com/2/problems/"
	// maxBackfill is a day, where X allows five minutes.
	maxBackfill = 24 * 60
)

// API is X's routes, and what they act on.
type API struct {
	Logger   *slog.Logger
	Now      func() time.Time
	Log      *eventlog.Log
	Streams  *catalog.Manager
	Delivery *delivery.Delivery

	router *router.Router
}

// xProblem adds what X's clients look for in a refusal.
type xProblem struct {
	respond.Problem
	ConnectionIssue string `json:"connection_issue"`
}

func xConnectionProblem(status int, code, issue, detail string) *xProblem {
	return &xProblem{respond.Problem{
		Type:   xProblems + "streaming-connection",
		Title:  "ConnectionException",
		Status: status,
		Code:   code,
		Detail: detail,
	}, issue}
}

func xInvalid(detail string) *respond.Problem {
	return &respond.Problem{
		Type:   xProblems + "invalid-request",
		Title:  "Invalid Request",
		Status: http.StatusBadRequest,
		Code:   "invalid_request",
		Detail: detail,
	}
}

// AddRoutes adds the routes under /2.
func (s *API) AddRoutes(r *router.Router) {
	s.router = r
	op := route.Operation("x-read-stream", "GET "+xStreamPath, "Read the key's stream as X's filtered stream")
	op.Description = "JSON lines in X's shape, and an empty line after 10 quiet seconds. " +
		"The key must be tied to one stream."
	op.Parameters = []*huma.Param{
		route.Param("query", "backfill_minutes", huma.TypeInteger, "Start this long ago."),
		route.Param("query", "start_time", huma.TypeString, "Start with the posts that arrived at this time, in RFC 3339."),
		route.Param("query", "end_time", huma.TypeString, "End before the posts that arrived at this time."),
	}
	for _, name := range []string{"expansions", "tweet.fields", "user.fields", "media.fields", "place.fields",
		"poll.fields"} {
		op.Parameters = append(op.Parameters,
			route.Param("query", name, huma.TypeString, "Names, separated by commas. Unknown ones are ignored."))
	}
	op.Responses = map[string]*huma.Response{"200": {
		Description: "Posts, in order.",
		Content:     route.Content(sink.LinesType, &huma.Schema{Type: huma.TypeObject}),
	}}
	s.router.HandleRaw(route.Route{Operation: op, Scopes: route.Scopes(auth.Streams)}, s.readXStream)
	s.addXRuleRoutes()
}

// xStream returns the stream that the request's key is tied to. Its ID is zero, and it has no rules, if it has yet to
// be made.
func (s *API) xStream(ctx context.Context) (*stream.Stream, error) {
	names := middleware.KeyOf(ctx).Streams
	if len(names) != 1 {
		return nil, fault.New(fault.Malformed, "key_not_tied",
			"X's routes name no stream, so they need a key that is tied to exactly one. "+
				"Make it with: millrace keys create NAME --scope streams --stream STREAM")
	}
	found, err := s.Streams.Get(ctx, names[0])
	if refusal, ok := errors.AsType[*fault.Error](err); ok && refusal.Kind == fault.NotFound {
		return &stream.Stream{Name: names[0], Settings: stream.Settings{Kind: stream.Rules}}, nil
	}
	return found, err
}

func (s *API) readXStream(w http.ResponseWriter, r *http.Request) error {
	ctx, done := s.router.Sessions.Begin(r.Context())
	defer done()
	st, err := s.xStream(ctx)
	if err != nil {
		return err
	}
	start, end, err := xWindow(r.URL.Query(), s.Now())
	if err != nil {
		return err
	}
	// A past window needs no rules now, as it was matched by the rules of its time.
	if st.Kind == stream.Rules && (end.IsZero() || st.ID == 0) {
		if rules, err := s.Streams.Rules(ctx, st.ID, "", 1); err != nil {
			return err
		} else if len(rules) == 0 {
			return xConnectionProblem(http.StatusConflict, "no_rules", "RuleConfigurationIssue",
				"The stream has no rules. Add one before connecting.")
		}
	}
	request := delivery.Request{Follow: end.IsZero(), Render: renderForX(output.ParseXFields(r.URL.Query()), end)}
	if !start.IsZero() {
		from, err := s.Log.Since(ctx, start)
		if err != nil {
			return err
		}
		request.Cursor = string(s.Log.AppendCursor(nil, from))
	}
	reader, err := s.Delivery.Open(ctx, st.Name, request)
	if refusal, ok := errors.AsType[*fault.Error](err); ok && refusal.Kind == fault.Busy {
		return xConnectionProblem(http.StatusTooManyRequests, refusal.Code, "TooManyConnections", refusal.Detail)
	} else if err != nil {
		return err
	}
	r.Header.Del("Accept") // X has no server-sent events
	sink.Sender{Sessions: s.router.Sessions, Logger: s.Logger}.OverHTTP(w, r, st.Name, reader, request.Follow)
	return nil
}

// xWindow returns zero times for a stream that starts now, and for one that does not end.
func xWindow(query url.Values, now time.Time) (start, end time.Time, err error) {
	if text := query.Get("backfill_minutes"); text != "" {
		minutes, err := strconv.Atoi(text)
		if err != nil || minutes < 0 || minutes > maxBackfill {
			return start, end, xInvalid("backfill_minutes must be a whole number from 0 to 1440.")
		}
		if minutes > 0 {
			start = now.Add(-time.Duration(minutes) * time.Minute)
		}
	}
	for name, t := range map[string]*time.Time{"start_time": &start, "end_time": &end} {
		if text := query.Get(name); text != "" {
			if *t, err = time.Parse(time.RFC3339, text); err != nil || t.After(now) || t.Unix() < 0 {
				return start, end, xInvalid(name + " must be a time in the past, such as 2026-01-31T09:30:00Z.")
			}
		}
	}
	if !end.IsZero() && (start.IsZero() || !start.Before(end)) {
		return start, end, xInvalid("end_time needs a start_time before it.")
	}
	return start, end, nil
}

func renderForX(fields output.XFields, end time.Time) delivery.Render {
	name := fields.String()
	encode := func(p *post.Post) ([]byte, error) { return output.XPost(p, fields) }
	var start, rules []byte
	line := func(dst []byte) []byte { return output.AppendXLine(dst, start, rules) }
	keepAlive := func(dst []byte) []byte { return dst }
	disconnected := false
	return func(ctx context.Context, e *delivery.Event) (_ func([]byte) []byte, err error) {
		switch {
		case disconnected:
			return nil, nil
		case e.Type == native.ErrorEvent:
			disconnected = true
			return xDisconnect("ForceDisconnect", e.Detail), nil
		case e.Type == native.CheckpointEvent && ctx.Err() != nil:
			const detail = "The server is shutting down. Reconnect with backfill_minutes."
			return xDisconnect("OperationalDisconnect", detail), nil //nolint:nilerr // this is the last line
		case e.Type == native.CheckpointEvent:
			return keepAlive, nil
		case !end.IsZero() && !e.Time().Before(end):
			return nil, sink.ErrEnd
		case e.Post == nil: // X sends deletes on another stream
			return nil, nil
		}
		rules = e.Rules
		start, err = e.Shared(name, encode)
		return line, err
	}
}

func xDisconnect(kind, detail string) func([]byte) []byte {
	return func(dst []byte) []byte {
		dst = append(dst, `{"errors":[{"title":"operational-disconnect","disconnect_type":"`+kind+`","detail":`...)
		return append(output.AppendASCII(dst, input.AppendString(nil, detail)),
			`,"type":"`+xProblems+`operational-disconnect"}]}`...)
	}
}
