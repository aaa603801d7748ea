package server

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"

	"github.com/millrace/millrace/internal/base/notify"
	"github.com/millrace/millrace/internal/base/retry"
	"github.com/millrace/millrace/internal/cluster"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/ingest/source"
	"github.com/millrace/millrace/internal/store/projection"
	"github.com/millrace/millrace/internal/stream"
	"github.com/millrace/millrace/internal/timeline/queue"
	"github.com/millrace/millrace/internal/webhook"
)

// The duties that one node does for all.
var (
	pipelineDuty = cluster.ShardGroup{Name: "pipeline", Role: cluster.Pipeline, Shards: 1}
	keeperDuty   = cluster.ShardGroup{Name: "keeper", Role: cluster.Worker, Shards: 1}
)

// member is a node of a cluster. Whatever its roles, it keeps copies of what requests need (copies.go), and does the
// duties that the plan gives it.
type member struct {
	*engine
	bulletin *cluster.InvalidationLog
	host     *queue.Host
	sources  *source.Shards
	webhooks *webhook.Shards
	// followsLog is false on a node that only keeps queues or fetches.
	followsLog bool
	// runner is the store's stage, while this node is the pipeline.
	runner atomic.Pointer[projection.Stage]
	// unannounced is rung when SQL may hold a change that nobody has been told of.
	unannounced notify.Notifier
}

// sessionName is what a node is called in PostgreSQL's list of sessions.
func sessionName(id string) string { return "millrace " + id }

func (e *engine) openMember(ctx context.Context, js eventlog.Streams, id string) (_ way, err error) {
	c := &e.config.Cluster
	e.Node, err = cluster.Open(ctx, js, cluster.Config{
		LeaseTimeout: c.LeaseTimeout,
		Logger:       e.Logger,
		Member:       cluster.Member{ID: id, Name: c.Name, Roles: c.Roles, Started: e.Now(), Fetchers: e.Fetchers.Room()},
		Groups:       []cluster.ShardGroup{pipelineDuty, stream.ShardGroup, queue.ShardGroup, cluster.WorkerShards, keeperDuty},
	})
	if err != nil {
		return nil, err
	}
	m := &member{
		engine:      e,
		unannounced: notify.NewNotifier(),
		followsLog:  e.Node.Has(cluster.Web, cluster.Pipeline, cluster.Matcher, cluster.Worker),
	}
	e.Barrier, m.host = cluster.NewBarrier(e.Node, m.catchUp), queue.NewHost(e.Node, e.queues, e.config.Timelines.QueueBytes)
	e.front.Join(m.host, e.Barrier)
	e.Delivery.ServeRanks(e.Node)
	e.Keys.AnnounceChanges(m.announceKey)
	if err := e.openWriters(ctx, eventlog.SequencerConfig{}, m.announceSpotlight); err != nil {
		return nil, err
	}
	m.sources, m.webhooks = source.NewShards(e.sourceParts(), e.Node), webhook.NewShards(e.webhookParts(), e.Node, e.Barrier)
	e.Sources, e.Webhooks = m.sources, m.webhooks
	if err := e.Matches.Mirror(ctx, stream.Cluster{
		Node:    e.Node,
		Store:   e.Store,
		Barrier: e.Barrier,
	}, e.Node.Has(cluster.Web, cluster.Worker)); err != nil {
		return nil, err
	}
	return m, m.listen()
}

func (m *member) listen() (err error) {
	if m.bulletin, err = cluster.NewInvalidationLog(m.Node, pipelineDuty, m); err != nil || !m.followsLog {
		return err
	}
	return errors.Join(m.Node.Listen(framesTopic, m.Log.Receive), m.results.Listen(m.Node),
		m.Node.Listen(hurryTopic, func([]byte) {
			if runner := m.runner.Load(); runner != nil {
				runner.Hurry()
			}
		}))
}

// run ends the node's duties before its membership, so that whoever takes them over need not wait or be fenced.
func (m *member) run(ctx context.Context) error {
	base, leave := context.WithCancel(context.WithoutCancel(ctx))
	l := newLoops(base)
	l.mayFail(m.Node.Run)
	l.mayFail(m.Log.Follow)
	l.start(m.bulletin.Run, m.Barrier.Run, m.announceAgain, m.passOnHurry, m.guardDisk, m.ageQueues,
		func(ctx context.Context) { m.Sequencer.Forward(ctx, m.forward) },
		func(ctx context.Context) {
			m.Node.OnDeparture(ctx, func(gone cluster.Member) { m.clearUpAfter(ctx, gone) })
		})

	working, stop := context.WithCancel(l.ctx)
	defer stop()
	defer context.AfterFunc(ctx, stop)()
	m.doDuties(working)
	leave()
	return l.Wait()
}

func (m *member) doDuties(ctx context.Context) {
	l := newLoops(ctx)
	node := m.Node
	upkeep := m.config.Upkeep
	hold := func(d cluster.ShardGroup, work func(context.Context, []int) error) {
		l.start(func(ctx context.Context) { node.RunOwned(ctx, d, work) })
	}
	holdEach := func(d cluster.ShardGroup, work func(context.Context, int) error) {
		l.start(func(ctx context.Context) { node.RunEachOwned(ctx, d, work) })
	}
	hold(pipelineDuty, m.runPipeline)
	hold(stream.ShardGroup, func(ctx context.Context, held []int) error {
		return m.Matches.Match(ctx, held, m.Sequencer, m.Now)
	})
	hold(queue.ShardGroup, m.host.DivideMemory)
	holdEach(queue.ShardGroup, m.host.ServeShard)
	holdEach(cluster.WorkerShards, m.sources.RunShard)
	holdEach(cluster.WorkerShards, m.webhooks.RunShard)
	hold(cluster.WorkerShards, func(ctx context.Context, held []int) error {
		m.Spotlight.Run(ctx, upkeep, func(part string) bool {
			return slices.Contains(held, cluster.WorkerShards.ShardOf(part))
		})
		return nil
	})
	hold(keeperDuty, func(ctx context.Context, _ []int) error {
		ctx, _, err := m.db.Claim(ctx, keeperDuty.Name)
		if err == nil {
			m.Maintenance.Run(ctx, upkeep, m.Barrier.Pass)
		}
		return err
	})
	l.start(m.Spotlight.SaveViews)
	if node.Has(cluster.Fetcher) {
		l.start(func(ctx context.Context) { m.Fetchers.Serve(ctx, node) })
	}
	if node.Has(cluster.Worker) {
		l.start(func(ctx context.Context) { m.Relay.Run(ctx, upkeep) }, func(ctx context.Context) {
			for retry.Pause(ctx, upkeep) == nil {
				m.webhooks.Wake() // for the events that other nodes publish
			}
		})
	}
	_ = l.Wait() // none can fail
}

// clearUpAfter frees the locks of a node that may be paused in a transaction, and makes up for what it may not have
// announced.
func (m *member) clearUpAfter(ctx context.Context, gone cluster.Member) {
	ctx, cancel := context.WithTimeout(ctx, cluster.TakeoverTimeout)
	defer cancel()
	if err := m.db.Evict(ctx, sessionName(gone.ID)); err != nil && ctx.Err() == nil {
		m.Logger.Warn("cannot end the transactions of a node that has left", "node", gone.Name, "error", err)
	}
	if len(m.Node.Owned(pipelineDuty)) > 0 {
		m.unannounced.Notify()
	}
}

// A node answers as soon as it can, and its requests wait for the cluster. What it leaves undone, its successors do.
func (*member) warm(context.Context) error   { return nil }
func (*member) settle(context.Context) error { return nil }
