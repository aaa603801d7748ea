package catalog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/millrace/millrace/internal/auth"
	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/stream"
	"github.com/millrace/millrace/rule"
)

// HandleResolver finds the DIDs of Bluesky handles.
type HandleResolver interface {
	// ResolveHandles returns those that it finds, trying the first ones first. With recent it may give answers that it
	// remembers. asked is false on a server that has no Bluesky source. A payer, if named, has a daily limit.
	ResolveHandles(ctx context.Context, payer string, handles []string, recent bool) (dids map[string]string, asked bool)
}

// references are the names in a rule that stand for something outside it.
type references struct {
	lists, handles []string
}

// bindRules gives the rules of a change their bindings, and their senders any warnings. refs are by a rule's value.
func (m *Manager) bindRules(
	ctx context.Context, c *stream.Change, added []AddedRule, refs map[string]references, options ChangeOptions,
) error {
	if len(refs) == 0 {
		return nil
	}
	scope := listScope{streams: []stream.ID{c.ID}, shared: !options.Tied}
	owners := map[string]*List{}
	var bad BadRules
	for i, r := range added {
		for _, name := range refs[r.Value].lists {
			if _, known := owners[name]; !known {
				var err error
				if owners[name], err = m.findInScope(ctx, scope, name); err != nil {
					return err
				}
			}
			if owners[name] == nil {
				bad.Add(i, r.Rule, scope.unknownList(r.Value, name))
				break
			}
		}
	}
	if bad.Count > 0 {
		return &bad
	}
	dids, asked, err := m.resolveForChange(ctx, c, refs, options.Payer)
	if err != nil {
		return err
	}
	for i, r := range c.Add {
		b := stream.Bindings{DIDs: map[string]string{}}
		for _, name := range refs[r.Value].lists {
			if owners[name].Owner == stream.Shared {
				b.SharedLists = append(b.SharedLists, name)
			} else {
				b.OwnLists = append(b.OwnLists, name)
			}
		}
		for _, handle := range refs[r.Value].handles {
			if did := dids[handle]; did != "" {
				b.DIDs[handle] = did
			}
		}
		c.Add[i].Bindings = b.Encode()
	}
	for i, r := range added {
		added[i].Warnings = append(r.Warnings, handleWarnings(refs[r.Value].handles, dids, asked, options.Tied)...)
	}
	return nil
}

// resolveForChange looks up the handles in a change. One that cannot be resolved now keeps any DID that it has in a rule
// being replaced, so that sending rules again during an outage loses nothing.
func (m *Manager) resolveForChange(
	ctx context.Context, c *stream.Change, refs map[string]references, payer string,
) (dids map[string]string, asked bool, err error) {
	var ids, handles []string
	for _, r := range c.Add {
		if some := refs[r.Value].handles; len(some) > 0 {
			ids = append(ids, r.ID)
			handles = append(handles, some...)
		}
	}
	if len(handles) == 0 {
		return nil, false, nil
	}
	replaced, err := m.RulesByID(ctx, c.ID, ids)
	if err != nil {
		return nil, false, err
	}
	dids = map[string]string{}
	for _, r := range replaced {
		b, _ := stream.BindingsOf(r) // it is being replaced, even if it is damaged
		maps.Copy(dids, b.DIDs)
	}
	// Those without a DID go first, so that sending a long change again gets further.
	slices.SortFunc(handles, func(a, b string) int { return cmp.Or(cmp.Compare(dids[a], dids[b]), cmp.Compare(a, b)) })
	fresh, asked := m.Handles.ResolveHandles(ctx, payer, slices.Compact(handles), false)
	maps.Copy(dids, fresh)
	return dids, asked, nil
}

// UnresolvedHandle starts the warning for a rule with a handle whose DID is not known.
const UnresolvedHandle = "no Bluesky DID was found for "

// handleWarnings is silent on a server without a Bluesky source, unless a handle can only be Bluesky's.
func handleWarnings(handles []string, dids map[string]string, asked, tied bool) []string {
	missing := slices.DeleteFunc(slices.Clone(handles), func(handle string) bool {
		return dids[handle] != "" || !asked && !strings.HasSuffix(handle, ".bsky.social")
	})
	if len(missing) == 0 {
		return nil
	}
	named := missing[0]
	if len(missing) > 1 {
		named += fmt.Sprintf(" and %d more", len(missing)-1)
	}
	cure := "check the spelling and send the rule again"
	if !asked {
		cure = "add a source of kind bluesky and send the rule again"
	} else if tied {
		cure += " (later, if this key has had its look-ups for the day)"
	}
	return []string{UnresolvedHandle + named + ", so it matches nothing from Bluesky; " + cure + ", or write the DID"}
}

// listScope says whose lists a name may stand for: those of the first of some streams that has one, and then shared ones.
type listScope struct {
	streams []stream.ID
	shared  bool
}

// findInScope returns nil if there is no such list.
func (m *Manager) findInScope(ctx context.Context, scope listScope, name string) (*List, error) {
	for _, owner := range scope.streams {
		if l, err := findList(ctx, m.db.Reader, owner, name, latest); l != nil || err != nil {
			return l, err
		}
	}
	if !scope.shared {
		return nil, nil //nolint:nilnil // as findList
	}
	return findList(ctx, m.db.Reader, stream.Shared, name, latest)
}

func (scope listScope) unknownList(value, name string) *rule.Error {
	refusal := &rule.Error{Position: 1, Message: fmt.Sprintf("there is no list %q", name)}
	if before, _, found := strings.Cut(value, ":"+name); found {
		refusal.Position = utf8.RuneCountInString(before) + 2
	}
	switch {
	case scope.shared:
		refusal.Hint = "make it first, with PUT /v1/lists/" + name
	case len(scope.streams) > 0:
		refusal.Hint = "this key has only its streams' lists; make it first, with PUT /v1/streams/{name}/lists/" + name
	default:
		refusal.Hint = "this key has no lists; name the users or the words, joined by OR"
	}
	return refusal
}

// mostHandlesForOneUse bounds the lookups of a rule that is not stored.
const mostHandlesForOneUse = 100

// payerOf names whom a request's look-ups count against: a user, a customer or, for the operator's own keys, nobody.
func payerOf(key *auth.Key) string {
	switch {
	case key.User != "":
		return "user " + key.User
	case key.Tied():
		return key.ID
	}
	return ""
}

// Bind gives a rule that came with a request its lists and DIDs, as adding it now would. A tied key has its streams'
// lists, a user's token has none, and any other key has the shared ones. An unknown list is a [*rule.Error].
func (m *Manager) Bind(ctx context.Context, r *rule.Rule, value string, key *auth.Key) (*rule.Rule, error) {
	return m.BindIn(ctx, "", r, value, key)
}

// BindIn is [Manager.Bind] for a rule that is meant for a stream, whose own lists come before the shared ones.
// The name, which may be empty, gives a tied key nothing more.
func (m *Manager) BindIn(ctx context.Context, name string, r *rule.Rule, value string, key *auth.Key) (*rule.Rule, error) {
	if handles := r.Handles(); len(handles) > 0 {
		dids, _ := m.Handles.ResolveHandles(ctx, payerOf(key), handles[:min(len(handles), mostHandlesForOneUse)], true)
		r = r.WithDIDs(dids)
	}
	if len(r.ListNames()) == 0 {
		return r, nil
	}
	var scope listScope
	if key.User == "" {
		scope.shared = !key.Tied()
		names := key.Streams
		if name != "" && !key.Tied() {
			names = []string{name}
		}
		for _, name := range names {
			s, err := m.Get(ctx, name)
			if refusal, ok := errors.AsType[*fault.Error](err); ok && refusal.Kind == fault.NotFound {
				continue
			}
			if err != nil {
				return nil, err
			}
			scope.streams = append(scope.streams, s.ID)
		}
	}
	return m.withLists(ctx, r, func(name string) (*List, error) {
		l, err := m.findInScope(ctx, scope, name)
		if l == nil && err == nil {
			return nil, scope.unknownList(value, name)
		}
		return l, err
	})
}
