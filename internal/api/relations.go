package api

import (
	"context"
	"io"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/millrace/millrace/internal/api/route"
	"github.com/millrace/millrace/internal/api/router"
	"github.com/millrace/millrace/internal/auth"
	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/ingest"
	"github.com/millrace/millrace/internal/store/graph"
	"github.com/millrace/millrace/internal/store/poststore"
)

// Pair is the part of an input that names both ends of a relation. It is exported for huma to see it when embedded.
type Pair struct {
	UserID
	ID string `path:"id" doc:"The other user's id, or the feed's name, percent-encoded."`
}

func (s *Server) addRelationRoutes() {
	s.addRelation("user-follow", "/following/users", "follow of a user", graph.Follow, poststore.UserFeed)
	s.addRelation("feed-follow", "/following/feeds", "follow of a feed", graph.Follow, poststore.NamedFeed)
	s.addRelation("mute", "/mutes", "mute", graph.Mute, poststore.UserFeed)
	s.addRelation("block", "/blocks", "block", graph.Block, poststore.UserFeed)
	s.addFollowRoutes()
	s.addRelationLists()

	op := route.Operation("add-follows", "POST /v1/follows", "Add follows in bulk")
	op.Description = `The body is "follower followed" lines, CSV or JSON lines, of any length, plain or ` +
		`compressed. A broken line is reported, and the lines around it go through. ` +
		`A follow of a private account is taken as approved, unless its "status" is "pending".`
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

// addRelation adds the routes that end and look up one kind of relation, and that make it unless it is a follow.
func (s *Server) addRelation(id, path, noun string, kind graph.Kind, feedOf func(string) poststore.Feed) {
	relate := func(end bool) func(context.Context, *Pair) (*struct{}, error) {
		return onPair(func(ctx context.Context, user, other string) error {
			return s.Users.Relate(ctx, graph.Change{Owner: user, Kind: kind, Target: feedOf(other), End: end})
		})
	}
	if kind != graph.Follow {
		router.Handle(s.Router, relationWrite("put-"+id, http.MethodPut, path, "Make a "+noun), relate(false))
	}
	router.Handle(s.Router, relationWrite("delete-"+id, http.MethodDelete, path, "End a "+noun), relate(true))

	rt := route.Route{
		Operation: route.Operation("get-"+id, "GET "+userPath+path+"/{id}", "Look up a "+noun),
		Scopes:    route.Scopes(auth.Timelines),
		Token:     route.ReadsOwn,
	}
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
