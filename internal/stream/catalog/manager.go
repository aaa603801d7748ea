package catalog

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/internal/codec/rulefile"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/stream"
)

// Syncer is the stage that applies the log to the catalog.
type Syncer interface {
	// Position returns how far it has got.
	Position() eventlog.Position
	// Sync returns once it has reached a position.
	Sync(context.Context, eventlog.Position) error
}

// removalWait is the longest that a removal waits to be stored before it is acknowledged.
const removalWait = 250 * time.Millisecond

// Manager changes streams and their rules. Each change returns once it is durable, and can then be read back.
type Manager struct {
	*Catalog
	sequencer   *eventlog.Sequencer
	stage       Syncer
	enrichments []string
	// The next three must be set before the first request.
	Handles HandleResolver
	// AwaitMatched returns once the matcher has reached a position.
	AwaitMatched func(context.Context, eventlog.Position) error
	// AwaitCounts returns once the catalog has the counts of a stream's matches up to a position.
	AwaitCounts func(ctx context.Context, name string, through eventlog.Position) error

	changing streamLocks

	mu sync.Mutex
	// unstored has the position of each stream's last removal that was acknowledged before it was stored.
	unstored map[string]eventlog.Position
}

// NewManager returns a manager of streams that may ask for the named enrichments.
func NewManager(catalog *Catalog, sequencer *eventlog.Sequencer, stage Syncer, enrichments []string) *Manager {
	return &Manager{
		Catalog:     catalog,
		sequencer:   sequencer,
		stage:       stage,
		enrichments: enrichments,
		unstored:    map[string]eventlog.Position{},
	}
}

// log makes a change durable. Any further events go just after it, in the same frame. The position is that of the last.
func (m *Manager) log(ctx context.Context, c *stream.Change, further ...*eventlog.Event) (eventlog.Position, error) {
	e, err := c.Event()
	if err != nil {
		return 0, err
	}
	var batch eventlog.Batch
	batch.Add(e)
	for _, e := range further {
		batch.Add(e)
	}
	if err := m.sequencer.WriteBatch(ctx, &batch); err != nil {
		return 0, err
	}
	return batch.Position(), nil
}

// write logs a change to the named stream, and waits for the store. A removal does not wait for a backlog there: reads
// do so instead.
func (m *Manager) write(
	ctx context.Context, name string, c *stream.Change, further ...*eventlog.Event,
) (eventlog.Position, error) {
	position, err := m.log(ctx, c, further...)
	if err != nil {
		return 0, err
	}
	if !c.OnlyRemoves() {
		return position, m.stage.Sync(ctx, position)
	}
	briefly, cancel := context.WithTimeout(ctx, removalWait)
	defer cancel()
	if m.stage.Sync(briefly, position) != nil {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.unstored[name] = max(m.unstored[name], position)
	}
	return position, nil
}

// awaitRemovals returns once the acknowledged removals from the streams that are wanted have been stored.
func (m *Manager) awaitRemovals(ctx context.Context, wanted func(name string) bool) error {
	var last eventlog.Position
	m.mu.Lock()
	for name, position := range m.unstored {
		if position <= m.stage.Position() {
			delete(m.unstored, name)
		} else if wanted(name) {
			last = max(last, position)
		}
	}
	m.mu.Unlock()
	if last == 0 {
		return nil
	}
	return m.stage.Sync(ctx, last)
}

// Get is [Catalog.Get] with every acknowledged removal applied.
func (m *Manager) Get(ctx context.Context, name string) (*stream.Stream, error) {
	if err := m.awaitRemovals(ctx, func(other string) bool { return other == name }); err != nil {
		return nil, err
	}
	return m.Catalog.Get(ctx, name)
}

// List is [Catalog.List] with every acknowledged removal applied.
func (m *Manager) List(ctx context.Context, only []string, after string, limit int) ([]stream.Stream, error) {
	err := m.awaitRemovals(ctx, func(name string) bool { return len(only) == 0 || slices.Contains(only, name) })
	if err != nil {
		return nil, err
	}
	return m.Catalog.List(ctx, only, after, limit)
}

// Put makes a stream or replaces its settings. Its rules and its readers' cursors stay.
func (m *Manager) Put(ctx context.Context, name string, settings stream.Settings) (s *stream.Stream, isNew bool, err error) {
	if err := stream.CheckName(name); err != nil {
		return nil, false, err
	}
	if err := settings.Check(m.enrichments); err != nil {
		return nil, false, err
	}
	var position eventlog.Position
	for s == nil { // a Delete may come between the look and the write, or just after
		if position, err = m.writePut(ctx, name, settings); err != nil {
			return nil, false, err
		}
		if s, err = m.find(ctx, name); err != nil {
			return nil, false, err
		}
	}
	if err := s.CheckFixed(&settings); err != nil {
		return nil, false, err
	}
	return s, s.ID == position, nil
}

func (m *Manager) writePut(ctx context.Context, name string, settings stream.Settings) (eventlog.Position, error) {
	existing, err := m.find(ctx, name)
	if err != nil {
		return 0, err
	}
	c := &stream.Change{Action: stream.Put, Name: name, Settings: settings, UpdateOnly: existing != nil}
	if existing == nil {
		if c.Counts, err = m.keptCount(ctx, name); err != nil {
			return 0, err
		}
	}
	return m.write(ctx, name, c)
}

// find is Get, but returns nil for a stream that does not exist.
func (m *Manager) find(ctx context.Context, name string) (*stream.Stream, error) {
	if err := m.awaitRemovals(ctx, func(other string) bool { return other == name }); err != nil {
		return nil, err
	}
	return find(ctx, m.db.Reader, name)
}

// Delete removes a stream with its rules, and ends its readers.
func (m *Manager) Delete(ctx context.Context, name string) error {
	s, err := m.Catalog.Get(ctx, name)
	if err == nil {
		_, err = m.write(ctx, name, &stream.Change{Action: stream.Delete, ID: s.ID})
	}
	return err
}

// AddedRule is a rule that was accepted.
type AddedRule struct {
	rulefile.Rule
	Warnings []string `json:"warnings,omitempty"`
}

// RuleResult is what a change to rules did, or would do.
type RuleResult struct {
	Added   []AddedRule `json:"added"`
	Deleted int         `json:"deleted"`
	DryRun  bool        `json:"dry_run,omitempty"`
}

// ChangeOptions say how a change to rules is made.
type ChangeOptions struct {
	// DryRun only checks the change.
	DryRun bool
	// Tied is set if a key that is tied to streams sent it. The default limits then apply.
	Tied bool
	// Payer is the id of that key. Its daily budget pays for any backfill, and its handles count against it.
	Payer string
}

// fewDeletes ids are logged even if they are unknown, as their rules may be logged and not yet stored. More unknown ids
// than that, or any from a tied key, would be a way to fill the log past its backpressure.
const fewDeletes = 100

// ChangeRules deletes and then adds rules, all or nothing. A refusal of the rules themselves is a *BadRules.
func (m *Manager) ChangeRules(
	ctx context.Context, name string, request rulefile.RuleChange, options ChangeOptions,
) (*RuleResult, error) {
	s, err := m.Catalog.Get(ctx, name)
	if err == nil && len(request.Add)+len(request.Expect) > 0 {
		s, err = m.Get(ctx, name)
	}
	if err != nil {
		return nil, err
	}
	if s.Kind != stream.Rules {
		return nil, takesNoRules(s)
	}
	c := &stream.Change{Action: stream.ChangeRules, ID: s.ID}
	result := &RuleResult{DryRun: options.DryRun}
	limits := s.Limits
	if options.Tied {
		limits = limits.ForTiedKey()
	}
	var refs map[string]references
	result.Added, refs, err = checkRules(c, request.Add, limits)
	if err != nil {
		return nil, err
	}
	if err := m.resolveDerivedIDs(ctx, c, request, result.Added); err != nil {
		return nil, err
	}
	if err := m.bindRules(ctx, c, result.Added, refs, options); err != nil {
		return nil, err
	}
	c.Delete, result.Deleted, err = m.idsToDelete(ctx, s.ID, request.Delete, options)
	if err != nil {
		return nil, err
	}
	limited := len(c.Add) > 0 && (limits.Rules > 0 || limits.Terms > 0)
	if limited || len(request.Expect) > 0 {
		unlock, err := m.lock(ctx, s.ID)
		if err != nil {
			return nil, err
		}
		defer unlock()
	}
	if err := m.checkExpected(ctx, s.ID, request.Expect); err != nil {
		return nil, err
	}
	if limited {
		if err := m.checkLimits(ctx, c, limits, s.Limits.Terms > 0); err != nil {
			return nil, err
		}
	}
	backfill, err := m.requestBackfill(ctx, c, request.Backfill, options.Payer, result.Added)
	if err != nil {
		return nil, err
	}
	if options.DryRun || len(c.Add)+len(c.Delete) == 0 {
		return result, nil
	}
	// A client that hangs up must not free the lock before its rules have been counted.
	_, err = m.write(context.WithoutCancel(ctx), name, c, backfill...)
	return result, err
}

func takesNoRules(s *stream.Stream) error {
	return fault.New(fault.Conflict, "stream_has_no_rules",
		"This stream is of kind %s, which takes no rules. Use a stream of kind rules.", s.Kind)
}

// idsToDelete returns the distinct ids that are worth logging, and how many of them the stream has.
func (m *Manager) idsToDelete(ctx context.Context, id stream.ID, sent []string, options ChangeOptions) (ids []string, known int, err error) {
	ids = slices.Compact(slices.Sorted(slices.Values(sent)))
	// An id that could not have been added is just unknown.
	ids = slices.DeleteFunc(ids, func(id string) bool { return input.CheckID("", id) != nil })
	rules, err := m.RulesByID(ctx, id, ids)
	if len(ids) > fewDeletes || options.Tied {
		ids = ids[:0]
		for _, r := range rules {
			ids = append(ids, r.ID)
		}
	}
	return ids, len(rules), err
}

// lock makes changes to a stream take turns, so that two cannot both use the room that is left under a limit, or both
// find the rule that they expect.
func (m *Manager) lock(ctx context.Context, id stream.ID) (unlock func(), err error) {
	return m.changing.lock(ctx, id)
}

func (m *Manager) checkLimits(ctx context.Context, c *stream.Change, limits stream.Limits, withLists bool) error {
	before, err := m.Size(ctx, c.ID)
	if err != nil {
		return err
	}
	if withLists {
		_, terms, err := m.sizeOfLists(ctx, c.ID)
		if err != nil {
			return err
		}
		before.Terms += terms
	}
	after, _, err := sizeAfter(ctx, m.db, c, before)
	if err != nil {
		return err
	}
	return limits.CheckGrowth(before, after)
}
