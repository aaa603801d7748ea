package matcher

import (
	"context"
	"math"
	"slices"

	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/stream"
)

// apply takes a change to any stream or list.
func (l *lane) apply(ctx context.Context, e *eventlog.Event) error {
	c, err := stream.DecodeChangeHead(e.Body)
	if err != nil {
		return err
	}
	if c.Action == stream.ChangeList && c.ID == stream.Shared {
		return l.set.applyShared(c, e.Position, atOnce)
	}
	feedsBefore := l.directory.EnrichedFeeds
	changed := l.directory.Change(c, e.Position)
	if l.directory.EnrichedFeeds != feedsBefore {
		l.noteEnrichedFeeds(e.Position)
	}
	l.filling.hadEnriched = l.filling.hadEnriched || l.directory.Enriched > 0
	if changed == nil || !l.holds(changed) {
		return nil
	}
	s := l.streams[changed.ID]
	if s == nil {
		s, err = l.open(ctx, changed.ID, c.Name, c.Settings)
		if err != nil {
			return err
		}
		if len(c.Counts) > 0 && s.count.Total() == 0 {
			s.count = c.Counts[0]
		}
		l.resumeThrottling(ctx, s)
		return nil
	}
	if c.Action == stream.Delete {
		l.close(s)
		return nil
	}
	if c.Action == stream.ChangeList { // which is never large
		if err := c.DecodeRules(); err != nil {
			return err
		}
	}
	if s.rules != nil && l.holdsUpOthers(s, c, e.Key) {
		l.throttle(ctx, s, l.position, indexing)
	}
	switch {
	case s.rules == nil:
		return l.changeThrottled(s, c)
	case c.Action == stream.Put:
		l.set.put(s, c.Settings)
		l.noteSettings(s)
	case c.Action == stream.ChangeList:
		l.set.apply(s.rules, c, e.Position)
	default:
		if err := c.DecodeRules(); err != nil {
			return err
		}
		l.set.change(s.rules, &c.RuleChange)
	}
	return nil
}

func (l *lane) holds(s *stream.Stream) bool {
	return s.Enriched() == l.enriched() && l.held.Has(stream.ShardOf(s.Name))
}

// open adds a stream. If it was throttled when the lane started, it gets no rules, and needs resumeThrottling.
func (l *lane) open(ctx context.Context, id stream.ID, name string, settings stream.Settings) (_ *liveStream, err error) {
	shard := stream.ShardOf(name)
	s := &liveStream{id: id, name: name, count: l.recovered.counts[id], savedThrough: l.saver.Start(shard)}
	s.mailbox = l.hub.Open(id, shard, s.savedThrough)
	l.streams[id] = s
	if _, throttled := l.recovered.throttled[id]; throttled {
		s.setSettings(settings)
		return s, nil
	}
	l.set.put(s, settings)
	l.noteSettings(s)
	if _, remembers := slices.BinarySearch(l.recovered.remembering, id); remembers {
		s.memory, err = l.service.config.Catalog.Memory(ctx, id)
	}
	return s, err
}

func (l *lane) resumeThrottling(ctx context.Context, s *liveStream) {
	if since, throttled := l.recovered.throttled[s.id]; throttled {
		l.throttle(ctx, s, since, asBefore)
	}
}

func (l *lane) close(s *liveStream) {
	if s.rules == nil {
		l.endRunner(s)
	} else {
		l.set.retire(s.rules)
	}
	delete(l.streams, s.id)
	l.forgetSettings(s)
	l.hub.Close(s.mailbox)
}

func (l *lane) noteSettings(s *liveStream) {
	l.forgetSettings(s)
	if s.settings.Notices || s.settings.MatchedNotices {
		l.wantNotices[s] = true
	}
	if s.remembers {
		l.remembering[s] = true
	}
}

func (l *lane) forgetSettings(s *liveStream) {
	delete(l.wantNotices, s)
	delete(l.remembering, s)
}

func (l *lane) noteEnrichedFeeds(at eventlog.Position) {
	if l.directory.EnrichedFeeds > 0 {
		at = math.MaxUint64
	}
	l.enrichedFeedsUntil.Store(uint64(at))
}
