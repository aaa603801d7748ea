package ingest

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/millrace/millrace/internal/base/retry"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/graph"
	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/internal/store/sqldb"
)

// What a source deletes or hides leaves a restriction, and often an alias. If the source does not store its posts for
// good, both are temporary (poststore/temporary.go). This file marks them so, and drops them when their time is up.

const (
	// forgetPeriod is long, since a round that has anything to drop reads the whole log.
	forgetPeriod = 24 * time.Hour
	// mostDue bounds the memory of a round, and forgetStep each of its transactions.
	mostDue    = 1_000_000
	forgetStep = 2000
)

func subjectOfNotice(kind eventlog.Kind, id string) poststore.Subject {
	return poststore.Subject{ID: id, IsUser: kind.IsUserNotice()}
}

// noticeEvent returns the event for a notice that this ingest has read.
func (b *bulk) noticeEvent(kind eventlog.Kind, id string) *eventlog.Event {
	return poststore.Notice(kind, id, b.noticeIsTemporary(kind))
}

// noticeIsTemporary is false for a user if follows are taken, as those are stored for good.
func (b *bulk) noticeIsTemporary(kind eventlog.Kind) bool {
	return b.Keep != 0 && (!b.Follows || !kind.IsUserNotice())
}

// confirm is for a notice that holds already, though perhaps only for a time.
func (b *bulk) confirm(ctx context.Context, kind eventlog.Kind, id string) error {
	if b.noticeIsTemporary(kind) {
		return nil
	}
	return b.store.MakePermanent(ctx, subjectOfNotice(kind, id))
}

// RunForgetting drops the temporary restrictions and the aliases that are no longer needed, until ctx ends. It looks at
// the clock at an interval. One process must run it.
func (in *Intake) RunForgetting(ctx context.Context, log *eventlog.Log, interval time.Duration, logger *slog.Logger) {
	const intervalsAfterFailure = 60
	var last time.Time
	for wait := interval; retry.Pause(ctx, wait) == nil; {
		wait = interval
		now := in.now()
		if now.Sub(last).Abs() < forgetPeriod || !in.store.PurgedLately(ctx, now) {
			continue
		}
		more, err := in.forget(ctx, log, now)
		switch {
		case err != nil && ctx.Err() == nil:
			logger.Error("cannot drop old tombstones; trying again", "error", err)
			wait = intervalsAfterFailure * interval
		case !more:
			last = now
		}
	}
}

func (in *Intake) forget(ctx context.Context, log *eventlog.Log, now time.Time) (more bool, err error) {
	if err := in.dropExpiredAliases(ctx, now); err != nil {
		return false, err
	}
	due, err := in.store.DueRestrictions(ctx, now, mostDue)
	if err != nil {
		return false, err
	}
	inLog := map[poststore.Subject]bool{}
	noteInLog := func(subject poststore.Subject) {
		// A Bluesky record that was made again is found through the tombstone of its first id.
		uri, _, _ := strings.Cut(subject.ID, "#")
		for _, named := range [...]poststore.Subject{subject, {ID: uri}} {
			if due[named] {
				inLog[named] = true
			}
		}
	}
	var read eventlog.Position
	for some := range slices.Chunk(slices.Collect(maps.Keys(due)), forgetStep) {
		// The log is read first, since what leaves it meanwhile is in the store by then.
		read, err = poststore.EachSubjectIn(ctx, log, read, noteInLog)
		if err != nil {
			return false, err
		}
		var unneeded, needed []poststore.Subject
		for _, subject := range some {
			isNeeded := inLog[subject]
			if !isNeeded {
				isNeeded, err = in.storeNeeds(ctx, subject)
			}
			switch {
			case err != nil:
				return false, err
			case isNeeded:
				needed = append(needed, subject)
			default:
				unneeded = append(unneeded, subject)
			}
		}
		if err := in.dropRestrictions(ctx, now, unneeded, needed); err != nil {
			return false, err
		}
	}
	return len(due) >= mostDue, nil
}

// storeNeeds reports whether a subject's restriction applies to a stored post or follow, or to one of the app's own users.
func (in *Intake) storeNeeds(ctx context.Context, subject poststore.Subject) (bool, error) {
	concerns, err := in.store.Concerns(ctx, subject)
	if err != nil || concerns {
		return concerns, err
	}
	if subject.IsUser {
		profiles, err := in.users.Profiles(ctx, []string{subject.ID})
		if err != nil || len(profiles) > 0 {
			return true, err
		}
		follows, err := in.users.Counts(ctx, []string{subject.ID})
		if err != nil || follows[subject.ID] != (graph.Counts{}) {
			return true, err
		}
		owner, err := in.users.Owner(ctx, subject.ID)
		return owner != subject.ID, err
	}
	target, err := in.storedAlias(ctx, revisionAlias(subject.ID))
	if err != nil {
		return false, err
	}
	last, found, err := parseRevision(subject.ID, target)
	if err != nil || !found || last.id == subject.ID {
		return false, err
	}
	return in.store.Concerns(ctx, poststore.Subject{ID: last.id})
}

func (in *Intake) dropRestrictions(ctx context.Context, now time.Time, unneeded, needed []poststore.Subject) error {
	// The first database has the aliases, so it comes last.
	var dropped []poststore.Subject
	forget := func(tx sqldb.Tx) error {
		own, err := poststore.Forget(ctx, tx, now, unneeded, needed)
		dropped = append(dropped, own...)
		for i := 0; i < len(own) && err == nil; i++ {
			if own[i].IsUser {
				err = graph.ForgetHidden(ctx, tx, own[i].ID)
			}
		}
		return err
	}
	for _, db := range in.db.All()[1:] {
		if err := db.Maintain(ctx, forget); err != nil {
			return err
		}
	}
	return in.db.Maintain(ctx, func(tx sqldb.Tx) error {
		if err := forget(tx); err != nil {
			return err
		}
		aliases := tx.Bulk(`DELETE FROM aliases WHERE name IN (...)`, 1)
		for _, one := range dropped {
			kind := eventlog.PostHidden
			if one.IsUser {
				kind = eventlog.UserHidden
			}
			aliases.Add(ctx, []byte(subject("hidden", kind, one.ID)))
			aliases.Add(ctx, []byte(revisionAlias(one.ID)))
		}
		return aliases.Flush(ctx)
	})
}

// dropExpiredAliases drops those that no later save has.
func (in *Intake) dropExpiredAliases(ctx context.Context, now time.Time) error {
	for {
		left, err := sqldb.Column[int](ctx, in.db, `SELECT 1 FROM aliases WHERE expires_ms < $1 LIMIT 1`, now.UnixMilli())
		if err != nil || len(left) == 0 {
			return err
		}
		if err := in.db.Exec(ctx, deleteExpiredAliases, now.UnixMilli(), forgetStep); err != nil {
			return err
		}
	}
}
