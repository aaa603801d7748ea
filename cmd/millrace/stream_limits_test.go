package main

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/client"
)

func TestLimitsAndRuleFiltersFromTheCommandLine(t *testing.T) {
	t.Parallel()
	s := newShell(t)
	s.use(startServer(t, t.TempDir()))
	made := s.ok("streams", "create", "s", "--max-rules", "2", "--matches-per-day", "1")
	assert.Contains(t, made, `"limits":{"rules":2,"terms":null,"matches_per_day":1}`)
	assert.NotZero(t, s.run("", "streams", "create", "s", "--max-rules", "0").code)
	s.ok("rules", "add", "s", "otter", "--id", "a,1", "--tag", "t")
	s.ok("rules", "add", "s", "heron")
	assert.Contains(t, s.run("", "rules", "add", "s", "weir").stderr, `its limit on "rules" is 2`)
	for _, filter := range []string{"--text=OTT", "--tag=t", "--id=a,1"} {
		assert.JSONEq(t, `{"id":"a,1","value":"otter","tag":"t"}`, s.ok("rules", "list", "s", filter))
	}
	assert.Contains(t, s.ok("export", "rules"), `"limits":{"rules":2,"matches_per_day":1}`)

	posts := `{"id":"a","author":"ada","text":"otter"}` + "\n" + `{"id":"b","author":"ada","text":"otter"}`
	assert.Zero(t, s.run(posts, "ingest").code)
	assert.Contains(t, s.ok("tail", "s", "--cursor", "start", "--no-follow"), `"type":"limit","left_out":1}`)
	assert.EventuallyWithT(t, func(t *assert.CollectT) {
		assert.Contains(t, s.run("", "streams", "show", "s").stdout, `"total":{"matches":1,"left_out":1,"deliveries":1,`)
	}, time.Minute, 50*time.Millisecond)
}

// awaitUsage checks a stream's usage until it passes, since a server that is busy gives numbers that are some seconds old.
func awaitUsage(t *testing.T, c client.Client, name string, check func(t *assert.CollectT, total client.Usage)) {
	t.Helper()
	assert.EventuallyWithT(t, func(collect *assert.CollectT) {
		stream, err := c.Stream(t.Context(), name)
		require.NoError(collect, err)
		check(collect, stream.State.Total)
	}, time.Minute, 50*time.Millisecond)
}
