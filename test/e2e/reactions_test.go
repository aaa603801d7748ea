package e2e_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestReactionsAreSafeToRepeatAndToUndo(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *testServer) {
		s.says("ada", "p", "")
		s.call("PUT /v1/users/bob", `{"name":"Bob"}`).is(200)
		s.react("bob", "like", "p")
		s.react("cy", "like", "p")
		s.react("bob", "🔥", "p")
		s.react("bob", "like", "p")
		assert.Equal(t, []string{"bob 🔥", "cy like", "bob like"}, s.reactionsTo("p"))
		assert.Equal(t, []string{"cy like", "bob like"}, s.reactionsTo("p", "kind=like"))
		assert.Equal(t, "Bob", s.reactionList("/v1/posts/p")[0].User.Name)

		newest := decode[reactionsPage](s.call("GET /v1/posts/p/reactions", "").is(200)).Newest
		s.unreact("bob", "like", "p")
		s.unreact("bob", "like", "p")
		s.unreact("nobody", "like", "p")
		s.react("bob", "like", "p")
		assert.Equal(t, []string{"bob like"}, s.reactionsTo("p", "after="+newest))

		s.react("bob", "bookmark", "p")
		s.call("PUT "+reactionURL("bob", "sad", "p"), `{"exclusive":true}`).is(204)
		s.reposts("dee", "r", "p")
		s.react("eve", "like", "r")
		s.restart()
		assert.Equal(t, []string{"eve like", "bob sad", "cy like"}, s.reactionsTo("p"))
		assert.Equal(t, []string{"p sad", "p bookmark"}, s.reactionsBy("bob", "viewer=bob"))
	})
}

func TestAReactionByTheIDOfARepostThatIsNotYetStoredGoesToItsOriginal(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.says("ada", "p", "")
	s.react("cy", "like", "p")
	s.ingest(`{"id":"r","author":"dee","repost_of":"p"}` + "\n")
	s.call("DELETE "+reactionURL("cy", "like", "r"), "").is(204)
	s.call("POST /v1/reactions", reactionLine("eve", "like", "r")).is(200)
	s.react("bob", "like", "p")
	assert.Equal(t, []string{"bob like", "eve like"}, s.reactionsTo("p"))
}

func TestBadReactionsAreRefused(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.says("ada", "p", "")
	s.says("ada", "gone", "")
	s.says("ada", "private", `,"visibility":"followers"`)
	s.call("DELETE /v1/posts/gone", "").is(204)
	s.relate("PUT ada blocks/eve", "")
	s.call("DELETE /v1/users/zed", "").is(204)
	put := func(user, kind, id, body string) reply { return s.call("PUT "+reactionURL(user, kind, id), body) }
	put("bob", "like", "unknown", "").refused(404, "post_not_found")
	put("bob", "like", "gone", "").refused(410, "post_deleted")
	put("bob", "like", "private", "").refused(404, "post_not_found")
	put("eve", "like", "private", "").refused(404, "post_not_found")
	put("eve", "like", "p", "").refused(403, "blocked")
	put("zed", "like", "p", "").refused(410, "user_erased")
	put("bob", "two words", "p", "").refused(422, "invalid_reaction")
	put("bob", "Bookmark", "p", "").refused(422, "invalid_reaction")
	put("bob", "like", "p", `{"exclusiv":true}`).refused(422, "invalid_reaction")
	assert.Contains(t, put("bob", strings.Repeat("k", 65), "p", "").body, "64 bytes")
	s.call("GET /v1/posts/private/reactions", "").refused(404, "post_not_found")
	s.call("GET /v1/posts/p/reactions?viewer=eve", "").refused(404, "post_not_found")

	var kinds []string
	for i := range 101 {
		kinds = append(kinds, reactionLine(fmt.Sprint("u", i/20), fmt.Sprint("k", i), "p"))
	}
	require.Equal(t, 100, decode[ingested](s.call("POST /v1/reactions", strings.Join(kinds, "")).is(200)).Accepted)
	require.Len(t, s.reactionsTo("p", "kind=k99"), 1)
	put("bob", "k100", "p", "").refused(422, "too_many_kinds")
	put("u0", "k99", "p", "").refused(422, "too_many_kinds")
	put("u0", "k0", "p", "").is(204)
	put("bob", "k99", "p", "").is(204)
	s.post("q", "x")
	kinds = []string{reactionLine("bob", "k100", "p"), reactionLine("u0", "k99", "p"), reactionLine("u0", "k0", "p")}
	for i := range 21 {
		kinds = append(kinds, reactionLine("bob", fmt.Sprint("k", i), "q"))
	}
	var rejected []int
	for _, e := range decode[ingested](s.call("POST /v1/reactions", strings.Join(kinds, "")).is(200)).Errors {
		assert.Contains(t, e.Reason, "kinds of reaction")
		rejected = append(rejected, e.Line)
	}
	assert.Equal(t, []int{1, 2, 24}, rejected)

	result := decode[struct{ Accepted, Skipped, Rejected int }](s.call("POST /v1/reactions",
		"\xef\xbb\xbf"+`{"Post":"q","USER":7,"kind":"fine"}`+"\r\n\r\n"+
			`{"post":"p","user":"a"}`+"\n{\n"+`{"post":"p","user":"b","kind":"fine","deleted_at":"2020-01-01"}`+"\n"+
			`{"post":"p","user":"c","kind":"fine","created_at":"soon"}`).is(200))
	assert.Equal(t, []int{1, 1, 3}, []int{result.Accepted, result.Skipped, result.Rejected})
	assert.Equal(t, []string{"7 fine"}, s.reactionsTo("q", "kind=fine"))
}

func TestABookmarkIsPrivate(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.says("ada", "p", "")
	s.react("bob", "bookmark", "p")
	for _, viewer := range []string{"", "ada"} {
		assert.Empty(t, s.reactionsTo("p", "viewer="+viewer))
		assert.Empty(t, s.reactionsTo("p", "kind=bookmark", "viewer="+viewer))
		assert.Empty(t, s.reactionsBy("bob", "viewer="+viewer))
		assert.Empty(t, s.reactionsBy("bob", "kind=bookmark", "viewer="+viewer))
	}
	assert.Equal(t, []string{"p bookmark"}, s.reactionsBy("bob", "kind=bookmark", "viewer=bob"))
}

func TestAReactionInBulkMayComeBeforeItsPost(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *testServer) {
		s.relate("PUT ada blocks/eve", "")
		s.reactInBulk(reactionLine("bob", "like", "late"), reactionLine("eve", "like", "late"), reactionLine("bob", "like", "late"))
		assert.Empty(t, s.reactionsBy("bob"))
		s.says("ada", "late", "")
		s.reactInBulk(reactionLine("eve", "wow", "late"))
		s.relate("DELETE ada blocks/eve", "")
		assert.Equal(t, []string{"bob like"}, s.reactionsTo("late"), "what a block refused stays refused")
		assert.Equal(t, []string{"late like"}, s.reactionsBy("bob"))
	})
}

func TestAnExportOfReactionsImportsWithTheSameResult(t *testing.T) {
	t.Parallel()
	from, to := start(t), start(t)
	from.says("ada", "p", "")
	from.call("POST /v1/reactions?import=true",
		`{"post":"p","user":"bob","kind":"like","created_at":"2020-01-02T03:04:05Z"}
		{"post":"p","user":"cy","kind":"like","created_at":"2019-01-02 03:04:05"}`).is(200)
	from.react("dee", "like", "p")
	from.react("dee", "bookmark", "p")
	from.relate("PUT ada blocks/bob", "")
	exported := from.call("GET /v1/export/reactions", "").is(200).body

	to.relate("PUT ada blocks/bob", "")
	to.call("POST /v1/reactions?import=true", exported).is(200)
	to.says("ada", "p", "")
	assert.Equal(t, []string{"dee like", "bob like", "cy like"}, to.reactionsTo("p"))
	assert.Equal(t, time.Date(2020, 1, 2, 3, 4, 5, 0, time.UTC), to.reactionList("/v1/posts/p")[1].CreatedAt)
	assert.ElementsMatch(t, strings.Fields(exported), strings.Fields(to.call("GET /v1/export/reactions", "").is(200).body))
}

func TestErasureTakesReactionsOffTheDisk(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *testServer) {
		erased := rareWord("bob")
		s.says("ada", "p", "")
		s.says(erased, "q", "")
		s.react(erased, rareWord("kind"), "p")
		s.react(erased, "undone", "p")
		s.react("cy", "like", "p")
		s.react("cy", "like", "q")
		s.reactInBulk(reactionLine(erased, "like", "never"))
		require.Len(t, s.reactionsTo("p"), 3)
		s.unreact(erased, "undone", "p")
		require.Contains(t, reactionBlocks(s), erased)

		s.call("DELETE /v1/users/"+erased, "").is(204)
		assert.NotContains(t, reactionBlocks(s), traceOf("bob"))
		assert.NotContains(t, inDatabase(s), traceOf("kind"))
		assert.NotContains(t, fmt.Sprintf("%s", column[[]byte](s, `SELECT data FROM reaction_segment_pages`)), traceOf("kind"))
		assert.Equal(t, []string{"cy like"}, s.reactionsTo("p"))
		assert.Equal(t, []string{"p like"}, s.reactionsBy("cy"))

		s.unreact("cy", "like", "p")
		require.Empty(t, s.reactionsTo("p"))
		s.skew.Add(int64(day))
		s.eventually(func() bool { return reactionBlocks(s) == "" })
	})
}
