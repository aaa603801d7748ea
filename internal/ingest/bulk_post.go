package ingest

import (
	"cmp"
	"context"
	"slices"

	"github.com/millrace/millrace/internal/codec/native"
	"github.com/millrace/millrace/internal/codec/network"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/feeds"
	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/post"
)

// addPost adds a new post or an edit. notes are nil unless it was exported as it is stored.
func (b *bulk) addPost(ctx context.Context, line int, e *network.Event, notes *native.AsStored) error {
	p, foreign := e.Post, e.Format != network.Native
	if p.RepostOf != nil && b.private[p.RepostOf.ID] != 0 && notes == nil {
		return privateRepost()
	}
	if foreign {
		if err := b.prepareForeign(ctx, e); err != nil {
			return err
		}
	}
	b.importing = b.Import || e.Historic
	b.storeIsCurrent = false
	if e.Alias != "" {
		if deleted, err := b.resolveAliases(ctx, e); err != nil {
			return err
		} else if deleted {
			return b.addTombstone(ctx, line, eventlog.PostDeleted, p.ID)
		}
	}
	if e.Format == network.Feed && p.URL != "" && len(p.URL) <= MaxPageURLBytes && b.Keep != NotStored {
		if _, err := b.remember(ctx, pageAlias(p.URL), p.ID); err != nil {
			return err
		}
	}
	if err := b.rememberCarried(ctx, line, e.Carried); err != nil {
		return err
	}
	if b.envelopeMeta["format"] != string(e.Format) {
		b.envelopeMeta = receivedAs(string(e.Format))
	}
	p.Source = cmp.Or(p.Source, b.Source)
	in := envelope{post: p, edited: e.Kind == network.Edited, asStored: notes, original: e.Original, meta: b.envelopeMeta}
	if p.Version > 1 && p.ID != "" {
		// The sequencer knows recent posts; this finds the edits of older ones.
		stored, err := b.findEdited(ctx, p)
		if err == nil {
			stored, err = b.orderEdit(ctx, e, stored)
		}
		if err != nil {
			return err
		} else if foreign && stored.Version >= p.Version && !b.keepsForGood(&stored.Header) {
			b.filling.repeats++
			return nil
		} else if err := b.asEditOf(stored, &in); err != nil {
			return err
		}
	}
	packed, err := b.pack(ctx, &in)
	if err != nil {
		return err
	}
	isRepeat, err := b.repeatsStored(ctx, p, foreign)
	if isRepeat {
		packed.Missing, err = b.endsExpiry(ctx, p.ID)
		isRepeat = !packed.Missing
	}
	switch {
	case err != nil:
		return err
	case isRepeat:
		b.filling.repeats++
	default:
		b.filling.add(packed, line, foreign)
		b.inFlight.add(line, p.ID, &b.lastHeader)
		if packed.Private {
			b.private[p.ID] = line
		}
	}
	if notes == nil {
		return nil
	}
	b.addRemovals(p.ID, notes.RemovedFrom)
	return b.addFilings(ctx, p.ID, notes.FiledIn)
}

// findEdited returns the stored post that p may be an edit of. The dedup window does not know a post's feeds, so where
// those are its audience, an earlier version that is still on its way is waited for.
func (b *bulk) findEdited(ctx context.Context, p *post.Post) (poststore.Stored, error) {
	stored, err := b.store.Find(ctx, p.ID)
	if err != nil || stored.Version != 0 || !b.mayBePrivate(p) {
		return stored, err
	}
	if b.private[p.ID] != 0 {
		err = b.awaitStore(ctx)
	} else {
		err = b.stage.SyncAll(ctx)
	}
	if err != nil {
		return stored, err
	}
	return b.store.Find(ctx, p.ID)
}

// addRemovals keeps the post that was just packed out of some of the feeds that it names.
func (b *bulk) addRemovals(id string, from []string) {
	for _, name := range b.lastHeader.Feeds {
		if slices.Contains(from, name) {
			b.filling.addUncounted(feeds.RemovalOf(name, id, &b.lastHeader).Event())
		}
	}
}

// asEditOf makes an envelope an edit of the stored post, if there is one.
func (b *bulk) asEditOf(stored poststore.Stored, in *envelope) error {
	if stored.Version == 0 {
		return nil
	}
	var old post.Post
	if err := cmp.Or(b.decoder.DecodeStored(stored.Body, &old), checkFixed(&old, in.post)); err != nil {
		return err
	}
	in.edited = true
	in.earlier = &version{stored, old}
	if in.post.CreatedAt.IsZero() {
		in.post.CreatedAt = old.CreatedAt
	}
	return nil
}
