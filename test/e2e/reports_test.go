package e2e_test

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// TestWhatUsersOfOtherTimelinesReport has a case for each of fifteen faults that were reported against other systems.
// In each, ada follows bob.
func TestWhatUsersOfOtherTimelinesReport(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]func(*testing.T, *testServer){
		"a reader far behind gets the older pages too": func(t *testing.T, s *testServer) { // mastodon/mastodon#20173
			assert.Empty(t, s.home("ada"))
			ids := s.saysMany("bob", "p", 2000)
			assert.Equal(t, ids, s.home("ada"))
			assert.LessOrEqual(t, s.timelineStats().QueueEntries, 800)
		},
		"a page is full and has a cursor whenever older posts remain": func(t *testing.T, s *testServer) { // bluesky-social/atproto#4871
			ids := s.saysMany("bob", "p", 33)
			s.call("DELETE /v1/posts/"+ids[4], "").is(204)
			s.call("DELETE /v1/posts/"+ids[9], "").is(204)
			first := s.page(homeOf("ada"), "limit=30")
			assert.Len(t, first.Items, 30)
			last := s.page(homeOf("ada"), "limit=1", "cursor="+first.Next)
			assert.Equal(t, []string{"p0"}, last.ids())
			assert.Empty(t, last.Next)
		},
		"yesterday's cursor gives the same page": func(t *testing.T, s *testServer) { // bluesky-social/atproto#3334
			s.saysMany("bob", "p", 50)
			cursor := "cursor=" + s.page(homeOf("ada")).Next
			before := s.page(homeOf("ada"), cursor)
			s.archiveAll("bob")
			s.saysMany("bob", "q", 900)
			s.restart()
			assert.Len(t, before.Items, 20)
			assert.Equal(t, before.Items, s.page(homeOf("ada"), cursor).Items)
		},
		"after a week away the home has what was posted meanwhile": func(t *testing.T, s *testServer) { // mastodon/mastodon#2619
			s.says("bob", "before", "")
			s.home("ada")
			s.skew.Add(int64(8 * day))
			s.eventually(func() bool { return s.timelineStats().Queues == 0 })
			s.says("bob", "meanwhile", "")
			s.skew.Add(int64(8 * day))
			assert.Equal(t, []string{"meanwhile", "before"}, s.home("ada"))
		},
		"a rebuilt home is filled from behind any number of filtered posts": func(t *testing.T, s *testServer) { // mastodon/mastodon#5398
			ids := s.saysMany("bob", "p", 20)
			s.relate("PUT ada following/users/cy", `{"replies":false}`)
			var replies strings.Builder
			for i := range 3000 {
				replies.WriteString(by("cy", fmt.Sprint("r", i), `,"reply_to":"p0"`))
			}
			s.ingest(replies.String())
			s.restart()
			assert.Equal(t, ids, s.page(homeOf("ada")).ids())
		},
		"a restart changes nothing": func(t *testing.T, s *testServer) { // superseriousbusiness/gotosocial#3568
			s.home("ada")
			s.saysMany("bob", "p", 30)
			before := s.pageThrough(homeOf("ada"), 7)
			s.restart()
			assert.Len(t, before, 30)
			assert.Equal(t, before, s.pageThrough(homeOf("ada"), 7))
		},
		"paging goes on past a post that cannot be loaded": func(t *testing.T, s *testServer) { // superseriousbusiness/gotosocial#1600
			s.says("bob", "oldest", "")
			s.archiveAll("bob")
			sound := archiveFiles(s)
			s.says("bob", "lost", "")
			s.archiveAll("bob")
			s.says("bob", "newest", "")
			s.stop()
			file := slices.DeleteFunc(archiveFiles(s), func(name string) bool { return slices.Contains(sound, name) })[0]
			data, err := os.ReadFile(file)
			require.NoError(t, err)
			damaged := slices.Clone(data)
			damaged[len(data)/2] ^= 1
			require.NoError(t, os.WriteFile(file, damaged, 0o600))
			s.restart()

			items := s.pageThrough(homeOf("ada"), 1)
			assert.Equal(t, []string{"newest", "lost", "oldest"}, idsOf(items))
			assert.Equal(t, []bool{false, true, false}, []bool{items[0].Unavailable, items[1].Unavailable, items[2].Unavailable})
			s.call("GET /v1/posts/lost", "").refused(503, "archive_unavailable")
			assert.Contains(t, s.logs.String(), filepath.Base(file))
			require.NoError(t, os.WriteFile(file, data, 0o600))
			assert.Equal(t, "Text of lost.", s.page(homeOf("ada")).Items[1].Post.Text, "once the file is mended")
		},
		"hidden reposts do not use up the page": func(t *testing.T, s *testServer) { // mastodon/mastodon#20658
			ids := s.saysMany("bob", "p", 20)
			s.relate("PUT ada following/users/cy", `{"reposts":false}`)
			for _, id := range s.saysMany("stranger", "s", 40) {
				s.reposts("cy", "re-"+id, id)
			}
			assert.Equal(t, ids, s.page(homeOf("ada")).ids())
		},
		"a post that two people reposted shows once": func(t *testing.T, s *testServer) { // mastodon/mastodon#1667
			s.says("stranger", "p", "")
			s.reposts("bob", "r1", "p")
			s.reposts("cy", "r2", "p")
			s.home("ada")
			s.follows("ada", "cy")
			items := s.page(homeOf("ada")).Items
			assert.Equal(t, []string{"p"}, idsOf(items))
			assert.Equal(t, []reason{{Type: "repost", User: "bob", Repost: "r1"}, {Type: "repost", User: "cy", Repost: "r2"}}, items[0].Reasons)
		},
		"undoing a repost takes the stranger's post away": func(t *testing.T, s *testServer) { // mastodon/mastodon#2817
			s.says("stranger", "p", "")
			s.reposts("bob", "r", "p")
			assert.Equal(t, []string{"p"}, s.home("ada"))
			s.call("DELETE /v1/posts/r", "").is(204)
			assert.Empty(t, s.page("/v1/users/ada/timeline?wait=false").Items)
		},
		"hiding someone's reposts takes away those already there": func(t *testing.T, s *testServer) { // mastodon/mastodon#26453
			s.says("stranger", "p", "")
			s.says("bob", "own", "")
			s.reposts("bob", "r", "p")
			assert.Equal(t, []string{"p", "own"}, s.home("ada"))
			s.relate("PUT ada following/users/bob", `{"reposts":false}`)
			assert.Equal(t, []string{"own"}, s.home("ada"))
		},
		"under load the newest is first, and polling misses nothing": func(t *testing.T, s *testServer) { // mastodon/mastodon#20090
			s.firehose("all")
			s.follows("ada", "w0", "w1", "w2", "w3")
			after := s.page(homeOf("ada")).Newest
			var writers sync.WaitGroup
			for w := range 4 {
				writers.Go(func() {
					for round := range 30 {
						s.saysMany(fmt.Sprint("w", w), fmt.Sprintf("p%d-%d-", w, round), 10)
					}
				})
			}
			var polled []string
			s.eventually(func() bool {
				p := s.page("/v1/users/ada/timeline?limit=200&after=" + after)
				polled = append(p.ids(), polled...)
				after = p.Newest
				return len(polled) >= 1200
			})
			writers.Wait()
			inLog := s.all("all")
			slices.Reverse(inLog)
			assert.Equal(t, inLog, polled)
			assert.Equal(t, inLog, s.home("ada"))
		},
		"a deleted post is gone everywhere": func(t *testing.T, s *testServer) { // GetStream/stream-net#161
			s.says("bob", "p", `,"feeds":["g"],"mentions":["ada"]`)
			s.reposts("ada", "r", "p")
			s.says("ada", "q", `,"feeds":["g"],"quote_of":`+by("bob", "p", ""))
			paths := []string{"/v1/users/ada/timeline", "/v1/users/ada/mentions", "/v1/users/ada/posts",
				"/v1/users/bob/posts", "/v1/feeds/g", "/v1/feeds/g?format=jsonfeed", "/v1/posts/p", "/v1/posts/q"}
			for _, path := range paths {
				assert.Contains(t, s.call("GET "+path, "").body, "Text of p.", path)
			}
			s.call("DELETE /v1/posts/p", "").is(204)
			for _, path := range paths {
				assert.NotContains(t, s.call("GET "+path, "").body, "Text of p.", path)
			}
			s.call("GET /v1/posts/p", "").refused(410, "post_deleted")
		},
		"following and unfollowing act on history": func(t *testing.T, s *testServer) { // steemit/condenser#212
			s.says("cy", "old", "")
			s.says("bob", "new", "")
			s.skew.Add(int64(time.Hour))
			assert.Equal(t, []string{"new"}, s.home("ada"))
			s.follows("ada", "cy")
			assert.Equal(t, []string{"new", "old"}, s.home("ada"))
			s.relate("DELETE ada following/users/bob", "")
			assert.Equal(t, []string{"old"}, s.home("ada"))
		},
		"ids survive JSON": func(t *testing.T, s *testServer) { // ttezel/twit#126
			s.follows("ada", "9007199254740995")
			s.call("POST /v1/posts", `{"id":9007199254740993,"author":9007199254740995,"text":"x"}`).is(201)
			s.call("POST /v1/posts", `{"id":9007199254740997,"author":"bob","repost_of":9007199254740993}`).is(201)
			body := s.call("GET "+homeOf("ada"), "").is(200).body
			for _, field := range []string{`"id":"9007199254740993"`, `"user":"9007199254740995"`, `"repost":"9007199254740997"`, `"cursor":"`} {
				assert.Contains(t, body, field)
			}
			assert.NotRegexp(t, `:\d{10}`, body, "no large number stands outside a string")
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := start(t, archiving)
			s.follows("ada", "bob")
			test(t, s)
		})
	}
}

func archiveFiles(s *testServer) []string {
	files, err := filepath.Glob(filepath.Join(cmp.Or(s.config.Archive, filepath.Join(s.config.DataDir, "archive")), "*"))
	require.NoError(s.t, err)
	return files
}
