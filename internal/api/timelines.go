package api

import (
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"sync"

	"github.com/danielgtaylor/huma/v2"

	"github.com/millrace/millrace/internal/api/middleware"
	"github.com/millrace/millrace/internal/api/route"
	"github.com/millrace/millrace/internal/api/router"
	"github.com/millrace/millrace/internal/auth"
	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/internal/search"
	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/internal/timeline"
	"github.com/millrace/millrace/post"
)

const userPath = "/v1/users/{user}"

// The three types below describe what serveList writes.

type timelinePage struct {
	Items   []timelineItem `json:"items" doc:"Newest first."`
	Next    string         `json:"next,omitempty" doc:"Send it as cursor to read on in the same direction. Absent only at the true end."`
	Newest  string         `json:"newest" doc:"Send it as after to get what is newer than this page."`
	Private *bool          `json:"private,omitempty" doc:"For a feed: whether the posts that name it are only for its followers."`
}

type timelineItem struct {
	Cursor      string           `json:"cursor"`
	Post        post.Post        `json:"post" doc:"For a repost, the post that was reposted."`
	Reasons     []timelineReason `json:"reasons" doc:"Each way in which the post reached this list, oldest first; at most 100."`
	Highlights  []post.Highlight `json:"highlights,omitempty" doc:"For a search with highlight=true: where the rule matched. start and end count code points."`
	Unavailable bool             `json:"unavailable,omitempty" doc:"The archive could not be read, so the post has only its id and author."`
}

type timelineReason struct {
	Type   string `json:"type" doc:"author, repost, feed or mention."`
	User   string `json:"user,omitempty" doc:"Who wrote or reposted it."`
	Repost string `json:"repost,omitempty" doc:"The repost's own id. Delete that post to undo it."`
	Feed   string `json:"feed,omitempty" doc:"The feed that brought it."`
}

func userParam() *huma.Param {
	return route.Param("path", "user", huma.TypeString, "The user's id, percent-encoded.")
}

func (s *Server) addTimelineRoutes() {
	viewer := route.Param("query", "viewer", huma.TypeString,
		"Show what this user may see. The default is public posts only.")
	secret := route.Param("query", "secret", huma.TypeString, "The feed's secret, in place of a key.")

	home := s.listRoute("read-home", userPath+"/timeline", "Read a user's home timeline", userParam())
	home.ForUser = true
	home.Token = route.ReadsOwn
	s.HandleRaw(home, s.readHome)

	mentions := s.listRoute("read-mentions", userPath+"/mentions", "Read the posts that mention a user", userParam())
	mentions.ForUser = true
	mentions.Token = route.ReadsOwn
	s.HandleRaw(mentions, s.readMentions)

	posts := s.listRoute("read-user-posts", userPath+"/posts", "Read what a user wrote and reposted",
		userParam(), viewer, secret)
	posts.ForUser = true
	posts.Token = route.ReadsAsViewer
	posts.SecretOf = func(r *http.Request) (poststore.Feed, error) {
		user, err := s.livingUser(r)
		return poststore.UserFeed(user), err
	}
	s.addPublicList(posts)

	name := route.Param("path", "id", huma.TypeString, "The feed's name, percent-encoded.")
	feed := s.listRoute("read-feed", feedPath, "Read a feed", name, viewer, secret)
	feed.ForFeedKey = true
	feed.Token = route.ReadsAsViewer
	feed.SecretOf = func(r *http.Request) (poststore.Feed, error) {
		name, err := route.PathID(r, "id")
		return poststore.NamedFeed(name), err
	}
	s.addPublicList(feed)

	s.addLiveRoute()
}

// listRoute declares a route that serves pages of posts. The first of its own parameters is the one in its path.
func (s *Server) listRoute(id, path, summary string, own ...*huma.Param) route.Route {
	op := route.Operation(id, "GET "+path, summary)
	format := route.Param("query", "format", huma.TypeString, "native (the default), atom, rss or jsonfeed.")
	op.Parameters = slices.Concat(own, pagingParams(), []*huma.Param{format})
	op.Responses = map[string]*huma.Response{"200": route.JSONReply("A page.", router.SchemaOf[timelinePage](s.Router))}
	return route.Route{Operation: op, Scopes: route.Scopes(auth.Timelines)}
}

func (s *Server) readHome(w http.ResponseWriter, r *http.Request) error {
	user, err := s.livingUser(r)
	if err != nil {
		return err
	}
	return s.serveList(w, r, r.URL.Query(), timeline.List{Viewer: user})
}

func (s *Server) readMentions(w http.ResponseWriter, r *http.Request) error {
	user, err := s.livingUser(r)
	if err != nil {
		return err
	}
	return s.serveList(w, r, r.URL.Query(), timeline.List{Feed: poststore.MentionFeed(user), Viewer: user})
}

// addPublicList adds a list that can be read with no viewer, and the routes that give it a secret URL.
func (s *Server) addPublicList(rt route.Route) {
	s.HandleRaw(rt, func(w http.ResponseWriter, r *http.Request) error {
		feed, err := rt.SecretOf(r)
		if err != nil {
			return err
		}
		if feed.Kind() == poststore.Named {
			if err := s.checkMayReadFeed(r.Context(), feed.Name()); err != nil {
				return err
			}
		}
		query := r.URL.Query()
		key := middleware.KeyOf(r.Context())
		viewer := key.User
		if viewer == "" && key != middleware.FeedReader {
			viewer = query.Get("viewer")
		}
		if err := route.CheckID(viewer); err != nil {
			return err
		}
		return s.serveList(w, r, query, timeline.List{Feed: feed, Viewer: viewer})
	})
	s.addSecretRoutes(rt)
}

// livingUser returns the user in a request's path, and refuses one who was erased.
func (s *Server) livingUser(r *http.Request) (string, error) {
	user, err := route.PathID(r, "user")
	if err == nil {
		err = s.Users.CheckNotErased(r.Context(), user)
	}
	return user, err
}

// A page is buffered whole, and sent with its length, unless it is larger than pageBytes.
const pageBytes = 256 << 10

var pageBuffers = sync.Pool{New: func() any { return new([]byte) }}

func (s *Server) serveList(w http.ResponseWriter, r *http.Request, query url.Values, list timeline.List) error {
	return s.servePages(w, r, query, pageSource{List: list})
}

// pageSource is a list, or a search if that is set. The list then has only its viewer.
type pageSource struct {
	timeline.List
	search *search.Query
}

func (s *Server) servePages(w http.ResponseWriter, r *http.Request, query url.Values, list pageSource) error {
	if name := query.Get("format"); name != "" && name != "native" {
		return s.syndicate(w, r, query, list)
	}
	span, limit, err := s.openPage(r, query, defaultLimit)
	if err != nil {
		return err
	}
	return s.readPage(r, list, span, limit, func(page *timeline.Page) error {
		buffer := pageBuffers.Get().(*[]byte)
		header := w.Header()
		header["Content-Type"] = []string{"application/json"}
		header["Cache-Control"] = []string{"no-store"}
		header["Millrace-Tier"] = []string{page.Tier.String()}
		out := append((*buffer)[:0], `{"items":[`...)
		whole := true
		for i := range page.Items {
			if i > 0 {
				out = append(out, ',')
			}
			out = s.appendItem(out, &page.Items[i], "")
			if len(out) > pageBytes {
				_, _ = w.Write(out) // the client has gone
				out = out[:0]
				whole = false
			}
		}
		out = append(out, ']')
		if list.Feed != "" && list.Feed.Kind() == poststore.Named {
			out = strconv.AppendBool(append(out, `,"private":`...), s.Feeds.Get(list.Feed.Name()).Private)
		}
		if page.Next != 0 {
			out = append(out, `,"next":"`...)
			out = s.appendListCursor(out, page.Next, directionOf(span))
			out = append(out, '"')
		}
		out = append(out, `,"newest":"`...)
		out = s.appendListCursor(out, page.Newest, backward)
		out = append(out, "\"}\n"...)
		if whole {
			header["Content-Length"] = []string{strconv.Itoa(len(out))}
		}
		_, _ = w.Write(out)
		if cap(out) <= 2*pageBytes {
			*buffer = out
			pageBuffers.Put(buffer)
		}
		return nil
	})
}

// appendItem appends a timelineItem, with more fields after its cursor.
func (s *Server) appendItem(dst []byte, item *timeline.Item, more string) []byte {
	dst = append(dst, `{"cursor":"`...)
	dst = s.appendListCursor(dst, item.Key, backward)
	dst = append(dst, '"')
	dst = append(dst, more...)
	dst = append(dst, `,"post":`...)
	dst = append(dst, item.Post...)
	dst = append(dst, item.Highlights...)
	dst = append(dst, `,"reasons":[`...)
	for i, reason := range item.Reasons {
		if i > 0 {
			dst = append(dst, ',')
		}
		switch kind := reason.Feed.Kind(); {
		case reason.RepostID != "":
			dst = input.AppendString(append(dst, `{"type":"repost","user":`...), reason.Reposter)
			dst = input.AppendString(append(dst, `,"repost":`...), reason.RepostID)
		case kind == poststore.OfUser:
			dst = input.AppendString(append(dst, `{"type":"author","user":`...), reason.Feed.Name())
		case kind == poststore.Named:
			dst = append(dst, `{"type":"feed"`...)
		default:
			dst = append(dst, `{"type":"mention"`...)
		}
		if reason.Feed.Kind() == poststore.Named {
			dst = input.AppendString(append(dst, `,"feed":`...), reason.Feed.Name())
		}
		dst = append(dst, '}')
	}
	if item.Unavailable {
		return append(dst, `],"unavailable":true}`...)
	}
	return append(dst, "]}"...)
}
