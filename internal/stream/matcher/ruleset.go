package matcher

import (
	"context"
	"log/slog"
	"math"
	"slices"
	"strconv"
	"sync/atomic"

	"github.com/millrace/millrace/internal/codec/native"
	"github.com/millrace/millrace/internal/codec/rulefile"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/stream"
	"github.com/millrace/millrace/internal/stream/catalog"
	"github.com/millrace/millrace/internal/stream/matches"
	"github.com/millrace/millrace/match"
	"github.com/millrace/millrace/rule"
)

// liveStream is a stream as the matcher has it.
type liveStream struct {
	name    string
	kind    stream.Kind
	mailbox *matches.Mailbox
	// slot is its place in the book's labels.
	slot  uint32
	rules map[ruleKey]match.ID
}

// ruleSet is every stream and rule of a lane, at its position. Only the lane's goroutine changes it.
type ruleSet struct {
	// rules indexes users' rules, of all streams together so that equal ones
	// are shared. implied indexes those that stand for other kinds, so that they are not counted.
	rules, implied *match.Index
	labels         labelTable
	// impliedStreams counts the streams that have rules in implied.
	impliedStreams int

	// directory has the streams of both lanes, and live those of this one, in the shards that it holds.
	directory *stream.Directory
	enriched  bool
	held      stream.ShardSet
	// hadEnriched is whether there has been an enriched stream since the lane last sealed a generation.
	hadEnriched bool
	live        map[stream.ID]*liveStream
	// enrichedFeedsUntil is the position after which no enriched stream has filled a feed. Any goroutine may read it.
	enrichedFeedsUntil atomic.Uint64
	// wantNotices are the mailboxes of the streams that want every delete and hide.
	wantNotices map[*matches.Mailbox]bool
	// feeds names the feed of each stream that fills one.
	feeds  map[*matches.Mailbox]string
	hub    *matches.Hub
	logger *slog.Logger
}

// loadRuleSet reads what stood at a position from the database.
func loadRuleSet(
	ctx context.Context,
	cat *catalog.Catalog,
	at eventlog.Position,
	enriched bool,
	held stream.ShardSet,
	hub *matches.Hub,
	logger *slog.Logger,
) (*ruleSet, error) {
	b := &ruleSet{
		rules:       match.New(),
		implied:     match.New(),
		labels:      newLabelTable(),
		enriched:    enriched,
		held:        held,
		live:        map[stream.ID]*liveStream{},
		wantNotices: map[*matches.Mailbox]bool{},
		feeds:       map[*matches.Mailbox]string{},
		hub:         hub,
		logger:      logger,
	}
	streams, err := cat.StreamsAt(ctx, at)
	if err != nil {
		return nil, err
	}
	b.directory = stream.NewDirectory(streams)
	b.hadEnriched = b.directory.Enriched > 0
	b.noteEnrichedFeeds(at)
	streams = slices.DeleteFunc(streams, func(s stream.Stream) bool { return !b.holds(&s) })
	live := make([]*liveStream, len(streams))
	for i, s := range streams {
		live[i] = b.put(s.Name, s.Settings, s.ID)
	}

	// One core reads and parses while another indexes.
	type parsed struct {
		stream *liveStream
		rulefile.Rule
		rule *rule.Rule
	}
	batches := make(chan []parsed, 4)
	go func() {
		defer close(batches)
		var batch []parsed
		for i := 0; i < len(streams) && err == nil; i++ {
			err = cat.RulesAt(ctx, streams[i].ID, at, func(r rulefile.Rule) {
				batch = append(batch, parsed{live[i], r, b.parse(live[i], r)})
				if len(batch) == 512 {
					batches <- batch
					batch = make([]parsed, 0, len(batch))
				}
			})
		}
		batches <- batch
	}()
	for batch := range batches {
		for _, p := range batch {
			b.add(p.stream, p.Rule, p.rule)
		}
	}
	return b, err
}

func (b *ruleSet) holds(s *stream.Stream) bool {
	return s.Enriched() == b.enriched && b.held.Has(stream.ShardOf(s.Name))
}

// parse returns nil for a stored rule that this release refuses. One bad rule must not stop the others.
func (b *ruleSet) parse(s *liveStream, r rulefile.Rule) *rule.Rule {
	parsed, err := rule.Parse(r.Value)
	if err != nil {
		b.logger.Error("a stored rule is not valid and matches nothing; replace it", "stream", s.name, "rule", r.ID,
			"error", err)
	}
	return parsed
}

// apply takes an eventlog.StreamChanged event.
func (b *ruleSet) apply(e *eventlog.Event) error {
	c, err := stream.DecodeChangeHead(e.Body)
	if err != nil {
		return err
	}
	feedsBefore := b.directory.EnrichedFeeds
	changed := b.directory.Change(c, e.Position)
	if b.directory.EnrichedFeeds != feedsBefore {
		b.noteEnrichedFeeds(e.Position)
	}
	b.hadEnriched = b.hadEnriched || b.directory.Enriched > 0
	if changed == nil || !b.holds(changed) {
		return nil
	}
	switch s := b.live[changed.ID]; c.Action {
	case stream.Put:
		b.put(c.Name, c.Settings, changed.ID)
	case stream.Delete:
		b.clear(s)
		if s.kind != stream.Rules {
			b.impliedStreams--
		}
		delete(b.live, c.ID)
		delete(b.wantNotices, s.mailbox)
		delete(b.feeds, s.mailbox)
		b.labels.leave(s.slot)
		b.hub.Close(s.mailbox)
	case stream.ChangeRules:
		if err := c.DecodeRules(); err != nil {
			return err
		}
		for _, id := range c.Delete {
			b.remove(s, keyOfRule(id))
		}
		for _, r := range c.Add {
			b.add(s, r, b.parse(s, r))
		}
	}
	return nil
}

func (b *ruleSet) noteEnrichedFeeds(at eventlog.Position) {
	if b.directory.EnrichedFeeds > 0 {
		at = math.MaxUint64
	}
	b.enrichedFeedsUntil.Store(uint64(at))
}

func (b *ruleSet) put(name string, settings stream.Settings, id stream.ID) *liveStream {
	s := b.live[id]
	switch {
	case s == nil:
		s = &liveStream{name: name, kind: settings.Kind, mailbox: b.hub.Open(id, stream.ShardOf(name)), rules: map[ruleKey]match.ID{}}
		s.slot = b.labels.join(s.mailbox)
		b.live[id] = s
		if s.kind != stream.Rules {
			b.impliedStreams++
		}
	case s.kind != stream.Rules:
		b.clear(s)
	}
	for i, src := range settings.ImpliedRules() {
		r := rulefile.Rule{ID: strconv.Itoa(i), Value: src}
		b.add(s, r, b.parse(s, r))
	}
	delete(b.wantNotices, s.mailbox)
	if settings.Notices {
		b.wantNotices[s.mailbox] = true
	}
	delete(b.feeds, s.mailbox)
	if settings.Feed != "" {
		b.feeds[s.mailbox] = settings.Feed
	}
	return s
}

func (b *ruleSet) indexOf(s *liveStream) *match.Index {
	if s.kind == stream.Rules {
		return b.rules
	}
	return b.implied
}

func (b *ruleSet) add(s *liveStream, r rulefile.Rule, parsed *rule.Rule) {
	key := keyOfRule(r.ID)
	b.remove(s, key)
	if parsed == nil {
		return
	}
	json := make([]byte, 0, 64)
	if s.kind == stream.Rules {
		json = native.AppendMatchingRule(json, r.ID, r.Tag)
	}
	id := b.labels.add(s.slot, json)
	s.rules[key] = id
	b.indexOf(s).Add(id, parsed)
}

func (b *ruleSet) remove(s *liveStream, key ruleKey) {
	if id, ok := s.rules[key]; ok {
		b.indexOf(s).Delete(id)
		b.labels.remove(id)
		delete(s.rules, key)
	}
}

func (b *ruleSet) clear(s *liveStream) {
	for key := range s.rules {
		b.remove(s, key)
	}
}
