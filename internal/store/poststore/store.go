package poststore

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/archive"
	"github.com/millrace/millrace/internal/store/fulltext"
	"github.com/millrace/millrace/internal/store/projection"
	"github.com/millrace/millrace/internal/store/segment"
	"github.com/millrace/millrace/internal/store/sqldb"
)

// Store reads posts, and is the projection that writes them.
type Store struct {
	*Restrictions
	stage      *projection.Stage
	db         *sqldb.DB
	index      *segment.Set
	partitions []*Partition

	// lastEdit and lastWithheld are the positions of the log's last edit, and of its last event that keeps a post or a
	// part of one from being shown. A search waits for the store only as far as those.
	lastEdit, lastWithheld atomic.Uint64
	// postsObserved counts the posts and edits in the log since the store was opened.
	postsObserved atomic.Int64
}

// Open prepares a store whose tables stage fills. Call [Store.Upgrade] before using it.
func Open(ctx context.Context, db *sqldb.DB, stage *projection.Stage, files *archive.Archive) (*Store, error) {
	restrictions, err := openRestrictions(ctx, db, stage, leastFilterWords)
	if err != nil {
		return nil, fmt.Errorf("loading tombstones: %w", err)
	}
	s := &Store{Restrictions: restrictions, stage: stage, db: db}
	restrictions.authorOf = s.AuthorOf
	s.index = segment.NewSet(db, segment.Config{
		Archive:    files,
		Version:    fulltext.Version,
		NewIndexer: func() segment.Indexer { return &indexer{restrictions: restrictions} },
	})
	for _, index := range s.index.All() {
		s.partitions = append(s.partitions, s.newPartition(index))
	}
	return s, nil
}

// Observe takes note of a frame as soon as it is durable. Frames must come in order; a repeat is ignored.
func (s *Store) Observe(f *eventlog.Frame) {
	var posts int64
	defer func() { s.postsObserved.Add(posts) }()
	s.observe(f, func(e *eventlog.Event) {
		if e.Kind.HasPost() {
			posts++
		}
		switch {
		case e.Kind == eventlog.PostEdited || e.Kind.HasPost() && e.Version > 1:
			s.lastEdit.Store(uint64(e.Position))
		case e.Kind.IsNotice() || e.Kind == Annotated:
			s.lastWithheld.Store(uint64(e.Position))
		}
	})
}

// Invalidate makes reads see what has been stored since. Every process must call it with all invalidations, before
// anything that caches posts hears of them.
func (s *Store) Invalidate(stale projection.Invalidations) {
	s.index.Refresh(stale[indexTopic], stale[blocksTopic], stale.Has(projection.Everything))
}

// Stats says how much the store holds.
func (s *Store) Stats(ctx context.Context) (segment.Stats, error) {
	snapshot, err := s.index.Snapshot(ctx)
	if err != nil {
		return segment.Stats{}, err
	}
	return snapshot.Stats(), nil
}

// Find returns what is stored now, whoever may see it. It finds no feed stub.
func (s *Store) Find(ctx context.Context, id string) (Stored, error) {
	held, err := s.MayHold(ctx, id)
	if err != nil || !held {
		return Stored{}, err
	}
	posts, err := s.Load(ctx, []string{id})
	if len(posts) == 0 || posts[0].Unstored {
		return Stored{}, err
	}
	if posts[0].Unavailable != nil {
		return Stored{}, errors.Join(fault.New(fault.Unavailable, "archive_unavailable",
			"That post is in the archive, which cannot be read now. Try again; the server's log says why."), posts[0].Unavailable)
	}
	return posts[0], nil
}

// FindHeader is Find without the body of a post that is in the archive.
func (s *Store) FindHeader(ctx context.Context, id string) (Stored, error) {
	held, err := s.MayHold(ctx, id)
	if err != nil || !held {
		return Stored{}, err
	}
	posts, err := s.loadHeads(ctx, id)
	if len(posts) == 0 || posts[0].Unstored {
		return Stored{}, err
	}
	return posts[0], nil
}

// AuthorOf returns the author of a stored post, or nothing.
func (s *Store) AuthorOf(ctx context.Context, id string) (string, error) {
	posts, err := s.loadHeads(ctx, id)
	if len(posts) == 0 {
		return "", err
	}
	return posts[0].Author, nil
}

// Headers returns the headers of those of the posts that are stored, by id. It does not read the archive.
func (s *Store) Headers(ctx context.Context, ids []string) (map[string]Header, error) {
	posts, err := s.loadHeads(ctx, ids...)
	headers := make(map[string]Header, len(posts))
	for i := range posts {
		headers[posts[i].ID] = posts[i].Header
	}
	return headers, err
}

// Latest returns a post as of everything acknowledged so far, hidden or not. It refuses one that is deleted or unknown.
func (s *Store) Latest(ctx context.Context, id string) (Stored, Restriction, error) {
	if err := s.stage.SyncAll(ctx); err != nil {
		return Stored{}, 0, err
	}
	return s.current(ctx, id)
}

func (s *Store) current(ctx context.Context, id string) (Stored, Restriction, error) {
	stored, findErr := s.Find(ctx, id)
	// After the read, so that a delete which has been acknowledged by now is obeyed, even if that failed.
	restriction, err := s.RestrictionOf(ctx, []byte(id))
	if findErr != nil && restriction&Deleted == 0 {
		return Stored{}, 0, findErr
	}
	author, authorErr := s.RestrictionOfUser(ctx, stored.Author)
	switch {
	case err != nil || authorErr != nil:
		return Stored{}, 0, errors.Join(err, authorErr)
	case (restriction|author)&Deleted != 0:
		return Stored{}, 0, errDeleted
	case stored.Version == 0:
		return Stored{}, 0, errNotFound
	}
	return stored, restriction, nil
}

var errNotFound, errDeleted = NotFound(), WasDeleted()

// NotFound is the refusal for an id that no post has.
func NotFound() error {
	return fault.New(fault.NotFound, "post_not_found",
		"There is no post with that id. Check that the id is percent-encoded in the path.")
}

// WasDeleted is the refusal for the id of a deleted post.
func WasDeleted() error {
	return fault.New(fault.Gone, "post_deleted",
		"The post with that id was deleted, which is for good. A new post needs a new id.")
}

// WasErased is the refusal for the id of an erased user.
func WasErased(user string) error {
	return fault.New(fault.Gone, "user_erased",
		"The user %.60q was erased, which is for good. A new account needs a new id.", user)
}

// Get returns a post as it may be served. It waits for its partition only if wait is set, or before it says that there is
// no such post.
func (s *Store) Get(ctx context.Context, id string, wait bool) (Stored, error) {
	stored, restriction, err := s.current(ctx, id)
	if wait || errors.Is(err, errNotFound) {
		syncErr := s.stage.For(id).SyncAll(ctx)
		stored, restriction, err = s.current(ctx, id)
		if syncErr != nil && !errors.Is(err, errDeleted) {
			return Stored{}, syncErr
		}
	}
	if err != nil {
		return Stored{}, err
	}
	switch author, err := s.RestrictionOfUser(ctx, stored.Author); {
	case err != nil:
		return Stored{}, err
	case restriction&Hidden != 0:
		return Stored{}, fault.New(fault.NotFound, "post_hidden",
			`That post is hidden. PATCH it with {"hidden":false} to show it again.`)
	case author&Hidden != 0:
		return Stored{}, fault.New(fault.NotFound, "post_hidden",
			`That post's author is hidden. PATCH the user with {"hidden":false} to show their posts again.`)
	}
	stored.Body, err = s.Redact(ctx, &stored.Header, stored.Body)
	return stored, err
}
