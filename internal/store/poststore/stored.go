package poststore

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/millrace/millrace/internal/base/panics"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/segment"
)

// Stored is a post as the store has it. Its Version is zero if there is none.
type Stored struct {
	ID      string
	Key     eventlog.SortKey
	Version int
	Header
	// Body is the post in the native format, unless Unavailable says why the archive could not give it. Its bytes are
	// shared with a cache, and must not be changed.
	Body        []byte
	Unavailable error

	hit      segment.Hit
	archived segment.ArchivedBody
}

// Archived reports whether the body came from the archive.
func (s *Stored) Archived() bool { return s.archived.File != "" }

const (
	// archiveReads is how many blocks one load fetches at once.
	archiveReads = 16
	// archivePatience bounds one load from an archive that hangs.
	archivePatience = 5 * time.Second
	// sameHash is more posts than have ever had ids that differ only in letter case, or by chance not in their hash.
	sameHash = 1 << 20
)

// findAll returns those of the posts that a snapshot has, without the bodies that are in the archive.
func findAll(ctx context.Context, s *segment.Snapshot, ids []string) (posts []Stored, err error) {
	var hits []segment.Hit
	var wanted []string
	for _, id := range ids {
		term := termOfID(isOriginal, id)
		for _, term := range [...]idTerm{term, term.as(isRepost)} {
			found, err := s.Lookup(ctx, term[:], sameHash)
			if err != nil {
				return nil, err
			}
			hits = append(hits, found...)
			wanted = append(wanted, slices.Repeat([]string{id}, len(found))...)
		}
	}
	records, err := readRecords(ctx, s, hits)
	for i := range records {
		if records[i].ID == wanted[i] {
			posts = append(posts, records[i].Stored)
		}
	}
	return posts, err
}

// loadHeads is Load without the bodies that are in the archive.
func (s *Store) loadHeads(ctx context.Context, ids ...string) ([]Stored, error) {
	posts, err := segment.Gather(ctx, s.index, ids, func(snapshot *segment.Snapshot, own []string) ([]Stored, error) {
		return findAll(ctx, snapshot, own)
	})
	if err != nil {
		return nil, fmt.Errorf("reading posts: %w", err)
	}
	return posts, nil
}

// Load returns those of the posts that are stored, whoever may see them, in no order.
func (s *Store) Load(ctx context.Context, ids []string) ([]Stored, error) {
	posts, err := segment.Gather(ctx, s.index, ids, func(snapshot *segment.Snapshot, own []string) ([]Stored, error) {
		posts, err := findAll(ctx, snapshot, own)
		if err != nil {
			return nil, err
		}
		return posts, s.fetchAll(ctx, posts)
	})
	if err != nil {
		return nil, fmt.Errorf("reading posts: %w", err)
	}
	return posts, nil
}

// LoadAt is Load by key. For the key of a repost or a filing it gives only the id of the post that it stands for.
func (s *Store) LoadAt(
	ctx context.Context, keys []eventlog.SortKey,
) (posts []Stored, standIns map[eventlog.SortKey]string, err error) {
	err = s.index.Read(ctx, func(snapshot *segment.Snapshot) error {
		records, err := readAt(ctx, snapshot, keys)
		if err != nil {
			return err
		}
		posts = nil
		standIns = map[eventlog.SortKey]string{}
		for i := range records {
			if r := &records[i]; r.isShare() {
				standIns[r.Key] = r.standsFor()
			} else if r.kind == postRecord {
				posts = append(posts, r.Stored)
			}
		}
		return s.fetchAll(ctx, posts)
	})
	if err != nil {
		return nil, nil, fmt.Errorf("reading posts: %w", err)
	}
	return posts, standIns, nil
}

// readAt returns the records of [hitsAt] for each of some keys, in their order. A key may be in any partition.
func readAt(ctx context.Context, s *segment.Snapshot, keys []eventlog.SortKey) ([]record, error) {
	records, err := segment.Collect(s, func(part *segment.Snapshot) ([]record, error) {
		var hits []segment.Hit
		for _, key := range keys {
			found, err := hitsAt(ctx, part, key)
			if err != nil {
				return nil, err
			}
			hits = append(hits, found...)
		}
		return readRecords(ctx, part, hits)
	})
	if len(s.Parts()) > 1 {
		place := make(map[eventlog.SortKey]int, len(keys))
		for i, key := range keys {
			place[key] = i
		}
		slices.SortStableFunc(records, func(a, b record) int { return place[a.Key] - place[b.Key] })
	}
	return records, err
}

// hitsAt returns the record that has a key as its own, perhaps with a few pointers. A post may have very many of those.
func hitsAt(ctx context.Context, s *segment.Snapshot, key eventlog.SortKey) ([]segment.Hit, error) {
	const few = 4
	hits, err := s.At(ctx, key, few)
	if err != nil || len(hits) <= few {
		return hits, err
	}
	return s.Scan(segment.Not(isPointer.query()), eventlog.Span{After: key - 1, Before: key + 1}).Next(ctx, nil, 1)
}

// fetchAll fills in the bodies of archived posts. Each post has its own error, so this one is only for a snapshot that
// has become too old.
func (s *Store) fetchAll(ctx context.Context, posts []Stored) error {
	if !slices.ContainsFunc(posts, func(p Stored) bool { return p.Archived() }) {
		return nil
	}
	// Blocks that are already asked for share one read, and one deadline bounds an archive that hangs.
	ctx, cancel := context.WithTimeout(ctx, archivePatience)
	defer cancel()
	var fetches errgroup.Group
	fetches.SetLimit(archiveReads)
	for i := range posts {
		p := &posts[i]
		if !p.Archived() {
			continue
		}
		fetches.Go(func() error {
			crash := panics.Catch(func() error {
				s.fetch(ctx, p)
				return nil
			})
			p.Unavailable = cmp.Or(crash, p.Unavailable)
			if segment.IsStale(p.Unavailable) {
				return p.Unavailable
			}
			return nil
		})
	}
	return fetches.Wait()
}

func (s *Store) fetch(ctx context.Context, p *Stored) {
	d := segment.Document{Archived: p.archived}
	p.Unavailable = s.index.FetchBody(ctx, p.hit, &d)
	p.Body = d.Body
	p.recoverTargets()
}
