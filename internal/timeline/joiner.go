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

// Config bounds the joiner. None of it changes what a timeline holds.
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

// Joiner reads timelines. Its methods may be called from any goroutine.
type Joiner struct {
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

// Stores are what a joiner reads.
type Stores struct {
	Posts *poststore.Store
	Users *graph.Store
	Feeds *feeds.Store
}

// NewJoiner returns a joiner that reads the queues behind a front.
func NewJoiner(config Config, stores Stores, front *fanout.Front, barrier Barrier, logger *slog.Logger) *Joiner {
	j := &Joiner{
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
	j.views = newCache(config.CacheBytes/4, j.stamps, j.loadViews)
	j.byKey = newCache(config.CacheBytes/2, j.stamps, j.loadAt)
	j.byID = newCache(config.CacheBytes/4, j.stamps, j.loadByID)
	j.bylines = newCache(config.CacheBytes/32, j.stamps, j.loadBylines)
	return j
}

// Invalidate makes the caches drop what has changed. It must come after the commit, and before pages may include that.
func (j *Joiner) Invalidate(stale projection.Invalidations) {
	j.stamps.now.Add(1)
	if stale.Has(projection.Everything) {
		j.stamps.touchAll()
	}
	touch(j.stamps, postTopic, stale[poststore.PostsTopic]...)
	touch(j.stamps, arrivalTopic, stale[poststore.ArrivalsTopic]...)
	touch(j.stamps, relationsTopic, stale[graph.RelationsTopic]...)
	touch(j.stamps, profileTopic, stale[graph.ProfilesTopic]...)
	for _, name := range stale[poststore.KeysTopic] {
		touch(j.stamps, keyTopic, poststore.KeyNamed(name))
	}
}
