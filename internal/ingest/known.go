package ingest

import (
	"context"

	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/post"
)

// Streams send a post before the store sees it, so an id that is taken must be caught at intake. The store knows an id
// for as long as it holds the post, and the sequencer's dedup window knows those that are not stored yet.

// repeatsStored reports whether the store has a packed post already, at this version or a later one. It refuses
// another post under a stored id, as the dedup window does. For a new id it nearly always reads only memory.
func (b *bulk) repeatsStored(ctx context.Context, p *post.Post, foreign bool) (bool, error) {
	if held, err := b.store.MayHoldOld(ctx, p.ID); err != nil || !held {
		return false, err
	}
	stored, err := b.store.FindHeader(ctx, p.ID)
	switch {
	case err != nil || stored.Version < p.Version:
		return false, err
	case foreign || stored.Version > p.Version:
		return true, nil
	case stored.Author != p.Author.ID || stored.Private != b.lastHeader.Private:
		return false, clash()
	}
	if stored.Archived() {
		stored, err = b.store.Find(ctx, p.ID)
		if err != nil || stored.Version != p.Version {
			return err == nil, err // edited or removed meanwhile
		}
	}
	var old post.Post
	if err := b.decoder.DecodeStored(stored.Body, &old); err != nil {
		return false, err
	}
	// Packing has taken the same out of p.
	if _, err := b.store.Strip(ctx, &old, stored.OwnWords, poststore.Lasting); err != nil {
		return false, err
	}
	// A repost's text is dropped with its original, and whether that happens depends on what was known at the time.
	lostText := p.RepostOf != nil && (p.Text == "" || old.Text == "")
	if idOf(old.RepostOf) != idOf(p.RepostOf) || old.Text != p.Text && !lostText {
		return false, clash()
	}
	return true, nil
}

func clash() error { return fault.New(fault.Conflict, "post_exists", clashReason) }
