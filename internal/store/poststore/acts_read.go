package poststore

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/segment"
)

// MayHaveActs is false only if a post has no act and no stub under it. It reads only memory.
func (s *Store) MayHaveActs(ctx context.Context, id string) (kinds [ActKinds]bool, err error) {
	snapshot, err := s.index.Snapshot(ctx)
	if err != nil {
		return kinds, err
	}
	var space [16]byte
	for kind := range kinds {
		kinds[kind] = snapshot.MayHave(appendActTerm(space[:0], firstActFeed+FeedKind(kind), id))
	}
	return kinds, nil
}

// ActQuery asks how many acts there are in an [ActFeed].
type ActQuery struct {
	Feed Feed
	// Audience are named feeds. A followers-only act counts if it names them all, and there are any.
	Audience []string
	// Doubted are the authors whose acts the caller will decide on.
	Doubted []string
	// Decided, if set, spares the reading of an act whose key the caller knows.
	Decided func(eventlog.SortKey) (counts, decided bool)
}

// CountActs returns how many acts certainly count, from postings alone, and the others that may, without their
// bodies if those are in the archive.
func (s *Store) CountActs(ctx context.Context, query ActQuery) (certain int, unsure []Stored, err error) {
	acts := segment.And(segment.Term(query.Feed.term()), segment.Not(notAPost.query()))
	open := segment.Not(isPrivate.query())
	if len(query.Audience) > 0 {
		named := make([]segment.Query, len(query.Audience))
		for i, name := range query.Audience {
			named[i] = segment.Term(NamedFeed(name).term())
		}
		open = segment.Or(open, segment.And(named...))
	}
	err = s.index.Read(ctx, func(snapshot *segment.Snapshot) error {
		doubt, err := doubtAbout(ctx, snapshot, acts, query.Doubted)
		if err != nil {
			return err
		}
		certain, err = snapshot.Total(ctx, segment.And(acts, open, segment.Not(doubt)), allTime)
		if err != nil {
			return err
		}
		hits, err := snapshot.Scan(segment.And(acts, doubt), allTime).Next(ctx, nil, math.MaxInt)
		if err != nil {
			return err
		}
		if query.Decided != nil {
			hits = slices.DeleteFunc(hits, func(hit segment.Hit) bool {
				counts, decided := query.Decided(hit.Key)
				if decided && counts {
					certain++
				}
				return decided
			})
		}
		unsure, err = readPosts(ctx, snapshot, hits)
		return err
	})
	if err != nil {
		return 0, nil, fmt.Errorf("counting replies, reposts and quotes: %w", err)
	}
	return certain, unsure, nil
}

// doubtAbout returns a query for the acts that must be read. That is all of them if they are fewer than the authors
// that it would otherwise have to look up.
func doubtAbout(ctx context.Context, s *segment.Snapshot, acts segment.Query, authors []string) (segment.Query, error) {
	if len(authors) == 0 {
		return segment.Suspect(), nil
	}
	total, err := s.Total(ctx, acts, allTime)
	if err != nil || total <= len(authors) {
		return segment.And(), err
	}
	return segment.Or(segment.Suspect(), byAuthors(authors)), nil
}

func byAuthors(authors []string) segment.Query {
	feeds := make([]Feed, len(authors))
	for i, author := range authors {
		feeds[i] = UserFeed(author)
	}
	return inFeeds(feeds)
}

// CountStored returns how many posts and reposts each of some authors has, from postings alone. It leaves out those
// that are followers-only, and takes no account of hiding.
func (s *Store) CountStored(ctx context.Context, authors []string) (map[string]int, error) {
	counts := make(map[string]int, len(authors))
	err := s.index.Read(ctx, func(snapshot *segment.Snapshot) (err error) {
		for _, author := range authors {
			q := segment.And(segment.Term(UserFeed(author).term()), searchable(false))
			if counts[author], err = snapshot.Total(ctx, q, allTime); err != nil {
				return fmt.Errorf("counting posts: %w", err)
			}
		}
		return nil
	})
	return counts, err
}

// RepostsBy returns the reposts of a post by some authors, hidden or not, oldest first.
func (s *Store) RepostsBy(ctx context.Context, id string, authors []string) (reposts []Stored, err error) {
	term := ActFeed(Repost, id).term()
	err = s.index.Read(ctx, func(snapshot *segment.Snapshot) (err error) {
		if snapshot.MayHave(term) {
			scan := snapshot.Scan(segment.And(segment.Term(term), byAuthors(authors)), allTime)
			reposts, err = nextPosts(ctx, snapshot, scan, math.MaxInt)
		}
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("reading reposts: %w", err)
	}
	return reposts, nil
}

// PostsAt returns the posts that have some keys as their own, whoever may see them. Unlike [Store.LoadAt], it gives
// reposts themselves.
func (s *Store) PostsAt(ctx context.Context, keys []eventlog.SortKey) (posts []Stored, err error) {
	err = s.index.Read(ctx, func(snapshot *segment.Snapshot) (err error) {
		if posts, err = recordsAt(ctx, snapshot, keys, postRecord); err != nil {
			return err
		}
		return s.fetchAll(ctx, posts)
	})
	if err != nil {
		return nil, fmt.Errorf("reading posts: %w", err)
	}
	return posts, nil
}

// HeadsAt is PostsAt without the bodies that are in the archive.
func (s *Store) HeadsAt(ctx context.Context, keys []eventlog.SortKey) ([]Stored, error) {
	return s.readAt(ctx, keys, postRecord)
}

// Heads is [Store.Load] without the bodies that are in the archive.
func (s *Store) Heads(ctx context.Context, ids []string) ([]Stored, error) {
	return s.loadHeads(ctx, ids...)
}

// StubsAt returns the stubs that deleted replies have left at some keys. A stub has only its id, key and parent.
func (s *Store) StubsAt(ctx context.Context, keys []eventlog.SortKey) ([]Stored, error) {
	return s.readAt(ctx, keys, stubRecord)
}

func (s *Store) readAt(ctx context.Context, keys []eventlog.SortKey, kind recordKind) (found []Stored, err error) {
	err = s.index.Read(ctx, func(snapshot *segment.Snapshot) (err error) {
		found, err = recordsAt(ctx, snapshot, keys, kind)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("reading posts: %w", err)
	}
	return found, nil
}

func recordsAt(ctx context.Context, s *segment.Snapshot, keys []eventlog.SortKey, kind recordKind) ([]Stored, error) {
	records, err := readAt(ctx, s, keys)
	var found []Stored
	for i := range records {
		if records[i].kind == kind {
			found = append(found, records[i].Stored)
		}
	}
	return found, err
}

// ParentOfDeleted returns the post that a deleted reply answered, or nothing.
func (s *Store) ParentOfDeleted(ctx context.Context, id string) (parent string, err error) {
	term := termOfID(attachedTo, id)
	err = s.index.For(id).Read(ctx, func(snapshot *segment.Snapshot) error {
		hits, err := snapshot.Lookup(ctx, term[:], sameHash)
		if err != nil {
			return err
		}
		records, err := readRecords(ctx, snapshot, hits)
		if i := slices.IndexFunc(records, func(r record) bool { return r.kind == stubRecord && r.ID == id }); i >= 0 {
			parent = records[i].Targets[Reply].ID
		}
		return err
	})
	if err != nil {
		return "", fmt.Errorf("reading a deleted reply: %w", err)
	}
	return parent, nil
}

// SuspectKeys returns the first count keys in a span of the posts that may be hidden. Every hidden post is among them.
func (s *Store) SuspectKeys(ctx context.Context, span eventlog.Span, count int) (keys []eventlog.SortKey, err error) {
	q := segment.And(segment.Or(segment.Suspect(), segment.Outdated()), segment.Not(notAPost.query()))
	err = s.index.Read(ctx, func(snapshot *segment.Snapshot) error {
		hits, err := snapshot.Scan(q, span).Next(ctx, nil, count)
		keys = make([]eventlog.SortKey, len(hits))
		for i, hit := range hits {
			keys[i] = hit.Key
		}
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("finding hidden posts: %w", err)
	}
	return keys, nil
}
