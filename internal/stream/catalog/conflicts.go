package catalog

import (
	"context"
	"maps"
	"slices"

	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/internal/codec/rulefile"
	"github.com/millrace/millrace/internal/stream"
)

// checkExpected refuses unless the stream has each of the rules, with just that id, value and tag.
func (m *Manager) checkExpected(ctx context.Context, id stream.ID, expected []rulefile.Rule) error {
	ids := map[string]bool{}
	for _, r := range expected {
		if r.ID == "" {
			return fault.New(fault.Invalid, "invalid_request", `Each rule in "expect" needs its "id".`)
		}
		if input.CheckID("", r.ID) == nil {
			ids[r.ID] = true
		}
	}
	stored, err := m.RulesByID(ctx, id, slices.Collect(maps.Keys(ids)))
	if err != nil {
		return err
	}
	current := make(map[string]rulefile.Rule, len(stored))
	for _, r := range stored {
		current[r.ID] = r.AsWritten()
	}
	for _, r := range expected {
		now, exists := current[r.ID]
		if !exists {
			return fault.New(fault.Stale, "rule_changed", "The rule %s has been deleted since, so nothing was changed.",
				input.Quote(r.Value))
		}
		if now != r {
			return fault.New(fault.Stale, "rule_changed",
				"The rule has been edited since, so nothing was changed. It is now %s, with the tag %s.",
				input.Quote(now.Value), input.Quote(now.Tag))
		}
	}
	return nil
}

// AvoidEditedRules changes the derived ids of new rules where the stream has another rule under them. An edited rule
// keeps its id, so adding its former text again would otherwise replace it. Each next id is derived from the last, so
// adding a rule twice still makes one. The rules that are being deleted do not count.
func (m *Manager) AvoidEditedRules(ctx context.Context, id stream.ID, rules []*rulefile.Rule, deleting []string) error {
	deleted := map[string]bool{}
	for _, ruleID := range deleting {
		deleted[ruleID] = true
	}
	for len(rules) > 0 {
		byID := make(map[string][]*rulefile.Rule, len(rules))
		for _, r := range rules {
			byID[r.ID] = append(byID[r.ID], r)
		}
		stored, err := m.RulesByID(ctx, id, slices.Sorted(maps.Keys(byID)))
		if err != nil {
			return err
		}
		rules = nil
		for _, holder := range stored {
			for _, r := range byID[holder.ID] {
				if *r != holder.AsWritten() && !deleted[holder.ID] {
					r.ID = rulefile.Rule{Value: r.Value, Tag: r.ID}.DerivedID()
					rules = append(rules, r)
				}
			}
		}
	}
	return nil
}

// resolveDerivedIDs applies AvoidEditedRules to the rules of a change that were sent without ids, and updates the reply.
func (m *Manager) resolveDerivedIDs(
	ctx context.Context, c *stream.Change, sent rulefile.RuleChange, added []AddedRule,
) error {
	derived := map[string]*rulefile.Rule{}
	for i, r := range sent.Add {
		if r.ID == "" {
			derived[added[i].ID] = nil
		}
	}
	var rules []*rulefile.Rule
	for i := range c.Add {
		if _, isDerived := derived[c.Add[i].ID]; isDerived {
			derived[c.Add[i].ID] = &c.Add[i]
			rules = append(rules, &c.Add[i])
		}
	}
	if err := m.AvoidEditedRules(ctx, c.ID, rules, sent.Delete); err != nil {
		return err
	}
	for i := range added {
		if r := derived[added[i].ID]; r != nil {
			added[i].ID = r.ID
		}
	}
	return nil
}
