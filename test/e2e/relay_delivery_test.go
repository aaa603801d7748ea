package e2e_test

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func (s *testServer) hookSite(name, blog string, r *receiver) (secret string) {
	s.t.Helper()
	return decode[struct{ Secret string }](s.call("PUT /v1/sites/"+name,
		fmt.Sprintf(`{"kind":"webhook","url":%q,"endpoint":%q}`, blog, r.url)).is(201)).Secret
}

func TestARegisteredSiteGetsASignedWebhookUntilItAnswers(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *testServer) {
		r := newReceiver(t)
		inner := newReceiver(t)
		key := s.commenter("ada")
		secret := s.hookSite("blog", "https://www.Blog.example", r)
		s.hookSite("inner", "https://blog.example/guests/", inner)
		s.call("PUT /v1/sites/twin", fmt.Sprintf(`{"kind":"webhook","url":"http://blog.example/","endpoint":%q}`,
			r.url)).refused(409, "site_exists")
		s.call("PUT /v1/sites/bad", `{"kind":"wordpress","url":"http://blog.example/wp"}`).refused(422, "invalid_site")
		assert.NotContains(t, s.call("GET /v1/sites", "").is(200).body, secret)

		id := s.comment(key, "http://blog.example/1", "a <b>\nc").ID
		first := r.expect("comment " + id).answer(http.StatusTooManyRequests)
		verifier, err := standardwebhooks.NewWebhook(secret)
		require.NoError(t, err)
		require.NoError(t, verifier.Verify(first.body, first.header))
		var body struct{ Events []struct{ Text, HTML string } }
		require.NoError(t, json.Unmarshal(first.body, &body))
		assert.Equal(t, "a <b>\nc|a &lt;b&gt;<br>\nc", body.Events[0].Text+"|"+body.Events[0].HTML)
		waiting := s.commentWhen(id, func(c storedComment) bool { return c.Reason != "" })
		assert.Equal(t, "queued", waiting.State)
		assert.WithinDuration(t, time.Now().Add(3000*time.Second), waiting.RetryAt, patience)
		s.restart()
		s.skew.Add(int64(time.Hour))
		assert.Equal(t, first.id(), r.expect("comment "+id).answer(200).id())
		assert.Equal(t, "delivered", s.arrives(id))

		for status, want := range map[int]string{202: "awaiting_moderation: the blog holds it for moderation",
			403: "failed: comments are closed on this post",
			409: "delivered", 404: "failed: the blog answered 404 Not Found"} {
			id := s.comment(key, "https://blog.example/guests/2", fmt.Sprint("Status ", status)).ID
			inner.expect("comment " + id).answer(status)
			assert.Equal(t, want, s.arrives(id))
			if status == 202 {
				s.moderate(id, true)
				s.moderate(id, false)
				assert.Zero(t, s.storedComment(id).RetryAt, "the blog has it, and cannot be asked")
			}
		}

		id = s.comment(key, "https://blog.example/3", "Down for days").ID
		call := r.expect("comment " + id)
		s.skew.Add(int64(4 * day))
		call.answer(503)
		assert.Equal(t, "failed: gave up after three days: the blog answered 503 Service Unavailable", s.arrives(id))
		s.call("POST /v1/comments/"+id+"/retry", "").is(200)
		r.expect("comment " + id).answer(204)
		assert.Equal(t, "delivered", s.arrives(id))
		s.call("POST /v1/comments/"+id+"/retry", "").refused(409, "comment_not_retryable")
		assert.JSONEq(t, `{"queued":0,"held":0,"spam":0,"delivered":3,"awaiting_moderation":1,"failed":2}`,
			s.call("GET /v1/comments/counts", "").body)

		var listed []string
		for cursor, more := "", true; more; more = cursor != "" {
			page := decode[struct {
				Comments []storedComment
				Next     string
			}](s.call("GET /v1/comments?limit=4&user=ada&cursor="+cursor, "").is(200))
			for _, c := range page.Comments {
				listed = append(listed, c.ID)
			}
			cursor = page.Next
		}
		assert.Len(t, listed, 6)
		assert.IsDecreasing(t, listed)
	}, allowLoopback)
}

func TestASlowBlogHoldsUpNoOther(t *testing.T) {
	t.Parallel()
	s := start(t, allowLoopback)
	slow := newReceiver(t)
	quick := newMentioned(t)
	key := s.commenter("ada")
	s.hookSite("slow", "https://slow.example", slow)
	first := s.comment(key, "https://slow.example/1", "One").ID
	stuck := slow.expect("comment " + first)
	second := s.comment(key, "https://slow.example/1", "Two").ID
	assert.Contains(t, s.arrives(s.comment(key, quick.url, "Three").ID), "delivered")
	s.moderate(second, true)
	stuck.answer(200)
	assert.Equal(t, "delivered", s.arrives(first))
	last := s.comment(key, "https://slow.example/1", "Four").ID
	stuck = slow.expect("comment " + last)
	waiting := s.comment(key, "https://slow.example/1", "Five").ID
	s.call("PATCH /v1/users/ada", `{"hidden":true}`).is(200)
	stuck.answer(200)
	assert.Equal(t, "its post or its author is hidden", s.commentWhen(waiting, func(c storedComment) bool { return c.Reason != "" }).Reason)
}

func TestTheStateSaysWhyABlogCannotBeReached(t *testing.T) {
	t.Parallel()
	plain := httptest.NewServer(serveText("text/html", "<p>No endpoint"))
	t.Cleanup(plain.Close)
	s := start(t, allowLoopback)
	assert.Equal(t, "failed: the blog is not registered here, and its page takes no Webmentions",
		s.arrives(s.comment(s.commenter("ada"), plain.URL, "x").ID))

	guarded := start(t)
	blog := newMentioned(t)
	assert.Contains(t, guarded.arrives(guarded.comment(guarded.commenter("ada"), blog.url, "x").ID),
		"failed: the blog is at a private address")
	assert.Empty(t, blog.mentions)
}

func TestARouteThatTookNothingCanBeLeft(t *testing.T) {
	t.Parallel()
	s := start(t, allowLoopback, stillClock) // so that no retry comes before its site is deleted
	r := newReceiver(t)
	blog := newMentioned(t)
	key := s.commenter("ada")
	s.hookSite("blog", blog.url, r)
	refused := s.comment(key, blog.url, "Refused").ID
	r.expect("comment " + refused).answer(401)
	s.commentWhen(refused, func(c storedComment) bool { return c.Reason != "" })
	s.call("DELETE /v1/sites/blog", "").is(204)
	s.skew.Add(int64(time.Minute))
	assert.Contains(t, blog.next(t).source, refused)

	s.hookSite("blog", blog.url, r)
	unsure := s.comment(key, blog.url, "Unsure").ID
	call := r.expect("comment " + unsure)
	s.call("DELETE /v1/sites/blog", "").is(204)
	call.answer(500)
	s.commentWhen(unsure, func(c storedComment) bool { return c.Reason != "" })
	s.skew.Add(int64(2 * time.Minute))
	s.commentWhen(unsure, func(c storedComment) bool { return strings.Contains(c.Reason, "may have it already") })
	s.call("POST /v1/comments/"+unsure+"/retry", "").is(200)
	assert.Contains(t, blog.next(t).source, unsure)

	s.call("PUT /v1/sites/down", fmt.Sprintf(`{"kind":"webhook","url":"https://down.example","endpoint":%q}`, refusingURL(t))).is(201)
	reason := s.commentWhen(s.comment(key, "https://down.example/1", "x").ID, func(c storedComment) bool { return c.Reason != "" }).Reason
	assert.Equal(t, "the blog cannot be reached: connect: connection refused", reason)
}

// refusingURL has a port on which nothing listens. It is a connection's own end, so no other test can be given it.
func refusingURL(t *testing.T) string {
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", listener.Addr().String())
	require.NoError(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	return "http://" + conn.LocalAddr().String()
}
