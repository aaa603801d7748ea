package server

import (
	"context"
	"fmt"

	"github.com/millrace/millrace/internal/base/pack"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/projection"
	"github.com/millrace/millrace/internal/timeline/fanout"
)

// The cluster's invalidation log carries these updates.
const (
	// invalidationsUpdate has what a feature announces, and commitUpdate the report of a partition's commit.
	invalidationsUpdate = "invalidations"
	commitUpdate        = "commit"
	// fanoutUpdate follows a partition's last one. fanoutAnewUpdate is a snapshot, before which some may have been lost.
	fanoutUpdate     = "fanout"
	fanoutAnewUpdate = "fanout anew"
)

// heard is how far a node has followed the invalidation log.
type heard struct {
	// term is the pipeline's. It is empty until the first snapshot.
	term string
	// commits has the count of each partition's last report.
	commits []uint64
}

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
	case commitUpdate:
		return n.applyReport(ctx, data, false)
	case fanoutUpdate, fanoutAnewUpdate:
		return n.applyFanout(ctx, data, topic == fanoutAnewUpdate)
	}
	return fmt.Errorf("an update about %q: %w", topic, pack.ErrNewer)
}

// Reset implements cluster.Subscriber. A node that meets a new term has as a rule missed no more than each partition's
// last commit, which the snapshot has. It then keeps its caches.
func (n *node) Reset(ctx context.Context, snapshot []byte) error {
	r := pack.NewReader(snapshot)
	term := r.Text()
	dropsAll := n.heard.term == "" || n.heard.term == term
	stale := projection.Invalidations{unannouncedTopic: nil}
	if dropsAll {
		stale = projection.Invalidations{projection.Everything: nil}
	}
	if err := n.invalidate(ctx, stale); err != nil {
		return err
	}
	for range n.heard.commits {
		if err := n.applyReport(ctx, r.Bytes(), dropsAll); err != nil {
			return err
		}
		if err := n.applyFanout(ctx, r.Bytes(), true); err != nil {
			return err
		}
	}
	n.heard.term = term
	n.newTerm.Notify()
	return nil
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

// applyReport drops what a commit has made stale, unless all has just been dropped, and then lets reads go that far.
func (n *node) applyReport(ctx context.Context, data []byte, allDropped bool) error {
	report, err := projection.DecodeReport(data)
	if err != nil {
		return err
	}
	switch heard := n.heard.commits[report.Partition]; {
	case allDropped || report.Commits == heard:
	case report.Commits != heard+1:
		err = n.invalidate(ctx, projection.Invalidations{projection.Everything: nil})
	case len(report.Invalidations) > 0:
		err = n.invalidate(ctx, report.Invalidations)
	}
	if err != nil {
		return err
	}
	if err := n.awaitLog(ctx, report.Shared); err != nil {
		return err
	}
	n.heard.commits[report.Partition] = report.Commits
	n.Progress.Advance(report.Progress)
	return nil
}
