package e2e_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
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
