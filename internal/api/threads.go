package api

import (
	"net/http"
	"net/url"
	"reflect"
	"slices"
	"strconv"

	"github.com/danielgtaylor/huma/v2"

	"github.com/millrace/millrace/internal/api/route"
	"github.com/millrace/millrace/internal/api/router"
	"github.com/millrace/millrace/internal/auth"
	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/internal/timeline"
	"github.com/millrace/millrace/post"
)

const defaultDepth = 6

// itemPost describes a post that may not be there to show.
type itemPost struct{}

type unavailablePost struct {
	ID          string `json:"id" doc:"The id of the post that is gone, or that the viewer may not see."`
	Unavailable bool   `json:"unavailable" enum:"true" doc:"The post is deleted, hidden, not for this viewer or not stored."`
}

// Schema implements huma.SchemaProvider.
func (itemPost) Schema(r huma.Registry) *huma.Schema {
	return &huma.Schema{OneOf: []*huma.Schema{
		r.Schema(reflect.TypeFor[post.Post](), true, ""),
		r.Schema(reflect.TypeFor[unavailablePost](), true, ""),
	}}
}

type postItems struct {
	Items []PostItem `json:"items" doc:"In the order of the ids."`
}

// ThreadItem is an item whose post may be gone. It is exported for huma to see it when embedded.
type ThreadItem struct {
	Post itemPost `json:"post" doc:"The post, or only its id if it is gone and has replies."`
	PostItem
}

type threadReply struct {
	ThreadItem
	Replies []threadReply `json:"replies" doc:"The first of its own replies, as far as depth allows."`
	Next    string        `json:"next,omitempty" doc:"If it has more replies: send this as cursor to its own thread."`
}

type threadPage struct {
	Ancestors []ThreadItem  `json:"ancestors" doc:"What it replies to, oldest first; the nearest 100."`
	Item      ThreadItem    `json:"item" doc:"The post that was asked for."`
	Replies   []threadReply `json:"replies" doc:"Its direct replies, in the order that was asked for."`
	Next      string        `json:"next,omitempty" doc:"Send it as cursor for more replies. Absent only at the true end."`
}

func viewerParam() *huma.Param {
	return route.Param("query", "viewer", huma.TypeString, "Show what this user may see. The default is public posts only.")
}

func postIDParam() *huma.Param {
	return route.Param("path", "id", huma.TypeString, "The post's id, percent-encoded.")
}

func (s *Server) addThreadRoutes() {
	read := func(op huma.Operation) route.Route {
		return route.Route{Operation: op, Scopes: route.Scopes(auth.Timelines), Token: route.ReadsAsViewer}
	}

	ids := route.Param("query", "id", huma.TypeArray, "A post's id. Give it once for each, up to 200 times.")
	ids.Required = true
	ids.Explode = new(true)
	ids.Schema.Items = &huma.Schema{Type: huma.TypeString}
	op := route.Operation("get-items", "GET /v1/posts", "Read posts with their counts")
	op.Description = "A post that is gone, or that the viewer may not see, is left out."
	op.Parameters = []*huma.Param{ids, viewerParam(), waitParam()}
	op.Responses = map[string]*huma.Response{"200": route.JSONReply("The items.", router.SchemaOf[postItems](s.Router))}
	s.HandleRaw(read(op), s.getItems)

	order := route.Param("query", "order", huma.TypeString, "Of the replies at each level. The default is oldest.")
	order.Schema.Enum = []any{"oldest", "newest", "top"}
	op = route.Operation("read-thread", "GET /v1/posts/{id}/thread", "Read the conversation around a post")
	op.Description = "A post that is gone keeps its place if it has replies."
	op.Parameters = []*huma.Param{
		postIDParam(), viewerParam(), order,
		route.Param("query", "depth", huma.TypeInteger, "How many levels of replies to give, 0 to 20. The default is 6."),
		route.Param("query", "limit", huma.TypeInteger, "The most replies to each post, 1 to 200. The default is 20."),
		route.Param("query", "cursor", huma.TypeString, "The next of the page before, or of this post in another thread."),
		waitParam(),
	}
	op.Responses = map[string]*huma.Response{"200": route.JSONReply("The thread.", router.SchemaOf[threadPage](s.Router))}
	s.HandleRaw(read(op), withPostID(s.readThread))

	for _, kind := range []poststore.ActKind{poststore.Repost, poststore.Quote} {
		name := kind.String() + "s"
		list := s.listRoute("read-"+name, "/v1/posts/{id}/"+name, "Read a post's "+name, postIDParam(), viewerParam())
		list.Token = route.ReadsAsViewer
		s.HandleRaw(list, withPostID(func(w http.ResponseWriter, r *http.Request, id string) error {
			return s.readActs(w, r, kind, id)
		}))
	}
}

func (s *Server) getItems(w http.ResponseWriter, r *http.Request) error {
	query := r.URL.Query()
	ids := query["id"]
	if len(ids) == 0 || len(ids) > timeline.MaxLimit {
		return fault.New(fault.Invalid, "invalid_request", "Name from 1 to %d posts, as in ?id=a&id=b.", timeline.MaxLimit)
	}
	viewer := query.Get("viewer")
	if err := route.CheckID(append(ids, viewer)...); err != nil {
		return err
	}
	if err := s.waitIfAsked(r, query); err != nil {
		return err
	}
	items, err := s.Timelines.Items(r.Context(), viewer, ids)
	if err != nil {
		return err
	}
	out := s.newPageWriter(w)
	out.text(`{"items":`)
	out.items(items)
	out.text("}")
	out.finish()
	return nil
}

func (s *Server) readActs(w http.ResponseWriter, r *http.Request, kind poststore.ActKind, id string) error {
	query := r.URL.Query()
	viewer := query.Get("viewer")
	if err := route.CheckID(viewer); err != nil {
		return err
	}
	if err := s.waitIfAsked(r, query); err != nil {
		return err
	}
	if err := s.Timelines.CheckTarget(r.Context(), viewer, id); err != nil {
		return err
	}
	return s.serveList(w, r, query, timeline.List{Feed: poststore.ActFeed(kind, id), Viewer: viewer})
}

func (s *Server) readThread(w http.ResponseWriter, r *http.Request, id string) error {
	query := r.URL.Query()
	q, err := s.threadQuery(id, query)
	if err != nil {
		return err
	}
	if err := s.waitIfAsked(r, query); err != nil {
		return err
	}
	thread, err := s.Timelines.Thread(r.Context(), q)
	if err != nil {
		return err
	}
	out := s.newPageWriter(w)
	out.text(`{"ancestors":`)
	out.items(thread.Ancestors)
	out.text(`,"item":`)
	out.openItem(0, &thread.Item)
	out.text("}")
	out.replies(&thread.Node)
	out.text("}")
	out.finish()
	return nil
}

// replies appends a node's fields "replies" and "next".
func (p *pageWriter) replies(node *timeline.Node) {
	p.text(`,"replies":[`)
	for i := range node.Replies {
		p.openItem(i, &node.Replies[i].Item)
		p.replies(&node.Replies[i])
		p.text("}")
	}
	p.text("]")
	if node.Next != nil {
		p.text(`,"next":"`)
		p.out = p.server.appendLongCursor(p.out, node.Next.LastKey(), threadMark, node.Next.Append(nil))
		p.text(`"`)
	}
}

func (s *Server) threadQuery(id string, query url.Values) (q timeline.ThreadQuery, err error) {
	q = timeline.ThreadQuery{ID: id, Viewer: query.Get("viewer"), Depth: defaultDepth}
	if err := route.CheckID(q.Viewer); err != nil {
		return q, err
	}
	if q.Limit, err = limitOf(query, defaultLimit); err != nil {
		return q, err
	}
	if text := query.Get("depth"); text != "" {
		if q.Depth, err = strconv.Atoi(text); err != nil || q.Depth < 0 || q.Depth > timeline.MaxDepth {
			return q, fault.New(fault.Invalid, "invalid_request",
				"Write depth as a whole number from 0 to %d. Deeper replies are in the threads of those above them.",
				timeline.MaxDepth)
		}
	}
	name := query.Get("order")
	order := slices.Index([]string{timeline.Oldest: "oldest", timeline.Newest: "newest", timeline.Top: "top"}, name)
	if order < 0 && name != "" {
		return q, fault.New(fault.Invalid, "invalid_request", "There is no order %s. Use oldest, newest or top.",
			input.Quote(name))
	}
	q.From.Order = timeline.ReplyOrder(max(order, 0))
	cursor := query.Get("cursor")
	if cursor == "" {
		return q, nil
	}
	data, err := s.parseLongCursor(cursor, threadMark)
	if err != nil {
		return q, err
	}
	from, ok := timeline.ParseReplyCursor(data)
	if !ok || name != "" && from.Order != q.From.Order {
		return q, errInvalidNext()
	}
	q.From = from
	return q, nil
}
