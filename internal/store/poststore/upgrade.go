package poststore

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/millrace/millrace/internal/store/segment"
	"github.com/millrace/millrace/internal/store/sqldb"
)

// Before segments, the store had a row for each post, body, feed entry, share and filing. This file is all that still
// knows those tables: it empties them into segments when a server starts.
//
// Rows were placed by the post's id too, so each partition converts its own.
//
// Each step is one transaction that writes some posts as a segment and deletes their rows, so it can be stopped at any
// moment, several nodes can run it at once, and it reuses the space that it frees. A post whose body is in the archive
// gets its words later, when its segment is rebuilt, so the archive need not be reachable.

// One step takes rows up to these sizes.
const (
	upgradeRows  = 30_000
	upgradeBytes = 24 << 20
	// upgradeDisk covers SQLite's write-ahead log for a step, whatever the store's size.
	upgradeDisk = "512 MiB"
	// progressPeriod is how often progress is logged.
	progressPeriod = 5 * time.Second
)

// rowPlacements says where the old tables' rows are, for a move that comes before their upgrade. Rows come before
// those that they are placed by.
func rowPlacements() []sqldb.Placement {
	withPost := func(table string) sqldb.Placement {
		by := `(SELECT id FROM posts WHERE posts.post_key = ` + table + `.post_key)`
		return sqldb.Placement{Table: table, By: []string{by}}
	}
	return []sqldb.Placement{
		withPost("bodies"),
		withPost("expiries"),
		{Table: "posts", By: []string{"id"}},
		{Table: "filings", By: []string{"post_id"}},
		{Table: "shares", By: []string{"post_id"}},
		{Table: "entries", By: []string{"feed"}},
		{Table: "archive_blocks"},
	}
}

// Upgrade converts the posts that an earlier release stored as rows, and returns at once if there are none. A step takes
// stepRows of them, or with zero the usual number. It then readies posts that have been divided anew.
func (s *Store) Upgrade(ctx context.Context, stepRows int, logger *slog.Logger) error {
	defer s.index.Refresh(nil, nil, true)
	if err := s.upgradeRows(ctx, cmp.Or(stepRows, upgradeRows), logger); err != nil {
		return fmt.Errorf("converting stored posts to segments, which needs %s of free disk and carries on at the "+
			"next start: %w", upgradeDisk, err)
	}
	if !s.isDivided() {
		return nil
	}
	err := s.db.Once(ctx, fmt.Sprintf("an archive for %d partitions", len(s.partitions)), func() error {
		return s.index.ShareFiles(ctx)
	})
	if err != nil {
		return err
	}
	// If a log was lost, the partitions may have got to different places in it.
	name := fmt.Sprintf("the keys of imports in %d partitions of the log %s", len(s.partitions), s.stage.Log().Epoch())
	return s.db.Once(ctx, name, func() error { return s.reserveStoredKeys(ctx) })
}

func (s *Store) upgradeRows(ctx context.Context, stepRows int, logger *slog.Logger) error {
	counts, err := sqldb.ColumnOfAll[int](ctx, s.db, `SELECT COUNT(*) FROM posts`)
	if err != nil {
		return err
	}
	total := 0
	for _, count := range counts {
		total += count
	}
	if total > 0 {
		logger.Info("converting stored posts to segments; this can be interrupted, and carries on at the next start",
			"posts", total, "free_disk_needed", upgradeDisk)
	}
	var mu sync.Mutex
	done := 0
	logged := time.Now()
	logStep := func(moved int) {
		mu.Lock()
		defer mu.Unlock()
		done += moved
		level := slog.LevelDebug
		if time.Since(logged) >= progressPeriod {
			level = slog.LevelInfo
			logged = time.Now()
		}
		logger.Log(ctx, level, "converting stored posts", "done", done, "posts", total)
	}
	err = s.db.EachPartition(func(db *sqldb.DB) error {
		return s.In(db.Partition()).convertRows(ctx, total > 0, stepRows, logStep)
	})
	if err == nil && total > 0 {
		logger.Info("converted stored posts to segments", "posts", total)
	}
	return err
}

func (s *Partition) convertRows(ctx context.Context, anyPosts bool, stepRows int, stepped func(moved int)) error {
	// Entries follow from the posts. They go first, which makes room for the segments.
	if err := s.emptyTable(ctx, "entries", "feed, entry_key"); err != nil {
		return err
	}
	for more := anyPosts; more; {
		var moved int
		err := s.index.Update(ctx, func(index *segment.Writer) (err error) {
			moved, err = upgradeStep(ctx, index, s.db, stepRows)
			return err
		})
		if err != nil {
			return err
		}
		more = moved > 0
		stepped(moved)
	}
	return errors.Join(
		s.emptyTable(ctx, "shares", "post_id, feed, entry_key"),
		s.emptyTable(ctx, "archive_blocks", "id"))
}

// emptyTable deletes a table's rows in short transactions, so that the write-ahead log stays small.
func (s *Partition) emptyTable(ctx context.Context, table, key string) error {
	statement := fmt.Sprintf(`DELETE FROM %[1]s WHERE (%[2]s) IN (SELECT %[2]s FROM %[1]s ORDER BY %[2]s LIMIT %[3]d)`,
		table, key, upgradeRows)
	for {
		left, err := sqldb.Column[int](ctx, s.db, `SELECT 1 FROM `+table+` LIMIT 1`)
		if err != nil || len(left) == 0 {
			return err
		}
		if err := s.db.Exec(ctx, statement); err != nil {
			return err
		}
	}
}

// upgradeStep moves the oldest posts of one database, and returns how many. It holds the index's lock, so no other
// step changes what it reads.
func upgradeStep(ctx context.Context, index *segment.Writer, db *sqldb.DB, most int) (int, error) {
	posts, err := oldestRows(ctx, db, most)
	if err != nil || len(posts) == 0 {
		return 0, err
	}
	last := int64(posts[len(posts)-1].Key)
	attached, err := attachedRows(ctx, db, posts, last)
	if err != nil {
		return 0, err
	}
	archived := slices.DeleteFunc(slices.Clone(posts), func(r *record) bool { return !r.Archived() })
	if err := index.Add(ctx, documentsOf(archived)); err != nil {
		return 0, err
	}
	count := len(posts)
	others := slices.DeleteFunc(posts, func(r *record) bool { return r.Archived() })
	if err := index.Add(ctx, documentsOf(append(others, attached...))); err != nil {
		return 0, err
	}
	for _, statement := range []string{
		`DELETE FROM filings WHERE post_id IN (SELECT id FROM posts WHERE post_key <= $1)`,
		`DELETE FROM expiries WHERE post_key <= $1`,
		`DELETE FROM bodies WHERE post_key <= $1`,
		`DELETE FROM posts WHERE post_key <= $1`,
	} {
		if _, err := index.Tx().ExecContext(ctx, statement, last); err != nil {
			return 0, err
		}
	}
	return count, nil
}

var errStepFull = errors.New("the step has enough rows")

func oldestRows(ctx context.Context, db *sqldb.DB, most int) (posts []*record, err error) {
	size := 0
	err = sqldb.EachRow(ctx, db, func(rows *sql.Rows) (err error) {
		r := &record{kind: postRecord}
		at := &r.archived
		err = rows.Scan(&r.ID, (*int64)(&r.Key), &r.Version, &r.packed, &r.Body, &at.File, &at.Offset, &at.Length)
		if err != nil {
			return err
		}
		if r.Archived() {
			at.Key = int64(r.Key)
			at.Version = r.Version
		}
		r.Header, err = DecodeHeader(r.packed)
		r.upgradeHeader()
		posts = append(posts, r)
		size += len(r.Body)
		if err == nil && size >= upgradeBytes {
			return errStepFull
		}
		return err
	}, `SELECT p.id, p.post_key, p.version, p.header, b.body, COALESCE(a.file, ''), COALESCE(a.start, 0), COALESCE(a.size, 0)
		FROM posts p LEFT JOIN bodies b ON b.post_key = p.post_key LEFT JOIN archive_blocks a ON a.id = p.block
		ORDER BY p.post_key LIMIT $1`, most)
	if errors.Is(err, errStepFull) {
		return posts, nil
	}
	return posts, err
}

// attachedRows returns the filings of posts, and the pointers for their reposts that came before them.
func attachedRows(ctx context.Context, db *sqldb.DB, posts []*record, last int64) (attached []*record, err error) {
	byID := make(map[string]*record, len(posts))
	for _, r := range posts {
		byID[r.ID] = r
	}
	err = sqldb.EachRow(ctx, db, func(rows *sql.Rows) error {
		var id string
		var entry Entry
		if err := rows.Scan(&id, (*string)(&entry.Feed), (*int64)(&entry.Key)); err != nil {
			return err
		}
		attached = append(attached, newFiling(byID[id], entry))
		return nil
	}, `SELECT p.id, f.feed, f.filing_key FROM posts p JOIN filings f ON f.post_id = p.id WHERE p.post_key <= $1`, last)
	if err != nil {
		return nil, err
	}
	early := map[string][]Feed{}
	err = sqldb.EachRow(ctx, db, func(rows *sql.Rows) error {
		var id string
		var share Share
		var packed sql.RawBytes
		if err := rows.Scan(&id, (*string)(&share.Feed), (*int64)(&share.Key), &packed); err != nil {
			return err
		}
		header, err := DecodeHeader(packed)
		share.Repost = &header
		if byID[id].RepostOf == "" && share.Place(byID[id].Key) != share.Key {
			early[id] = append(early[id], share.Feed)
		}
		return err
	}, `SELECT p.id, s.feed, s.entry_key, s.repost_header FROM posts p JOIN shares s ON s.post_id = p.id
		WHERE p.post_key <= $1 AND s.entry_key < p.post_key AND s.repost_id <> ''`, last)
	for id, feeds := range early {
		attached = append(attached, newPointers(id, byID[id].Key, feeds)...)
	}
	return attached, err
}
