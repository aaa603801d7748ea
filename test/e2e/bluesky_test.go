package e2e_test

import (
	"context"
	"fmt"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/client"
)

const (
	ottersURI       = "at://did:plc:ada/app.bsky.feed.generator/otters"
	ottersOnBluesky = `"bluesky":{"name":"otters","publisher":"did:plc:ada"}`
	skeletonRequest = "GET /xrpc/app.bsky.feed.getFeedSkeleton?feed="
)

type skeletonPage struct {
	Feed []struct {
		Post   string
		Reason struct {
			Type   string `json:"$type"`
			Repost string
		}
	}
	Cursor string
}

// skeleton pages through the feed "otters" with a viewer's token, and gives each post's key and any reason.
func (s *testServer) skeleton(limit int) (items []string) {
	s.t.Helper()
	s.page("/v1/feeds/f?wait=true")
	for cursor := ""; ; {
		request := fmt.Sprintf("%s%s&limit=%d&cursor=%s", skeletonRequest, ottersURI, limit, cursor)
		page := decode[skeletonPage](s.call(request, "", "Authorization", "Bearer a.viewers.token").is(200))
		require.LessOrEqual(s.t, len(page.Feed), limit)
		for _, item := range page.Feed {
			require.Regexp(s.t, `^at://did:plc:\w+/app\.bsky\.feed\.post/\w+$`, item.Post)
			reason := strings.TrimPrefix(item.Reason.Type, "app.bsky.feed.defs#skeletonReason")
			items = append(items, strings.TrimSpace(path.Base(item.Post)+" "+reason+" "+item.Reason.Repost))
		}
		if page.Cursor == "" {
			return items
		}
		require.NotEmpty(s.t, page.Feed, "Bluesky would stop here")
		cursor = page.Cursor
	}
}

func skyRepost(micros int, key, subject string) string {
	const did = "fan"
	return skyFrame(micros, did, skyCommit("create", "feed.repost", key, fmt.Sprintf(`{"subject":{"uri":%q}}`, subject)))
}

// aloneAndOnThreeDatabases runs a test on a standalone server, and in a cluster where a repost and its post may lie apart.
func aloneAndOnThreeDatabases(t *testing.T, test func(*testing.T, *testServer)) {
	t.Parallel()
	t.Run("alone", func(t *testing.T) {
		t.Parallel()
		test(t, start(t, allowLoopback))
	})
	t.Run("cluster", func(t *testing.T) {
		t.Parallel()
		test(t, start(t, allowLoopback, newStores(t, 3).split))
	})
}

// watchOtters has the feed "f" take what says "otter", and all that did:plc:fan writes or reposts.
func (s *testServer) watchOtters() {
	s.call("PUT /v1/streams/s", `{"feed":"f"}`).is(201)
	s.addRules("s", "otter", "from:did:plc:fan")
}

func TestASkeletonHasPinsRepostsAndOnlyBlueskysPosts(t *testing.T) {
	aloneAndOnThreeDatabases(t, func(t *testing.T, s *testServer) {
		s.watchOtters()
		s.ingest(skyPost(1, "a", "1", "otter") + skyPost(2, "a", "2", "otter") + skyPost(3, "a", "heron", "heron"))
		others, _ := lines("native", 450, "otter")
		s.ingest(others)
		s.ingest(skyPost(4, "b", "3", "otter") + skyRepost(5, "r1", skyURI("a", "heron")) +
			skyRepost(6, "r2", skyURI("c", "unknown")) + skyPost(7, "b", "deleted", "otter"))
		s.post("newest", "otter")
		pins := fmt.Sprintf(`[%q,"newest",%q,%q]`, skyURI("z", "welcome"), skyURI("b", "deleted"), skyURI("a", "2"))
		s.call("PUT /v1/feeds/f", `{"pinned":`+pins+`,`+ottersOnBluesky+`}`).is(200)
		s.ingest(skyDelete(8, "b", "deleted"))
		s.restart()
		const repost = " Repost at://did:plc:fan/app.bsky.feed.repost/"
		want := []string{"welcome Pin", "2 Pin", "unknown" + repost + "r2", "heron" + repost + "r1", "3", "1"}
		for _, limit := range []int{1, 2, 3, 100} {
			assert.Equal(t, want, s.skeleton(limit), "limit %d", limit)
		}
		s.call("DELETE /v1/feeds/f/items/"+url.PathEscape(skyURI("b", "3")), "").is(204)
		s.call("PUT /v1/feeds/f", `{"pinned":[]}`).is(200)
		assert.Equal(t, []string{want[2], want[3], "2", "1"}, s.skeleton(2))
	})
}

func TestAFeedOnBlueskyNeedsNoStoredPosts(t *testing.T) {
	t.Parallel()
	s := start(t, allowLoopback)
	s.watchOtters()
	s.relate("PUT vic following/feeds/f", "")
	labelled := `{"text":"a secret otter","labels":{"values":[{"val":"nudity"}]}}`
	s.sendThrough("none", skyFrame(1, "a", skyCommit("create", "feed.post", "1", labelled)), skyPost(2, "a", "2", "otter"),
		skyPost(3, "a", "3", "otter"), skyPost(4, "b", "heron", "heron"), skyRepost(5, "r", skyURI("b", "heron")))
	assert.Empty(t, s.page("/v1/feeds/f?wait=true").Items)

	s.call("PUT /v1/feeds/f", "{"+ottersOnBluesky+"}").is(200)
	s.sendThrough("none", skyDelete(6, "a", "2"), skyFrame(7, "a", skyCommit("update", "feed.post", "3", `{"text":"secret otter"}`)))
	s.restart()
	assert.Equal(t, []string{"heron Repost at://did:plc:fan/app.bsky.feed.repost/r", "3", "1"}, s.skeleton(2))
	stubs := s.call("GET /v1/feeds/f", "").is(200).body
	assert.Contains(t, stubs, `"labels":["nudity"]`)
	assert.NotContains(t, stubs, "secret")
	for _, elsewhere := range []string{"users/vic/timeline", "users/did:plc:a/posts", "search?q=from:did:plc:a", "export/posts"} {
		assert.NotContains(t, s.call("GET /v1/"+elsewhere, "").is(200).body, "at://", elsewhere)
	}
	assert.NotContains(t, s.call("GET /v1/posts?id="+url.QueryEscape(skyURI("a", "1")), "").is(200).body, "nudity")
	s.call("GET /v1/posts/"+url.PathEscape(skyURI("a", "1")), "").refused(404, "post_not_found")

	// The post itself takes its stub's place, and outlasts the others.
	whole := fmt.Sprintf(`{"id":%q,"author":"did:plc:a","text":"a secret otter","created_at":"2020-01-01T00:00:00Z"}`, skyURI("a", "1"))
	s.call("POST /v1/ingest?import=true", whole).is(200)
	s.skew.Add(int64(7*day + time.Minute))
	s.eventually(func() bool { return len(s.skeleton(10)) == 1 })
	assert.Contains(t, s.call("GET /v1/users/vic/timeline", "").is(200).body, "a secret otter")
}

func TestAFeedOnBlueskyIsRankedByLikesOfPostsThatAreNotStored(t *testing.T) {
	aloneAndOnThreeDatabases(t, func(t *testing.T, s *testServer) {
		s.watchOtters()
		const ranked = `{"bluesky":{"name":"otters","publisher":"did:plc:ada","rank":"liked"},"pinned":[%q]}`
		s.call("PUT /v1/feeds/f", fmt.Sprintf(ranked, skyURI("a", "4"))).refused(422, "unknown_ranking")
		s.call("PUT /v1/rankings/liked", `{"score":"counts.reactions.like"}`).is(201)
		s.call("PUT /v1/feeds/f", fmt.Sprintf(ranked, skyURI("a", "4"))).is(200)
		var frames []string
		for i, key := range []string{"2", "4", "0", "3", "1"} {
			frames = append(frames, skyPost(i, "a", key, "otter"))
		}
		s.sendThrough("none", append(frames, skyRepost(5, "r", skyURI("a", "old")))...)
		others, _ := lines("native", 10, "otter")
		s.ingest(others)
		s.page("/v1/feeds/f?wait=true")
		like := func(key string, count int) {
			var likes strings.Builder
			for i := range count {
				likes.WriteString(skyFrame(100+i, fmt.Sprint("liker", i), skyLike(key, key)))
			}
			s.call("POST /v1/ingest?likes=true", likes.String()).is(200)
		}
		for key, count := range map[string]int{"old": 5, "4": 4, "3": 3, "2": 2, "1": 1} {
			like(key, count)
		}
		const old = "old Repost at://did:plc:fan/app.bsky.feed.repost/r"
		for _, limit := range []int{1, 2, 100} {
			assert.Equal(t, []string{"4 Pin", old, "3", "2", "1", "0"}, s.skeleton(limit), "limit %d", limit)
		}

		first := decode[skeletonPage](s.call(skeletonRequest+ottersURI+"&limit=3", "").is(200))
		like("0", 9)
		assert.Equal(t, "0", s.skeleton(100)[1])
		rest := decode[skeletonPage](s.call(skeletonRequest+ottersURI+"&cursor="+first.Cursor, "").is(200))
		require.Len(t, rest.Feed, 3)
		assert.Equal(t, skyURI("a", "0"), rest.Feed[2].Post, "a reader keeps the order that they began with")

		s.call("DELETE /v1/rankings/liked", "").is(204)
		assert.Equal(t, []string{"4 Pin", old, "1", "3", "0", "2"}, s.skeleton(100))
	})
}

func TestAFeedsPageNamesThePinsThatItsReaderMaySee(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.post("public", "otter")
	s.post("deleted", "otter")
	s.call("POST /v1/posts", `{"id":"own","author":"ada","text":"otter","visibility":"followers"}`).is(201)
	s.call("PUT /v1/feeds/f", `{"pinned":["own","deleted","unknown","public"]}`).is(200)
	s.call("DELETE /v1/posts/deleted", "").is(204)
	assert.Equal(t, []string{"public"}, decode[client.Page](s.call("GET /v1/feeds/f", "").is(200)).Pinned)
	assert.Equal(t, []string{"own", "public"}, decode[client.Page](s.call("GET /v1/feeds/f?viewer=ada", "").is(200)).Pinned)
}

func TestWhatCannotBePublished(t *testing.T) {
	t.Parallel()
	s := start(t, func(s *testServer) { s.config.PublicURL = "https://feeds.example" })
	api := client.Client{URL: s.url, Key: adminKey}
	s.call("GET /.well-known/did.json", "").is(404)
	s.call("PUT /v1/feeds/f", `{"private":true,`+ottersOnBluesky+`}`).refused(422, "private_feed")
	s.call("PUT /v1/feeds/f", `{"private":true}`).is(200)
	s.call("PUT /v1/feeds/f", "{"+ottersOnBluesky+"}").refused(422, "private_feed")
	reply := s.call("PUT /v1/feeds/f", `{"private":false,"pinned":["p"],`+ottersOnBluesky+`}`).is(200).body
	assert.Contains(t, reply, `"service":"did:web:feeds.example"`)
	assert.Equal(t, reply, s.call("PUT /v1/feeds/f", reply).is(200).body)
	s.call("PUT /v1/feeds/f", `{"private":true}`).refused(422, "private_feed")
	s.call("PUT /v1/feeds/g", "{"+ottersOnBluesky+"}").refused(409, "feed_name_taken")
	for _, bad := range []string{
		`"bluesky":{"name":"a b","publisher":"did:plc:ada"}`, `"bluesky":{"name":"a","publisher":"ada.bsky.social"}`,
		`"pinned":["p","p"]`, `"pinned":["https://bsky.app/profile/ada.example/post/1"]`,
	} {
		s.call("PUT /v1/feeds/g", "{"+bad+"}").refused(422, "invalid_feed")
	}
	for _, bad := range []string{"", ottersURI + "&limit=101", ottersURI + "&cursor=what"} {
		assert.Contains(t, s.call(skeletonRequest+bad, "").is(400).body, `"error":"InvalidRequest"`)
	}

	copied := start(t, func(c *testServer) { c.config.PublicURL = s.config.PublicURL })
	copied.call("POST /v1/import/users", s.call("GET /v1/export/users", "").is(200).body).is(200)
	copied.page("/v1/feeds/f?wait=true")
	assert.Equal(t, reply, copied.call("PUT /v1/feeds/f", "{}").is(200).body)

	settings, err := api.ChangeFeed(t.Context(), "f", client.FeedChange{Unpublish: true, Private: new(true)})
	require.NoError(t, err)
	assert.Equal(t, client.FeedSettings{ID: "f", Private: true, Pinned: []string{"p"}}, settings)
	assert.Contains(t, s.call(skeletonRequest+ottersURI, "").is(400).body, `"error":"UnknownFeed"`)
}

func TestBlueskysOwnLibrariesReadAFeed(t *testing.T) {
	const folder = "testdata/atproto"
	if _, err := os.Stat(folder + "/node_modules"); err != nil && os.Getenv("MILLRACE_TEST_ALL") == "" {
		t.Skip("run npm ci in test/e2e/" + folder + ", as .ci/run does")
	}
	t.Parallel()
	// The server must know its public address before it starts, so a proxy has that. Only localhost may do without HTTPS.
	front := httptest.NewUnstartedServer(nil)
	_, port, _ := strings.Cut(front.Listener.Addr().String(), ":")
	s := start(t, func(s *testServer) { s.config.PublicURL = "http://localhost:" + port })
	target, err := url.Parse(s.url)
	require.NoError(t, err)
	front.Config.Handler = httputil.NewSingleHostReverseProxy(target)
	front.Start()
	t.Cleanup(front.Close)

	s.watchOtters()
	s.ingest(skyPost(1, "a", "1", "otter") + skyRepost(2, "r", skyURI("b", "2")) + line("native", "otter"))
	s.page("/v1/feeds/f?wait=true")
	settings := decode[client.FeedSettings](s.call("PUT /v1/feeds/f", `{"pinned":["`+skyURI("a", "0")+`"],`+ottersOnBluesky+"}").is(200))
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	node := exec.CommandContext(ctx, "node", folder+"/feed.js", settings.Bluesky.Service, settings.Bluesky.URI)
	node.Env = []string{} // and so no proxy
	out, err := node.CombinedOutput()
	require.NoError(t, err, "%.5000s", out)
	assert.Equal(t, []string{
		`{"post":"` + skyURI("a", "0") + `","reason":{"$type":"app.bsky.feed.defs#skeletonReasonPin"}}`,
		`{"post":"` + skyURI("b", "2") + `","reason":{"$type":"app.bsky.feed.defs#skeletonReasonRepost",` +
			`"repost":"at://did:plc:fan/app.bsky.feed.repost/r"}}`,
		`{"post":"` + skyURI("a", "1") + `"}`,
	}, strings.Fields(string(out)))
}
