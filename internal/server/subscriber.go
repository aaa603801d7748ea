package server

import (
	"context"
	"fmt"

	"github.com/millrace/millrace/internal/base/pack"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/projection"
	"github.com/millrace/millrace/internal/timeline/fanout"
)

// The cluster's invalidation log carries these updates, which a commit sends in this order.
const (
	invalidationsUpdate = "invalidations"
	progressUpdate      = "progress"
	fanoutUpdate        = "fanout"
)

// catchUp is a round of the barrier. It returns once the node has every update, and every frame with its tombstones,
// that the pipeline had when it was called.
func (n *node) catchUp(ctx context.Context) (eventlog.Position, error) {
	status, err := n.invalidations.CatchUp(ctx)
	if err != nil {
		return 0, err
	}
	r := pack.NewReader(status)
	head := eventlog.Position(r.Uint())
	floor := eventlog.Position(r.Uint())
	storeFirst := eventlog.Position(r.Uint())
	if stage := n.Progress.Shared(); stage.Position() < storeFirst {
		if err := stage.Sync(ctx, storeFirst); err != nil {
			return 0, err
		}
	}
	if err := n.awaitLog(ctx, head); err != nil {
		return 0, err
	}
	n.Log.RaiseFloor(floor)
	return head, nil
}

// logStatus is what the pipeline gives catchUp.
func (n *node) logStatus(storeFirst eventlog.Position) []byte {
	status := pack.AppendUint(nil, n.Log.Head())
	status = pack.AppendUint(status, n.Log.Floor())
	return pack.AppendUint(status, storeFirst)
}

// awaitLog returns once the node has seen the tombstones up to p.
func (n *node) awaitLog(ctx context.Context, p eventlog.Position) error {
	if !n.followsLog {
		return nil
	}
	return n.Log.Reach(ctx, p)
}

// Apply implements cluster.Subscriber.
func (n *node) Apply(ctx context.Context, topic string, data []byte) error {
	switch topic {
	case invalidationsUpdate:
		stale, err := projection.DecodeInvalidations(data)
		if err != nil {
			return err
		}
		return n.invalidate(ctx, stale)
	case fanoutUpdate:
		return n.applyFanout(ctx, data, false)
	case progressUpdate:
		return n.applyProgress(ctx, data)
	}
	return fmt.Errorf("an update about %q: %w", topic, pack.ErrNewer)
}

// Reset implements cluster.Subscriber.
func (n *node) Reset(ctx context.Context, snapshot []byte) error {
	if err := n.invalidate(ctx, projection.Invalidations{projection.Everything: nil}); err != nil {
		return err
	}
	r := pack.NewReader(snapshot)
	if err := n.applyFanout(ctx, r.Bytes(), true); err != nil {
		return err
	}
	return n.applyProgress(ctx, r.Rest())
}

func (n *node) applyFanout(ctx context.Context, data []byte, afterGap bool) error {
	update, err := fanout.DecodeUpdate(data)
	if err != nil {
		return err
	}
	if err := n.awaitLog(ctx, update.Position); err != nil {
		return err
	}
	n.fanout.Apply(update, afterGap)
	return nil
}

func (n *node) applyProgress(ctx context.Context, data []byte) error {
	progress, err := projection.DecodeProgress(data)
	if err != nil {
		return err
	}
	if err := n.awaitLog(ctx, progress.Shared); err != nil {
		return err
	}
	n.Progress.Advance(progress)
	return nil
}
