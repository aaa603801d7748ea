package matcher

import (
	"context"
	"iter"

	"github.com/millrace/millrace/internal/base/retry"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/stream"
	"github.com/millrace/millrace/rule"
)

// A stream's own lists go wherever its rules do: into a lane, out to a runner and back, in the same small steps. A shared
// list is loaded into a set when a rule there first names it, and follows the log from then on.

// A step adds or removes about listStepBytes of a list's items, or frees up to tidyStep short ones. Either takes some
// milliseconds.
const listStepBytes, tidyStep = 8 << 10, 4096

// inSteps divides items by their bytes, since one may have hundreds of words.
func inSteps(items []string) iter.Seq[[]string] {
	return func(yield func([]string) bool) {
		start, size := 0, 0
		for i, item := range items {
			size += len(item) + 1
			if size < listStepBytes && i < len(items)-1 {
				continue
			}
			if !yield(items[start : i+1]) {
				return
			}
			start = i + 1
			size = 0
		}
	}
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

// withLists gives a rule the set's lists. loadShared must be called before the next event.
func (set *ruleSet) withLists(owner *streamRules, r parsedRule) *rule.Rule {
	return r.rule.WithLists(func(name string) *rule.List {
		if r.bindings.OwnerOf(name, owner.stream.id) != stream.Shared {
			return set.ownList(owner, name)
		}
		if set.shared[name] == nil {
			set.shared[name] = set.lists.New()
			set.unloaded = append(set.unloaded, name)
		}
		return set.shared[name]
	})
}

// listOf returns the list that a change is to, or nil if the set has no use for it. owner is nil for a shared list.
func (set *ruleSet) listOf(owner *streamRules, c *stream.Change) *rule.List {
	if owner == nil {
		return set.shared[c.Name]
	}
	return set.ownList(owner, c.Name)
}

// changeList applies a change to a list, doing each step of the work through turn.
func (set *ruleSet) changeList(l *rule.List, c *stream.ListChange, turn func(work func()) error) error {
	if c.Action != stream.EditList {
		l.Clear()
		set.untidy = true
	}
	for items := range inSteps(c.Remove) {
		if err := turn(func() { l.Remove(items...) }); err != nil {
			return err
		}
	}
	for items := range inSteps(c.Add) {
		if err := turn(func() { l.Add(items...) }); err != nil {
			return err
		}
	}
	return nil
}

func atOnce(work func()) error {
	work()
	return nil
}

// apply takes a decoded change to a stream's rules or lists.
func (set *ruleSet) apply(owner *streamRules, c *stream.Change) {
	if c.Action == stream.ChangeList {
		_ = set.changeList(set.listOf(owner, c), &c.List, atOnce)
	} else {
		set.change(owner, &c.RuleChange)
	}
}

// applyShared takes a change to a shared list.
func (set *ruleSet) applyShared(c *stream.Change, turn func(work func()) error) error {
	l := set.listOf(nil, c)
	if l == nil {
		return nil
	}
	if err := c.DecodeRules(); err != nil {
		return err
	}
	return set.changeList(l, &c.List, turn)
}

// loadShared reads the shared lists that a set's rules have newly named, as they stood at the set's position.
func (s *Service) loadShared(ctx context.Context, set *ruleSet, at eventlog.Position, turn func(work func()) error) error {
	for ; len(set.unloaded) > 0; set.unloaded = set.unloaded[1:] {
		if err := s.awaitCatalog(ctx, at); err != nil {
			return err
		}
		name := set.unloaded[0]
		stored, err := s.config.Catalog.ListAt(ctx, stream.Shared, name, at)
		if stored != nil {
			err = s.config.Catalog.EachItemStep(ctx, stored, at, func(items []string) error {
				return turn(func() { set.shared[name].Add(items...) })
			})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// loadShared outlasts a database that is down, since the lane may not go on without the lists.
func (l *lane) loadShared(ctx context.Context) error {
	for failures := 1; ; failures++ {
		err := l.service.loadShared(ctx, l.set, l.position, atOnce)
		if err == nil || ctx.Err() != nil {
			return err
		}
		l.logger.Warn("matching is waiting for a list that cannot be read; trying again", "error", err)
		if err := retry.Pause(ctx, runnerBackoff.After(failures)); err != nil {
			return err
		}
	}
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
			for items := range inSteps(page) {
				if err := each(lists[i].Name, items); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return err
}

// loadShared fails if the log has been purged past the runner, as the lists of its position may then have been forgotten.
func (r *runner) loadShared(ctx context.Context, turn func(work func()) error) error {
	if len(r.set.unloaded) == 0 {
		return nil
	}
	service := r.lane.service
	if err := service.loadShared(ctx, r.set, r.position, turn); err != nil {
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
