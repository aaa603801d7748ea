package api

import (
	"context"
	"time"

	"github.com/millrace/millrace/internal/api/route"
	"github.com/millrace/millrace/internal/api/router"
	"github.com/millrace/millrace/internal/auth"
)

const feedPath = "/v1/feeds/{id}"

// filingTimeout is how long cleaning a feed waits for streams to file the posts that came before.
const filingTimeout = 5 * time.Second

// FeedName is the part of an input that names a feed. It is exported for huma to see it when embedded.
type FeedName struct {
	ID string `path:"id" doc:"The feed's name, percent-encoded."`
}

type feedItemInput struct {
	FeedName
	Post string `path:"post" doc:"The id of a post or a repost, percent-encoded."`
}

func (s *Server) addFeedRoutes() {
	allowed := route.Scopes(auth.Timelines)

	op := route.Operation("list-feeds", "GET /v1/feeds", "List the feeds that have settings")
	router.Handle(s.Router, route.Route{Operation: op, Scopes: allowed}, s.listFeeds)

	op = route.Operation("put-feed", "PUT "+feedPath, "Change a feed's settings")
	op.Description = "A feed needs no declaring. Settings that are left out stay as they are, and earlier posts keep their visibility."
	router.Handle(s.Router, route.Route{Operation: op, Scopes: allowed, BodyLimit: route.SmallBody}, s.putFeed)

	op = route.Operation("empty-feed", "DELETE "+feedPath, "Empty a feed")
	op.Description = "Its posts are not deleted, and its settings, followers and streams stay."
	router.Handle(s.Router, route.Route{Operation: op, Scopes: allowed, ForFeedKey: true}, s.emptyFeed)

	op = route.Operation("remove-feed-item", "DELETE "+feedPath+"/items/{post}", "Take a post out of a feed")
	op.Description = "The post is not deleted. No edit, repost or stream brings it back into the feed."
	router.Handle(s.Router, route.Route{Operation: op, Scopes: allowed, ForFeedKey: true}, s.removeFeedItem)

	s.addBlueskyRoutes()
}

func (s *Server) emptyFeed(ctx context.Context, in *FeedName) (*struct{}, error) {
	if err := route.CheckID(in.ID); err != nil {
		return nil, err
	}
	s.awaitFilings(ctx)
	return nil, s.Feeds.Empty(ctx, in.ID)
}

func (s *Server) removeFeedItem(ctx context.Context, in *feedItemInput) (*struct{}, error) {
	if err := route.CheckID(in.ID, in.Post); err != nil {
		return nil, err
	}
	s.awaitFilings(ctx)
	return nil, s.Feeds.Remove(ctx, in.ID, in.Post)
}

// awaitFilings gives up after a while, so that a backlog of matching cannot keep a feed from being cleaned.
// What is filed after that counts as new.
func (s *Server) awaitFilings(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, filingTimeout)
	defer cancel()
	_ = s.Matcher.Wait(ctx, s.Log.Head())
}
