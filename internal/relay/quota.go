package relay

import (
	"context"

	"github.com/millrace/millrace/internal/auth"
	"github.com/millrace/millrace/internal/store/sqldb"
)

// pruneQuotas removes the counts of windows that have ended.
func (r *Relay) pruneQuotas(ctx context.Context) error {
	ended := r.Now().Add(-auth.QuotaWindow).UnixMilli()
	some, err := sqldb.Column[int](ctx, r.DB, `SELECT 1 FROM quotas WHERE started_ms <= $1 LIMIT 1`, ended)
	if len(some) > 0 {
		_, err = r.DB.Writer.ExecContext(ctx, `DELETE FROM quotas WHERE started_ms <= $1`, ended)
	}
	return err
}
