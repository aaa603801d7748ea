package e2e_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAPostIsTakenOutOfAFeed(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *testServer) {
		s.call("PUT /v1/streams/s", `{"feed":"g"}`).is(201)
		s.addRules("s", "otter")
		s.relate("PUT ada following/feeds/g", "")
		s.says("bob", "named", `,"feeds":["g","other"]`)
		s.says("bob", "original", "")
		s.says("cy", "r1", `,"repost_of":"original","feeds":["g"]`)
		s.says("di", "r2", `,"repost_of":"original","feeds":["g"]`)
		s.call("POST /v1/posts", `{"id":"filed","author":"bob","text":"otter"}`).is(201)
		assert.Equal(t, []string{"filed", "original", "named"}, s.home("ada"))

		for _, id := range []string{"named", "filed", "r1", "named", "kept"} {
			s.call("DELETE /v1/feeds/g/items/"+id, "").is(204)
		}
		assert.Equal(t, []reason{{Type: "repost", User: "di", Repost: "r2", Feed: "g"}}, s.page(homeOf("ada")).Items[0].Reasons)
		s.call("DELETE /v1/feeds/g/items/original", "").is(204)
		s.call("PATCH /v1/posts/named", `{"text":"otter"}`).is(200)
		s.says("bob", "kept", `,"feeds":["g"]`)
		for range 2 {
			assert.Equal(t, []string{"kept"}, s.feed("g", ""))
			assert.Equal(t, []string{"kept"}, s.home("ada"))
			assert.Equal(t, []string{"named"}, s.feed("other", ""))
			assert.Equal(t, []string{"kept", "filed", "original", "named"}, s.home("bob"))
			s.restart()
		}
	})
}

func TestAFeedIsEmptiedHoweverLongItIs(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *testServer) {
		s.call("PUT /v1/streams/s", `{"feed":"g"}`).is(201)
		s.addRules("s", "otter")
		s.relate("PUT fan following/feeds/g", "")
		s.follows("fan", "cy")
		s.says("cy", "friend", "")
		s.says("bob", "named", `,"feeds":["g"]`)
		s.says("bob", "moved", "")
		s.importPosts(by("bob", "past", `,"feeds":["g"],"created_at":"2020-01-02"`))
		body, _ := lines("filed", 500, "otter")
		s.ingest(body)
		s.call("DELETE /v1/feeds/g", "").is(204)

		loads := s.timelineStats().PostLoads
		assert.Empty(t, s.feed("g", ""))
		assert.Equal(t, []string{"friend"}, s.home("fan"))
		assert.Equal(t, 1, s.timelineStats().PostLoads-loads, "no page looks at what the feed once held")

		s.post("new", "otter")
		s.call("PATCH /v1/posts/named", `{"text":"Edited"}`).is(200)
		s.call("PATCH /v1/posts/moved", `{"feeds":["g"]}`).is(200)
		s.call("PATCH /v1/posts/moved", `{"text":"Edited"}`).is(200)
		s.importPosts(by("bob", "history", `,"feeds":["g"],"created_at":"2020-01-01"`))
		for range 2 {
			assert.Equal(t, []string{"new", "moved", "history"}, s.feed("g", ""))
			assert.Equal(t, []string{"new", "moved", "friend", "history"}, s.home("fan"))
			s.restart()
		}
		s.call("DELETE /v1/feeds/g", "").is(204)
		assert.Empty(t, s.feed("g", ""))
		s.call("GET /v1/posts/filed0", "").is(200)
	})
}

func TestCleaningAFeedWidensNoAudience(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.follows("fan", "bob")
	s.privateFeed("group", "member")
	s.says("bob", "removed", `,"feeds":["group"]`)
	s.call("DELETE /v1/feeds/group/items/removed", "").is(204)
	s.says("bob", "emptied", `,"feeds":["group"]`)
	s.call("DELETE /v1/feeds/group", "").is(204)
	s.says("bob", "later", `,"feeds":["group"]`)
	for _, id := range []string{"removed", "emptied", "later"} {
		assert.Equal(t, []string{"member"}, s.readers(id, "", "fan", "member"), id)
	}
	assert.Empty(t, s.home("fan"))
	assert.Equal(t, []string{"later"}, s.home("member"))
}
