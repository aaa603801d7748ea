package poststore

import (
	"context"
	"errors"
	"fmt"

	"github.com/millrace/millrace/internal/store/segment"
)

// Partitions returns how many the store has.
func (s *Store) Partitions() int { return len(s.partitions) }

// Total counts, from postings, the posts that a partition stores: hidden and archived ones too, but no filing or stub.
func (p *Partition) Total(ctx context.Context) (total int, err error) {
	if p.db.IsDown() { // its postings may be in memory, and out of date
		return 0, errors.New("counting posts: the database is down")
	}
	err = p.index.Read(ctx, func(snapshot *segment.Snapshot) (err error) {
		total, err = snapshot.Total(ctx, segment.Not(notAPost.query()), allTime)
		return err
	})
	if err != nil {
		return 0, fmt.Errorf("counting posts: %w", err)
	}
	return total, nil
}
