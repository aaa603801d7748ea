package matcher

import (
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/stream"
	"github.com/millrace/millrace/rule"
)

// draft is the long replacement of a list, which is being indexed beside it. id is the position of its first event.
type draft struct {
	id    eventlog.Position
	items *rule.List
}

// changeDraft applies a step in the replacement of a list. A set that has not seen a draft from its start takes no part
// of it, and reads the list from the catalog when it is published.
func (set *ruleSet) changeDraft(
	l *rule.List, change *stream.Change, at eventlog.Position, turn func(work func()) error,
) error {
	c := &change.List
	if c.Draft == 0 {
		set.dropDraft(l)
		set.drafts[l] = draft{at, set.lists.New()}
		if owner := set.listOwners[l]; owner != nil {
			set.listOwners[set.drafts[l].items] = owner
		}
	} else if !set.hasDraft(l, c) {
		if c.Action == stream.PublishDraft {
			l.Clear()
			set.untidy = true
			set.unloaded = append(set.unloaded, unloadedList{change.ID, change.Name, l})
		}
		return nil
	}
	if c.Action == stream.ExtendDraft {
		return addInSteps(set.drafts[l].items, c.Add, turn)
	}
	if c.Action == stream.PublishDraft {
		l.Take(set.drafts[l].items)
	}
	set.dropDraft(l)
	return nil
}

func (set *ruleSet) hasDraft(l *rule.List, c *stream.ListChange) bool {
	return set.drafts[l].id == c.Draft
}

func (set *ruleSet) dropDraft(l *rule.List) {
	if d, found := set.drafts[l]; found {
		d.items.Clear()
		set.untidy = true
		delete(set.listOwners, d.items)
		delete(set.drafts, l)
	}
}
