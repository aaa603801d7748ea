package server

import (
	"context"
	"sync"
	"time"

	"github.com/millrace/millrace/internal/base/retry"
	"github.com/millrace/millrace/internal/cluster"
	"github.com/millrace/millrace/internal/store/projection"
)

// partitionJob names a partition's fence, which is in its own database.
const partitionJob = "partition"

// runPartition is the work of a partition's owner: it applies the log, maintains the indexes and feeds the fan-out.
func (n *node) runPartition(ctx context.Context, partition int) error {
	db := n.DB.All()[partition]
	ctx, _, err := db.Claim(ctx, partitionJob)
	if err != nil {
		return err
	}
	runner, err := n.openRunner(ctx, db)
	if err != nil {
		return err
	}
	runner.SaveInvalidations()
	// The last owner may have stored frames that have yet to reach this node.
	if err := n.Log.Reach(ctx, runner.Checkpoint().Position); err != nil {
		return err
	}
	out := &reporter{node: n, partition: partition}
	if out.last, err = projection.LastReport(ctx, db, n.Log, n.projections); err != nil {
		return err
	}
	l := newLoops(ctx)
	publish := func(update []byte, snapshot func() []byte) { out.fanout(l.ctx, update, snapshot) }
	sender, err := n.fanout.OpenSender(ctx, partition, db, runner.Checkpoint(), publish)
	if err != nil {
		return err
	}
	out.snapshot = sender.Snapshot()
	newTerm := n.newTerm.Next()
	out.greet(ctx)
	if partition == 0 {
		n.unannounced.Notify() // for what the features have recovered
	}
	n.Logger.Info("this node now owns a partition", "database", partition+1)

	observer := afterCommit{fanouter: sender, engine: n.Engine, all: out}
	l.mayFail(func(ctx context.Context) error { return runner.Run(ctx, observer, n.hurry[partition]) })
	l.start(sender.Run, func(ctx context.Context) { out.greetEachTerm(ctx, newTerm) })
	n.startPartitionJobs(l, db)
	return l.Wait()
}

// reporter is the broadcaster of a cluster, for one term of a partition's owner. It hands everything to the pipeline's
// publisher, in order, and returns only once that has it or ctx has ended. So only the last commit's report can be lost
// with the owner, and the next owner finds that one in the database.
type reporter struct {
	node      *node
	partition int

	mu sync.Mutex
	// session is that of the last greeting that the publisher took, or empty.
	session string
	// last and snapshot are all that a publisher must know which has heard nothing yet.
	last     projection.Report
	snapshot func() []byte
}

// report implements broadcaster.
func (r *reporter) report(ctx context.Context, report projection.Report, between func()) {
	between()
	r.mu.Lock()
	defer r.mu.Unlock()
	r.last = report
	r.send(ctx, message{report: report.Encode()})
}

func (r *reporter) fanout(ctx context.Context, update []byte, snapshot func() []byte) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.snapshot = snapshot
	r.send(ctx, message{fanout: update})
}

// send greets the publisher anew if a call fails, since the greeting has whatever the call did.
func (r *reporter) send(ctx context.Context, m message) {
	m.session = r.session
	if r.call(ctx, m) != nil {
		r.greetLocked(ctx)
	}
}

func (r *reporter) greet(ctx context.Context) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.greetLocked(ctx)
}

func (r *reporter) greetLocked(ctx context.Context) {
	backoff := retry.Backoff{First: 5 * time.Millisecond, Longest: cluster.Heartbeat / 4}
	m := message{greeter: r.node.id, isFirst: r.session == "", report: r.last.Encode(), fanout: r.snapshot()}
	for failures := 1; ctx.Err() == nil; failures++ {
		m.session = cluster.NewID()
		if r.call(ctx, m) == nil {
			r.session = m.session
			return
		}
		_ = retry.Pause(ctx, backoff.After(failures))
	}
}

// greetEachTerm keeps a new pipeline from waiting for an idle partition's next message.
func (r *reporter) greetEachTerm(ctx context.Context, newTerm <-chan struct{}) {
	for {
		select {
		case <-newTerm:
			newTerm = r.node.newTerm.Next()
			r.mu.Lock()
			r.send(ctx, message{})
			r.mu.Unlock()
		case <-ctx.Done():
			return
		}
	}
}

func (r *reporter) call(ctx context.Context, m message) error {
	ctx, cancel := context.WithTimeout(ctx, cluster.TakeoverTimeout)
	defer cancel()
	m.partition = r.partition
	_, err := r.node.Node.CallOwner(ctx, pipelineGroup, 0, reportMethod, m.encode())
	return err
}
