package server

import (
	"context"
	"time"

	"github.com/millrace/millrace/internal/base/retry"
	"github.com/millrace/millrace/internal/cluster"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/projection"
	"github.com/millrace/millrace/internal/stream/enrich"
)

const (
	framesTopic, hurryTopic = "frames", "hurry"
	writeMethod             = "write"
)

// runPipeline is the duty of the one node that writes the log, enriches, stores and fans out.
func (m *member) runPipeline(ctx context.Context, _ []int) error {
	ctx, _, err := m.db.Claim(ctx, pipelineDuty.Name)
	if err != nil {
		return err
	}
	sequencer, runner, err := m.takeOver(ctx)
	if err != nil {
		return err
	}
	fanout := m.front.NewClusterFanout(m.users, m.config.Timelines.MostFollowers, runner.Stored(), m.Logger)
	runner.Watched = func(context.Context) bool { return true }
	runner.OnCommit(func(ctx context.Context, at eventlog.Checkpoint) {
		m.handleNotices(ctx)
		fanout.Deliver(ctx, at, m.Posts.Changes(), m.users.Changes())
	})
	m.runner.Store(runner)
	defer m.runner.Store(nil)
	defer fanout.BeginPublishing(m.bulletin, m.status).Close()
	defer m.Node.Handle(writeMethod, func(call context.Context, request []byte, _ func([]byte)) ([]byte, error) {
		return m.write(call, ctx, sequencer, request)
	})()
	m.Logger.Info("this node is now the pipeline")

	l := newLoops(ctx)
	l.mayFail(sequencer.Run)
	l.mayFail(func(ctx context.Context) error { return runner.Run(ctx, m.projections...) })
	l.start(m.retain, m.enrich,
		func(ctx context.Context) { fanout.Run(ctx, m.Node) },
		func(ctx context.Context) { m.results.Tell(ctx, m.Node) })
	return l.Wait()
}

// takeOver stores all that the last pipeline wrote, since the sequencer's window is loaded from there.
func (m *member) takeOver(ctx context.Context) (*eventlog.Sequencer, *projection.Stage, error) {
	stored, err := m.db.Checkpoint(ctx)
	if err != nil {
		return nil, nil, err
	}
	claim, err := m.Log.Claim(ctx)
	if err != nil {
		return nil, nil, err
	}
	runner := projection.NewRunner(m.db, m.Log, stored, m.Logger)
	if err := runner.CatchUp(ctx, m.projections...); err != nil {
		return nil, nil, err
	}
	// The last pipeline may have stored a hiding, and not got as far as the spotlight.
	// There is no editor to announce that yet, and the new term will make every node reload.
	if err := m.Spotlight.HandleNoticesUnannounced(ctx); err != nil {
		return nil, nil, err
	}
	marks, err := m.Posts.RecentFingerprints(ctx)
	return eventlog.NewSequencer(m.Log, eventlog.SequencerConfig{
		Fingerprints: marks,
		Claim:        claim,
		Written:      func(f *eventlog.Frame) { m.Node.Broadcast(framesTopic, f.AppendBroadcast(nil)) },
	}), runner, err
}

// enrich is started again on its own, since a new term of the pipeline would empty every cache.
func (m *member) enrich(ctx context.Context) {
	for ctx.Err() == nil {
		run, err := m.Matches.OpenEnrichment(ctx, enrich.OnNodes(m.Node))
		if err == nil {
			err = run(ctx)
		}
		if retry.Pause(ctx, cluster.Heartbeat) == nil {
			m.Logger.Warn("enrichment failed; starting it again", "error", err)
		}
	}
}

// write answers only under the lease: a successor, which must know of all that has been acknowledged, can then not
// have started.
func (m *member) write(call, term context.Context, sequencer *eventlog.Sequencer, request []byte) ([]byte, error) {
	if !m.leads(term) {
		return nil, cluster.ErrNotHere
	}
	reply, err := sequencer.Accept(call, request)
	for err == nil && !m.leads(term) {
		if term.Err() != nil || retry.Pause(call, 10*time.Millisecond) != nil {
			err = cluster.ErrNoAnswer
		}
	}
	return reply, err
}

func (m *member) leads(term context.Context) bool {
	return m.Node.Leased() && len(m.Node.Owned(pipelineDuty)) > 0 && term.Err() == nil
}

func (m *member) forward(ctx context.Context, request []byte) ([]byte, error) {
	return m.Node.CallOwner(ctx, pipelineDuty, 0, writeMethod, request)
}

func (m *member) passOnHurry(ctx context.Context) {
	for {
		select {
		case <-m.Store.Awaited():
			m.Node.Broadcast(hurryTopic, nil)
		case <-ctx.Done():
			return
		}
	}
}
