package poststore

import (
	"cmp"
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/archive"
	"github.com/millrace/millrace/internal/store/sqldb"
)

const (
	// One file takes posts up to these sizes, before compression.
	filePosts = 20_000
	fileBytes = 32 << 20

	archivePatience = 5 * time.Second
)

// Archive moves one file's worth of the posts from before a time out of SQL, and
// reports whether there may be more. It and Erase are for one goroutine.
func (s *Store) Archive(ctx context.Context, before time.Time) (more bool, err error) {
	if err := s.sweep(ctx); err != nil {
		return false, err
	}
	type body struct {
		key    eventlog.SortKey
		length int
	}
	var old []body
	err = sqldb.EachRowOfAll(ctx, s.db, func(rows *sql.Rows) error {
		var b body
		err := rows.Scan((*int64)(&b.key), &b.length)
		old = append(old, b)
		return err
	}, `SELECT post_key, LENGTH(body) FROM bodies b
		WHERE post_key < $1 AND NOT EXISTS (SELECT 1 FROM expiries e WHERE e.post_key = b.post_key) ORDER BY post_key LIMIT $2`, int64(eventlog.KeyAt(before)), filePosts+1)
	if err != nil || len(old) == 0 {
		return false, err
	}
	slices.SortFunc(old, func(a, b body) int { return cmp.Compare(a.key, b.key) })
	var keys []eventlog.SortKey
	size := 0
	for _, b := range old {
		if more = len(keys) == filePosts || size >= fileBytes; !more {
			keys, size = append(keys, b.key), size+b.length
		}
	}
	posts, err := storedAt(ctx, s.db, keys)
	if err != nil {
		return false, err
	}
	// A database that was late to commit the last file may have shown a body that has left it since.
	posts = slices.DeleteFunc(posts, func(p Stored) bool { return p.Archived() })
	return more, s.writeFile(ctx, posts, func(sqldb.Tx) error { return nil })
}

// writeFile puts posts in a new file, and points their rows at it in one transaction with also.
func (s *Store) writeFile(ctx context.Context, posts []Stored, also func(sqldb.Tx) error) error {
	if len(posts) == 0 {
		return s.db.Maintain(ctx, also)
	}
	slices.SortFunc(posts, byKey)
	records, authors := make([]archive.Record, len(posts)), map[string]bool{}
	for i, p := range posts {
		// Asked before the redaction, which then leaves out at least these.
		for _, author := range p.Carried {
			restriction, err := s.OfUser(ctx, author)
			if err != nil {
				return err
			} else if restriction&Deleted == 0 {
				authors[author] = true
			}
		}
		body, err := s.redact(ctx, &p.Header, p.Body, Lasting)
		if err != nil {
			return err
		}
		records[i], authors[p.Author] = archive.Record{Key: int64(p.Key), Version: p.Version, Body: body}, true
	}
	name := time.UnixMilli(posts[0].Key.UnixMilli()).UTC().Format("2006-01-02-") + strings.ToLower(rand.Text()[:16]) + ".posts"
	// Noted first, so that a file which a crash leaves behind is known and deleted.
	if _, err := s.db.Writer.ExecContext(ctx, `INSERT INTO archive_files (name, live) VALUES ($1, 0)`, name); err != nil {
		return err
	}
	blocks, counts, err := s.archive.Write(ctx, name, records)
	if err != nil {
		return fmt.Errorf("writing the archive file %s: %w", name, err)
	}
	return s.db.Maintain(ctx, func(tx sqldb.Tx) error {
		if err := pointAt(ctx, tx, posts, blocks, counts); err != nil {
			return err
		}
		insert := tx.Bulk(`INSERT INTO archive_authors (author, file) VALUES ...`, 2)
		for _, author := range slices.Sorted(maps.Keys(authors)) {
			insert.AddTo(ctx, tx.DatabaseOf(author), author, name)
		}
		if err := insert.Flush(ctx); err != nil {
			return err
		}
		if kept, err := sqldb.Column[int](ctx, tx, `UPDATE archive_files SET live = 1 WHERE name = $1 AND live = 0 RETURNING 1`, name); err != nil {
			return err
		} else if len(kept) == 0 {
			return errors.Join(fmt.Errorf("another node gave up the archive file %s while it was being written", name), s.archive.Delete(ctx, name))
		}
		return also(tx)
	})
}

// pointAt moves posts into blocks, but for those that have been edited or deleted since they were read.
func pointAt(ctx context.Context, tx sqldb.Tx, posts []Stored, blocks []archive.Block, counts []int) error {
	ids := make([]string, len(posts))
	for i, p := range posts {
		ids[i] = p.ID
	}
	current, err := (&writer{tx: tx}).find(ctx, ids)
	if err != nil {
		return err
	}
	var id int64
	if err := tx.QueryRowContext(ctx, `SELECT COALESCE(MAX(id), 0) FROM archive_blocks`).Scan(&id); err != nil {
		return err
	}
	insert, bodies := tx.Bulk(`INSERT INTO archive_blocks (id, file, start, size) VALUES ...`, 4), tx.Bulk(`DELETE FROM bodies WHERE post_key IN (...)`, 1)
	for i, block := range blocks {
		id++
		insert.AddTo(ctx, tx.AllDatabases(), id, block.File, block.Offset, block.Length)
		point := tx.Bulk(`UPDATE posts SET block = $1 WHERE post_key IN (...)`, 1, id)
		for _, p := range posts[:counts[i]] {
			if now := current[p.ID]; now != nil && int(now.version) == p.Version {
				point.AddTo(ctx, tx.DatabaseOf(p.ID), int64(p.Key))
				bodies.AddTo(ctx, tx.DatabaseOf(p.ID), int64(p.Key))
			}
		}
		if err := point.Flush(ctx); err != nil {
			return err
		}
		posts = posts[counts[i]:]
	}
	return sqldb.Flush(ctx, insert, bodies)
}

// sweep deletes the files that no post points at.
func (s *Store) sweep(ctx context.Context) error {
	names, err := sqldb.Column[string](ctx, s.db, `SELECT name FROM archive_files WHERE live <= 0`)
	if err != nil || len(names) == 0 {
		return err
	}
	// Marked first, since a transaction that makes one of them live may still be on its way, from another node or a lost connection.
	if names, err = sqldb.Column[string](ctx, s.db.Writer, `UPDATE archive_files SET live = -1 WHERE live <= 0 RETURNING name`); err != nil {
		return err
	}
	if err := s.db.AwaitCommits(ctx); err != nil {
		return err
	}
	for _, name := range names {
		if err := s.archive.Delete(ctx, name); err != nil {
			return fmt.Errorf("deleting the archive file %s: %w", name, err)
		}
		if _, err := s.db.Writer.ExecContext(ctx, `DELETE FROM archive_files WHERE name = $1`, name); err != nil {
			return err
		}
	}
	return nil
}
