package poststore

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/base/pack"
	"github.com/millrace/millrace/internal/codec/native"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/archive"
	"github.com/millrace/millrace/internal/store/projection"
	"github.com/millrace/millrace/internal/store/segment"
	"github.com/millrace/millrace/internal/store/sqldb"
	"github.com/millrace/millrace/internal/store/sqldb/sqldbtest"
	"github.com/millrace/millrace/post"
	"github.com/millrace/millrace/rule"
)

var (
	quiet      = slog.New(slog.DiscardHandler)
	users      = []string{"ada", "bob", "cy", "did:plc:a-user-with-a-long-id", "eve"}
	namedFeeds = []string{"f", "g", strings.Repeat("long", 60)}
	vocabulary = []string{"otter", "heron", "mill", "pond", "café", "cafe", "Überraschungsgeschenk", "水獭", "#river", "@ada",
		"https://a.example/mill"}
	rules = []string{"otter", "otter heron", "otter OR pond", "mill -pond", `"otter heron"`, `"mill pond"~2`, `mill -"otter heron"`,
		"fold:cafe", "café", "überraschungsgeschenk", "水獭", "#river", "@ada", "from:ada", "from:did:plc:a-user-with-a-long-id -otter",
		"contains:ero", "text:pond", "url:mill", "a.example", "mill has:links", "otter is:quote", "pond -is:retweet", "lang:fr mill",
		"conversation_id:P7", "in_reply_to_tweet_id:p3", "retweets_of:bob", "otter followers_count:10", "meta.kind:a-long-value-in-meta",
		"bounding_box:[0 0 0.2 0.2]", "otter sample:50", "(otter OR heron) (mill OR -pond) -from:bob"}
)

// history is a seeded log of every kind of event, with a frame for each, and a plain model of its outcome.
type history struct {
	t         *testing.T
	rng       *rand.Rand
	log       *eventlog.Log
	sequencer *eventlog.Sequencer
	frames    []*eventlog.Frame

	// sent has the last version of each post that was sent, and stored those of them that the store should hold.
	sent, stored map[string]*post.Post
	expires      map[string]int64
	// deleted and hidden hold the ids of posts, and those of users behind userPrefix.
	deleted, hidden map[string]bool
	clock           int64
	// chainsReposts has more reposts. No post then expires or is deleted twice, as partitions need not agree
	// on which side of those a repost falls.
	chainsReposts bool
}

const historyIDs = 400

func newHistory(t *testing.T, seed uint64, events int, options ...func(*history)) *history {
	nats, err := eventlog.StartUnsynced(t.TempDir(), quiet)
	require.NoError(t, err)
	t.Cleanup(nats.Close)
	h := &history{t: t, rng: rand.New(rand.NewPCG(seed, 2)), sent: map[string]*post.Post{}, stored: map[string]*post.Post{},
		expires: map[string]int64{}, deleted: map[string]bool{}, hidden: map[string]bool{}}
	h.log, err = eventlog.Open(t.Context(), nats.Broker, eventlog.Checkpoint{}, time.Now, quiet, Kinds()...)
	require.NoError(t, err)
	h.sequencer = eventlog.NewSequencer(h.log, eventlog.SequencerConfig{MaxLag: 1 << 20, Patience: time.Minute})
	done := make(chan error)
	go func() { done <- h.sequencer.Run(t.Context()) }()
	t.Cleanup(func() { assert.NoError(t, <-done) })
	for _, option := range options {
		option(h)
	}
	for range events {
		h.step()
	}
	for at := h.log.Floor(); at < h.log.Head(); {
		f, err := h.log.After(t.Context(), at)
		require.NoError(t, err)
		h.frames = append(h.frames, f)
		at = f.End()
	}
	return h
}

func pick[T any](rng *rand.Rand, from []T) T { return from[rng.IntN(len(from))] }

// anyID favours a few ids, so that they collect reposts, also before they are sent.
func (h *history) anyID() string { return "p" + strconv.Itoa(h.rng.IntN(1+h.rng.IntN(historyIDs))) }

func (h *history) write(e *eventlog.Event) {
	_, outcome, err := h.sequencer.Write(h.t.Context(), e)
	require.NoError(h.t, err)
	require.Equal(h.t, eventlog.Appended, outcome)
}

func (h *history) step() {
	id := h.anyID()
	switch n := h.rng.IntN(100); {
	case n < 4 && h.chainsReposts && h.deleted[id]:
	case n < 4:
		h.write(&eventlog.Event{Kind: eventlog.PostDeleted, ID: []byte(id)})
		h.deleted[id] = true
		delete(h.stored, id)
	case n < 8:
		h.hidden[id] = !h.hidden[id]
		h.write(&eventlog.Event{Kind: map[bool]eventlog.Kind{true: eventlog.PostHidden, false: eventlog.PostUnhidden}[h.hidden[id]],
			ID: []byte(id)})
	case n < 9:
		hidden := !h.hidden[userPrefix+"eve"]
		h.hidden[userPrefix+"eve"] = hidden
		h.write(&eventlog.Event{Kind: map[bool]eventlog.Kind{true: eventlog.UserHidden, false: eventlog.UserUnhidden}[hidden],
			ID: []byte("eve")})
	case n < 20:
		h.write(&eventlog.Event{Kind: PostFiled, ID: []byte(id), Body: []byte(pick(h.rng, namedFeeds))})
	case n < 23:
		h.clock += 1000
		h.write(&eventlog.Event{Kind: PostsExpired, Body: pack.AppendUint([]byte{expiryVersion}, uint64(h.clock))})
		maps.DeleteFunc(h.stored, func(id string, _ *post.Post) bool { return h.expires[id] != 0 && h.expires[id] <= h.clock })
	default:
		h.send(h.nextVersion("p" + strconv.Itoa(h.rng.IntN(historyIDs))))
	}
}

func (h *history) text() string {
	words := make([]string, 1+h.rng.IntN(5))
	for i := range words {
		words[i] = pick(h.rng, vocabulary)
	}
	return strings.Join(words, " ")
}

func (h *history) nextVersion(id string) *post.Post {
	p := &post.Post{ID: id, Version: 1, Author: post.Author{ID: pick(h.rng, users)}, Text: h.text(), Visibility: post.Public}
	old := h.sent[id]
	switch n := h.rng.IntN(12); {
	case old != nil:
		p.Version, p.Author, p.RepostOf, p.Visibility = old.Version+1, old.Author, old.RepostOf, old.Visibility
	case n < 3, n > 8 && h.chainsReposts:
		p.RepostOf = &post.Ref{ID: h.anyID()}
	case n < 5:
		quoted := h.anyID()
		p.QuoteOf = &post.Ref{ID: quoted, Post: &post.Post{ID: quoted, Author: post.Author{ID: pick(h.rng, users)}, Text: h.text()}}
	case n < 6:
		p.ReplyTo = &post.Ref{ID: h.anyID()}
	case n < 7:
		p.Visibility = post.Followers
	case n < 8:
		p.Lang, p.Geo, p.Meta = "fr", &post.Point{Lat: h.rng.Float64() / 3, Lon: 0.1}, []byte(`{"kind":"a-long-value-in-meta"}`)
		p.Author.FollowersCount = new(h.rng.Int64N(20))
	}
	if p.RepostOf != nil {
		p.Text = ""
	}
	if p.Visibility == post.Public && h.rng.IntN(4) == 0 {
		p.Feeds = []string{pick(h.rng, namedFeeds)}
	}
	return p
}

func (h *history) send(p *post.Post) {
	encoder := new(native.Encoder)
	encoder.Complete(p)
	body, err := encoder.Append(nil, p)
	require.NoError(h.t, err)
	header := HeaderOf(p)
	e := &eventlog.Event{Kind: eventlog.PostCreated, ID: []byte(p.ID), Version: uint32(p.Version), Body: body, Private: header.Private}
	switch h.rng.IntN(8) {
	case 0, 1:
		e.Kind = eventlog.PostImported
		header.ImportedAt = 1e12 + h.rng.Int64N(20)
	case 2:
		if !h.chainsReposts {
			header.ExpiresAt = h.clock + 1 + h.rng.Int64N(5000)
		}
	}
	e.Header = header.Append(nil)
	h.write(e)
	h.sent[p.ID] = p
	if h.deleted[p.ID] {
		return
	}
	// An edit keeps the post's time in the store, but an import keeps the post for good.
	if h.stored[p.ID] == nil || e.Kind == eventlog.PostImported {
		h.expires[p.ID] = header.ExpiresAt
	}
	h.stored[p.ID] = p
}

// matches returns the ids that a search should find, by the plain evaluator.
func (h *history) matches(r *rule.Rule) (ids []string) {
	withheld := func(id, author string) bool {
		private := h.sent[id] != nil && h.sent[id].Visibility == post.Followers
		return private || h.deleted[id] || h.hidden[id] || h.hidden[userPrefix+author]
	}
	for id, p := range h.stored {
		served := *p
		if quote := p.QuoteOf; quote != nil && withheld(quote.ID, quote.Post.Author.ID) {
			served.QuoteOf = &post.Ref{ID: quote.ID}
		}
		if !withheld(id, p.Author.ID) && r.Matches(&served) {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	return ids
}

// replay applies the history to each partition, in transactions of up to longest frames. With upkeep it merges, archives,
// purges and restarts meanwhile, and hears of tombstones ahead of storing them. Partitions take their turns at random,
// so they get far ahead of each other.
func (h *history) replay(db *sqldb.DB, longest int, upkeep bool) *Store {
	t, ctx := h.t, h.t.Context()
	files, err := archive.Open(ctx, t.TempDir())
	require.NoError(t, err)
	tracker := projection.NewTracker(db, h.log, 0)
	s, err := Open(ctx, db, tracker.Shared(), files)
	require.NoError(t, err)
	now := time.Now()
	applied := make([]int, len(db.All()))
	for slices.Min(applied) < len(h.frames) {
		partition := h.rng.IntN(len(applied))
		rest := h.frames[applied[partition]:]
		if len(rest) == 0 {
			continue
		}
		frames := rest[:min(len(rest), 1+h.rng.IntN(longest))]
		observed := max(slices.Max(applied), applied[partition]+len(frames)+h.rng.IntN(2)*h.rng.IntN(100))
		for _, f := range h.frames[slices.Min(applied):min(len(h.frames), observed)] {
			s.Observe(f)
		}
		if !h.apply(s, tracker, partition, frames) {
			continue
		}
		applied[partition] += len(frames)
		if !upkeep {
			continue
		}
		own := s.In(partition)
		for tier := range segment.Tiers {
			for merged := true; merged; {
				merged, err = own.index.MergeTier(ctx, tier, slog.New(slog.DiscardHandler))
				require.NoError(t, err)
			}
		}
		switch h.rng.IntN(16) {
		case 0:
			_, err = own.index.ArchiveOld(ctx, time.Now().Add(time.Hour))
		case 1:
			now = now.Add(11 * 24 * time.Hour)
			// A purge comes hours after a delete, when no partition can still be asking about the post.
			if applied[partition] == slices.Min(applied) {
				require.NoError(t, own.Purge(ctx, now))
			}
			for more := true; more && err == nil; {
				more, err = own.index.RewriteSomeFiles(ctx)
			}
		case 2:
			s, err = Open(ctx, db, tracker.Shared(), files)
		}
		require.NoError(t, err)
	}
	return s
}

// apply commits one transaction, or reports that it would have to wait for another partition.
func (h *history) apply(s *Store, tracker *projection.Tracker, partition int, frames []*eventlog.Frame) bool {
	ctx, giveUp := context.WithCancel(h.t.Context())
	var watching sync.WaitGroup
	watching.Go(func() {
		select {
		case <-tracker.Awaited(partition):
			giveUp()
		case <-ctx.Done():
		}
	})
	end := frames[len(frames)-1].End()
	var stale projection.Invalidations
	err := s.db.All()[partition].Transact(h.t.Context(), func(tx sqldb.Tx) (err error) {
		if stale, err = s.Apply(ctx, tx, frames); err == nil {
			_, err = tx.ExecContext(ctx, `UPDATE log_checkpoint SET log_position = $1`, int64(end))
		}
		return err
	})
	waited := ctx.Err() != nil
	giveUp()
	watching.Wait()
	if waited {
		for i := range s.partitions {
			select {
			case <-tracker.Awaited(i):
			default:
			}
		}
		return false
	}
	require.NoError(h.t, err)
	s.Invalidate(stale)
	tracker.Advance(projection.Progress{Partition: partition, Shared: end})
	return true
}

// answers returns all that a store says of its posts, as lines.
func answers(t *testing.T, s *Store) (lines []string) {
	ctx := t.Context()
	say := func(parts ...any) { lines = append(lines, fmt.Sprintln(parts...)) }
	describe := func(p Stored) {
		require.NoError(t, p.Unavailable)
		body, err := s.redact(ctx, &p.Header, p.Body, Lasting)
		require.NoError(t, err)
		p.Carried = nil // a purge takes out the authors of what it strips
		say(p.ID, p.Key, p.Version, p.Header, string(body))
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
		say(feed, keys)
		posts, standIns, err := s.LoadAt(ctx, keys)
		require.NoError(t, err)
		say(standIns)
		for _, p := range posts {
			describe(p)
		}
	}
	newest, err := s.Keys(ctx, feeds, eventlog.Span{Before: eventlog.MaxKey}, 50)
	require.NoError(t, err)
	say(newest)
	for i := range historyIDs {
		id := "p" + strconv.Itoa(i)
		p, err := s.Find(ctx, id)
		require.NoError(t, err)
		describe(p)
		shares, _, err := s.Shares(ctx, []string{id}, 1000)
		require.NoError(t, err)
		some, err := s.SharesIn(ctx, id, feeds[2:11])
		require.NoError(t, err)
		for _, share := range append(shares[id], some...) {
			say(id, share.Entry, share.RepostID, share.Repost)
		}
	}
	return lines
}

func (h *history) checkSearches(s *Store) {
	t, ctx := h.t, h.t.Context()
	for _, source := range rules {
		r, err := rule.Parse(source)
		require.NoError(t, err, source)
		bucketOf := func(key eventlog.SortKey) int64 { return key.UnixMilli() / 7 }
		var found []string
		buckets := map[int64]int{}
		// A search that is out of time goes on from where it stopped.
		search := Search{Rule: r, Span: eventlog.Span{Before: eventlog.MaxKey}, OutOfTime: func() bool { return h.rng.IntN(40) == 0 }}
		last := eventlog.MaxKey
		for unfinished := true; unfinished; {
			search.Span, unfinished, err = s.Search(ctx, search, func(result *Result) error {
				require.Less(t, result.Key, last)
				last = result.Key
				found = append(found, result.ID)
				buckets[bucketOf(result.Key)]++
				if h.rng.IntN(30) == 0 {
					return ErrEnough
				}
				return nil
			})
			require.NoError(t, err)
		}
		slices.Sort(found)
		require.Equal(t, h.matches(r), found, source)

		counted := map[int64]int{}
		search.Span = eventlog.Span{Before: eventlog.MaxKey}
		for incomplete := true; incomplete; {
			counts, err := s.Count(ctx, search, bucketOf)
			require.NoError(t, err)
			for bucket, count := range counts.Buckets {
				counted[bucket] += count
			}
			incomplete = counts.Incomplete
			search.Span.Before = counts.After + 1
		}
		require.Equal(t, buckets, counted, source)
	}
}

func openSQLite(t *testing.T) *sqldb.DB {
	db, err := sqldb.OpenSQLite(t.Context(), filepath.Join(t.TempDir(), "test.db"))
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, db.Close()) })
	return db
}

func TestTheSameEventsGiveTheSameAnswersHoweverTheyAreCut(t *testing.T) {
	t.Parallel()
	for seed := range uint64(3) {
		t.Run("SQLite", func(t *testing.T) {
			t.Parallel()
			if seed > 0 && testing.Short() {
				t.Skip("one seed shows the race detector all the goroutines")
			}
			h := newHistory(t, seed, 900)
			whole := h.replay(openSQLite(t), 1<<30, false)
			h.checkSearches(whole)
			want := answers(t, whole)
			for _, longest := range []int{4, 60} {
				s := h.replay(openSQLite(t), longest, true)
				require.Equal(t, want, answers(t, s))
				h.checkSearches(s)
			}
		})
	}
	t.Run("PostgreSQL", func(t *testing.T) {
		t.Parallel()
		h := newHistory(t, 11, 700)
		s := h.replay(openPostgres(t, 1), 20, true)
		require.Equal(t, answers(t, h.replay(openSQLite(t), 1<<30, false)), answers(t, s))
		h.checkSearches(s)
	})
}

func openPostgres(t *testing.T, databases int) *sqldb.DB {
	db, err := sqldb.OpenPostgres(t.Context(), sqldbtest.URLs(t, databases), "test")
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, db.Close()) })
	return db
}
