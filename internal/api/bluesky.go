package api

import (
	"context"
	"errors"
	"net/http"
	"strconv"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/go-json-experiment/json"

	"github.com/millrace/millrace/internal/api/middleware"
	"github.com/millrace/millrace/internal/api/respond"
	"github.com/millrace/millrace/internal/api/route"
	"github.com/millrace/millrace/internal/api/router"
	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/codec/atproto"
)

// These routes are open, so they never read Authorization. Bluesky sends a viewer's token there, which is no key of ours,
// and is not needed: a feed is the same for everyone.

const (
	defaultSkeletonLimit, maxSkeletonLimit = 50, 100
	// skeletonTimeout is how long Bluesky waits for a page.
	skeletonTimeout = 10 * time.Second
)

type didDocument struct {
	Context  []string     `json:"@context" doc:"The JSON-LD context of a DID document."`
	ID       string       `json:"id" example:"did:web:feeds.example.com" doc:"The server's did:web."`
	Services []didService `json:"service" doc:"Where the feed generator is."`
}

type didService struct {
	ID       string `json:"id" doc:"Always #bsky_fg."`
	Type     string `json:"type" doc:"Always BskyFeedGenerator."`
	Endpoint string `json:"serviceEndpoint" doc:"The server's public URL."`
}

type generatorDescription struct {
	DID   string          `json:"did" doc:"This server's."`
	Feeds []generatedFeed `json:"feeds" doc:"The feeds that are published."`
}

type generatedFeed struct {
	URI string `json:"uri" doc:"The at:// address of the feed's record."`
}

type xrpcError struct {
	Error   string `json:"error" enum:"UnknownFeed,InvalidRequest" doc:"The name of the error, for programs."`
	Message string `json:"message" doc:"Its cause, for people."`
}

func (s *Server) addBlueskyRoutes() {
	op := route.Operation("get-did-document", "GET /.well-known/did.json",
		"Read the DID document by which Bluesky finds this server")
	op.Description = "404 while no feed is published."
	op.Responses = map[string]*huma.Response{"200": route.JSONReply("The document.", router.SchemaOf[didDocument](s.Router))}
	s.HandleRaw(route.Route{Operation: op, Open: true}, s.serveDIDDocument)

	op = route.Operation("describe-feed-generator", "GET /xrpc/app.bsky.feed.describeFeedGenerator",
		"List the feeds that are published to Bluesky")
	op.Responses = map[string]*huma.Response{"200": route.JSONReply("The feeds.",
		router.SchemaOf[generatorDescription](s.Router))}
	s.HandleRaw(route.Route{Operation: op, Open: true}, s.describeGenerator)

	op = route.Operation("get-feed-skeleton", "GET /xrpc/app.bsky.feed.getFeedSkeleton",
		"Read a published feed, as Bluesky does")
	feed := route.Param("query", "feed", huma.TypeString, "The at:// address of the feed's record.")
	feed.Required = true
	op.Parameters = []*huma.Param{
		feed,
		route.Param("query", "limit", huma.TypeInteger, "1 to 100. The default is 50."),
		route.Param("query", "cursor", huma.TypeString, "The cursor of the page before."),
	}
	op.Responses = map[string]*huma.Response{
		"200": route.JSONReply("A page.", router.SchemaOf[feedSkeleton](s.Router)),
		"400": route.JSONReply("A refusal, in the protocol's shape.", router.SchemaOf[xrpcError](s.Router)),
	}
	s.HandleRaw(route.Route{Operation: op, Open: true}, s.serveSkeleton)
}

func (s *Server) serveDIDDocument(w http.ResponseWriter, _ *http.Request) error {
	if len(s.Feeds.Published()) == 0 {
		return fault.New(fault.NotFound, "no_published_feed",
			"This server has a DID only while it has a feed on Bluesky. Run: millrace bluesky publish FEED")
	}
	public := s.publicURL()
	middleware.AllowAnyOrigin(w.Header())
	respond.JSON(w, didDocument{
		Context:  []string{"https://www.w3.org/ns/did/v1"},
		ID:       atproto.WebDID(public),
		Services: []didService{{ID: "#bsky_fg", Type: "BskyFeedGenerator", Endpoint: public.Scheme + "://" + public.Host}},
	})
	return nil
}

func (s *Server) describeGenerator(w http.ResponseWriter, _ *http.Request) error {
	description := generatorDescription{DID: atproto.WebDID(s.publicURL()), Feeds: []generatedFeed{}}
	for _, f := range s.Feeds.Published() {
		description.Feeds = append(description.Feeds, generatedFeed{f.Bluesky.URI()})
	}
	middleware.AllowAnyOrigin(w.Header())
	respond.JSON(w, description)
	return nil
}

func (s *Server) serveSkeleton(w http.ResponseWriter, r *http.Request) error {
	middleware.AllowAnyOrigin(w.Header())
	w.Header().Set("Cache-Control", "no-store")
	query := r.URL.Query()
	limit := defaultSkeletonLimit
	if query.Has("limit") {
		limit, _ = strconv.Atoi(query.Get("limit")) // out of range if it is not a number
	}
	feed, found := s.Feeds.PublishedAt(query.Get("feed"))
	switch {
	case query.Get("feed") == "":
		return refuseXRPC(w, "InvalidRequest", "Name a feed: ?feed=at://DID/app.bsky.feed.generator/NAME.")
	case limit < 1 || limit > maxSkeletonLimit:
		return refuseXRPC(w, "InvalidRequest", "Write limit as a whole number from 1 to 100.")
	case !found:
		return refuseXRPC(w, "UnknownFeed", "This server has no such feed. app.bsky.feed.describeFeedGenerator lists them.")
	}
	ctx, cancel := context.WithTimeout(r.Context(), skeletonTimeout)
	defer cancel()
	page, err := s.readSkeleton(ctx, feed, query.Get("cursor"), limit)
	if refusal, ok := errors.AsType[*fault.Error](err); ok &&
		(refusal.Kind == fault.Malformed || refusal.Kind == fault.Gone) {
		return refuseXRPC(w, "InvalidRequest", "That is not a cursor of this feed. Read it again from the top.")
	}
	if err == nil {
		respond.JSON(w, page)
	}
	return err
}

func refuseXRPC(w http.ResponseWriter, name, message string) error { //nolint:unparam // handlers return its result
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(http.StatusBadRequest)
	_ = json.MarshalWrite(w, xrpcError{name, message}) // the client has gone
	return nil
}
