package graph

import (
	"context"
	"log/slog"
	"strings"

	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/sqldb"
)

// UpgradeHandles gives a holder to each handle in the profiles that were stored before handles had any. Of several
// users with one handle, it goes to the one whose id it is, or else to the first by id.
func UpgradeHandles(ctx context.Context, db *sqldb.DB, logger *slog.Logger) error {
	return db.EachPartition(func(one *sqldb.DB) error { return upgradeHandles(ctx, one, logger) })
}

func upgradeHandles(ctx context.Context, db *sqldb.DB, logger *slog.Logger) error {
	holders := map[string]string{}
	shared := map[string]bool{}
	read := func() error {
		return eachProfile(ctx, db, func(row profileRow) error {
			handle := HandleIn(row.profile)
			if handle == "" {
				return nil
			}
			if holders[handle] != "" {
				shared[handle] = true
			}
			if holders[handle] == "" || strings.ToLower(row.user) == handle {
				holders[handle] = row.user
			}
			return nil
		})
	}
	write := func(tx sqldb.Tx) error {
		insert := tx.Bulk(`INSERT INTO handles (handle, user_id, since_key, until_key) VALUES ...`, 4)
		for handle, user := range holders {
			insert.Add(ctx, handle, user, int64(0), int64(eventlog.MaxKey))
		}
		return insert.Flush(ctx)
	}
	done, err := db.Upgrade(ctx, "holders of handles", read, write)
	if !done || db.Partition() > 0 {
		return err
	}
	for handle := range shared {
		logger.Warn("several profiles have one handle, and only one user gets its mentions; give the others new handles",
			"handle", handle, "user", holders[handle])
	}
	return nil
}
