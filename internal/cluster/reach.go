package cluster

import (
	"context"
	"slices"
	"time"

	"github.com/millrace/millrace/internal/base/retry"
	"github.com/millrace/millrace/internal/store/sqldb"
)

// probeMethod asks whether a node reaches a database now.
const probeMethod Method[int, bool] = "databases.probe"

// DatabasePatience is how long a database may fail to answer before the node takes it for down.
func (n *Node) DatabasePatience() time.Duration { return n.LeaseTimeout * 3 / 4 }

// IsCutOff reports whether the node has given up its work, as it cannot reach a database that others can.
func (n *Node) IsCutOff() bool { return n.cutOff.Load() }

// WatchReach keeps [Node.IsCutOff] up to date, until ctx ends. Each database's [sqldb.DB.Monitor] must be running.
//
// A database that is down for all moves nothing: the work that needs none goes on where it is, and could not be
// started elsewhere. So it is not enough that others have yet to notice. One must reach the database when it is asked.
func (n *Node) WatchReach(ctx context.Context, db *sqldb.DB) {
	probe := func(ctx context.Context, partition int) (bool, error) {
		ctx, cancel := context.WithTimeout(ctx, n.DatabasePatience()/4)
		defer cancel()
		return partition < len(db.All()) && db.All()[partition].Probe(ctx) == nil, nil
	}
	defer probeMethod.Handle(n, probe)()
	onlyOthersReach := func(one *sqldb.DB) bool {
		if !one.IsDown() {
			return false
		}
		asking, cancel := context.WithTimeout(ctx, n.DatabasePatience()/2)
		defer cancel()
		if !slices.Contains(probeMethod.CallAll(asking, n, one.Partition()), true) {
			return false
		}
		// It may have come back for all just now.
		reached, _ := probe(ctx, one.Partition())
		return !reached
	}
	for retry.Pause(ctx, n.LeaseTimeout/16) == nil {
		switch {
		case n.IsCutOff() && !slices.ContainsFunc(db.All(), (*sqldb.DB).IsDown):
			n.Logger.Info("this node reaches every database again, and takes work")
			n.cutOff.Store(false)
		case !n.IsCutOff() && slices.ContainsFunc(db.All(), onlyOthersReach):
			n.Logger.Warn("this node cannot reach a database that others can, so it gives up its work")
			n.cutOff.Store(true)
		default:
			continue
		}
		n.recheck.Notify()
	}
}
