package app

import (
	"context"
	"fmt"

	"golang.org/x/sync/errgroup"

	"github.com/millrace/millrace/internal/api"
	"github.com/millrace/millrace/internal/archive"
	"github.com/millrace/millrace/internal/auth"
	"github.com/millrace/millrace/internal/database"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/intake"
	"github.com/millrace/millrace/internal/outbound"
	"github.com/millrace/millrace/internal/poststore"
	"github.com/millrace/millrace/internal/queue"
	"github.com/millrace/millrace/internal/relay"
	"github.com/millrace/millrace/internal/social"
	"github.com/millrace/millrace/internal/source"
	"github.com/millrace/millrace/internal/spotlight"
	"github.com/millrace/millrace/internal/stream"
	"github.com/millrace/millrace/internal/webhook"
)

// engine is every part that stands on the database and on NATS, wired together.
type engine struct {
	api.Parts
	config      *Config
	outbound    *outbound.Client
	queues      []*queue.Memory
	projections []database.Projection
}

// openEngine brings the database up to the log's head, and loads all else from it.
func openEngine(ctx context.Context, c *Config, db *database.DB, js eventlog.Streams, adminKey string) (*engine, error) {
	e := &engine{config: c, Parts: api.Parts{Version: c.Version, Logger: c.Logger, Now: c.Now, Quiet: c.Quiet}}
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
	e.Store = database.NewStage(db, e.Log, stored, c.Logger)
	files, err := archive.Open(ctx, c.Archive)
	if err != nil {
		return nil, err
	}
	if e.Posts, err = poststore.Open(ctx, db, e.Store, files); err != nil {
		return nil, err
	}
	if err := e.Log.Observe(ctx, e.Log.Head(), e.Posts.Observe); err != nil {
		return nil, err
	}
	catalog, users := stream.NewCatalog(db), social.NewStore(db, e.Posts.Restrictions)
	notices := new(spotlight.Notices)
	e.projections = []database.Projection{e.Posts, catalog, users, notices, relay.Erasure{Now: c.Now}}
	if err := e.Store.CatchUp(ctx, e.projections...); err != nil {
		return nil, err
	}

	marks, err := e.Posts.RecentMarks(ctx)
	if err != nil {
		return nil, err
	}
	e.Sequencer = eventlog.NewSequencer(e.Log, eventlog.SequencerConfig{Marks: marks, MaxLag: c.MaxLag, Patience: c.Patience})
	e.checkDisk()
	enrichers, err := enrichment(c, e.outbound)
	if err != nil {
		return nil, err
	}
	if e.Matcher, err = stream.OpenMatcher(ctx, js, e.Log, e.Sequencer, catalog, enrichers, c.Logger); err != nil {
		return nil, fmt.Errorf("loading rules: %w", err)
	}
	if e.Keys, err = auth.Open(ctx, db, adminKey, c.Now); err != nil {
		return nil, err
	}
	e.Intake = intake.New(e.Sequencer, db, e.Store, e.Posts, c.Now)
	if e.Sources, err = source.Open(ctx, db, e.Intake, e.outbound, c.Now, c.Logger); err != nil {
		return nil, err
	}
	e.Streams = stream.NewManager(catalog, e.Sequencer, e.Store, e.Matcher.Enrichments())
	e.Delivery = stream.NewDelivery(e.Matcher, e.Posts, c.Quiet)
	e.Users = social.NewManager(users, e.Sequencer, e.Store)
	e.Keeper = poststore.NewKeeper(e.Posts, e.Sequencer, c.ArchiveAfter, c.Now, c.Logger)
	e.openTimelines(users)
	e.openBackups(db)
	if e.Webhooks, err = webhook.Open(ctx, webhook.Parts{DB: db, Log: e.Log, Streams: catalog, Delivery: e.Delivery, Outbound: e.outbound, Now: c.Now, Logger: c.Logger}); err != nil {
		return nil, err
	}
	if err := e.openRelay(ctx, db); err != nil {
		return nil, err
	}
	return e, e.openSpotlight(ctx, db, users, notices)
}

// run runs every loop until ctx ends or one of them fails.
func (e *engine) run(ctx context.Context) error {
	defer e.outbound.Close()
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return e.Sequencer.Run(ctx) })
	group.Go(func() error { return e.Store.Run(ctx, e.projections...) })
	group.Go(func() error { return e.Matcher.Run(ctx) })
	group.Go(func() error { e.guardDisk(ctx); return nil })
	group.Go(func() error { e.retain(ctx); return nil })
	group.Go(func() error { e.Keeper.Run(ctx, e.config.Upkeep); return nil })
	group.Go(func() error { e.ageQueues(ctx); return nil })
	group.Go(func() error { e.Sources.Run(ctx); return nil })
	group.Go(func() error { e.Webhooks.Run(ctx); return nil })
	group.Go(func() error { e.Spotlight.Run(ctx, e.config.Upkeep); return nil })
	group.Go(func() error { e.Relay.Run(ctx, e.config.Upkeep); return nil })
	return group.Wait()
}

// settle waits for every stage to finish what has been acknowledged, which spares the next start that work.
func (e *engine) settle(ctx context.Context) error {
	if err := e.Matcher.WaitSaved(ctx, e.Log.Head()); err != nil {
		return err
	}
	return e.Store.SyncAll(ctx)
}
