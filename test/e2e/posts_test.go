package e2e_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"net/url"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/internal/codec/native"
	"github.com/millrace/millrace/post"
)

func TestAPostIsCompletedAndReadBack(t *testing.T) {
	t.Parallel()
	s := start(t)
	created := s.call("POST /v1/posts", "\ufeff"+`{"author":"ada","text":"Hello #go @bob https://example.com/a","lang":"en"}`).is(201)
	p := decode[post.Post](created)
	assert.NotEmpty(t, p.ID)
	assert.NotZero(t, p.CreatedAt)
	assert.Equal(t, post.Post{ID: p.ID, CreatedAt: p.CreatedAt, Version: 1, Author: post.Author{ID: "ada"}, Text: p.Text,
		Lang: "en", Langs: []string{"en"},
		Hashtags: []string{"go"}, Mentions: []string{"bob"}, Links: []post.Link{{URL: "https://example.com/a"}}, Visibility: post.Public}, p)
	assert.Equal(t, created.body, s.call("GET "+created.header.Get("Location"), "").is(200).body)
	s.call("POST /v1/posts", created.body).is(200)

	for _, id := range []string{"at://did:plc:a/b/c", "'; DROP TABLE posts; --", "a b?c#%é*>"} {
		s.post(id, "x")
		assert.Equal(t, id, decode[post.Post](s.call("GET /v1/posts/"+url.PathEscape(id), "").is(200)).ID)
	}
	s.call("GET /v1/posts/unknown", "").refused(404, "post_not_found")
	s.call("POST /v1/posts", `{"author":`).refused(400, "invalid_json")
	s.call("POST /v1/posts", `{"text":"x"}`).refused(422, "invalid_post")
	s.call("POST /v1/posts", line("long", strings.Repeat("x", native.MaxTextBytes+1))).refused(413, "too_large")
}

func TestAnEditGoesToTheStreamsThatItNowMatches(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.stream("otters", "#otter")
	s.stream("herons", "#heron")
	s.post("p", "#otter")
	edited := s.call("PATCH /v1/posts/p", `{"text":"#heron"}`, "If-Match", `"1"`).is(200)
	assert.Equal(t, `"2"`, edited.header.Get("ETag"))
	s.call("PATCH /v1/posts/p", `{"text":"late"}`, "If-Match", `"1"`).refused(412, "version_mismatch")
	assert.Equal(t, edited.body, s.call("PATCH /v1/posts/p", `{"text":"#heron"}`).is(200).body, "no change, no version")
	for _, patch := range []string{`{"id":"q"}`, `{"author":"eve"}`, `{"visibility":"followers"}`} {
		s.call("PATCH /v1/posts/p", patch).refused(422, "fixed_field")
	}
	s.call("PATCH /v1/posts/q", `{"text":"x"}`).refused(404, "post_not_found")

	s.ingest(`{"id":"p","author":"ada","text":"#heron again","version":3}` + "\n" + line("p", "#otter") +
		`{"id":"q","author":"ada","text":"#heron","version":5}`)
	assert.Equal(t, "#heron again", decode[post.Post](s.call("GET /v1/posts/p?wait=true", "")).Text)
	assert.Equal(t, []string{"p"}, s.all("otters"))
	assert.Equal(t, []string{"edit p", "edit p", "q"}, s.all("herons"))
}

func TestEditsAtOnceAreAllKept(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.post("p", "x")
	var editors sync.WaitGroup
	for i := range 8 {
		editors.Go(func() { s.call("PATCH /v1/posts/p", fmt.Sprintf(`{"meta":{"k%d":1}}`, i)).is(200) })
	}
	editors.Wait()
	p := decode[struct {
		Version int
		Meta    map[string]int
	}](s.call("GET /v1/posts/p", ""))
	assert.Equal(t, 9, p.Version)
	assert.Len(t, p.Meta, 8)
}

func TestHidingActsEverywhereUntilUndone(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.firehose("s")
	s.call("PUT /v1/streams/notices", `{"deletes":"all"}`).is(201)
	s.post("p", "shy")
	s.call("POST /v1/posts", `{"id":"q","author":"bob","quote_of":{"id":"p","text":"shy"}}`).is(201)
	assert.Contains(t, s.call("PATCH /v1/posts/p", `{"hidden":true}`).is(200).body, `"hidden":true`)
	for range 2 {
		s.call("GET /v1/posts/p", "").refused(404, "post_hidden")
		assert.NotContains(t, s.call("GET /v1/posts/q", "").body, "shy")
		assert.Equal(t, []string{"q"}, s.all("s"))
		s.restart()
	}
	assert.Equal(t, 1, decode[post.Post](s.call("PATCH /v1/posts/p", `{"hidden":false}`).is(200)).Version)
	for range 2 {
		assert.Contains(t, s.call("GET /v1/posts/q", "").body, "shy")
		assert.Equal(t, []string{"p", "q"}, s.all("s"))
		s.restart()
	}
	s.call("DELETE /v1/posts/q", "").is(204)
	assert.Equal(t, []string{"hide p", "unhide p", "delete q"}, s.all("notices"))
}

func TestFollowersOnlyPostsStayOffStreams(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.firehose("s")
	result := s.ingest(`{"id":"p","author":"ada","text":"private","visibility":"followers"}
		{"id":"r","author":"bob","repost_of":"p"}
		{"id":"q","author":"bob","text":"so","quote_of":{"id":"p","text":"private"}}
		{"id":"q2","author":"bob","text":"so","quote_of":{"id":"elsewhere","text":"private","visibility":"followers"}}`)
	require.Len(t, result.Errors, 1)
	assert.Equal(t, 2, result.Errors[0].Line)
	s.call("POST /v1/posts", `{"author":"bob","repost_of":"p"}`).refused(422, "private_repost")
	s.call("PATCH /v1/posts/p", `{"text":"private still"}`).is(200)
	assert.Equal(t, []string{"q", "q2"}, s.all("s"))
	assert.NotContains(t, s.call("GET /v1/streams/s/events?cursor=start&follow=false", "").body+s.call("GET /v1/posts/q", "").body, "private")
}

func TestBrokenLinesAreReportedAndTheRestGoThrough(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.stream("s", "source:test")
	atLimit := `{"id":"big","author":"ada","text":"","meta":{"a":"` + strings.Repeat("x", input.MaxLineBytes)
	atLimit = atLimit[:input.MaxLineBytes-3] + `"}}`
	body := "\ufeff" + line("a", "x") + "\r\n{\"id\":\n" + line("b", "x") + `{"text":"x"}` + "\n" + atLimit + " \n" +
		atLimit + "\r\n" + strings.TrimSpace(line("c", "x"))
	var zipped bytes.Buffer
	zipper := gzip.NewWriter(&zipped)
	_, _ = io.WriteString(zipper, body)
	require.NoError(t, zipper.Close())

	result := decode[ingested](s.call("POST /v1/ingest?format=auto&source=test", zipped.String(), "Content-Encoding", "gzip").is(200))
	assert.Equal(t, 4, result.Accepted)
	assert.Equal(t, `[{3 invalid JSON: it ends too soon} {5 "author" is missing; give the author's id, or an object with an "id"} {6 the line is over the limit of 4 MiB}]`,
		fmt.Sprint(result.Errors))
	s.restart()
	assert.Equal(t, []string{"a", "b", "big", "c"}, s.all("s"))

	result = s.ingest(strings.Repeat("x\n", 10_000))
	assert.Equal(t, 10_000, result.Rejected)
	assert.Len(t, result.Errors, 1000)
	s.call("POST /v1/ingest", zipped.String()[:200]).refused(400, "unreadable_body")
	s.call("POST /v1/ingest?format=csv", "").refused(400, "unknown_format")
}

func TestAnOpenIngestDeliversAtOnceAndEndsInOrder(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.firehose("s")
	live := s.follow("s", "")
	body, feed := io.Pipe()
	defer feed.Close()
	replies := make(chan reply)
	go func() { replies <- s.replyTo(s.open("POST /v1/ingest", body)) }()
	for _, id := range []string{"a", "b"} {
		_, err := io.WriteString(feed, line(id, "x"))
		require.NoError(t, err)
		assert.Equal(t, []string{id}, names(live.take(1)))
	}
	s.stop()
	result := decode[ingested]((<-replies).refused(503, "shutting_down"))
	assert.Equal(t, 2, result.Accepted)
	assert.Equal(t, 3, result.NextLine)
	_, cursor := live.rest()
	s.restart()
	s.post("c", "x")
	events, _ := s.replay("s", cursor)
	assert.Equal(t, []string{"c"}, names(events))
}

func TestABodyPastItsLimitIsRefusedUnread(t *testing.T) {
	t.Parallel()
	s := start(t)
	for _, request := range []string{"POST /v1/posts", "POST /v1/keys", "PUT /v1/streams/s", "POST /v1/streams/s/rules"} {
		assert.Contains(t, rawRequest(t, s, request+" HTTP/1.1\r\nContent-Length: 99999999999\r\n"), "413 Request Entity Too Large", request)
	}
	s.call("POST /v1/rules/explain", `{"value":"a","post":`+strings.Repeat("[", 200)).refused(413, "too_large")
}
