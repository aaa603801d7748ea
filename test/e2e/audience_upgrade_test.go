package e2e_test

import (
	"archive/zip"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The data folder was written by the first release, which was killed before it had stored the post "unstored". In it:
//   - bob wrote "grouped" and "unstored" for the followers of the feeds group and club, "private" for his own, and the
//     public "tagged", which names the feed tag and mentions @otter. cy's "copy" reposts that, with its text.
//   - member follows group. old followed bob before he blocked her; eve and bob followed each other after he blocked her.
//   - u1 and u2 both have the handle otter.
func TestAnUpgradeKeepsEachPostsAudience(t *testing.T) {
	t.Parallel()
	files, err := zip.OpenReader("testdata/before_audiences.zip")
	require.NoError(t, err)
	defer files.Close()
	s := start(t, func(s *testServer) {
		s.config.Retention = 100 * 365 * day
		require.NoError(t, os.CopyFS(s.config.DataDir, files))
	})
	assert.Regexp(t, `declared a feed private.*feed=club posts=1\n.*declared a feed private.*feed=group posts=1`, s.logs.String())
	assert.NotContains(t, s.logs.String(), "feed=tag")
	s.relate("PUT member following/feeds/club", "")
	assert.Equal(t, []string{"unstored", "grouped"}, s.home("member"))

	s.relate("DELETE bob blocks/eve", "")
	s.relate("DELETE bob blocks/old", "")
	assert.Equal(t, []string{"old"}, s.readers("private", "old", "eve"))
	assert.Empty(t, s.readers("hers", "bob"))

	assert.Contains(t, s.logs.String(), "handle=otter user=u1")
	s.call("PATCH /v1/users/u2", `{"name":"Second"}`).is(200)
	assert.Equal(t, []string{"tagged"}, s.mentions("u1"))
	assert.Empty(t, s.mentions("u2"))
	assert.Equal(t, []string{"tagged"}, copyOf(t, s).mentions("u1"))

	s.call("DELETE /v1/posts/tagged", "").is(204)
	assert.NotContains(t, s.call("GET /v1/streams/all/events?cursor=start&follow=false", "").is(200).body, "Hello")

	s.call("PUT /v1/feeds/group", `{"private":false}`).is(200)
	s.restart()
	assert.Contains(t, s.call("GET /v1/feeds/group", "").is(200).body, `"private":false`, "the migration runs once")
}
