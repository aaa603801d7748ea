package e2e_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestPollingFindsAPostWhoseRepostCameFirst(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.follows("both", "author", "bob")
	s.follows("one", "bob")
	s.reposts("bob", "r", "late")
	s.says("bob", "between", "")
	after := "after=" + s.page(homeOf("both")).Newest
	s.home("one")
	s.says("author", "late", "")
	for _, reader := range []string{"both", "one"} {
		assert.Equal(t, []string{"late"}, s.page(homeOf(reader), after).ids(), reader)
		assert.Equal(t, []string{"late", "between"}, s.home(reader), reader)
	}
	s.call("DELETE /v1/users/bob", "").is(204)
	assert.Equal(t, []string{"late"}, s.home("both"), "it is not the reposter's to lose")
	assert.Empty(t, s.home("one"))
}

func TestRepostsOfRepostsMayArriveInAnyOrder(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.follows("ada", "u1", "u2", "u3")
	for round, order := range [][]int{{0, 1, 2, 3}, {3, 2, 1, 0}, {3, 1, 0, 2}, {2, 0, 3, 1}, {0, 1, 2, 3}, {3, 2, 1, 0}, {2, 0, 3, 1}} {
		id := func(n int) string { return fmt.Sprint("c", round, "-", n) }
		var body string
		for _, n := range order {
			more := fmt.Sprintf(`,"created_at":"202%d-01-0%d"`, round, n+1)
			if n > 0 {
				more += fmt.Sprintf(`,"repost_of":%q`, id(n-1))
			}
			body += by(fmt.Sprint("u", n), id(n), more)
			if round < 4 || n == order[3] {
				s.call("POST /v1/ingest?import=true", body).is(200)
				s.home("ada")
				body = ""
			}
		}
		newest := s.page(homeOf("ada")).Items[0]
		require.Equal(t, id(0), newest.Post.ID, order)
		assert.Len(t, newest.Reasons, 3, order)
		s.call("DELETE /v1/posts/"+id(1), "").is(204)
		s.call("DELETE /v1/posts/"+id(3), "").is(204)
		assert.Equal(t, []reason{{Type: "repost", User: "u2", Repost: id(2)}}, s.page(homeOf("ada")).Items[0].Reasons, order)
	}
	before := s.home("ada")
	s.ingest(by("u1", "x", `,"repost_of":"y"`) + by("u2", "y", `,"repost_of":"x"`) + by("u3", "z", `,"repost_of":"z"`))
	assert.Equal(t, before, s.home("ada"), "a circle shows nothing")
}

// Looking at every share for each of them would take this past the harness's patience.
func TestAPostWithVeryManyRepostsInOneFeedIsOneItem(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.says("bob", "viral", "")
	var body strings.Builder
	for i := range 5000 {
		body.WriteString(by(fmt.Sprint("u", i), fmt.Sprint("r", i), `,"repost_of":"viral","feeds":["g"]`))
	}
	s.ingest(body.String())
	items := s.page("/v1/feeds/g?wait=true").Items
	require.Equal(t, []string{"viral"}, idsOf(items))
	assert.Len(t, items[0].Reasons, 100)
	assert.Equal(t, reason{Type: "repost", User: "u0", Repost: "r0", Feed: "g"}, items[0].Reasons[0])
}

func TestCopiesOfAHiddenUsersPostAreNotServed(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.says("sue", "s", "")
	s.says("tom", "no-author", `,"quote_of":{"id":"s","text":"Zebra crossing"}`)
	s.says("tom", "cut-short", `,"text":"RT @sue: Zebra cr…","repost_of":{"id":"s","author":"sue","text":"Zebra crossing"}`)
	s.call("PATCH /v1/users/sue", `{"hidden":true}`).is(200)
	for _, path := range []string{"/v1/posts/no-author", "/v1/posts/cut-short", "/v1/users/tom/posts"} {
		assert.NotContains(t, s.call("GET "+path, "").is(200).body, "Zebra", path)
	}
	s.call("DELETE /v1/users/sue", "").is(204)
	assert.NotContains(t, stored(s), "Zebra")
}

func TestWhatIsFixedIsFixedBeforeTheStoreHasThePost(t *testing.T) {
	t.Parallel()
	s := start(t)
	assert.Equal(t, 2, s.ingest(by("ann", "p", "")+by("mal", "p", `,"version":2`)+by("ann", "p", `,"version":2,"repost_of":"x"`)).Rejected)
	assert.Equal(t, []string{"p"}, s.home("ann"))
	s.call("PATCH /v1/posts/p", `{"repost_of":"x"}`).refused(422, "fixed_field")
	s.call("POST /v1/posts", by("ann", "q", `,"hidden":true`)).refused(422, "invalid_post")
	s.call("POST /v1/posts", by("ann", "/", "")).refused(422, "invalid_post")
}
