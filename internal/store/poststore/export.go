package poststore

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"

	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/archive"
	"github.com/millrace/millrace/internal/store/sqldb"
)

// exportStep posts are read at a time, so that a slow reader holds no transaction open.
const exportStep = 200

// Export passes on each post that was stored at its start and may still be served, oldest first.
// It returns how many it left out because they, or their authors, are hidden.
func (s *Store) Export(ctx context.Context, each func(body []byte) error) (hidden int, err error) {
	last, err := sqldb.ColumnOfAll[int64](ctx, s.db, `SELECT COALESCE(MAX(post_key), 0) FROM posts`)
	if err != nil {
		return 0, fmt.Errorf("reading posts: %w", err)
	}
	for after := eventlog.SortKey(-1); ; {
		posts, err := s.nextPosts(ctx, after, slices.Max(last))
		if err != nil || len(posts) == 0 {
			return hidden, err
		}
		after = posts[len(posts)-1].Key
		s.fetchAll(ctx, posts)
		for i := range posts {
			restriction, err := s.export(ctx, &posts[i], each)
			if err != nil {
				return hidden, err
			} else if restriction&(Hidden|Deleted) == Hidden {
				hidden++
			}
		}
	}
}

// nextPosts returns some of the posts after a key and up to another, in order and with none left out between them.
func (s *Store) nextPosts(ctx context.Context, after eventlog.SortKey, last int64) (posts []Stored, err error) {
	for _, db := range s.db.All() {
		before := len(posts)
		err := sqldb.EachRow(ctx, db, appendStored(&posts), selectPosts+`p.post_key > $1 AND p.post_key <= $2 ORDER BY p.post_key LIMIT $3`, int64(after), last, exportStep)
		if err != nil {
			return nil, fmt.Errorf("reading posts: %w", err)
		} else if len(posts)-before == exportStep {
			last = int64(posts[len(posts)-1].Key) // it may have more from there on
		}
	}
	slices.SortFunc(posts, byKey)
	return slices.DeleteFunc(posts, func(p Stored) bool { return int64(p.Key) > last }), nil
}

func (s *Store) export(ctx context.Context, p *Stored, each func(body []byte) error) (Restriction, error) {
	own, err := s.Of(ctx, []byte(p.ID))
	author, authorErr := s.OfUser(ctx, p.Author)
	if err = errors.Join(err, authorErr); err != nil || (own|author)&(Hidden|Deleted) != 0 {
		return own | author, err
	}
	if p.Unavailable != nil {
		return 0, fault.New(fault.Unavailable, "archive_unavailable", "The export would lack posts (%v). Mend the archive and try again.", p.Unavailable)
	}
	body, err := s.Redact(ctx, p.Body)
	if err != nil {
		return 0, err
	}
	return 0, each(body)
}

// ArchiveFile is a file that posts point at.
type ArchiveFile struct {
	Name string
	Size int64
}

// ArchiveFiles lists them. They stay for as long as the [Keeper] is held.
func (s *Store) ArchiveFiles(ctx context.Context) ([]ArchiveFile, error) {
	return ArchiveFilesIn(ctx, s.db)
}

// ArchiveFilesIn is ArchiveFiles for a database that no server is using.
func ArchiveFilesIn(ctx context.Context, db *sqldb.DB) (files []ArchiveFile, err error) {
	err = sqldb.EachRow(ctx, db, func(rows *sql.Rows) error {
		var f ArchiveFile
		err := rows.Scan(&f.Name, &f.Size)
		files = append(files, f)
		return err
	}, `SELECT file, MAX(start + size) FROM archive_blocks GROUP BY file ORDER BY file`)
	if err != nil {
		return nil, fmt.Errorf("listing the archive's files: %w", err)
	}
	return files, nil
}

// Files returns the archive.
func (s *Store) Files() *archive.Archive { return s.archive }
