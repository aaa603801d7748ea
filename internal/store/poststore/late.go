package poststore

import (
	"context"
	"database/sql"
	"maps"
	"slices"

	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/sqldb"
)

// A repost can arrive before the post that it names, from a firehose or an import. This file mends its shares when that post comes.

// Place returns where a share stands, given the key of its post. A repost
// without a copy has nothing to show before its post, so it stands no earlier.
func (s *Share) Place(post eventlog.SortKey) eventlog.SortKey {
	if s.Repost != nil && s.Repost.CopyBy == "" {
		return max(s.Key, post)
	}
	return s.Key
}

// mendEarlyShares looks after the shares of posts that have just been inserted.
func (w *writer) mendEarlyShares(ctx context.Context, rows []*row) error {
	var ids []string
	live := eventlog.Span{After: eventlog.MaxKey}
	for _, r := range rows {
		if !r.key.IsImported() {
			live.After, live.Before = min(live.After, r.key-1), max(live.Before, r.key+1)
		} else if ids = append(ids, r.id); r.RepostOf != "" {
			ids = append(ids, r.RepostOf) // the repost may be the older of the two
		}
	}
	// Few new posts have shares, and a range finds those without a lookup for each from here.
	shared, err := sqldb.ColumnOfAll[string](ctx, w.tx, `SELECT id FROM posts WHERE post_key > $1 AND post_key < $2
		AND EXISTS (SELECT 1 FROM shares WHERE post_id = posts.id)`, int64(live.After), int64(live.Before))
	if err != nil {
		return err
	}
	originals, err := w.passOnShares(ctx, distinct(append(ids, shared...)))
	if err != nil {
		return err
	}
	return w.pointAtOriginals(ctx, originals)
}

// sharesOf returns the stored posts among ids that have shares, and those.
func (w *writer) sharesOf(ctx context.Context, ids []string) (map[string]*row, map[string][]Share, error) {
	shares := map[string][]Share{}
	err := sqldb.EachByShard(ctx, w.tx, func(rows *sql.Rows) error {
		id, share, err := scanShare(rows)
		shares[id] = append(shares[id], share)
		return err
	}, selectShares+`post_id IN (...)`, ids)
	if err != nil {
		return nil, nil, err
	}
	posts, err := w.find(ctx, slices.Collect(maps.Keys(shares)))
	return posts, shares, err
}

// passOnShares hands the shares of posts that have turned out to be reposts to the posts behind those. It returns all that hold any now.
func (w *writer) passOnShares(ctx context.Context, ids []string) (originals []string, err error) {
	posts, shares, err := w.sharesOf(ctx, ids)
	if err != nil {
		return nil, err
	}
	var before, after placings
	headers := w.tx.Each(`UPDATE posts SET header = $1 WHERE id = $2`, 2)
	for id := range posts {
		original := originalOf(posts, id)
		if originals = append(originals, original); original == id {
			continue
		}
		for _, share := range shares[id] {
			if share.Repost == nil {
				continue
			}
			repost := &row{id: share.RepostID, Header: *share.Repost}
			before.addFiled(repost, share.Entry)
			repost.RepostOf, repost.CopyBy = original, ""
			repost.packed = repost.Append(nil)
			after.addFiled(repost, share.Entry)
			if share.Feed == UserFeed(repost.Author) {
				headers.AddTo(ctx, w.tx.DatabaseOf(repost.id), repost.packed, repost.id)
			}
			w.changes.Posts, w.changes.Keys = append(w.changes.Posts, repost.id), append(w.changes.Keys, share.Key)
		}
	}
	if err := headers.Flush(ctx); err != nil {
		return nil, err
	}
	if err := w.unplace(ctx, &before); err != nil {
		return nil, err
	}
	return distinct(originals), w.place(ctx, &after)
}

// originalOf follows reposts among posts to their end, and shortens the way for the next call. A circle ends where it closes.
func originalOf(posts map[string]*row, id string) string {
	passed := map[string]bool{}
	for r := posts[id]; r != nil && r.RepostOf != "" && !passed[id]; r = posts[id] {
		passed[id], id = true, r.RepostOf
	}
	for repost := range passed {
		posts[repost].RepostOf = id
	}
	return id
}

// pointAtOriginals enters a post's own key in each feed where a share stands at it. Nothing takes such an entry out
// again: like a key in a queue, it only says where to look.
func (w *writer) pointAtOriginals(ctx context.Context, ids []string) error {
	posts, shares, err := w.sharesOf(ctx, ids)
	if err != nil {
		return err
	}
	var places placings
	for id, r := range posts {
		for _, share := range shares[id] {
			if r.RepostOf == "" && share.Place(r.key) != share.Key {
				places.entries = append(places.entries, Entry{share.Feed, r.key})
			}
		}
	}
	return w.place(ctx, &places)
}
