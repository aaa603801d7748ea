package e2e_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/codec/rulefile"
)

func TestALargeRegularExpressionOnALongPostIsBounded(t *testing.T) {
	t.Parallel()
	s := start(t, wholeSearches)
	const large = `regex:"heron.{900}\d"`
	short := "heron" + strings.Repeat(" ", 900) + "1"
	long := strings.Repeat("x ", 30_000) + short
	s.post("short", short)
	s.post("long", long)
	s.post("neither", long[:len(long)-1])

	assert.Equal(t, []string{"long", "short"}, s.found(large))
	assert.Equal(t, 2, s.counts(large).Total)
	marked := s.call("GET "+searchFor(large)+"&highlight=true", "").is(200).body
	assert.Equal(t, 1, strings.Count(marked, `"field":"text"`), "only the short post has highlights")

	explain := func(text string) reply {
		return s.call("POST /v1/rules/explain", fmt.Sprintf(`{"value":%q,"post":{"text":%q}}`, large, text))
	}
	assert.Contains(t, explain(short).is(200).body, `"matches":true`)
	explain(long).refused(413, "too_large")
}

// slowRules take a second or more each on a slowPost.
func slowRules(count int) []rulefile.Rule {
	return numberedRules(count, func(i int) string { return fmt.Sprintf(`regex:"otter.{900}.{900}%d"`, i) }, "")
}

var slowPost = strings.Repeat("otter ", 10_000)

func TestAThrottledStreamLetsOthersInWithinOnePost(t *testing.T) {
	t.Parallel()
	s := start(t, exactStates)
	s.stream("s")
	s.changeRules(rulefile.RuleChange{Add: slowRules(1000)}).is(200)
	s.post("slow", slowPost)
	s.eventually(func() bool { return s.stateOf("s").Throttled })

	s.stream("other")
	costly, _ := costlyRules(40)
	body, err := json.Marshal(rulefile.RuleChange{Add: costly})
	require.NoError(t, err)
	s.call("POST /v1/streams/other/rules", string(body)).is(200)
	posts, ids := lines("p", 100, "the heron")
	s.ingest(posts)
	assert.Equal(t, ids, s.all("other"))
	assert.Contains(t, s.logs.String(), "stream=other", "it has needed a turn")
}

func TestABackfillLetsOthersInWithinOnePost(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.post("slow", slowPost)
	s.post("quick", "a heron")
	s.stream("s")
	s.stream("other")
	body, err := json.Marshal(map[string]any{"add": slowRules(1000), "backfill": "1h"})
	require.NoError(t, err)
	s.call("POST /v1/streams/s/rules", string(body)).is(200)

	s.backfill("other", "1h", "heron")
	assert.Equal(t, []string{"past quick heron"}, s.allWithRules("other"))
	assert.NotNil(t, s.backfillOf("s"))
}
