package timeline

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/timeline/fanout"
)

// MaxListeners is how many live timelines may be open at once.
const MaxListeners = 50_000

// Newest returns the key up to which every partition has stored and delivered all posts. A list that ends there can be
// polled from there, and misses nothing.
func (s *Service) Newest(ctx context.Context) (eventlog.SortKey, error) {
	state, err := s.front.State(ctx)
	if err != nil {
		return 0, err
	}
	return state.Newest, nil
}

// CheckRoom refuses a live reader if there are too many.
func (s *Service) CheckRoom() error {
	if s.front.Listeners() >= MaxListeners {
		return fault.New(fault.Busy, "too_many_readers",
			"The limit of %d live timelines has been reached. Close one, or try again shortly.", MaxListeners)
	}
	return nil
}

// Follow polls a user's home timeline from a key on, whenever something may have come, until ctx ends or send fails.
// It passes send each page that has items, and an empty one after a quiet time. A slow reader holds only its cursor
// and one page.
func (s *Service) Follow(
	ctx context.Context, user string, after eventlog.SortKey, quiet time.Duration, send func(*Page) error,
) error {
	listener := s.Listen(user)
	defer listener.Close()
	timer := time.NewTimer(quiet)
	defer timer.Stop()
	for due := false; ; {
		if err := listener.Renew(ctx); err != nil {
			return err
		}
		more := false
		span := eventlog.Span{After: after, Before: eventlog.MaxKey, Forward: true}
		err := s.Read(ctx, List{Viewer: user}, span, MaxLimit/4, func(page *Page) error {
			after = page.Newest
			more = page.Next != 0
			if len(page.Items) == 0 && !due {
				return nil
			}
			due = false
			timer.Reset(quiet)
			return send(page)
		})
		if err != nil {
			return err
		}
		if more {
			continue
		}
		select {
		case <-listener.Woken():
		case <-timer.C:
			due = true
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// Listener is woken when a user's home timeline may have something new.
type Listener struct {
	*fanout.Listener
	service *Service
	user    string
	watched *queueSet
}

// Listen returns a listener, which must be renewed before each read, and closed.
func (s *Service) Listen(user string) *Listener {
	return &Listener{Listener: s.front.Listen(), service: s, user: user}
}

// Renew watches the user's present queues, and refuses a user who has been erased. It looks again after each change,
// since the user's relations may have changed before the watching began, and nothing would then wake the listener.
func (l *Listener) Renew(ctx context.Context) error {
	s := l.service
	if err := cmp.Or(s.barrier.Cover(ctx, 0), ctx.Err(), s.users.CheckNotErased(ctx, l.user)); err != nil {
		return err
	}
	for {
		popular := s.front.Popular()
		v, err := s.views.get(ctx, l.user, s.stamps.now.Load())
		if err != nil {
			return err
		}
		queues := v.queuesAmong(popular)
		if l.watched != nil && slices.Equal(l.watched.names, queues.names) {
			return nil
		}
		l.watched = queues
		l.Watch(queues.names)
	}
}
