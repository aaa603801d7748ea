package poststore

import (
	"context"
	"errors"
	"math"

	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/store/archive"
	"github.com/millrace/millrace/internal/store/segment"
)

// Export passes on each post that was stored at its start and is not deleted, oldest first, redacted and with its
// filings. With hidden it passes on only those that are hidden, or whose authors are hidden or private, and otherwise
// only the others. It returns how many of the other sort it left out.
func (s *Store) Export(ctx context.Context, hidden bool, each func(*Stored, []Share) error) (leftOut int, err error) {
	snapshot, err := s.index.Snapshot(ctx)
	if err != nil {
		return 0, err
	}
	span := allTime
	span.Before = snapshot.LastKey() + 1
	err = eachPost(ctx, s.index, segment.And(), span, func(posts []Stored) error {
		var wanted []Stored
		others := 0
		for i := range posts {
			restriction, err := s.ofStored(ctx, &posts[i])
			switch {
			case err != nil:
				return err
			case restriction&Deleted != 0:
			case (restriction&(Hidden|Protected) != 0) != hidden:
				others++
			default:
				wanted = append(wanted, posts[i])
			}
		}
		if err := s.fetchAll(ctx, wanted); err != nil {
			return err
		}
		filings, err := s.filingsOf(ctx, wanted)
		if err != nil {
			return err
		}
		leftOut += others
		for i := range wanted {
			err := s.export(ctx, &wanted[i], hidden, func(p *Stored) error { return each(p, filings[p.ID]) })
			if err != nil {
				return err
			}
		}
		return nil
	})
	return leftOut, err
}

// filingsOf returns the entries that streams have given posts, by id.
func (s *Store) filingsOf(ctx context.Context, posts []Stored) (filings map[string][]Share, err error) {
	if len(posts) == 0 {
		return nil, nil
	}
	terms := make([]segment.Query, len(posts))
	for i := range posts {
		terms[i] = termOfID(attachedTo, posts[i].ID).query()
	}
	err = s.index.Read(ctx, func(snapshot *segment.Snapshot) error {
		hits, err := snapshot.Scan(segment.Or(terms...), allTime).Next(ctx, nil, math.MaxInt)
		if err != nil {
			return err
		}
		records, err := readRecords(ctx, snapshot, hits)
		filings = map[string][]Share{}
		for i := range records {
			if r := &records[i]; r.kind == filingRecord {
				filings[r.ID] = r.appendShares(filings[r.ID])
			}
		}
		return err
	})
	return filings, err
}

// ofStored returns the restrictions on a post and on its author together.
func (s *Store) ofStored(ctx context.Context, p *Stored) (Restriction, error) {
	own, err := s.RestrictionOf(ctx, []byte(p.ID))
	author, authorErr := s.RestrictionOfUser(ctx, p.Author)
	return own | author, errors.Join(err, authorErr)
}

func (s *Store) export(ctx context.Context, p *Stored, hidden bool, each func(*Stored) error) (err error) {
	// Asked again, since a slow reader may have kept this post waiting.
	restriction, err := s.ofStored(ctx, p)
	if err != nil || restriction&Deleted != 0 || !hidden && restriction&(Hidden|Protected) != 0 {
		return err
	}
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

// ArchiveFiles lists the files that posts point at. They stay for as long as the [Maintenance] is held.
func (s *Store) ArchiveFiles(ctx context.Context) ([]segment.ArchiveFile, error) {
	return segment.ArchiveFiles(ctx, s.db)
}

// Files returns the archive.
func (s *Store) Files() *archive.Archive { return s.index.In(0).Archive }
