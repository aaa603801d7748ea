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
	// One courier serves a host, so a slow blog holds up only its own comments. It makes way for others after a round.
	// Registered sites have couriers of their own, which comments on strangers' pages cannot use up.
	mostCouriers, round, roundTime = 64, 20, 5 * time.Second
	// After a crash, or an answer that never came, nothing is sent until the lease is over. By then the blog is done
	// with the request.
	attemptTime, leaseTime = 60 * time.Second, 90 * time.Second
	// grace is how long an attempt may go on once the server is told to stop.
	grace = 2 * time.Second

	firstPause, longestPause = 2 * time.Second, time.Hour
	giveUpAfter, watchFor    = 3 * 24 * time.Hour, 30 * 24 * time.Hour
)

func (r *Relay) wakeUp() {
	for _, wake := range r.wake {
		wake.Notify()
	}
}

func (r *Relay) dispatch(ctx context.Context, registered bool, every time.Duration) {
	var couriers sync.WaitGroup
	defer couriers.Wait()
	busy := map[string]bool{}
	done := make(chan string, mostCouriers)
	for {
		for len(done) > 0 {
			delete(busy, <-done)
		}
		hosts, err := sqldb.Column[string](ctx, r.DB,
			`SELECT host FROM comments WHERE due_ms > 0 AND due_ms <= $1 AND lease_ms <= $1
			GROUP BY host HAVING CASE WHEN host IN (SELECT host FROM sites) THEN 1 ELSE 0 END = $2 ORDER BY MIN(due_ms) LIMIT $3`, r.Now().UnixMilli(), sqldb.Bit(registered), 2*mostCouriers)
		r.complain(ctx, "cannot look for comments to deliver", err)
		for _, host := range hosts {
			if !busy[host] && len(busy) < mostCouriers {
				busy[host] = true
				couriers.Go(func() {
					if err := r.serve(ctx, host); err != nil {
						r.complain(ctx, "cannot deliver a comment", err)
						_ = retry.Pause(ctx, every)
					}
					done <- host
					r.wakeUp()
				})
			}
		}
		// The query costs as much as there is due, so a flood of comments must not run it for each.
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

func (r *Relay) serve(ctx context.Context, host string) error {
	ids, err := sqldb.Column[string](ctx, r.DB,
		`SELECT id FROM comments WHERE host = $1 AND due_ms > 0 AND due_ms <= $2 AND lease_ms <= $2
		ORDER BY due_ms, id LIMIT $3`, host, r.Now().UnixMilli(), round)
	for i, began := 0, time.Now(); i < len(ids) && err == nil && ctx.Err() == nil && time.Since(began) < roundTime; i++ {
		if err = r.attempt(ctx, ids[i]); errors.Is(err, errNotDue) {
			err = nil
		}
	}
	return err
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
		if r.Node != nil {
			c.Delivery.Courier = r.Node.ID
		}
		return nil
	})
	if err != nil {
		return err
	}
	timed, cancel := context.WithTimeout(context.WithoutCancel(ctx), attemptTime)
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(grace, cancel) })()
	outcome, failure := r.carry(timed, claimed)
	_, err = r.change(ctx, id, func(_ context.Context, _ sqldb.Tx, c *Comment) error {
		switch {
		case !c.Delivery.Lease.Equal(claimed.Delivery.Lease):
			return errNotDue // this one overran, and another has taken over
		case failure != nil:
			c.Delivery.Lease = time.Time{}
		case claimed.withdrawn():
			c.recordWithdrawal(outcome, r.Now())
		default:
			c.record(outcome, claimed.Delivery.Route, r.Now())
		}
		c.Delivery.Courier = ""
		return nil
	})
	return errors.Join(failure, err)
}

// record takes in the outcome of sending a comment, or of asking after it. before is the route from before the attempt.
func (c *Comment) record(o *blog.Outcome, before Route, now time.Time) {
	d := &c.Delivery
	if !o.Unsure {
		d.Lease = time.Time{}
	}
	if c.withdrawn() || c.Verdict == Deleted {
		return
	}
	if o.Status == blog.Later && d.State == Awaiting {
		o = &blog.Outcome{Status: blog.Awaiting, Reason: d.Reason, Remote: d.Remote}
	}
	if o.Untaken {
		d.Route = before
	}
	d.Reason = o.Reason
	switch o.Status {
	case blog.Delivered:
		d.State, d.Remote = Delivered, o.Remote
	case blog.Awaiting:
		// The longer a moderator has taken, the longer they will.
		waited := now.Sub(d.Began)
		d.State, d.Remote, d.Next = Awaiting, o.Remote, now.Add(min(max(waited/4, time.Minute), longestWait))
		if waited > watchFor {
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
		d.Lease, d.Next = time.Time{}, d.nextAfter(o, now)
		return
	}
	// If a moderator passes it after all, it is sent anew.
	*d = Delivery{State: Queued}
	d.restart(now)
	if c.Verdict == Deleted {
		c.URL = ""
	}
}

// nextAfter returns when to try again after an outcome that is worth it.
func (d *Delivery) nextAfter(o *blog.Outcome, now time.Time) time.Time {
	pause := retry.Backoff{First: firstPause, Longest: longestPause}.Jittered(d.Attempts)
	return now.Add(max(o.Wait, pause))
}
