// Package api is the HTTP interface, with a file for each resource.
//
// Every route is declared once, as a route, which gives its entry in the
// OpenAPI document and who may call it. Routes whose bodies are plain structs go
// through huma; those on the hot path read and write their own bytes.
package api

import (
	"context"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/millrace/millrace/internal/auth"
	"github.com/millrace/millrace/internal/auth/identity"
	"github.com/millrace/millrace/internal/cluster"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/ingest"
	"github.com/millrace/millrace/internal/ingest/source"
	"github.com/millrace/millrace/internal/relay"
	"github.com/millrace/millrace/internal/spotlight"
	"github.com/millrace/millrace/internal/store/graph"
	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/internal/store/projection"
	"github.com/millrace/millrace/internal/stream"
	"github.com/millrace/millrace/internal/stream/enrich"
	"github.com/millrace/millrace/internal/timeline"
	"github.com/millrace/millrace/internal/webhook"
)

// Parts are what the routes act on.
type Parts struct {
	Version string
	Logger  *slog.Logger
	Now     func() time.Time
	// Quiet is how long a live timeline goes without an event before it gets a checkpoint.
	Quiet       time.Duration
	Keys        *auth.Keyring
	Log         *eventlog.Log
	Sequencer   *eventlog.Sequencer
	Intake      *ingest.Intake
	Sources     source.Service
	Store       *projection.Stage
	Posts       *poststore.Store
	Maintenance *poststore.Maintenance
	Users       *graph.Manager
	Timelines   *timeline.Joiner
	Spotlight   *spotlight.Spotlight
	Streams     *stream.Manager
	Matches     *stream.Matches
	Fetchers    *enrich.Local
	Delivery    *stream.Delivery
	Webhooks    webhook.Service

	Relay      *relay.Relay
	Identities *identity.Service

	// Node and Barrier are nil on a lone server.
	Node    *cluster.Node
	Barrier *cluster.Barrier

	BackupParts
}

// Server is the handler for all routes.
type Server struct {
	Parts
	mux     *http.ServeMux
	huma    huma.API
	routes  map[string]*route // by pattern
	metrics *httpMetrics
	started time.Time

	bodyBytes, ingests *room
	// draining ends when the server begins to shut down.
	draining context.Context //nolint:containedctx // the server's own lifetime, not a request's
	drain    context.CancelFunc
	// sockets counts open WebSockets, endless replies and the samplers of history, which http.Server.Shutdown does not
	// wait for.
	sockets sync.WaitGroup
}

// New returns the server for the parts.
func New(parts Parts) *Server {
	s := &Server{
		Parts:     parts,
		mux:       http.NewServeMux(),
		routes:    map[string]*route{},
		started:   parts.Now(),
		bodyBytes: newRoom(maxHeldBodyBytes, parts.Now),
		ingests:   newRoom(maxIngests, parts.Now),
	}
	s.draining, s.drain = context.WithCancel(context.Background())
	useProblems()
	s.huma = humago.New(guardedMux{s}, humaConfig(parts.Version))
	s.mux.HandleFunc("/", s.noRoute)

	s.addPostRoutes()
	s.addIngestRoute()
	s.addSourceRoutes()
	s.addStreamRoutes()
	s.addRuleRoutes()
	s.addEventsRoute()
	s.addWebhookRoutes()
	s.addXRoutes()
	s.addTimelineRoutes()
	s.addRelationRoutes()
	s.addUserRoutes()
	s.addSpotlightRoutes()
	s.addWidgetRoute()
	s.addRelayRoutes()
	s.addCommentRoutes()
	s.addSiteRoutes()
	s.addIdentityRoutes()
	s.addPages()
	s.addKeyRoutes()
	s.addBackupRoutes()
	s.addStatsRoute()
	s.addMetricsRoute()
	s.addInsightRoutes() // samples the metrics from now on
	s.addProfileRoute()
	s.addHealthRoutes()
	s.addOpenAPIRoute()
	s.answerOtherNodes()
	return s
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) { s.mux.ServeHTTP(w, r) }

// Drain ends the requests that would not end by themselves: each reader gets a
// last checkpoint, and each ingest is told where to resume.
func (s *Server) Drain() { s.drain() }

// WaitForSockets returns once the WebSockets and endless replies have closed, which Drain makes them do within seconds.
func (s *Server) WaitForSockets() { s.sockets.Wait() }
