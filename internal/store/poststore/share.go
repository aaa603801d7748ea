package poststore

import (
	"context"
	"database/sql"
	"fmt"

	"github.com/millrace/millrace/internal/store/sqldb"
)

// Share is an entry that stands for another post: a repost of it, or a stream's filing of it or of a repost.
type Share struct {
	Entry
	// RepostID is empty, and Repost nil, for a plain filing.
	RepostID string
	Repost   *Header
}

const selectShares = `SELECT post_id, feed, entry_key, repost_id, repost_header FROM shares WHERE `

func scanShare(rows *sql.Rows) (id string, share Share, err error) {
	var packed sql.RawBytes
	if err = rows.Scan(&id, (*string)(&share.Feed), (*int64)(&share.Key), &share.RepostID, &packed); err == nil && share.RepostID != "" {
		share.Repost = new(Header)
		*share.Repost, err = decodeHeader(packed)
	}
	return id, share, err
}

// Shares returns the shares of posts. Of a post that has more than most, it returns some number over most.
func (s *Store) Shares(ctx context.Context, ids []string, most int) (map[string][]Share, error) {
	shares, err := sqldb.GroupsByShard(ctx, s.db, scanShare, selectShares+`post_id IN (...)`, ids, most)
	if err != nil {
		return nil, fmt.Errorf("reading reposts: %w", err)
	}
	return shares, nil
}

// SharesIn returns a post's shares in some feeds.
func (s *Store) SharesIn(ctx context.Context, id string, feeds []Feed) (shares []Share, err error) {
	err = sqldb.EachIn(ctx, s.db.For(id), func(rows *sql.Rows) error {
		_, share, err := scanShare(rows)
		shares = append(shares, share)
		return err
	}, selectShares+`post_id = $1 AND feed IN (...)`, feeds, id)
	if err != nil {
		return nil, fmt.Errorf("reading reposts: %w", err)
	}
	return shares, nil
}
