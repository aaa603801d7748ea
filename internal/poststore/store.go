// Package poststore keeps the latest version of each post, and knows which
// posts may not be shown.
package poststore

import (
	"context"
	"database/sql"
	"errors"
	"fmt"

	"github.com/millrace/millrace/internal/database"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/fault"
)

// Store reads posts, and is the projection that writes them.
type Store struct {
	*Restrictions
	stage *database.Stage
	db    *database.DB
	byID  *sql.Stmt
}

// Open prepares a store whose tables stage fills.
func Open(ctx context.Context, db *database.DB, stage *database.Stage) (*Store, error) {
	restrictions, err := openRestrictions(ctx, db, stage)
	if err != nil {
		return nil, fmt.Errorf("loading tombstones: %w", err)
	}
	byID, err := db.Reader.PrepareContext(ctx, `SELECT version, body FROM posts WHERE id = $1`)
	if err != nil {
		return nil, fmt.Errorf("preparing the post store: %w", err)
	}
	return &Store{Restrictions: restrictions, stage: stage, db: db, byID: byID}, nil
}

// Stored is a post in the native format. Its Version is zero if there is none.
type Stored struct {
	Version int
	Body    []byte
}

// Find returns what the tables hold now, whoever may see it.
func (s *Store) Find(ctx context.Context, id string) (stored Stored, err error) {
	// A context that can end costs two goroutines a query, which is more than this query does.
	err = s.byID.QueryRowContext(context.WithoutCancel(ctx), id).Scan(&stored.Version, &stored.Body)
	if err != nil && !errors.Is(err, sql.ErrNoRows) {
		return stored, fmt.Errorf("reading a post: %w", err)
	}
	return stored, nil
}

// Latest returns a post as of everything acknowledged so far, hidden or not. It refuses one that is deleted or unknown.
func (s *Store) Latest(ctx context.Context, id string) (Stored, Restriction, error) {
	if err := s.stage.SyncAll(ctx); err != nil {
		return Stored{}, 0, err
	}
	return s.current(ctx, id)
}

func (s *Store) current(ctx context.Context, id string) (Stored, Restriction, error) {
	stored, err := s.Find(ctx, id)
	if err != nil {
		return Stored{}, 0, err
	}
	// After the read, so that a delete which has been acknowledged by now is obeyed.
	restriction, err := s.Of(ctx, []byte(id))
	switch {
	case err != nil:
		return Stored{}, 0, err
	case restriction&Deleted != 0:
		return Stored{}, 0, WasDeleted()
	case stored.Version == 0:
		return Stored{}, 0, errNotFound
	}
	return stored, restriction, nil
}

var errNotFound = NotFound()

// NotFound is the refusal for an id that no post has.
func NotFound() error {
	return fault.New(fault.NotFound, "post_not_found", "There is no post with that id. Check that the id is percent-encoded in the path.")
}

// WasDeleted is the refusal for the id of a deleted post.
func WasDeleted() error {
	return fault.New(fault.Gone, "post_deleted", "The post with that id was deleted, which is for good. A new post needs a new id.")
}

// Get returns a post as it may be served. It waits for the store only if wait is set, or before it says that there is no such post.
func (s *Store) Get(ctx context.Context, id string, wait bool) (Stored, error) {
	stored, restriction, err := s.current(ctx, id)
	if wait || errors.Is(err, errNotFound) {
		stored, restriction, err = s.Latest(ctx, id)
	}
	if err != nil {
		return Stored{}, err
	}
	if restriction&Hidden != 0 {
		return Stored{}, fault.New(fault.NotFound, "post_hidden", `That post is hidden. PATCH it with {"hidden":false} to show it again.`)
	}
	stored.Body, err = s.Redact(ctx, stored.Body)
	return stored, err
}

// Apply implements database.Projection. Versions only rise and deletes are for
// good, so the kinds of change can be written in bulk, one after another.
func (s *Store) Apply(ctx context.Context, tx database.Tx, frames []*eventlog.Frame) error {
	for _, f := range frames {
		s.Observe(f) // already done, unless these frames are from before a restart
	}
	insert := tx.Bulk(`INSERT INTO posts (post_key, id, version, body) VALUES ... ON CONFLICT (id) DO NOTHING`, 4)
	remove := tx.Bulk(`DELETE FROM posts WHERE id IN (...)`, 1)
	edits := map[string]eventlog.Event{}
	var deleted []string
	var marks []byte
	for e := range eventlog.Events(frames...) {
		if e.Kind == eventlog.PostDeleted {
			deleted = append(deleted, string(e.ID))
		}
		if !e.Kind.HasPost() {
			continue
		}
		mark := eventlog.MarkOf(e)
		marks = append(marks, mark[:]...)
		switch restriction, err := s.Of(ctx, e.ID); {
		case err != nil:
			return err
		case restriction&Deleted != 0:
		case e.Version == 1:
			insert.Add(ctx, int64(e.Key), string(e.ID), int64(1), e.Body)
		case e.Version > edits[string(e.ID)].Version:
			edits[string(e.ID)] = *e
		}
	}
	if err := insert.Flush(ctx); err != nil {
		return err
	}
	update := tx.Bulk(`INSERT INTO posts (post_key, id, version, body) VALUES ...
		ON CONFLICT (id) DO UPDATE SET version = excluded.version, body = excluded.body WHERE posts.version < excluded.version`, 4)
	for id, e := range edits {
		update.Add(ctx, int64(e.Key), id, int64(e.Version), e.Body)
	}
	for _, id := range deleted {
		remove.Add(ctx, id)
	}
	if err := errors.Join(update.Flush(ctx), remove.Flush(ctx)); err != nil {
		return err
	}
	if err := saveRestrictions(ctx, tx, frames); err != nil {
		return err
	}
	return saveMarks(ctx, tx, marks)
}
