package spotlight

import (
	"context"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/millrace/millrace/internal/base/caching"
	"github.com/millrace/millrace/internal/base/notify"
	"github.com/millrace/millrace/internal/store/graph"
	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/internal/store/sqldb"
)

// Parts are the spotlight's dependencies.
type Parts struct {
	DB           *sqldb.DB
	Users        *graph.Store
	Restrictions *poststore.Restrictions
	// Room returns an error if the disk is too full for more data.
	Room func() error
	// Published is called after a change that has put webhook events in the outbox.
	Published func()
	// Announce tells any other processes of a change.
	Announce Announcer
	Now      func() time.Time
	Logger   *slog.Logger
}

// Spotlight is the whole service. Its methods may be called from any goroutine.
type Spotlight struct {
	parts Parts
	locks *localLocks
	// wakePacer is notified when something may be due before the pacer's next look.
	wakePacer notify.Notifier

	settings atomic.Pointer[Settings]
	// caches has one for each country, by the number of its lock.
	caches  [firstStranger + 1]countryCache
	viewers caching.Cache[string, *viewer]
	views   viewCounts
}

// Open loads the settings. Blocks are loaded as they are first needed.
func Open(ctx context.Context, parts Parts) (*Spotlight, error) {
	s := &Spotlight{
		parts:     parts,
		locks:     newLocalLocks(parts.DB),
		wakePacer: notify.NewNotifier(),
		viewers:   newViewerCache(),
	}
	settings, err := loadSettings(ctx, parts.DB)
	if err != nil {
		return nil, fmt.Errorf("loading the spotlight's settings: %w", err)
	}
	s.settings.Store(settings)
	return s, nil
}
