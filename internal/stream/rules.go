package stream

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
	"github.com/millrace/millrace/match"
	"github.com/millrace/millrace/rule"
)

// liveStream is a stream as the matcher has it.
type liveStream struct {
	name    string
	kind    Kind
	mailbox *mailbox
	// slot is its place in the book's labels.
	slot  uint32
	rules map[ruleKey]match.ID
}

// ruleBook is every stream and rule of a lane, at its position. Only the lane's goroutine changes it.
type ruleBook struct {
	// written indexes users' rules, of all streams together so that equal ones
	// are shared. implied indexes those that stand for other kinds, so that they are not counted.
	written, implied *match.Index
	labels           labelTable
	// impliedStreams counts the streams that have rules in implied.
	impliedStreams int

	// roster has the streams of both lanes, and live those of this one, in the shards that it holds.
	roster   *roster
	enriched bool
	held     shardSet
	// inhabited is whether there has been an enriched stream since the lane last sealed a generation.
	inhabited bool
	live      map[ID]*liveStream
	// enrichedFeedsUntil is the position after which no enriched stream has filled a feed. Any goroutine may read it.
	enrichedFeedsUntil atomic.Uint64
	// noticed are the mailboxes of the streams that want every delete and hide.
	noticed map[*mailbox]bool
	// feeds names the feed of each stream that fills one.
	feeds  map[*mailbox]string
	hub    *hub
	logger *slog.Logger
}

// loadRuleBook reads what stood at a position from the database.
func loadRuleBook(
	ctx context.Context,
	catalog *Catalog,
	at eventlog.Position,
	enriched bool,
	held shardSet,
	hub *hub,
	logger *slog.Logger,
) (*ruleBook, error) {
	b := &ruleBook{
		written:  match.New(),
		implied:  match.New(),
		labels:   newLabelTable(),
		enriched: enriched,
		held:     held,
		live:     map[ID]*liveStream{},
		noticed:  map[*mailbox]bool{},
		feeds:    map[*mailbox]string{},
		hub:      hub,
		logger:   logger,
	}
	streams, err := catalog.streamsAt(ctx, at)
	if err != nil {
		return nil, err
	}
	b.roster = newRoster(streams)
	b.inhabited = b.roster.enriched > 0
	b.noteEnrichedFeeds(at)
	streams = slices.DeleteFunc(streams, func(s Stream) bool { return !b.holds(&s) })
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
			err = catalog.rulesAt(ctx, streams[i].ID, at, func(r rulefile.Rule) {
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

func (b *ruleBook) holds(s *Stream) bool {
	return s.enriched() == b.enriched && b.held.has(shardOf(s.Name))
}

// parse returns nil for a stored rule that this release refuses. One bad rule must not stop the others.
func (b *ruleBook) parse(s *liveStream, r rulefile.Rule) *rule.Rule {
	parsed, err := rule.Parse(r.Value)
	if err != nil {
		b.logger.Error("a stored rule is not valid and matches nothing; replace it", "stream", s.name, "rule", r.ID,
			"error", err)
	}
	return parsed
}

// apply takes an eventlog.StreamChanged event.
func (b *ruleBook) apply(e *eventlog.Event) error {
	c, err := decodeHead(e.Body)
	if err != nil {
		return err
	}
	feedsBefore := b.roster.enrichedFeeds
	changed := b.roster.apply(c, e.Position)
	if b.roster.enrichedFeeds != feedsBefore {
		b.noteEnrichedFeeds(e.Position)
	}
	b.inhabited = b.inhabited || b.roster.enriched > 0
	if changed == nil || !b.holds(changed) {
		return nil
	}
	switch s := b.live[changed.ID]; c.action {
	case putStream:
		b.put(c.name, c.settings, changed.ID)
	case deleteStream:
		b.clear(s)
		if s.kind != Rules {
			b.impliedStreams--
		}
		delete(b.live, c.id)
		delete(b.noticed, s.mailbox)
		delete(b.feeds, s.mailbox)
		b.labels.leave(s.slot)
		b.hub.close(s.mailbox)
	case changeRules:
		if err := c.decodeRules(); err != nil {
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

func (b *ruleBook) noteEnrichedFeeds(at eventlog.Position) {
	if b.roster.enrichedFeeds > 0 {
		at = math.MaxUint64
	}
	b.enrichedFeedsUntil.Store(uint64(at))
}

func (b *ruleBook) put(name string, settings Settings, id ID) *liveStream {
	s := b.live[id]
	switch {
	case s == nil:
		s = &liveStream{name: name, kind: settings.Kind, mailbox: b.hub.open(id, shardOf(name)), rules: map[ruleKey]match.ID{}}
		s.slot = b.labels.join(s.mailbox)
		b.live[id] = s
		if s.kind != Rules {
			b.impliedStreams++
		}
	case s.kind != Rules:
		b.clear(s)
	}
	for i, src := range settings.selection() {
		r := rulefile.Rule{ID: strconv.Itoa(i), Value: src}
		b.add(s, r, b.parse(s, r))
	}
	delete(b.noticed, s.mailbox)
	if settings.Notices {
		b.noticed[s.mailbox] = true
	}
	delete(b.feeds, s.mailbox)
	if settings.Feed != "" {
		b.feeds[s.mailbox] = settings.Feed
	}
	return s
}

func (b *ruleBook) indexOf(s *liveStream) *match.Index {
	if s.kind == Rules {
		return b.written
	}
	return b.implied
}

func (b *ruleBook) add(s *liveStream, r rulefile.Rule, parsed *rule.Rule) {
	key := keyOfRule(r.ID)
	b.remove(s, key)
	if parsed == nil {
		return
	}
	json := make([]byte, 0, 64)
	if s.kind == Rules {
		json = native.AppendMatchingRule(json, r.ID, r.Tag)
	}
	id := b.labels.add(s.slot, json)
	s.rules[key] = id
	b.indexOf(s).Add(id, parsed)
}

func (b *ruleBook) remove(s *liveStream, key ruleKey) {
	if id, ok := s.rules[key]; ok {
		b.indexOf(s).Delete(id)
		b.labels.remove(id)
		delete(s.rules, key)
	}
}

func (b *ruleBook) clear(s *liveStream) {
	for key := range s.rules {
		b.remove(s, key)
	}
}
