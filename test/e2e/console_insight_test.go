package e2e_test

import (
	"fmt"
	"net/url"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type shownPosts struct {
	Sample           struct{ Posts int }
	Posts            []struct{ ID string }
	Matches, Skipped int
	Cursor           string
}

func (s shownPosts) ids() (ids []string) {
	for _, p := range s.Posts {
		ids = append(ids, p.ID)
	}
	return ids
}

func TestInsightShowsOnlyWhatAStreamMayHave(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.stream("wild", "otter")
	for _, id := range []string{"first", "deleted", "hidden", "edited", "last"} {
		s.post(id, "an otter")
	}
	s.call("POST /v1/posts", `{"id":"private","author":"eve","text":"an otter","visibility":"followers"}`).is(201)
	s.call("DELETE /v1/posts/deleted", "").is(204)
	s.call("PATCH /v1/posts/hidden", `{"hidden":true}`).is(200)
	s.call("PATCH /v1/posts/edited", `{"text":"a heron"}`).is(200)

	trial := decode[shownPosts](s.call("POST /v1/insight/try", `{"value":"otter","limit":1}`).is(200))
	assert.Equal(t, []string{"last"}, trial.ids())
	assert.Equal(t, []int{2, 3}, []int{trial.Matches, trial.Sample.Posts})
	s.call("POST /v1/insight/try", `{"value":"otter AND"}`).refused(422, "invalid_rule")
	assert.JSONEq(t, `{"authors":[{"id":"ada"}]}`, s.call("GET /v1/insight/authors", "").is(200).body)

	s.all("wild")
	tail := decode[shownPosts](s.call("GET /v1/insight/tail/wild", "").is(200))
	assert.Equal(t, []string{"last", "edited", "first"}, tail.ids())
	body, ids := lines("p", 50, "more otter")
	s.ingest(body)
	s.all("wild")
	tail = decode[shownPosts](s.call("GET /v1/insight/tail/wild?limit=2&cursor="+tail.Cursor, "").is(200))
	assert.Equal(t, []string{ids[49], ids[48]}, tail.ids())
	assert.Equal(t, 48, tail.Skipped)
	assert.Empty(t, decode[shownPosts](s.call("GET /v1/insight/tail/wild?cursor="+tail.Cursor, "").is(200)).Posts)
	s.call("GET /v1/insight/tail/wild?cursor=nonsense", "").refused(400, "invalid_cursor")
}

func TestRulesAreRankedWithoutTouchingTheCounts(t *testing.T) {
	t.Parallel()
	s := start(t)
	const costly = `"an otter swims"~4 -(weir OR lock OR mill) -heron`
	s.stream("wild", "otter", "badger", costly)
	s.stream("birds", "heron")
	otters, _ := lines("o", 9, "an otter swims at the weir")
	s.ingest(otters + line("h", "a heron"))
	s.all("birds") // the counts wait only a moment for the matcher
	type counts struct{ Posts, Candidates, Evaluated, Matches int }
	before := decode[counts](s.call("GET /v1/stats", "").is(200))

	type load struct {
		Stream  string
		Rule    struct{ Value string }
		Matches int
	}
	type ranking struct{ Noisiest, Costliest []load }
	all := decode[ranking](s.call("GET /v1/insight/rules", "").is(200))
	assert.Equal(t, "[{wild {otter} 9} {birds {heron} 1}]", fmt.Sprint(all.Noisiest))
	require.NotEmpty(t, all.Costliest)
	assert.Equal(t, costly, all.Costliest[0].Rule.Value)
	assert.Equal(t, "[{birds {heron} 1}]", fmt.Sprint(decode[ranking](s.call("GET /v1/insight/rules?stream=birds", "").is(200)).Noisiest))
	s.call("GET /v1/insight/rules?stream=none", "").refused(404, "stream_not_found")
	assert.Equal(t, before, decode[counts](s.call("GET /v1/stats", "").is(200)))
}

func TestHistoryHasRatesAndLatencies(t *testing.T) {
	t.Parallel()
	s := start(t)
	type point struct {
		At      string
		Rates   map[string]float64
		Latency map[string]struct{}
	}
	since := func(at string) []point {
		return decode[struct{ Points []point }](s.call("GET /v1/insight/history?since="+url.QueryEscape(at), "").is(200)).Points
	}
	var points []point
	sent := 0
	s.eventually(func() bool {
		sent++
		s.post(fmt.Sprint(sent), "an otter")
		points = since("")
		return slices.ContainsFunc(points, func(p point) bool { return p.Rates["posts"] > 0 && len(p.Latency) == 3 })
	})
	assert.NotContains(t, since(points[0].At), points[0])
}

func TestADrawnExtentEndsWhereMembershipDoes(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.call("POST /v1/spotlight/places",
		"name,country,lat,lon,population\nParis,FR,48.85,2.35,2000000\nRouen,FR,49.44,1.1,160000\nReims,FR,49.26,4.03,180000\n"+
			"Orléans,FR,47.9,1.9,155000\nTroyes,FR,48.3,4.08,151000\nAmiens,FR,49.9,2.3,152000").is(200)
	paris := decode[struct {
		Districts []struct {
			Lat, Lon float64
			Extent   [][2]float64
		}
	}](s.call("GET /v1/insight/countries/fr/districts", "").is(200)).Districts[0]
	require.NotEmpty(t, paris.Extent)
	for corners := range slices.Chunk(paris.Extent, 12) {
		along := func(share float64) geoName {
			return geoName{lon: paris.Lon + share*(corners[0][0]-paris.Lon), lat: paris.Lat + share*(corners[0][1]-paris.Lat)}
		}
		assert.Contains(t, s.districtsAt(along(0.96), "FR"), "Paris")
		assert.NotContains(t, s.districtsAt(along(1.04), "FR"), "Paris")
	}
}

func TestTrialsAndRankingsSeeWhatAnEnrichedStreamSees(t *testing.T) {
	t.Parallel()
	s, short := startWithShortener(t, patience)
	s.stream("plain", "url:page")
	s.enriched("rich", "", "url:page")
	s.call("PUT /v1/streams/rich/lists/own", `{"items":["ada"]}`).is(201)
	s.post("first", "look "+short.URL+"/a")
	s.post("bare", "no link")
	require.Equal(t, []string{"first"}, s.all("rich"))
	s.post("second", "look "+short.URL+"/b")
	require.Equal(t, []string{"first", "second"}, s.all("rich"))
	s.post("waiting", "look "+short.URL+"/held")

	trial := decode[shownPosts](s.call("POST /v1/insight/try", `{"value":"url:page list:own","stream":"rich"}`).is(200))
	assert.Equal(t, []string{"second", "first"}, trial.ids())
	assert.Equal(t, 3, trial.Sample.Posts)
	assert.Zero(t, decode[shownPosts](s.call("POST /v1/insight/try", `{"value":"url:page","stream":"plain"}`).is(200)).Matches)
	s.call("POST /v1/insight/try", `{"value":"otter","stream":"none"}`).refused(404, "stream_not_found")

	const ownList = `{"value":"list:own","stream":"rich"}`
	s.call("POST /v1/rules/explain", ownList).is(200)
	_, tied := s.newKey(`{"name":"tied","scopes":["streams"],"streams":["plain"]}`)
	s.call("POST /v1/rules/explain", ownList, "Authorization", tied).refused(422, "invalid_rule")

	type load struct {
		Stream  string
		Matches int
	}
	assert.Equal(t, []load{{"rich", 2}}, decode[struct{ Noisiest []load }](s.call("GET /v1/insight/rules", "").is(200)).Noisiest)
	short.open()
}

func TestATailSaysWhichOfItsPostsAreWithdrawn(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.stream("wild", "otter")
	s.post("quoted", "a heron")
	s.post("kept", "an otter")
	s.post("deleted", "an otter")
	s.call("POST /v1/posts", `{"id":"by-hidden","author":"eve","text":"an otter"}`).is(201)
	s.call("POST /v1/posts", `{"id":"quote","author":"bob","text":"an otter","quote_of":{"id":"quoted","author":"ada","text":"a heron"}}`).is(201)
	s.all("wild")
	type tail struct {
		Posts     []struct{ ID, Receipt string }
		Withdrawn []string
	}
	query := url.Values{"receipt": {"nonsense"}}
	idOf := map[string]string{"nonsense": "nonsense"}
	for _, p := range decode[tail](s.call("GET /v1/insight/tail/wild", "").is(200)).Posts {
		query.Add("receipt", p.Receipt)
		idOf[p.Receipt] = p.ID
	}
	withdrawn := func() (ids []string) {
		for _, receipt := range decode[tail](s.call("GET /v1/insight/tail/wild?"+query.Encode(), "").is(200)).Withdrawn {
			ids = append(ids, idOf[receipt])
		}
		return ids
	}
	assert.Equal(t, []string{"nonsense"}, withdrawn())
	s.call("DELETE /v1/posts/deleted", "").is(204)
	s.call("DELETE /v1/posts/quoted", "").is(204)
	s.call("PATCH /v1/users/eve", `{"hidden":true}`).is(200)
	assert.Equal(t, []string{"nonsense", "quote", "by-hidden", "deleted"}, withdrawn())
}

func TestCountsOfPostsSurviveARestart(t *testing.T) {
	t.Parallel()
	s := start(t, allowLoopback)
	s.call("PUT /v1/streams/all", `{"kind":"firehose","feed":"filed"}`).is(201)
	feed := newUpstream(t, answers(200, rssOf("b", "a")))
	s.putSource("news", "feed", feed.URL, "")
	s.awaitSource("news", func(state *sourceState) bool { return state.State == "idle" })
	s.post("gone", "an otter")
	s.call("DELETE /v1/posts/gone", "").is(204)
	s.eventually(func() bool { return len(s.page("/v1/feeds/filed?wait=true").Items) == 2 })
	s.restart()
	s.page("/v1/feeds/filed?wait=true")

	assert.JSONEq(t, `{"partitions":[{"stored":2}]}`, s.call("GET /v1/insight/posts", "").is(200).body, "filings are no posts")
	assert.Regexp(t, `"last_event_at".*"taken":2,"accepted":0`, s.call("GET /v1/sources/news", "").is(200).body)
	assert.Contains(t, s.putSource("news", "feed", feed.URL+"/moved", `,"paused":true`).body, `"taken":2`)
}

func TestTheConsolesLinkIsPrintedWithoutAKey(t *testing.T) {
	t.Parallel()
	var printed lockedBuffer
	s := start(t, func(s *testServer) { s.config.Console = &printed })
	assert.Contains(t, printed.String(), " "+s.url+"/console/\n")
	assert.NotContains(t, printed.String()+s.logs.String(), adminKey)
}
