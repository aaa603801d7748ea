package e2e_test

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func skyURI(did, key string) string { return "at://did:plc:" + did + "/app.bsky.feed.post/" + key }

func skyDelete(micros int, did, key string) string {
	return skyFrame(micros, did, skyCommit("delete", "feed.post", key, "null"))
}

// sendThrough has a source read some lines, and deletes it.
func (s *testServer) sendThrough(store string, messages ...string) {
	s.putSource("once", "http", newUpstream(s.t, sends(messages...)).URL, `,"store":"`+store+`"`)
	s.awaitSource("once", func(state *sourceState) bool { return state.Status.Accepted == len(messages) })
	s.call("DELETE /v1/sources/once", "").is(204)
	s.getPost("wait")
}

// awaitRestricted waits until just these posts and users have a row.
func (s *testServer) awaitRestricted(want ...string) {
	s.t.Helper()
	slices.Sort(want)
	var got []string
	s.eventually(func() bool {
		got = restricted(s)
		return len(got) <= len(want)
	})
	assert.Equal(s.t, want, got)
}

func TestASourcesNoticesAreKeptForAsLongAsTheyAreNeeded(t *testing.T) {
	t.Parallel()
	test := func(t *testing.T, s *testServer) {
		s.ingestAs("", skyPost(1, "a", "stored", "otter")+skyPost(2, "author", "1", "heron")+
			by("bob", "repost", `,"repost_of":"`+skyURI("a", "reposted")+`"`))
		s.call("PUT /v1/users/did:plc:member", `{"name":"M"}`).is(200)
		s.call("DELETE /v1/posts/own", "").is(204)
		messages := []string{
			skyDelete(10, "a", "stored"), skyDelete(11, "a", "reposted"), skyDelete(12, "a", "moderated"),
			skyFrame(13, "author", skyAccount("deactivated")), skyFrame(14, "member", skyAccount("deactivated")),
			skyFrame(15, "banned", skyAccount("takendown")), skyFrame(16, "erased", skyAccount("deleted")),
			skyFrame(17, "away", skyAccount("deactivated")), skyFrame(18, "gone", skyAccount("deleted")),
			mastodonStatus(1, "") + "\n", `{"id":"shy","author":"cy","text":"x","visibility":"followers"}` + "\n",
		}
		for i := range 50 {
			messages = append(messages, skyPost(100+i, "b", fmt.Sprint(i), "mink"), skyDelete(200+i, "b", fmt.Sprint(i)))
		}
		s.sendThrough("none", messages...)
		s.sendThrough("2d", skyPost(300, "brief", "1", "stoat"), skyPost(301, "brief", "2", "stoat"), skyDelete(302, "brief", "1"))
		s.sendThrough("2d", skyFrame(303, "brief", skyAccount("deleted")))
		s.eventually(func() bool { return len(column[string](s, `SELECT user_id FROM erasures`)) == 0 })
		s.call("DELETE /v1/posts/"+url.PathEscape(skyURI("a", "moderated")), "").is(204)
		s.call("PATCH /v1/users/did:plc:banned", `{"hidden":true}`).is(200)
		s.call("DELETE /v1/users/did:plc:erased", "").is(204)

		s.skew.Add(int64(29 * day))
		assert.Equal(t, tally{Accepted: 1, Repeats: 1}, s.ingestAs("", skyPost(100, "b", "0", "mink")))
		s.skew.Add(int64(3 * day))
		forGood := []string{"own", skyURI("a", "stored"), skyURI("a", "moderated"), "did:plc:banned", "did:plc:erased"}
		needed := []string{skyURI("a", "reposted"), "did:plc:author", "did:plc:member"}
		s.eventually(func() bool {
			s.skew.Add(int64(2 * time.Hour)) // a round may come before the log has been cut
			return len(restricted(s)) <= len(forGood)+len(needed)
		})
		s.awaitRestricted(slices.Concat(forGood, needed)...)
		for _, name := range column[[]byte](s, `SELECT name FROM aliases`) {
			isOf := func(id string) bool { return strings.HasSuffix(string(name), " "+id) }
			assert.True(t, slices.ContainsFunc(slices.Concat(forGood, needed), isOf), "the alias %s", name)
		}
		s.restart()
		s.getPost(skyURI("a", "stored")).refused(410, "post_deleted")
		s.getPost(skyURI("author", "1")).refused(404, "post_hidden")
		s.ingestAs("", skyFrame(400, "author", skyAccount("")))
		s.getPost(skyURI("author", "1")).is(200)
		assert.NotContains(t, s.logs.String(), "level=ERROR")
	}
	t.Run("SQLite", func(t *testing.T) {
		t.Parallel()
		test(t, start(t, allowLoopback))
	})
	t.Run("two databases", func(t *testing.T) {
		t.Parallel()
		test(t, start(t, allowLoopback, newStores(t, 2).split))
	})
}

func TestANoticeIsKeptWhileAReplayNeedsIt(t *testing.T) {
	t.Parallel()
	s := start(t, allowLoopback, func(s *testServer) { s.config.Retention = 20 * day })
	s.firehose("s")
	s.sendThrough("none", skyFrame(1, "away", skyAccount("takendown")), skyFrame(2, "quiet", skyAccount("takendown")))
	s.skew.Add(int64(25 * day))
	s.sendThrough("none", skyPost(3, "away", "1", "otter"), skyPost(4, "here", "1", "heron"))
	s.eventually(func() bool { return !logHolds(s, "did:plc:quiet") })
	s.skew.Add(int64(6 * day))
	s.awaitRestricted("did:plc:away")
	assert.Equal(t, []string{"heron"}, s.texts("s"))

	s.eventually(func() bool {
		s.skew.Add(int64(day))
		return len(column[string](s, `SELECT post_id FROM restrictions`)) == 0
	})
	assert.Empty(t, s.texts("s"))
	assert.Empty(t, column[[]byte](s, `SELECT name FROM aliases`))
}

// restricted returns the posts and users that have a row, in order. Every database has a copy of a user's.
func restricted(s *testServer) []string {
	ids := column[string](s, `SELECT replace(post_id, '`+"\x01"+`', '') FROM restrictions`)
	slices.Sort(ids)
	return slices.Compact(ids)
}
