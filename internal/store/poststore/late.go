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

// adoptEarlyShares looks after the shares of a post that has just been inserted, here or in another partition. repostOf
// is the post that it stands for, if any.
func (w *writer) adoptEarlyShares(ctx context.Context, id, repostOf string) error {
	shares, err := w.sharesOf(ctx, id)
	if err != nil || len(shares) == 0 {
		return err
	}
	if repostOf == "" {
		return w.pointAt(ctx, id, shares)
	}
	if repostOf == id {
		return nil // a circle of reposts ends where it closes
	}
	// The post has turned out to be a repost, so its shares stand for the post behind it.
	for i, share := range shares {
		if share.Archived() && !w.fetched(ctx, share) {
			continue // it goes on showing nothing
		}
		moved := *share
		moved.redirect(repostOf)
		moved.placedLast = false
		w.drop(share)
		w.add(&moved)
		w.announce(&moved)
		w.recountTargets(share)
		w.recountTargets(&moved)
		w.changes.Posts = append(w.changes.Posts, id, moved.ID)
		w.changes.Keys = append(w.changes.Keys, moved.Key)
		shares[i] = &moved
	}
	return w.pointAt(ctx, repostOf, shares)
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

// pointAt lists a post's own key in each feed where one of the shares stands at it. A pointer is kept with its repost,
// and goes with it.
func (w *writer) pointAt(ctx context.Context, id string, shares []*record) error {
	shares = bareRepostsOf(id, shares)
	if len(shares) == 0 {
		return nil
	}
	key, err := w.keyOfOriginal(ctx, id)
	w.addPointers(shares, key)
	return err
}

// bareRepostsOf returns those of the shares that repost a post without a copy of it, or file such a repost.
func bareRepostsOf(id string, shares []*record) []*record {
	return slices.DeleteFunc(slices.Clone(shares), func(r *record) bool { return r.RepostOf != id || r.CopyBy != "" })
}

func (w *writer) addPointers(shares []*record, key eventlog.SortKey) {
	for _, r := range shares {
		if r.Key >= key {
			continue
		}
		for _, pointer := range newPointers(r.ID, key, r.appendFeeds(nil)) {
			w.add(pointer)
			w.announce(pointer)
		}
	}
}

// keyOfOriginal returns zero for a post that is not stored, or is a repost.
func (w *writer) keyOfOriginal(ctx context.Context, id string) (eventlog.SortKey, error) {
	if !w.owns(id) {
		return w.keyOfOther(ctx, id)
	}
	original, err := w.find(ctx, id)
	if original == nil || original.RepostOf != "" {
		return 0, err
	}
	return original.Key, nil
}

func newPointers(id string, key eventlog.SortKey, feeds []Feed) (pointers []*record) {
	for some := range slices.Chunk(distinct(feeds), feedsPerPointer) {
		pointers = append(pointers, &record{
			kind:   pointerRecord,
			Stored: Stored{ID: id, Key: key},
			feeds:  some,
		})
	}
	return pointers
}
