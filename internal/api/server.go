// Package api is the HTTP interface, with a file for each resource.
//
// Every route is declared once, as a route, which gives its entry in the
// OpenAPI document and who may call it. Routes whose bodies are plain structs go
// through huma; those on the hot path read and write their own bytes.
package api

import (
	"context"
	"log/slog"
	"time"

	"github.com/millrace/millrace/internal/api/middleware"
	"github.com/millrace/millrace/internal/api/router"
	"github.com/millrace/millrace/internal/auth"
	"github.com/millrace/millrace/internal/auth/identity"
	"github.com/millrace/millrace/internal/cluster"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/ingest"
	"github.com/millrace/millrace/internal/ingest/source"
	"github.com/millrace/millrace/internal/notification"
	"github.com/millrace/millrace/internal/relay"
	"github.com/millrace/millrace/internal/screen"
	"github.com/millrace/millrace/internal/search"
	"github.com/millrace/millrace/internal/spotlight"
	"github.com/millrace/millrace/internal/store/feeds"
	"github.com/millrace/millrace/internal/store/graph"
	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/internal/store/projection"
	"github.com/millrace/millrace/internal/store/reactions"
	"github.com/millrace/millrace/internal/stream/catalog"
	"github.com/millrace/millrace/internal/stream/delivery"
	"github.com/millrace/millrace/internal/stream/enrich"
	"github.com/millrace/millrace/internal/stream/matcher"
	"github.com/millrace/millrace/internal/timeline"
	"github.com/millrace/millrace/internal/timeline/ranking"
	"github.com/millrace/millrace/internal/webhook"
)

// Parts are what the routes act on.
type Parts struct {
	Version string
	Logger  *slog.Logger
	Now     func() time.Time
	// PublicURL is where others reach the server.
	PublicURL string
	// Quiet is how long a live timeline goes without an event before it gets a checkpoint.
	Quiet time.Duration
	// TrustedProxies may say which client a request came from.
	TrustedProxies middleware.Proxies

	Keys          *auth.Keyring
	Log           *eventlog.Log
	Sequencer     *eventlog.Sequencer
	Intake        *ingest.Intake
	Sources       source.Service
	SharedStage   *projection.Stage
	Posts         *poststore.Store
	Maintenance   *poststore.Maintenance
	HurryErasures func(context.Context)
	Users         *graph.Manager
	Feeds         *feeds.Manager
	Reactions     *reactions.Manager
	Timelines     *timeline.Service
	Notifications *notification.Service
	Screens       *screen.Service
	Search        *search.Service
	Rankings      *ranking.Catalog
	Trends        *search.Trends
	Spotlight     *spotlight.Spotlight
	Streams       *catalog.Manager
	Matcher       *matcher.Service
	Fetchers      *enrich.Local
	Delivery      *delivery.Delivery
	Webhooks      webhook.Service

	Relay      *relay.Relay
	Identities *identity.Service

	// Node and Barrier are nil on a standalone server.
	Node    *cluster.Node
	Barrier *cluster.Barrier

	BackupParts
}

// Server is the handler for all routes.
type Server struct {
	Parts
	*router.Router
	started time.Time
	ingests *middleware.Limiter
	// userExports are the features' parts of the export of a user.
	userExports []UserExport
}

// New returns a server that has only the routes about the server as a whole. Each feature adds its own (routes.go).
func New(parts Parts) *Server {
	s := &Server{
		Parts: parts,
		Router: router.New(router.Config{
			Version:   parts.Version,
			Logger:    parts.Logger,
			Now:       parts.Now,
			Keys:      parts.Keys,
			DiskSpace: parts.Sequencer.DiskSpace,
			Node:      parts.Node,
			Barrier:   parts.Barrier,
		}),
		started: parts.Now(),
		ingests: middleware.NewLimiter(maxIngests, parts.Now),
	}
	s.addBackupRoutes()
	s.addStatsRoute()
	s.addMetricsRoute()
	s.addInsightRoutes() // samples the metrics from now on
	s.addProfileRoute()
	s.addHealthRoutes()
	s.answerOtherNodes()
	return s
}

// Drain ends the requests that would not end by themselves: each reader gets a
// last checkpoint, and each ingest is told where to resume.
func (s *Server) Drain() { s.Sessions.Drain() }

// WaitForSockets returns once the WebSockets and long-lived replies have closed, which Drain makes them do within
// seconds.
func (s *Server) WaitForSockets() { s.Sessions.Wait() }
