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
		return b.eraseAccount(ctx, line, e)
	case network.UserUnhidden:
		if err := b.reviveAccount(ctx, e); err != nil {
			return err
		}
		return b.addHiding(ctx, line, e)
	case network.Hidden, network.Unhidden, network.UserHidden:
		return b.addHiding(ctx, line, e)
	case network.PostGeoScrubbed, network.UserGeoScrubbed:
		b.addGeoScrub(line, e)
		return nil
	case network.UserLabeled:
		b.labelAccount(line, e)
		return nil
	case network.Liked, network.Unliked:
		return b.addLike(ctx, line, e)
	default:
		return b.addFollow(ctx, line, e)
	}
}

func (b *bulk) addDelete(ctx context.Context, line int, e *network.Event) (err error) {
	switch {
	case e.Batch != nil:
		return b.addBatchResult(ctx, line, e)
	case e.Format == network.Jetstream:
		return b.deleteRecord(ctx, line, e)
	}
	id := e.ID
	if id == "" {
		if id, err = b.alias(ctx, e.Alias); err != nil {
			return err
		}
	}
	if id != "" && id != deletedFirst {
		return b.addTombstone(ctx, line, eventlog.PostDeleted, id)
	}
	if id == "" {
		b.setAlias(e.Alias, deletedFirst, aliasGrace)
	}
	b.filling.repeats++
	return nil
}

func (b *bulk) restrictionFor(ctx context.Context, kind eventlog.Kind, id string) (poststore.Restriction, error) {
	if kind.IsUserNotice() {
		return b.store.RestrictionOfUser(ctx, id)
	}
	return b.store.RestrictionOf(ctx, []byte(id))
}

// subject names the post or the user of a notice, under a prefix.
func subject(prefix string, kind eventlog.Kind, id string) string {
	if kind.IsUserNotice() {
		return prefix + " user " + id
	}
	return prefix + " post " + id
}

// note adds a notice if it is needed.
func (b *bulk) note(ctx context.Context, needed bool, line int, kind eventlog.Kind, id string) {
	if needed {
		b.filling.add(b.disclosing(ctx, b.noticeEvent(kind, id)), line, true)
	} else {
		b.filling.repeats++
	}
}

// isGone reports whether a post has been deleted or a user erased, if only in a batch that is on its way.
func (b *bulk) isGone(ctx context.Context, kind eventlog.Kind, id string) (bool, error) {
	if len(b.pendingAliases) > 0 {
		if _, isPending := b.pendingAliases[subject("gone", kind, id)]; isPending {
			return true, nil
		}
	}
	restriction, err := b.restrictionFor(ctx, kind, id)
	return restriction&poststore.Deleted != 0, err
}

// addTombstone deletes a post or erases a user.
func (b *bulk) addTombstone(ctx context.Context, line int, kind eventlog.Kind, id string) error {
	name := subject("gone", kind, id)
	_, isPending := b.pendingAliases[name]
	gone, err := b.isGone(ctx, kind, id)
	if err == nil && gone && !isPending {
		err = b.confirm(ctx, kind, id)
	}
	if err != nil {
		return err
	}
	if gone {
		b.filling.repeats++
	} else {
		b.filling.add(b.disclosing(ctx, b.noticeEvent(kind, id)), line, true)
	}
	b.pendingAliases[name] = pendingAlias{in: b.filling}
	return nil
}

// prepareForeign does for a post what its network asks beside storing it.
func (b *bulk) prepareForeign(ctx context.Context, e *network.Event) error {
	if e.Format == network.Jetstream {
		return b.prepareRecord(ctx, e)
	}
	return b.hideWithheld(ctx, e.Withheld)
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
		if restriction, err := b.store.RestrictionOfUser(ctx, user); err != nil {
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
	if err := b.users.AskIfPrivate(ctx, &change); err != nil {
		return err
	}
	if err := b.users.CheckNotBlocked(ctx, &change); err != nil {
		return err
	}
	b.filling.add(change.Event(), line, true)
	b.setAlias(e.Alias, e.Target, 0)
	return nil
}
