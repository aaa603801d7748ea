package api

import (
	"cmp"
	"context"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/millrace/millrace/internal/api/respond"
	"github.com/millrace/millrace/internal/api/route"
	"github.com/millrace/millrace/internal/api/router"
	"github.com/millrace/millrace/internal/auth"
	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/ingest"
	"github.com/millrace/millrace/internal/store/graph"
	"github.com/millrace/millrace/internal/store/poststore"
)

// Pair is the part of an input that names both ends of a relation. It is exported for huma to see it when embedded.
type Pair struct {
	UserID
	ID string `path:"id" doc:"The other user's id, or the feed's name, percent-encoded."`
}

type followRequest struct {
	Reposts *bool `json:"reposts,omitempty" doc:"With false, leave out its reposts."`
	Replies *bool `json:"replies,omitempty" doc:"With false, leave out its replies."`
}

type followInput struct {
	Pair
	Body *followRequest
}

type relationItem struct {
	Cursor  string    `json:"cursor"`
	Type    string    `json:"type" enum:"user,feed"`
	ID      string    `json:"id"`
	Since   time.Time `json:"since"`
	Reposts *bool     `json:"reposts,omitempty" doc:"For a follow."`
	Replies *bool     `json:"replies,omitempty" doc:"For a follow."`
}

type relationPage struct {
	Items []relationItem `json:"items" doc:"Newest first."`
	Next  string         `json:"next,omitempty" doc:"Absent on the last page."`
}

func (s *Server) addRelationRoutes() {
	s.addRelation("user-follow", "/following/users", "follow of a user", graph.Follow, poststore.UserFeed)
	s.addRelation("feed-follow", "/following/feeds", "follow of a feed", graph.Follow, poststore.NamedFeed)
	s.addRelation("mute", "/mutes", "mute", graph.Mute, poststore.UserFeed)
	s.addRelation("block", "/blocks", "block", graph.Block, poststore.UserFeed)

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
		from(graph.Follow))
	s.addRelationList("list-mutes", userPath+"/mutes", "List whom a user mutes", from(graph.Mute))
	s.addRelationList("list-blocks", userPath+"/blocks", "List whom a user blocks", from(graph.Block))
	s.addRelationList("list-followers", userPath+"/followers", "List a user's followers", to(poststore.UserFeed))
	s.addRelationList("list-feed-followers", feedPath+"/followers", "List a feed's followers", to(poststore.NamedFeed))

	op := route.Operation("add-follows", "POST /v1/follows", "Add follows in bulk")
	op.Description = `The body is "follower followed" lines, CSV or JSON lines, of any length, plain or ` +
		`compressed. A broken line is reported, and the lines around it go through.`
	op.Parameters = append(op.Parameters, route.Param("query", "follower", huma.TypeString,
		"Whose list it is, for Mastodon's following_accounts.csv or Twitter's following.js."))
	op.RequestBody = &huma.RequestBody{
		Required: true,
		Content:  route.Content("text/csv", &huma.Schema{Type: huma.TypeString}),
	}
	op.Responses = s.bulkResponses("Every accepted follow is on disk.")
	rt := route.Route{Operation: op, Scopes: route.Scopes(auth.Timelines)}
	s.HandleRaw(rt, func(w http.ResponseWriter, r *http.Request) error {
		return s.serveBulk(w, r, func(ctx context.Context, body io.Reader) (ingest.Result, error) {
			return s.Intake.IngestFollows(ctx, body, r.URL.Query().Get("follower"))
		})
	})
}

// addRelation adds the routes that make, end and look up one kind of relation.
func (s *Server) addRelation(id, path, noun string, kind graph.Kind, feedOf func(string) poststore.Feed) {
	declare := func(verb, method, summary string, bodyLimit int64) route.Route {
		return route.Route{
			Operation: route.Operation(verb+id, method+" "+userPath+path+"/{id}", summary+noun),
			Scopes:    route.Scopes(auth.Timelines),
			BodyLimit: bodyLimit,
		}
	}
	relate := func(ctx context.Context, in *Pair, options graph.Options, end bool) error {
		if err := route.CheckID(in.User, in.ID); err != nil {
			return err
		}
		change := graph.Change{Owner: in.User, Kind: kind, Target: feedOf(in.ID), Options: options, End: end}
		return s.Users.Relate(ctx, change)
	}
	if kind == graph.Follow {
		rt := declare("put-", http.MethodPut, "Make or change a ", route.SmallBody)
		router.Handle(s.Router, rt, func(ctx context.Context, in *followInput) (*struct{}, error) {
			b := cmp.Or(in.Body, new(followRequest))
			options := graph.OptionsOf(b.Reposts == nil || *b.Reposts, b.Replies == nil || *b.Replies)
			return nil, relate(ctx, &in.Pair, options, false)
		})
	} else {
		rt := declare("put-", http.MethodPut, "Make a ", 0)
		router.Handle(s.Router, rt, func(ctx context.Context, in *Pair) (*struct{}, error) {
			return nil, relate(ctx, in, 0, false)
		})
	}

	rt := declare("delete-", http.MethodDelete, "End a ", 0)
	router.Handle(s.Router, rt, func(ctx context.Context, in *Pair) (*struct{}, error) {
		return nil, relate(ctx, in, 0, true)
	})

	rt = declare("get-", http.MethodGet, "Look up a ", 0)
	router.Handle(s.Router, rt, func(ctx context.Context, in *Pair) (*reply[relationItem], error) {
		if err := route.CheckID(in.User, in.ID); err != nil {
			return nil, err
		}
		found, err := s.Users.Find(ctx, in.User, kind, feedOf(in.ID))
		if err != nil {
			return nil, err
		}
		if found.Since == 0 {
			return nil, fault.New(fault.NotFound, "relation_not_found", "There is no such %s. PUT makes one.", noun)
		}
		return &reply[relationItem]{s.describeRelation(found)}, nil
	})
}

type relationLister func(ctx context.Context, id string, span eventlog.Span, limit int) ([]graph.Relation, error)

// addRelationList adds a list of the relations of the user or the feed in its path.
func (s *Server) addRelationList(operationID, path, summary string, list relationLister) {
	owner := userParam()
	ownerOf := s.livingUser
	if strings.HasPrefix(path, feedPath) {
		owner = route.Param("path", "id", huma.TypeString, "The feed's name, percent-encoded.")
		ownerOf = func(r *http.Request) (string, error) { return route.PathID(r, "id") }
	}
	op := route.Operation(operationID, "GET "+path, summary)
	op.Parameters = append([]*huma.Param{owner}, pagingParams()...)
	op.Responses = map[string]*huma.Response{"200": route.JSONReply("A page.", router.SchemaOf[relationPage](s.Router))}
	rt := route.Route{Operation: op, Scopes: route.Scopes(auth.Timelines)}
	s.HandleRaw(rt, func(w http.ResponseWriter, r *http.Request) error {
		id, err := ownerOf(r)
		if err != nil {
			return err
		}
		span, limit, err := s.openPage(r, r.URL.Query(), defaultLimit)
		if err != nil {
			return err
		}
		found, err := list(r.Context(), id, span, limit+1)
		if err != nil {
			return err
		}
		var page relationPage
		if len(found) > limit {
			found = found[:limit]
			page.Next = s.listCursor(found[limit-1].Since, directionOf(span))
		}
		for _, relation := range found {
			page.Items = append(page.Items, s.describeRelation(relation))
		}
		if span.Forward {
			slices.Reverse(page.Items)
		}
		respond.JSON(w, page)
		return nil
	})
}

func (s *Server) describeRelation(r graph.Relation) relationItem {
	item := relationItem{
		Cursor: s.listCursor(r.Since, backward),
		Type:   "user",
		ID:     r.Other.Name(),
		Since:  time.UnixMilli(r.Since.UnixMilli()).UTC(),
	}
	if r.Other.Kind() == poststore.Named {
		item.Type = "feed"
	}
	if r.Kind == graph.Follow {
		item.Reposts = new(r.Options&graph.NoReposts == 0)
		item.Replies = new(r.Options&graph.NoReplies == 0)
	}
	return item
}
