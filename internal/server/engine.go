package server

import (
	"context"
	"errors"
	"fmt"

	"github.com/millrace/millrace/internal/api"
	"github.com/millrace/millrace/internal/base/outbound"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/ingest/source"
	"github.com/millrace/millrace/internal/store/projection"
	"github.com/millrace/millrace/internal/store/sqldb"
	"github.com/millrace/millrace/internal/stream/catalog"
	"github.com/millrace/millrace/internal/stream/enrich"
	"github.com/millrace/millrace/internal/timeline/fanout"
	"github.com/millrace/millrace/internal/timeline/queue"
	"github.com/millrace/millrace/internal/webhook"
)

// Engine holds the parts of one process, which features are made from and add to.
type Engine struct {
	api.Parts
	DB *sqldb.DB
	// Progress gives a feature the stage by which it waits for its projection.
	Progress *projection.Tracker
	Outbound *outbound.Client

	config *Config
	js     eventlog.Broker
	mode   mode

	features    []openFeature
	projections []projection.Spec
	jobs        []Job

	erasureStage *projection.Stage
	catalog      *catalog.Catalog
	catalogStage *projection.Stage
	results      *enrich.Results
	queues       []*queue.Memory
	front        *fanout.Front
}

// mode is what differs between a standalone server (standalone.go) and a node of a cluster (node.go).
type mode interface {
	// join sets the engine's Node and Barrier, if there is a cluster. It is called before the features are opened, and
	// connect after.
	join(ctx context.Context) error
	connect(ctx context.Context) error
	// run runs every loop until ctx ends or one of them fails.
	run(ctx context.Context) error
	// awaitCaughtUp returns once this process's stages have handled what was in the log at its start.
	awaitCaughtUp(ctx context.Context) error
	// flush returns once what has been acknowledged needs no more work at the next start.
	flush(ctx context.Context) error

	// announce implements [Engine.Announce]. tellOthers is announce for a caller who has seen to this process's caches.
	announce(ctx context.Context, stale projection.Invalidations) error
	tellOthers(ctx context.Context, stale projection.Invalidations) error
}

func newEngine(c *Config, db *sqldb.DB, js eventlog.Broker) *Engine {
	return &Engine{
		Parts: api.Parts{
			Version:        c.Version,
			Logger:         c.Logger,
			Now:            c.Now,
			Quiet:          c.Quiet,
			TrustedProxies: c.TrustedProxies,
		},
		DB:       db,
		Outbound: outbound.New(c.OutboundAllow, c.Version),
		config:   c,
		js:       js,
	}
}

// open opens the log and every feature.
func (e *Engine) open(ctx context.Context, m mode) error {
	e.mode = m
	features := allFeatures(e.config.Features)
	if err := e.DB.Divide(ctx, placementsOf(features)); err != nil {
		return err
	}
	stored, err := e.openLog(ctx, kindsOf(features))
	if err != nil {
		return err
	}
	e.Progress = projection.NewTracker(e.DB, e.Log, stored)
	e.SharedStage = e.Progress.Shared()
	e.erasureStage = e.Progress.Stage(erasersOf(features)...)
	e.Sequencer = eventlog.NewSequencer(e.Log, eventlog.SequencerConfig{
		WindowSize: e.config.DedupWindow,
		MaxLag:     e.config.MaxLag,
		Patience:   e.config.Patience,
	})
	e.checkDisk()
	if err := m.join(ctx); err != nil {
		return err
	}
	if err := e.openFeatures(ctx, features); err != nil {
		return err
	}
	e.openBackups()
	if err := m.connect(ctx); err != nil {
		return err
	}
	e.Streams.Handles = e.Sources.Accounts() // sources feed the intake, so they are opened after the streams
	return nil
}

// openLog opens the log, ties every database to it, and returns the position that all have reached.
func (e *Engine) openLog(ctx context.Context, kinds []eventlog.KindSpec) (eventlog.Position, error) {
	least, furthest, err := e.DB.Checkpoints(ctx)
	for err == nil {
		stored, openErr := e.openLogAt(ctx, least, furthest, kinds)
		if openErr == nil {
			return stored, nil
		}
		// Other nodes may have stored more, and purged the log past these checkpoints, since they were read.
		tried := least.Position
		least, furthest, err = e.DB.Checkpoints(ctx)
		if err != nil || least.Position <= tried || !errors.Is(openErr, eventlog.ErrOlderThanLog) {
			return 0, openErr
		}
	}
	return 0, err
}

func (e *Engine) openLogAt(
	ctx context.Context, least, furthest eventlog.Checkpoint, kinds []eventlog.KindSpec,
) (_ eventlog.Position, err error) {
	if e.Log, err = eventlog.Open(ctx, e.js, furthest, e.Now, e.Logger, kinds...); err != nil {
		return 0, err
	}
	isWhole := eventlog.Start{Floor: e.Log.Floor()}.Whole()
	switch {
	case least.Epoch == e.Log.Epoch() && least.Position < e.Log.Floor(), least.Epoch == "" && !isWhole:
		return 0, fmt.Errorf("one of the databases is %w. Restore it from a later backup, "+
			"or restore them all to one moment and start on an empty NATS", eventlog.ErrOlderThanLog)
	case least.Epoch == e.Log.Epoch() && furthest.Epoch == e.Log.Epoch():
		return least.Position, nil
	case furthest.Epoch != "" && furthest.Epoch != e.Log.Epoch():
		e.Logger.Warn("the log is new, so earlier cursors will be refused; posts, rules and keys are kept")
		if least.Position < furthest.Position {
			e.Logger.Warn("some databases had not stored the end of the old log, and lack their part of its last events")
		}
	}
	start := eventlog.Checkpoint{Epoch: e.Log.Epoch(), Position: e.Log.Floor(), Key: furthest.Key}
	return start.Position, e.DB.StartAt(ctx, start)
}

func (e *Engine) sourceParts() source.Parts {
	return source.Parts{DB: e.DB, Intake: e.Intake, Outbound: e.Outbound, Now: e.Now, Logger: e.Logger}
}

func (e *Engine) webhookParts() webhook.Parts {
	return webhook.Parts{
		DB:            e.DB,
		Log:           e.Log,
		Streams:       e.catalog,
		Delivery:      e.Delivery,
		Notifications: e.Notifications,
		Retention:     e.config.Retention,
		Outbound:      e.Outbound,
		Now:           e.Now,
		Logger:        e.Logger,
	}
}

func (e *Engine) wakeWebhooks() { e.Webhooks.Wake() }
