package ingest

import (
	"context"

	"github.com/millrace/millrace/internal/codec/network"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/graph"
	"github.com/millrace/millrace/internal/store/poststore"
)

// addChange adds what a network says of a post, an account or a follow. What would change nothing is a repeat, and
// stays out of the log.
func (b *bulk) addChange(ctx context.Context, line int, e *network.Event) error {
	switch e.Kind {
	case network.Deleted:
		return b.addDelete(ctx, line, e)
	case network.UserErased:
		b.setAlias("at://"+e.ID+"/", "", 0)
		return b.takeAway(ctx, line, eventlog.UserErased, e.ID)
	case network.Hidden:
		return b.hide(ctx, line, eventlog.PostHidden, e.ID)
	case network.UserHidden:
		return b.hide(ctx, line, eventlog.UserHidden, e.ID)
	case network.Unhidden:
		return b.unhide(ctx, line, eventlog.PostUnhidden, e.ID)
	case network.UserUnhidden:
		return b.unhide(ctx, line, eventlog.UserUnhidden, e.ID)
	default:
		return b.addFollow(ctx, line, e)
	}
}

func (b *bulk) addDelete(ctx context.Context, line int, e *network.Event) (err error) {
	id := e.ID
	if id == "" {
		if id, err = b.alias(ctx, e.Alias); err != nil {
			return err
		}
	}
	if id != "" && id != deletedFirst {
		return b.takeAway(ctx, line, eventlog.PostDeleted, id)
	}
	if id == "" {
		b.setAlias(e.Alias, deletedFirst, aliasGrace)
	}
	b.filling.repeats++
	return nil
}

func (b *bulk) restrictionFor(ctx context.Context, kind eventlog.Kind, id string) (poststore.Restriction, error) {
	if kind.IsUserNotice() {
		return b.store.OfUser(ctx, id)
	}
	return b.store.Of(ctx, []byte(id))
}

// subject names the post or the user of a notice, under a prefix.
func subject(prefix string, kind eventlog.Kind, id string) string {
	if kind.IsUserNotice() {
		return prefix + " user " + id
	}
	return prefix + " post " + id
}

// note adds a notice if it is needed.
func (b *bulk) note(needed bool, line int, kind eventlog.Kind, id string) {
	if needed {
		b.filling.add(&eventlog.Event{Kind: kind, ID: []byte(id)}, line, true)
	} else {
		b.filling.repeats++
	}
}

// takeAway deletes a post or erases a user.
func (b *bulk) takeAway(ctx context.Context, line int, kind eventlog.Kind, id string) error {
	restriction, err := b.restrictionFor(ctx, kind, id)
	if err != nil {
		return err
	}
	name := subject("gone", kind, id)
	_, onItsWay := b.unlanded[name]
	b.note(!onItsWay && restriction&poststore.Deleted == 0, line, kind, id)
	b.unlanded[name] = unlanded{in: b.filling}
	return nil
}

// hide leaves an alias, since a network may undo its own hiding but not a moderator's here.
func (b *bulk) hide(ctx context.Context, line int, kind eventlog.Kind, id string) error {
	restriction, err := b.restrictionFor(ctx, kind, id)
	if err != nil {
		return err
	}
	name := subject("hidden", kind, id)
	needed := restriction&(poststore.Hidden|poststore.Deleted) == 0
	if u, onItsWay := b.unlanded[name]; onItsWay {
		needed = u.target == ""
	}
	b.note(needed, line, kind, id)
	if needed {
		b.setAlias(name, id, 0)
	}
	return nil
}

func (b *bulk) unhide(ctx context.Context, line int, kind eventlog.Kind, id string) error {
	name := subject("hidden", kind, id)
	hidden, err := b.alias(ctx, name)
	if err != nil {
		return err
	}
	b.note(hidden != "", line, kind, id)
	if hidden != "" {
		b.setAlias(name, "", 0)
	}
	return nil
}

func (b *bulk) addFollow(ctx context.Context, line int, e *network.Event) (err error) {
	if !b.Follows {
		b.filling.skipped++
		return nil
	}
	followed := e.Target
	if e.Kind == network.Unfollowed {
		if followed, err = b.alias(ctx, e.Alias); err != nil {
			return err
		}
	}
	if followed == "" || followed == e.ID {
		b.filling.repeats++
		return nil
	}
	for _, user := range [...]string{e.ID, followed} {
		if restriction, err := b.store.OfUser(ctx, user); err != nil {
			return err
		} else if restriction&poststore.Deleted != 0 {
			return poststore.WasErased(user)
		}
	}
	change := graph.Change{
		Owner:   e.ID,
		Kind:    graph.Follow,
		Target:  poststore.UserFeed(followed),
		Options: graph.OptionsOf(true, true),
		End:     e.Kind == network.Unfollowed,
	}
	if err := b.users.CheckNotBlocked(ctx, &change); err != nil {
		return err
	}
	b.filling.add(change.Event(), line, true)
	b.setAlias(e.Alias, e.Target, 0)
	return nil
}
