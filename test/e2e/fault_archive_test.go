package e2e_test

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestADamagedArchiveFileCostsOnlyItsOwnPosts(t *testing.T) {
	t.Parallel()
	s := start(t, archiving)
	s.follows("ada", "bob")
	// The long one fills a block of its own.
	s.ingest(by("bob", "hurt", "") + by("bob", "doomed",
		"") + strings.Replace(by("bob", "whole", ""), "Text", strings.Repeat("x", 70<<10), 1))
	s.archiveAll("bob")
	s.stop()
	file := archiveFiles(s)[0]
	good, err := os.ReadFile(file)
	require.NoError(t, err)
	bad := append([]byte(nil), good...)
	bad[40] ^= 1
	require.NoError(t, os.WriteFile(file, bad, 0o600))
	s.restart()

	s.call("GET /v1/posts/whole", "").is(200)
	for request, body := range map[string]string{
		"GET /v1/posts/hurt": "", "PATCH /v1/posts/hurt": `{"text":"x"}`, "POST /v1/posts": by("bob", "hurt", ""),
		"POST /v1/ingest": by("bob", "hurt", `,"version":2`), "GET /v1/export/posts": "",
	} {
		r := s.call(request, body)
		assert.Equal(t, "archive_unavailable", decode[struct{ Code string }](r).Code, "%s: %.200s", request, r.body)
	}
	_, err = io.ReadAll(s.open("GET /v1/backup", nil).Body)
	require.ErrorIs(t, err, io.ErrUnexpectedEOF, "a backup with a damaged file must not pass for a whole one")
	s.call("DELETE /v1/posts/doomed", "").is(204)
	s.says("bob", "reply", `,"reply_to":"hurt"`)
	s.says("bob", "quote", `,"quote_of":"hurt"`)
	s.reposts("eve", "repost", "hurt")
	var unavailable []string
	home := s.page(homeOf("ada"))
	for _, it := range home.Items {
		if it.Unavailable {
			unavailable = append(unavailable, it.Post.ID)
		}
	}
	assert.Equal(t, []string{"quote", "reply", "whole", "hurt"}, home.ids())
	assert.Equal(t, []string{"hurt"}, unavailable)
	s.call("GET /v1/users/bob/posts?format=atom", "").is(200)
	assert.Contains(t, s.logs.String(), filepath.Base(file))

	require.NoError(t, os.WriteFile(file, good, 0o600))
	s.call("GET /v1/posts/hurt", "").is(200)
	assert.False(t, s.page(homeOf("ada")).Items[3].Unavailable, "the damage was not cached")
	s.backup()
}
