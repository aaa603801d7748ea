package api

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"

	"github.com/danielgtaylor/huma/v2"

	"github.com/millrace/millrace/internal/api/middleware"
	"github.com/millrace/millrace/internal/api/openapi"
	"github.com/millrace/millrace/internal/api/route"
	"github.com/millrace/millrace/internal/api/sink"
	"github.com/millrace/millrace/internal/auth"
	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/codec/native"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/timeline"
)

func (s *Server) addLiveRoute() {
	op := route.Operation("follow-home", "GET "+userPath+"/timeline/events", "Follow a user's home timeline live")
	op.Description = `Server-sent events, oldest first: each new item with "type":"post", and checkpoints and ` +
		`errors as on a stream.`
	op.Parameters = []*huma.Param{userParam(),
		route.Param("query", "after", huma.TypeString,
			"The newest of a page, or an event's cursor, to start after. The default is now."),
		route.Param("query", "cursor", huma.TypeString, "Another name for after."),
		route.Param("query", "wait", huma.TypeBoolean, "First wait for everything acknowledged so far."),
		route.Param("header", "Last-Event-ID", huma.TypeString, "Takes the place of after when an EventSource reconnects."),
	}
	op.Responses = map[string]*huma.Response{"200": {
		Description: "Events.",
		Content:     route.Content(sink.SSEType, openapi.Named("TimelineEvent")),
	}}
	rt := route.Route{Operation: op, Scopes: route.Scopes(auth.Timelines), ForUser: true, Token: route.ReadsOwn}
	s.HandleRaw(rt, s.followHome)
}

func (s *Server) followHome(w http.ResponseWriter, r *http.Request) error {
	user, err := s.livingUser(r)
	if err != nil {
		return err
	}
	if err := s.Timelines.CheckRoom(); err != nil {
		return err
	}
	query := r.URL.Query()
	if err := s.waitIfAsked(r, query); err != nil {
		return err
	}
	at, err := s.Timelines.Newest(r.Context())
	if err != nil {
		return err
	}
	if cursor := cmp.Or(r.Header.Get("Last-Event-ID"), query.Get("after"), query.Get("cursor")); cursor != "" {
		if at, _, err = s.parseListCursor(cursor); err != nil {
			return err
		}
	}
	sink.SetHeaders(w.Header(), true)
	if r.Method != http.MethodHead {
		s.Sessions.SendLongLived(w, r, func(ctx context.Context, body middleware.ReplyBody) {
			s.sendHome(ctx, body, user, at)
		})
	}
	return nil
}

func (s *Server) sendHome(ctx context.Context, body middleware.ReplyBody, user string, at eventlog.SortKey) {
	out, stop := sink.NewHTTP(ctx, body, true)
	defer stop()
	checkpoint := func() error {
		cursor := s.appendListCursor(nil, at, backward)
		event := func(dst []byte) []byte { return native.AppendCheckpoint(dst, cursor) }
		return cmp.Or(out.Send(cursor, event), out.Flush())
	}

	if out.Begin(s.appendListCursor(nil, at, backward)) != nil {
		return // the client has gone
	}
	err := s.Timelines.Follow(ctx, user, at, s.Quiet, func(page *timeline.Page) error {
		for i := range slices.Backward(page.Items) {
			item := &page.Items[i]
			event := func(dst []byte) []byte { return s.appendItem(dst, item, `,"type":"post"`) }
			if err := out.Send(s.appendListCursor(nil, item.Key, backward), event); err != nil {
				return err
			}
		}
		at = page.Newest
		if len(page.Items) == 0 {
			return checkpoint()
		}
		return out.Flush()
	})
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	refusal, refused := errors.AsType[*fault.Error](err)
	_, gone := errors.AsType[sink.ClientError](err)
	switch {
	case gone || errors.Is(err, context.Canceled):
		return
	case !refused:
		s.Logger.ErrorContext(ctx, "a live timeline failed", "error", err)
	case refusal.Kind != fault.Unavailable:
		cursor := s.appendListCursor(nil, at, backward)
		event := func(dst []byte) []byte { return native.AppendError(dst, cursor, refusal.Code, refusal.Detail) }
		_ = out.Send(cursor, event) // if this fails, so does the checkpoint
	}
	_ = checkpoint() // the client has gone
}
