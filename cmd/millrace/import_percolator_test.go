package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestImportPercolatorNamesWhatItCannotTranslate(t *testing.T) {
	t.Parallel()
	s := newShell(t)
	s.write("search.json", `{"hits":{"total":{"value":3},"hits":[
		{"_id":"q1","_source":{"customer":"c7","query":{"match_phrase":{"abstract":"mill pond"}}}},
		{"_id":"q2","_source":{"query":{"fuzzy":{"abstract":"otter"}}}}]}}`)
	args := []string{"import", "percolator", "search.json", "--field", "abstract=keywords", "--tag-field", "customer"}
	const want = `{"id":"q1","value":"\"mill pond\"","tag":"c7"}` + "\n"
	result := s.run("", args...)
	assert.Equal(t, want, result.stdout)
	assert.Contains(t, result.stderr, `query "q2": "fuzzy" has no counterpart`)
	assert.Contains(t, result.stderr, "the search found 3 queries, and the export has 2")
	assert.Empty(t, s.run("", append(args, "--strict")...).stdout)

	s.use(startServer(t, t.TempDir()))
	assert.JSONEq(t, `{"added":1,"not_translated":1}`, s.run("", append(args, "--stream", "alerts")...).stdout)
	assert.JSONEq(t, want, strings.TrimSpace(s.ok("rules", "list", "alerts")))
}
