package graph

import (
	"context"
	"database/sql"
	"fmt"
	"maps"
	"slices"

	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/internal/store/sqldb"
)

// A hidden user keeps their follows, but is left out of everyone else's lists and counts. The graph has its own record
// of who is hidden, since a count must change exactly when that does, and the restrictions run ahead of the log.

// These leave out the follows and requests whose owner, or whose target, is hidden. A mute or a block stays listed, so
// that it can be ended.
const (
	ownerShown  = ` AND NOT EXISTS (SELECT 1 FROM hidden_users h WHERE h.user_id = r.owner)`
	targetShown = ` AND (r.kind IN (2, 3) OR r.target NOT LIKE 'u%' OR
		NOT EXISTS (SELECT 1 FROM hidden_users h WHERE h.user_id = SUBSTR(r.target, 2)))`
)

func (s *Store) saveHidden(ctx context.Context, tx sqldb.Tx, e *eventlog.Event) error {
	recounted, err := setHidden(ctx, tx, string(e.ID), e.Kind == eventlog.UserHidden)
	if recounted {
		s.changes.Vanished = append(s.changes.Vanished, string(e.ID))
	}
	return err
}

// setHidden records whether a user is hidden, and reports whether that changed anyone's counts.
func setHidden(ctx context.Context, tx sqldb.Tx, user string, hidden bool) (recounted bool, err error) {
	query, by := `DELETE FROM hidden_users WHERE user_id = $1`, +1
	if hidden {
		query, by = `INSERT INTO hidden_users (user_id) VALUES ($1) ON CONFLICT DO NOTHING`, -1
	}
	changed, err := changesRows(ctx, tx, query, user)
	if err != nil || !changed {
		return false, err
	}
	return shiftCounts(ctx, tx, user, by)
}

// ForgetHidden is for a user whose restriction is dropped without an event. Every database must be told.
func ForgetHidden(ctx context.Context, tx sqldb.Tx, user string) error {
	_, err := setHidden(ctx, tx, user, false)
	return err
}

func changesRows(ctx context.Context, tx sqldb.Tx, query string, args ...any) (bool, error) {
	result, err := tx.ExecContext(ctx, query, args...)
	if err != nil {
		return false, err
	}
	rows, err := result.RowsAffected()
	return rows > 0, err
}

// hiddenAmong returns the feeds of the hidden users at either end of some changes.
func hiddenAmong(ctx context.Context, tx sqldb.Tx, changes []Change) (map[poststore.Feed]bool, error) {
	if len(changes) == 0 {
		return nil, nil
	}
	some, err := sqldb.Column[int](ctx, tx, `SELECT 1 FROM hidden_users LIMIT 1`)
	if err != nil || len(some) == 0 {
		return nil, err
	}
	ends := map[string]bool{}
	for i := range changes {
		ends[changes[i].Owner] = true
		ends[changes[i].Target.Name()] = true
	}
	hidden := map[poststore.Feed]bool{}
	err = sqldb.EachIn(ctx, tx, func(rows *sql.Rows) error {
		var user string
		err := rows.Scan(&user)
		hidden[poststore.UserFeed(user)] = true
		return err
	}, `SELECT user_id FROM hidden_users WHERE user_id IN (...)`, slices.Collect(maps.Keys(ends)))
	if err != nil {
		return nil, fmt.Errorf("reading who is hidden: %w", err)
	}
	return hidden, nil
}

// upgradeHidden takes the users who were hidden before the graph kept its record out of a database's counts.
func upgradeHidden(ctx context.Context, db *sqldb.DB) error {
	var users []string
	read := func() (err error) {
		users, err = poststore.HiddenUsers(ctx, db)
		return err
	}
	_, err := db.Upgrade(ctx, "hidden users' follows", read, func(tx sqldb.Tx) error {
		for _, user := range users {
			if _, err := setHidden(ctx, tx, user, true); err != nil {
				return err
			}
		}
		return nil
	})
	return err
}
