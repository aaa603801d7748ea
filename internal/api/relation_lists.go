package api

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/millrace/millrace/internal/api/respond"
	"github.com/millrace/millrace/internal/api/route"
	"github.com/millrace/millrace/internal/api/router"
	"github.com/millrace/millrace/internal/auth"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/graph"
	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/internal/timeline"
	"github.com/millrace/millrace/post"
)

// mostRelationPages bounds how many pages of a list are read to fill one, for a viewer who may see little of it.
const mostRelationPages = 20

type relationItem struct {
	Cursor  string       `json:"cursor" doc:"Its place in the list."`
	Type    string       `json:"type" enum:"user,feed" doc:"Whether the other end is a user or a feed."`
	ID      string       `json:"id" doc:"That user's id, or that feed's name."`
	Since   time.Time    `json:"since" doc:"When the relation began."`
	Reposts *bool        `json:"reposts,omitempty" doc:"For a follow or a request."`
	Replies *bool        `json:"replies,omitempty" doc:"For a follow or a request."`
	Profile *post.Author `json:"profile,omitempty" doc:"In a list, for a user who is not hidden."`
}

type relationPage struct {
	Items []relationItem `json:"items" doc:"Newest first."`
	Next  string         `json:"next,omitempty" doc:"Absent on the last page."`
}

type relationLister func(ctx context.Context, id string, span eventlog.Span, limit int) ([]graph.Relation, error)

func (s *Server) addRelationLists() {
	from := func(kind graph.Kind) relationLister {
		return func(ctx context.Context, user string, span eventlog.Span, limit int) ([]graph.Relation, error) {
			return s.Users.From(ctx, user, kind, span, limit)
		}
	}
	to := func(feedOf func(string) poststore.Feed) relationLister {
		return func(ctx context.Context, id string, span eventlog.Span, limit int) ([]graph.Relation, error) {
			return s.Users.To(ctx, feedOf(id), span, limit)
		}
	}
	s.addRelationList("list-following", userPath+"/following", "List the users and feeds that a user follows",
		route.ReadsAsViewer, from(graph.Follow))
	s.addRelationList("list-followers", userPath+"/followers", "List a user's followers",
		route.ReadsAsViewer, to(poststore.UserFeed))
	s.addRelationList("list-feed-followers", feedPath+"/followers", "List a feed's followers",
		route.ReadsAsViewer, to(poststore.NamedFeed))
	s.addRelationList("list-mutes", userPath+"/mutes", "List whom a user mutes", route.ReadsOwn, from(graph.Mute))
	s.addRelationList("list-blocks", userPath+"/blocks", "List whom a user blocks", route.ReadsOwn, from(graph.Block))
	s.addRelationList("list-requests", userPath+"/requests", "List who has asked to follow a user",
		route.ReadsOwn, s.Users.Requests)
	s.addRelationList("list-sent-requests", userPath+"/following/requests", "List whom a user has asked to follow",
		route.ReadsOwn, from(graph.Request))
}

// addRelationList adds a list of the relations of the user or the feed in its path.
func (s *Server) addRelationList(operationID, path, summary string, access route.TokenAccess, list relationLister) {
	owner := userParam()
	ownerOf := s.livingUser
	ofFeed := strings.HasPrefix(path, feedPath)
	if ofFeed {
		owner = route.Param("path", "id", huma.TypeString, "The feed's name, percent-encoded.")
		ownerOf = s.readableFeed
	}
	op := route.Operation(operationID, "GET "+path, summary)
	op.Parameters = append([]*huma.Param{owner}, pagingParams()...)
	if access == route.ReadsAsViewer {
		op.Parameters = append(op.Parameters, route.Param("query", "viewer", huma.TypeString,
			"List only what this user may see. The default is everything."))
	}
	op.Responses = map[string]*huma.Response{"200": route.JSONReply("A page.", router.SchemaOf[relationPage](s.Router))}
	rt := route.Route{Operation: op, Scopes: route.Scopes(auth.Timelines), Token: access}
	s.HandleRaw(rt, func(w http.ResponseWriter, r *http.Request) error {
		id, err := ownerOf(r)
		if err != nil {
			return err
		}
		query := r.URL.Query()
		span, limit, err := s.openPage(r, query, defaultLimit)
		if err != nil {
			return err
		}
		reader := relationReader{Server: s, list: list, id: id}
		if access == route.ReadsAsViewer {
			if err := reader.narrow(r.Context(), query.Get("viewer"), ofFeed); err != nil {
				return err
			}
		}
		page, err := reader.page(r.Context(), span, limit)
		if err == nil {
			respond.JSON(w, page)
		}
		return err
	})
}

// readableFeed returns the feed in a request's path, and refuses one that its token may not read.
func (s *Server) readableFeed(r *http.Request) (string, error) {
	name, err := route.PathID(r, "id")
	if err != nil {
		return "", err
	}
	return name, s.checkMayReadFeed(r.Context(), name)
}

// relationReader reads one list for one request.
type relationReader struct {
	*Server
	list relationLister
	id   string
	// viewer is nil if the whole list is wanted. closed is set if they may see none of it.
	viewer *timeline.Viewer
	closed bool
}

// narrow keeps the reader to what a viewer may see, if one is named.
func (r *relationReader) narrow(ctx context.Context, viewer string, ofFeed bool) (err error) {
	if err := route.CheckID(viewer); err != nil || viewer == "" {
		return err
	}
	if r.viewer, err = r.Timelines.Viewer(ctx, viewer); err != nil {
		return err
	}
	if ofFeed {
		r.closed = !r.shows(poststore.NamedFeed(r.id))
		return nil
	}
	visible, err := r.viewer.MaySeeUser(ctx, r.id)
	r.closed = !visible
	return err
}

func (r *relationReader) shows(other poststore.Feed) bool {
	switch {
	case r.viewer == nil:
		return true
	case other.Kind() == poststore.Named:
		return !r.Feeds.Get(other.Name()).Private || r.viewer.IsMember(other.Name())
	default:
		return !r.viewer.Blocks(other.Name())
	}
}

func (r *relationReader) page(ctx context.Context, span eventlog.Span, limit int) (page relationPage, err error) {
	found, next, err := r.read(ctx, span, limit)
	if err != nil {
		return page, err
	}
	if next != 0 {
		page.Next = r.listCursor(next, directionOf(span))
	}
	if span.Forward {
		slices.Reverse(found)
	}
	var users []string
	for _, relation := range found {
		if relation.Other.Kind() == poststore.OfUser {
			users = append(users, relation.Other.Name())
		}
	}
	profiles, err := r.shownProfiles(ctx, users)
	for _, relation := range found {
		item := r.describeRelation(relation)
		if relation.Other.Kind() == poststore.OfUser {
			item.Profile = profiles[item.ID]
		}
		page.Items = append(page.Items, item)
	}
	return page, err
}

// read returns the first relations in a span that are shown, and the key to read on from if there may be more.
func (r *relationReader) read(
	ctx context.Context, span eventlog.Span, limit int,
) (shown []graph.Relation, next eventlog.SortKey, err error) {
	if r.closed {
		return nil, 0, nil
	}
	for range mostRelationPages {
		found, err := r.list(ctx, r.id, span, limit+1)
		if err != nil {
			return nil, 0, err
		}
		for _, relation := range found {
			if !r.shows(relation.Other) {
				continue
			}
			if len(shown) == limit {
				return shown, shown[limit-1].Since, nil
			}
			shown = append(shown, relation)
		}
		if len(found) <= limit {
			return shown, 0, nil
		}
		next = found[limit].Since
		span = span.Past(next)
	}
	return shown, next, nil
}

// shownProfiles returns the profiles of those of some users who are neither hidden nor erased.
func (s *Server) shownProfiles(ctx context.Context, ids []string) (map[string]*post.Author, error) {
	users, err := s.Users.Users(ctx, ids)
	profiles := make(map[string]*post.Author, len(users))
	for i := range users {
		if !users[i].Hidden {
			profiles[users[i].ID] = &users[i].Author
		}
	}
	return profiles, err
}

func (s *Server) describeRelation(r graph.Relation) relationItem {
	item := relationItem{
		Cursor: s.listCursor(r.Since, backward),
		Type:   "user",
		ID:     r.Other.Name(),
		Since:  r.Since.Time(),
	}
	if r.Other.Kind() == poststore.Named {
		item.Type = "feed"
	}
	if r.Kind == graph.Follow || r.Kind == graph.Request {
		item.Reposts = new(r.Options&graph.NoReposts == 0)
		item.Replies = new(r.Options&graph.NoReplies == 0)
	}
	return item
}
