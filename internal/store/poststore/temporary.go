package poststore

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/millrace/millrace/internal/codec/native"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/segment"
	"github.com/millrace/millrace/internal/store/sqldb"
	"github.com/millrace/millrace/post"
)

// A firehose deletes and hides for ever, so its restrictions cannot all be kept. Those of a source that does not store
// its posts for good are temporary: after a grace they are dropped, unless the log or the store still has anything
// that they apply to. Any other restriction on the same post or user makes the row permanent.

const (
	// restrictionGrace is the least time for which a restriction is kept. It covers a source that sends events again, and
	// is longer than it takes to purge the copies of a deleted post.
	restrictionGrace = 30 * 24 * time.Hour
	// recheckPeriod is how long a restriction that is still needed is kept before it is looked at again.
	recheckPeriod = 7 * 24 * time.Hour
	// temporaryNotice is the whole body of a notice whose restriction is temporary.
	temporaryNotice = 1
)

// Subject is a post or a user.
type Subject struct {
	ID     string
	IsUser bool
}

func (s Subject) key() string {
	if s.IsUser {
		return userPrefix + s.ID
	}
	return s.ID
}

func subjectOfKey(key string) (s Subject) {
	s.ID, s.IsUser = strings.CutPrefix(key, userPrefix)
	return s
}

// Notice returns an event that deletes, erases, hides or unhides.
func Notice(kind eventlog.Kind, id string, temporary bool) *eventlog.Event {
	e := &eventlog.Event{Kind: kind, ID: []byte(id)}
	if temporary {
		e.Body = []byte{temporaryNotice}
	}
	return e
}

// isTemporary reports whether the restriction that an event sets is.
func isTemporary(e *eventlog.Event) bool {
	if !e.Kind.HasPost() {
		return len(e.Body) == 1 && e.Body[0] == temporaryNotice
	}
	header, _ := DecodeHeader(e.Header) // storing it reports the error
	return header.Unstored || header.ExpiresAt != 0
}

// MakePermanent keeps the restriction on a subject for good. It is for a caller who would write a notice, and finds that
// it holds already.
func (r *Restrictions) MakePermanent(ctx context.Context, subject Subject) error {
	key := subject.key()
	r.mu.RLock()
	c := r.pending[key]
	r.mu.RUnlock()
	if c.permanent {
		return nil
	}
	for number := range homesOf(r.db, key).Numbers() {
		if err := makePermanentIn(ctx, r.db.All()[number], key); err != nil {
			return err
		}
	}
	return nil
}

func makePermanentIn(ctx context.Context, db *sqldb.DB, key string) error {
	already, err := sqldb.Column[int](ctx, db, `SELECT 1 FROM restrictions WHERE post_id = $1 AND expires_ms IS NULL`, key)
	if err != nil || len(already) > 0 {
		return err
	}
	// A change that is still pending finds the row, and adds its flags.
	return db.Exec(ctx, `INSERT INTO restrictions (post_id, flags) VALUES ($1, 0)
		ON CONFLICT (post_id) DO UPDATE SET expires_ms = NULL`, key)
}

// keepTombstones makes those of some posts permanent. A post that was stored for good is deleted for good, whichever
// source says so. Only the store can tell, since the post may still have been on its way when the notice was read.
func keepTombstones(ctx context.Context, tx sqldb.Tx, ids []string) error {
	keep := tx.Bulk(`UPDATE restrictions SET expires_ms = NULL WHERE post_id IN (...)`, 1)
	for _, id := range ids {
		keep.AddTo(ctx, tx.DatabaseOf(id), id)
	}
	return keep.Flush(ctx)
}

// PurgedLately is false while purges are behind. No restriction may then be dropped, since the copies of a deleted post
// may be waiting for one.
func (s *Store) PurgedLately(ctx context.Context, now time.Time) bool {
	purged, err := sqldb.ColumnOfAll[int64](ctx, s.db, `SELECT archive_ms FROM purges`)
	return err == nil && now.Sub(time.UnixMilli(slices.Min(purged))) < restrictionGrace
}

// DueRestrictions returns up to most subjects from each database whose grace is over.
func (s *Store) DueRestrictions(ctx context.Context, now time.Time, most int) (map[Subject]bool, error) {
	due := map[Subject]bool{}
	err := sqldb.EachRowOfAll(ctx, s.db, func(rows *sql.Rows) error {
		var key string
		err := rows.Scan(&key)
		due[subjectOfKey(key)] = true
		return err
	}, `SELECT post_id FROM restrictions WHERE expires_ms < $1 ORDER BY expires_ms LIMIT $2`, now.UnixMilli(), most)
	return due, err
}

// EachSubjectIn passes on every post and user that a replay of the log after a position depends on, and returns the
// position that it got to.
func EachSubjectIn(
	ctx context.Context, log *eventlog.Log, after eventlog.Position, each func(Subject),
) (eventlog.Position, error) {
	var decoder native.Decoder
	for head := log.Head(); max(after, log.Floor()) < head && ctx.Err() == nil; {
		f, err := log.After(ctx, max(after, log.Floor()))
		if errors.Is(err, eventlog.ErrPurged) {
			continue
		}
		if err != nil {
			return 0, err
		}
		for e := range eventlog.Events(f) {
			if err := eachSubjectOf(e, &decoder, each); err != nil {
				return 0, err
			}
		}
		after = f.End()
	}
	return after, ctx.Err()
}

func eachSubjectOf(e *eventlog.Event, decoder *native.Decoder, each func(Subject)) error {
	if e.Kind.IsNotice() {
		each(Subject{string(e.ID), e.Kind.IsUserNotice()})
	}
	if len(e.Header) == 0 {
		return nil
	}
	each(Subject{ID: string(e.ID)})
	each(Subject{string(peekHeader(e.Header).author), true})
	if !e.Carries && !isOldRepost(e.Header) {
		return nil
	}
	var p post.Post
	if err := decoder.DecodeStored(e.Body, &p); err != nil {
		return fmt.Errorf("reading a post in the log: %w", err)
	}
	for _, inner := range append(Carried(&p), &p) {
		each(Subject{ID: inner.ID})
		each(Subject{inner.Author.ID, true})
		if inner.RepostOf != nil {
			each(Subject{ID: inner.RepostOf.ID})
		}
	}
	return nil
}

// Concerns reports whether any stored post is the subject or by it, or carries it or stands for it.
func (s *Store) Concerns(ctx context.Context, subject Subject) (found bool, err error) {
	terms := [][]byte{UserFeed(subject.ID).term(), carrierFeed(subject.ID).term()}
	if !subject.IsUser {
		terms = nil
		for _, kind := range []termKind{isOriginal, isRepost, sharesPost, carriesPost} {
			term := termOfID(kind, subject.ID)
			terms = append(terms, term[:])
		}
	}
	err = s.index.Read(ctx, func(snapshot *segment.Snapshot) error {
		for _, term := range terms {
			hits, err := snapshot.Lookup(ctx, term, 0)
			found = len(hits) > 0
			if err != nil || found {
				return err
			}
		}
		return nil
	})
	return found, err
}

// Forget drops, in one partition, the restrictions of the subjects that are unneeded and still due, and returns those subjects. It puts
// off the ones that are needed.
func Forget(ctx context.Context, tx sqldb.Tx, now time.Time, unneeded, needed []Subject) (dropped []Subject, err error) {
	putOff := tx.Bulk(`UPDATE restrictions SET expires_ms = $1 WHERE expires_ms < $2 AND post_id IN (...)`, 1,
		now.Add(recheckPeriod).UnixMilli(), now.UnixMilli())
	for _, subject := range needed {
		putOff.AddTo(ctx, homesOf(tx, subject.key()), subject.key())
	}
	if err := putOff.Flush(ctx); err != nil {
		return nil, err
	}
	keys := make([]string, len(unneeded))
	for i, subject := range unneeded {
		keys[i] = subject.key()
	}
	err = sqldb.EachIn(ctx, tx, func(rows *sql.Rows) error {
		var key string
		err := rows.Scan(&key)
		dropped = append(dropped, subjectOfKey(key))
		return err
	}, `DELETE FROM restrictions WHERE expires_ms < $1 AND post_id IN (...) RETURNING post_id`, keys, now.UnixMilli())
	return dropped, err
}
