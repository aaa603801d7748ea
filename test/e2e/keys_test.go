package e2e_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/store/sqldb"
)

// caller sends requests with one key.
type caller struct {
	server  *testServer
	id, key string
}

func (s *testServer) newCaller(settings string) caller {
	s.t.Helper()
	id, key := s.newKey(settings)
	return caller{s, id, key}
}

func (c caller) call(request, body string) reply {
	c.server.t.Helper()
	return c.server.call(request, body, "Authorization", c.key)
}

// regrant changes the key, as the operator.
func (c caller) regrant(change string) {
	c.server.t.Helper()
	c.server.call("PATCH /v1/keys/"+c.id, change).is(200)
}

// viaEachNode runs a test with one server in both parts, and then with two nodes of a cluster.
func viaEachNode(t *testing.T, test func(t *testing.T, operator, customer *testServer)) {
	t.Parallel()
	t.Run("standalone", func(t *testing.T) {
		t.Parallel()
		s := start(t)
		test(t, s, s)
	})
	t.Run("cluster", func(t *testing.T) {
		a, b := twoNodes(t)
		test(t, a, b)
	})
}

func TestADisabledKeyIsCutOffAndCanResume(t *testing.T) {
	viaEachNode(t, func(t *testing.T, operator, s *testServer) {
		operator.stream("mine", "otter")
		c := operator.newCaller(`{"scopes":["streams","timelines"],"streams":["mine"]}`)
		token := "Bearer " + decode[struct{ Token string }](c.call("POST /v1/users/ada/tokens", "").is(201)).Token
		live := s.follow("mine", "", "Authorization", c.key)
		home := s.open("GET /v1/users/ada/timeline/events", nil, "Authorization", token)
		operator.post("before", "otter")
		assert.Equal(t, []string{"before"}, names(live.take(1)))

		c.regrant(`{"disabled":true}`)
		operator.post("during", "otter")
		events, cursor := live.rest()
		assert.Equal(t, []string{"error key_disabled"}, names(events))
		homeEvents := s.replyTo(home).body
		assert.Contains(t, homeEvents, "key_disabled")
		assert.NotContains(t, homeEvents, "during")
		s.call("GET /v1/users/ada/timeline", "", "Authorization", token).refused(403, "key_disabled")
		assert.Contains(t, s.call("GET /v1/keys/"+c.id, "").is(200).body, `"disabled":true`)
		s.restart()
		s.call("GET /v1/streams/mine", "", "Authorization", c.key).refused(403, "key_disabled")

		c.regrant(`{"disabled":false}`)
		events, _ = s.follow("mine", "follow=false&cursor="+cursor, "Authorization", c.key).rest()
		assert.Equal(t, []string{"during"}, names(events))
	})
}

func TestAKeyMadeReadOnlyStopsWritingAndGoesOnReading(t *testing.T) {
	viaEachNode(t, func(t *testing.T, operator, s *testServer) {
		operator.firehose("all")
		c := operator.newCaller(`{"scopes":["streams","ingest"]}`)
		live := s.follow("all", "", "Authorization", c.key)
		body, feed := io.Pipe()
		defer feed.Close()
		ingested := make(chan reply, 1)
		go func() { ingested <- s.replyTo(s.open("POST /v1/ingest", body, "Authorization", c.key)) }()
		_, err := io.WriteString(feed, line("sent", "otter"))
		require.NoError(t, err)
		assert.Equal(t, []string{"sent"}, names(live.take(1)))

		c.regrant(`{"read_only":true}`)
		assert.Contains(t, (<-ingested).refused(403, "key_read_only").body, `"next_line":2`)
		operator.post("later", "otter")
		assert.Equal(t, []string{"later"}, names(live.take(1)))
	})
}

func TestADailyLimitHoldsOnEveryNodeAndSparesRemovals(t *testing.T) {
	viaEachNode(t, func(t *testing.T, a, b *testServer) {
		a.stream("mine", "otter", "heron", "vole")
		c := a.newCaller(`{"scopes":["streams"],"streams":["mine"],"daily_limit":5}`)
		assert.Contains(t, c.call("GET /v1/streams", "").is(200).header.Get("RateLimit"), `"daily";r=4;t=`)
		var served atomic.Int64
		var callers sync.WaitGroup
		for i := range 12 {
			callers.Go(func() {
				if []*testServer{a, b}[i%2].call("GET /v1/streams/mine", "", "Authorization", c.key).status == 200 {
					served.Add(1)
				}
			})
		}
		callers.Wait()
		assert.EqualValues(t, 4, served.Load())

		a.restart()
		refusal := c.call("GET /v1/streams/mine/events", "").refused(429, "rate_limited")
		assert.Regexp(t, `^86\d\d\d$`, refusal.header.Get("Retry-After"))
		c.call("DELETE /v1/streams/mine/rules/otter", "").is(204)
		c.regrant(`{"daily_limit":6}`)
		c.call("GET /v1/streams", "").is(200)
		c.call("GET /v1/streams", "").is(429)
		a.skew.Add(int64(day))
		c.call("GET /v1/streams", "").is(200)
	})
}

func TestABusyKeyGetsExactlyItsDailyLimit(t *testing.T) {
	t.Parallel()
	s := start(t)
	c := s.newCaller(`{"scopes":["streams"],"daily_limit":1000000}`)
	for range 450 {
		c.call("GET /v1/streams", "").is(200)
	}
	c.regrant(`{"daily_limit":451}`)
	c.call("GET /v1/streams", "").is(200)
	c.call("GET /v1/streams", "").refused(429, "rate_limited")

	operator := s.newCaller(`{"scopes":["admin"],"daily_limit":1}`)
	operator.call("GET /v1/keys", "").is(200)
	operator.call("GET /v1/keys", "").is(429)
	operator.call("DELETE /v1/keys/"+c.id, "").is(204)
}

func TestAKeySettingThatWouldHaveNoEffectIsRefused(t *testing.T) {
	t.Parallel()
	s := start(t)
	for _, settings := range []string{
		`"scopes":["streams"],"feeds":["f"]`,
		`"scopes":["streams"],"daily_bytes":1000`,
		`"scopes":["streams"],"streams":["s"],"feeds":[""]`,
		`"scopes":["timelines"],"streams":["s"]`,
		`"scopes":["timelines"],"user":"ada"`,
		`"scopes":["comments"],"providers":["x"]`,
		`"scopes":["comments"],"terms":"abc"`,
	} {
		s.call("POST /v1/keys", "{"+settings+"}").refused(422, "invalid_key")
	}
	s.call("POST /v1/keys", `{"scopes":["streams"],"readonly":true}`).refused(422, "invalid_request")

	c := s.newCaller(`{"scopes":["streams"]}`)
	before := s.call("GET /v1/keys", "").is(200).body
	for _, change := range []string{`"feeds":["f"]`, `"daily_bytes":1000`, `"providers":["x"]`, `"blogs":["https://b.example"]`} {
		s.call("PATCH /v1/keys/"+c.id, `{"read_only":true,`+change+"}").refused(422, "invalid_key")
	}
	assert.Equal(t, before, s.call("GET /v1/keys", "").is(200).body)
}

func TestKeysAreListedWholeOrInPages(t *testing.T) {
	t.Parallel()
	s := start(t)
	type keyPage struct {
		Keys []struct{ ID string }
		Next string
	}
	for range 5 {
		s.newKey(`{"scopes":["metrics"]}`)
	}
	all := decode[keyPage](s.call("GET /v1/keys", "").is(200))
	require.Len(t, all.Keys, 5)
	first := decode[keyPage](s.call("GET /v1/keys?limit=3", "").is(200))
	s.call("DELETE /v1/keys/"+first.Keys[2].ID, "").is(204)
	second := decode[keyPage](s.call("GET /v1/keys?limit=3&cursor="+first.Next, "").is(200))
	assert.Equal(t, all.Keys, append(first.Keys, second.Keys...))
	assert.Empty(t, second.Next)
}

func TestKeysOfAnEarlierReleaseGetTheFeedsThatTheyFill(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.call("PUT /v1/streams/a", `{"feed":"old"}`).is(201)
	s.call("PUT /v1/streams/a", `{"feed":"filled"}`).is(200)
	s.call("PUT /v1/streams/b", "").is(201)
	s.call("PUT /v1/streams/theirs", `{"feed":"theirs"}`).is(201)
	tied := s.newCaller(`{"scopes":["streams"],"streams":["a","b","unmade"]}`)
	stopped := s.newCaller(`{"scopes":["streams"]}`)
	s.call("PATCH /v1/relay/accounts/"+stopped.id, `{"disabled":true}`).is(200) // all that "disabled" used to do
	s.stop()
	db, err := sqldb.OpenSQLite(t.Context(), filepath.Join(s.config.DataDir, "millrace.db"))
	require.NoError(t, err)
	require.NoError(t, db.Exec(t.Context(), `UPDATE api_keys SET version = 1`))
	require.NoError(t, db.Close())

	require.NoError(t, s.tryStart())
	feeds := func() []string {
		return decode[struct{ Feeds []string }](s.call("GET /v1/keys/"+tied.id, "").is(200)).Feeds
	}
	assert.Equal(t, []string{"filled"}, feeds())
	stopped.call("GET /v1/streams", "").refused(403, "key_disabled")
	tied.regrant(`{"feeds":[]}`)
	s.restart()
	assert.Empty(t, feeds(), "it is done once")
}

func TestAkismetGetsTheClientBehindATrustedProxy(t *testing.T) {
	t.Parallel()
	addresses := make(chan string, 10)
	akismet := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		addresses <- r.PostFormValue("user_ip")
		_, _ = io.WriteString(w, "true")
	}))
	t.Cleanup(akismet.Close)
	s := start(t, allowLoopback)
	s.call("PUT /v1/relay/settings", fmt.Sprintf(`{"akismet":{"key":"k","url":%q}}`, akismet.URL)).is(200)
	key := s.commenter("ada")
	addressSent := func() string {
		form := url.Values{"url": {akismet.URL + "/page"}, "comment": {time.Now().String()}}
		s.replyTo(s.open("POST /api/sendcomment.json", strings.NewReader(form.Encode()), "Authorization", key,
			"Content-Type", "application/x-www-form-urlencoded", "X-Forwarded-For", "203.0.113.9, 198.51.100.7")).is(200)
		return <-addresses
	}
	assert.Equal(t, "127.0.0.1", addressSent())
	s.config.TrustedProxies = []netip.Prefix{netip.MustParsePrefix("127.0.0.1/32")}
	s.restart()
	assert.Equal(t, "198.51.100.7", addressSent())
}
