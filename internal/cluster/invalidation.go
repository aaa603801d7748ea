package cluster

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/millrace/millrace/internal/base/notify"
	"github.com/millrace/millrace/internal/base/pack"
	"github.com/millrace/millrace/internal/base/retry"
)

// InvalidationLog sends every node the same updates in the same order. Its [Publisher] is the owner of one shard, and
// gives each update a sequence number within its term.
//
// Nothing is stored. A node that misses an update, or meets a new term, drops what it has cached and starts again from
// the publisher's snapshot. The publisher also tells its latest sequence number, so a node can wait until it has
// applied everything that any other has acknowledged.
type InvalidationLog struct {
	node       *Node
	group      ShardGroup
	subscriber Subscriber
	updates    chan []byte
	// behind is notified when wanted is ahead of applied.
	behind notify.Notifier

	mu sync.Mutex
	// applied is the last update that the subscriber has acted on. wanted is the one that CatchUp last waited for, or
	// zero if a snapshot has been taken since.
	applied, wanted sequence
	moved           notify.Signal
}

// Subscriber acts on an invalidation log. Its methods are called from one goroutine, and again for as long as they fail.
type Subscriber interface {
	// Apply acts on the next update.
	Apply(ctx context.Context, topic string, data []byte) error
	// Reset starts again from a snapshot, after any number of missed updates.
	Reset(ctx context.Context, snapshot []byte) error
}

// sequence numbers an update. A term is one run of one publisher, and has a random name.
type sequence struct {
	term   string
	number uint64
}

func (s sequence) encode() []byte { return pack.AppendUint(pack.AppendBytes(nil, s.term), s.number) }

func readSequence(r *pack.Reader) sequence { return sequence{r.Text(), r.Uint()} }

func (s sequence) covers(other sequence) bool {
	return s.term == other.term && s.number >= other.number
}

const (
	updatesTopic   = "invalidations"
	latestMethod   = "invalidations.latest"
	snapshotMethod = "invalidations.snapshot"
	publishMethod  = "invalidations.publish"
	// updateBacklog may wait to be applied. Past that, updates are missed.
	updateBacklog = 3 * 4096
	// An update that is wanted and has not come after missedAfter is taken for lost.
	missedAfter = 250 * time.Millisecond
)

// NewInvalidationLog returns the log that the owner of a group's one shard publishes.
func NewInvalidationLog(n *Node, group ShardGroup, subscriber Subscriber) (*InvalidationLog, error) {
	l := &InvalidationLog{
		node:       n,
		group:      group,
		subscriber: subscriber,
		updates:    make(chan []byte, updateBacklog),
		behind:     notify.NewNotifier(),
	}
	return l, n.Listen(updatesTopic, func(data []byte) {
		select {
		case l.updates <- data:
		default: // a gap, which Run sees
		}
	})
}

// Announce has the publisher send an update, which every node applies before it next answers a request.
func (l *InvalidationLog) Announce(ctx context.Context, topic string, data []byte) error {
	request := append(pack.AppendBytes(nil, topic), data...)
	_, err := l.node.CallOwner(ctx, l.group, 0, publishMethod, request)
	return err
}

// CatchUp returns once all that was published before the call has been applied. It returns the publisher's status.
// It is for one goroutine.
func (l *InvalidationLog) CatchUp(ctx context.Context) (status []byte, err error) {
	reply, err := l.node.CallOwner(ctx, l.group, 0, latestMethod, nil)
	if err != nil {
		return nil, err
	}
	r := pack.NewReader(reply)
	latest := readSequence(&r)
	for first := true; ; first = false {
		moved := l.moved.Next()
		l.mu.Lock()
		if first {
			l.wanted = latest
		}
		done := l.applied.covers(latest) || l.wanted == sequence{}
		l.mu.Unlock()
		if done {
			return r.Rest(), r.Err()
		}
		if first {
			l.behind.Notify()
		}
		select {
		case <-moved:
		case <-ctx.Done():
			return nil, ErrNoAnswer
		}
	}
}

// Run applies updates until ctx ends.
func (l *InvalidationLog) Run(ctx context.Context) {
	var overdue <-chan time.Time
	var awaited sequence
	for ctx.Err() == nil {
		select {
		case update := <-l.updates:
			l.receive(ctx, update)
		case <-l.behind:
			if wanted := l.lastWanted(); wanted.term != l.applied.term && wanted != (sequence{}) {
				l.reset(ctx)
			} else if overdue == nil || l.applied.covers(awaited) {
				awaited = wanted
				overdue = time.After(missedAfter)
			}
		case <-overdue:
			overdue = nil
			if len(l.updates) == 0 && !l.applied.covers(awaited) && awaited.term == l.applied.term {
				l.reset(ctx)
			} else if wanted := l.lastWanted(); wanted != (sequence{}) && !l.applied.covers(wanted) {
				l.behind.Notify()
			}
		case <-ctx.Done():
		}
	}
}

// receive ignores an update of another term, which may be a deposed publisher's. Only the answer to a call, which
// needs the lease, shows whose term it is.
func (l *InvalidationLog) receive(ctx context.Context, update []byte) {
	r := pack.NewReader(update)
	s := readSequence(&r)
	switch {
	case s.term != l.applied.term || s.number <= l.applied.number:
	case s.number == l.applied.number+1:
		topic := r.Text()
		l.retry(ctx, func() (sequence, error) { return s, l.subscriber.Apply(ctx, topic, r.Rest()) })
	default:
		l.reset(ctx)
	}
}

func (l *InvalidationLog) lastWanted() sequence {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.wanted
}

// reset starts again from a snapshot, which covers whatever was wanted when it was asked for.
func (l *InvalidationLog) reset(ctx context.Context) {
	var covered sequence
	l.retry(ctx, func() (sequence, error) {
		covered = l.lastWanted()
		reply, err := l.node.CallOwner(ctx, l.group, 0, snapshotMethod, nil)
		if err != nil {
			return sequence{}, err
		}
		r := pack.NewReader(reply)
		s := readSequence(&r)
		return s, l.subscriber.Reset(ctx, r.Rest())
	})
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.wanted == covered && ctx.Err() == nil {
		l.wanted = sequence{}
		l.moved.Notify()
	}
}

// retry calls apply until it succeeds or ctx ends, and records how far it got.
func (l *InvalidationLog) retry(ctx context.Context, apply func() (sequence, error)) {
	for {
		applied, err := apply()
		if err == nil {
			l.mu.Lock()
			l.applied = applied
			l.moved.Notify()
			l.mu.Unlock()
			return
		}
		if ctx.Err() == nil && !errors.Is(err, ErrNotHere) && !errors.Is(err, ErrNoAnswer) {
			l.node.Logger.Error("cannot bring this node's caches up to date; trying again", "error", err)
		}
		if retry.Pause(ctx, 2*missedAfter) != nil {
			return
		}
	}
}
