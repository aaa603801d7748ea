package matcher

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/millrace/millrace/internal/eventlog"
)

// handOverTimeout bounds how long the lane stands still for a runner's last step.
const handOverTimeout = time.Second

var errSlowHandOver = errors.New("the hand-over took too long")

// errDropped means that the lane has taken a stream's rules out of the shared index again, before they were active.
var errDropped = errors.New("the lane has dropped the stream's rules")

func (r *runner) mayRejoin() bool {
	return r.work == 0 && r.bytes == 0 && time.Now().After(r.stayUntil) && r.position >= r.shared.savedThrough &&
		r.position == r.lane.matched.Position()
}

// rejoin puts the stream's rules back into the shared index in small steps, where they are inactive at first. Then it
// catches up, and hands the stream to the lane at the lane's position.
func (r *runner) rejoin(ctx context.Context) (rejoined bool, err error) {
	// Any list that the last event asks for is read now, and not while the lane waits.
	if err := r.loadLists(ctx, func(work func()) error { return r.inTurn(ctx, work) }); err != nil {
		return false, err
	}
	incoming, err := r.copyRules(ctx)
	if err == nil {
		err = r.catchUp(ctx)
	}
	if err == nil && !r.deleted && r.work == 0 {
		rejoined, err = r.handOver(ctx, incoming)
	}
	if rejoined || ctx.Err() != nil {
		return rejoined, ctx.Err()
	}
	r.failedTries++
	r.stayUntil = time.Now().Add(leastStay.After(r.failedTries))
	if errors.Is(err, errDropped) {
		return false, nil
	}
	return false, errors.Join(err, r.lane.do(ctx, func() { r.lane.dropIncoming(r.shared) }))
}

// withIncoming runs a function on the lane's goroutine, unless the lane has dropped the incoming rules.
func (r *runner) withIncoming(ctx context.Context, incoming *streamRules, request func()) error {
	dropped := false
	err := r.lane.do(ctx, func() {
		dropped = r.shared.throttling.incoming != incoming
		if !dropped {
			request()
		}
	})
	if err == nil && dropped {
		return errDropped
	}
	return err
}

// copyRules adds the stream's rules and lists to the shared index, as they are at the lane's position.
func (r *runner) copyRules(ctx context.Context) (*streamRules, error) {
	l := r.lane
	t := &r.shared.throttling
	var incoming *streamRules
	var at eventlog.Position
	err := l.do(ctx, func() {
		if l.runners[r.shared.id] == r {
			incoming = l.set.open(r.shared)
			t.incoming = incoming
			t.loading = true
			at = l.position
		}
	})
	if err == nil {
		err = l.service.awaitCatalog(ctx, at) // fails if the stream has been deleted, which stops its runner
	}
	if err != nil {
		return nil, err
	}
	stored, err := l.service.config.Catalog.StreamAt(ctx, r.shared.id, at)
	if stored == nil {
		return nil, cmp.Or(err, eventlog.ErrPurged)
	}
	err = r.eachRuleStep(ctx, stored, at, func(rules []parsedRule) error {
		return r.withIncoming(ctx, incoming, func() {
			for _, parsed := range rules {
				l.set.add(incoming, parsed)
			}
		})
	})
	if err == nil {
		err = r.eachListStep(ctx, at, func(list string, items []string) error {
			return r.withIncoming(ctx, incoming, func() { l.set.ownList(incoming, list).Add(items...) })
		})
	}
	if err == nil && at < l.service.config.Log.Floor() {
		err = eventlog.ErrPurged // some of the rules may have been forgotten meanwhile
	}
	if err != nil {
		return nil, err
	}
	return incoming, r.applyDeferred(ctx, incoming)
}

// applyDeferred applies the changes that came during the copy. The lane goes on matching between them.
func (r *runner) applyDeferred(ctx context.Context, incoming *streamRules) error {
	t := &r.shared.throttling
	for done := false; !done; {
		err := r.withIncoming(ctx, incoming, func() {
			done = len(t.deferred) == 0
			if done {
				t.deferred = nil
				t.loading = false
				return
			}
			r.lane.set.apply(incoming, t.deferred[0], 0)
			t.deferred = t.deferred[1:]
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// handOver has the lane wait while the runner matches the few events since it caught up, and saves. From there on the
// lane matches the stream.
func (r *runner) handOver(ctx context.Context, incoming *streamRules) (bool, error) {
	l := r.lane
	s := r.shared
	result := make(chan error, 1)
	err := r.withIncoming(ctx, incoming, func() {
		timed, cancel := context.WithTimeout(ctx, handOverTimeout)
		defer cancel()
		var err error
		for r.position < l.position && err == nil {
			err = cmp.Or(timed.Err(), r.step(timed, l.position, r.outOfTurn))
		}
		if err == nil {
			_, err = r.save(timed)
		}
		if err != nil && timed.Err() != nil {
			err = errSlowHandOver
		}
		result <- err
		if err != nil {
			return
		}
		s.count = r.stream.count
		s.earlier = r.stream.earlier
		s.memory = r.stream.memory
		s.throttling.incoming = nil
		s.throttling.rejoined = time.Now()
		l.set.activate(incoming)
		l.noteSettings(s)
		l.endRunner(s)
		if r.why != indexing {
			l.logger.Info("a stream is no longer throttled", "stream", s.name)
		}
	})
	if err != nil {
		return false, err
	}
	err = <-result
	return err == nil, err
}
