package enrich

import (
	"cmp"
	"context"
	"log/slog"
	"time"

	"github.com/millrace/millrace/internal/eventlog"
)

// Results are what a [Stage], here or on another node, has found. Those up to their position are durable, and never
// change.
type Results struct {
	config Config
	log    *eventlog.Log
	stage  *eventlog.Stage
	*journal
}

// OpenResults returns the results that have been saved so far.
func OpenResults(
	ctx context.Context, js eventlog.Broker, log *eventlog.Log, config Config, logger *slog.Logger,
) (*Results, error) {
	config.Deadline = cmp.Or(config.Deadline, DefaultDeadline)
	config.WindowBytes = cmp.Or(config.WindowBytes, defaultWindow)
	config.Fetchers = cmp.Or(config.Fetchers, DefaultFetchers)
	config.GroupLimit = cmp.Or(config.GroupLimit, DefaultGroupLimit)
	journal, err := openJournal(ctx, js, log, logger)
	if err != nil {
		return nil, err
	}
	r := &Results{config: config, log: log, journal: journal}
	r.stage = log.NewDelayedStage("enrich", 0, r.Delay())
	return r, r.catchUp(ctx)
}

// catchUp takes in the last batch of the journal.
func (r *Results) catchUp(ctx context.Context) error {
	last, err := r.last(ctx)
	if last != nil {
		r.advance(last.Through, last.Seq)
	}
	return err
}

// advance records that all results up to through are in the batches up to newest.
func (r *Results) advance(through eventlog.Position, newest uint64) {
	for known := r.newest.Load(); known < newest; known = r.newest.Load() {
		r.newest.CompareAndSwap(known, newest)
	}
	r.stage.Advance(through)
}

// Delay is how far behind the log the results may be without counting as lag.
func (r *Results) Delay() time.Duration { return r.config.Deadline + time.Second }

// Position returns the position up to which all results are known.
func (r *Results) Position() eventlog.Position { return r.stage.Position() }

// Moved returns a channel that is closed when Position next rises.
func (r *Results) Moved() <-chan struct{} { return r.stage.Moved() }
