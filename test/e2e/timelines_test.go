package e2e_test

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/timeline/queue"
	"github.com/millrace/millrace/post"
)

func TestPagingReachesTheFirstPostEverWhileNewOnesArrive(t *testing.T) {
	t.Parallel()
	s := start(t, archiving, func(s *testServer) { s.config.Timelines.QueueEntries = 100 })
	s.follows("ada", "bob", "cy")
	want := s.saysMany("bob", "archived", 1500)
	s.archiveAll("bob")
	want = append(s.saysMany("cy", "stored", 300), want...)
	s.page(homeOf("ada"))
	want = append(s.saysMany("bob", "queued", 90), want...)

	var got, tiers []string
	for cursor, n := "", 0; ; n++ {
		p := s.page(homeOf("ada"), "limit=37", "cursor="+cursor)
		got, tiers, cursor = append(got, p.ids()...), append(tiers, p.tier), p.Next
		if cursor == "" {
			break
		}
		s.saysMany("cy", fmt.Sprint("new", n, "-"), 3)
		s.reposts("cy", fmt.Sprint("again", n), want[n*31%len(want)])
	}
	assert.Equal(t, want, got)
	assert.Equal(t, []string{"queue", "store", "archive"}, slices.Compact(tiers))
}

func TestCrossingTheLimitOfFollowersChangesNoResult(t *testing.T) {
	t.Parallel()
	s := start(t, func(s *testServer) { s.config.Timelines.MostFollowers = 3 })
	var readers, want []string
	for i := range 6 {
		readers = append(readers, fmt.Sprint("r", i))
		s.follows(readers[i], "star", "bob"+readers[i])
		s.home(readers[i])
		delivered := s.timelineStats().Deliveries
		s.says("star", fmt.Sprint("p", i), "")
		want = slices.Insert(want, 0, fmt.Sprint("p", i))
		stats := s.timelineStats()
		if i < 3 {
			assert.Equal(t, [2]int{0, i + 2}, [2]int{stats.PopularFeeds, stats.Deliveries - delivered}, "to each follower, and to the author")
		} else {
			assert.Equal(t, [2]int{1, 1}, [2]int{stats.PopularFeeds, stats.Deliveries - delivered})
		}
		for _, reader := range append(readers, "star") {
			assert.Equal(t, want, s.home(reader), reader)
		}
	}
	for _, reader := range readers[1:] {
		s.relate("DELETE "+reader+" following/users/star", "")
	}
	s.says("star", "last", "")
	p := s.page(homeOf("r0"))
	assert.Equal(t, append([]string{"last"}, want...), p.ids())
	assert.Equal(t, "queue", p.tier)
}

func TestAnUnreachableQueueIsNotNoticed(t *testing.T) {
	t.Parallel()
	cut := new(atomic.Bool)
	s := start(t, cutBy(cut))
	s.follows("ada", "bob")
	s.says("bob", "p1", "")
	s.home("ada")
	cut.Store(true)
	assert.Equal(t, []string{"p1"}, s.home("ada"))
	s.says("bob", "missed", "")
	assert.Equal(t, []string{"missed", "p1"}, s.home("ada"))
	cut.Store(false)
	assert.Equal(t, []string{"missed", "p1"}, s.home("ada"), "the queue is back, and lacks a key")
	want := append(s.saysMany("bob", "q", 2500), "missed", "p1")
	assert.Equal(t, want, s.home("ada"))
	want = append(s.saysMany("bob", "r", 2500), want...)
	p := s.page(homeOf("ada"))
	assert.Equal(t, want[:20], p.ids())
	assert.Equal(t, "queue", p.tier)
}

func TestManyReadersOfOneColdHomeCauseOneLoad(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.follows("ada", "bob")
	want := s.saysMany("bob", "p", 100)[:20]
	s.restart()
	var readers sync.WaitGroup
	for range 50 {
		readers.Go(func() { assert.Equal(t, want, s.page(homeOf("ada")).ids()) })
	}
	readers.Wait()
	stats := s.timelineStats()
	assert.Equal(t, [2]int{1, 21}, [2]int{stats.KeyLoads, stats.PostLoads}, "a page, and one more to know that it is not the last")
}

func TestQueuesStayWithinTheirMemory(t *testing.T) {
	t.Parallel()
	const most = queue.Shards * 2000
	s := start(t, func(s *testServer) { s.config.Timelines.QueueBytes = most })
	var follows strings.Builder
	for i := range 300 {
		fmt.Fprintf(&follows, "r%d bob\n", i)
	}
	s.call("POST /v1/follows", follows.String()).is(200)
	for i := range 300 {
		s.page(homeOf(fmt.Sprint("r", i)))
	}
	before := s.timelineStats()
	want := s.saysMany("bob", "p", 100)
	assert.Equal(t, want, s.home("r0"))
	after := s.timelineStats()
	assert.True(t, after.Queues > 0 && after.Queues < before.Queues && after.QueueBytes <= most, "%+v", after)
}

func TestAPageThatLooksThroughTooMuchEndsEarlyWithACursor(t *testing.T) {
	t.Parallel()
	s := start(t, func(s *testServer) { s.config.Timelines.MostLooks = 50 })
	s.follows("ada", "bob", "hidden")
	s.says("bob", "p", "")
	s.saysMany("hidden", "h", 300)
	s.call("PATCH /v1/users/hidden", `{"hidden":true}`).is(200)
	p := s.page(homeOf("ada"))
	for assert.Empty(t, p.Items); len(p.Items) == 0; p = s.page(homeOf("ada"), "cursor="+p.Next) {
		require.NotEmpty(t, p.Next)
	}
	assert.Equal(t, []string{"p"}, p.ids())
}

func TestPollingFromAnEmptyHomeAndFillingAGap(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.follows("ada", "bob")
	after := "after=" + s.page(homeOf("ada")).Newest
	s.saysMany("bob", "p", 5)
	first := s.page(homeOf("ada"), after, "limit=2")
	assert.Equal(t, []string{"p1", "p0"}, first.ids())
	assert.Equal(t, []string{"p4", "p3", "p2"}, s.page(homeOf("ada"), "cursor="+first.Next).ids())
	assert.Equal(t, []string{"p4", "p3", "p2"}, s.page(homeOf("ada"), "after="+first.Items[0].Cursor).ids())
	top := s.page(homeOf("ada"), "limit=1")
	assert.Equal(t, []string{"p3", "p2"}, s.page(homeOf("ada"), "after="+first.Newest, "cursor="+top.Next).ids())

	for _, query := range []string{"limit=0", "limit=201", "limit=many"} {
		s.call("GET "+homeOf("ada")+"&"+query, "").refused(422, "invalid_request")
	}
	s.firehose("s")
	_, streamCursor := s.replay("s", "")
	for _, query := range []string{"cursor=x", "after=12", "cursor=" + streamCursor, "cursor=01ffffffffffffffff"} {
		s.call("GET "+homeOf("ada")+"&"+query, "").refused(400, "invalid_cursor")
	}
	s.call("GET /v1/users/a%00b/timeline", "").refused(422, "invalid_request")
	s.call("GET /v1/feeds/"+strings.Repeat("x", 513), "").refused(422, "invalid_request")
}

func TestProfilesAreJoinedOnReading(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.follows("ada", "u%2F7")
	s.call("POST /v1/posts", `{"id":"p","author":{"id":"u/7","name":"Old","bio":"As posted"},"text":"Hi @Ada"}`).is(201)
	s.says("ada", "answer", `,"mentions":["BOBBY"]`)
	authors := func() [2]post.Author {
		return [2]post.Author{s.page(homeOf("ada")).Items[1].Post.Author, decode[post.Post](s.call("GET /v1/posts/p", "")).Author}
	}
	assert.Equal(t, "Old", authors()[0].Name)
	assert.Empty(t, s.page("/v1/users/u%2F7/mentions?").Items)

	s.call("PUT /v1/users/u%2F7", `{"Name":"Bob","handle":"bobby","avatar":"https://example.com/b.png","meta":{"a":1,"b":2}}`).is(200)
	assert.JSONEq(t, `{"id":"u/7","handle":"bobby","name":"Robert","meta":{"a":1},"hidden":false}`,
		s.call("PATCH /v1/users/u%2F7", `{"name":"Robert","avatar_url":null,"meta":{"b":null}}`).is(200).body)
	want := post.Author{ID: "u/7", Handle: "bobby", Name: "Robert", Bio: "As posted", Meta: []byte(`{"a":1}`)}
	assert.Equal(t, [2]post.Author{want, want}, authors())
	assert.Equal(t, []string{"answer"}, s.page("/v1/users/u%2F7/mentions?").ids(), "by their handle")
	tweet := `{"id_str":"1","created_at":"Wed Oct 10 20:19:24 +0000 2018","text":"@ada","user":{"id_str":"2","screen_name":"x"},"entities":{"user_mentions":[{"screen_name":"ada","id_str":"3"}]}}`
	require.Equal(t, 1, s.ingest(tweet).Accepted)
	assert.Equal(t, []string{"p"}, s.page("/v1/users/ada/mentions?wait=true").ids(), "another network's ada is someone else")

	s.call("POST /v1/posts", `{"id":"v","author":{"id":"u/7","verified":true,"bio":"Old","location":"Here"},"text":"x"}`).is(201)
	s.call("PATCH /v1/users/u%2F7", `{"verified":false,"bio":""}`).is(200)
	s.call("PATCH /v1/users/u%2F7", `{"meta":null}`).is(200)
	assert.Equal(t, post.Author{ID: "u/7", Handle: "bobby", Name: "Robert", Location: "Here"},
		s.page(homeOf("ada")).Items[0].Post.Author, "an empty value takes away")

	s.call("PUT /v1/users/u%2F7", `{"id":"another"}`).refused(422, "invalid_profile")
	s.call("PUT /v1/users/u%2F7", `{"name":7}`).refused(422, "invalid_profile")
	s.call("PATCH /v1/users/u%2F7", `{"bio":"`+strings.Repeat("x", 40<<10)+`"}`).is(200)
	s.call("PATCH /v1/users/u%2F7", `{"location":"`+strings.Repeat("x", 40<<10)+`"}`).refused(413, "too_large")
	assert.JSONEq(t, `{"id":"u/7","hidden":false}`, s.call("PUT /v1/users/u%2F7", `{}`).is(200).body)
}

func TestAHiddenUserIsHiddenEverywhereUntilUndone(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.call("PUT /v1/streams/all", `{"kind":"firehose","deletes":"all"}`).is(201)
	s.follows("ada", "bob")
	s.says("bob", "p", "")
	s.says("ada", "q", `,"quote_of":`+by("bob", "p", ""))
	seen := func() (count int) {
		for _, path := range []string{homeOf("ada"), "/v1/users/bob/posts", "/v1/posts/p", "/v1/posts/q",
			"/v1/streams/all/events?cursor=start&follow=false"} {
			count += strings.Count(s.call("GET "+path, "").body, "Text of p.")
		}
		return count
	}
	assert.Equal(t, 8, seen())
	s.call("PATCH /v1/users/bob", `{"hidden":true}`).is(200)
	assert.Contains(t, s.call("PUT /v1/users/bob", `{"name":"Bob"}`).body, `"hidden":true`)
	assert.Zero(t, seen())
	s.restart()
	assert.Zero(t, seen())
	s.call("GET /v1/posts/p", "").refused(404, "post_hidden")
	s.call("PATCH /v1/users/bob", `{"hidden":false}`).is(200)
	assert.Equal(t, 8, seen())
	assert.Equal(t, []string{"p", "q", "hide_user bob", "unhide_user bob"}, s.all("all"))
}

func TestListsOfRelations(t *testing.T) {
	t.Parallel()
	s := start(t)
	list := func(path string) (ids []string) {
		for cursor := ""; ; {
			p := decode[struct {
				Items []struct{ Type, ID string }
				Next  string
			}](s.call("GET /v1/"+path+"?limit=2&wait=true&cursor="+cursor, "").is(200))
			for _, it := range p.Items {
				ids = append(ids, it.Type+" "+it.ID)
			}
			cursor = p.Next
			if cursor == "" {
				return ids
			}
		}
	}
	result := decode[ingested](s.call("POST /v1/follows",
		"\ufeffFollower;Followed\r\nada;bob\r\ncy;bob\r\nbroken\r\nada;ada\r\nada;cy\r\ndi;bob\r\n").is(200))
	assert.Equal(t, [4]int{5, 1, 1, 4}, [4]int{result.Accepted, result.Repeats, result.Rejected, result.Errors[0].Line})
	s.relate("PUT ada following/feeds/group:42", `{"replies":false}`)
	s.follows("ada", "bob")
	assert.Equal(t, []string{"feed group:42", "user cy", "user bob"}, list("users/ada/following"))
	assert.Equal(t, []string{"user di", "user cy", "user ada"}, list("users/bob/followers"))
	assert.Equal(t, []string{"user ada"}, list("feeds/group:42/followers"))
	assert.Contains(t, s.call("GET /v1/users/ada/following/feeds/group:42", "").is(200).body, `"reposts":true,"replies":false`)

	s.says("ada", "p", "")
	s.says("cy", "q", `,"quote_of":`+by("ada", "p", ""))
	s.follows("bob", "cy")
	s.relate("PUT bob blocks/ada", "")
	s.relate("PUT bob mutes/di", "")
	assert.Equal(t, [][]string{{"user ada"}, {"user di"}, {"user di", "user cy"}, {"feed group:42", "user cy"}},
		[][]string{list("users/bob/blocks"), list("users/bob/mutes"), list("users/bob/followers"), list("users/ada/following")})
	s.call("GET /v1/users/ada/following/users/bob", "").refused(404, "relation_not_found")
	assert.Equal(t, &post.Ref{ID: "p"}, s.page(homeOf("bob")).Items[0].Post.QuoteOf, "a blocked user's post is not shown inside another")
	s.relate("DELETE bob blocks/ada", "")
	s.call("GET /v1/users/ada/following/users/bob", "").is(200)
	s.call("PUT /v1/users/ada/blocks/ada", "").refused(422, "invalid_request")
}

func TestImportedHistoryIsPlacedByItsOwnTimeAndStaysOffStreams(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.firehose("all")
	s.follows("ada", "bob")
	s.says("bob", "live", "")
	after := "after=" + s.page(homeOf("ada")).Newest
	at := func(id, time string) string { return by("bob", id, `,"created_at":"`+time+`"`) }
	history := at("2015", "2015-01-01") + at("1960", "1960-01-01") + at("2020a", "2020-01-01") +
		by("bob", "undated", "") + at("2020b", "2020-01-01") + at("future", "2999-01-01")
	result := decode[ingested](s.call("POST /v1/ingest?import=true", history).is(200))
	require.Equal(t, 1, result.Rejected)
	assert.Contains(t, result.Errors[0].Reason, "created_at")
	assert.Equal(t, 5, decode[ingested](s.call("POST /v1/ingest?import=true", history+at("2020c", "2020-01-01"))).Repeats)
	s.says("bob", "later", "")

	home := s.home("ada")
	assert.Equal(t, []string{"later", "live", "2020c", "2020b", "2020a", "2015", "1960"},
		slices.DeleteFunc(slices.Clone(home), func(id string) bool {
			return id == "future"
		}))
	assert.Contains(t, home[1:3], "future", "it counts as just before its import")
	assert.Contains(t, s.page(homeOf("ada"), after).ids(), "later")
	assert.Equal(t, []string{"live", "later"}, s.all("all"))

	const unnamed = `{"author":"cy","text":"no id","created_at":"2001-01-01"}`
	s.call("POST /v1/ingest?import=true", unnamed).is(200)
	assert.Equal(t, 1, decode[ingested](s.call("POST /v1/ingest?import=true", unnamed)).Repeats)

	s.call("DELETE /v1/posts/2020c", "").is(204)
	s.home("ada")
	s.call("POST /v1/ingest?import=true", at("2020d", "2020-01-01")).is(200)
	assert.Contains(t, s.home("ada"), "2020d", "at the key that the deleted post had")
}
