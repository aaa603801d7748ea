package relay

import (
	"context"

	"github.com/millrace/millrace/internal/store/sqldb"
)

// ReportsBy returns the ids of the comments that a user has reported.
func (r *Relay) ReportsBy(ctx context.Context, user string) ([]string, error) {
	return sqldb.Column[string](ctx, r.DB,
		`SELECT comment_id FROM comment_reports WHERE reporter = $1 ORDER BY comment_id`, user)
}
