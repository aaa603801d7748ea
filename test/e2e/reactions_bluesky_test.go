package e2e_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func skyPostID(key string) string { return "at://did:plc:a/app.bsky.feed.post/" + key }

func skyLike(key, post string) string {
	return skyCommit("create", "feed.like", key, fmt.Sprintf(`{"subject":{"uri":%q,"cid":"c"}}`, skyPostID(post)))
}

func TestABlueskySourceKeepsLikesAsLongAsTheirPosts(t *testing.T) {
	t.Parallel()
	frames := []string{
		skyFrame(1, "early", skyLike("k1", "p")),
		skyFrame(2, "a", skyCommit("create", "feed.post", "p", `{"text":"otter"}`)),
		skyFrame(3, "b", skyLike("k1", "p")),
		skyFrame(4, "c", skyLike("k1", "p")),
		skyFrame(5, "c", skyLike("k2", "never")),
		skyFrame(6, "d", skyLike("k1", "p")),
		skyFrame(7, "d", skyCommit("delete", "feed.like", "k1", "null")),
	}
	later := []string{
		frames[2],
		skyFrame(8, "b", skyCommit("delete", "feed.like", "k1", "null")),
		// The unlike between two likes has been missed.
		skyFrame(9, "c", skyLike("k3", "p")),
		skyFrame(10, "c", skyCommit("delete", "feed.like", "k3", "null")),
		skyFrame(11, "d", skyLike("k2", "p")),
	}
	up := newUpstream(t, sends(frames...), sends(later...))
	s := start(t, allowLoopback)
	s.putSource("sky", "bluesky", up.socketURL(), `,"likes":true,"store":"1d"`)
	s.awaitSource("sky", func(s *sourceState) bool { return s.Status.Accepted == len(frames) })
	assert.Contains(t, up.asked()[0].URL.Query()["wantedCollections"], "app.bsky.feed.like")
	assert.Equal(t, []string{"did:plc:c like", "did:plc:b like", "did:plc:early like"}, s.reactionsTo(skyPostID("p")))

	s.restart()
	s.eventually(func() bool { return s.reactionsTo(skyPostID("p"))[0] == "did:plc:d like" })
	assert.Equal(t, []string{"did:plc:d like", "did:plc:early like"}, s.reactionsTo(skyPostID("p")))

	exported := func() string { return s.call("GET /v1/export/reactions", "").is(200).body }
	assert.Contains(t, exported(), "never")
	s.skew.Add(int64(time.Hour))
	s.eventually(func() bool { return !strings.Contains(exported(), "never") })
	assert.Len(t, s.reactionsTo(skyPostID("p")), 2)
	s.skew.Add(int64(day))
	s.eventually(func() bool { return exported() == "" && reactionBlocks(s) == "" })
}

func TestLikesAreTakenOnlyIfAskedFor(t *testing.T) {
	t.Parallel()
	s := start(t)
	body := skyFrame(1, "a", skyCommit("create", "feed.post", "p", `{"text":"otter"}`)) + "\n" + skyFrame(2, "b", skyLike("k", "p"))
	s.call("POST /v1/ingest", body).is(200)
	assert.Empty(t, s.reactionsTo(skyPostID("p")))
	s.call("POST /v1/ingest?likes=true", body).is(200)
	assert.Equal(t, []string{"did:plc:b like"}, s.reactionsTo(skyPostID("p")))
}

func TestLikesOfAPostThatIsNotStoredLastAsLongAsItsFeedStub(t *testing.T) {
	t.Parallel()
	s := start(t, allowLoopback)
	s.call("PUT /v1/streams/otters", `{"feed":"otters"}`).is(201)
	s.addRules("otters", "otter")
	frames := []string{
		skyFrame(1, "a", skyCommit("create", "feed.post", "filed", `{"text":"otter"}`)),
		skyFrame(2, "a", skyCommit("create", "feed.post", "other", `{"text":"stoat"}`)),
		skyFrame(3, "b", skyLike("k1", "filed")),
		skyFrame(4, "b", skyLike("k2", "other")),
	}
	s.putSource("sky", "bluesky", newUpstream(t, sends(frames...)).socketURL(), `,"likes":true,"store":"none"`)
	s.awaitSource("sky", func(s *sourceState) bool { return s.Status.Accepted == len(frames) })
	s.page("/v1/feeds/otters?wait=true")

	exported := func() string { return s.call("GET /v1/export/reactions", "").is(200).body }
	s.skew.Add(int64(time.Hour))
	s.eventually(func() bool { return !strings.Contains(exported(), "other") })
	assert.Contains(t, exported(), "filed")
	s.skew.Add(int64(8 * day))
	s.eventually(func() bool { return exported() == "" })
}
