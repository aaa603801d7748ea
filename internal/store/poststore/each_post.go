package poststore

import (
	"context"

	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/segment"
)

// readStep posts are read at a time by work that goes through many.
const readStep = 200

// indexReader is the index of one partition, or the set of them all.
type indexReader interface {
	Read(ctx context.Context, read func(*segment.Snapshot) error) error
}

// eachPost passes on the posts in a span for which a query holds, some at a time, without the bodies that are in the
// archive. If each returns an error of fetchAll, it gets those posts again.
func eachPost(ctx context.Context, from indexReader, q segment.Query, span eventlog.Span, each func([]Stored) error) error {
	q = segment.And(q, segment.Not(notAPost.query()))
	// A long scan takes a new snapshot now and then, so that merges do not make it start again too often.
	const stepsPerSnapshot = 50
	for done := false; !done; {
		err := from.Read(ctx, func(snapshot *segment.Snapshot) error {
			scan := snapshot.Scan(q, span)
			for range stepsPerSnapshot {
				posts, err := nextPosts(ctx, snapshot, scan, readStep)
				if err != nil {
					return err
				}
				done = len(posts) == 0
				if done {
					break
				}
				last := posts[len(posts)-1].Key
				if err := each(posts); err != nil {
					return err
				}
				span = span.Past(last)
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func nextPosts(ctx context.Context, s *segment.Snapshot, scan *segment.Scanner, count int) ([]Stored, error) {
	hits, err := scan.Next(ctx, nil, count)
	if err != nil {
		return nil, err
	}
	return readPosts(ctx, s, hits)
}

func readPosts(ctx context.Context, s *segment.Snapshot, hits []segment.Hit) ([]Stored, error) {
	records, err := readRecords(ctx, s, hits)
	posts := make([]Stored, len(records))
	for i := range records {
		posts[i] = records[i].Stored
	}
	return posts, err
}
