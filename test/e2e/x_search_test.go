package e2e_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type xSearchReply struct {
	Data []struct {
		ID, Start, End string
		Count          int `json:"tweet_count"`
	}
	Meta struct {
		Newest string `json:"newest_id"`
		Next   string `json:"next_token"`
		Total  int    `json:"total_tweet_count"`
	}
}

func (r xSearchReply) ids() (ids []string) {
	for _, tweet := range r.Data {
		ids = append(ids, tweet.ID)
	}
	return ids
}

func (s *testServer) xSearch(path string) xSearchReply {
	s.t.Helper()
	return decode[xSearchReply](s.call("GET /2/tweets/"+path, "").is(200))
}

func TestXsSearchPollsByID(t *testing.T) {
	t.Parallel()
	s := start(t)
	assert.JSONEq(t, `{"meta":{"result_count":0}}`, s.call("GET /2/tweets/search/recent?query=otter", "").body)
	s.importAt("old", time.Now().Add(-8*day))
	for _, id := range []string{"twitter:9", "twitter:3", "c"} {
		s.post(id, "otter")
	}
	assert.Equal(t, []string{"c", "3", "9"}, s.xSearch("search/recent?query=otter").ids())
	assert.Equal(t, []string{"9", "old"}, s.xSearch("search/all?query=otter&until_id=3").ids())
	assert.Equal(t, []string{"c", "3"}, s.xSearch("search/recent?query=otter&since_id=9").ids())

	s.call("DELETE /v1/posts/c", "").is(204)
	s.post("d", "otter")
	s.counts("otter") // waits until the delete is stored
	assert.Equal(t, []string{"d"}, s.xSearch("search/recent?query=otter&since_id=c").ids())

	for _, bad := range []string{
		"max_results=9", "max_results=101", "start_time=2020-01-01T00:00:00Z", "since_id=unknown", "next_token=x",
	} {
		s.call("GET /2/tweets/search/recent?query=otter&"+bad, "").refused(400, "invalid_request")
	}
}

func TestXsCountsPageBy31Days(t *testing.T) {
	t.Parallel()
	s := start(t)
	first := time.Date(2020, 1, 1, 12, 0, 0, 0, time.UTC)
	for i, days := range []time.Duration{0, 0, 39} {
		s.importAt(fmt.Sprint(i), first.Add(days*day))
	}
	s.counts("otter") // waits for the imports
	const counts = "counts/all?query=otter&granularity=day&end_time=2020-02-10T00:00:00Z"
	for _, window := range []string{counts + "&start_time=2020-01-01T06:00:00Z", counts} {
		newer := s.xSearch(window)
		require.Len(t, newer.Data, 31)
		assert.Equal(t, 1, newer.Data[30].Count)
		assert.Equal(t, "2020-02-10T00:00:00.000Z", newer.Data[30].End)
		older := s.xSearch(window + "&next_token=" + newer.Meta.Next)
		assert.Equal(t, newer.Data[0].Start, older.Data[len(older.Data)-1].End)
		assert.Equal(t, 2, older.Meta.Total)
		assert.Empty(t, older.Meta.Next)
	}
	assert.Len(t, s.xSearch("counts/recent?query=otter").Data, 7*24+1)
}

func TestXsOwnClientsPageThroughASearch(t *testing.T) {
	const folder = "testdata/xclients"
	if _, err := os.Stat(folder + "/node_modules"); err != nil && os.Getenv("MILLRACE_TEST_ALL") == "" {
		t.Skip("run npm ci in test/e2e/" + folder + ", as .ci/run does")
	}
	t.Parallel()
	s := start(t)
	s.importAt("old", time.Now().Add(-30*day))
	body, ids := lines("p", 25, "An otter 🦦")
	s.ingest(body + line("z", "otter in a zoo"))
	s.counts("otter") // waits for the ingest
	var recent []string
	for _, id := range reversed(ids) {
		recent = append(recent, id+" ada")
	}
	for _, library := range []string{"twitter-api-v2", "twitter-api-sdk"} {
		ctx, cancel := context.WithTimeout(t.Context(), patience)
		node := exec.CommandContext(ctx, "node", folder+"/search.js", library, s.url, adminKey)
		node.Env = []string{} // and so no proxy
		out, err := node.CombinedOutput()
		cancel()
		require.NoError(t, err, "%.5000s", out)
		var got struct {
			Recent, All    []string
			Count, Refused int
		}
		require.NoError(t, json.Unmarshal(out, &got), "%s", out)
		assert.Equal(t, recent, got.Recent, library)
		assert.Equal(t, append(recent, "old ada"), got.All, library)
		assert.Equal(t, 25, got.Count, library)
		assert.Equal(t, 400, got.Refused, library)
	}
}
