package server

import (
	"context"

	"golang.org/x/sync/errgroup"

	"github.com/millrace/millrace/internal/api"
	"github.com/millrace/millrace/internal/auth"
	"github.com/millrace/millrace/internal/base/outbound"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/ingest"
	"github.com/millrace/millrace/internal/ingest/source"
	"github.com/millrace/millrace/internal/relay"
	"github.com/millrace/millrace/internal/spotlight"
	"github.com/millrace/millrace/internal/store/archive"
	"github.com/millrace/millrace/internal/store/graph"
	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/internal/store/projection"
	"github.com/millrace/millrace/internal/store/sqldb"
	"github.com/millrace/millrace/internal/stream"
	"github.com/millrace/millrace/internal/stream/enrich"
	"github.com/millrace/millrace/internal/timeline"
	"github.com/millrace/millrace/internal/timeline/queue"
	"github.com/millrace/millrace/internal/webhook"
)

// engine is the parts that stand on the database and on NATS, in a lone server (alone.go) or in a node of a cluster
// (member.go).
type engine struct {
	api.Parts
	config   *Config
	db       *sqldb.DB
	outbound *outbound.Client

	catalog     *stream.Catalog
	users       *graph.Store
	notices     *spotlight.Notices
	projections []projection.Projection
	results     *enrich.Results
	queues      []*queue.Memory
	front       *timeline.Front
}

// way is what differs between the two.
type way interface {
	// run runs every loop until ctx ends or one of them fails.
	run(ctx context.Context) error
	// warm returns once requests can be answered, and settle once what has been acknowledged needs no more work at the
	// next start.
	warm(ctx context.Context) error
	settle(ctx context.Context) error
}

// openEngine opens the log, the stores, and what reads them.
func openEngine(ctx context.Context, c *Config, db *sqldb.DB, js eventlog.Streams) (*engine, error) {
	e := &engine{config: c, db: db, Parts: api.Parts{Version: c.Version, Logger: c.Logger, Now: c.Now, Quiet: c.Quiet}}
	e.outbound = outbound.New(c.OutboundAllow, c.Version)
	stored, err := db.Checkpoint(ctx)
	if err != nil {
		return nil, err
	}
	if e.Log, err = eventlog.Open(ctx, js, stored, c.Now, c.Logger); err != nil {
		return nil, err
	}
	if stored.Epoch != "" && stored.Epoch != e.Log.Epoch() {
		c.Logger.Warn("the log is new, so earlier cursors will be refused; posts, rules and keys are kept")
	}
	e.Store = projection.NewStage(db, e.Log, stored, c.Logger)
	files, err := archive.Open(ctx, c.Archive)
	if err != nil {
		return nil, err
	}
	if e.Posts, err = poststore.Open(ctx, db, e.Store, files); err != nil {
		return nil, err
	}
	e.catalog, e.users, e.notices = stream.NewCatalog(db), graph.NewStore(db, e.Posts.Restrictions), new(spotlight.Notices)
	e.projections = []projection.Projection{e.Posts, e.catalog, e.users, e.notices, relay.Erasure{Now: c.Now}}
	enrichers, err := enrichment(c, e.outbound)
	if err != nil {
		return nil, err
	}
	if e.results, err = enrich.OpenResults(ctx, js, e.Log, enrichers, c.Logger); err != nil {
		return nil, err
	}
	if e.Matches, err = stream.OpenMatches(ctx, js, e.Log, e.catalog, e.results, c.Logger); err != nil {
		return nil, err
	}
	e.Fetchers, e.Delivery = e.results.NewLocal(), stream.NewDelivery(e.Matches, e.Posts, c.Quiet)
	e.openTimelines()
	e.Keys, err = auth.Open(ctx, db, c.AdminKey, c.Now)
	return e, err
}

// openWriters opens what writes through a sequencer. announce is nil on a lone server.
func (e *engine) openWriters(
	ctx context.Context, sequencer eventlog.SequencerConfig, announce func(context.Context, []byte) error,
) error {
	c := e.config
	if err := e.Log.Observe(ctx, e.Store.Position(), e.Posts.Observe); err != nil {
		return err
	}
	sequencer.MaxLag = c.MaxLag
	sequencer.Patience = c.Patience
	e.Sequencer = eventlog.NewSequencer(e.Log, sequencer)
	e.checkDisk()
	e.Intake = ingest.New(e.Sequencer, e.db, e.Store, e.Posts, c.Now)
	e.Streams = stream.NewManager(e.catalog, e.Sequencer, e.Store, e.results.Names())
	e.Users = graph.NewManager(e.users, e.Sequencer, e.Store)
	e.Maintenance = poststore.NewMaintenance(e.Posts, e.Sequencer, c.ArchiveAfter, c.Now, c.Logger)
	e.openBackups()
	if err := e.openRelay(ctx); err != nil {
		return err
	}
	return e.openSpotlight(ctx, announce)
}

func (e *engine) sourceParts() source.Parts {
	return source.Parts{DB: e.db, Intake: e.Intake, Outbound: e.outbound, Now: e.Now, Logger: e.Logger}
}

func (e *engine) webhookParts() webhook.Parts {
	return webhook.Parts{
		DB:       e.db,
		Log:      e.Log,
		Streams:  e.catalog,
		Delivery: e.Delivery,
		Outbound: e.outbound,
		Now:      e.Now,
		Logger:   e.Logger,
	}
}

func (e *engine) wakeWebhooks() { e.Webhooks.Wake() }

// loops are goroutines that all end when one of them fails.
type loops struct {
	*errgroup.Group
	ctx context.Context //nolint:containedctx // that of the loops themselves
}

func newLoops(ctx context.Context) loops {
	group, ctx := errgroup.WithContext(ctx)
	return loops{group, ctx}
}

func (l loops) mayFail(run func(context.Context) error) { l.Go(func() error { return run(l.ctx) }) }

func (l loops) start(all ...func(context.Context)) {
	for _, run := range all {
		l.Go(func() error {
			run(l.ctx)
			return nil
		})
	}
}
