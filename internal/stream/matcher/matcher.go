package matcher

import (
	"context"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/millrace/millrace/internal/cluster"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/stream/matches"
)

// progressPause bounds how often nodes without readers are told of progress.
const progressPause = 20 * time.Millisecond

// Matcher turns the log into hits for some shards of streams, on two lanes. The plain one follows
// the log itself. The enriched one follows the enrichment stage, and so may be seconds behind.
type Matcher struct {
	service         *Service
	plain, enriched *lane
}

func (m *Matcher) lanes() []*lane { return []*lane{m.plain, m.enriched} }

// WaitSaved returns once the plain matches up to p have been saved, and the enriched ones that have been made so far.
// Neither posts that wait for enrichment nor throttled streams are a reason to hold up a start or a shutdown.
func (m *Matcher) WaitSaved(ctx context.Context, p eventlog.Position) error {
	if err := m.plain.waitSaved(ctx, p); err != nil {
		return err
	}
	return m.enriched.waitSaved(ctx, min(p, m.enriched.matched.Position()))
}

// Run matches, saves and tunes until ctx ends.
func (m *Matcher) Run(ctx context.Context) error {
	defer m.service.matcher.CompareAndSwap(m, nil)
	group, inner := errgroup.WithContext(ctx)
	for _, l := range m.lanes() {
		group.Go(func() error { return l.matchLoop(inner) })
		group.Go(func() error { return l.saveLoop(inner) })
		group.Go(func() error { return l.tuneLoop(inner) })
		if peers := m.service.Cluster(); peers != nil {
			group.Go(func() error { return m.broadcastLoop(inner, peers.Node, l) })
		}
	}
	err := group.Wait()
	if ctx.Err() == nil {
		return err
	}
	return nil
}

func (m *Matcher) broadcastLoop(ctx context.Context, node *cluster.Node, l *lane) error {
	timer := time.NewTimer(0)
	defer timer.Stop()
	var toldAll time.Time
	for ctx.Err() == nil {
		matched := l.matched.Moved()
		saved := l.saved.Moved()
		progress := matches.Progress{
			Enriched:   l.enriched(),
			Held:       l.held,
			Matched:    l.matched.Position(),
			Saved:      l.saved.Position(),
			FeedsUntil: eventlog.Position(m.plain.enrichedFeedsUntil.Load()),
		}
		toAll := time.Since(toldAll) >= progressPause
		l.hub.Broadcast(node, progress, l.saver, toAll)
		if toAll {
			toldAll = time.Now()
			timer.Reset(cluster.Heartbeat)
		} else {
			timer.Reset(progressPause)
		}
		select {
		case <-matched:
		case <-saved:
		case <-timer.C:
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}
