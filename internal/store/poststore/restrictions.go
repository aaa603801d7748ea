package poststore

import (
	"context"
	"database/sql"
	"fmt"
	"hash/maphash"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/projection"
	"github.com/millrace/millrace/internal/store/sqldb"
)

// Restriction is a set of reasons not to show a post, or any of a user's. The values are stored.
type Restriction uint8

// The reasons. Hidden and Protected can be undone, and an erased user may return without their posts: see [UserReturned].
const (
	Deleted Restriction = 1 << iota
	Hidden
	// Private is on a followers-only post.
	Private
	// ProtectedByChoice is on a user whose account is private, and ProtectedWithOwner on each of their identities.
	ProtectedByChoice
	ProtectedWithOwner
	// unannounced is on a post that was written while its account was private. It keeps the post from nobody, so only
	// [Restrictions.IsUnannounced] and [Restrictions.KeepsFromStreams] tell of it.
	unannounced

	// Protected is either of those.
	Protected = ProtectedByChoice | ProtectedWithOwner
	// anyReason keeps a post from the public.
	anyReason = Deleted | Hidden | Private | Protected
	// Lasting are those that can never be undone, so a carried post that has one need not be kept.
	Lasting = Deleted | Private
)

// userPrefix goes before a user's id, to keep it among those of posts. No id has a control character.
const userPrefix = "\x01"

// change is the net effect of events on one post's restriction.
type change struct {
	set, clear Restriction
	at         eventlog.Position
	// If anything is set, it is either permanent or kept at least until the Unix millisecond expiresAt.
	permanent bool
	expiresAt int64
}

// then returns the net effect of c followed by next.
func (c change) then(next change) change {
	return change{
		set:       c.set&^next.clear | next.set,
		clear:     c.clear&^next.set | next.clear,
		at:        next.at,
		permanent: c.permanent || next.permanent,
		expiresAt: max(c.expiresAt, next.expiresAt),
	}
}

func changeOf(e *eventlog.Event) (id string, c change, ok bool) {
	c.at = e.Position
	switch {
	case e.Kind == eventlog.PostDeleted:
		c.set = Deleted
	case e.Kind == eventlog.UserErased:
		c.set = Deleted
		c.clear = Protected
	case e.Kind == eventlog.UserProtected:
		c.set = protectionIn(e)
	case e.Kind == eventlog.UserUnprotected:
		c.clear = protectionIn(e)
	case e.Kind == eventlog.PostHidden, e.Kind == eventlog.UserHidden:
		c.set = Hidden
	case e.Kind == eventlog.PostUnhidden, e.Kind == eventlog.UserUnhidden:
		c.clear = Hidden
	case e.Kind == Annotated:
		kind, _, _ := decodeAnnotation(e) // storing it reports the error
		c.clear = Deleted
		return userPrefix + string(e.ID), c, kind == UserReturned
	case e.Private:
		c.set = Private
	case e.Unannounced:
		c.set = unannounced
	case !e.Disclosed:
		return "", c, false
	}
	if e.Disclosed {
		c.clear |= unannounced
	}
	if c.set != 0 {
		c.permanent = !isTemporary(e)
		c.expiresAt = e.Key.UnixMilli() + restrictionGrace.Milliseconds()
	}
	if e.Kind.IsUserNotice() {
		return userPrefix + string(e.ID), c, true
	}
	return string(e.ID), c, true
}

// Restrictions answers, at the moment that a post is about to be shown, whether
// it may be. It is exact from the moment that a change is acknowledged.
//
// A filter in memory clears nearly every post at once. For the others, the
// changes that the database has yet to store are laid over its answer.
type Restrictions struct {
	filter      *filter
	annotations *annotations
	stage       *projection.Stage
	db          *sqldb.DB
	// authorOf returns the author of a stored post, or nothing.
	authorOf func(ctx context.Context, id string) (string, error)
	// anyUser is set once some user has been hidden or erased, or has gone private.
	anyUser atomic.Bool

	mu       sync.RWMutex
	observed eventlog.Position
	pending  map[string]change
	// arrivals lists pending's changes in order, to drop them once they are stored.
	arrivals []arrival
	// recent is kept only if there are several partitions.
	recent recentTombstones
}

type arrival struct {
	id string
	at eventlog.Position
}

func openRestrictions(
	ctx context.Context, db *sqldb.DB, stage *projection.Stage, filterWords int,
) (r *Restrictions, err error) {
	r = &Restrictions{filter: newFilter(filterWords), stage: stage, db: db, pending: map[string]change{}}
	if r.annotations, err = loadAnnotations(ctx, db); err != nil {
		return nil, err
	}
	stored, err := r.countStored(ctx)
	if err != nil {
		return nil, err
	}
	r.filter.table.Store(r.filter.newTable(stored))
	return r, sqldb.EachRowOfAll(ctx, db, func(rows *sql.Rows) error {
		var id sql.RawBytes
		var flags Restriction
		err := rows.Scan(&id, &flags)
		r.add(id, flags)
		return err
	}, `SELECT post_id, flags FROM restrictions WHERE flags <> 0`)
}

func (r *Restrictions) add(id []byte, reasons Restriction) {
	r.filter.add(id, reasons)
	if len(id) > 0 && id[0] == userPrefix[0] {
		r.anyUser.Store(true)
	}
}

// observe takes note of a frame, and passes its events on to also. A repeat is ignored.
func (r *Restrictions) observe(f *eventlog.Frame, also func(*eventlog.Event)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if f.End() <= r.observed {
		return
	}
	r.observed = f.End()
	r.dropStored(f.LastKey().Time())
	for e := range eventlog.Events(f) {
		also(e)
		if e.Kind == Annotated {
			if kind, value, err := decodeAnnotation(e); err == nil {
				r.annotations.set(kind, e.ID, value)
			}
		}
		if id, c, ok := changeOf(e); ok {
			r.pending[id] = r.pending[id].then(c)
			r.arrivals = append(r.arrivals, arrival{id, c.at})
			r.add([]byte(id), c.set)
		}
	}
}

// dropStored forgets the pending changes that the database now has. The time is the log's. The caller holds the lock.
func (r *Restrictions) dropStored(now time.Time) {
	stored := r.stage.Position()
	for len(r.arrivals) > 0 && r.arrivals[0].at <= stored {
		oldest := r.arrivals[0]
		r.arrivals = r.arrivals[1:]
		c := r.pending[oldest.id]
		if c.at != oldest.at {
			continue
		}
		delete(r.pending, oldest.id)
		if c.set&Deleted != 0 && len(r.db.All()) > 1 && !strings.HasPrefix(oldest.id, userPrefix) {
			r.recent.add(oldest.id, now)
		}
	}
	r.recent.trim(now)
}

// RestrictionOf returns the restriction on a post, which need not exist.
func (r *Restrictions) RestrictionOf(ctx context.Context, id []byte) (Restriction, error) {
	flags, err := r.flagsOf(ctx, id)
	return flags &^ unannounced, err
}

// IsUnannounced reports whether a post was written while its account was private, and has not been disclosed since.
func (r *Restrictions) IsUnannounced(ctx context.Context, id []byte) (bool, error) {
	flags, err := r.flagsOf(ctx, id)
	return flags&unannounced != 0, err
}

// KeepsFromStreams reports whether not even a post's id may go to a stream.
func (r *Restrictions) KeepsFromStreams(ctx context.Context, id []byte) (bool, error) {
	flags, err := r.flagsOf(ctx, id)
	return flags&(Private|unannounced) != 0, err
}

func (r *Restrictions) flagsOf(ctx context.Context, id []byte) (Restriction, error) {
	if r.filter.suspects(maphash.Bytes(r.filter.seed, id)) == 0 {
		return 0, nil
	}
	return r.lookUp(ctx, string(id))
}

// RestrictionOfUser returns the restriction on a user: Deleted if they were erased, Hidden or Protected.
func (r *Restrictions) RestrictionOfUser(ctx context.Context, user string) (Restriction, error) {
	if !r.anyUser.Load() {
		return 0, nil
	}
	var space [64]byte
	id := append(space[:0], userPrefix...)
	id = append(id, user...)
	return r.RestrictionOf(ctx, id)
}

// ofEvent returns the restrictions on an event's post and on its author together.
func (r *Restrictions) ofEvent(ctx context.Context, e *eventlog.Event) (Restriction, error) {
	own, err := r.RestrictionOf(ctx, e.ID)
	if err != nil {
		return 0, err
	}
	author, err := r.RestrictionOfUser(ctx, string(peekHeader(e.Header).author))
	// What a user wrote before they returned stays erased.
	anyReturned := r.annotations.used[UserReturned].Load()
	if anyReturned && int64(e.Key) < r.AnnotationOf(UserReturned, string(peekHeader(e.Header).author)) {
		author |= Deleted
	}
	return own | author, err
}

// Probe is a post and its author, hashed once for [Restrictions.Suspects].
type Probe [2]uint64

// Probe prepares the question whether a post may be shown.
func (r *Restrictions) Probe(id, author string) Probe {
	return Probe{maphash.String(r.filter.seed, id), maphash.String(r.filter.seed, userPrefix+author)}
}

// prefetch prepares for a question about a post.
func (r *Restrictions) prefetch(id string) { r.filter.prefetch(maphash.String(r.filter.seed, id)) }

// Suspects returns the restrictions that the post, and its author, may have. They certainly have no others.
func (r *Restrictions) Suspects(p Probe) (post, author Restriction) {
	if r.anyUser.Load() {
		author = r.filter.suspects(p[1])
	}
	return r.filter.suspects(p[0]), author
}

func (r *Restrictions) lookUp(ctx context.Context, id string) (Restriction, error) {
	// Pending first: a change leaves it only after the database has it.
	r.mu.RLock()
	c := r.pending[id]
	wasDeleted := r.recent.ids[id]
	r.mu.RUnlock()
	// Of a deleted post, all that still matters is whether it was private or unannounced, which share their bits.
	isPublic := r.filter.suspects(maphash.String(r.filter.seed, id))&Private == 0
	if isPublic && (c.set&Deleted != 0 || wasDeleted && r.db.For(id).IsDown()) {
		return c.set | Deleted, nil
	}
	stored, err := r.storedRestriction(ctx, id)
	if isPublic && wasDeleted && sqldb.IsUnavailable(err) {
		return c.set | Deleted, nil
	}
	return stored&^c.clear | c.set, err
}

// storedRestriction leaves out the changes that are not yet stored.
func (r *Restrictions) storedRestriction(ctx context.Context, id string) (stored Restriction, err error) {
	if !strings.HasPrefix(id, userPrefix) {
		return restrictionIn(ctx, r.db.For(id), id)
	}
	err = r.db.For(id).Fallback(func(db *sqldb.DB) (err error) {
		stored, err = restrictionIn(ctx, db, id)
		return err
	})
	return stored, err
}

func restrictionIn(ctx context.Context, db *sqldb.DB, id string) (stored Restriction, err error) {
	err = sqldb.EachRow(context.WithoutCancel(ctx), db, func(rows *sql.Rows) error { return rows.Scan(&stored) },
		`SELECT flags FROM restrictions WHERE post_id = $1`, id)
	if err != nil {
		return 0, fmt.Errorf("reading a tombstone: %w", err)
	}
	return stored, nil
}

// changeSet holds the net change to each restriction in one transaction.
type changeSet map[string]change

func (all changeSet) add(e *eventlog.Event) {
	if id, c, ok := changeOf(e); ok {
		all[id] = all[id].then(c)
	}
}

// homesOf returns the databases that keep a restriction. A user's posts may be in any, so all keep theirs.
func homesOf(layout sqldb.Layout, id string) sqldb.Databases {
	if strings.HasPrefix(id, userPrefix) {
		return layout.AllDatabases()
	}
	return layout.DatabaseOf(id)
}

func saveRestrictions(ctx context.Context, tx sqldb.Tx, changes changeSet) error {
	set := tx.Bulk(`INSERT INTO restrictions (post_id, flags, expires_ms) VALUES ...
		ON CONFLICT (post_id) DO UPDATE SET flags = restrictions.flags | excluded.flags,
			expires_ms = CASE WHEN restrictions.expires_ms IS NOT NULL THEN excluded.expires_ms END`, 3)
	clears := map[Restriction]*sqldb.Bulk{}
	for id, c := range changes {
		if c.expiresAt != 0 {
			set.AddTo(ctx, homesOf(tx, id), id, int64(c.set), sql.NullInt64{Int64: c.expiresAt, Valid: !c.permanent})
		}
		if c.clear == 0 {
			continue
		}
		if clears[c.clear] == nil {
			clears[c.clear] = tx.Bulk(`UPDATE restrictions SET flags = flags & $1 WHERE post_id IN (...)`, 1, int64(^c.clear))
		}
		clears[c.clear].AddTo(ctx, homesOf(tx, id), id)
	}
	return sqldb.Flush(ctx, append(slices.Collect(maps.Values(clears)), set)...)
}
