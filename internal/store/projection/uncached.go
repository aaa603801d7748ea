package projection

import (
	"context"

	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/sqldb"
)

// Uncached is a [Projection] whose tables nobody caches, given as its Apply.
type Uncached func(ctx context.Context, tx sqldb.Tx, frames []*eventlog.Frame) error

// Apply implements [Projection].
func (apply Uncached) Apply(ctx context.Context, tx sqldb.Tx, frames []*eventlog.Frame) (Invalidations, error) {
	return nil, apply(ctx, tx, frames)
}
