package stream

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/internal/codec/rulefile"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/projection"
	"github.com/millrace/millrace/rule"
)

// Manager changes streams and their rules. Each change returns once it is durable and can be read back.
type Manager struct {
	*Catalog
	sequencer   *eventlog.Sequencer
	stage       *projection.Stage
	enrichments []string
}

// NewManager returns a manager of streams that may ask for the named enrichments.
func NewManager(catalog *Catalog, sequencer *eventlog.Sequencer, stage *projection.Stage, enrichments []string) *Manager {
	return &Manager{catalog, sequencer, stage, enrichments}
}

func (m *Manager) write(ctx context.Context, c *change) (eventlog.Position, error) {
	e, err := c.event()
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
func (m *Manager) Put(ctx context.Context, name string, settings Settings) (s *Stream, isNew bool, err error) {
	if err := CheckName(name); err != nil {
		return nil, false, err
	}
	if err := settings.check(m.enrichments); err != nil {
		return nil, false, err
	}
	position, err := m.write(ctx, &change{action: putStream, name: name, settings: settings})
	if err == nil {
		s, err = m.Get(ctx, name)
	}
	if err != nil {
		return nil, false, err
	}
	if err := s.checkFixed(&settings); err != nil {
		return nil, false, err
	}
	return s, s.ID == position, nil
}

// Delete removes a stream with its rules, and ends its readers.
func (m *Manager) Delete(ctx context.Context, name string) error {
	s, err := m.Get(ctx, name)
	if err == nil {
		_, err = m.write(ctx, &change{action: deleteStream, id: s.ID})
	}
	return err
}

// BadRule is a rule that was refused.
type BadRule struct {
	Index    int    `json:"index" doc:"The rule's place in add, counted from 0."`
	ID       string `json:"id,omitempty"`
	Value    string `json:"value"`
	Position int    `json:"position,omitempty" doc:"Where in the value the fault lies, in characters from 1."`
	Message  string `json:"message"`
	Hint     string `json:"hint,omitempty"`
}

// BadRules refuses a whole change.
type BadRules struct {
	Count int
	// Rules lists the first maxBadRules of them.
	Rules []BadRule
}

const maxBadRules = 1000

func (e *BadRules) Error() string {
	first := e.Rules[0]
	where := fmt.Sprintf("rule %s", input.Quote(first.Value))
	if first.Position > 0 {
		where += fmt.Sprintf(", position %d", first.Position)
	}
	if first.Hint != "" {
		first.Message += "; " + first.Hint
	}
	if e.Count > 1 {
		return fmt.Sprintf("%d rules are invalid, so nothing was changed. The first is %s: %s", e.Count, where, first.Message)
	}
	return fmt.Sprintf("Invalid %s: %s", where, first.Message)
}

// Add notes a bad rule, which stood at index.
func (e *BadRules) Add(index int, r rulefile.Rule, cause error) {
	e.Count++
	if len(e.Rules) == maxBadRules {
		return
	}
	bad := BadRule{
		Index:   index,
		ID:      r.ID[:min(len(r.ID), input.MaxIDBytes)],
		Value:   r.Value[:min(len(r.Value), rule.MaxBytes)],
		Message: cause.Error(),
	}
	if refusal, ok := errors.AsType[*rule.Error](cause); ok {
		bad.Position = refusal.Position
		bad.Message = refusal.Message
		bad.Hint = refusal.Hint
	}
	e.Rules = append(e.Rules, bad)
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
	if s.Kind != Rules {
		return nil, fault.New(fault.Conflict, "stream_has_no_rules",
			"This stream is of kind %s, which takes no rules. Use a stream of kind rules.", s.Kind)
	}
	c := &change{action: changeRules, id: s.ID}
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

// checkRules returns the distinct rules with their ids, and an answer for each that was sent.
func checkRules(rules []rulefile.Rule) (distinct []rulefile.Rule, added []AddedRule, err error) {
	var bad BadRules
	byID := make(map[string]int, len(rules))
	added = make([]AddedRule, len(rules))
	for i, r := range rules {
		parsed, err := rule.Parse(r.Value)
		if err == nil {
			err = r.Check()
		}
		if err != nil {
			bad.Add(i, r, err)
			continue
		}
		if r.ID == "" {
			r.ID = r.DerivedID()
		}
		added[i] = AddedRule{r, parsed.Warnings()}
		if first, repeated := byID[r.ID]; !repeated {
			byID[r.ID], distinct = i, append(distinct, r)
		} else if added[first].Rule != r {
			bad.Add(i, r, fmt.Errorf("its id is also that of the rule at index %d", first))
		}
	}
	if bad.Count > 0 {
		return nil, nil, &bad
	}
	return distinct, added, nil
}
