package e2e_test

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestExports(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *testServer) {
		checkExports(t, s)
		if len(s.config.Databases) > 0 {
			s.call("GET /v1/backup", "").refused(409, "backup_unsupported")
		}
	}, archiving)
}

func checkExports(t *testing.T, s *testServer) {
	want := reversed(s.saysMany("bob", "p", 250))
	s.says("bob", "deleted", "")
	s.says("bob", "hidden", "")
	s.says("cy", "of a hidden user", "")
	s.says("dee", "of an erased user", "")
	s.says("bob", "quote", `,"quote_of":`+by("bob", "deleted", ""))
	s.archiveAll("bob")
	s.says("bob", "private", `,"visibility":"followers"`)
	s.call("PATCH /v1/posts/p7", `{"text":"edited"}`).is(200)
	s.call("DELETE /v1/posts/deleted", "").is(204)
	s.call("PATCH /v1/posts/hidden", `{"hidden":true}`).is(200)
	s.call("PATCH /v1/users/cy", `{"hidden":true}`).is(200)
	s.call("DELETE /v1/users/dee", "").is(204)

	response := s.open("GET /v1/export/posts", nil)
	exported, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	assert.Equal(t, "2", response.Trailer.Get("Millrace-Hidden"))
	assert.NotContains(t, string(exported), "Text of deleted")
	var ids []string
	for text := range strings.Lines(string(exported)) {
		ids = append(ids, decode[struct{ ID string }](reply{t: t, body: text}).ID)
	}
	assert.Equal(t, append(want, "quote", "private"), ids)
	assert.Contains(t, string(exported), `"text":"edited"`)
	assert.Contains(t, string(exported), `"text":"Text of p8."`)

	var follows strings.Builder
	for i := range 2100 {
		fmt.Fprintf(&follows, `{"follower":"fan%d","followed":"u%04d","reposts":true,"replies":%t}`+"\n", i/700, i, i%2 == 0)
	}
	s.call("POST /v1/follows", follows.String()).is(200)
	s.follows("ada", "blocker")
	s.relate("PUT blocker blocks/ada", "")
	s.relate("PUT ada mutes/bob", "")
	s.relate("PUT ada following/feeds/bob", `{"reposts":false}`)
	assert.Equal(t, `{"follower":"ada","feed":"bob","reposts":false,"replies":true}`+"\n"+follows.String(),
		s.call("GET /v1/export/follows", "").is(200).body)

	rules := make([]string, 1001)
	for i := range rules {
		rules[i] = fmt.Sprint("w", i)
	}
	s.stream("s", rules...)
	s.stream("doomed", "otter")
	s.call("DELETE /v1/streams/doomed", "").is(204)
	s.call("DELETE /v1/streams/s/rules/w0", "").is(204)
	assert.Equal(t, 1+1000, strings.Count(s.call("GET /v1/export/rules", "").is(200).body, "\n"))
}
