package poststore

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/millrace/millrace/internal/codec/native"
	"github.com/millrace/millrace/internal/store/segment"
	"github.com/millrace/millrace/post"
)

// Text that is deleted, edited away or expired leaves the database within a day, and the archive within 30. A purge
// reads the postings of every segment that has any such text, and rewrites a whole archive file for one post, so
// purges are no more frequent than those promises need.
const (
	databasePurgePeriod = 12 * time.Hour
	archivePurgePeriod  = 20 * 24 * time.Hour
)

// Purge takes dead text off the disk, if that is due.
func (s *Partition) Purge(ctx context.Context, now time.Time) error {
	var database, archive int64
	err := s.db.Reader.QueryRowContext(ctx, `SELECT database_ms, archive_ms FROM purges`).Scan(&database, &archive)
	if err != nil {
		return err
	}
	if now.Sub(time.UnixMilli(database)).Abs() < databasePurgePeriod {
		return s.index.PurgeSpent(ctx)
	}
	archivedToo := now.Sub(time.UnixMilli(archive)).Abs() >= archivePurgePeriod
	var archiveErr error
	err = s.stripCopies(ctx, segment.Suspect(), archivedToo, func(p *Stored) { archiveErr = p.Unavailable })
	if err != nil {
		return err
	}
	if err := s.index.PurgeDeleted(ctx, archivedToo); err != nil {
		return err
	}
	if err := s.scrub(ctx); err != nil {
		return err
	}
	if archivedToo && archiveErr == nil {
		archive = now.UnixMilli()
	}
	err = s.db.Exec(ctx, `UPDATE purges SET database_ms = $1, archive_ms = $2`, now.UnixMilli(), archive)
	return errors.Join(archiveErr, err)
}

// scrub removes what rows that have been deleted or rewritten still leave in the database's files.
func (s *Partition) scrub(ctx context.Context) error {
	if err := s.index.DeleteRetired(ctx); err != nil {
		return err
	}
	return s.db.Scrub(ctx)
}

// stripCopies rewrites the posts for which a query holds without what may never be shown again, such as a deleted post
// that they quote. A post whose body cannot be read is passed to unreadable, and holds up no other.
func (s *Partition) stripCopies(ctx context.Context, q segment.Query, archivedToo bool, unreadable func(*Stored)) error {
	return eachPost(ctx, s.index, q, allTime, func(posts []Stored) error {
		if !archivedToo {
			posts = slices.DeleteFunc(posts, func(p Stored) bool { return p.Archived() })
		}
		if err := s.fetchAll(ctx, posts); err != nil {
			return err
		}
		var stripped []*record
		for i := range posts {
			if posts[i].Unavailable != nil {
				unreadable(&posts[i])
				continue
			}
			r, err := s.stripped(ctx, &posts[i])
			if err != nil {
				return err
			}
			if r != nil {
				stripped = append(stripped, r)
			}
		}
		return s.replace(ctx, stripped)
	})
}

// stripped returns a post without what may never be shown again, or nil if it has nothing of the kind.
func (s *Store) stripped(ctx context.Context, p *Stored) (*record, error) {
	body, err := s.redact(ctx, &p.Header, p.Body, Lasting)
	if err != nil || bytes.Equal(body, p.Body) {
		return nil, err
	}
	var left post.Post
	if err := new(native.Decoder).DecodeStored(body, &left); err != nil {
		return nil, fmt.Errorf("reading a stored post: %w", err)
	}
	r := &record{kind: postRecord, Stored: *p}
	r.Body = body
	r.Carried = HeaderOf(&left).Carried
	return r, nil
}

// replace stores posts in place of the same versions. No cache need hear of it, as they are served the same.
func (s *Partition) replace(ctx context.Context, posts []*record) error {
	if len(posts) == 0 {
		return nil
	}
	return s.index.Update(ctx, func(index *segment.Writer) error {
		w := s.newWriter(index, new(Changes))
		for _, r := range posts {
			old, err := w.find(ctx, r.ID)
			if err != nil {
				return err
			}
			if old == nil || old.Version != r.Version || old.Key != r.Key {
				continue
			}
			// The header is taken as it is now, since a repost may have been redirected meanwhile.
			carried := r.Carried
			r.Header = old.Header
			r.Carried = carried
			r.packed = r.Append(nil)
			w.drop(old)
			w.add(r)
		}
		return w.flush(ctx)
	})
}
