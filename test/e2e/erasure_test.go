package e2e_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/post"
)

func TestArchivedPostsAreReadEditedAndDeletedLikeAnyOther(t *testing.T) {
	t.Parallel()
	s := start(t, archiving)
	s.saysMany("bob", "p", 4)
	s.archiveAll("bob")
	before := archived(s)
	assert.Contains(t, before, "Text of p0.")

	assert.Equal(t, "Text of p0.", decode[post.Post](s.call("GET /v1/posts/p0", "").is(200)).Text)
	s.call("POST /v1/posts", by("bob", "p0", "")).is(200)
	s.call("POST /v1/posts", by("bob", "p0", `,"title":"Another"`)).refused(409, "post_exists")
	s.call("PATCH /v1/posts/p1", `{"text":"Edited."}`).is(200)
	s.call("DELETE /v1/posts/p2", "").is(204)
	for range 2 {
		items := s.page("/v1/users/bob/posts?").Items
		assert.Equal(t, []string{"p3", "p1", "p0"}, idsOf(items))
		assert.Equal(t, "Edited.", items[1].Post.Text)
		s.call("GET /v1/posts/p2", "").refused(410, "post_deleted")
		s.restart()
		s.eventually(func() bool {
			files := archiveFiles(s)
			return len(files) == 2 && filepath.Ext(files[0]) == ".posts" && filepath.Ext(files[1]) == ".posts"
		})
	}
	s.stop()
	assert.Contains(t, archived(s), before, "the first file has not changed")
}

func TestErasureRemovesEveryWordOfAUser(t *testing.T) {
	t.Parallel()
	s := start(t, archiving)
	s.call("PUT /v1/streams/all", `{"kind":"firehose","deletes":"all"}`).is(201)
	s.follows("ada", "bob", "cy")
	s.follows("bob", "ada")
	secret := func(id string) string { return `{"id":"` + id + `","author":"bob","text":"Xyzzy"}` }
	s.ingest(secret("old") + "\n" + secret("deleted") + "\n" + secret("edited") + "\n" +
		by("cy", "quote", `,"quote_of":`+secret("old")) + by("cy", "plain", ""))
	s.archiveAll("cy")
	s.call("DELETE /v1/posts/deleted", "").is(204)
	s.call("PATCH /v1/posts/edited", `{"text":"Harmless"}`).is(200)
	s.saysMany("bob", "Xyzzy", 1100)
	s.ingest(secret("new") + "\n" + by("cy", "copy", `,"repost_of":`+secret("never-sent")))
	s.reposts("bob", "again", "plain")
	s.ingest(`{"id":"word","author":"bob","text":"` + rareWord("plugh") + `"}`)
	s.call("GET /v1/posts/word?wait=true", "").is(200)
	require.True(t, strings.Contains(termPages(s), traceOf("plugh")))
	require.True(t, strings.Contains(blocks(s), `Xyzzy"`))
	s.call("PATCH /v1/users/bob", `{"bio":"Xyzzy"}`).is(200)
	token := s.token("bob", "")
	require.Contains(t, archived(s), "Xyzzy")

	s.call("DELETE /v1/users/bob", "").is(204)
	// Ids stay as tombstones, so only those may hold the word.
	for place, text := range map[string]string{"the folder": stored(s), "a new backup": storedInBackup(s)} {
		assert.False(t, regexp.MustCompile(`Xyzzy"|Text of Xyzzy`).MatchString(text), place)
		assert.False(t, strings.Contains(text, traceOf("plugh")), place)
	}
	for range 2 {
		items := s.page(homeOf("ada")).Items
		assert.Equal(t, []string{"plain", "quote"}, idsOf(items))
		assert.Equal(t, []any{"Text of quote.", &post.Ref{ID: "old"}, 1},
			[]any{items[1].Post.Text, items[1].Post.QuoteOf, len(items[0].Reasons)})
		assert.NotContains(t, s.call("GET /v1/streams/all/events?cursor=start&follow=false", "").body, `Xyzzy"`)
		assert.NotContains(t, s.call("GET /v1/users/ada/followers", "").body+s.call("GET /v1/users/ada/following", "").body, "bob")
		s.call("GET /v1/posts/old", "").refused(410, "post_deleted")
		s.call("POST /v1/posts", secret("later")).refused(410, "user_erased")
		s.call("PUT /v1/users/ada/following/users/bob", "").refused(410, "user_erased")
		s.call("PUT /v1/users/bob", "{}").refused(410, "user_erased")
		s.call("GET "+homeOf("bob"), "", "Authorization", token).refused(410, "user_erased")
		s.call("DELETE /v1/users/bob", "").is(204)
		s.restart()
	}
	assert.Subset(t, s.all("all"), []string{"erase_user bob", "delete old", "delete Xyzzy1099"})
	assert.NotContains(t, s.logs.String(), "level=ERROR")
}

func TestAnErasureOutlastsAnArchiveThatIsAway(t *testing.T) {
	t.Parallel()
	s := start(t, archiving)
	s.says("ada", "kept", "")
	s.says("bob", "gone", "")
	s.archiveAll("bob")
	s.stop()
	folder := filepath.Join(s.config.DataDir, "archive")
	require.NoError(t, os.Rename(folder, folder+".away"))
	s.restart()
	replied := make(chan int)
	go func() { replied <- s.call("DELETE /v1/users/bob", "").status }()
	s.eventually(func() bool { return strings.Contains(s.logs.String(), "missing from the archive") })
	s.stop()
	assert.Equal(t, 202, <-replied)

	require.NoError(t, os.Rename(folder+".away", folder))
	s.restart()
	s.call("DELETE /v1/users/bob", "").is(204)
	assert.NotContains(t, stored(s), "Text of gone.")
	assert.Equal(t, "Text of kept.", s.page(homeOf("ada")).Items[0].Post.Text)
}
