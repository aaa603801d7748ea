package stream

import (
	"context"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/millrace/millrace/internal/base/pack"
	"github.com/millrace/millrace/internal/cluster"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/sqldb"
)

// ShardGroup is matching, in shards of streams.
var ShardGroup = cluster.ShardGroup{Name: "streams", Role: cluster.Matcher, Shards: shards}

const (
	hitsTopic, progressTopic = "hits", "matched"
	// progressPause bounds how often nodes without readers are told of progress.
	progressPause = 20 * time.Millisecond
)

// Match is the work of Duty. One index serves all the shards, so it is loaded anew when they change.
func (m *Matches) Match(ctx context.Context, held []int, sequencer *eventlog.Sequencer, now func() time.Time) error {
	var set shardSet
	for _, shard := range held {
		set |= 1 << shard
	}
	matcher, err := m.openMatcher(ctx, set, sequencer, now)
	if err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return matcher.Run(ctx) })
	for _, l := range matcher.lanes() {
		group.Go(func() error {
			matcher.broadcast(ctx, l)
			return nil
		})
	}
	return group.Wait()
}

// news is the start of a broadcast. A segment follows for each shard, with its hits after a position.
type news struct {
	enriched                          bool
	held                              shardSet
	after, matched, saved, feedsUntil eventlog.Position
}

func (n *news) encode(through eventlog.Position, parts *[shards][]part) []byte {
	data := pack.AppendUint(pack.AppendUint(nil, int(sqldb.Bit(n.enriched))), int(n.held))
	for _, p := range []eventlog.Position{n.after, n.matched, n.saved, n.feedsUntil} {
		data = pack.AppendUint(data, p)
	}
	for shard := range parts {
		if n.held.has(shard) {
			data = pack.AppendBytes(data, encodeSegment(through, parts[shard]))
		}
	}
	return data
}

func readNews(r *pack.Reader) news {
	position := func() eventlog.Position { return eventlog.Position(r.Uint()) }
	return news{r.Uint() != 0, shardSet(r.Uint()), position(), position(), position(), position()}
}

func (m *Matcher) broadcast(ctx context.Context, l *lane) {
	node := m.matches.mirror.Node
	timer := time.NewTimer(0)
	defer timer.Stop()
	for told := (time.Time{}); ctx.Err() == nil; {
		matched := l.matched.Moved()
		saved := l.saved.Moved()
		// Progress first, so that the hits reach at least as far.
		n := news{
			enriched:   l.enriched(),
			held:       l.held,
			matched:    l.matched.Position(),
			saved:      l.saved.Position(),
			feedsUntil: m.enrichedFeedsUntil(),
		}
		var through eventlog.Position
		var parts [shards][]part
		n.after, through = l.hub.takeUnsent(&parts)
		node.Broadcast(hitsTopic, n.encode(through, &parts))
		timer.Reset(progressPause)
		if time.Since(told) >= progressPause {
			n.after, told = through, time.Now()
			node.Broadcast(progressTopic, n.encode(through, new([shards][]part)))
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

// unsent is the hits that a hub has had since it was last broadcast.
type unsent struct {
	after eventlog.Position
	parts []part
}

func (u *unsent) add(m *mailbox, p eventlog.Position, rule string, batch uint64) {
	if m.unsent == nil {
		m.unsent = new(hits)
		u.parts = append(u.parts, part{m, m.unsent})
	}
	m.unsent.add(p, rule, batch)
}

func (h *hub) takeUnsent(parts *[shards][]part) (after, through eventlog.Position) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, p := range h.unsent.parts {
		p.mailbox.unsent = nil
		parts[p.mailbox.shard] = append(parts[p.mailbox.shard], p)
	}
	after, *h.unsent = h.unsent.after, unsent{after: h.through}
	return after, h.through
}
