package poststore

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/millrace/millrace/internal/store/segment"
)

// Share is an entry that stands for another post: a repost of it, or a stream's filing of it or of a repost.
type Share struct {
	Entry
	// RepostID is empty, and Repost nil, for a plain filing.
	RepostID string
	Repost   *Header
	// Backdated is as in a Header.
	Backdated []Feed
}

func (r *record) isShare() bool { return r.kind == filingRecord || r.RepostOf != "" }

// standsFor returns the id of the post that a reader is shown for the record.
func (r *record) standsFor() string {
	if r.RepostOf != "" {
		return r.RepostOf
	}
	return r.ID
}

// appendFeeds appends the feeds that show the record.
func (r *record) appendFeeds(feeds []Feed) []Feed {
	if r.kind == postRecord && !r.Unstored {
		return r.appendPlaces(feeds)
	}
	return append(feeds, r.feeds...)
}

// appendShares appends the entries of a repost or a filing.
func (r *record) appendShares(shares []Share) []Share {
	share := Share{Entry: Entry{Key: r.Key}, Backdated: r.Backdated}
	if r.RepostOf != "" {
		share.RepostID = r.ID
		share.Repost = new(r.Header) // a copy, which does not keep the record's block in memory
	}
	for _, share.Feed = range r.appendFeeds(nil) {
		shares = append(shares, share)
	}
	return shares
}

// sharesAmong returns the shares of a post among hits, in the order of their feeds and keys.
func sharesAmong(ctx context.Context, s *segment.Snapshot, id string, hits []segment.Hit) (shares []Share, err error) {
	records, err := readRecords(ctx, s, hits)
	for i := range records {
		if records[i].standsFor() == id {
			shares = records[i].appendShares(shares)
		}
	}
	slices.SortFunc(shares, func(a, b Share) int { return a.compare(b.Entry) })
	return shares, err
}

// Shares returns the shares of posts. Those that have more than most are left out, and named in tooMany.
func (s *Store) Shares(
	ctx context.Context, ids []string, most int,
) (shares map[string][]Share, tooMany map[string]bool, err error) {
	err = s.index.Read(ctx, func(snapshot *segment.Snapshot) error {
		shares = map[string][]Share{}
		tooMany = map[string]bool{}
		for _, id := range ids {
			term := termOfID(sharesPost, id)
			hits, err := snapshot.Lookup(ctx, term[:], most)
			if err != nil {
				return err
			}
			if len(hits) > most {
				tooMany[id] = true
				continue
			}
			shares[id], err = sharesAmong(ctx, snapshot, id, hits)
			if err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return nil, nil, fmt.Errorf("reading reposts: %w", err)
	}
	return shares, tooMany, nil
}

// SharesIn returns a post's shares in some feeds.
func (s *Store) SharesIn(ctx context.Context, id string, feeds []Feed) (shares []Share, err error) {
	q := segment.And(termOfID(sharesPost, id).query(), inFeeds(feeds))
	err = s.index.Read(ctx, func(snapshot *segment.Snapshot) error {
		hits, err := snapshot.Scan(q, allTime).Next(ctx, nil, math.MaxInt)
		if err != nil {
			return err
		}
		shares, err = sharesAmong(ctx, snapshot, id, hits)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("reading reposts: %w", err)
	}
	return slices.DeleteFunc(shares, func(share Share) bool { return !slices.Contains(feeds, share.Feed) }), nil
}
