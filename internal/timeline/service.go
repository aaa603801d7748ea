package timeline

import (
	"context"
	"hash/maphash"
	"log/slog"
	"sync/atomic"
	"time"

	"golang.org/x/sync/singleflight"
	"golang.org/x/time/rate"

	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/feeds"
	"github.com/millrace/millrace/internal/store/graph"
	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/internal/store/projection"
	"github.com/millrace/millrace/internal/timeline/fanout"
)

// Config bounds the service. None of it changes what a timeline holds.
type Config struct {
	// CacheBytes is for posts and relations together.
	CacheBytes int
	// A post with more than CachedShares reposts and filings has those that matter looked up for each reader.
	CachedShares int
	// A page ends early once MostLooks keys have been examined for it.
	MostLooks int
}

// Barrier keeps a live reader from being sent anything by a process that has fallen behind the others.
type Barrier interface {
	Cover(ctx context.Context, p eventlog.Position) error
}

// Service reads timelines. Its methods may be called from any goroutine.
type Service struct {
	config  Config
	posts   *poststore.Store
	users   *graph.Store
	named   *feeds.Store
	front   *fanout.Front
	barrier Barrier
	logger  *slog.Logger

	stamps *stamps
	views  *cache[string, *view]
	// Most posts are only ever needed at their own key. One that is reposted or filed is kept by its id too.
	byKey *cache[eventlog.SortKey, *cachedPost]
	byID  *cache[string, *cachedPost]
	// bylines are for posts that come from elsewhere, such as a search.
	bylines *cache[string, *byline]
	// sharedLoads joins reads of the same keys from the store.
	sharedLoads singleflight.Group

	// logLimit keeps a fault that every page meets from flooding the log.
	logLimit rate.Sometimes
	keyLoads atomic.Uint64
	pages    [FromArchive + 1]atomic.Uint64
}

// Stores are what a service reads.
type Stores struct {
	Posts *poststore.Store
	Users *graph.Store
	Feeds *feeds.Store
}

// New returns a service that reads the queues behind a front.
func New(config Config, stores Stores, front *fanout.Front, barrier Barrier, logger *slog.Logger) *Service {
	s := &Service{
		config:   config,
		posts:    stores.Posts,
		users:    stores.Users,
		named:    stores.Feeds,
		front:    front,
		barrier:  barrier,
		logger:   logger,
		stamps:   &stamps{seed: maphash.MakeSeed()},
		logLimit: rate.Sometimes{Interval: time.Minute},
	}
	s.views = newCache(config.CacheBytes/4, s.stamps, s.loadViews)
	s.byKey = newCache(config.CacheBytes/2, s.stamps, s.loadAt)
	s.byID = newCache(config.CacheBytes/4, s.stamps, s.loadByID)
	s.bylines = newCache(config.CacheBytes/32, s.stamps, s.loadBylines)
	return s
}

// Invalidate makes the caches drop what has changed. It must come after the commit, and before pages may include that.
func (s *Service) Invalidate(stale projection.Invalidations) {
	s.stamps.now.Add(1)
	if stale.Has(projection.Everything) {
		s.stamps.touchAll()
	}
	touch(s.stamps, postTopic, stale[poststore.PostsTopic]...)
	touch(s.stamps, arrivalTopic, stale[poststore.ArrivalsTopic]...)
	touch(s.stamps, relationsTopic, stale[graph.RelationsTopic]...)
	touch(s.stamps, profileTopic, stale[graph.ProfilesTopic]...)
	for _, name := range stale[poststore.KeysTopic] {
		touch(s.stamps, keyTopic, poststore.KeyNamed(name))
	}
}
