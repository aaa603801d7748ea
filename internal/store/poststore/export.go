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

// Export passes on each post that was stored at its start and is not deleted, oldest first and redacted. With hidden
// it passes on only those that are hidden, or whose authors are, and otherwise only the others. It returns how many
// of the other sort it left out.
func (s *Store) Export(ctx context.Context, hidden bool, each func(*Stored) error) (leftOut int, err error) {
	last, err := sqldb.ColumnOfAll[int64](ctx, s.db, `SELECT COALESCE(MAX(post_key), 0) FROM posts`)
	if err != nil {
		return 0, fmt.Errorf("reading posts: %w", err)
	}
	for after := eventlog.SortKey(-1); ; {
		posts, err := s.nextPosts(ctx, after, slices.Max(last))
		if err != nil || len(posts) == 0 {
			return leftOut, err
		}
		after = posts[len(posts)-1].Key
		for i := range posts {
			p := &posts[i]
			own, err := s.Of(ctx, []byte(p.ID))
			author, authorErr := s.OfUser(ctx, p.Author)
			switch restriction := own | author; {
			case err != nil || authorErr != nil:
				return leftOut, errors.Join(err, authorErr)
			case restriction&Deleted != 0:
			case (restriction&Hidden != 0) != hidden:
				leftOut++
			default:
				if err := s.export(ctx, p, each); err != nil {
					return leftOut, err
				}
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

func (s *Store) export(ctx context.Context, p *Stored, each func(*Stored) error) (err error) {
	fetching, cancel := context.WithTimeout(ctx, archivePatience)
	s.fetch(fetching, p)
	cancel()
	if p.Unavailable != nil {
		return fault.New(fault.Unavailable, "archive_unavailable",
			"The export would lack posts (%v). Mend the archive and try again.", p.Unavailable)
	}
	if p.Body, err = s.Redact(ctx, &p.Header, p.Body); err != nil {
		return err
	}
	if p.Body, err = s.withAccountLabels(p.Author, p.Body); err != nil {
		return err
	}
	return each(p)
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
