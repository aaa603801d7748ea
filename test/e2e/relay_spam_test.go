package e2e_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
)

func withLinks(count, salt int) string {
	return fmt.Sprint("See ", salt, strings.Repeat(" https://shop.example/x", count))
}

func TestSpamIsStoppedBeforeItIsForwarded(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *testServer) {
		blog := newMentioned(t)
		r := newReceiver(t)
		key := s.commenter("ada")
		s.call("PUT /v1/webhooks/w", fmt.Sprintf(`{"url":%q,"events":["comment.*"]}`, r.url)).is(201)
		held := s.comment(key, blog.url, withLinks(3, 0))
		stopped := s.comment(key, blog.url, withLinks(6, 0))
		assert.Equal(t, "held: it has 3 links", held.State+": "+held.Reason)
		assert.Equal(t, "spam", stopped.State)
		assert.Contains(t, string(r.expect("comment.held ").answer(200).body), held.ID)
		s.call("GET /v1/posts/comment:"+held.ID, "").is(404)
		s.call("GET /comments/"+held.ID, "").is(404)
		assert.Len(t, decode[struct{ Comments []storedComment }](s.call("GET /v1/comments?state=review", "")).Comments, 2)
		s.moderate(held.ID, false)
		assert.Contains(t, blog.next(t).source, held.ID, "the first to be sent")
		s.call("GET /v1/posts/comment:"+held.ID, "").is(200)

		var long, linked, short []string
		for i := range 6 {
			other := s.commenter(fmt.Sprint("u", i))
			long = append(long, s.comment(other, blog.url, "The very same words, pasted"+strings.Repeat(" ", i+1)+"everywhere").State)
			linked = append(linked, s.comment(other, blog.url, "https://shop.example/x").State)
			short = append(short, s.comment(other, blog.url, "Thanks!").State)
		}
		assert.Equal(t, "queued queued held held held spam", strings.Join(long, " "))
		assert.Equal(t, long, linked, "a short text with a link counts as a long one")
		assert.NotContains(t, short, "held")

		var passed atomic.Int64
		var flood sync.WaitGroup
		for i := range 12 {
			other := s.commenter(fmt.Sprint("v", i))
			flood.Go(func() {
				if s.comment(other, blog.url, "Another long text, sent by many at one moment").State == "queued" {
					passed.Add(1)
				}
			})
		}
		flood.Wait()
		assert.EqualValues(t, 2, passed.Load())

		table := "Comment;Label\r\n"
		for i := range 30 {
			table += fmt.Sprintf("Buy cheap pills now, offer %d;spam\r\nI liked the part about otters on page %[1]d;ham\r\n", i)
		}
		taken := decode[ingested](s.call("POST /v1/relay/examples", table+"odd;perhaps\r\n").is(200))
		assert.Equal(t, [2]int{60, 1}, [2]int{taken.Accepted, taken.Rejected})
		s.restart()
		key = s.commenter("bob")
		assert.Equal(t, "it reads like spam", s.comment(key, blog.url, "Buy cheap pills, great offer").Reason)
		assert.Equal(t, "queued", s.comment(key, blog.url, "I liked the otters").State)

		missed := s.comment(key, blog.url, "I liked the part where you visit my casino tonight")
		assert.Equal(t, "queued", missed.State)
		s.moderate(missed.ID, true)
		assert.Equal(t, "spam", s.comment(s.commenter("cy"), blog.url, "i liked the part where you visit my CASINO tonight").State)
		assert.Equal(t, "it reads like spam", s.comment(s.commenter("dee"), blog.url, "You visit my casino tonight").Reason)
	}, allowLoopback)
}

func TestReportsFromThreePeopleHoldAComment(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *testServer) {
		id := s.comment(s.commenter("ada"), newMentioned(t).url, "Rude").ID
		s.arrives(id)
		s.call("PUT /v1/users/bob/identities/x/7", "").is(200)
		s.relay("Bearer "+adminKey, "reportcomment.json", "comment_id", id, "provider", "x", "identity", "7").is(200)
		for _, user := range []string{"bob", "bob", "cy"} {
			s.relay(s.token(user, `{"comments":true}`), "reportcomment.json", "comment_id", "comment:"+id).is(200)
		}
		assert.Equal(t, []string{"comment:" + id}, s.home("ada"))
		s.relay(s.commenter("dee"), "reportcomment.json", "comment_id", id).is(200)
		assert.Equal(t, "held: readers reported it; the blog has it already", s.arrives(id))
		assert.Empty(t, s.home("ada"))
		s.moderate(id, false)
		s.relay(s.commenter("eve"), "reportcomment.json", "comment_id", id).is(200)
		assert.Equal(t, "delivered", s.storedComment(id).State, "a moderator has the last word")
	}, allowLoopback)
}

func TestPersistentSpamDisablesAKeyAndItsAccount(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *testServer) {
		blog := newMentioned(t)
		id, key := s.newKey(`{"scopes":["comments"],"user":"mallory"}`)
		for i := range 5 {
			assert.Equal(t, "spam", s.comment(key, blog.url, withLinks(6, i)).State)
		}
		s.restart()
		for _, theirs := range []string{key, s.commenter("mallory"), s.token("mallory", `{"comments":true}`)} {
			s.relay(theirs, "sendcomment.json", "url", blog.url, "comment", "Honest").failed(403, "account_disabled")
		}
		assert.Contains(t, s.call("GET /v1/keys", "").body, `"disabled":true`)
		assert.Contains(t, s.call("GET /v1/relay/accounts", "").body, `"user":"mallory"`)
		s.call("PATCH /v1/keys/"+id, `{"disabled":false}`).is(200)
		s.skew.Add(1e9)
		s.comment(key, blog.url, withLinks(6, 9))
		assert.Equal(t, "queued", s.comment(key, blog.url, "Honest").State, "the record is clean")

		_, partner := s.newKey(`{"scopes":["partner"],"providers":["forum"]}`)
		as := func(user, n int) reply {
			return s.relay(partner, "sendcommentas.json", "url", blog.url, "comment", withLinks(6, n), "provider", "forum",
				"identity", fmt.Sprint(user), "name", "N")
		}
		for n := range 50 {
			as(n/5, n).is(200)
			if n == 4 {
				as(0, 99).failed(403, "account_disabled")
			}
		}
		as(99, 99).failed(403, "account_disabled")
		s.call("PATCH /v1/relay/accounts/ada", `{"disabled":true}`).is(200)
		s.relay(s.commenter("ada"), "commentstatus.json").failed(403, "account_disabled")
	}, allowLoopback)
}

func TestAkismetIsAskedAndCorrected(t *testing.T) {
	t.Parallel()
	calls := make(chan string, 100)
	akismet := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		calls <- strings.Join([]string{r.URL.Path, r.PostFormValue("api_key"), r.PostFormValue("user_ip"),
			r.PostFormValue("comment_author")}, " ")
		_, _ = io.WriteString(w, r.PostFormValue("comment_content"))
	}))
	t.Cleanup(akismet.Close)
	s := start(t, allowLoopback)
	blog := newMentioned(t)
	key := s.commenter("ada")
	shown := s.call("PUT /v1/relay/settings", fmt.Sprintf(`{"akismet":{"key":"hunter2","url":%q}}`, akismet.URL)).is(200).body
	s.call("PUT /v1/relay/settings", shown).is(200)

	assert.Equal(t, "queued", s.comment(key, blog.url, "false", "ip", "192.0.2.1").State)
	assert.Equal(t, "/1.1/comment-check hunter2 192.0.2.1 ada", <-calls)
	stopped := s.comment(key, blog.url, "true")
	assert.Equal(t, "spam", stopped.State)
	<-calls
	s.moderate(stopped.ID, false)
	assert.Equal(t, "/1.1/submit-ham hunter2 127.0.0.1 ada", <-calls)
	assert.Equal(t, "Akismet has not cleared it", s.comment(key, blog.url, "invalid hunter2").Reason)
	assert.NotContains(t, shown+s.logs.String(), "hunter2")
}
