package poststore

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"

	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/archive"
	"github.com/millrace/millrace/internal/store/sqldb"
)

// erasureStep is how many posts an erasure deals with at a time.
const erasureStep = 1000

func queueErasures(ctx context.Context, tx sqldb.Tx, users []string) error {
	insert := tx.Bulk(`INSERT INTO erasures (user_id) VALUES ... ON CONFLICT DO NOTHING`, 1)
	for _, user := range users {
		insert.Add(ctx, user)
	}
	return insert.Flush(ctx)
}

// Erasing reports whether some of an erased user's words may still be stored.
func (s *Store) Erasing(ctx context.Context, user string) (bool, error) {
	found, err := sqldb.Column[int](ctx, s.db, `SELECT 1 FROM erasures WHERE user_id = $1`, user)
	return len(found) > 0, err
}

// Erase removes what erased users wrote, which their tombstones already keep from being served.
// It can be cut short and run again. Users are taken together, so that a file is rewritten once for them all.
func (s *Store) Erase(ctx context.Context, sequencer *eventlog.Sequencer) error {
	users, err := sqldb.Column[string](ctx, s.db, `SELECT user_id FROM erasures`)
	if err != nil || len(users) == 0 {
		return err
	}
	if err := s.db.AwaitCommits(ctx); err != nil {
		return err
	}
	for _, user := range users {
		if err := s.deletePostsOf(ctx, user, sequencer); err != nil {
			return err
		}
		if err := s.stripCopiesOf(ctx, user); err != nil {
			return err
		}
	}
	fileErr := s.rewriteFilesOf(ctx, users)
	if err := errors.Join(s.sweep(ctx), s.db.Scrub(ctx)); err != nil {
		return errors.Join(fileErr, err)
	}
	// A file that cannot be rewritten holds up only its own authors.
	return errors.Join(fileErr, s.db.Maintain(ctx, func(tx sqldb.Tx) error {
		var waiting []string
		if err := sqldb.EachByShard(ctx, tx, sqldb.AppendTo(&waiting), `SELECT DISTINCT author FROM archive_authors WHERE author IN (...)`, users); err != nil {
			return err
		}
		slices.Sort(waiting)
		done := tx.Bulk(`DELETE FROM erasures WHERE user_id IN (...)`, 1)
		for _, user := range users {
			if _, waits := slices.BinarySearch(waiting, user); !waits {
				done.Add(ctx, user)
			}
		}
		return done.Flush(ctx)
	}))
}

// Revive lets an erased user post again. Each of their stored posts first gets a tombstone of its own, so it need not
// wait for the rest of the erasure.
func (s *Store) Revive(ctx context.Context, user string, sequencer *eventlog.Sequencer) error {
	if err := s.deletePostsOf(ctx, user, sequencer); err != nil {
		return err
	}
	position, _, err := sequencer.Write(ctx, MarkEvent(UserReturned, user, 0))
	if err != nil {
		return err
	}
	return s.stage.Sync(ctx, position)
}

// deletePostsOf goes through the log, so that each post gets its tombstone and streams hear of it.
func (s *Store) deletePostsOf(ctx context.Context, user string, sequencer *eventlog.Sequencer) error {
	for span := (eventlog.Span{Before: eventlog.MaxKey, Forward: true}); ; {
		keys, err := s.readFeed(ctx, UserFeed(user), span, erasureStep)
		if err != nil || len(keys) == 0 {
			return err
		}
		// After the read, since the keys may be those of new posts by a user who has returned.
		if restriction, err := s.OfUser(ctx, user); err != nil || restriction&Deleted == 0 {
			return err
		}
		span = span.Past(keys[len(keys)-1])
		ids := map[eventlog.SortKey][]byte{}
		err = sqldb.EachInAll(ctx, s.db, func(rows *sql.Rows) error {
			var key eventlog.SortKey
			var id, header []byte
			err := rows.Scan((*int64)(&key), &id, &header)
			// Others' posts are here too, where the user reposted them early.
			if string(authorIn(header)) == user {
				ids[key] = id
			}
			return err
		}, `SELECT post_key, id, header FROM posts WHERE post_key IN (...)`, keys)
		if err != nil {
			return err
		}
		var batch eventlog.Batch
		for _, key := range keys {
			if id, own := ids[key]; own {
				batch.Add(&eventlog.Event{Kind: eventlog.PostDeleted, ID: id})
			}
		}
		if err := sequencer.WriteBatch(ctx, &batch); err != nil {
			return err
		}
		if err := s.stage.Sync(ctx, batch.Position()); err != nil {
			return err
		}
	}
}

// stripCopiesOf takes a user's posts out of the others in SQL that carry them.
func (s *Store) stripCopiesOf(ctx context.Context, user string) error {
	for {
		keys, err := s.readFeed(ctx, carrierFeed(user), eventlog.Span{Before: eventlog.MaxKey}, erasureStep/10)
		if err != nil || len(keys) == 0 {
			return err
		}
		err = s.db.Maintain(ctx, func(tx sqldb.Tx) error {
			posts, err := storedAt(ctx, tx, keys)
			if err != nil {
				return err
			}
			update := tx.Each(`UPDATE bodies SET body = $1 WHERE post_key = $2`, 2)
			for _, p := range slices.DeleteFunc(posts, func(p Stored) bool { return p.Archived() }) {
				body, err := s.redact(ctx, &p.Header, p.Body, Lasting)
				if err != nil {
					return err
				}
				update.AddTo(ctx, tx.DatabaseOf(p.ID), body, int64(p.Key))
			}
			done := tx.Bulk(`DELETE FROM entries WHERE feed = $1 AND entry_key IN (...)`, 1, string(carrierFeed(user)))
			for _, key := range keys {
				done.AddTo(ctx, tx.DatabaseOf(string(carrierFeed(user))), int64(key))
			}
			return sqldb.Flush(ctx, update, done)
		})
		if err != nil {
			return err
		}
	}
}

func (s *Store) rewriteFilesOf(ctx context.Context, users []string) (failures error) {
	var files []string
	if err := sqldb.EachByShard(ctx, s.db, sqldb.AppendTo(&files), `SELECT file FROM archive_authors WHERE author IN (...)`, users); err != nil {
		return err
	}
	for _, file := range distinct(files) {
		if err := s.rewrite(ctx, file); err != nil {
			failures = errors.Join(failures, fmt.Errorf("rewriting the archive file %s: %w", file, err))
		}
	}
	return failures
}

// rewrite replaces a file by one of only the posts that still point at it.
func (s *Store) rewrite(ctx context.Context, file string) error {
	var blocks []archive.Block
	err := sqldb.EachRow(ctx, s.db, func(rows *sql.Rows) error {
		block := archive.Block{File: file}
		err := rows.Scan(&block.Offset, &block.Length)
		blocks = append(blocks, block)
		return err
	}, `SELECT start, size FROM archive_blocks WHERE file = $1`, file)
	if err != nil {
		return err
	}
	// A post that did not yet seem to be in the file would be lost with it.
	if err := s.db.AwaitCommits(ctx); err != nil {
		return err
	}
	var kept []Stored
	for _, block := range blocks {
		records, err := s.archive.Read(ctx, block)
		if err != nil {
			return err
		}
		keys, bodies := make([]eventlog.SortKey, len(records)), map[eventlog.SortKey][]byte{}
		for i, r := range records {
			keys[i], bodies[eventlog.SortKey(r.Key)] = eventlog.SortKey(r.Key), r.Body
		}
		posts, err := storedAt(ctx, s.db, keys)
		if err != nil {
			return err
		}
		for _, p := range posts {
			if p.Body = bodies[p.Key]; p.block == block {
				kept = append(kept, p)
			}
		}
	}
	return s.writeFile(ctx, kept, func(tx sqldb.Tx) error {
		for _, table := range []string{"archive_blocks", "archive_authors"} {
			if err := tx.ExecIn(ctx, tx.AllDatabases(), `DELETE FROM `+table+` WHERE file = $1`, file); err != nil {
				return err
			}
		}
		_, err := tx.ExecContext(ctx, `UPDATE archive_files SET live = 0 WHERE name = $1`, file)
		return err
	})
}
