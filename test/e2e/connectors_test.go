package e2e_test

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/stretchr/testify/assert"
)

const jetstreamV2 = "/xrpc/network.bsky.jetstream.subscribeEvents"

// jetstreamInstance serves a post a second. As each real one does, it has its own sequence numbers and its own clock,
// and takes a cursor that it has not reached for "live".
type jetstreamInstance struct {
	firstSeq int64
	lateBy   time.Duration
	// posts is how many it has. It drops the connection after them if it is failing.
	posts   int
	failing bool
}

func (j jetstreamInstance) serve(w http.ResponseWriter, r *http.Request) {
	cursor, _ := strconv.ParseInt(r.URL.Query().Get("cursor"), 10, 64)
	var frames []string
	for i := range j.posts {
		seq := j.firstSeq + int64(i)
		at := time.Unix(1790000000+int64(i), 0).Add(j.lateBy)
		if cursor >= 1e15 && at.UnixMicro() < cursor || cursor < 1e15 && seq < cursor {
			continue
		}
		commit := fmt.Sprintf(`"operation":"create","collection":"app.bsky.feed.post","rkey":"%d","record":{"text":"otter"}`, i)
		frame := fmt.Sprintf(`{"did":"did:plc:a","time_us":%d,"kind":"commit","commit":{%s}}`, at.UnixMicro(), commit)
		if r.URL.Path == jetstreamV2 {
			frame = fmt.Sprintf(`{"$type":"message","payload":{"$type":"x#commit","seq":%d,"did":"did:plc:a","time":%q,%s}}`,
				seq, at.Format(time.RFC3339Nano), commit)
		}
		frames = append(frames, frame)
	}
	talk(w, r, j.failing, frames)
}

func TestABlueskySourceLosesNothingToAnotherInstance(t *testing.T) {
	t.Parallel()
	const posts = 2000
	lagging := jetstreamInstance{firstSeq: 1e6, lateBy: 500 * time.Second, posts: posts / 2, failing: true}
	sound := jetstreamInstance{firstSeq: 1, posts: posts}
	rebuilt := jetstreamInstance{firstSeq: 1, lateBy: lagging.lateBy - 20*time.Second, posts: posts}
	down := answers(503, "down")
	for _, way := range []string{"failover", "new URL", "rebuilt"} {
		for _, path := range []string{"", jetstreamV2} {
			t.Run(way+path, func(t *testing.T) {
				t.Parallel()
				first := newUpstream(t, lagging.serve, down)
				second := newUpstream(t, sound.serve)
				s := start(t, allowLoopback)
				s.firehose("all")
				switch way {
				case "failover":
					hosts := fmt.Sprintf(`,"fallback_hosts":[%q,%q]`, newUpstream(t, down).socketURL(), second.Listener.Addr())
					s.putSource("sky", "bluesky", first.socketURL()+path, hosts)
				case "new URL":
					s.putSource("sky", "bluesky", first.socketURL()+path, "")
					s.awaitSource("sky", func(s *sourceState) bool { return s.Status.Cursor != "" })
					s.putSource("sky", "bluesky", second.socketURL()+path, "")
				case "rebuilt":
					s.putSource("sky", "bluesky", newUpstream(t, lagging.serve, rebuilt.serve).socketURL()+path, "")
				}
				state := s.awaitSource("sky", func(s *sourceState) bool { return s.Status.Accepted-s.Status.Repeats == posts })
				assert.Len(t, s.all("all"), posts)
				assert.Equal(t, way == "failover", strings.Contains(state.Status.Notice, "failed over"), state.Status.Notice)
			})
		}
	}
}

func TestFallbackHostsAreCheckedAndGetNoKeptSecret(t *testing.T) {
	t.Parallel()
	up := newUpstream(t, sends())
	other := newUpstream(t, sends())
	s := start(t, allowLoopback)
	put := func(kind, rest string) reply {
		return s.call("PUT /v1/sources/sky", fmt.Sprintf(`{"kind":%q,"url":%q,"paused":true,%s}`, kind, up.URL, rest))
	}
	fallback := fmt.Sprintf(`"fallback_hosts":[%q]`, other.URL)
	assert.Contains(t, put("http", fallback).is(422).body, "only for sources of kind bluesky")
	assert.Contains(t, put("bluesky", `"fallback_hosts":["`+other.URL+`/subscribe"]`).is(422).body, "a host alone")
	put("bluesky", `"token":"hush"`).is(201)
	put("bluesky", `"token":"REDACTED",`+fallback).refused(422, "invalid_source")
	assert.Contains(t, put("bluesky", `"token":"hush",`+fallback).is(200).body, fallback)
	put("bluesky", `"token":"REDACTED",`+fallback).is(200)
}

func TestAQuietBlueskySourceWaitsForALongScan(t *testing.T) {
	t.Parallel()
	// The server answers pings while it scans, and takes longer than the source's silence to find the first event.
	scans := func(w http.ResponseWriter, r *http.Request) {
		var pings atomic.Int32
		scanned := make(chan struct{})
		socket, err := websocket.Accept(w, r, &websocket.AcceptOptions{OnPingReceived: func(context.Context, []byte) bool {
			if pings.Add(1) == 5 {
				close(scanned)
			}
			return true
		}})
		if err != nil {
			return
		}
		closed := socket.CloseRead(r.Context())
		select {
		case <-scanned:
			frame := skyFrame(1, "a", skyCommit("create", "feed.post", "k", `{"text":"otter"}`))
			_ = socket.Write(closed, websocket.MessageText, []byte(frame))
			<-closed.Done()
		case <-closed.Done():
		}
	}
	up := newUpstream(t, drops(), scans)
	s := start(t, allowLoopback)
	s.putSource("sky", "bluesky", up.socketURL()+"?wantedDids=did:plc:a", quickSilence)
	// Only a connection that has lasted the whole scan gets the event. A busy machine may lose others before it.
	s.awaitSource("sky", func(s *sourceState) bool { return s.Status.Accepted == 1 })
	assert.True(t, up.asked()[1].URL.Query().Has("cursor"), "a break before the first event is a gap too")
}

// mastodonTimeline serves the statuses up to newest as Mastodon does: the 40 just after min_id, newest first.
func mastodonTimeline(w http.ResponseWriter, r *http.Request, newest int) {
	after, _ := strconv.Atoi(r.URL.Query().Get("min_id"))
	var page []string
	for id := min(after+40, newest); id > after; id-- {
		if id > 50 && id <= 130 {
			page = append(page, mastodonStatus(id, `,"local_only":true`))
		} else {
			page = append(page, mastodonStatus(id, ""))
		}
	}
	fmt.Fprintf(w, "[%s]", strings.Join(page, ","))
}

func TestAMastodonRefillWaitsOutTheRateLimit(t *testing.T) {
	t.Parallel()
	update := func(id int) string { return "event: update\ndata: " + mastodonStatus(id, "") + "\n\n" }
	var connections, pages atomic.Int32
	up := newUpstream(t, func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Path == "/api/v1/streaming/public" && r.URL.Query().Get("only_media") == "true":
			if connections.Add(1) == 1 {
				drops(update(1))(w, r)
			} else {
				sends(update(281))(w, r)
			}
		case r.URL.Path != "/api/v1/timelines/public" || r.URL.Query().Get("only_media") != "true":
			answers(400, `{"error":"Unknown channel requested"}`)(w, r)
		case pages.Add(1) == 2:
			reset := time.Now().Add(time.Hour).Format(time.RFC3339Nano)
			answers(429, `{"error":"Too many requests"}`, "X-RateLimit-Reset", reset)(w, r)
		default:
			mastodonTimeline(w, r, 281)
		}
	})
	s := start(t, allowLoopback)
	s.firehose("all")
	s.putSource("toots", "mastodon", up.URL+"?stream=public:media", "")
	// The first page and both of the stream's statuses.
	s.awaitSource("toots", func(s *sourceState) bool { return s.Status.Accepted >= 42 })
	s.skew.Add(int64(50 * time.Minute))
	// The cursor is saved right after a look at whether the wait is over.
	s.awaitSource("toots", func(s *sourceState) bool { return s.Status.Cursor != "1" })
	assert.EqualValues(t, 2, pages.Load(), "nothing is asked before the limit is reset")

	s.skew.Add(int64(20 * time.Minute))
	state := s.awaitSource("toots", func(s *sourceState) bool { return s.Status.Cursor == "281" })
	all := s.all("all")
	assert.Len(t, all, 201)
	assert.Less(t, slices.Index(all, "https://b.example/s/281"), slices.Index(all, "https://b.example/s/42"),
		"the stream is read during the wait")
	assert.Empty(t, state.Status.Notice)
}

func TestAMastodonGapOutlastsARestart(t *testing.T) {
	t.Parallel()
	update := func(id int) string { return "event: update\ndata: " + mastodonStatus(id, "") + "\n\n" }
	stream := newUpstream(t, drops(update(1)), sends(update(9)), sends(":)\n"))
	var limited atomic.Bool
	limited.Store(true)
	up := newUpstream(t, func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Path == "/api/v2/instance":
			fmt.Fprintf(w, `{"configuration":{"urls":{"streaming":%q}}}`, stream.socketURL())
		case limited.Load():
			answers(429, "", "X-RateLimit-Reset", time.Now().Add(time.Hour).Format(time.RFC3339))(w, r)
		default:
			mastodonTimeline(w, r, 9)
		}
	})
	s := start(t, allowLoopback)
	s.firehose("all")
	s.putSource("toots", "mastodon", up.URL, "")
	state := s.awaitSource("toots", func(s *sourceState) bool { return s.Status.Accepted == 2 })
	assert.Contains(t, state.Status.Notice, "waiting until")
	limited.Store(false)
	s.restart()
	s.awaitSource("toots", func(s *sourceState) bool { return s.Status.Cursor == "9" })
	assert.Len(t, s.all("all"), 9)
}

func TestARefusedMastodonSubscriptionIsAFailure(t *testing.T) {
	t.Parallel()
	up := newUpstream(t, sends(`{"error":"Access token does not have the required scopes","status":401}`))
	s := start(t, allowLoopback)
	s.putSource("toots", "mastodon", up.socketURL()+"/api/v1/streaming?stream=user", "")
	state := s.awaitSource("toots", func(s *sourceState) bool { return s.State == "retrying" })
	assert.Contains(t, state.Status.Error, "401 Unauthorized: Access token does not have the required scopes")
}
