package feeds

import (
	"context"
	"log/slog"
	"maps"
	"slices"

	"github.com/millrace/millrace/internal/codec/native"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/internal/store/sqldb"
	"github.com/millrace/millrace/post"
)

// Upgrade declares private the feeds that followers-only posts named before feeds had settings, so that those posts
// keep their readers. It must come before Open, and does nothing the second time.
func Upgrade(ctx context.Context, db *sqldb.DB, posts *poststore.Store, log *eventlog.Log, logger *slog.Logger) error {
	counts := postCounts{}
	read := func() error {
		stored, err := db.Checkpoint(ctx)
		if err != nil {
			return err
		}
		if err := counts.addStored(ctx, posts); err != nil {
			return err
		}
		return counts.addLogged(ctx, log, stored.Position)
	}
	write := func(tx sqldb.Tx) error {
		declarations := tx.Each(savePrivate, 2)
		for name := range counts {
			declarations.Add(ctx, name, sqldb.Bit(true))
		}
		return declarations.Flush(ctx)
	}
	done, err := db.Upgrade(ctx, "private feeds", read, write)
	if !done {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		logger.Warn(`declared a feed private, as it holds followers-only posts; PUT it with {"private":false} if it is open to all`,
			"feed", name, "posts", counts[name])
	}
	return nil
}

// postCounts holds how many followers-only posts name each feed.
type postCounts map[string]int

func (c postCounts) add(feeds []string) {
	for _, name := range feeds {
		c[name]++
	}
}

func (c postCounts) addStored(ctx context.Context, posts *poststore.Store) error {
	return posts.EachRestricted(ctx, poststore.Private, func(private []poststore.Restricted) error {
		ids := make([]string, len(private))
		for i, p := range private {
			ids[i] = p.ID
		}
		headers, err := posts.Headers(ctx, ids)
		for _, h := range headers {
			if h.Private {
				c.add(h.Feeds)
			}
		}
		return err
	})
}

// addLogged counts the posts that the last release acknowledged, and had not stored when it stopped.
func (c postCounts) addLogged(ctx context.Context, log *eventlog.Log, after eventlog.Position) error {
	for after = max(after, log.Floor()); after < log.Head(); {
		frame, err := log.After(ctx, after)
		if err != nil {
			return err
		}
		for e := range eventlog.Events(frame) {
			if !e.Private {
				continue
			}
			var p post.Post
			if err := new(native.Decoder).DecodeStored(e.Body, &p); err != nil {
				return err
			}
			c.add(p.Feeds)
		}
		after = frame.End()
	}
	return nil
}
