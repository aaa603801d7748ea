package poststore

import (
	"context"

	"github.com/millrace/millrace/internal/store/sqldb"
)

// HiddenUsers returns the users who are hidden, as one database has stored it.
func HiddenUsers(ctx context.Context, from sqldb.Querier) ([]string, error) {
	return sqldb.Column[string](ctx, from,
		`SELECT SUBSTR(post_id, 2) FROM restrictions WHERE post_id LIKE $1 AND flags & $2 <> 0`, userPrefix+"%", int64(Hidden))
}
