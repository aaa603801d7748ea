package enrich

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/millrace/millrace/internal/base/notify"
	"github.com/millrace/millrace/internal/base/pack"
	"github.com/millrace/millrace/internal/cluster"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/sqldb"
)

const (
	progressTopic = "enriched"
	fetchMethod   = "fetch"
	// A node that has not answered is passed over for skipTime.
	skipTime = 2 * time.Second
)

// Listen has the results follow the stage of another node.
func (r *Results) Listen(node *cluster.Node) error {
	return node.Listen(progressTopic, func(data []byte) {
		message := pack.NewReader(data)
		through := eventlog.Position(message.Uint())
		r.advance(through, message.Uint())
	})
}

// Tell broadcasts how far the results have got, for the other nodes' Listen, until ctx ends.
func (r *Results) Tell(ctx context.Context, node *cluster.Node) {
	for ctx.Err() == nil {
		moved := r.Moved()
		through := r.Position() // before newest, as a batch is saved before the position moves
		node.Broadcast(progressTopic, pack.AppendUint(pack.AppendUint(nil, through), r.newest.Load()))
		select {
		case <-moved:
		case <-time.After(cluster.Heartbeat):
		case <-ctx.Done():
		}
	}
}

// Serve makes lookups for whichever node runs the stage, until ctx ends.
func (l *Local) Serve(ctx context.Context, node *cluster.Node) {
	defer node.Handle(fetchMethod, func(call context.Context, request []byte, report func([]byte)) ([]byte, error) {
		r := pack.NewReader(request)
		name := r.Text()
		key := r.Text()
		i := slices.IndexFunc(l.config.Enrichers, func(e Enricher) bool { return e.Name() == name })
		if i < 0 {
			return nil, cluster.ErrNotHere
		}
		call, cancel := context.WithCancel(call)
		defer cancel()
		defer context.AfterFunc(ctx, cancel)()
		// The last result goes with the answer too, since a report may be lost.
		var last []byte
		outcome := l.fetch(call, l.config.Enrichers[i], key, func(result []byte) {
			last = result
			report(result)
		})
		if ctx.Err() != nil {
			return nil, cluster.ErrNotHere
		}
		reply := pack.AppendUint(nil, int(outcome.Keep))
		reply = pack.AppendUint(reply, int(sqldb.Bit(outcome.Failed)))
		return append(reply, last...), nil
	})()
	<-ctx.Done()
}

// remote is the fetchers of all nodes. Lookups go round robin, up to the number that each node has advertised.
type remote struct {
	node  *cluster.Node
	freed notify.Signal

	mu    sync.Mutex
	turn  uint64
	loads map[string]*nodeLoad
}

type nodeLoad struct {
	busy int
	// turn is that of the node's last lookup.
	turn     uint64
	failedAt time.Time
}

// OnNodes returns the fetchers of a cluster.
func OnNodes(node *cluster.Node) Fetchers { return &remote{node: node, loads: map[string]*nodeLoad{}} }

// take returns the node with room whose last lookup was longest ago, or nothing.
func (r *remote) take() (id string, best *nodeLoad) {
	r.mu.Lock()
	defer r.mu.Unlock()
	members := r.node.Assignment().Members
	for i := range members {
		m := &members[i]
		if r.loads[m.ID] == nil {
			r.loads[m.ID] = new(nodeLoad)
		}
		l := r.loads[m.ID]
		available := m.Has(cluster.Fetcher) && l.busy < m.Fetchers && time.Since(l.failedAt) > skipTime
		if available && (best == nil || l.turn < best.turn) {
			id, best = m.ID, l
		}
	}
	if best != nil {
		r.turn++
		best.busy++
		best.turn = r.turn
	}
	return id, best
}

func (r *remote) wait(ctx context.Context) (id string, l *nodeLoad) {
	for ctx.Err() == nil {
		freed := r.freed.Next()
		id, l = r.take()
		if l != nil {
			return id, l
		}
		select {
		case <-freed:
		case <-time.After(skipTime / 10):
		case <-ctx.Done():
		}
	}
	return "", nil
}

func (r *remote) release(l *nodeLoad) {
	r.mu.Lock()
	l.busy--
	r.mu.Unlock()
	r.freed.Notify()
}

func (r *remote) reserve(ctx context.Context) (fetch, func()) {
	id, l := r.wait(ctx)
	if l == nil {
		return nil, nil
	}
	// A lookup that a node does not answer moves to another.
	fetchRemotely := func(ctx context.Context, enricher Enricher, key string, report func([]byte)) Outcome {
		request := pack.AppendBytes(nil, enricher.Name())
		request = pack.AppendBytes(request, key)
		for l != nil {
			outcome, err := r.call(ctx, id, l, request, report)
			if err == nil || ctx.Err() != nil {
				return outcome
			}
			r.release(l)
			id, l = r.wait(ctx)
		}
		return Outcome{Failed: true}
	}
	release := func() {
		if l != nil {
			r.release(l)
		}
	}
	return fetchRemotely, release
}

func (r *remote) call(ctx context.Context, id string, l *nodeLoad, request []byte, report func([]byte)) (Outcome, error) {
	reply, err := r.node.Call(ctx, id, fetchMethod, request, report)
	if err != nil {
		if ctx.Err() == nil {
			r.mu.Lock()
			l.failedAt = time.Now()
			r.mu.Unlock()
		}
		return Outcome{Failed: true}, err
	}
	answer := pack.NewReader(reply)
	outcome := Outcome{Keep: time.Duration(answer.Uint()), Failed: answer.Uint() != 0}
	if last := answer.Rest(); len(last) > 0 {
		report(last)
	}
	return outcome, nil
}
