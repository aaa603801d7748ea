package poststore

import (
	"context"
	"database/sql"
	"errors"
	"fmt"

	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/store/archive"
	"github.com/millrace/millrace/internal/store/projection"
	"github.com/millrace/millrace/internal/store/sqldb"
)

// Store reads posts, and is the projection that writes them.
type Store struct {
	*Restrictions
	stage   *projection.Stage
	db      *sqldb.DB
	archive *archive.Archive

	// changes are those of the latest Apply.
	changes Changes
}

// Open prepares a store whose tables stage fills.
func Open(ctx context.Context, db *sqldb.DB, stage *projection.Stage, files *archive.Archive) (*Store, error) {
	restrictions, err := openRestrictions(ctx, db, stage)
	if err != nil {
		return nil, fmt.Errorf("loading tombstones: %w", err)
	}
	s := &Store{Restrictions: restrictions, stage: stage, db: db, archive: files}
	restrictions.authorOf = s.AuthorOf
	return s, nil
}

// Find returns what is stored now, whoever may see it.
func (s *Store) Find(ctx context.Context, id string) (Stored, error) {
	stored, err := s.readRow(ctx, id)
	if err != nil {
		return Stored{}, fmt.Errorf("reading a post: %w", err)
	}
	if s.fetch(ctx, &stored); stored.Unavailable != nil {
		return Stored{}, errors.Join(fault.New(fault.Unavailable, "archive_unavailable",
			"That post is in the archive, which cannot be read now. Try again; the server's log says why."), stored.Unavailable)
	}
	return stored, nil
}

func (s *Store) readRow(ctx context.Context, id string) (stored Stored, err error) {
	// A context that can end costs two goroutines a query, which is more than this query does.
	err = sqldb.EachRow(context.WithoutCancel(ctx), s.db.For(id), func(rows *sql.Rows) (err error) {
		stored, err = scanStored(rows)
		return err
	}, selectPosts+`p.id = $1`, id)
	return stored, err
}

// AuthorOf returns the author of a stored post, or nothing.
func (s *Store) AuthorOf(ctx context.Context, id string) (string, error) {
	headers, err := sqldb.Column[[]byte](ctx, s.db.For(id), `SELECT header FROM posts WHERE id = $1`, id)
	if err != nil || len(headers) == 0 {
		return "", err
	}
	return string(authorIn(headers[0])), nil
}

// Headers returns the headers of those of the posts that are stored, by id. It reads no body.
func (s *Store) Headers(ctx context.Context, ids []string) (map[string]Header, error) {
	headers := map[string]Header{}
	err := sqldb.EachByShard(ctx, s.db, func(rows *sql.Rows) (err error) {
		var id string
		var packed sql.RawBytes
		if err := rows.Scan(&id, &packed); err != nil {
			return err
		}
		headers[id], err = decodeHeader(packed)
		return err
	}, `SELECT id, header FROM posts WHERE id IN (...)`, ids)
	if err != nil {
		return nil, fmt.Errorf("reading posts: %w", err)
	}
	return headers, nil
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
	author, authorErr := s.OfUser(ctx, stored.Author)
	switch {
	case err != nil || authorErr != nil:
		return Stored{}, 0, errors.Join(err, authorErr)
	case (restriction|author)&Deleted != 0:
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

// WasErased is the refusal for the id of an erased user.
func WasErased(user string) error {
	return fault.New(fault.Gone, "user_erased", "The user %.60q was erased, which is for good. A new account needs a new id.", user)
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
	switch author, err := s.OfUser(ctx, stored.Author); {
	case err != nil:
		return Stored{}, err
	case restriction&Hidden != 0:
		return Stored{}, fault.New(fault.NotFound, "post_hidden", `That post is hidden. PATCH it with {"hidden":false} to show it again.`)
	case author != 0:
		return Stored{}, fault.New(fault.NotFound, "post_hidden", `That post's author is hidden. PATCH the user with {"hidden":false} to show their posts again.`)
	}
	stored.Body, err = s.Redact(ctx, &stored.Header, stored.Body)
	return stored, err
}
