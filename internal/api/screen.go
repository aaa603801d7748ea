package api

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/millrace/millrace/internal/api/route"
	"github.com/millrace/millrace/internal/api/router"
	"github.com/millrace/millrace/internal/api/sink"
	"github.com/millrace/millrace/internal/auth"
	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/internal/codec/native"
	"github.com/millrace/millrace/internal/screen"
	"github.com/millrace/millrace/internal/stream/delivery"
)

// screenEvent describes what appendScreenEvent writes.
type screenEvent struct {
	Cursor        string             `json:"cursor" doc:"Send it as cursor to resume after this event."`
	Type          string             `json:"type" enum:"ready,item,edit,delete,counts,notification,notification_removed,read,reset,checkpoint,error" doc:"The kind of event. Ignore those that you do not know."`
	ID            string             `json:"id,omitempty" doc:"The post's, for edit, delete and counts. The notification's, for notification_removed."`
	Item          *timelineItem      `json:"item,omitempty" doc:"For item. For edit it has no cursor and no reasons."`
	Counts        *itemCounts        `json:"counts,omitempty" doc:"For counts."`
	Viewer        *itemViewer        `json:"viewer,omitempty" doc:"For counts."`
	Notification  *notificationItem  `json:"notification,omitempty" doc:"For notification: a new group, or one to replace that with its id."`
	Notifications []notificationItem `json:"notifications,omitempty" doc:"For ready, on resuming: the newest 20. Any other that was among them has gone."`
	Unread        *int               `json:"unread,omitempty" doc:"The badge. For ready, read, notification and notification_removed."`
	Read          string             `json:"read,omitempty" doc:"With unread: the notifications' cursor up to which all are read."`
	Code          string             `json:"code,omitempty" doc:"For error, which ends the connection."`
	Detail        string             `json:"detail,omitempty" doc:"For error."`
}

// ScreenRoutes adds the route that keeps a user's screen up to date.
func ScreenRoutes(s *Server) {
	op := route.Operation("follow-screen", "GET "+userPath+"/events", "Follow a user's screen live")
	op.Description = "New items of the home timeline; edits, deletes and counts of its newest 200; and notifications. " +
		"Server-sent events; JSON lines if Accept asks for them; one message an event after a WebSocket upgrade."
	posts := route.Param("query", "post", huma.TypeArray, "Up to 200 more posts to get edits, deletes and counts of.")
	posts.Schema.Items = &huma.Schema{Type: huma.TypeString}
	posts.Explode = new(true)
	op.Parameters = []*huma.Param{
		userParam(),
		route.Param("query", "cursor", huma.TypeString,
			"An event's cursor, or the newest of a page, to resume after. The default is now."),
		posts,
		waitParam(),
		route.Param("header", "Last-Event-ID", huma.TypeString, "Takes the place of cursor when an EventSource reconnects."),
	}
	events := &huma.Response{
		Description: "Events, in order.",
		Content:     route.Content(sink.SSEType, router.SchemaOf[screenEvent](s.Router)),
	}
	events.Content[sink.LinesType] = events.Content[sink.SSEType]
	op.Responses = map[string]*huma.Response{"200": events, "101": {Description: "A WebSocket."}}
	s.HandleRaw(route.Route{Operation: op, Scopes: route.Scopes(auth.Timelines), Token: route.ReadsOwn}, s.followScreen)
}

func (s *Server) followScreen(w http.ResponseWriter, r *http.Request) error {
	request, err := s.parseScreenRequest(r)
	if err != nil {
		return err
	}
	ctx, end := s.Sessions.Begin(r.Context())
	defer end()
	opened, err := s.Screens.Open(ctx, request)
	if err != nil {
		return err
	}
	reader := screenReader{opened, s}
	w.Header().Set("Millrace-Cursor", string(reader.Cursor()))
	const name = "a user's screen"
	if strings.EqualFold(r.Header.Get("Upgrade"), "websocket") {
		s.sender().OverWebSocket(ctx, w, r, name, reader)
		return nil
	}
	if !strings.Contains(r.Header.Get("Accept"), sink.LinesType) {
		r.Header.Set("Accept", sink.SSEType)
	}
	s.sender().OverHTTP(w, r, name, reader, true)
	return nil
}

func (s *Server) parseScreenRequest(r *http.Request) (request screen.Request, err error) {
	if request.User, err = s.livingUser(r); err != nil {
		return request, err
	}
	query := r.URL.Query()
	request.Posts = slices.Compact(slices.Sorted(slices.Values(query["post"])))
	request.Posts = slices.DeleteFunc(request.Posts, func(id string) bool { return id == "" })
	if len(request.Posts) > screen.MaxPosts {
		return request, fault.New(fault.Invalid, "invalid_request", "A screen may name at most %d posts.", screen.MaxPosts)
	}
	if err := route.CheckID(request.Posts...); err != nil {
		return request, err
	}
	if cursor := cmp.Or(r.Header.Get("Last-Event-ID"), query.Get("cursor")); cursor != "" {
		request.Resumes = true
		if request.After, _, err = s.parseListCursor(cursor); err != nil {
			return request, err
		}
	}
	return request, s.waitIfAsked(r, query)
}

// screenReader implements sink.Reader.
type screenReader struct {
	*screen.Screen
	server *Server
}

func (r screenReader) Cursor() []byte {
	return r.server.appendListCursor(nil, r.Screen.Cursor(), backward)
}

// Run ends, as a stream does, with an error event if a retry cannot help.
func (r screenReader) Run(ctx context.Context, out delivery.Sink) error {
	err := r.Screen.Run(ctx, func(events []screen.Event) error {
		for i := range events {
			cursor := r.server.appendListCursor(nil, events[i].Cursor, backward)
			add := func(dst []byte) []byte { return r.server.appendScreenEvent(dst, cursor, &events[i]) }
			if err := out.Send(cursor, add); err != nil {
				return err
			}
		}
		return out.Flush()
	})
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	if refusal, refused := errors.AsType[*fault.Error](err); refused && refusal.Kind != fault.Unavailable {
		cursor := r.Cursor()
		add := func(dst []byte) []byte { return native.AppendError(dst, cursor, refusal.Code, refusal.Detail) }
		_ = cmp.Or(out.Send(cursor, add), out.Flush()) // the client has gone
	}
	return err
}

func (s *Server) appendScreenEvent(dst, cursor []byte, e *screen.Event) []byte {
	dst = append(append(dst, `{"cursor":"`...), cursor...)
	dst = input.AppendString(append(dst, `","type":`...), string(e.Type))
	if e.ID != "" {
		dst = input.AppendString(append(dst, `,"id":`...), e.ID)
	}
	switch {
	case e.Type == screen.Counts:
		dst = append(append(dst, `,"counts":`...), e.Item.Counts.JSON...)
		dst = appendViewer(append(dst, `,"viewer":`...), e.Item)
	case e.Item != nil:
		dst = s.appendItem(append(dst, `,"item":`...), e.Item, "")
	case e.Type == screen.Notification:
		dst = s.appendNotification(append(dst, `,"notification":`...), &e.Notifications[0])
	case e.Notifications != nil:
		dst = s.appendNotifications(append(dst, `,"notifications":`...), e.Notifications)
	}
	if e.Badge != nil {
		dst = strconv.AppendInt(append(dst, `,"unread":`...), int64(e.Badge.Unread), 10)
		dst = input.AppendString(append(dst, `,"read":`...), s.listCursor(e.Badge.ReadUpTo, backward))
	}
	return append(dst, '}')
}
