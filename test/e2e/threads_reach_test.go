package e2e_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAViewerReachesAllThatIsUnderAPost(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.says("ada", "p", "")
	s.answers("foe", "blocked", "p", "")
	s.answers("foe", "alone", "p", "")
	s.answers("cy", "below", "blocked", "")
	s.reposts("cy", "r", "p")
	s.relate("PUT bob blocks/foe", "")
	s.relate("PUT bob mutes/ada", "")
	thread := func(id, query string) reply { return s.call("GET /v1/posts/"+id+"/thread?viewer=bob&"+query, "") }

	t.Log("the cursor of a reply that is not shown leads to the replies below it")
	replies := decode[shownItem](thread("p", "depth=1").is(200)).Replies
	require.Len(t, replies, 1)
	rest := thread("blocked", "cursor="+replies[0].Next).is(200)
	assert.Equal(t, "below", decode[shownItem](rest).Replies[0].Post.ID)
	assert.NotContains(t, rest.body, "foe")
	assert.NotContains(t, rest.body, "Text of blocked")
	thread("alone", "").refused(404, "post_not_found")

	t.Log("a mute of a post's author leaves its reposts listed")
	assert.Equal(t, []string{"r"}, s.page("/v1/posts/p/reposts?viewer=bob").ids())
}
