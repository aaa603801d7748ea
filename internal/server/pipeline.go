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
	// termTopic hastens the news of a new term, which the read barrier's next round would bring too.
	termTopic   = "term"
	writeMethod = "write"
)

// runPipeline is the work of the one node that writes the log, enriches, and publishes what the partitions report.
func (n *node) runPipeline(ctx context.Context, _ []int) error {
	ctx, _, err := n.DB.Claim(ctx, pipelineGroup.Name)
	if err != nil {
		return err
	}
	claim, err := n.Log.Claim(ctx)
	if err != nil {
		return err
	}
	out, err := n.openPublisher(ctx)
	if err != nil {
		return err
	}
	stored := out.stored()
	storeFirst, err := n.storeFirst(ctx, stored)
	if err != nil {
		return err
	}
	defer out.begin(func() []byte { return n.logStatus(storeFirst) })()

	// The partitions' owners bring the store that far.
	if err := n.Progress.Stored().Wait(ctx, storeFirst); err != nil {
		return err
	}
	sequencer := eventlog.NewSequencer(n.Log, eventlog.SequencerConfig{
		WindowSize: n.config.DedupWindow,
		Claim:      claim,
		Written:    func(f *eventlog.Frame) { n.Node.Broadcast(framesTopic, f.AppendBroadcast(nil)) },
	})
	if err := n.loadWindow(ctx, sequencer, max(stored, storeFirst)); err != nil {
		return err
	}
	stopWrites := n.Node.Handle(writeMethod, func(call context.Context, request []byte, _ func([]byte)) ([]byte, error) {
		return n.write(call, ctx, sequencer, request)
	})
	defer stopWrites()
	n.Logger.Info("this node is now the pipeline")

	l := newLoops(ctx)
	l.mayFail(sequencer.Run)
	l.start(n.retain, n.enrich)
	l.start(func(ctx context.Context) { n.results.Tell(ctx, n.Node) })
	return l.Wait()
}

// enrich runs the enrichment stage. After a failure it restarts only that, since a new term of the pipeline would hold
// up every request.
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

// broadcastHurry tells the partitions' owners whenever a request on this node waits for the store.
func (n *node) broadcastHurry(ctx context.Context) {
	for {
		select {
		case <-n.Progress.Awaited(0):
			n.Node.Broadcast(hurryTopic, nil)
		case <-ctx.Done():
			return
		}
	}
}

func (n *node) hurryRunners([]byte) {
	for _, runner := range n.hurry {
		runner.Notify()
	}
}
