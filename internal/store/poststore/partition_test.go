package poststore

import (
	"fmt"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/eventlog"
)

// shown returns what each feed shows and what each id is, as lines without keys. Those of imports differ with the number
// of partitions, though their order does not.
func shown(t *testing.T, s *Store) (lines []string) {
	ctx := t.Context()
	say := func(parts ...any) { lines = append(lines, fmt.Sprintln(parts...)) }
	// belongs has the posts that each feed should show at each key.
	belongs := map[Entry][]string{}
	owners := map[eventlog.SortKey]string{}
	for i := range historyIDs {
		id := "p" + strconv.Itoa(i)
		p, err := s.Find(ctx, id)
		require.NoError(t, err)
		say(id, p.Version, p.RepostOf, p.Key.IsImported(), p.Key.UnixMilli())
		if p.Version == 0 {
			continue
		}
		require.Empty(t, owners[p.Key], "the key of %s", id)
		owners[p.Key] = id
		if p.RepostOf != "" {
			continue
		}
		for _, feed := range p.Places() {
			belongs[Entry{feed, p.Key}] = append(belongs[Entry{feed, p.Key}], id)
		}
		shares, _, err := s.Shares(ctx, []string{id}, 1000)
		require.NoError(t, err)
		for _, share := range shares[id] {
			at := Entry{share.Feed, share.Place(p.Key)}
			belongs[at] = append(belongs[at], id+" by "+share.RepostID)
		}
	}
	var feeds []Feed
	for _, user := range users {
		feeds = append(feeds, UserFeed(user), MentionFeed(user))
	}
	for _, name := range namedFeeds {
		feeds = append(feeds, NamedFeed(name))
	}
	for _, feed := range feeds {
		keys, err := s.Keys(ctx, []Feed{feed}, allTime, 1<<20)
		require.NoError(t, err)
		require.True(t, slices.IsSorted(keys))
		for _, key := range keys {
			if posts := belongs[Entry{feed, key}]; posts != nil {
				say(feed, slices.Sorted(slices.Values(posts)))
			}
			delete(belongs, Entry{feed, key})
		}
	}
	assert.Empty(t, belongs, "places that their feeds do not list")
	return lines
}

func TestPartitionsThatGetAheadOfEachOtherShowWhatOneDoes(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ databases, longest int }{{2, 25}, {3, 200}} {
		t.Run(fmt.Sprint(c.databases, " databases"), func(t *testing.T) {
			t.Parallel()
			db := openPostgres(t, c.databases)
			h := newHistory(t, uint64(c.databases), 800, func(h *history) { h.chainsReposts = true })
			one := h.replay(openSQLite(t), 1<<30, false)
			s := h.replay(db, c.longest, true)
			require.Equal(t, shown(t, one), shown(t, s))
			h.checkSearches(s)

			want, err := one.RecentFingerprints(t.Context())
			require.NoError(t, err)
			got, err := s.RecentFingerprints(t.Context())
			require.NoError(t, err)
			assert.Equal(t, want, got)

			// Each has only its own posts.
			for _, p := range s.partitions {
				require.NoError(t, eachPost(t.Context(), p.index, searchable(true), allTime, func(posts []Stored) error {
					for _, post := range posts {
						assert.Same(t, p.db, db.For(post.ID), post.ID)
					}
					return nil
				}))
			}
		})
	}
}
