package server

import (
	"context"
	"time"

	"github.com/millrace/millrace/internal/base/retry"
	"github.com/millrace/millrace/internal/cluster"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/stream/enrich"
)

const (
	framesTopic, hurryTopic = "frames", "hurry"
	writeMethod             = "write"
)

// runPipeline is the work of the one node that writes the log, enriches, stores and fans out.
func (n *node) runPipeline(ctx context.Context, _ []int) error {
	ctx, _, err := n.DB.Claim(ctx, pipelineGroup.Name)
	if err != nil {
		return err
	}
	claim, err := n.Log.Claim(ctx)
	if err != nil {
		return err
	}
	runner, err := n.openRunner(ctx)
	if err != nil {
		return err
	}
	sequencer := eventlog.NewSequencer(n.Log, eventlog.SequencerConfig{
		WindowSize: n.config.DedupWindow,
		Claim:      claim,
		Written:    func(f *eventlog.Frame) { n.Node.Broadcast(framesTopic, f.AppendBroadcast(nil)) },
	})
	storeFirst, err := n.storeFirst(ctx, runner)
	if err != nil {
		return err
	}

	out := new(publisher)
	fanouter, err := n.fanout.OpenSender(ctx, 0, n.DB, runner.Checkpoint(), out.fanout)
	if err != nil {
		return err
	}
	out.latest = snapshot{fanouter.Snapshot(), runner.Progress()}
	out.log = n.invalidations.BeginPublishing(func() []byte { return n.logStatus(storeFirst) }, out.latest.encode)
	defer out.log.Close()
	observer := afterCommit{fanouter: fanouter, engine: n.Engine, all: out}
	if err := n.resumeWriting(ctx, sequencer, runner, observer, storeFirst); err != nil {
		return err
	}
	stopWrites := n.Node.Handle(writeMethod, func(call context.Context, request []byte, _ func([]byte)) ([]byte, error) {
		return n.write(call, ctx, sequencer, request)
	})
	defer stopWrites()
	n.Logger.Info("this node is now the pipeline")

	l := newLoops(ctx)
	l.mayFail(sequencer.Run)
	l.mayFail(func(ctx context.Context) error { return runner.Run(ctx, observer, n.hurry) })
	l.start(n.retain, n.enrich)
	for _, job := range n.jobs {
		l.start(job.BesideProjections)
	}
	l.start(fanouter.Run)
	l.start(func(ctx context.Context) { n.results.Tell(ctx, n.Node) })
	return l.Wait()
}

// enrich runs the enrichment stage. After a failure it restarts only that, since a new term of the pipeline would empty
// every cache.
func (n *node) enrich(ctx context.Context) {
	for ctx.Err() == nil {
		run, err := n.Matcher.OpenEnrichment(ctx, enrich.OnNodes(n.Node))
		if err == nil {
			err = run(ctx)
		}
		if retry.Pause(ctx, cluster.Heartbeat) == nil {
			n.Logger.Warn("enrichment failed; starting it again", "error", err)
		}
	}
}

// write appends the batches that a node has forwarded. It acknowledges them only while this node has its lease, so that
// a successor starts after every acknowledged write, and knows of it.
func (n *node) write(call, term context.Context, sequencer *eventlog.Sequencer, request []byte) ([]byte, error) {
	if !n.isPipeline(term) {
		return nil, cluster.ErrNotHere
	}
	reply, err := sequencer.Accept(call, request)
	for err == nil && !n.isPipeline(term) {
		if term.Err() != nil || retry.Pause(call, 10*time.Millisecond) != nil {
			err = cluster.ErrNoAnswer
		}
	}
	return reply, err
}

func (n *node) isPipeline(term context.Context) bool {
	return n.Node.Leased() && len(n.Node.Owned(pipelineGroup)) > 0 && term.Err() == nil
}

func (n *node) forward(ctx context.Context, request []byte) ([]byte, error) {
	return n.Node.CallOwner(ctx, pipelineGroup, 0, writeMethod, request)
}

// broadcastHurry tells the pipeline whenever a request on this node waits for the store.
func (n *node) broadcastHurry(ctx context.Context) {
	for {
		select {
		case <-n.Progress.Awaited():
			n.Node.Broadcast(hurryTopic, nil)
		case <-ctx.Done():
			return
		}
	}
}
