package e2e_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// settingBack runs a test twice. Its back sets the clock back a year: once under a running server, and once across a
// restart.
func settingBack(t *testing.T, test func(t *testing.T, s *testServer, back func())) {
	t.Parallel()
	for name, restart := range map[string]bool{"running": false, "across a restart": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			began := time.Now().Round(0)
			s := start(t, allowLoopback, func(s *testServer) {
				s.config.Upkeep, s.config.Now = 10*time.Millisecond, func() time.Time { return began.Add(time.Duration(s.skew.Load())) }
			})
			test(t, s, func() {
				if restart {
					s.stop()
					defer s.restart()
				}
				s.skew.Add(int64(-365 * day))
			})
			assert.NotContains(t, s.logs.String(), "level=ERROR")
		})
	}
}

func TestAClockSetBackKeepsOrderCursorsAndTokens(t *testing.T) {
	settingBack(t, func(t *testing.T, s *testServer, back func()) {
		s.firehose("s")
		s.follows("bob", "ada")
		s.post("a", "x")
		_, cursor := s.replay("s", "start")
		newest := s.page(homeOf("bob")).Newest
		old := s.token("bob", "")
		back()
		s.post("b", "x")
		s.post("c", "x")
		events, _ := s.replay("s", cursor)
		assert.Equal(t, []string{"b", "c"}, names(events))
		assert.Equal(t, []string{"c", "b"}, s.page(homeOf("bob"), "after="+newest).ids())
		assert.Equal(t, []string{"c", "b", "a"}, s.home("bob"))

		token := s.token("bob", `{"ttl_seconds":60}`)
		s.call("GET "+homeOf("bob"), "", "Authorization", token).is(200)
		s.skew.Add(int64(2 * day))
		s.call("GET "+homeOf("bob"), "", "Authorization", token).refused(401, "token_expired")
		s.call("GET "+homeOf("bob"), "", "Authorization", old).is(200)
		assert.Equal(t, []string{"a", "b", "c"}, s.all("s"), "retention is late, and never early")

		s.skew.Store(int64(2 * day))
		s.eventually(func() bool { return !logHolds(s, `"id":"c"`) })
	})
}

func TestAClockSetBackHoldsUpNoCommentOrQuota(t *testing.T) {
	settingBack(t, func(t *testing.T, s *testServer, back func()) {
		r := newReceiver(t)
		s.hookSite("blog", "https://blog.example", r)
		_, key := s.newKey(`{"scopes":["comments"],"user":"ada","daily_limit":1}`)
		id := s.comment(key, "https://blog.example/1", "Hello").ID
		r.expect("comment " + id).answer(http.StatusTooManyRequests)
		s.commentWhen(id, func(c storedComment) bool { return c.Reason != "" })
		back()
		status := func() int { return s.relay(key, "commentstatus.json", "comment_id", id).status }
		assert.Equal(t, http.StatusTooManyRequests, status())
		r.expect("comment " + id).answer(200)
		assert.Equal(t, "delivered", s.arrives(id))
		s.eventually(func() bool {
			s.skew.Add(int64(day))
			return status() == http.StatusOK
		})
		assert.Less(t, time.Duration(s.skew.Load()), -300*day)
	})
}

func TestAClockSetBackLeavesNobodyOutOfTheSpotlight(t *testing.T) {
	settingBack(t, func(t *testing.T, server *testServer, back func()) {
		s := &town{testServer: server}
		s.spot("POST /places", somePlaces).is(200)
		s.spot("PUT /settings", `{"slots":1}`).is(200)
		for _, user := range []string{"a", "b", "c"} {
			s.show(user, 0, "")
		}
		back()
		// The clock stands still until each step has been seen, or a slow pacer could take two at once.
		tomorrow := s.config.Now().Add(day).UnixMilli()
		s.eventually(func() bool { return column[int64](server, `SELECT MAX(due_ms) FROM spotlight_blocks`)[0] < tomorrow })
		shown := "c"
		for _, next := range []string{"a", "b", "c", "a"} {
			require.Equal(t, shown, s.sees("a"))
			s.skew.Add(int64(time.Minute))
			s.eventually(func() bool { return s.sees("a") != shown })
			shown = next
		}
		assert.Equal(t, shown, s.sees("a"))
	})
}
