package api

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"

	"github.com/danielgtaylor/huma/v2"

	"github.com/millrace/millrace/internal/auth"
	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/codec/native"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/timeline"
)

func (s *Server) addLiveRoute() {
	op := operation("follow-home", "GET "+userPath+"/timeline/events", "Follow a user's home timeline live")
	op.Description = `Server-sent events, oldest first: each new item with "type":"post", and checkpoints and errors as on a stream.`
	op.Parameters = []*huma.Param{userParam(),
		param("query", "after", huma.TypeString,
			"The newest of a page, or an event's cursor, to start after. The default is now."),
		param("header", "Last-Event-ID", huma.TypeString, "Takes the place of after when an EventSource reconnects."),
	}
	op.Responses = map[string]*huma.Response{"200": {
		Description: "Events.",
		Content:     content(sseType, schemaOf[timelineItem](s)),
	}}
	s.handleRaw(route{Operation: op, scopes: scopes(auth.Timelines), forUser: true}, s.followHome)
}

func (s *Server) followHome(w http.ResponseWriter, r *http.Request) error {
	user, err := s.livingUser(r)
	query := r.URL.Query()
	if err = cmp.Or(err, s.Timelines.CheckRoom()); err == nil {
		err = s.waitIfAsked(r, query)
	}
	at := s.Timelines.Newest()
	if cursor := cmp.Or(r.Header.Get("Last-Event-ID"), query.Get("after"), query.Get("cursor")); cursor != "" && err == nil {
		at, _, err = s.parseListCursor(cursor)
	}
	if err != nil {
		return err
	}
	setEventHeaders(w.Header(), true)
	if r.Method != http.MethodHead {
		s.sendEndless(w, r, func(ctx context.Context, body replyBody) { s.sendHome(ctx, body, user, at) })
	}
	return nil
}

func (s *Server) sendHome(ctx context.Context, body replyBody, user string, at eventlog.SortKey) {
	sink, stop := newHTTPSink(ctx, body, true)
	defer stop()
	checkpoint := func() error {
		cursor := s.appendListCursor(nil, at, backward)
		return cmp.Or(sink.Send(cursor, func(dst []byte) []byte { return native.AppendCheckpoint(dst, cursor) }), sink.Flush())
	}

	if sink.begin(s.appendListCursor(nil, at, backward)) != nil {
		return // the client has gone
	}
	err := s.Timelines.Follow(ctx, user, at, s.Quiet, func(page *timeline.Page) error {
		for i := range slices.Backward(page.Items) {
			item := &page.Items[i]
			if err := sink.Send(s.appendListCursor(nil, item.Key, backward), func(dst []byte) []byte {
				return s.appendItem(dst, item, `,"type":"post"`)
			}); err != nil {
				return err
			}
		}
		at = page.Newest
		if len(page.Items) == 0 {
			return checkpoint()
		}
		return sink.Flush()
	})
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	refusal, refused := errors.AsType[*fault.Error](err)
	if _, gone := errors.AsType[clientError](err); gone || errors.Is(err, context.Canceled) {
		return
	} else if !refused {
		s.Logger.ErrorContext(ctx, "a live timeline failed", "error", err)
	} else if cursor := s.appendListCursor(nil, at, backward); refusal.Kind != fault.Unavailable {
		_ = sink.Send(cursor, func(dst []byte) []byte { return native.AppendError(dst, cursor, refusal.Code, refusal.Detail) }) // fails again below
	}
	_ = checkpoint() // the client has gone
}
