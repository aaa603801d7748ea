package api

import (
	"cmp"
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/millrace/millrace/internal/api/middleware"
	"github.com/millrace/millrace/internal/api/respond"
	"github.com/millrace/millrace/internal/api/route"
	"github.com/millrace/millrace/internal/api/router"
	"github.com/millrace/millrace/internal/auth"
	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/internal/store/graph"
	"github.com/millrace/millrace/internal/store/poststore"
)

type followRequest struct {
	Reposts *bool `json:"reposts,omitempty" doc:"With false, leave out its reposts."`
	Replies *bool `json:"replies,omitempty" doc:"With false, leave out its replies."`
}

type followInput struct {
	Pair
	Body *followRequest
}

func (in *followInput) options() graph.Options {
	b := cmp.Or(in.Body, new(followRequest))
	return graph.OptionsOf(b.Reposts == nil || *b.Reposts, b.Replies == nil || *b.Replies)
}

type pendingFollow struct {
	State string `json:"state" enum:"pending" doc:"The account is private, so its owner must approve the follow."`
}

// relationWrite declares a route by which the user in the path changes a relation.
func relationWrite(id, method, path, summary string) route.Route {
	return route.Route{
		Operation: route.Operation(id, method+" "+userPath+path+"/{id}", summary),
		Scopes:    route.Scopes(auth.Timelines),
		Token:     route.WritesOwn,
	}
}

func (s *Server) addFollowRoutes() {
	rt := relationWrite("put-user-follow", http.MethodPut, "/following/users", "Make or change a follow of a user")
	rt.Description = "A new follow of a private account is a request, which DELETE withdraws."
	rt.BodyLimit = route.SmallBody
	rt.DefaultStatus = http.StatusNoContent
	rt.Responses = map[string]*huma.Response{
		"202": route.JSONReply("The follow waits to be approved.", router.SchemaOf[pendingFollow](s.Router)),
		"204": {Description: "The follow is in force."},
	}
	router.Handle(s.Router, rt, s.followUser)

	rt = relationWrite("put-feed-follow", http.MethodPut, "/following/feeds", "Make or change a follow of a feed")
	rt.Description = "The followers of a private feed are its members, and only a key adds one."
	rt.BodyLimit = route.SmallBody
	router.Handle(s.Router, rt, s.followFeed)

	rt = relationWrite("approve-request", http.MethodPut, "/requests", "Approve a request to follow a user")
	router.Handle(s.Router, rt, onPair(s.Users.Approve))

	rt = relationWrite("reject-request", http.MethodDelete, "/requests", "Reject a request to follow a user")
	router.Handle(s.Router, rt, onPair(func(ctx context.Context, user, asker string) error {
		return s.Users.Relate(ctx, graph.Change{Owner: asker, Kind: graph.Request, Target: poststore.UserFeed(user), End: true})
	}))

	rt = relationWrite("remove-follower", http.MethodDelete, "/followers", "Remove one of a user's followers")
	rt.Description = "They are not told, and may follow again, or ask to."
	router.Handle(s.Router, rt, onPair(s.Users.RemoveFollower))
}

// onPair returns a handler that checks the two ids in its path, and has nothing to reply.
func onPair(do func(ctx context.Context, user, other string) error) func(context.Context, *Pair) (*struct{}, error) {
	return func(ctx context.Context, in *Pair) (*struct{}, error) {
		if err := route.CheckID(in.User, in.ID); err != nil {
			return nil, err
		}
		return nil, do(ctx, in.User, in.ID)
	}
}

func (s *Server) followUser(ctx context.Context, in *followInput) (*huma.StreamResponse, error) {
	if err := route.CheckID(in.User, in.ID); err != nil {
		return nil, err
	}
	pending, err := s.Users.Follow(ctx, in.User, in.ID, in.options())
	return &huma.StreamResponse{Body: func(reply huma.Context) {
		if !pending {
			reply.SetStatus(http.StatusNoContent)
			return
		}
		reply.SetHeader("Content-Type", "application/json")
		reply.SetStatus(http.StatusAccepted)
		_ = respond.Marshal(reply.BodyWriter(), pendingFollow{"pending"}) // the client has gone
	}}, err
}

func (s *Server) followFeed(ctx context.Context, in *followInput) (*struct{}, error) {
	if err := route.CheckID(in.User, in.ID); err != nil {
		return nil, err
	}
	follow := graph.Change{Owner: in.User, Kind: graph.Follow, Target: poststore.NamedFeed(in.ID), Options: in.options()}
	if middleware.KeyOf(ctx).User == "" {
		return nil, s.Users.Relate(ctx, follow)
	}
	if err := s.checkMayReadFeed(ctx, in.ID); err != nil {
		return nil, err
	}
	follow.Origin = graph.Direct
	if s.Feeds.Get(in.ID).Private {
		follow.Origin = graph.Repeated
	}
	if err := s.Users.Relate(ctx, follow); err != nil || follow.Origin == graph.Repeated || !s.Feeds.Get(in.ID).Private {
		return nil, err
	}
	// The feed has gone private meanwhile.
	return nil, cmp.Or(s.Users.EndSelfMadeFollows(ctx, in.ID), s.checkMayReadFeed(ctx, in.ID))
}

// checkMayReadFeed refuses a private feed to the token of a user who is not a member.
func (s *Server) checkMayReadFeed(ctx context.Context, feed string) error {
	user := middleware.KeyOf(ctx).User
	if user == "" || !s.Feeds.Get(feed).Private {
		return nil
	}
	viewer, err := s.Timelines.Viewer(ctx, user)
	if err != nil || viewer.IsMember(feed) {
		return err
	}
	return fault.New(fault.Forbidden, "feed_forbidden", "The feed %s is for its members, and only the app can add one.",
		input.Quote(feed))
}
