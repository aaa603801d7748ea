package e2e_test

import (
	"encoding/json"
	"encoding/xml"
	"fmt"
	"net/url"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/post"
)

// unserialize has real PHP read a reply, and checks that PHP would have written the same bytes.
func unserialize(t *testing.T, body string) (r relayed) {
	php := exec.CommandContext(t.Context(), needProgram(t, "php"), "-r",
		`$in = stream_get_contents(STDIN); $a = unserialize($in); if (serialize($a) !== $in) exit(1); echo json_encode($a);`)
	php.Stdin = strings.NewReader(body)
	out, err := php.Output()
	require.NoError(t, err, body)
	require.NoError(t, json.Unmarshal(out, &r))
	return r
}

func TestEveryFormatSaysTheSame(t *testing.T) {
	t.Parallel()
	s := start(t, allowLoopback)
	blog := newMentioned(t)
	key := s.commenter("ada")
	sent := s.comment(key, blog.url+"/a", "Hello")
	s.arrives(sent.ID)
	for _, call := range [][]string{
		{key, "commentstatus", "comment_id", sent.ID}, {key, "commentstatus"}, {"", "sendcomment"},
		{"Bearer " + adminKey, "sendcommentas", "url", blog.url, "comment", "x", "identity", "1", "name", "n", "provider", `Café 日本 <b>&";}`},
	} {
		as := func(extension string) reply { return s.relay(call[0], call[1]+extension, call[2:]...) }
		want := decode[relayed](as(".json"))
		fromXML := relayed{}
		require.NoError(t, xml.Unmarshal([]byte(as(".xml").is(as(".json").status).body), &fromXML))
		assert.Equal(t, want, fromXML)
		assert.Equal(t, want, unserialize(t, as(".php").body))
		assert.Contains(t, as("").body, "status: "+want.Status+"\n")
		if call[1] == "sendcommentas" {
			assert.Contains(t, want.Message, "Café 日本 <b>&")
		}
	}
	assert.Equal(t, "missing param 'comment_id'", s.relay(key, "commentstatus.json").failed(400, "missing_param").Message)
	assert.Contains(t, s.relay(key, "sendcomment.yaml").is(404).body, "status: failure\n")
	s.call("GET /api/sendcomment.json", "").failed(405, "method_not_allowed")
}

func TestBadCommentsAreRefusedByName(t *testing.T) {
	t.Parallel()
	s := start(t, allowLoopback)
	blog := newMentioned(t)
	key := s.commenter("ada")
	for want, fields := range map[string][]string{
		"missing param 'comment'":                        {"comment", " \r\n\ufeff\u00a0"},
		"param 'url' must be a URL":                      {"url", "javascript:alert(1)"},
		"param 'url' must hold no user name":             {"url", "http://a:b@127.0.0.1/"},
		"param 'comment' is not UTF-8":                   {"comment", "caf\xe9"},
		"param 'comment' has a control character":        {"comment", "a\x00b"},
		"param 'comment' is over the limit of 64 KiB":    {"comment", strings.Repeat("a", 64<<10+1)},
		"the form is over the limit of 256 KiB":          {"comment", strings.Repeat("a", 300<<10)},
		"param 'ip' is not an IP address":                {"ip", "home"},
		"param 'deliver' is for sendcommentas":           {"deliver", "false"},
		"param 'author_url' must be a URL that starts w": {"author_url", "data:text/html,x"},
	} {
		assert.Contains(t, decode[relayed](s.relay(key, "sendcomment.json",
			append([]string{"url", blog.url, "comment", "x"}, fields...)...)).Message, want)
	}
	s.call("POST /api/sendcomment.json", `{"url":"x"}`, "Content-Type", "application/json").failed(415, "invalid_form")
	assert.JSONEq(t, `{"comments":[]}`, s.call("GET /v1/comments", "").is(200).body)

	longest := strings.Repeat("日", 64<<10/3)
	assert.Equal(t, longest, s.storedComment(s.comment(key, blog.url, longest).ID).Text)
	assert.Equal(t, "a\nb", s.storedComment(s.comment(key, blog.url, "\ufeffa\r\nb\r\n").ID).Text)
}

func TestRequest500PassesAnd501IsRefused(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *testServer) {
		blog := newMentioned(t)
		id, key := s.newKey(`{"scopes":["comments"]}`)
		s.skew.Add(int64(5 * time.Hour)) // the day starts with the first request
		sent := s.comment(key, blog.url, "First")
		status := func(extension string) reply { return s.relay(key, "commentstatus"+extension, "comment_id", sent.ID) }
		s.skew.Add(int64(time.Hour))
		inParallel := func(count int) int64 {
			var passed atomic.Int64
			var clients sync.WaitGroup
			for client := range 8 {
				clients.Go(func() {
					for i := client; i < count; i += 8 {
						if status(".json").status == 200 {
							passed.Add(1)
						}
					}
				})
			}
			clients.Wait()
			return passed.Load()
		}
		require.EqualValues(t, 498, inParallel(498))
		s.restart()
		assert.Contains(t, status(".json").is(200).header.Get("RateLimit"), `"daily";r=0;t=`)
		for extension, want := range map[string]string{".json": `{"status":"failure","message":"rate limit exceeded: 500`,
			".xml": "<status>failure</status><message>rate limit", ".php": `a:3:{s:6:"status";s:7:"failure";`,
			"": "status: failure\nmessage: rate limit"} {
			refusal := status(extension).is(429)
			assert.Contains(t, refusal.body, want)
			assert.Equal(t, `"daily";q=500;w=86400`, refusal.header.Get("RateLimit-Policy"))
			seconds, _ := strconv.Atoi(refusal.header.Get("Retry-After"))
			assert.Equal(t, 23*3600, seconds)
			assert.Equal(t, fmt.Sprint(`"daily";r=0;t=`, seconds), refusal.header.Get("RateLimit"))
		}
		s.call("PATCH /v1/keys/"+id, `{"daily_limit":520}`).is(200)
		assert.EqualValues(t, 20, inParallel(60), "exact when many arrive at the limit together")
		s.skew.Add(int64(23 * time.Hour))
		s.restart()
		assert.Contains(t, status(".json").is(200).header.Get("RateLimit"), "r=519;t=86400")
	}, allowLoopback, stillClock)
}

func TestPartnersAndTokensCommentOnlyAsTheyMay(t *testing.T) {
	t.Parallel()
	s := start(t, allowLoopback)
	blog := newMentioned(t)
	_, partner := s.newKey(fmt.Sprintf(`{"scopes":["partner"],"providers":["Twitter","bluesky","forum"],"blogs":["%s/ours"]}`, blog.url))
	as := func(more ...string) reply {
		return s.relay(partner, "sendcommentas.json",
			append([]string{"url", blog.url + "/ours/1", "comment", "Hi", "provider", "x", "identity", "12", "name", "Zoë"}, more...)...)
	}
	first := as().is(200)
	assert.Empty(t, first.header.Get("RateLimit"))
	id := decode[relayed](first).ID
	assert.Equal(t, id, decode[relayed](as()).ID, "a repeat is the same comment")
	assert.Equal(t, "twitter:12 Zoë", s.storedComment(id).Author+" "+s.storedComment(id).Name)
	blog.next(t)
	as("provider", "google").failed(403, "provider_forbidden")
	as("provider", "bluesky", "identity", "ada").failed(422, "invalid_identity")
	as("deliver", "false", "url", blog.url+"/ours-not/1").failed(403, "blog_forbidden")
	as("deliver", "false", "url", blog.url+"/ours/../theirs").failed(403, "blog_forbidden")
	standing := decode[relayed](as("deliver", "False", "comment", "From last year", "created_at", "2020-01-02T03:04:05+24:00").is(200))
	assert.Equal(t, "delivered", standing.State)
	assert.Equal(t, 2020, decode[post.Post](s.call("GET /v1/posts/comment:"+standing.ID, "").is(200)).CreatedAt.Year())

	s.call("PUT /v1/users/bob", `{"name":"Bob B."}`).is(200)
	token := s.token("bob", `{"comments":true}`)
	sent := s.comment(token, blog.url+"/2", "From a widget")
	assert.Equal(t, "Bob B.", s.storedComment(sent.ID).Name)
	assert.Equal(t, blog.url+"/2", blog.next(t).target, "and none for the one that stood there")
	assert.Equal(t, "*", s.relay(token, "commentstatus.json", "comment_id", sent.ID).is(200).header.Get("Access-Control-Allow-Origin"))
	assert.Contains(t, s.call("OPTIONS /api/sendcomment.json", "").is(204).header.Get("Access-Control-Allow-Methods"), "POST")
	_, reader := s.newKey(`{"scopes":["timelines"]}`)
	s.call("POST /v1/users/bob/tokens", `{"comments":true}`, "Authorization", reader).refused(403, "scope_missing")
	s.relay(token, "sendcommentas.json").failed(403, "token_forbidden")
	s.relay(token, "reportcomment.json", "comment_id", id, "provider", "x", "identity", "1").failed(403, "provider_forbidden")
	for _, other := range []string{partner, s.commenter("bob"), s.token("cy", `{"comments":true}`)} {
		s.relay(other, "commentstatus.json", "comment_id", sent.ID).failed(404, "comment_not_found")
	}
}

func TestACommentIsAReplyPostAndAWebmentionUntilItIsWithdrawn(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *testServer) {
		blog := newMentioned(t)
		key := s.commenter("ada")
		target := blog.url + "/otters_(café)?a=1&b=2"
		s.call("POST /v1/ingest?format=feed",
			`<rss version="2.0"><channel><title>B</title><item><title>T</title><link>`+
				strings.ReplaceAll(target, "&", "&amp;")+`</link></item></channel></rss>`).is(200)
		s.stream("s", "otter is:reply")
		s.follows("bob", "ada")
		sent := s.comment(key, target+"#respond", "An otter <script>alert(1)</script>\nreally")
		postID := "comment:" + sent.ID

		got := blog.next(t)
		assert.Equal(t, mention{s.url + "/comments/" + sent.ID, target, got.page, 200}, got)
		for _, want := range []string{`class="h-entry"`,
			`class="u-in-reply-to" rel="nofollow ugc" href="` + strings.ReplaceAll(target, "&", "&amp;"),
			`class="p-name">ada<`, `An otter &lt;script&gt;alert(1)&lt;/script&gt;<br>really`} {
			assert.Contains(t, got.page, want)
		}
		assert.Contains(t, s.arrives(sent.ID), "delivered")
		assert.Equal(t, []string{postID}, s.home("bob"))
		event := s.follow("s", "cursor=start").take(1)[0]
		assert.Equal(t, postID, event.Post.ID)
		assert.Contains(t, s.call("GET /v1/posts/"+url.PathEscape(event.Post.ReplyTo.ID), "").is(200).body, `"title":"T"`)
		assert.Equal(t, []string{postID}, s.page("/v1/feeds/"+url.PathEscape("comments:"+target)+"?wait=true").ids())

		s.moderate(sent.ID, true)
		assert.Equal(t, 410, blog.next(t).status)
		assert.Empty(t, s.home("bob"))
		s.commentWhen(sent.ID, func(c storedComment) bool { return c.RetryAt.IsZero() })
		s.moderate(sent.ID, false)
		assert.Equal(t, 200, blog.next(t).status)
		assert.Equal(t, []string{postID}, s.home("bob"))

		s.call("DELETE /v1/comments/"+sent.ID, "").is(204)
		assert.Equal(t, 410, blog.next(t).status)
		s.relay(key, "commentstatus.json", "comment_id", sent.ID).failed(404, "comment_not_found")
		assert.Empty(t, s.home("bob"))

		erased := s.comment(key, target, "A secret of ada's")
		blog.next(t)
		s.moderate(erased.ID, false)
		s.call("DELETE /v1/users/ada", "").is(204)
		assert.Equal(t, 410, blog.next(t).status)
		assert.JSONEq(t, `{"comments":[]}`, s.call("GET /v1/comments", "").body)
		assert.JSONEq(t, `{"spam":0,"good":0,"trained":false}`, s.call("GET /v1/relay/examples", "").body)
		s.relay(key, "sendcomment.json", "url", target, "comment", "Again").is(410)
	}, allowLoopback)
}
