package ingest

import (
	"context"
	"strings"
	"time"

	"github.com/maypok86/otter/v2"

	"github.com/millrace/millrace/internal/base/caching"
	"github.com/millrace/millrace/internal/codec/native"
	"github.com/millrace/millrace/internal/codec/network"
	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/post"
)

// A network's edit has its time in seconds as its version, so two edits in quick succession can have the same one.

// recentEditCount is more edits than can be on their way to the store.
const recentEditCount = 100_000

// newRecentEdits returns a cache of the highest version that has come for each post that a network has edited lately.
func newRecentEdits() caching.Cache[string, int] {
	return caching.New(&otter.Options[string, int]{MaximumSize: recentEditCount})
}

// orderEdit raises the version of an edit that is later than the stored post, if it is no higher. It returns the stored
// post, which it first waits for if an edit with as high a version is on its way.
func (b *bulk) orderEdit(ctx context.Context, e *network.Event, stored poststore.Stored) (_ poststore.Stored, err error) {
	p := e.Post
	if e.Format != network.Mastodon && e.Format != network.Jetstream || b.Keep == NotStored {
		return stored, nil
	}
	recent, _ := b.recentEdits.GetIfPresent(p.ID)
	if recent >= p.Version && recent > stored.Version {
		if err := b.awaitStore(ctx); err != nil {
			return stored, err
		}
		if stored, err = b.store.Find(ctx, p.ID); err != nil {
			return stored, err
		}
	}
	if stored.Version >= p.Version {
		var old post.Post
		if err := b.decoder.DecodeStored(stored.Body, &old); err != nil {
			return stored, err
		}
		if supersedes(e, &old) {
			p.Version = min(stored.Version+1, native.MaxVersion)
		}
	}
	b.recentEdits.Set(strings.Clone(p.ID), max(recent, p.Version))
	return stored, nil
}

func supersedes(e *network.Event, old *post.Post) bool {
	isLater := !old.EditedAt.IsZero() && e.Post.EditedAt.Sub(old.EditedAt) >= time.Millisecond
	if e.Format == network.Jetstream {
		// Each host stamps an event with its own time, so the same edit may come again as a later one.
		return isLater && e.Post.Text != old.Text
	}
	return isLater || e.QuoteWithdrawn && old.QuoteOf != nil
}
