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
