package poststore

import (
	"context"
	"database/sql"
	"fmt"

	"github.com/millrace/millrace/internal/store/sqldb"
)

// Restricted is a post or a user that has a restriction.
type Restricted struct {
	Subject
	Restriction
}

// restrictedStep rows are read at a time, so that a slow caller holds no transaction open.
const restrictedStep = 2000

// EachRestricted passes on, some at a time, the posts and users whose stored restriction has any of the reasons.
func (r *Restrictions) EachRestricted(ctx context.Context, reasons Restriction, each func([]Restricted) error) error {
	for _, db := range r.db.All() {
		for after, read := "", restrictedStep; read == restrictedStep; {
			var page []Restricted
			read = 0
			err := sqldb.EachRow(ctx, db, func(rows *sql.Rows) error {
				var found Restricted
				if err := rows.Scan(&after, &found.Restriction); err != nil {
					return err
				}
				read++
				found.Subject = subjectOfKey(after)
				if found.Restriction&reasons != 0 && db.For(after) == db { // a user's has copies in the others
					page = append(page, found)
				}
				return nil
			}, `SELECT post_id, flags FROM restrictions WHERE post_id > $1 ORDER BY post_id LIMIT $2`, after, restrictedStep)
			if err != nil {
				return fmt.Errorf("reading tombstones: %w", err)
			}
			if err := each(page); err != nil {
				return err
			}
		}
	}
	return nil
}
