package matcher

import (
	"context"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/millrace/millrace/internal/cluster"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/stream"
	"github.com/millrace/millrace/internal/stream/matches"
)

// Matcher turns the log into hits for some shards of streams, on two lanes. The plain one follows
// the log itself. The enriched one follows the enrichment stage, and so may be seconds behind.
type Matcher struct {
	service         *Service
	plain, enriched *lane
}

func (m *Matcher) lanes() []*lane { return []*lane{m.plain, m.enriched} }

func (m *Matcher) enrichedFeedsUntil() eventlog.Position {
	return eventlog.Position(m.plain.set.enrichedFeedsUntil.Load())
}

// WaitSaved returns once the plain matches up to p have been saved, and the enriched ones that have been made so far.
// Posts that still wait for enrichment are no reason to hold up a start or a shutdown.
func (m *Matcher) WaitSaved(ctx context.Context, p eventlog.Position) error {
	if err := m.plain.waitSaved(ctx, p); err != nil {
		return err
	}
	return m.enriched.waitSaved(ctx, min(p, m.enriched.matched.Position()))
}

// Run matches, saves and tunes until ctx ends.
func (m *Matcher) Run(ctx context.Context) error {
	m.service.matcher.Store(m)
	defer m.service.matcher.Store(nil)
	group, inner := errgroup.WithContext(ctx)
	for _, l := range m.lanes() {
		group.Go(func() error { return l.matchLoop(inner) })
		group.Go(func() error { return l.saveLoop(inner) })
		group.Go(func() error { return l.tuneLoop(inner) })
	}
	err := group.Wait()
	if ctx.Err() == nil {
		return err
	}
	return nil
}

func (m *Matcher) broadcast(ctx context.Context, l *lane) {
	node := m.service.Cluster().Node
	timer := time.NewTimer(0)
	defer timer.Stop()
	for told := (time.Time{}); ctx.Err() == nil; {
		matched := l.matched.Moved()
		saved := l.saved.Moved()
		// Progress first, so that the hits reach at least as far.
		n := matches.Progress{
			Enriched:   l.enriched(),
			Held:       l.held,
			Matched:    l.matched.Position(),
			Saved:      l.saved.Position(),
			FeedsUntil: m.enrichedFeedsUntil(),
		}
		var through eventlog.Position
		var parts [stream.Shards][]matches.Part
		n.After, through = l.hub.TakeUnsent(&parts)
		node.Broadcast(matches.HitsTopic, n.Encode(through, &parts))
		timer.Reset(progressPause)
		if time.Since(told) >= progressPause {
			n.After, told = through, time.Now()
			node.Broadcast(matches.ProgressTopic, n.Encode(through, new([stream.Shards][]matches.Part)))
			timer.Reset(cluster.Heartbeat)
		}
		select {
		case <-matched:
		case <-saved:
		case <-timer.C:
		case <-ctx.Done():
		}
	}
}

// progressPause bounds how often nodes without readers are told of progress.
const progressPause = 20 * time.Millisecond
