package e2e_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/base/retry"
	"github.com/millrace/millrace/internal/cluster"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/ops/move"
	"github.com/millrace/millrace/internal/server"
	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/internal/store/projection"
	"github.com/millrace/millrace/internal/store/reactions"
	"github.com/millrace/millrace/internal/store/sqldb"
	"github.com/millrace/millrace/internal/store/sqldb/sqldbtest"
)

func TestWhileAPartitionIsDownOnlyWhatNeedsItIsRefused(t *testing.T) {
	t.Parallel()
	for down := range 2 {
		t.Run(fmt.Sprint("database ", down+1), func(t *testing.T) {
			t.Parallel()
			up := 1 - down
			direct := newStores(t, 2)
			names := newNamer(t, direct)
			st, link := direct.through(t, down)
			a := start(t, st.node("a"))
			b := start(t, st.node("b", cluster.Web, cluster.Pipeline))
			a.awaitOwned("partitions", map[string]int{"a": 1, "b": 1})

			author, reader, away := names.user(up), names.user(up), names.user(down)
			kept, deleted, elsewhere, deletedThere := names.post(up), names.post(up), names.post(down), names.post(down)
			a.stream("s", "text")
			a.call("PUT /v1/users/"+author, `{"name":"Ada"}`).is(200)
			a.follows(reader, author)
			for _, id := range []string{kept, deleted, elsewhere, deletedThere} {
				a.says(author, id, "")
			}
			for _, s := range []*testServer{a, b} {
				require.Len(t, s.home(reader), 4)
				s.all("s")
			}
			polled := b.page(homeOf(reader)).Newest
			_, cursor := b.replay("s", "start")
			live := b.follow("s", "cursor="+cursor)

			link.cut(true)
			lists := []string{"/v1/users/" + reader + "/timeline", "/v1/users/" + author + "/posts", "/v1/search?q=text"}
			for _, s := range []*testServer{a, b} {
				s.eventually(func() bool { return strings.Contains(s.logs.String(), "a database is out of reach") })
				for _, list := range lists {
					s.call("GET "+list, "").refused(503, "database_unavailable")
				}
			}
			assert.Contains(t, b.getPost(kept).is(200).body, `"name":"Ada"`)

			// Posts are taken and streamed, and those of the other partition can be read.
			during := []string{names.post(up), names.post(down)}
			require.Equal(t, 2, a.ingest(by(author, during[0], "")+by(author, during[1], "")).Accepted)
			for i, e := range live.take(2) {
				assert.Equal(t, during[i], e.Post.ID)
			}
			b.getPost(during[0]).is(200)
			b.getPost(during[1]).refused(503, "database_unavailable")

			for _, id := range []string{deleted, deletedThere} {
				a.call("DELETE /v1/posts/"+id, "").is(204)
			}
			b.getPost(deleted).refused(410, "post_deleted")
			b.getPost(deletedThere).refused(410, "post_deleted")

			viewer := names.user(up)
			b.call("GET /v1/posts/"+kept+"?viewer="+viewer, "").is(200)
			a.relate("PUT "+author+" blocks/"+viewer, "")
			b.call("GET /v1/posts/"+kept+"?viewer="+viewer, "").refused(404, "post_not_found")
			a.call("PUT /v1/users/"+author+"/blocks/"+away, "").refused(503, "database_unavailable")

			link.cut(false)
			b.eventually(func() bool { return b.call("GET "+homeOf(reader), "").status == 200 })
			assert.Equal(t, []string{during[1], during[0]}, b.page(homeOf(reader), "after="+polled).ids())
			assert.Equal(t, []string{during[1], during[0], elsewhere, kept}, b.home(reader))
			assert.NotContains(t, a.logs.String()+b.logs.String(), "gives up its work", "no node could have done better")
		})
	}
}

func TestPostsAreTakenForAPartitionThatWentDownJustAfterACommit(t *testing.T) {
	t.Parallel()
	direct := newStores(t, 2)
	names := newNamer(t, direct)
	st, link := direct.through(t, 1)
	a := start(t, st.node("a"))
	b := start(t, st.node("b", cluster.Web), func(s *testServer) { s.config.Upkeep = time.Hour })
	author, first, last, during := names.user(0), names.post(1), names.post(1), names.post(1)
	require.Equal(t, 1, b.ingest(by(author, first, "")).Accepted)
	a.says(author, last, "")
	b.call("GET /v1/streams", "").is(200) // so b has heard of that commit, but has not read its filters

	link.cut(true)
	defer link.cut(false)
	got := b.ingest(by(author, last, "") + by(author, during, ""))
	assert.Equal(t, ingested{Accepted: 2, Repeats: 1}, ingested{Accepted: got.Accepted, Repeats: got.Repeats})
}

func TestAReaderPassesARecentDeleteInAPartitionThatIsDown(t *testing.T) {
	t.Parallel()
	direct := newStores(t, 2)
	names := newNamer(t, direct)
	st, link := direct.through(t, 1)
	s := start(t, st.node("a"))
	author, deleted, kept, later := names.user(0), names.post(1), names.post(1), names.post(1)
	s.stream("s", "text")
	s.says(author, deleted, "")
	s.call("DELETE /v1/posts/"+deleted, "").is(204)
	s.says(author, kept, "")
	s.says(author, later, "") // by now the delete is known to be stored

	link.cut(true)
	defer link.cut(false)
	assert.Equal(t, []string{kept, later}, s.all("s"))
}

func TestANodeThatCannotReachADatabaseGivesUpItsWork(t *testing.T) {
	t.Parallel()
	st := newStores(t, 2)
	cut, link := st.through(t, 1)
	a := start(t, cut.node("a"))
	a.stream("s", "text")
	a.follows("bob", "ada")
	before := a.saysMany("ada", "before", 10)
	b := start(t, st.node("b"))
	b.awaitOwned("partitions", map[string]int{"a": 1, "b": 1})
	b.awaitOwned("pipeline", map[string]int{"a": 1})

	link.cut(true)
	b.awaitOwned("partitions", map[string]int{"b": 2})
	b.awaitOwned("pipeline", map[string]int{"b": 1})
	b.awaitOwned("streams", map[string]int{"b": 16})
	a.call("GET /readyz", "").refused(503, "database_unavailable")
	after := b.saysMany("ada", "after", 10)
	assert.Equal(t, slices.Concat(after, before), b.home("bob"))
	assert.Len(t, b.all("s"), 20)

	link.cut(false)
	b.awaitOwned("partitions", map[string]int{"a": 1, "b": 1})
	a.says("ada", "last", "")
	assert.Len(t, a.home("bob"), 21)
	a.call("GET /readyz", "").is(200)
}

func TestAReactionToARepostWaitsForTheOriginalInAPartitionThatIsBehind(t *testing.T) {
	t.Parallel()
	st := newStores(t, 2)
	names := newNamer(t, st)
	original, repost := names.post(1), names.post(0)
	var behind atomic.Bool
	hold := projection.Uncached(func(ctx context.Context, tx sqldb.Tx, _ []*eventlog.Frame) error {
		for tx.Partition() == 1 && behind.Load() && retry.Pause(ctx, time.Millisecond) == nil {
			continue
		}
		return nil
	})
	s := start(t, st.node("a"), func(s *testServer) {
		s.config.Features = []server.Feature{{Name: "hold", Open: func(context.Context, *server.Engine) (server.Hooks, error) {
			return server.Hooks{Projection: hold, Partitioned: true}, nil
		}}}
	})
	s.call("PUT /v1/users/ada", "{}").is(200)

	behind.Store(true)
	s.ingest(by("ada", original, "") + fmt.Sprintf(`{"id":%q,"author":"bob","repost_of":%q}`, repost, original))
	s.getPost(repost).is(200)
	time.AfterFunc(200*time.Millisecond, func() { behind.Store(false) })
	s.call("PUT "+reactionURL("cy", "like", repost), "").is(204)
	assert.Contains(t, s.call("GET /v1/posts/"+original+"/reactions?wait=true", "").is(200).body, `"cy"`)
}

func TestAReactionCountsThoughItsOwnerHasYetToHearThatThePostIsStored(t *testing.T) {
	t.Parallel()
	st := newStores(t, 1)
	// The owner hears nothing after the first post, until it has applied a reaction.
	var deaf atomic.Bool
	applied := make(chan struct{})
	release := sync.OnceFunc(func() { close(applied) })
	watch := projection.Uncached(func(_ context.Context, _ sqldb.Tx, frames []*eventlog.Frame) error {
		for range eventlog.EventsOf(frames, reactions.Reacted) {
			release()
		}
		return nil
	})
	stall := func(ctx context.Context, stale projection.Invalidations) error {
		if stale.Has(poststore.ArrivalsTopic) {
			deaf.Store(true)
			select {
			case <-applied:
			case <-ctx.Done():
			}
		}
		return nil
	}
	with := func(hooks server.Hooks) func(*testServer) {
		open := func(context.Context, *server.Engine) (server.Hooks, error) { return hooks, nil } //nolint:unparam // a Feature needs it
		return func(s *testServer) { s.config.Features = []server.Feature{{Name: "stall", Open: open}} }
	}
	start(t, st.node("owner", cluster.Pipeline), with(server.Hooks{Projection: watch, Invalidate: stall}))
	front := start(t, st.node("front", cluster.Web, cluster.Queue, cluster.Matcher), with(server.Hooks{Projection: watch}))
	front.ingest(by("ada", "first", ""))
	front.getPost("first").is(200)
	front.eventually(deaf.Load)

	front.ingest(by("ada", "liked", ""))
	front.getPost("liked").is(200)
	front.call("PUT "+reactionURL("bob", "like", "liked"), "").is(204)
	assert.Contains(t, front.call("GET /v1/posts/liked/reactions?wait=true", "").is(200).body, `"bob"`)
}

// mute is a feature by which an owner commits, and then says nothing of it until it is stopped.
type mute struct{ on, committed atomic.Bool }

func (m *mute) option(s *testServer) {
	nothing := projection.Uncached(func(context.Context, sqldb.Tx, []*eventlog.Frame) error { return nil })
	afterCommit := func(ctx context.Context, _ *projection.Commit) {
		if m.on.Load() {
			m.committed.Store(true)
			<-ctx.Done()
		}
	}
	s.config.Features = []server.Feature{{Name: "mute", Open: func(context.Context, *server.Engine) (server.Hooks, error) {
		return server.Hooks{Projection: nothing, Partitioned: true, AfterCommit: afterCommit}, nil
	}}}
}

func TestAChangeOfOwnerLeavesCachesAndQueuesWarm(t *testing.T) {
	t.Parallel()
	st := newStores(t, 2)
	names := newNamer(t, st)
	var muted mute
	first := start(t, st.node("first", cluster.Pipeline), new(mute).option)
	front := start(t, st.node("front", cluster.Web, cluster.Queue, cluster.Matcher), new(mute).option)
	front.follows("bob", "ada")
	posts := front.saysMany("ada", "warm", 30)
	edited := names.post(1)
	front.says("ada", edited, "")
	posts = slices.Insert(posts, 0, edited)
	front.eventually(func() bool { return front.page(homeOf("bob"), "limit=100").tier == "queue" })

	// Each check stores one more post, which is all that may be loaded.
	checkWarm := func(changed int) page {
		before := front.timelineStats()
		id := names.post(len(posts) % 2)
		front.says("ada", id, "")
		posts = slices.Insert(posts, 0, id)
		p := front.page(homeOf("bob"), "limit=100")
		after := front.timelineStats()
		assert.Equal(t, posts, p.ids())
		assert.Equal(t, "queue", p.tier)
		assert.Equal(t, before.KeyLoads, after.KeyLoads)
		assert.LessOrEqual(t, after.PostLoads-before.PostLoads, 1+changed+1, "one may share a stamp by chance")
		return p
	}
	second := start(t, st.node("second", cluster.Pipeline), muted.option)
	front.awaitOwned("partitions", map[string]int{"first": 1, "second": 1})
	checkWarm(0)

	// The owner goes between a commit and its report. Its successor must announce the edit, and deliver the post.
	muted.on.Store(true)
	unannounced := names.post(1)
	front.ingest(by("ada", unannounced, "") + fmt.Sprintf(`{"id":%q,"author":"ada","text":"Edited.","version":2}`, edited))
	posts = slices.Insert(posts, 0, unannounced)
	front.eventually(muted.committed.Load)
	second.stop()
	front.awaitOwned("partitions", map[string]int{"first": 2})
	p := checkWarm(2)
	assert.Equal(t, "Edited.", p.Items[slices.Index(posts, edited)].Post.Text)

	// The same holds if the owner was the pipeline too.
	third := start(t, st.node("third", cluster.Pipeline), new(mute).option)
	front.awaitOwned("partitions", map[string]int{"first": 1, "third": 1})
	first.stop()
	third.eventually(func() bool { return strings.Contains(third.logs.String(), "this node is now the pipeline") })
	checkWarm(0)
}

// holdingBack returns a feature that keeps the second partition from committing for as long as held is set.
func holdingBack(held *atomic.Bool) func(*testServer) {
	apply := projection.Uncached(func(_ context.Context, tx sqldb.Tx, _ []*eventlog.Frame) error {
		if tx.Partition() == 1 && held.Load() {
			return errors.New("held back")
		}
		return nil
	})
	feature := server.Feature{Name: "holding", Open: func(context.Context, *server.Engine) (server.Hooks, error) {
		return server.Hooks{Projection: apply, Required: true, Partitioned: true}, nil
	}}
	return func(s *testServer) { s.config.Features = []server.Feature{feature} }
}

func TestListsEndAtTheSlowestPartitionSoPollsMissNothing(t *testing.T) {
	t.Parallel()
	st := newStores(t, 3)
	added := st.databases
	st.databases = st.databases[:2]
	names := newNamer(t, st)
	var held atomic.Bool
	s := start(t, st.split, holdingBack(&held))
	s.follows("bob", "ada")
	s.says("ada", "old", "")
	lists := []string{"/v1/users/bob/timeline?", "/v1/users/ada/posts?", "/v1/search?q=text"}
	newest := map[string]string{}
	poll := func(list string) []string {
		p := s.page(list, "after="+newest[list])
		newest[list] = p.Newest
		return p.ids()
	}
	for _, list := range lists {
		require.Equal(t, []string{"old"}, poll(list))
	}

	held.Store(true)
	slow, quick := names.post(1), names.post(0)
	s.ingest(by("ada", slow, "") + by("ada", quick, ""))
	s.getPost(quick).is(200)
	for _, list := range lists {
		assert.Empty(t, poll(list), list)
	}

	// Shards that are at different places in the log cannot be put together.
	s.stop()
	spread := func() error {
		_, err := interrupted(t, "", func(ctx context.Context, w move.Watcher) error { return server.Spread(ctx, added, w) })
		return err
	}
	require.ErrorContains(t, spread(), "before every database had applied the same part of the log")

	held.Store(false)
	require.NoError(t, s.tryStart())
	assert.Equal(t, 2, s.ingest(by("ada", slow, "")+by("ada", quick, "")).Repeats)
	s.page(homeOf("bob"))
	for _, list := range lists {
		assert.Equal(t, []string{quick, slow}, poll(list), list)
	}
	s.stop()
	require.NoError(t, spread())
}

func TestAPartitionThatIsPutBackFromACopyCatchesUp(t *testing.T) {
	t.Parallel()
	st := newStores(t, 2)
	s := start(t, st.split)
	s.follows("bob", "ada")
	old := s.saysMany("ada", "old", 10)
	s.home("bob")
	s.stop()
	const eachTable = `DO $$ DECLARE t TEXT; BEGIN
		FOR t IN SELECT tablename FROM pg_tables WHERE schemaname = current_schema() AND tablename NOT LIKE 'copy\_%%' LOOP
			EXECUTE format('%s', t);
		END LOOP; END $$`
	sqldbtest.Exec(t, st.databases[1], fmt.Sprintf(eachTable, "CREATE TABLE copy_%1$s AS TABLE %1$s"))

	require.NoError(t, s.tryStart())
	later := s.saysMany("ada", "later", 10)
	s.call("DELETE /v1/posts/"+old[0], "").is(204)
	for i := range 4 {
		s.follows(fmt.Sprint("fan", i), "ada")
		s.relate(fmt.Sprint("PUT ada blocks/foe", i), "")
	}
	s.stop()
	sqldbtest.Exec(t, st.databases[1], fmt.Sprintf(eachTable, "DELETE FROM %1$s; INSERT INTO %1$s TABLE copy_%1$s"))

	require.NoError(t, s.tryStart())
	for i := range 4 {
		assert.Empty(t, s.page(fmt.Sprint("/v1/users/ada/posts?viewer=foe", i)).Items)
		assert.Equal(t, slices.Concat(later, old[1:]), s.home(fmt.Sprint("fan", i)))
	}
}
