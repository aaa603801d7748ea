package poststore

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/millrace/millrace/internal/base/pack"
	"github.com/millrace/millrace/internal/base/panics"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/archive"
	"github.com/millrace/millrace/internal/store/sqldb"
)

// Stored is a post as the store has it. Its Version is zero if there is none.
type Stored struct {
	ID      string
	Key     eventlog.SortKey
	Version int
	Header
	// Body is the post in the native format, unless Unavailable says why the archive could not give it.
	Body        []byte
	Unavailable error

	block archive.Block
}

func byKey(a, b Stored) int { return cmp.Compare(a.Key, b.Key) }

// Archived reports whether the body came from the archive.
func (s *Stored) Archived() bool { return s.block.File != "" }

// One statement, so that a body which is moving to the archive is found in one place or the other.
const selectPosts = `SELECT p.id, p.post_key, p.version, p.header, b.body, COALESCE(a.file, ''), COALESCE(a.start, 0), COALESCE(a.size, 0)
	FROM posts p LEFT JOIN bodies b ON b.post_key = p.post_key LEFT JOIN archive_blocks a ON a.id = p.block WHERE `

func scanStored(row *sql.Rows) (s Stored, err error) {
	var header []byte
	if err := row.Scan(&s.ID, (*int64)(&s.Key), &s.Version, &header, &s.Body, &s.block.File, &s.block.Offset, &s.block.Length); err != nil {
		return Stored{}, err
	}
	s.Header, err = decodeHeader(header)
	return s, err
}

// appendStored returns a scan for selectPosts.
func appendStored(posts *[]Stored) func(*sql.Rows) error {
	return func(rows *sql.Rows) error {
		stored, err := scanStored(rows)
		*posts = append(*posts, stored)
		return err
	}
}

func storedAt(ctx context.Context, from sqldb.Tables, keys []eventlog.SortKey) (posts []Stored, err error) {
	if err := sqldb.EachInAll(ctx, from, appendStored(&posts), selectPosts+`p.post_key IN (...)`, keys); err != nil {
		return nil, fmt.Errorf("reading posts: %w", err)
	}
	return posts, nil
}

// archiveReads is how many blocks one load fetches at once.
const archiveReads = 16

// Load returns those of the posts that are stored, whoever may see them, in no order.
func (s *Store) Load(ctx context.Context, ids []string) (posts []Stored, err error) {
	if err := sqldb.EachByShard(ctx, s.db, appendStored(&posts), selectPosts+`p.id IN (...)`, ids); err != nil {
		return nil, fmt.Errorf("reading posts: %w", err)
	}
	s.fetchAll(ctx, posts)
	return posts, nil
}

func (s *Store) fetchAll(ctx context.Context, posts []Stored) {
	// Blocks that are already asked for share one read, and one deadline bounds an archive that hangs.
	ctx, cancel := context.WithTimeout(ctx, archivePatience)
	defer cancel()
	var fetches errgroup.Group
	fetches.SetLimit(archiveReads)
	for i := range posts {
		if posts[i].Archived() {
			fetches.Go(func() error {
				crash := panics.Catch(func() error {
					s.fetch(ctx, &posts[i])
					return nil
				})
				posts[i].Unavailable = cmp.Or(crash, posts[i].Unavailable)
				return nil
			})
		}
	}
	_ = fetches.Wait() // each post has its own error
}

// fetch fills in the body of an archived post.
func (s *Store) fetch(ctx context.Context, p *Stored) {
	if !p.Archived() {
		return
	}
	records, err := s.archive.Read(ctx, p.block)
	if errors.Is(err, archive.ErrMissing) {
		// An erasure may have replaced the file just now.
		if now, nowErr := s.readRow(ctx, p.ID); nowErr == nil && now.Version != 0 && now.block != p.block {
			*p = now
			s.fetch(ctx, p)
			return
		}
	}
	i, found := slices.BinarySearchFunc(records, int64(p.Key), func(r archive.Record, key int64) int { return cmp.Compare(r.Key, key) })
	if err == nil && (!found || records[i].Version != p.Version) {
		err = pack.ErrDamaged
	}
	if err != nil {
		p.Unavailable = fmt.Errorf("reading the archive file %s: %w", p.block.File, err)
		return
	}
	p.Body = slices.Clone(records[i].Body)
}

// LoadAt is Load by key. For the key of a repost or a filing it gives only the id of the post that it stands for.
func (s *Store) LoadAt(ctx context.Context, keys []eventlog.SortKey) (posts []Stored, standIns map[eventlog.SortKey]string, err error) {
	if posts, err = storedAt(ctx, s.db, keys); err != nil {
		return nil, nil, err
	}
	standIns = map[eventlog.SortKey]string{}
	if len(posts) < len(keys) {
		err = sqldb.EachInAll(ctx, s.db, func(rows *sql.Rows) error {
			var key eventlog.SortKey
			var id string
			var packed sql.RawBytes
			if err := rows.Scan((*int64)(&key), &id, &packed); err != nil {
				return err
			}
			header, err := decodeHeader(packed)
			standIns[key] = cmp.Or(header.RepostOf, id)
			return err
		}, `SELECT filing_key, id, header FROM filings JOIN posts ON id = post_id WHERE filing_key IN (...)`, keys)
		if err != nil {
			return nil, nil, fmt.Errorf("reading filings: %w", err)
		}
	}
	posts = slices.DeleteFunc(posts, func(p Stored) bool {
		if p.RepostOf != "" {
			standIns[p.Key] = p.RepostOf
		}
		return p.RepostOf != ""
	})
	s.fetchAll(ctx, posts)
	return posts, standIns, nil
}
