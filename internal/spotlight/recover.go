package spotlight

import (
	"context"

	"github.com/millrace/millrace/internal/store/sqldb"
)

// Recover handles the notices that a crash has left. It announces nothing, so every node must reload the spotlight.
func (s *Spotlight) Recover(ctx context.Context) error {
	left, err := sqldb.Column[int](ctx, s.parts.DB, `SELECT 1 FROM spotlight_notices LIMIT 1`)
	if err != nil || len(left) == 0 {
		return err
	}
	return s.HandleNoticesUnannounced(ctx)
}
