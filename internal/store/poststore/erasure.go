package poststore

import (
	"context"
	"database/sql"
	"errors"
	"maps"
	"slices"

	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/segment"
	"github.com/millrace/millrace/internal/store/sqldb"
)

func queueErasures(ctx context.Context, tx sqldb.Tx, users []string) error {
	insert := tx.Each(`INSERT INTO erasures (user_id) VALUES ($1)
		ON CONFLICT (user_id) DO UPDATE SET requests = erasures.requests + 1`, 1)
	for _, user := range users {
		insert.Add(ctx, user)
	}
	return insert.Flush(ctx)
}

// Erasing reports whether some of an erased user's words may still be stored.
func (s *Store) Erasing(ctx context.Context, user string) (bool, error) {
	found, err := sqldb.ColumnOfAll[int](ctx, s.db, `SELECT 1 FROM erasures WHERE user_id = $1`, user)
	return len(found) > 0, err
}

// Erase removes what erased users wrote in the partition, which their tombstones already keep from being served. It can be cut short
// and run again. Users are taken together, so that a segment is read, and a file rewritten, once for them all.
func (s *Partition) Erase(ctx context.Context, sequencer *eventlog.Sequencer) error {
	requests, err := s.pendingErasures(ctx)
	if err != nil || len(requests) == 0 {
		return err
	}
	// The index must show every post that was stored before a request.
	if err := s.stage.SyncStored(ctx); err != nil {
		return err
	}
	users := slices.Sorted(maps.Keys(requests))
	copies := []segment.Query{copiesUnnamed.query()}
	terms := [][]byte{{byte(copiesUnnamed)}}
	for _, user := range users {
		if err := s.deletePostsOf(ctx, s.index, user, sequencer); err != nil {
			return err
		}
		copies = append(copies, segment.Term(carrierFeed(user).term()))
		terms = append(terms, UserFeed(user).term(), carrierFeed(user).term())
	}

	// Whatever the archive does, the text goes from the database now. A file that cannot be read keeps only those
	// users waiting whose text it holds.
	rebuildErr := s.rebuildAll(ctx)
	var readErr error
	err = s.stripCopies(ctx, segment.Or(copies...), true, func(unreadable *Stored) {
		readErr = unreadable.Unavailable
		for _, user := range unreadable.Carried {
			delete(requests, user)
		}
	})
	if err != nil {
		return err
	}
	if err := s.index.PurgeTerms(ctx, terms); err != nil {
		return err
	}
	waiting, rewriteErr := s.index.RewriteFilesOf(ctx, users)
	for _, user := range waiting {
		delete(requests, user)
	}
	if err := s.scrub(ctx); err != nil {
		return err
	}
	return errors.Join(rebuildErr, readErr, rewriteErr, s.finishErasures(ctx, requests))
}

// pendingErasures returns how often each waiting user's erasure has been asked for.
func (s *Partition) pendingErasures(ctx context.Context) (map[string]int64, error) {
	requests := map[string]int64{}
	err := sqldb.EachRow(ctx, s.db, func(rows *sql.Rows) error {
		var user string
		var count int64
		err := rows.Scan(&user, &count)
		requests[user] = count
		return err
	}, `SELECT user_id, requests FROM erasures`)
	return requests, err
}

// finishErasures leaves a user waiting whose erasure was asked for again meanwhile, since they may have posted between.
func (s *Partition) finishErasures(ctx context.Context, requests map[string]int64) error {
	return s.db.Transact(ctx, func(tx sqldb.Tx) error {
		done := tx.Each(`DELETE FROM erasures WHERE user_id = $1 AND requests = $2`, 2)
		for user, count := range requests {
			done.Add(ctx, user, count)
		}
		return done.Flush(ctx)
	})
}

// rebuild brings some documents' terms up to date, and reports whether any needed that.
func (s *Partition) rebuild(ctx context.Context) (worked bool, err error) {
	worked, err = s.index.Rebuild(ctx)
	if worked {
		s.rebuilt.Store(true)
	}
	return worked, err
}

// rebuildAll brings every segment's terms up to date.
func (s *Partition) rebuildAll(ctx context.Context) error {
	for {
		worked, err := s.rebuild(ctx)
		if err != nil || !worked {
			return err
		}
	}
}

// Revive lets an erased user post again. Each of their stored posts first gets a tombstone of its own, so it need not
// wait for the rest of the erasure.
func (s *Store) Revive(ctx context.Context, user string, sequencer *eventlog.Sequencer) error {
	if err := s.stage.SyncAll(ctx); err != nil {
		return err
	}
	if err := s.deletePostsOf(ctx, s.index, user, sequencer); err != nil {
		return err
	}
	position, _, err := sequencer.Write(ctx, AnnotationEvent(UserReturned, user, 0))
	if err != nil {
		return err
	}
	return s.stage.Sync(ctx, position)
}

// deletePostsOf goes through the log, so that each post gets its tombstone and streams hear of it.
func (s *Store) deletePostsOf(ctx context.Context, from indexReader, user string, sequencer *eventlog.Sequencer) error {
	var last eventlog.Position
	err := eachPost(ctx, from, segment.Term(UserFeed(user).term()), allTime, func(posts []Stored) error {
		// After the read, since the posts may be new ones by a user who has returned.
		restriction, err := s.RestrictionOfUser(ctx, user)
		if err != nil || restriction&Deleted == 0 {
			return err
		}
		var batch eventlog.Batch
		storedForGood := false
		for i := range posts {
			batch.Add(Notice(eventlog.PostDeleted, posts[i].ID, posts[i].ExpiresAt != 0))
			storedForGood = storedForGood || posts[i].ExpiresAt == 0
		}
		if storedForGood {
			if err := s.MakePermanent(ctx, Subject{ID: user, IsUser: true}); err != nil {
				return err
			}
		}
		err = sequencer.WriteBatch(ctx, &batch)
		if err == nil {
			last = batch.Position()
		}
		return err
	})
	if err != nil {
		return err
	}
	return s.stage.Sync(ctx, last)
}
