package poststore

import (
	"context"
	"slices"

	"github.com/millrace/millrace/internal/eventlog"
)

// A repost can arrive before the post that it names, from a firehose or an import. This file mends its shares when
// that post comes.

// feedsPerPointer bounds a pointer's record.
const feedsPerPointer = 100

// Place returns where a share stands, given the key of its post. A repost
// without a copy has nothing to show before its post, so it stands no earlier.
func (s *Share) Place(post eventlog.SortKey) eventlog.SortKey {
	if s.Repost != nil && s.Repost.CopyBy == "" {
		return max(s.Key, post)
	}
	return s.Key
}

// redirect makes a repost stand for another post than the one that it names, and may carry.
func (r *record) redirect(original string) {
	r.RepostOf = original
	r.Targets[Repost].ID = original
	r.CopyBy = ""
	r.packed = r.Append(nil)
}

// adoptEarlyShares looks after the shares of a post that has just been inserted.
func (w *writer) adoptEarlyShares(ctx context.Context, r *record) error {
	shares, err := w.sharesOf(ctx, r.ID)
	if err != nil || len(shares) == 0 {
		return err
	}
	if r.RepostOf == "" {
		return w.pointAt(ctx, r.ID, shares)
	}
	if r.RepostOf == r.ID {
		return nil // a circle of reposts ends where it closes
	}
	// The post has turned out to be a repost, so its shares stand for the post behind it.
	for i, share := range shares {
		if share.Archived() && !w.fetched(ctx, share) {
			continue // it goes on showing nothing
		}
		moved := *share
		moved.redirect(r.RepostOf)
		moved.placedLast = false
		w.drop(share)
		w.add(&moved)
		w.announce(&moved)
		w.recountTargets(share)
		w.recountTargets(&moved)
		w.changes.Posts = append(w.changes.Posts, r.ID, moved.ID)
		w.changes.Keys = append(w.changes.Keys, moved.Key)
		shares[i] = &moved
	}
	return w.pointAt(ctx, r.RepostOf, shares)
}

// fetched reports whether an archived post's body could be read. The store must not wait for an archive that hangs, so
// a transaction asks no more once that has failed.
func (w *writer) fetched(ctx context.Context, r *record) bool {
	if !w.archiveFailed {
		w.store.fetch(ctx, &r.Stored)
		w.archiveFailed = r.Unavailable != nil
	}
	return !w.archiveFailed
}

// pointAt lists a post's own key in each feed where one of the shares stands at it.
func (w *writer) pointAt(ctx context.Context, id string, shares []*record) error {
	original, err := w.find(ctx, id)
	if err != nil || original == nil || original.RepostOf != "" {
		return err
	}
	var feeds []Feed
	for _, r := range shares {
		for _, share := range r.appendShares(nil) {
			if r.standsFor() == id && share.Place(original.Key) != share.Key {
				feeds = append(feeds, share.Feed)
			}
		}
	}
	for _, pointer := range newPointers(original, feeds) {
		w.add(pointer)
		w.announce(pointer)
	}
	return nil
}

func newPointers(original *record, feeds []Feed) (pointers []*record) {
	for some := range slices.Chunk(distinct(feeds), feedsPerPointer) {
		pointers = append(pointers, &record{
			kind:   pointerRecord,
			Stored: Stored{ID: original.ID, Key: original.Key},
			feeds:  some,
		})
	}
	return pointers
}
