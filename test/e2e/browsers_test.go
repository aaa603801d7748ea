package e2e_test

import (
	"bufio"
	"encoding/json"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mmcdole/gofeed"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// live reads ada's home's server-sent events.
type live struct {
	t      *testing.T
	lines  *bufio.Reader
	lastID string
}

func (s *testServer) listen(query string, headers ...string) *live {
	response := s.open("GET /v1/users/ada/timeline/events?"+query, nil, headers...)
	require.Equal(s.t, "text/event-stream", response.Header.Get("Content-Type"))
	return &live{t: s.t, lines: bufio.NewReader(response.Body)}
}

// next returns an event without a type at the end.
func (l *live) next() (event item) {
	for {
		line, err := l.lines.ReadString('\n')
		if err != nil {
			require.ErrorIs(l.t, err, io.EOF)
			return event
		}
		if id, ok := strings.CutPrefix(line, "id: "); ok {
			l.lastID = strings.TrimSpace(id)
		} else if data, ok := strings.CutPrefix(line, "data: "); ok {
			require.NoError(l.t, json.Unmarshal([]byte(data), &event))
			return event
		}
	}
}

// take returns the next count events, passing over checkpoints.
func (l *live) take(count int) (ids []string) {
	for len(ids) < count {
		event := l.next()
		if event.Type != "checkpoint" {
			ids = append(ids, event.Post.ID+event.Code)
		}
	}
	return ids
}

func TestAHomeIsFollowedLiveAndResumed(t *testing.T) {
	t.Parallel()
	// With checkpoints an hour apart, only a wake-up can bring an event.
	s := start(t, func(s *testServer) {
		s.config.Quiet = time.Hour
		s.config.Timelines.MostFollowers = 1
	})
	s.follows("ada", "bob")
	s.says("bob", "before", "")
	home := s.listen("")
	s.says("stranger", "s", "")
	s.says("bob", "p1", "")
	s.reposts("bob", "r", "s")
	assert.Equal(t, []string{"p1"}, home.take(1))
	assert.Equal(t, []reason{{Type: "repost", User: "bob", Repost: "r"}}, home.next().Reasons)

	s.follows("cy", "bob")
	for _, id := range []string{"turns-popular", "popular"} {
		s.says("bob", id, "")
		assert.Equal(t, []string{id}, home.take(1))
	}
	s.relate("PUT ada following/feeds/g", "")
	s.says("stranger", "in-group", `,"feeds":["g"]`)
	assert.Equal(t, []string{"in-group"}, home.take(1))
	assert.Equal(t, 1, s.timelineStats().Listeners)

	s.restart()
	assert.Equal(t, "checkpoint", home.next().Type)
	missed := s.saysMany("bob", "q", 300)
	slices.Reverse(missed)
	home = s.listen("after=ignored", "Last-Event-ID", home.lastID)
	assert.Equal(t, missed, home.take(300))
	s.call("DELETE /v1/users/ada", "").is(204)
	assert.Equal(t, []string{"user_erased"}, home.take(1))
}

func TestAQuietHomeGetsCheckpoints(t *testing.T) {
	t.Parallel()
	s := start(t, func(s *testServer) { s.config.Quiet = 10 * time.Millisecond })
	home := s.listen("")
	assert.Equal(t, []string{"checkpoint", "checkpoint"}, []string{home.next().Type, home.next().Type})
}

func TestAUserTokenReadsItsOwnTimelinesFromAnyPage(t *testing.T) {
	t.Parallel()
	s := start(t, stillClock) // so that a token of two seconds is still good when it is first used
	s.says("ada", "mine", `,"visibility":"followers"`)
	s.says("bob", "theirs", `,"visibility":"followers","mentions":["ada"]`)
	keyID, key := s.newKey(`{"scopes":["timelines"]}`)
	token := decode[struct{ Token string }](s.call("POST /v1/users/ada/tokens", `{"ttl_seconds":600}`, "Authorization", key).is(201)).Token
	s.restart()
	browse := func(path string) reply {
		return s.call("GET "+path, "", "Authorization", "", "Origin", "https://app.example")
	}

	for path, want := range map[string][]string{"timeline?": {"mine"}, "posts?viewer=bob&": {"mine"}, "mentions?": nil} {
		r := browse("/v1/users/ada/" + path + "token=" + token).is(200)
		assert.Equal(t, want, decode[page](r).ids(), path)
		assert.Equal(t, "*", r.header.Get("Access-Control-Allow-Origin"))
	}
	assert.Empty(t, s.page("/v1/users/ada/posts?").Items, "without a viewer, a list is public")
	assert.Equal(t, "*", browse("/v1/users/bob/timeline?token="+token).refused(403,
		"token_forbidden").header.Get("Access-Control-Allow-Origin"))
	browse("/v1/users/ada/timeline?token="+adminKey).refused(401, "key_invalid")
	browse("/v1/users/ada/timeline?token="+token[:len(token)-4]+"AAAA").refused(401, "key_invalid")
	preflight := s.call("OPTIONS /v1/users/ada/timeline", "", "Authorization", "", "Access-Control-Request-Headers", "authorization").is(204)
	assert.Contains(t, preflight.header.Get("Access-Control-Allow-Headers"), "Authorization")
	assert.Empty(t, s.call("OPTIONS /v1/keys", "").is(405).header.Get("Access-Control-Allow-Origin"))

	s.skew.Store(int64(11 * time.Minute))
	browse("/v1/users/ada/timeline?token="+token).refused(401, "token_expired")
	s.skew.Store(0)
	home := s.listen("token="+token, "Authorization", "")
	s.call("DELETE /v1/keys/"+keyID, "").is(204)
	assert.Equal(t, []string{"key_invalid"}, home.take(1))
	browse("/v1/users/ada/timeline?token="+token).refused(401, "key_invalid")

	assert.Equal(t, []string{"token_expired"}, s.listen("", "Authorization", s.token("ada", `{"ttl_seconds":2}`)).take(1))
	s.call("POST /v1/users/ada/tokens", `{"ttl_seconds":-1}`).refused(422, "invalid_request")
	assert.NotContains(t, s.logs.String(), token)
}

func TestASavedSearchIsServedToFeedReadersByItsSecret(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.says("bob", "too-early", `,"title":"otter"`)
	assert.Contains(t, s.call("PUT /v1/streams/s", `{"feed":"search/otters"}`).is(201).body, `"feed":"search/otters"`)
	s.addRules("s", "otter", "pond")
	s.privateFeed("search%2Fotters")
	const text = "An otter in the <b>pond</b> & ]]> more"
	s.ingest(line("p1", text) + line("other", "heron") + line("p2", "otter") +
		by("bob", "private", `,"visibility":"followers","feeds":["search/otters"]`))
	const path = "/v1/feeds/search%2Fotters"
	assert.Equal(t, []string{"p2", "p1"}, s.page(path+"?wait=true").ids())

	urls := decode[struct{ URLs map[string]string }](s.call("POST "+path+"/secret", "").is(201)).URLs
	fetch := func(url string, headers ...string) reply {
		return s.call("GET "+strings.TrimPrefix(url, s.url), "", append(headers, "Authorization", "")...)
	}
	for format, url := range urls {
		r := fetch(url + "&viewer=bob").is(200)
		feed, err := gofeed.NewParser().ParseString(r.body)
		require.NoError(t, err)
		assert.Equal(t, strings.TrimSuffix(format, "feed"), feed.FeedType)
		require.Len(t, feed.Items, 2)
		assert.Contains(t, feed.Items[1].Title, "pond", format)
		assert.NotContains(t, r.body, "<b>pond</b> & ]]> more</", "the text is not markup")
		fetch(url+"&viewer=bob", "If-None-Match", r.header.Get("ETag")).is(304)
	}
	next := decode[struct {
		URL string `json:"next_url"`
	}](fetch(urls["jsonfeed"] + "&limit=1")).URL
	assert.Contains(t, fetch(next).is(200).body, "pond")

	_, secret, _ := strings.Cut(urls["rss"], "secret=")
	assert.False(t, folderHolds(s.config.DataDir, secret))
	fetch("/v1/feeds/another?secret="+secret).refused(401, "key_invalid")
	fetch("/v1/users/search%2Fotters/posts?secret="+secret).refused(401, "key_invalid")
	fetch("/v1/users/ada/timeline?secret="+secret).refused(401, "key_missing")
	fetch(path+"?format=html&secret="+secret).refused(400, "unknown_format")
	s.call("DELETE "+path+"/secret", "").is(204)
	fetch(urls["rss"]).refused(401, "key_invalid")
	assert.Contains(t, fetch(decode[struct{ URLs map[string]string }](s.call("POST /v1/users/ada/posts/secret",
		"")).URLs["atom"]).is(200).body, "heron")
}
