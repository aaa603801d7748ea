package ingest

import (
	"cmp"
	"context"
	"time"

	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/internal/codec/network"
	"github.com/millrace/millrace/internal/store/reactions"
)

// likePatience is how long a network's like waits for a post that is not stored. Many are of posts from before the
// source was added, or of ones that it does not store, which will never come.
const likePatience = 15 * time.Minute

// addLike adds a like or an unlike. The store knows which are repeats, and keeps a like for as long as its post.
func (b *bulk) addLike(ctx context.Context, line int, e *network.Event) error {
	if !b.Likes {
		b.filling.skipped++
		return nil
	}
	err := cmp.Or(input.CheckID("the DID", e.ID), input.CheckID(`"rkey"`, e.Alias), input.CheckID("the liked post", e.Target))
	if err != nil {
		return invalid(err)
	}
	if e.Kind == network.Unliked {
		b.filling.add(reactions.Retraction(e.ID, e.Alias), line, true)
		return nil
	}
	like := reactions.Change{User: e.ID, Kind: reactions.Like, Record: e.Alias, Patience: likePatience}
	if like.Post, err = b.currentID(ctx, e.Target); err != nil {
		return err
	}
	if b.Import {
		like.Imported = true
		like.CreatedAt = e.Micros / 1000
		like.Patience = 0
	}
	b.filling.add(like.Event(), line, true)
	return nil
}
