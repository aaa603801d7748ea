package poststore

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/fulltext"
	"github.com/millrace/millrace/internal/store/segment"
)

// Feed is a list of keys. Its first byte is its kind, and the rest a name. The values are stored.
type Feed string

// FeedKind says what a feed holds.
type FeedKind byte

// The kinds of feed.
const (
	OfUser    FeedKind = fulltext.AuthorKind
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

func (e Entry) compare(other Entry) int {
	return cmp.Or(cmp.Compare(e.Feed, other.Feed), cmp.Compare(e.Key, other.Key))
}

// Keys returns the first count distinct keys of the feeds together, within a span and in its order. It asks only the
// segments whose filters may have a feed, and stops at the first ones that have enough.
func (s *Store) Keys(
	ctx context.Context, feeds []Feed, span eventlog.Span, count int,
) (keys []eventlog.SortKey, err error) {
	ctx = context.WithoutCancel(ctx) // others may be waiting for the same keys
	q := inFeeds(feeds)
	err = s.index.Read(ctx, func(snapshot *segment.Snapshot) error {
		keys = nil
		for scan := snapshot.Scan(q, span); len(keys) < count && !scan.Done(); {
			hit, found, err := scan.Step(ctx)
			if err != nil {
				return err
			}
			if found && (len(keys) == 0 || keys[len(keys)-1] != hit.Key) {
				keys = append(keys, hit.Key)
			}
		}
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("reading feeds: %w", err)
	}
	return keys, nil
}
