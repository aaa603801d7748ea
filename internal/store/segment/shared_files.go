package segment

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/millrace/millrace/internal/store/sqldb"
)

// An archive file belongs to the partition that wrote it. When documents are divided anew, the files that exist become
// shared. Each partition then copies its own bodies to files of its own, and the last to leave a file deletes it.

// ShareFiles makes every file shared by all partitions. No index may be at work.
func (set *Set) ShareFiles(ctx context.Context) error {
	files, err := ArchiveFiles(ctx, set.db)
	if err != nil {
		return err
	}
	return set.db.EachPartition(func(db *sqldb.DB) error {
		return db.Transact(ctx, func(tx sqldb.Tx) error {
			share := tx.Bulk(`INSERT INTO archive_files (name, size, live, dirty, shared) VALUES ...
				ON CONFLICT (name) DO UPDATE SET live = 1, dirty = 1, shared = 1`, 5)
			for _, f := range files {
				share.Add(ctx, f.Name, f.Size, 1, 1, 1)
			}
			return share.Flush(ctx)
		})
	})
}

// leaveSharedFiles rewrites them all, since any may hold text that another partition has purged. It goes on past those
// that are lost, and returns their errors apart.
func (ix *Index) leaveSharedFiles(ctx context.Context) (lost, err error) {
	names, err := sqldb.Column[string](ctx, ix.DB, `SELECT name FROM archive_files WHERE shared = 1 AND live = 1`)
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		if err := ix.rewriteFile(ctx, name); isLost(err) {
			lost = errors.Join(lost, fmt.Errorf("rewriting the archive file %s: %w", name, err))
		} else if err != nil {
			return nil, fmt.Errorf("rewriting the archive file %s: %w", name, err)
		}
	}
	return lost, ix.deleteUnusedFiles(ctx)
}

// deleteUnlessShared deletes a file that this partition has left, if all have. Of two that leave at once, at least one
// sees that the other has.
func (ix *Index) deleteUnlessShared(ctx context.Context, name string) error {
	shared, err := sqldb.Column[int](ctx, ix.DB, `SELECT shared FROM archive_files WHERE name = $1`, name)
	if err != nil {
		return err
	}
	if slices.Contains(shared, 1) {
		users, err := sqldb.ColumnOfAll[int](ctx, ix.DB, `SELECT 1 FROM archive_files WHERE name = $1 AND live = 1`, name)
		if err != nil || len(users) > 0 {
			return err
		}
	}
	return ix.Archive.Delete(ctx, name)
}
