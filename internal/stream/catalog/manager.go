package catalog

import (
	"context"
	"slices"

	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/internal/codec/rulefile"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/projection"
	"github.com/millrace/millrace/internal/stream"
)

// Manager changes streams and their rules. Each change returns once it is durable and can be read back.
type Manager struct {
	*Catalog
	sequencer   *eventlog.Sequencer
	stage       *projection.Stage
	enrichments []string
}

// NewManager returns a manager of streams that may ask for the named enrichments.
func NewManager(streams *Catalog, sequencer *eventlog.Sequencer, stage *projection.Stage, enrichments []string) *Manager {
	return &Manager{streams, sequencer, stage, enrichments}
}

func (m *Manager) write(ctx context.Context, c *stream.Change) (eventlog.Position, error) {
	e, err := c.Event()
	if err != nil {
		return 0, err
	}
	position, _, err := m.sequencer.Write(ctx, e)
	if err != nil {
		return 0, err
	}
	return position, m.stage.Sync(ctx, position)
}

// Put makes a stream or replaces its settings. Its rules and its readers' cursors stay.
func (m *Manager) Put(ctx context.Context, name string, settings stream.Settings) (s *stream.Stream, isNew bool, err error) {
	if err := stream.CheckName(name); err != nil {
		return nil, false, err
	}
	if err := settings.Check(m.enrichments); err != nil {
		return nil, false, err
	}
	position, err := m.write(ctx, &stream.Change{Action: stream.Put, Name: name, Settings: settings})
	if err == nil {
		s, err = m.Get(ctx, name)
	}
	if err != nil {
		return nil, false, err
	}
	if err := s.CheckFixed(&settings); err != nil {
		return nil, false, err
	}
	return s, s.ID == position, nil
}

// Delete removes a stream with its rules, and ends its readers.
func (m *Manager) Delete(ctx context.Context, name string) error {
	s, err := m.Get(ctx, name)
	if err == nil {
		_, err = m.write(ctx, &stream.Change{Action: stream.Delete, ID: s.ID})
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
	Added   []AddedRule `json:"added" doc:"One for each rule sent, in order, with its id."`
	Deleted int         `json:"deleted" doc:"How many of the ids to delete were known."`
	DryRun  bool        `json:"dry_run,omitempty"`
}

// ChangeRules deletes and then adds rules, all or nothing. A refusal of the rules themselves is a *BadRules.
func (m *Manager) ChangeRules(
	ctx context.Context, name string, request rulefile.RuleChange, dryRun bool,
) (*RuleResult, error) {
	s, err := m.Get(ctx, name)
	if err != nil {
		return nil, err
	}
	if s.Kind != stream.Rules {
		return nil, fault.New(fault.Conflict, "stream_has_no_rules",
			"This stream is of kind %s, which takes no rules. Use a stream of kind rules.", s.Kind)
	}
	c := &stream.Change{Action: stream.ChangeRules, ID: s.ID}
	result := &RuleResult{DryRun: dryRun}
	if c.Add, result.Added, err = checkRules(request.Add); err != nil {
		return nil, err
	}
	// An id that could not have been added is just unknown.
	c.Delete = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(request.Delete))), func(id string) bool {
		return input.CheckID("", id) != nil
	})
	known, err := m.RulesByID(ctx, s.ID, c.Delete)
	if err != nil {
		return nil, err
	}
	result.Deleted = len(known)
	if dryRun || len(c.Add)+len(c.Delete) == 0 {
		return result, nil
	}
	_, err = m.write(ctx, c)
	return result, err
}
