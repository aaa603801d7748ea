package sqldb

import (
	"context"
	"database/sql"
	"fmt"
	"log/slog"
	"strconv"
	"time"

	"github.com/millrace/millrace/internal/base/retry"
)

// A large merge, a purge or an expiry leaves many of SQLite's pages free. Giving them back means moving as many pages
// from the end of the file, which is wasted on a database that is about to fill them again.

const (
	shrinkPeriod       = 2 * time.Second
	shrinkFailurePause = time.Minute
	// Free pages are kept if the database would use them within reusePeriods, at the rate of the last.
	reusePeriods = 30
	// sparePages always stay, and so does one in spareShare of those that are in use.
	sparePages, spareShare = 2048, 64
	// shrinkStep pages are given back in one transaction, and shrinkSteps of those are made in one period.
	shrinkStep, shrinkSteps = 512, 32
)

// pageCounts are those of SQLite's file.
type pageCounts struct{ used, free int }

// RunShrinking gives a file's free pages back to the file system until ctx ends. It returns at once on PostgreSQL, and
// for a file from the first release, which lacks the map that SQLite needs to move pages.
func (db *DB) RunShrinking(ctx context.Context, logger *slog.Logger) {
	if !db.sqlite {
		return
	}
	var mode int
	if err := db.Reader.QueryRowContext(ctx, `PRAGMA auto_vacuum`).Scan(&mode); err == nil && mode == 0 {
		return
	}
	for used := 0; retry.Pause(ctx, shrinkPeriod) == nil; {
		var err error
		if used, err = db.Shrink(ctx, used); err != nil && ctx.Err() == nil {
			logger.Warn("cannot give the database's free space back; trying again later", "error", err)
			_ = retry.Pause(ctx, shrinkFailurePause) // the loop checks ctx
		}
	}
}

// Shrink is one period of RunShrinking. It returns how many pages are in use, and takes that from the period before.
func (db *DB) Shrink(ctx context.Context, usedBefore int) (used int, err error) {
	// A scrub finds pages by their numbers, so none may move meanwhile.
	if !db.pagesInPlace.TryLock() {
		return usedBefore, nil
	}
	defer db.pagesInPlace.Unlock()
	var pages pageCounts
	err = db.Reader.QueryRowContext(ctx, `SELECT page_count - freelist_count, freelist_count
		FROM pragma_page_count, pragma_freelist_count`).Scan(&pages.used, &pages.free)
	if err != nil {
		return usedBefore, fmt.Errorf("counting free pages: %w", err)
	}
	growth := max(pages.used-usedBefore, usedBefore-pages.used)
	steps := min(shrinkSteps, (pages.free-max(sparePages, pages.used/spareShare, reusePeriods*growth))/shrinkStep)
	if steps <= 0 {
		return pages.used, nil
	}
	for range steps {
		err := db.Transact(ctx, func(tx Tx) error {
			// It gives an empty row for each page.
			skip := func(*sql.Rows) error { return nil }
			return EachRow(ctx, tx, skip, `PRAGMA incremental_vacuum(`+strconv.Itoa(shrinkStep)+`)`)
		})
		if err != nil {
			return pages.used, fmt.Errorf("moving pages: %w", err)
		}
	}
	// The file is cut short only by a checkpoint. This kind waits for no reader.
	_, err = db.Writer.ExecContext(ctx, `PRAGMA wal_checkpoint(PASSIVE)`)
	return pages.used, err
}
