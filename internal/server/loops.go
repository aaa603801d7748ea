package server

import (
	"context"

	"golang.org/x/sync/errgroup"
)

// loops are goroutines that all end when one of them fails.
type loops struct {
	*errgroup.Group
	ctx context.Context //nolint:containedctx // that of the loops themselves
}

func newLoops(ctx context.Context) loops {
	group, ctx := errgroup.WithContext(ctx)
	return loops{group, ctx}
}

// mayFail starts a loop whose error ends the others.
func (l loops) mayFail(run func(context.Context) error) { l.Go(func() error { return run(l.ctx) }) }

// start starts loops that cannot fail. It passes over a nil one.
func (l loops) start(all ...func(context.Context)) {
	for _, run := range all {
		if run == nil {
			continue
		}
		l.Go(func() error {
			run(l.ctx)
			return nil
		})
	}
}
