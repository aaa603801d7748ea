package relay

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/millrace/millrace/internal/base/retry"
	"github.com/millrace/millrace/internal/relay/blog"
	"github.com/millrace/millrace/internal/store/sqldb"
)

const (
	// One worker serves a host, so a slow blog holds up only its own comments. Registered hosts and the others each have
	// maxWorkers, so that comments on strangers' pages cannot use up the former's.
	maxWorkers = 64
	// A worker makes way for other hosts after roundComments comments or roundTime.
	roundComments = 20
	roundTime     = 5 * time.Second

	attemptTime = 60 * time.Second
	// After a crash, or an answer that never came, nothing is sent for leaseTime. By then the blog is done with the
	// request.
	leaseTime = 90 * time.Second
	// grace is how long an attempt may go on once the server is told to stop.
	grace = 2 * time.Second

	firstPause   = 2 * time.Second
	longestPause = time.Hour
	giveUpAfter  = 3 * 24 * time.Hour
	// pollFor is how long a blog is asked about a comment that awaits its moderator.
	pollFor = 30 * 24 * time.Hour
)

func (r *Relay) wakeUp() {
	for _, wake := range r.wake {
		wake.Notify()
	}
}

// dispatch starts a worker for each host that has comments due, until ctx ends. It serves either the registered hosts
// or the others.
func (r *Relay) dispatch(ctx context.Context, registered bool, every time.Duration) {
	var workers sync.WaitGroup
	defer workers.Wait()
	busy := map[string]bool{}
	done := make(chan string, maxWorkers)
	for {
		for len(done) > 0 {
			delete(busy, <-done)
		}
		hosts, err := sqldb.Column[string](ctx, r.DB,
			`SELECT host FROM comments WHERE due_ms > 0 AND due_ms <= $1 AND lease_ms <= $1
			GROUP BY host HAVING CASE WHEN host IN (SELECT host FROM sites) THEN 1 ELSE 0 END = $2
			ORDER BY MIN(due_ms) LIMIT $3`, r.Now().UnixMilli(), sqldb.Bit(registered), 2*maxWorkers)
		r.logRetry(ctx, "cannot look for comments to deliver", err)
		for _, host := range hosts {
			if !busy[host] && len(busy) < maxWorkers {
				busy[host] = true
				workers.Go(func() {
					if err := r.serveHost(ctx, host); err != nil {
						r.logRetry(ctx, "cannot deliver a comment", err)
						_ = retry.Pause(ctx, every)
					}
					done <- host
					r.wakeUp()
				})
			}
		}
		// The query takes time in proportion to the backlog, so it must not run once for each comment of a flood.
		if retry.Pause(ctx, 20*time.Millisecond) != nil {
			return
		}
		select {
		case <-r.wake[sqldb.Bit(registered)]:
		case <-time.After(every):
		case <-ctx.Done():
		}
	}
}

var errNotDue = errors.New("there is nothing to do for the comment now")

// serveHost makes one round of attempts for a host.
func (r *Relay) serveHost(ctx context.Context, host string) error {
	ids, err := sqldb.Column[string](ctx, r.DB,
		`SELECT id FROM comments WHERE host = $1 AND due_ms > 0 AND due_ms <= $2 AND lease_ms <= $2
		ORDER BY due_ms, id LIMIT $3`, host, r.Now().UnixMilli(), roundComments)
	if err != nil {
		return err
	}
	began := time.Now()
	for _, id := range ids {
		if ctx.Err() != nil || time.Since(began) >= roundTime {
			break
		}
		if err := r.attempt(ctx, id); err != nil && !errors.Is(err, errNotDue) {
			return err
		}
	}
	return nil //nolint:nilerr // a round that is cut short has not failed
}

// attempt takes a comment's lease, does what is due, and records the outcome.
func (r *Relay) attempt(ctx context.Context, id string) error {
	if _, underWay := r.attempts.LoadOrStore(id, true); underWay {
		return errNotDue
	}
	defer r.attempts.Delete(id)
	claimed, err := r.change(ctx, id, func(_ context.Context, _ sqldb.Tx, c *Comment) error {
		if c.Due().IsZero() || c.Delivery.Lease.After(r.Now()) {
			return errNotDue
		}
		c.Delivery.Lease = r.Now().Add(leaseTime)
		c.Delivery.Attempts++
		c.Delivery.Node = r.Peers.Self()
		return nil
	})
	if err != nil {
		return err
	}
	timed, cancel := context.WithTimeout(context.WithoutCancel(ctx), attemptTime)
	defer cancel()
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(grace, cancel) })
	defer stop()
	outcome, failure := r.deliver(timed, claimed)
	_, err = r.change(ctx, id, func(_ context.Context, _ sqldb.Tx, c *Comment) error {
		switch {
		case !c.Delivery.Lease.Equal(claimed.Delivery.Lease):
			return errNotDue // this attempt outlasted its lease, and another has taken over
		case failure != nil:
			c.Delivery.Lease = time.Time{}
		case claimed.needsWithdrawal():
			c.recordWithdrawal(outcome, r.Now())
		default:
			c.record(outcome, claimed.Delivery.Route, r.Now())
		}
		c.Delivery.Node = ""
		return nil
	})
	return errors.Join(failure, err)
}

// record applies the outcome of sending a comment, or of polling for it. before is the route from before the attempt.
func (c *Comment) record(o *blog.Outcome, before Route, now time.Time) {
	d := &c.Delivery
	if !o.MaybeReceived {
		d.Lease = time.Time{}
	}
	if c.needsWithdrawal() || c.Verdict == Deleted {
		return
	}
	if o.Status == blog.Later && d.State == Awaiting {
		o = &blog.Outcome{Status: blog.Awaiting, Reason: d.Reason, RemoteID: d.RemoteID}
	}
	if o.NotReceived {
		d.Route = before
	}
	d.Reason = o.Reason
	switch o.Status {
	case blog.Delivered:
		d.State = Delivered
		d.RemoteID = o.RemoteID
	case blog.Awaiting:
		// Polls grow rarer the longer the moderator takes.
		waited := now.Sub(d.Began)
		d.State = Awaiting
		d.RemoteID = o.RemoteID
		d.Next = now.Add(min(max(waited/4, time.Minute), longestWait))
		if waited > pollFor {
			d.Next = time.Time{}
		}
	case blog.Refused:
		d.State = Failed
	case blog.Later:
		d.Next = d.nextAfter(o, now)
		if now.Sub(d.Began) > giveUpAfter {
			d.State = Failed
			d.Reason = "gave up after three days: " + o.Reason
		}
	}
}

func (c *Comment) recordWithdrawal(o *blog.Outcome, now time.Time) {
	d := &c.Delivery
	if o.Status == blog.Later && now.Sub(d.Began) <= giveUpAfter {
		d.Lease = time.Time{}
		d.Next = d.nextAfter(o, now)
		return
	}
	// If a moderator passes it after all, it is sent anew.
	*d = Delivery{State: Queued}
	d.restart(now)
	if c.Verdict == Deleted {
		c.URL = ""
	}
}

// nextAfter returns when to retry after a temporary failure.
func (d *Delivery) nextAfter(o *blog.Outcome, now time.Time) time.Time {
	pause := retry.Backoff{First: firstPause, Longest: longestPause}.Jittered(d.Attempts)
	return now.Add(max(o.Wait, pause))
}
