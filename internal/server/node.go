package server

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/millrace/millrace/internal/base/notify"
	"github.com/millrace/millrace/internal/base/retry"
	"github.com/millrace/millrace/internal/cluster"
	"github.com/millrace/millrace/internal/ingest/source"
	"github.com/millrace/millrace/internal/stream/matcher"
	"github.com/millrace/millrace/internal/stream/matches"
	"github.com/millrace/millrace/internal/timeline/fanout"
	"github.com/millrace/millrace/internal/timeline/queue"
	"github.com/millrace/millrace/internal/webhook"
)

// pipelineGroup is the work that one node does for all. Its name is stored, and shown in metrics.
var pipelineGroup = cluster.ShardGroup{Name: "pipeline", Role: cluster.Pipeline, Shards: 1}

// node is a process in a cluster. Whatever its roles, it keeps its caches up to date (subscriber.go), and does the work
// of the shards that are assigned to it.
type node struct {
	*Engine
	id            string
	invalidations *cluster.InvalidationLog
	host          *queue.Host
	fanout        *fanout.Cluster
	sources       *source.Shards
	webhooks      *webhook.Shards
	// followsLog is false on a node that only keeps queues or fetches.
	followsLog bool
	// partitionGroup has a shard for each database.
	partitionGroup cluster.ShardGroup
	// hurry has a notifier for each partition, which is notified when a request on any node waits for the store.
	hurry []notify.Notifier
	// heard is the subscriber's own.
	heard heard
	// newTerm is signalled when the node has met a new term of the pipeline.
	newTerm notify.Signal
	// unannounced is notified when SQL may hold a change that nobody has been told of.
	unannounced notify.Notifier
}

func newNode(e *Engine, id string) *node {
	n := &node{Engine: e, id: id, unannounced: notify.NewNotifier()}
	n.partitionGroup = cluster.ShardGroup{Name: "partitions", Role: cluster.Pipeline, Shards: len(e.DB.All())}
	n.heard.commits = make([]uint64, len(e.DB.All()))
	for range e.DB.All() {
		n.hurry = append(n.hurry, notify.NewNotifier())
	}
	return n
}

// sessionName is what a node is called in PostgreSQL's list of sessions.
func sessionName(id string) string { return "millrace " + id }

func (n *node) join(ctx context.Context) (err error) {
	c := &n.config.Cluster
	n.Node, err = cluster.Open(ctx, n.js, cluster.Config{
		LeaseTimeout: c.LeaseTimeout,
		Format:       n.config.format(),
		Logger:       n.Logger,
		Member:       cluster.Member{ID: n.id, Name: c.Name, Roles: c.Roles, Started: n.Now()},
		Groups: []cluster.ShardGroup{
			pipelineGroup, n.partitionGroup, fanout.ShardGroup, matcher.ShardGroup, queue.ShardGroup, cluster.WorkerShards,
		},
	})
	if err != nil {
		return err
	}
	n.Barrier = cluster.NewBarrier(n.Node, n.catchUp)
	n.followsLog = n.Node.Has(cluster.Web, cluster.Pipeline, cluster.Matcher, cluster.Worker)
	return nil
}

func (n *node) connect(ctx context.Context) (err error) {
	n.Node.Fetchers = n.Fetchers.Room()
	n.host = queue.NewHost(n.Node, n.queues, n.config.Timelines.QueueBytes)
	n.fanout = fanout.NewCluster(n.front, n.Node, n.host)
	n.Delivery.ServeRanks(n.Node)
	n.sources = source.NewShards(n.sourceParts(), n.Node)
	n.webhooks = webhook.NewShards(n.webhookParts(), n.Node, n.Barrier)
	n.Sources = n.sources
	n.Webhooks = n.webhooks
	peers := matches.Cluster{Node: n.Node, Barrier: n.Barrier}
	if err := n.Matcher.Join(ctx, peers, n.Node.Has(cluster.Web, cluster.Worker)); err != nil {
		return err
	}
	if n.invalidations, err = cluster.NewInvalidationLog(n.Node, pipelineGroup, n); err != nil || !n.followsLog {
		return err
	}
	return errors.Join(
		n.Node.Listen(framesTopic, n.Log.Receive),
		n.Node.Listen(hurryTopic, n.hurryRunners),
		n.Node.Listen(termTopic, func([]byte) { n.Barrier.Hurry() }),
		n.results.Listen(n.Node),
	)
}

// run ends the node's work before its membership, so that whoever takes it over need not wait or be fenced.
func (n *node) run(ctx context.Context) error {
	membership, leave := context.WithCancel(context.WithoutCancel(ctx))
	l := newLoops(membership)
	l.mayFail(n.Node.Run)
	l.mayFail(n.Log.Follow)
	l.start(n.invalidations.Run, n.Barrier.Run, n.retryAnnouncements, n.broadcastHurry, n.guardDisk)
	n.monitorDatabases(l, n.Node.DatabasePatience())
	l.start(func(ctx context.Context) { n.Node.WatchReach(ctx, n.DB) })
	l.start(func(ctx context.Context) { n.Sequencer.Forward(ctx, n.forward) })
	l.start(func(ctx context.Context) {
		n.Node.OnDeparture(ctx, func(gone cluster.Member) { n.cleanUpAfter(ctx, gone) })
	})

	working, stop := context.WithCancel(l.ctx)
	defer stop()
	defer context.AfterFunc(ctx, stop)()
	n.work(working)
	leave()
	return l.Wait()
}

// work does what the node's roles and shards ask of it, until ctx ends.
func (n *node) work(ctx context.Context) {
	l := newLoops(ctx)
	whileOwned := func(group cluster.ShardGroup, work func(context.Context, []int) error) {
		l.start(func(ctx context.Context) { n.Node.RunOwned(ctx, group, work) })
	}
	whileEachOwned := func(group cluster.ShardGroup, work func(context.Context, int) error) {
		l.start(func(ctx context.Context) { n.Node.RunEachOwned(ctx, group, work) })
	}
	whileOwned(pipelineGroup, n.runPipeline)
	whileEachOwned(n.partitionGroup, n.runPartition)
	whileOwned(matcher.ShardGroup, func(ctx context.Context, owned []int) error {
		return n.Matcher.RunShards(ctx, owned, n.Sequencer)
	})
	whileOwned(queue.ShardGroup, n.host.DivideMemory)
	whileEachOwned(queue.ShardGroup, n.host.ServeShard)
	whileEachOwned(cluster.WorkerShards, n.sources.RunShard)
	whileEachOwned(cluster.WorkerShards, n.webhooks.RunShard)
	whileOwned(cluster.WorkerShards, n.runShardedJobs)
	for _, job := range n.jobs {
		l.start(job.InEveryProcess)
		if n.Node.Has(cluster.Worker) {
			l.start(job.OnEveryWorker)
		}
	}
	if n.Node.Has(cluster.Fetcher) {
		l.start(func(ctx context.Context) { n.Fetchers.Serve(ctx, n.Node) })
	}
	if n.Node.Has(cluster.Worker) {
		l.start(n.pollOutbox)
	}
	_ = l.Wait() // none can fail
}

func (n *node) runShardedJobs(ctx context.Context, owned []int) error {
	owns := func(name string) bool { return slices.Contains(owned, cluster.WorkerShards.ShardOf(name)) }
	l := newLoops(ctx)
	for _, job := range n.jobs {
		if job.Sharded != nil {
			l.start(func(ctx context.Context) { job.Sharded(ctx, owns) })
		}
	}
	<-ctx.Done() // an earlier return would count as a failure
	return l.Wait()
}

// pollOutbox has the webhooks look for the events that other nodes have left for them.
func (n *node) pollOutbox(ctx context.Context) {
	for retry.Pause(ctx, n.config.Upkeep) == nil {
		n.webhooks.Wake()
	}
}

// cleanUpAfter frees the locks of a node that may be paused in a transaction, and makes up for what it may not have
// announced.
func (n *node) cleanUpAfter(ctx context.Context, gone cluster.Member) {
	ctx, cancel := context.WithTimeout(ctx, cluster.TakeoverTimeout)
	defer cancel()
	if err := n.DB.Evict(ctx, sessionName(gone.ID)); err != nil && ctx.Err() == nil {
		n.Logger.Warn("cannot end the transactions of a node that has left", "node", gone.Name, "error", err)
	}
	if len(n.Node.Owned(pipelineGroup)) > 0 {
		n.unannounced.Notify()
	}
}

// A node answers as soon as it can, and its requests wait for the cluster. What it leaves undone, its successors do.
func (*node) awaitCaughtUp(context.Context) error { return nil }

// flush gives several partitions a moment to get to one place in the log, where `millrace spread` must find them.
func (n *node) flush(ctx context.Context) error {
	if n.partitionGroup.Shards > 1 && len(n.Node.Owned(n.partitionGroup))+len(n.Node.Owned(pipelineGroup)) > 0 {
		ctx, cancel := context.WithTimeout(ctx, time.Second)
		defer cancel()
		_ = n.SharedStage.SyncAll(ctx) // nothing else depends on it
	}
	return nil
}
