package screen

import (
	"cmp"
	"context"
	"runtime"
	"slices"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/base/retry"
	"github.com/millrace/millrace/internal/cluster"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/notification"
	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/internal/store/projection"
	"github.com/millrace/millrace/internal/timeline"
)

const (
	// MaxScreens is how many one process serves at once.
	MaxScreens = 10_000
	// MaxPosts is how many of a home's newest items a screen watches, and how many other posts it may name.
	MaxPosts = timeline.MaxLimit
	// rest is the least time from one read of what a screen shows to the next.
	rest = 250 * time.Millisecond
)

// Parts are what a [Service] reads.
type Parts struct {
	Log           *eventlog.Log
	Stage         *projection.Stage
	Posts         *poststore.Store
	Timelines     *timeline.Service
	Notifications *notification.Service
	// Barrier is nil on a standalone server.
	Barrier *cluster.Barrier
	// Quiet is how long a screen goes without an event before it gets a checkpoint.
	Quiet time.Duration
}

// Service serves screens. Its methods may be called from any goroutine.
type Service struct {
	Parts
	watchers watchers
	// turns keeps thousands of screens that wake together from crowding out requests.
	turns *semaphore.Weighted
}

// New returns a service.
func New(parts Parts) *Service {
	return &Service{
		Parts:    parts,
		watchers: watchers{all: map[*watcher]bool{}, posts: index{}, names: index{}},
		turns:    semaphore.NewWeighted(int64(2 * runtime.GOMAXPROCS(0))),
	}
}

// Invalidate wakes the screens that a change may concern. It must follow the caches' own.
func (s *Service) Invalidate(stale projection.Invalidations) { s.watchers.invalidate(stale) }

// Request says whose screen to follow.
type Request struct {
	User string
	// Posts are ids to watch beside the home's.
	Posts []string
	// After is the cursor of a screen that Resumes.
	After   eventlog.SortKey
	Resumes bool
}

// Screen is one connection. It serves one goroutine.
type Screen struct {
	service *Service
	request Request
	watcher *watcher
	// at is the cursor of the last event.
	at eventlog.SortKey

	posts         shownPosts
	notifications shownNotifications
	events        []Event
}

// Open returns a screen, which must be closed.
func (s *Service) Open(ctx context.Context, request Request) (*Screen, error) {
	at, err := s.Timelines.Newest(ctx)
	if err != nil {
		return nil, err
	}
	if request.Resumes {
		at = min(at, request.After)
	}
	w := s.watchers.add(MaxScreens)
	if w == nil {
		return nil, fault.New(fault.Busy, "too_many_readers",
			"The limit of %d live screens has been reached. Close one, or try again shortly.", MaxScreens)
	}
	return &Screen{service: s, request: request, watcher: w, at: at}, nil
}

// Close gives up the screen's place.
func (sc *Screen) Close() { sc.service.watchers.remove(sc.watcher) }

// Cursor returns the key up to which every change has been sent.
func (sc *Screen) Cursor() eventlog.SortKey { return sc.at }

// Run passes send the events of each round, until ctx ends or something fails.
func (sc *Screen) Run(ctx context.Context, send func([]Event) error) error {
	home := sc.service.Timelines.Listen(sc.request.User)
	defer home.Close()
	quiet := time.NewTimer(sc.service.Quiet)
	defer quiet.Stop()
	round := sc.start
	for isQuiet := false; ; round = sc.update {
		if err := home.Renew(ctx); err != nil {
			return err
		}
		stale := sc.watcher.stale.Swap(0)
		newest, more, err := sc.runRound(ctx, stale, round)
		if err != nil {
			return err
		}
		if isQuiet && len(sc.events) == 0 {
			sc.add(Event{Type: Checkpoint})
		}
		if len(sc.events) > 0 {
			sc.events[len(sc.events)-1].Cursor = newest
			if err := send(sc.events); err != nil {
				return err
			}
			quiet.Reset(sc.service.Quiet)
			isQuiet = false
		}
		sc.events = nil
		sc.at = newest
		if more {
			continue
		}
		if stale != 0 {
			_ = retry.Pause(ctx, rest) // it fails only when ctx ends
		}
		select {
		case <-home.Woken():
		case <-sc.watcher.wake:
		case <-quiet.C:
			isQuiet = true
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// roundFunc adds the events for the parts of a screen that are stale, as of a key.
type roundFunc func(ctx context.Context, stale parts, newest eventlog.SortKey) error

// runRound gathers events, and returns the key that they bring the screen to. more says that the home has later items.
func (sc *Screen) runRound(
	ctx context.Context, stale parts, round roundFunc,
) (newest eventlog.SortKey, more bool, err error) {
	s := sc.service
	invalidations := s.watchers.invalidations.Load()
	// A change is invalidated a moment before lists may include it.
	if stale&notificationsPart != 0 || sc.posts == nil {
		if err := s.Barrier.Pass(ctx); err != nil {
			return 0, false, err
		}
		if err := s.Stage.SyncAll(ctx); err != nil {
			return 0, false, err
		}
	}
	if err := s.turns.Acquire(ctx, 1); err != nil {
		return 0, false, err
	}
	defer s.turns.Release(1)
	if newest, err = s.Timelines.Newest(ctx); err != nil {
		return 0, false, err
	}
	newest = max(newest, sc.at)
	// The cursor is to cover every change up to newest, and each of those has been marked by now.
	if err := round(ctx, stale|sc.watcher.stale.Load(), newest); err != nil {
		return 0, false, err
	}
	next, err := sc.addNewItems(ctx, newest)
	if err != nil {
		return 0, false, err
	}
	s.watchers.watch(sc.watcher, sc.posts.subjects(sc.request.Posts), slices.Clone(sc.notifications.names), invalidations)
	return cmp.Or(next, newest), next != 0, nil
}

func (sc *Screen) add(e Event) {
	e.Cursor = cmp.Or(e.Cursor, sc.at)
	sc.events = append(sc.events, e)
}

func (sc *Screen) update(ctx context.Context, stale parts, newest eventlog.SortKey) error {
	if stale&postsPart != 0 {
		if err := sc.updatePosts(ctx); err != nil {
			return err
		}
	}
	if stale&notificationsPart == 0 {
		return nil
	}
	return sc.updateNotifications(ctx, newest)
}

// start is the first round. Ready and Reset keep the cursor that the screen came with, so that it misses neither if the
// connection breaks between them.
func (sc *Screen) start(ctx context.Context, _ parts, newest eventlog.SortKey) error {
	missed, err := sc.readGap(ctx)
	if err != nil {
		return err
	}
	sc.notifications.at = sc.at
	if missed.isUnknown {
		sc.notifications.at = newest
	}
	if err := sc.updateNotifications(ctx, newest); err != nil {
		return err
	}
	if missed.isUnknown {
		sc.add(Event{Type: Reset})
		sc.at = newest
	}
	if err := sc.updatePosts(ctx); err != nil || missed.isUnknown || !sc.request.Resumes {
		return err
	}
	return sc.fillGap(ctx, missed)
}
