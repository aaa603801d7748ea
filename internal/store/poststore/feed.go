package poststore

import (
	"cmp"
	"container/heap"
	"context"
	"database/sql"
	"fmt"
	"strconv"
	"strings"

	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/sqldb"
)

// Feed is a list of keys. Its first byte is its kind, and the rest a name. The values are stored.
type Feed string

// FeedKind says what a feed holds.
type FeedKind byte

// The kinds of feed.
const (
	OfUser    FeedKind = 'u'
	Named     FeedKind = 'f'
	Mentioned FeedKind = 'm'
	// carrying lists the posts that hold a copy of a user's, so that erasure finds them.
	carrying FeedKind = 'c'
	// backdated is the kind of a BackdatedFeed.
	backdated FeedKind = 'b'
)

// UserFeed holds all that a user wrote and reposted.
func UserFeed(user string) Feed { return Feed(string(OfUser) + user) }

// NamedFeed holds the posts that name it, and those that streams file there.
func NamedFeed(name string) Feed { return Feed(string(Named) + name) }

// MentionFeed holds the posts that mention a name, in any letter case.
func MentionFeed(name string) Feed { return Feed(string(Mentioned) + strings.ToLower(name)) }

// BackdatedFeed lists the posts that came into a named feed after it was emptied at the key floor, by an import or an
// edit, and so may have keys below that floor.
func BackdatedFeed(name string, floor eventlog.SortKey) Feed {
	return Feed(string(backdated) + strconv.FormatInt(int64(floor), 36) + ":" + name)
}

func carrierFeed(user string) Feed { return Feed(string(carrying) + user) }

// Kind returns what the feed holds.
func (f Feed) Kind() FeedKind { return FeedKind(f[0]) }

// Name returns the feed's user or name.
func (f Feed) Name() string { return string(f[1:]) }

// Entry is a key in a feed.
type Entry struct {
	Feed Feed
	Key  eventlog.SortKey
}

// Keys returns the first count distinct keys of the feeds together, within a span and in its order.
//
// It looks up each feed's first key, and reads further only in those that lead.
// So the cost follows the number of feeds and of keys returned, however long any feed is.
func (s *Store) Keys(ctx context.Context, feeds []Feed, span eventlog.Span, count int) (keys []eventlog.SortKey, err error) {
	ctx = context.WithoutCancel(ctx)
	if len(feeds) == 1 {
		return s.readFeed(ctx, feeds[0], span, count)
	}
	leads, err := s.firstKeys(ctx, feeds, span)
	for heap.Init(leads); err == nil && leads.Len() > 0; {
		first := &leads.all[0]
		key := first.keys[0]
		if len(keys) == 0 || keys[len(keys)-1] != key {
			if keys = append(keys, key); len(keys) == count {
				break
			}
		}
		if first.keys = first.keys[1:]; len(first.keys) == 0 && first.next > 0 {
			asked := min(first.next, count-len(keys))
			first.keys, err = s.readFeed(ctx, first.feed, span.Past(key), asked)
			if first.next *= 4; len(first.keys) < asked {
				first.next = 0
			}
		}
		if len(first.keys) == 0 {
			heap.Pop(leads)
		} else {
			heap.Fix(leads, 0)
		}
	}
	return keys, err
}

func (s *Store) readFeed(ctx context.Context, feed Feed, span eventlog.Span, count int) (keys []eventlog.SortKey, err error) {
	const within = `SELECT entry_key FROM entries WHERE feed = $1 AND entry_key > $2 AND entry_key < $3 ORDER BY entry_key `
	query := within + `DESC LIMIT $4`
	if span.Forward {
		query = within + `LIMIT $4`
	}
	if keys, err = sqldb.Column[eventlog.SortKey](ctx, s.db.For(string(feed)), query, string(feed), int64(span.After), int64(span.Before), int64(count)); err != nil {
		return nil, fmt.Errorf("reading a feed: %w", err)
	}
	return keys, nil
}

func (s *Store) firstKeys(ctx context.Context, feeds []Feed, span eventlog.Span) (*leads, error) {
	found, first := &leads{forward: span.Forward}, "MAX"
	if span.Forward {
		first = "MIN"
	}
	err := sqldb.EachByShard(ctx, s.db, func(rows *sql.Rows) error {
		var feed string
		var key sql.NullInt64
		err := rows.Scan(&feed, &key)
		if key.Valid {
			found.all = append(found.all, lead{Feed(feed), []eventlog.SortKey{eventlog.SortKey(key.Int64)}, 4})
		}
		return err
	}, `SELECT column1, (SELECT `+first+`(entry_key) FROM entries WHERE feed = column1 AND entry_key > $1 AND entry_key < $2) FROM (VALUES ...) AS feeds`,
		feeds, int64(span.After), int64(span.Before))
	if err != nil {
		return found, fmt.Errorf("reading feeds: %w", err)
	}
	return found, nil
}

// lead is what has been read of a feed and not yet taken, and how many keys to read next. That is zero at its end.
type lead struct {
	feed Feed
	keys []eventlog.SortKey
	next int
}

// leads is a heap with the feed whose key comes next on top.
type leads struct {
	all     []lead
	forward bool
}

func (l *leads) Len() int      { return len(l.all) }
func (l *leads) Swap(i, j int) { l.all[i], l.all[j] = l.all[j], l.all[i] }
func (l *leads) Push(any)      { panic("feeds only leave the heap") }

func (l *leads) Pop() any {
	l.all = l.all[:len(l.all)-1]
	return nil
}

func (l *leads) Less(i, j int) bool {
	order := cmp.Compare(l.all[i].keys[0], l.all[j].keys[0])
	return order < 0 && l.forward || order > 0 && !l.forward
}
