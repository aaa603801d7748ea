package timeline

import (
	"context"
	"hash/maphash"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/singleflight"
	"golang.org/x/time/rate"

	"github.com/millrace/millrace/internal/base/caching"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/feeds"
	"github.com/millrace/millrace/internal/store/graph"
	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/internal/store/projection"
	"github.com/millrace/millrace/internal/store/reactions"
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
	config    Config
	posts     *poststore.Store
	users     *graph.Store
	named     *feeds.Store
	reactions *reactions.Store
	parties   *graph.Parties
	front     *fanout.Front
	barrier   Barrier
	logger    *slog.Logger

	// invalidating lets one transaction at a time touch the stamps.
	invalidating sync.Mutex
	stamps       *stamps
	views        *cache[string, *view]
	// Most posts are only ever needed at their own key. One that is reposted or filed is kept by its id too.
	byKey *cache[eventlog.SortKey, *cachedPost]
	byID  *cache[string, *cachedPost]
	// bylines are for posts that come from elsewhere, such as a search.
	bylines *cache[string, *byline]
	// Counts change far more often than posts, so they are cached apart.
	counts *cache[string, *Counts]
	acts   *cache[string, *cachedActs]
	// verdicts are only ever set, and never loaded.
	verdicts *cache[poststore.Feed, *verdicts]
	// byRepost has the profiles of reasons.
	byRepost   *cache[string, *reposter]
	postTotals caching.Cache[string, int]
	// sharedLoads joins reads of the same keys from the store.
	sharedLoads singleflight.Group

	// logLimit keeps a fault that every page meets from flooding the log.
	logLimit rate.Sometimes
	keyLoads atomic.Uint64
	pages    [FromArchive + 1]atomic.Uint64
}

// Stores are what a service reads.
type Stores struct {
	Posts     *poststore.Store
	Users     *graph.Store
	Feeds     *feeds.Store
	Reactions *reactions.Store
	Parties   *graph.Parties
}

// New returns a service that reads the queues behind a front.
func New(config Config, stores Stores, front *fanout.Front, barrier Barrier, logger *slog.Logger) *Service {
	s := &Service{
		config:    config,
		posts:     stores.Posts,
		users:     stores.Users,
		named:     stores.Feeds,
		reactions: stores.Reactions,
		parties:   stores.Parties,
		front:     front,
		barrier:   barrier,
		logger:    logger,
		stamps:    &stamps{seed: maphash.MakeSeed()},
		logLimit:  rate.Sometimes{Interval: time.Minute},
	}
	s.views = newCache(config.CacheBytes/4, s.stamps, s.loadViews)
	s.byKey = newCache(config.CacheBytes/2, s.stamps, s.loadAt)
	s.byID = newCache(config.CacheBytes/4, s.stamps, s.loadByID)
	s.bylines = newCache(config.CacheBytes/32, s.stamps, s.loadBylines)
	s.counts = newCache(config.CacheBytes/8, s.stamps, s.loadCounts)
	s.acts = newCache(config.CacheBytes/32, s.stamps, s.loadActs)
	s.verdicts = newCache[poststore.Feed, *verdicts](config.CacheBytes/32, s.stamps, nil)
	s.byRepost = newCache(config.CacheBytes/16, s.stamps, s.loadReposters)
	s.postTotals = newPostTotals()
	return s
}

// Invalidate makes the caches drop what has changed. It must come after the commit, and before pages may include that.
func (s *Service) Invalidate(stale projection.Invalidations) {
	s.invalidating.Lock()
	defer s.invalidating.Unlock()
	defer s.stamps.now.Add(1)
	if stale.Has(projection.Everything) {
		s.stamps.touchAll()
	}
	touch(s.stamps, postTopic, stale[poststore.PostsTopic]...)
	touch(s.stamps, arrivalTopic, stale[poststore.ArrivalsTopic]...)
	touch(s.stamps, relationsTopic, stale[graph.RelationsTopic]...)
	touch(s.stamps, profileTopic, stale[graph.ProfilesTopic]...)
	touch(s.stamps, blocksTopic, stale[graph.BlocksTopic]...)
	touch(s.stamps, actsTopic, stale[poststore.ActsTopic]...)
	touch(s.stamps, countsTopic, stale[poststore.ActsTopic]...)
	touch(s.stamps, countsTopic, stale[reactions.CountsTopic]...)
	touch(s.stamps, recountTopic, stale[poststore.RecountTopic]...)
	for _, name := range stale[poststore.KeysTopic] {
		touch(s.stamps, keyTopic, poststore.KeyNamed(name))
	}
}
