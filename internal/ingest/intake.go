package ingest

import (
	"context"
	"hash/maphash"
	"sync"
	"sync/atomic"
	"time"

	"github.com/millrace/millrace/internal/base/caching"
	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/feeds"
	"github.com/millrace/millrace/internal/store/graph"
	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/internal/store/projection"
	"github.com/millrace/millrace/internal/store/sqldb"
	"github.com/millrace/millrace/post"
)

// Intake takes posts in. Its methods may be called from any goroutine.
type Intake struct {
	sequencer   *eventlog.Sequencer
	db          *sqldb.DB
	stage       *projection.Stage
	store       *poststore.Store
	users       *graph.Store
	feeds       *feeds.Store
	now         func() time.Time
	packers     sync.Pool
	recentEdits caching.Cache[string, int]

	parties   *graph.Parties
	tail      logTail
	reposting [1 << 10]sync.Mutex

	readerCountries []string

	repeats, rejected atomic.Uint64
}

// Parts are what an intake writes to and reads from.
type Parts struct {
	Log       *eventlog.Log
	Sequencer *eventlog.Sequencer
	DB        *sqldb.DB
	Stage     *projection.Stage
	Posts     *poststore.Store
	Users     *graph.Store
	Feeds     *feeds.Store
	Now       func() time.Time
	// ReaderCountries are the ISO 3166 codes of all the countries that readers are in. Without any, they may be anywhere.
	ReaderCountries []string
}

// New returns an intake.
func New(p Parts) *Intake {
	in := &Intake{
		sequencer:       p.Sequencer,
		db:              p.DB,
		stage:           p.Stage,
		store:           p.Posts,
		users:           p.Users,
		feeds:           p.Feeds,
		now:             p.Now,
		readerCountries: p.ReaderCountries,
		recentEdits:     newRecentEdits(),
		parties:         graph.NewParties(p.Users),
		tail:            logTail{log: p.Log, stage: p.Stage, seed: maphash.MakeSeed()},
	}
	in.packers.New = func() any { return &packer{Intake: in} }
	return in
}

// Parties returns the intake's cache of who blocks whom, which must be given all invalidations.
func (in *Intake) Parties() *graph.Parties { return in.parties }

// Counts returns how many posts were repeats, and how many bulk lines were rejected, since the start.
func (in *Intake) Counts() (repeats, rejected uint64) { return in.repeats.Load(), in.rejected.Load() }

func invalid(err error) error { return input.Refusal("invalid_post", err) }

func idOf(ref *post.Ref) string {
	if ref == nil {
		return ""
	}
	return ref.ID
}

// Delete leaves a tombstone, even for an id that no post has yet. It is obeyed from the moment that Delete returns.
func (in *Intake) Delete(ctx context.Context, id string) error {
	restriction, err := in.store.RestrictionOf(ctx, []byte(id))
	if err != nil {
		return err
	}
	if restriction&poststore.Deleted != 0 {
		return in.store.MakePermanent(ctx, poststore.Subject{ID: id})
	}
	e := poststore.Notice(eventlog.PostDeleted, id, false)
	// A screen that resumes learns from the header whether it had the post. Without one it loads everything again, so a
	// store that cannot be read need not hold up the delete.
	lookup, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	if stored, err := in.store.FindHeader(lookup, id); err == nil && stored.Version > 0 {
		e.Header = stored.Outline().Append(nil)
	}
	_, _, err = in.sequencer.Write(ctx, in.disclosing(ctx, e))
	return err
}

// notice writes an event that has only a kind and an id.
func (in *Intake) notice(ctx context.Context, kind eventlog.Kind, id string) error {
	_, _, err := in.sequencer.Write(ctx, in.disclosing(ctx, &eventlog.Event{Kind: kind, ID: []byte(id)}))
	return err
}

// disclosing lets streams hear a notice of a post that was written while its account was private, if the account is
// public by now: they may hold a copy from a quote, a backfill or a search. What cannot be read stays undisclosed, so
// that it holds up no delete.
func (in *Intake) disclosing(ctx context.Context, notice *eventlog.Event) *eventlog.Event {
	if notice.Kind.IsUserNotice() {
		return notice
	}
	if unannounced, err := in.store.IsUnannounced(ctx, notice.ID); err != nil || !unannounced {
		return notice
	}
	author, err := in.AuthorOf(ctx, string(notice.ID))
	if err != nil || author == "" {
		return notice
	}
	restriction, err := in.store.RestrictionOfUser(ctx, author)
	notice.Disclosed = err == nil && restriction&(poststore.Protected|poststore.Deleted) == 0
	return notice
}
