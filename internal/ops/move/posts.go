package move

import (
	"context"
	"encoding/binary"
	"fmt"

	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/internal/store/sqldb"
)

// verifyPosts checks that the segments which have been copied can be read, and list the same posts as the source's.
func verifyPosts(ctx context.Context, from, to *sqldb.DB, w Watcher) error {
	var posts resumer
	var got Sum
	addTo := func(sum *Sum) func(eventlog.SortKey) {
		return func(key eventlog.SortKey) { sum.add(binary.BigEndian.AppendUint64(nil, uint64(key))) }
	}
	if err := poststore.EachKey(ctx, from, addTo(&posts.wanted)); err != nil {
		return err
	}
	w.Begin("stored posts", "posts", posts.wanted.Count)
	if err := poststore.EachKey(ctx, to, addTo(&got)); err != nil {
		return err
	}
	if err := posts.verify(got); err != nil {
		return fmt.Errorf("the list of posts: %w", err)
	}
	w.Verified(got)
	return nil
}
