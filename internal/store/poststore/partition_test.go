package poststore

import (
	"fmt"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/codec/native"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/projection"
	"github.com/millrace/millrace/post"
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

func TestARepostOfARepostStandsForTheOriginalWhileThatRepostIsBeingDeleted(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	db := openPostgres(t, 2)
	idIn := func(partition int, prefix string) string {
		for i := 0; ; i++ {
			if id := prefix + strconv.Itoa(i); db.For(id).Partition() == partition {
				return id
			}
		}
	}
	first, second := idIn(1, "first"), idIn(0, "second")
	h := newHistory(t, 1, 0)
	tracker := projection.NewTracker(db, h.log, 0)
	s, err := Open(ctx, db, tracker.Shared(), nil)
	require.NoError(t, err)

	// The delete's frame is held after the store has observed it, and before it becomes the log's head.
	observed := make(chan *eventlog.Frame, 3)
	require.NoError(t, h.log.Observe(ctx, 0, func(f *eventlog.Frame) {
		s.Observe(f)
		observed <- f
		if f.Kind(f.First()) == eventlog.PostDeleted {
			time.Sleep(200 * time.Millisecond)
		}
	}))
	var frames []*eventlog.Frame
	for _, repost := range [][2]string{{first, "original"}, {second, first}} {
		p := &post.Post{ID: repost[0], Version: 1, Author: post.Author{ID: "ada"}, RepostOf: &post.Ref{ID: repost[1]}}
		p.CreatedAt = time.Now()
		body, err := new(native.Encoder).Append(nil, p)
		require.NoError(t, err)
		header := HeaderOf(p)
		h.write(&eventlog.Event{Kind: eventlog.PostCreated, ID: []byte(p.ID), Version: 1, Header: header.Append(nil), Body: body})
		frames = append(frames, <-observed)
	}
	var deletion eventlog.Batch
	deletion.Add(&eventlog.Event{Kind: eventlog.PostDeleted, ID: []byte(first)})
	require.NoError(t, h.sequencer.Submit(ctx, &deletion))
	<-observed
	require.True(t, h.apply(s, tracker, 0, frames))
	require.NoError(t, deletion.Wait(ctx))

	// Nor does the answer need the other partition.
	_, err = db.All()[1].Writer.ExecContext(ctx, `DROP TABLE segment_serial`)
	require.NoError(t, err)
	s.Invalidate(projection.Invalidations{projection.Everything: nil})
	original, err := s.OriginalOf(ctx, second)
	require.NoError(t, err)
	assert.Equal(t, "original", original)
}
