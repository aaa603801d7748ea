package api

import (
	"context"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/millrace/millrace/internal/api/route"
	"github.com/millrace/millrace/internal/api/router"
	"github.com/millrace/millrace/internal/auth"
	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/notification"
	"github.com/millrace/millrace/internal/timeline"
	"github.com/millrace/millrace/post"
)

const notificationsPath = userPath + "/notifications"

// The three types below describe what the lists write.

type notificationPage struct {
	Items  []notificationItem `json:"items" doc:"Newest first, by each group's newest act."`
	Unread int                `json:"unread" doc:"How many groups of the whole list are unread, up to 1,000."`
	Newest string             `json:"newest" doc:"Send it as after to get what is newer, or mark all up to it as read."`
	Next   string             `json:"next,omitempty" doc:"Send it as cursor to read on in the same direction. Absent only at the true end."`
}

type notificationItem struct {
	ID         string        `json:"id" doc:"The group's id, which never changes."`
	Cursor     string        `json:"cursor" doc:"The place of its newest act."`
	Type       string        `json:"type" enum:"reaction,repost,follow,reply,quote,mention,follow_request,follow_accepted" doc:"What happened."`
	Kind       string        `json:"kind,omitempty" example:"like" doc:"For a reaction."`
	CreatedAt  time.Time     `json:"created_at" doc:"When its newest act came."`
	Actors     []post.Author `json:"actors" doc:"The newest three."`
	ActorCount int           `json:"actor_count" doc:"How many actors the group has."`
	Read       bool          `json:"read" doc:"Its newest act has been marked as read."`
	Post       *post.Post    `json:"post,omitempty" doc:"The user's own for a reaction or a repost; the actor's for a reply, a quote or a mention."`
	Counts     *itemCounts   `json:"counts,omitempty" doc:"The post's."`
	Viewer     *itemViewer   `json:"viewer,omitempty" doc:"What the user has done to the post."`
	Parent     *itemPost     `json:"parent,omitempty" doc:"The post that it replies to, as it is now."`
	Quoted     *itemPost     `json:"quoted,omitempty" doc:"The post that it quotes, as it is now."`
}

type actorPage struct {
	Items []post.Author `json:"items" doc:"Newest first."`
	Next  string        `json:"next,omitempty" doc:"Absent on the last page."`
}

type markRequest struct {
	Cursor string `json:"cursor" doc:"A page's newest, or a notification's cursor."`
}

type markReply struct {
	Cursor string `json:"cursor" doc:"All up to here is read. It never moves back."`
	Unread int    `json:"unread" doc:"The badge now."`
}

// NotificationRoutes adds the routes that list notifications and mark them as read.
func NotificationRoutes(s *Server) {
	allowed := route.Scopes(auth.Timelines)

	op := route.Operation("list-notifications", "GET "+notificationsPath, "List a user's notifications, with the badge")
	types := route.Param("query", "type", huma.TypeString,
		"Only these types, separated by commas. The badge then counts only those.")
	op.Parameters = slices.Concat([]*huma.Param{userParam(), types}, pagingParams())
	op.Responses = map[string]*huma.Response{"200": route.JSONReply("A page.", router.SchemaOf[notificationPage](s.Router))}
	s.HandleRaw(route.Route{Operation: op, Scopes: allowed, Token: route.ReadsOwn}, s.listNotifications)

	op = route.Operation("list-notification-actors", "GET "+notificationsPath+"/{id}/actors",
		"List all the actors of a notification")
	id := route.Param("path", "id", huma.TypeString, "The notification's id.")
	op.Parameters = slices.Concat([]*huma.Param{userParam(), id}, pagingParams())
	op.Responses = map[string]*huma.Response{"200": route.JSONReply("A page.", router.SchemaOf[actorPage](s.Router))}
	s.HandleRaw(route.Route{Operation: op, Scopes: allowed, Token: route.ReadsOwn}, s.listActors)

	op = route.Operation("mark-notifications-read", "POST "+notificationsPath+"/read", "Mark notifications as read")
	op.Description = "All up to the cursor. What came later stays unread, and a repeat changes nothing."
	rt := route.Route{Operation: op, Scopes: allowed, Token: route.WritesOwn, BodyLimit: route.SmallBody}
	router.Handle(s.Router, rt, s.markAsRead)

	s.AddUserExport(s.exportNotifications)
}

func (s *Server) exportNotifications(ctx context.Context, authors []string, out *UserLines) error {
	if err := s.Notifications.Stage.SyncAll(ctx); err != nil {
		return err
	}
	for span := (eventlog.Span{Before: eventlog.MaxKey}); ; {
		page, err := s.Notifications.Read(ctx, authors[0], nil, span, timeline.MaxLimit)
		if err != nil {
			return err
		}
		for i := range page.Items {
			if err := out.WriteJSON("notification", s.appendNotification(nil, &page.Items[i])); err != nil {
				return err
			}
		}
		switch {
		case page.Next != 0:
			span.Before = page.Next
		case page.ReadUpTo == 0:
			return nil
		default:
			return WriteUserLine(out, "notifications_read", map[string]time.Time{"until": page.ReadUpTo.Time()})
		}
	}
}

func (s *Server) listNotifications(w http.ResponseWriter, r *http.Request) error {
	user, err := s.livingUser(r)
	if err != nil {
		return err
	}
	query := r.URL.Query()
	types, err := notificationTypes(query.Get("type"))
	if err != nil {
		return err
	}
	span, limit, err := s.openPage(r, query, defaultLimit)
	if err != nil {
		return err
	}
	page, err := s.Notifications.Read(r.Context(), user, types, span, limit)
	if err != nil {
		return err
	}
	reply := s.newPageWriter(w)
	out := s.appendNotifications(append(reply.out, `{"items":`...), page.Items)
	out = strconv.AppendInt(append(out, `,"unread":`...), int64(page.Unread), 10)
	out = input.AppendString(append(out, `,"newest":`...), s.listCursor(page.Newest, backward))
	if page.Next != 0 {
		out = input.AppendString(append(out, `,"next":`...), s.listCursor(page.Next, directionOf(span)))
	}
	reply.out = append(out, '}')
	reply.finish()
	return nil
}

func notificationTypes(list string) (types []notification.Type, err error) {
	for name := range strings.FieldsFuncSeq(list, func(r rune) bool { return r == ',' || r == ' ' }) {
		t := notification.Type(name)
		if !slices.Contains(notification.Types(), t) {
			return nil, fault.New(fault.Invalid, "invalid_request", "%.40q is no type of notification. The types are %v.",
				name, notification.Types())
		}
		types = append(types, t)
	}
	return types, nil
}

func (s *Server) appendNotifications(dst []byte, list []notification.Notification) []byte {
	dst = append(dst, '[')
	for i := range list {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = s.appendNotification(dst, &list[i])
	}
	return append(dst, ']')
}

// appendNotification appends a notificationItem.
func (s *Server) appendNotification(dst []byte, n *notification.Notification) []byte {
	dst = input.AppendString(append(dst, `{"id":`...), n.ID())
	dst = input.AppendString(append(dst, `,"cursor":`...), s.listCursor(n.Key, backward))
	dst = input.AppendString(append(dst, `,"type":`...), string(n.Type))
	if n.Kind != "" {
		dst = input.AppendString(append(dst, `,"kind":`...), n.Kind)
	}
	dst = input.AppendString(append(dst, `,"created_at":`...), n.Time().Format(time.RFC3339Nano))
	dst = append(append(dst, `,"actors":[`...), strings.Join(n.Actors, ",")...)
	dst = strconv.AppendInt(append(dst, `],"actor_count":`...), int64(n.ActorCount), 10)
	dst = strconv.AppendBool(append(dst, `,"read":`...), n.Read)
	if n.Item != nil {
		// The item's fields go among the notification's own.
		start := len(dst)
		dst = s.appendOpenItem(dst, n.Item, "")
		dst[start] = ','
	}
	return append(dst, '}')
}

func (s *Server) listActors(w http.ResponseWriter, r *http.Request) error {
	user, err := s.livingUser(r)
	if err != nil {
		return err
	}
	group, err := notification.ParseID(r.PathValue("id"))
	if err != nil {
		return err
	}
	span, limit, err := s.openPage(r, r.URL.Query(), defaultLimit)
	if err != nil {
		return err
	}
	profiles, next, err := s.Notifications.Actors(r.Context(), user, group, span, limit)
	if err != nil {
		return err
	}
	reply := s.newPageWriter(w)
	out := append(reply.out, `{"items":[`+strings.Join(profiles, ",")+`]`...)
	if next != 0 {
		out = input.AppendString(append(out, `,"next":`...), s.listCursor(next, directionOf(span)))
	}
	reply.out = append(out, '}')
	reply.finish()
	return nil
}

func (s *Server) markAsRead(ctx context.Context, in *struct {
	UserID
	Body markRequest
}) (*reply[markReply], error) {
	if err := route.CheckID(in.User); err != nil {
		return nil, err
	}
	if err := s.Users.CheckNotErased(ctx, in.User); err != nil {
		return nil, err
	}
	key, _, err := s.parseListCursor(in.Body.Cursor)
	if err != nil {
		return nil, err
	}
	badge, err := s.Notifications.MarkAsRead(ctx, in.User, key)
	return &reply[markReply]{markReply{s.listCursor(badge.ReadUpTo, backward), badge.Unread}}, err
}
