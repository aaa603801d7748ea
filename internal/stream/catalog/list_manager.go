package catalog

import (
	"context"
	"fmt"
	"slices"

	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/codec/rulefile"
	"github.com/millrace/millrace/internal/stream"
)

// ListName names a list. Stream is empty for a shared one.
type ListName struct{ Stream, List string }

// ListOwner returns the stream with that name or, for an empty name, one whose id is stream.Shared.
func (m *Manager) ListOwner(ctx context.Context, name string) (*stream.Stream, error) {
	if name == "" {
		return &stream.Stream{ID: stream.Shared}, m.awaitRemovals(ctx, func(other string) bool { return other == "" })
	}
	return m.Get(ctx, name)
}

// GetList returns a list, or the refusal list_not_found.
func (m *Manager) GetList(ctx context.Context, name ListName) (*List, error) {
	owner, err := m.ListOwner(ctx, name.Stream)
	if err != nil {
		return nil, err
	}
	var l *List
	if stream.CheckListName(name.List) == nil {
		l, err = findList(ctx, m.db.Reader, owner.ID, name.List, latest)
	}
	if l == nil && err == nil {
		return nil, fault.New(fault.NotFound, "list_not_found", "There is no list %.40q here. Make it with PUT.", name.List)
	}
	return l, err
}

// DeleteList deletes a list. To the rules that name it, it is then empty.
func (m *Manager) DeleteList(ctx context.Context, name ListName) error {
	l, err := m.GetList(ctx, name)
	if err != nil {
		return err
	}
	return m.writeList(ctx, name, l.Owner, stream.ListChange{Action: stream.DeleteList})
}

// ListResult is what a change to a list did.
type ListResult struct {
	Items int
	IsNew bool
}

// ChangeList replaces or edits a list, and makes it if there is none. The items may be in any order, and repeat. tied is
// as in [ChangeOptions].
func (m *Manager) ChangeList(ctx context.Context, name ListName, change stream.ListChange, tied bool) (ListResult, error) {
	if err := stream.CheckListName(name.List); err != nil {
		return ListResult{}, err
	}
	owner, err := m.ListOwner(ctx, name.Stream)
	if err != nil {
		return ListResult{}, err
	}
	if owner.ID != stream.Shared && owner.Kind != stream.Rules {
		return ListResult{}, takesNoRules(owner)
	}
	change.Add = slices.Compact(slices.Sorted(slices.Values(change.Add)))
	change.Remove = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(change.Remove))), func(item string) bool {
		_, added := slices.BinarySearch(change.Add, item)
		return added
	})
	unlock, err := m.lock(ctx, owner.ID)
	if err != nil {
		return ListResult{}, err
	}
	defer unlock()
	old, err := findList(ctx, m.db.Reader, owner.ID, name.List, latest)
	if err != nil {
		return ListResult{}, err
	}
	var next List
	if old == nil {
		change.Remove = nil
	} else if change.Action == stream.EditList {
		next = *old
		if err := m.keepWhatChanges(ctx, old, &change); err != nil || len(change.Add)+len(change.Remove) == 0 {
			return ListResult{Items: old.Items}, err
		}
	}
	next.Items += len(change.Add) - len(change.Remove)
	next.Terms += stream.CountItemTerms(change.Add...) - stream.CountItemTerms(change.Remove...)
	if err := m.checkListLimits(ctx, owner, old, &next, tied); err != nil {
		return ListResult{}, err
	}
	// A client that hangs up must not free the lock before its items have been counted.
	return ListResult{Items: next.Items, IsNew: old == nil}, m.writeList(context.WithoutCancel(ctx), name, owner.ID, change)
}

// keepWhatChanges leaves out of an edit the items that the list has already, or lacks already. Removals pass the log's
// backpressure, so those that do nothing would be a way to fill it.
func (m *Manager) keepWhatChanges(ctx context.Context, l *List, change *stream.ListChange) error {
	for items, wanted := range map[*[]string]bool{&change.Add: true, &change.Remove: false} {
		found, err := membershipsOf(ctx, m.db, l.ID, *items)
		if err != nil {
			return err
		}
		kept := (*items)[:0]
		for i, item := range *items {
			if found[i].isMember() != wanted {
				kept = append(kept, item)
			}
		}
		*items = kept
	}
	return nil
}

// checkListLimits refuses to put next in place of old, which may be nil.
func (m *Manager) checkListLimits(ctx context.Context, owner *stream.Stream, old, next *List, tied bool) error {
	if next.Items > rulefile.MaxListItems {
		return fault.New(fault.TooLarge, "too_large",
			"The list would have %d items, over the limit of 1,000,000. Nothing was changed.", next.Items)
	}
	if !tied && owner.Limits.Terms == 0 {
		return nil
	}
	lists, terms, err := m.sizeOfLists(ctx, owner.ID)
	if err != nil {
		return err
	}
	if tied && old == nil && lists >= stream.TiedLists {
		return fault.New(fault.Invalid, "list_limit", "The stream has %d lists, which is the limit. Delete some.", lists)
	}
	growth := next.Terms
	if old != nil {
		growth -= old.Terms
	}
	limits := stream.Limits{Terms: stream.TiedListTerms}
	if owner.Limits.Terms > 0 {
		size, err := m.Size(ctx, owner.ID)
		if err != nil {
			return err
		}
		limits.Terms = owner.Limits.Terms
		terms += size.Terms
	}
	return limits.CheckGrowth(stream.Size{Terms: terms}, stream.Size{Terms: terms + growth})
}

func (c *Catalog) sizeOfLists(ctx context.Context, owner stream.ID) (lists int, terms int64, err error) {
	err = c.db.Reader.QueryRowContext(ctx, `SELECT COUNT(*), CAST(COALESCE(SUM(terms), 0) AS BIGINT) FROM lists
		WHERE stream_id = $1 AND removed IS NULL`, int64(owner)).Scan(&lists, &terms)
	if err != nil {
		return 0, 0, fmt.Errorf("counting the items of lists: %w", err)
	}
	return lists, terms, nil
}
