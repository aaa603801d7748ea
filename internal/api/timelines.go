package api

import (
	"net/http"
	"net/url"
	"slices"
	"strconv"

	"github.com/danielgtaylor/huma/v2"

	"github.com/millrace/millrace/internal/api/middleware"
	"github.com/millrace/millrace/internal/api/route"
	"github.com/millrace/millrace/internal/api/router"
	"github.com/millrace/millrace/internal/auth"
	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/internal/timeline"
)

const userPath = "/v1/users/{user}"

// timelinePage describes what serveList writes.
type timelinePage struct {
	Items   []timelineItem `json:"items" doc:"Newest first, or with rank the best first."`
	Next    string         `json:"next,omitempty" doc:"Send it as cursor to read on in the same direction. Absent only at the true end."`
	Newest  string         `json:"newest" doc:"Send it as after to get what is newer than this page."`
	Private *bool          `json:"private,omitempty" doc:"For a feed: whether the posts that name it are only for its followers."`
	Pinned  []string       `json:"pinned,omitempty" doc:"For a feed: the ids of its pinned posts that the viewer may see."`
}

func userParam() *huma.Param {
	return route.Param("path", "user", huma.TypeString, "The user's id, percent-encoded.")
}

func (s *Server) addTimelineRoutes() {
	viewer := viewerParam()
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
	s.addThreadRoutes()
	s.addHiddenRoutes()
}

// listRoute declares a route that serves pages of posts. The first of its own parameters is the one in its path.
func (s *Server) listRoute(id, path, summary string, own ...*huma.Param) route.Route {
	op := route.Operation(id, "GET "+path, summary)
	format := route.Param("query", "format", huma.TypeString, "native (the default), atom, rss or jsonfeed.")
	rank := route.Param("query", "rank", huma.TypeString,
		"top, or a ranking of your own: the best 200 of the newest 1,000 posts, in place of the order of time.")
	op.Parameters = slices.Concat(own, pagingParams(), []*huma.Param{format, rank})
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

func (s *Server) serveList(w http.ResponseWriter, r *http.Request, query url.Values, list timeline.List) error {
	return s.servePages(w, r, query, pageSource{List: list})
}

func (s *Server) servePages(w http.ResponseWriter, r *http.Request, query url.Values, list pageSource) error {
	if name := query.Get("format"); name != "" && name != "native" {
		return s.syndicate(w, r, query, list)
	}
	span, limit, err := s.openSource(r, query, &list, defaultLimit)
	if err != nil {
		return err
	}
	pinned, err := s.shownPins(r.Context(), list.List)
	if err != nil {
		return err
	}
	return s.readPage(r, list, span, limit, func(page *timeline.Page) error {
		w.Header()["Millrace-Tier"] = []string{page.Tier.String()}
		p := s.newPageWriter(w)
		p.text(`{"items":`)
		p.items(page.Items)
		if list.Feed != "" && list.Feed.Kind() == poststore.Named {
			p.text(`,"private":`)
			p.out = strconv.AppendBool(p.out, s.Feeds.Get(list.Feed.Name()).Private)
		}
		if len(pinned) > 0 {
			p.text(`,"pinned":[`)
			for _, id := range pinned {
				p.out = append(input.AppendString(p.out, id), ',')
			}
			p.out[len(p.out)-1] = ']'
		}
		if hasNext(page) {
			p.text(`,"next":"`)
			p.out = s.appendNext(p.out, page, span)
			p.text(`"`)
		}
		p.text(`,"newest":"`)
		p.out = s.appendListCursor(p.out, page.Newest, backward)
		p.text(`"}`)
		p.finish()
		return nil
	})
}
