package feeds

import (
	"context"
	"database/sql"
	"fmt"

	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/internal/store/sqldb"
)

// Removal keeps a post out of a feed for good, whether it names the feed, a stream files it there or a repost brings it.
type Removal struct {
	Feed, Post string
	// Repost is set if only that repost of the post was taken out.
	Repost string
}

// RemovalOf returns the removal of a post or a repost from a feed. A page finds a repost through its original.
func RemovalOf(feed, id string, h *poststore.Header) Removal {
	if h.RepostOf != "" {
		return Removal{Feed: feed, Post: h.RepostOf, Repost: id}
	}
	return Removal{Feed: feed, Post: id}
}

// Event returns the removal as the log has it.
func (r Removal) Event() *eventlog.Event { return change{action: remove, Removal: r}.event(Cleared) }

// Covers reports whether it applies to the post's entry in a feed. repost is empty unless the entry is a repost's.
func (r Removal) Covers(feed, repost string) bool {
	return r.Feed == feed && (r.Repost == "" || r.Repost == repost)
}

const selectRemovals = `SELECT post_id, feed, repost_id FROM feed_removals WHERE `

func scanRemoval(rows *sql.Rows) (r Removal, err error) {
	err = rows.Scan(&r.Post, &r.Feed, &r.Repost)
	return r, err
}

// Removals returns the stored removals of some posts, by post.
func (s *Store) Removals(ctx context.Context, posts []string) (map[string][]Removal, error) {
	removals := map[string][]Removal{}
	if !s.anyRemovals.Load() {
		return removals, nil
	}
	err := sqldb.EachIn(ctx, s.db, func(rows *sql.Rows) error {
		r, err := scanRemoval(rows)
		removals[r.Post] = append(removals[r.Post], r)
		return err
	}, selectRemovals+`post_id IN (...)`, posts)
	if err != nil {
		return nil, fmt.Errorf("reading removals from feeds: %w", err)
	}
	return removals, nil
}

// exportStep removals are read at a time, so that a slow reader holds no transaction open.
const exportStep = 2000

// ExportRemovals passes on every removal.
func (s *Store) ExportRemovals(ctx context.Context, each func(Removal) error) error {
	for last := (Removal{}); ; {
		var page []Removal
		err := sqldb.EachRow(ctx, s.db, func(rows *sql.Rows) error {
			r, err := scanRemoval(rows)
			page = append(page, r)
			return err
		}, selectRemovals+`(post_id, feed, repost_id) > ($1, $2, $3) ORDER BY post_id, feed, repost_id LIMIT $4`,
			last.Post, last.Feed, last.Repost, exportStep)
		if err != nil {
			return fmt.Errorf("reading removals from feeds: %w", err)
		}
		for _, last = range page {
			if err := each(last); err != nil {
				return err
			}
		}
		if len(page) < exportStep {
			return nil
		}
	}
}
