package matcher

import (
	"context"

	"github.com/millrace/millrace/internal/base/retry"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/stream"
	"github.com/millrace/millrace/rule"
)

// A stream's own lists go wherever its rules do: into a lane, out to a runner and back, in the same small steps. A lane
// keeps every shared list, so that no post waits for one that a new rule names. A runner loads a shared list when a
// rule first names it. Each follows the log from then on, where a long change comes in small parts (drafts.go).

// A step adds or removes about listStepBytes of a list's items, or frees up to tidyStep short ones. Either takes some
// milliseconds.
const listStepBytes, tidyStep = 16 << 10, 4096

// unloadedList is a list of a set whose items are yet to be read from the catalog.
type unloadedList struct {
	owner stream.ID
	name  string
	list  *rule.List
}

// namedLists are the lists of one owner in a set.
type namedLists map[string]*rule.List

// ownList returns one of a stream's lists, which is empty if it is new.
func (set *ruleSet) ownList(owner *streamRules, name string) *rule.List {
	if owner.lists == nil {
		owner.lists = namedLists{}
	}
	if owner.lists[name] == nil {
		owner.lists[name] = set.lists.New()
		set.listOwners[owner.lists[name]] = owner
	}
	return owner.lists[name]
}

// sharedList returns a shared list. loadLists must be called before the next event.
func (set *ruleSet) sharedList(name string) *rule.List {
	if set.shared[name] == nil {
		set.shared[name] = set.lists.New()
		if !set.hasAllShared {
			set.unloaded = append(set.unloaded, unloadedList{stream.Shared, name, set.shared[name]})
		}
	}
	return set.shared[name]
}

// withLists gives a rule the set's lists.
func (set *ruleSet) withLists(owner *streamRules, r parsedRule) *rule.Rule {
	return r.rule.WithLists(func(name string) *rule.List {
		if r.bindings.OwnerOf(name, owner.stream.id) == stream.Shared {
			return set.sharedList(name)
		}
		return set.ownList(owner, name)
	})
}

// changeList applies the decoded change at a position to a list, doing each step of the work through turn. owner is nil
// for a shared list.
func (set *ruleSet) changeList(
	owner *streamRules, change *stream.Change, at eventlog.Position, turn func(work func()) error,
) error {
	var l *rule.List
	if owner == nil {
		l = set.sharedList(change.Name)
	} else {
		l = set.ownList(owner, change.Name)
	}
	c := &change.List
	if c.IsOfDraft() {
		return set.changeDraft(l, change, at, turn)
	}
	if c.Action != stream.EditList {
		l.Clear()
		set.untidy = true
	}
	for items := range stream.InSteps(c.Remove, listStepBytes) {
		if err := turn(func() { l.Remove(items...) }); err != nil {
			return err
		}
	}
	return addInSteps(l, c.Add, turn)
}

func addInSteps(l *rule.List, items []string, turn func(work func()) error) error {
	for some := range stream.InSteps(items, listStepBytes) {
		if err := turn(func() { l.Add(some...) }); err != nil {
			return err
		}
	}
	return nil
}

func atOnce(work func()) error {
	work()
	return nil
}

// apply takes a decoded change to a stream's rules or lists. Its position matters only to a draft.
func (set *ruleSet) apply(owner *streamRules, c *stream.Change, at eventlog.Position) {
	if c.Action == stream.ChangeList {
		_ = set.changeList(owner, c, at, atOnce)
	} else {
		set.change(owner, &c.RuleChange)
	}
}

// applyShared takes a change to a shared list.
func (set *ruleSet) applyShared(c *stream.Change, at eventlog.Position, turn func(work func()) error) error {
	if !set.hasAllShared && set.shared[c.Name] == nil {
		return nil
	}
	if err := c.DecodeRules(); err != nil {
		return err
	}
	return set.changeList(nil, c, at, turn)
}

// loadLists reads the lists that a set lacks, as they stood at its position.
func (s *Service) loadLists(ctx context.Context, set *ruleSet, at eventlog.Position, turn func(work func()) error) error {
	for ; len(set.unloaded) > 0; set.unloaded = set.unloaded[1:] {
		if err := s.awaitCatalog(ctx, at); err != nil {
			return err
		}
		next := set.unloaded[0]
		stored, err := s.config.Catalog.ListAt(ctx, next.owner, next.name, at)
		if stored != nil {
			err = s.config.Catalog.EachItemStep(ctx, stored, at, func(items []string) error {
				return turn(func() { next.list.Add(items...) })
			})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// loadLists outlasts a database that is down, since the lane may not go on without the lists.
func (l *lane) loadLists(ctx context.Context) error {
	for failures := 1; ; failures++ {
		err := l.wantSharedLists(ctx)
		if err == nil {
			err = l.service.loadLists(ctx, l.set, l.position, atOnce)
		}
		if err == nil || ctx.Err() != nil {
			return err
		}
		l.logger.Warn("matching is waiting for a list that cannot be read; trying again", "error", err)
		if err := retry.Pause(ctx, runnerBackoff.After(failures)); err != nil {
			return err
		}
	}
}

// wantSharedLists has the lane keep all the shared lists. Most servers never have a stream on the enriched lane, so that
// one waits for its first.
func (l *lane) wantSharedLists(ctx context.Context) error {
	if l.set.hasAllShared || l.enriched() && len(l.streams) == 0 {
		return nil
	}
	if err := l.service.awaitCatalog(ctx, l.position); err != nil {
		return err
	}
	lists, err := l.service.config.Catalog.ListsAt(ctx, stream.Shared, l.position)
	for i := range lists {
		l.set.sharedList(lists[i].Name)
	}
	l.set.hasAllShared = err == nil
	return err
}

// loadOwnLists reads the lists of the streams that are in the shared index.
func (l *lane) loadOwnLists(ctx context.Context) error {
	catalog := l.service.config.Catalog
	lists, err := catalog.OwnListsAt(ctx, l.position)
	for i := 0; i < len(lists) && err == nil; i++ {
		if owner := l.set.active[lists[i].Owner]; owner != nil {
			err = catalog.EachItemStep(ctx, &lists[i], l.position, func(items []string) error {
				l.set.ownList(owner, lists[i].Name).Add(items...)
				return nil
			})
		}
	}
	return err
}

// eachListStep passes on the items of the lists that the runner's stream had at a position, in small steps.
func (r *runner) eachListStep(ctx context.Context, at eventlog.Position, each func(list string, items []string) error) error {
	catalog := r.lane.service.config.Catalog
	lists, err := catalog.ListsAt(ctx, r.shared.id, at)
	for i := 0; i < len(lists) && err == nil; i++ {
		err = catalog.EachItemStep(ctx, &lists[i], at, func(page []string) error {
			for items := range stream.InSteps(page, listStepBytes) {
				if err := each(lists[i].Name, items); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return err
}

// loadLists fails if the log has been purged past the runner, as the lists of its position may then have been forgotten.
func (r *runner) loadLists(ctx context.Context, turn func(work func()) error) error {
	if len(r.set.unloaded) == 0 {
		return nil
	}
	service := r.lane.service
	if err := service.loadLists(ctx, r.set, r.position, turn); err != nil {
		return err
	}
	if err := service.config.Log.CheckFloor(ctx); err != nil {
		return err
	}
	if r.position < service.config.Log.Floor() {
		return eventlog.ErrPurged
	}
	return nil
}
