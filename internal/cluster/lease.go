package cluster

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/millrace/millrace/internal/base/pack"
	"github.com/millrace/millrace/internal/base/retry"
)

// A lease is a key that its node rewrites, naming the revision that it expects. Another node ends it by deleting
// the key at a revision that it has seen unchanged for a whole LeaseTimeout. So one of the two writes fails, and
// no clocks need agree. Keys have no TTL: an election among NATS servers would then end every lease at once.
type lease struct {
	key      string
	revision uint64
	// renewed is when the last successful renewal was sent. steady is since when they have come without a long gap.
	renewed, steady time.Time
}

// Leased reports whether no other node can have taken over what the assignment gives this one.
func (n *Node) Leased() bool {
	return time.Since(n.lease.Load().renewed) < n.LeaseTimeout*3/4 && n.isIn(n.Assignment())
}

// inTouchSince reports whether the node has been neither stalled nor cut off since a time.
func (n *Node) inTouchSince(t time.Time) bool {
	l := n.lease.Load()
	return !l.steady.After(t) && time.Since(l.renewed) < n.LeaseTimeout/2
}

// Run keeps the node a member, and removes those that have gone silent, until ctx ends. Then it leaves.
func (n *Node) Run(ctx context.Context) error {
	ctx, stop := context.WithCancel(ctx)
	var renewing sync.WaitGroup
	renewing.Go(func() {
		n.renew(ctx)
		for retry.Pause(ctx, n.LeaseTimeout/8) == nil {
			n.renew(ctx)
		}
	})
	err := n.watch(ctx)
	stop()
	renewing.Wait()
	n.leave(context.WithoutCancel(ctx))
	return err
}

func isOutdated(err error) bool {
	refusal, ok := errors.AsType[*jetstream.APIError](err)
	return ok && refusal.ErrorCode == jetstream.JSErrCodeStreamWrongLastSequence
}

func (n *Node) renew(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, n.LeaseTimeout/3)
	defer cancel()
	l := *n.lease.Load()
	sent := time.Now()
	if l.key == "" {
		l.key = "lease." + NewID()
	}
	revision, err := n.kv.Update(ctx, l.key, []byte{protocolVersion}, l.revision)
	switch {
	case err == nil:
		if sent.Sub(l.renewed) > n.LeaseTimeout/2 {
			l.steady = sent
		}
		if l.revision == 0 {
			defer n.recheck.Notify()
		}
		l.revision = revision
		l.renewed = sent
	case isOutdated(err):
		// Either a renewal whose answer was lost has been stored, or the lease has been ended.
		if entry, err := n.kv.Get(ctx, l.key); err == nil {
			l.revision = max(l.revision, entry.Revision())
		} else if errors.Is(err, jetstream.ErrKeyNotFound) {
			n.Logger.Warn("the other nodes took this one for dead; joining again")
			l = lease{}
			defer n.changed.Notify()
		}
	}
	n.lease.Store(&l)
}

// sighting is the revision that another node's lease was last seen at, and when that was first seen.
type sighting struct {
	revision uint64
	since    time.Time
}

// watch keeps the node in the assignment, and takes out those that have gone silent.
func (n *Node) watch(ctx context.Context) error {
	seen := map[string]sighting{}
	for {
		assignment, err := n.readAssignment(ctx)
		l := n.lease.Load()
		switch old := n.Assignment().Member(n.ID); {
		case errors.Is(err, pack.ErrNewer):
			return err
		case err != nil || time.Since(l.renewed) > n.LeaseTimeout/2: // its lease may have been ended
		case assignment.older:
			if err := n.replaceOlder(ctx, assignment, l.key); errors.Is(err, errOlderNodes) {
				return err
			}
		case old != nil && old.Lease != l.key:
			_ = n.reassign(ctx, assignment, []string{old.Lease}) // tried again
		case old == nil && len(assignment.Members) >= MaxNodes:
			return fmt.Errorf("the cluster has %d nodes, which is the limit", MaxNodes)
		case old == nil || old.CutOff != n.IsCutOff():
			me := n.Member
			me.Lease = l.key
			me.CutOff = n.IsCutOff()
			_ = n.reassign(ctx, assignment, []string{l.key}, me) // tried again
		default:
			n.removeSilent(ctx, assignment, seen)
		}
		select {
		case <-n.recheck:
		case <-time.After(n.LeaseTimeout / 16):
		case <-ctx.Done():
			return nil
		}
	}
}

func (n *Node) removeSilent(ctx context.Context, assignment *Assignment, seen map[string]sighting) {
	now := make([]sighting, len(assignment.Members))
	ended := make([]bool, len(assignment.Members))
	var checks sync.WaitGroup
	for i, m := range assignment.Members {
		if m.ID != n.ID {
			checks.Go(func() { now[i], ended[i] = n.check(ctx, m.Lease, seen[m.Lease]) })
		}
	}
	checks.Wait()
	clear(seen)
	var gone, names []string
	for i, m := range assignment.Members {
		seen[m.Lease] = now[i]
		if ended[i] {
			gone = append(gone, m.Lease)
			names = append(names, m.Name)
		}
	}
	if len(gone) > 0 && n.reassign(ctx, assignment, gone) == nil {
		n.Logger.Warn("removed nodes that had gone silent", "nodes", names)
	}
}

// check ends another node's lease if it has expired.
func (n *Node) check(ctx context.Context, key string, last sighting) (_ sighting, ended bool) {
	ctx, cancel := context.WithTimeout(ctx, n.LeaseTimeout/4)
	defer cancel()
	entry, err := n.kv.Get(ctx, key)
	missing := errors.Is(err, jetstream.ErrKeyNotFound)
	switch own := n.lease.Load(); {
	case err != nil && !missing:
		return last, false
	case missing && last.since.IsZero():
		return sighting{since: time.Now()}, false
	case !missing && entry.Revision() > last.revision:
		return sighting{entry.Revision(), time.Now()}, false
	// Silence counts only while this node could itself be heard.
	case time.Since(last.since) < n.LeaseTimeout || time.Since(own.steady) < n.LeaseTimeout ||
		time.Since(own.renewed) > n.LeaseTimeout/2:
		return last, false
	case missing:
		return last, true
	}
	return last, n.kv.Purge(ctx, key, jetstream.LastRevision(last.revision)) == nil
}

// leave spares the others the wait for the lease to expire.
func (n *Node) leave(ctx context.Context) {
	n.left.Store(true)
	ctx, cancel := context.WithTimeout(ctx, n.LeaseTimeout/2)
	defer cancel()
	key := n.lease.Swap(new(lease)).key
	for ; key != ""; _ = retry.Pause(ctx, n.LeaseTimeout/100) {
		assignment, err := n.readAssignment(ctx)
		// The assignment of another release does not have this node, and must stay as it is.
		foreign := errors.Is(err, pack.ErrNewer) || err == nil && assignment.older
		if foreign || ctx.Err() != nil || err == nil && n.reassign(ctx, assignment, []string{key}) == nil {
			_ = n.kv.Purge(ctx, key) // a key that stays is harmless
			return
		}
	}
}
