package e2e_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/codec/input"
)

// quickSilence may also pass while a slow machine is still answering. So a test has it only where an answer can be lost.
const quickSilence = `,"silence_seconds":1`

func TestAnHTTPSourceOutlastsDropsStallsAndRefusals(t *testing.T) {
	t.Parallel()
	tweets := slices.Concat([]string{tweetLine(1, ""), "\r\n", tweetLine(2, ""), tweetLine(3, "")},
		captured(t, "twitter_v1/powertrack_original_format.jsonl.gz"), captured(t, "gnip/gnacs_2013.jsonl.gz"),
		[]string{`{"delete":{"status":{"id":99}}}` + "\r\n", `{"warning":{"code":"FALLING_BEHIND"}}` + "\r\n",
			"nonsense\r\n", tweetLine(4, "")})
	half := len(tweets) / 2
	up := newUpstream(t, drops(tweets[0], tweets[2][:30]), answers(503, "busy"), drops(tweets[:half]...),
		sends(tweets[half-1:]...), sends(), sends(tweetLine(5, "")))
	s := start(t, allowLoopback)
	s.streamAll()
	s.stream("wire", "source:wire")
	s.putSource("wire", "http", up.URL, `,"headers":{"X-Key":"k"},"token":"t"`)
	state := s.awaitSource("wire", func(s *sourceState) bool { return s.Status.Rejected > 0 })
	s.eventually(func() bool { return slices.Contains(s.all("wire"), "twitter:4") })
	assert.Equal(t, ingestedAlone(t, "", tweets), s.all("all"))
	assert.Equal(t, []int{2, 1, 1}, []int{state.Status.Repeats, state.Status.Skipped, state.Status.Rejected})
	assert.Contains(t, state.Status.Notice, "FALLING_BEHIND")
	assert.Contains(t, state.Status.Rejection, "invalid JSON")
	assert.Equal(t, []string{"k", "Bearer t"}, []string{up.asked()[3].Header.Get("X-Key"), up.asked()[3].Header.Get("Authorization")})
	assert.Contains(t, s.logs.String(), "503 Service Unavailable: busy")

	s.putSource("wire", "http", up.URL, quickSilence)
	s.eventually(func() bool { return slices.Contains(s.all("wire"), "twitter:5") })
	assert.Contains(t, s.logs.String(), "went silent")
}

func TestAnHTTPSourceResumesServerSentEvents(t *testing.T) {
	t.Parallel()
	up := newUpstream(t, drops("id: 1\ndata: "+line("a", "x")+"\n", "id: 2\ndata: "+line("b", "x")),
		sends("id: 2\ndata: "+line("b", "x")+"\n"))
	s := start(t, allowLoopback)
	s.firehose("all")
	s.putSource("sse", "http", up.URL, "")
	s.awaitSource("sse", func(s *sourceState) bool { return s.Status.Cursor == "2" })
	assert.Equal(t, []string{"a", "b"}, s.all("all"))
	assert.Equal(t, "1", up.asked()[1].Header.Get("Last-Event-ID"))
}

// replaysFromCursor sends frames from a cursor, inclusively, but no more than a third of them a connection. It drops
// and stalls by turns.
func replaysFromCursor(frames []string, times []int64) http.HandlerFunc {
	var connections atomic.Int32
	return func(w http.ResponseWriter, r *http.Request) {
		cursor, _ := strconv.ParseInt(r.URL.Query().Get("cursor"), 10, 64)
		from := 0
		for from < len(frames) && times[from] < cursor {
			from++
		}
		talk(w, r, connections.Add(1)%2 == 1, frames[from:min(from+len(frames)/3, len(frames))])
	}
}

func TestABlueskySourceLosesNothingAndRepeatsNothing(t *testing.T) {
	t.Parallel()
	v1 := captured(t, "jetstream/production_v1_2026.jsonl.gz")
	for i := range 12 {
		v1 = append(v1, skyFrame(2*i, "a", skyCommit("create", "feed.post", fmt.Sprint(i), `{"text":"otter"}`)),
			skyFrame(2*i+1, "a", skyCommit("delete", "feed.post", fmt.Sprint("old", i), "null")))
	}
	v1 = append(v1, skyFrame(99, "b", skyCommit("create", "graph.follow", "f", `{"subject":"did:plc:a"}`)))
	var v2 []string
	var times []int64
	for i, frame := range v1 {
		var f struct {
			DID             string
			Micros          int64 `json:"time_us"`
			Commit, Account json.RawMessage
		}
		require.NoError(t, json.Unmarshal([]byte(frame), &f))
		rest := `"account":` + cmp.Or(string(f.Account), "null") + "}"
		if f.Commit != nil {
			rest = string(f.Commit[1:])
		}
		times = append(times, f.Micros)
		v2 = append(v2, fmt.Sprintf(`{"$type":"message","payload":{"$type":"network.bsky.jetstream.subscribeEvents#commit","seq":%d,"did":%q,"time":%q,%s}`,
			i+1, f.DID, time.UnixMicro(f.Micros).Format(time.RFC3339Nano), rest))
	}
	want := ingestedAlone(t, "", v1)

	for _, c := range []struct {
		path, filter string
		frames       []string
	}{
		{"", "wantedCollections", v1},
		{"/xrpc/network.bsky.jetstream.subscribeEvents", "collections", v2},
	} {
		t.Run(c.filter, func(t *testing.T) {
			t.Parallel()
			up := newUpstream(t, replaysFromCursor(c.frames, times))
			s := start(t, allowLoopback)
			s.streamAll()
			s.putSource("sky", "bluesky", up.socketURL()+c.path, quickSilence+`,"follows":true`)
			s.awaitSource("sky", func(s *sourceState) bool { return s.Status.Cursor != "" })
			resumed := len(up.asked())
			s.restart()
			s.awaitSource("sky", func(s *sourceState) bool { return s.Status.Cursor == fmt.Sprint(times[len(v1)-1]) })
			assert.Equal(t, want, s.all("all"))
			assert.Equal(t, []string{"app.bsky.feed.post", "app.bsky.feed.repost", "app.bsky.graph.follow", "app.bsky.actor.profile"},
				up.asked()[0].URL.Query()[c.filter])
			assert.False(t, slices.ContainsFunc(up.asked()[resumed:], func(r *http.Request) bool { return !r.URL.Query().Has("cursor") }))
			assert.Contains(t, s.call("GET /v1/users/did:plc:b/timeline?wait=true", "").body, "otter")
		})
	}
}

func TestABlueskySourceGetsPastWhatItCannotUse(t *testing.T) {
	t.Parallel()
	frame := `{"$type":"message","payload":{"$type":"x#identity","seq":7,"did":"did:plc:a","time":"2026-01-02T03:04:05Z"}}`
	later := strings.Replace(frame, "T03:", "T09:", 1)
	up := newUpstream(t, drops(strings.Repeat(" ", input.MaxLineBytes+1), frame), sends(later))
	s := start(t, allowLoopback)
	s.putSource("sky", "bluesky", up.socketURL()+"/xrpc/network.bsky.jetstream.subscribeEvents", "")
	state := s.awaitSource("sky", func(s *sourceState) bool { return s.Status.Skipped == 2 })
	assert.Contains(t, state.Status.Rejection, "4 MiB")
	assert.Contains(t, state.Status.Notice, "from 2026-01-02T03:04:05Z to 2026-01-02T09:04:05Z, so they have been missed")
	assert.Equal(t, "1767323015000000", up.asked()[1].URL.Query().Get("cursor"))
}

func TestACursorWaitsForTheDisk(t *testing.T) {
	t.Parallel()
	var free atomic.Uint64
	free.Store(1 << 40)
	s := start(t, allowLoopback, func(s *testServer) {
		s.config.DiskReserve, s.config.FreeSpace = 1<<30, func() (uint64, error) { return free.Load(), nil }
	})
	s.firehose("all")
	free.Store(1<<30 - 1)
	s.eventually(func() bool { return strings.Contains(s.call("GET /metrics", "").body, "millrace_disk_state 1") })
	up := newUpstream(t, sends(skyFrame(1, "a", skyCommit("create", "feed.post", "k", `{"text":"otter"}`))))
	s.putSource("sky", "bluesky", up.socketURL(), "")
	s.awaitSource("sky", func(s *sourceState) bool { return strings.Contains(s.Status.Error, "cannot be stored") })
	s.restart()
	assert.Empty(t, s.awaitSource("sky", func(s *sourceState) bool { return s.Status.Error != "" }).Status.Cursor)
	free.Store(1 << 40)
	s.awaitSource("sky", func(s *sourceState) bool { return s.Status.Cursor != "" })
	assert.Len(t, s.all("all"), 1)
	assert.False(t, up.asked()[1].URL.Query().Has("cursor"))
}

func TestAMastodonSourceRefillsItsGaps(t *testing.T) {
	t.Parallel()
	for scheme, frame := range map[string]func(event, payload string) string{
		"http": func(event, payload string) string { return ":thump\nevent: " + event + "\ndata: " + payload + "\n\n" },
		"ws": func(event, payload string) string {
			return fmt.Sprintf(`{"stream":["public"],"event":%q,"payload":%s}`, event, input.AppendString(nil, payload))
		},
	} {
		t.Run(scheme, func(t *testing.T) {
			t.Parallel()
			status := func(n int) string { return mastodonStatus(2e17+n, "") }
			uri := func(n int) string { return fmt.Sprint("https://b.example/s/", 2e17+n) }
			var first, want []string
			for _, line := range append(captured(t, "mastodon/stream_statuses.jsonl.gz"), status(1)) {
				first = append(first, frame("update", strings.TrimSpace(line)))
				want = append(want, line+"\n")
			}
			want = append(ingestedAlone(t, "", want), uri(2), uri(3), uri(4), "edit "+uri(4), "delete "+uri(0))
			streaming := newUpstream(t, drops(first...), drops(frame("update", status(3)), frame("update", status(4))),
				sends(frame("status.update", mastodonStatus(2e17+4, `,"content":"beaver"`)),
					frame("delete", fmt.Sprint(int(2e17))), frame("update", status(0))))
			rest := newUpstream(t, func(w http.ResponseWriter, r *http.Request) {
				switch query := r.URL.Query(); {
				case r.URL.Path == "/api/v2/instance":
					fmt.Fprintf(w, `{"configuration":{"urls":{"streaming":%q}}}`, streaming.socketURL())
				case r.URL.Path == "/api/v1/timelines/public" && query.Get("min_id") == fmt.Sprint(int(2e17+1)) && query.Get("local") == "true":
					fmt.Fprintf(w, "[%s,%s]", status(3), status(2))
				default:
					fmt.Fprint(w, "[]")
				}
			})
			s := start(t, allowLoopback)
			s.streamAll()
			live := s.follow("all", "")
			address := scheme + strings.TrimPrefix(rest.URL, "http") + "?stream=public:local"
			s.putSource("toots", "mastodon", address, `,"token":"t"`)
			assert.Equal(t, want, names(live.take(len(want))))
			// The last messages come again on each connection, which then stalls.
			put := decode[sourceState](s.putSource("toots", "mastodon", address, quickSilence+`,"token":"t"`))
			s.awaitSource("toots", func(s *sourceState) bool { return s.Status.Connections >= put.Status.Connections+2 })
			assert.Equal(t, want, s.all("all"))
			asked := streaming.asked()[0]
			assert.Equal(t, "Bearer t", asked.Header.Get("Authorization"))
			assert.Equal(t, map[string]string{"http": "/api/v1/streaming/public/local",
				"ws": "/api/v1/streaming?stream=public%3Alocal"}[scheme], asked.URL.RequestURI())
		})
	}
}

func TestAMastodonSourceFollowsARedirectToItsStreamingHost(t *testing.T) {
	t.Parallel()
	streaming := newUpstream(t, sends(":)\n"))
	rest := newUpstream(t, answers(301, "", "Location", streaming.URL+"/api/v1/streaming/user"))
	s := start(t, allowLoopback)
	s.putSource("toots", "mastodon", rest.URL+"/api/v1/streaming/user", `,"token":"t"`)
	s.awaitSource("toots", func(s *sourceState) bool { return s.State == "connected" })
	assert.Equal(t, "Bearer t", streaming.asked()[0].Header.Get("Authorization"))
}

func TestAFeedGivesEachItemOnce(t *testing.T) {
	t.Parallel()
	const date = "Fri, 02 Jan 2026 03:04:05 GMT"
	up := newUpstream(t,
		answers(200, rssOf("b", "a"), "ETag", `"1"`, "Last-Modified", date), answers(304, ""),
		drops(rssOf("c", "b", "a")[:90]), sends(rssOf("c", "b", "a")[:90]), answers(200, "<html>down</html>", "ETag", `"bad"`),
		answers(200, rssOf("c", "b=b, corrected")), answers(200, rssOf("new-c=c", "new-b=b, corrected", "new-a=a")),
		answers(200, rssOf("new-c=caf\xe9"), "Content-Type", "text/xml; charset=iso-8859-1"))
	s := start(t, allowLoopback)
	s.streamAll()
	// A PUT polls at once.
	var failures []string
	for polls := 1; polls <= 8; polls++ {
		settings := ""
		if polls == 4 { // the one that stalls
			settings = quickSilence
		}
		s.putSource("zoo", "feed", up.URL, settings)
		state := s.awaitSource("zoo", func(s *sourceState) bool { return s.State == "idle" || s.State == "retrying" })
		require.Len(t, up.asked(), polls)
		if state.State == "retrying" {
			failures = append(failures, state.Status.Error)
		} else if polls == 1 || polls == 6 {
			s.restart()
			s.awaitSource("zoo", func(s *sourceState) bool { return s.State == "idle" })
		}
	}
	assert.Equal(t, []string{"unexpected EOF", "the server went silent for 1s", "read as feed: this is not RSS, Atom or JSON Feed"}, failures)
	assert.Equal(t, []string{`"1"`, date}, []string{up.asked()[5].Header.Get("If-None-Match"), up.asked()[5].Header.Get("If-Modified-Since")})
	events, _ := s.replay("all", "start")
	var got []string
	for _, e := range events {
		got = append(got, e.Type+" "+e.Post.Text)
	}
	require.Equal(t, []string{"post a", "post b", "edit b, corrected", "post c", "edit café"}, got)
	assert.Equal(t, []string{events[1].Post.ID, events[3].Post.ID}, []string{events[2].Post.ID, events[4].Post.ID})
	state := s.awaitSource("zoo", func(*sourceState) bool { return true })
	assert.Equal(t, []string{"forever", events[0].Post.Author.ID}, []string{state.Store, state.Author})

	s.putSource("zoo", "feed", up.URL, `,"interval_seconds":1`)
	s.eventually(func() bool { return len(up.asked()) >= 10 })
	assert.Len(t, s.all("all"), 5)
}

func TestASourcesSecretsAreNeverShown(t *testing.T) {
	t.Parallel()
	echo := func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Retry-After", "3600")
		http.Error(w, fmt.Sprint("refused ", r.URL, r.Header), http.StatusTooManyRequests)
	}
	up := newUpstream(t, echo)
	s := start(t, allowLoopback)
	address := strings.Replace(up.URL, "//", "//ada:hush-1@", 1) + "/hush-little-baby/stream?stream=hashtag&tag=otters&api_key=hush%2F2"
	shown := s.putSource("a", "http", address, `,"headers":{"X-Key":"hush-3"}`).is(201).body +
		s.putSource("b", "bluesky", strings.Replace(address, "http", "ws", 1), `,"token":"hush-4"`).body
	for _, name := range []string{"a", "b"} {
		state := s.awaitSource(name, func(s *sourceState) bool { return s.State == "retrying" })
		assert.Contains(t, state.Status.Error, "429 Too Many Requests: refused")
		assert.Contains(t, state.URL, "/REDACTED/stream?stream=hashtag&tag=otters&api_key=REDACTED")
		assert.Greater(t, time.Until(state.Status.NextAttemptAt), 50*time.Minute)
	}
	shown += s.call("PUT /v1/webhooks/w", `{"events":["spotlight.*"],"url":"`+up.URL+`/hush-now"}`).is(201).body
	shown += s.call("PUT /v1/sites/blog", `{"kind":"webhook","url":"`+up.URL+`","endpoint":"`+up.URL+`/hush-now"}`).is(201).body
	assert.NotContains(t, shown+s.call("GET /v1/sources", "").is(200).body+s.logs.String(), "hush")

	// What was read can be sent back, but its secrets do not go to another server.
	read := s.call("GET /v1/sources/a", "").body
	s.call("PUT /v1/sources/a", read).is(200)
	s.eventually(func() bool { return len(up.asked()) == 3 })
	again := up.asked()[2]
	_, password, _ := again.BasicAuth()
	assert.Equal(t, []string{"hush-1", "hush/2", "hush-3"}, []string{password, again.URL.Query().Get("api_key"), again.Header.Get("X-Key")})
	s.call("PUT /v1/sources/a", `{"kind":"http","url":"`+newUpstream(t, echo).URL+
		`","headers":{"X-Key":"REDACTED"}}`).refused(422, "invalid_source")
}

func TestSourcesAreManaged(t *testing.T) {
	t.Parallel()
	hungUp := make(chan struct{})
	up := newUpstream(t, func(w http.ResponseWriter, r *http.Request) {
		sends()(w, r)
		close(hungUp)
	}, answers(200, rssOf("a")))
	s := start(t, allowLoopback)
	for settings, reason := range map[string]string{
		`"kind":"http","url":"example"`: "whole URL", `"kind":"feed","url":"` + up.socketURL() + `"`: "must start with",
		`"kind":"http","url":"URL","store":"a while"`: "store", `"kind":"http","url":"URL","format":"csv"`: "input format",
		`"kind":"http","url":"URL","interval_seconds":5`: "kind feed", `"kind":"http","url":"URL","headers":{"A":"b\nc"}`: "line break",
		`"kind":"bluesky","url":"URL?compress=true"`: "not supported",
	} {
		assert.Contains(t, s.call("PUT /v1/sources/x", "{"+strings.Replace(settings, "URL", up.URL, 1)+"}").is(422).body, reason)
	}
	assert.Contains(t, start(t).call("PUT /v1/sources/x", `{"kind":"http","url":"`+up.URL+`"}`).is(422).body, "--outbound-allow")

	assert.Equal(t, "paused", decode[sourceState](s.putSource("zoo", "http", up.URL, `,"paused":true`).is(201)).State)
	s.putSource("zoo", "http", up.URL, "").is(200)
	s.awaitSource("zoo", func(s *sourceState) bool { return s.State == "connected" })
	assert.Equal(t, "connected", decode[sourceState](s.putSource("zoo", "http", up.URL, "")).State)
	assert.Contains(t, s.call("GET /metrics", "").body, `millrace_sources{state="connected"} 1`)
	s.call("DELETE /v1/sources/zoo", "").is(204)
	<-hungUp
	s.restart()
	s.call("GET /v1/sources/zoo", "").refused(404, "source_not_found")
	assert.Len(t, up.asked(), 1)

	opml := strings.ReplaceAll(`<opml><body><outline text="Folder"><outline text="The Zoo!" xmlUrl="URL/1"/><outline text="thé zoö" xmlUrl="URL/2"/></outline>
		<outline text="动物园" xmlUrl="feed:URL/3"/><outline xmlUrl="URL/1"/><outline xmlUrl="nowhere"/></body></opml>`, "URL", up.URL)
	assert.JSONEq(t, `{"created":["the-zoo","the-zoo-2","127.0.0.1"],"existing":1,"errors":[{"line":2,"reason":"\"url\" must be a whole URL, such as https://example.com/stream."}]}`,
		s.call("POST /v1/sources?store=30d", opml).is(200).body)
	assert.Contains(t, s.call("POST /v1/sources", opml).is(200).body, `"created":[],"existing":4`)
	assert.Equal(t, "30d", s.awaitSource("the-zoo-2", func(s *sourceState) bool { return s.Status.Accepted == 1 }).Store)
	page := decode[struct{ Next string }](s.call("GET /v1/sources?limit=2", ""))
	assert.Len(t, decode[struct{ Sources []sourceState }](s.call("GET /v1/sources?cursor="+page.Next, "")).Sources, 1)
	s.call("POST /v1/sources", rssOf("a")).refused(400, "invalid_opml")
}
