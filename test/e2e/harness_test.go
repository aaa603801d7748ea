package e2e_test

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/codec/native"
	"github.com/millrace/millrace/internal/codec/rulefile"
	"github.com/millrace/millrace/internal/server"
)

const (
	adminKey = "the-admin-key-of-the-tests"
	// patience only turns a hang into a failure.
	patience = 2 * time.Minute
)

// testServer is the real server on a loopback port, with a clock that the test can move.
type testServer struct {
	t      *testing.T
	config server.Config
	serve  func(context.Context, server.Config, func(string)) error
	url    string
	stop   func()
	skew   atomic.Int64
	logs   lockedBuffer
}

type lockedBuffer struct {
	mu     sync.Mutex
	buffer bytes.Buffer
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.Write(p)
}

func (b *lockedBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.String()
}

func start(t *testing.T, options ...func(*testServer)) *testServer {
	t.Helper()
	s := &testServer{t: t, serve: server.Serve}
	s.config = server.Config{DataDir: t.TempDir(), Listen: "127.0.0.1:0", AdminKey: adminKey, Upkeep: 50 * time.Millisecond,
		Now:    func() time.Time { return time.Now().Add(time.Duration(s.skew.Load())) },
		Logger: slog.New(slog.NewTextHandler(&s.logs, nil))}
	for _, option := range options {
		option(s)
	}
	require.NoError(t, s.tryStart())
	t.Cleanup(func() {
		s.stop()
		if t.Failed() {
			t.Log(s.logs.String())
		}
	})
	return s
}

func (s *testServer) tryStart() error {
	ctx, cancel := context.WithCancel(context.Background())
	ready := make(chan string)
	done := make(chan error, 1)
	go func() { done <- s.serve(ctx, s.config, func(url string) { ready <- url }) }()
	select {
	case s.url = <-ready:
		s.stop = sync.OnceFunc(func() {
			connections.CloseIdle(s.url)
			cancel()
			require.NoError(s.t, <-done)
		})
		return nil
	case err := <-done:
		cancel()
		return err
	}
}

func (s *testServer) restart() {
	s.t.Helper()
	s.stop()
	require.NoError(s.t, s.tryStart())
}

func needProgram(t *testing.T, name string) string {
	program, err := exec.LookPath(name)
	if err != nil && os.Getenv("MILLRACE_TEST_ALL") == "" {
		t.Skipf("install %s, as .ci/run does", name)
	}
	require.NoError(t, err)
	return program
}

// skipIfShort marks a test whose subject is another program. The run with the race detector can do without it.
func skipIfShort(t *testing.T) {
	if testing.Short() {
		t.Skip("-short")
	}
}

type reply struct {
	t      *testing.T
	status int
	header http.Header
	body   string
}

// open sends a request such as "GET /v1/stats". headers are names and values in turn.
func (s *testServer) open(request string, body io.Reader, headers ...string) *http.Response {
	s.t.Helper()
	method, path, _ := strings.Cut(request, " ")
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	s.t.Cleanup(cancel)
	r, err := http.NewRequestWithContext(ctx, method, s.url+path, body)
	require.NoError(s.t, err)
	r.Header.Set("Authorization", "Bearer "+adminKey)
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	response, err := http.DefaultClient.Do(r)
	require.NoError(s.t, err)
	s.t.Cleanup(func() { _ = response.Body.Close() })
	return response
}

func (s *testServer) replyTo(response *http.Response) reply {
	s.t.Helper()
	body, err := io.ReadAll(response.Body)
	require.NoError(s.t, err)
	return reply{s.t, response.StatusCode, response.Header, string(body)}
}

func (s *testServer) call(request, body string, headers ...string) reply {
	s.t.Helper()
	got := s.replyTo(s.open(request, strings.NewReader(body), headers...))
	s.checkReply(request, got)
	return got
}

func (r reply) is(status int) reply {
	r.t.Helper()
	require.Equal(r.t, status, r.status, "%.500s", r.body)
	return r
}

func (r reply) refused(status int, code string) reply {
	r.t.Helper()
	r.is(status)
	if !strings.HasPrefix(r.body, `{"status":"failure"`) { // as the relay's calls have it
		require.Equal(r.t, "application/problem+json", r.header.Get("Content-Type"))
	}
	require.Equal(r.t, code, decode[struct{ Code string }](r).Code)
	return r
}

func decode[T any](r reply) (value T) {
	r.t.Helper()
	require.NoError(r.t, json.Unmarshal([]byte(r.body), &value), r.body)
	return value
}

// stream makes a stream of rules, each of which is its own id.
func (s *testServer) stream(name string, rules ...string) {
	s.t.Helper()
	s.call("PUT /v1/streams/"+name, "").is(201)
	s.addRules(name, rules...)
}

func (s *testServer) addRules(name string, rules ...string) {
	s.t.Helper()
	var change rulefile.RuleChange
	for _, value := range rules {
		change.Add = append(change.Add, rulefile.Rule{ID: value, Value: value})
	}
	body, err := json.Marshal(change)
	require.NoError(s.t, err)
	s.call("POST /v1/streams/"+name+"/rules", string(body)).is(200)
}

func (s *testServer) firehose(name string) {
	s.t.Helper()
	s.call("PUT /v1/streams/"+name, `{"kind":"firehose"}`).is(201)
}

func line(id, text string) string {
	return fmt.Sprintf(`{"id":%q,"author":"ada","text":%q}`+"\n", id, text)
}

// lines returns count posts, and their ids.
func lines(prefix string, count int, text string) (body string, ids []string) {
	var b strings.Builder
	for i := range count {
		ids = append(ids, fmt.Sprint(prefix, i))
		b.WriteString(line(ids[i], text))
	}
	return b.String(), ids
}

func (s *testServer) post(id, text string) {
	s.t.Helper()
	s.call("POST /v1/posts", line(id, text)).is(201)
}

type ingested struct {
	Accepted, Repeats, Rejected int
	Errors                      []struct {
		Line   int
		Reason string
	}
	NextLine int `json:"next_line"`
}

func (s *testServer) ingest(body string) ingested {
	s.t.Helper()
	return decode[ingested](s.call("POST /v1/ingest", body).is(200))
}

func (s *testServer) newKey(body string) (id, header string) {
	s.t.Helper()
	key := decode[struct{ ID, Key string }](s.call("POST /v1/keys", body).is(201))
	return key.ID, "Bearer " + key.Key
}

// token returns the Authorization header of a user token.
func (s *testServer) token(user, body string) string {
	s.t.Helper()
	return "Bearer " + decode[struct{ Token string }](s.call("POST /v1/users/"+user+"/tokens", body).is(201)).Token
}

// reader reads JSON lines.
type reader struct {
	t     *testing.T
	lines *bufio.Reader
}

func (s *testServer) follow(stream, query string, headers ...string) reader {
	s.t.Helper()
	response := s.open("GET /v1/streams/"+stream+"/events?"+query, nil, headers...)
	if response.StatusCode != http.StatusOK {
		s.replyTo(response).is(200)
	}
	return reader{s.t, bufio.NewReader(response.Body)}
}

// next returns an event without a type at the stream's end.
func (r reader) next() (e native.Event) {
	r.t.Helper()
	text, err := r.lines.ReadString('\n')
	if text == "" {
		require.ErrorIs(r.t, err, io.EOF)
		return e
	}
	require.True(r.t, strings.HasSuffix(text, "\r\n"), "lines end in CRLF")
	require.NoError(r.t, json.Unmarshal([]byte(text), &e))
	return e
}

// take returns the next count events, passing over checkpoints.
func (r reader) take(count int) (events []native.Event) {
	r.t.Helper()
	for len(events) < count {
		e := r.next()
		require.NotEmpty(r.t, e.Type, "the stream ended after %d events", len(events))
		if e.Type != "checkpoint" {
			events = append(events, e)
		}
	}
	return events
}

// rest returns the events up to the stream's end, and the checkpoint that must be its last.
func (r reader) rest() (events []native.Event, cursor string) {
	r.t.Helper()
	var last native.Event
	for e := r.next(); e.Type != ""; e = r.next() {
		last = e
		if e.Type != "checkpoint" {
			events = append(events, e)
		}
	}
	require.Equal(r.t, "checkpoint", last.Type)
	return events, last.Cursor
}

// replay returns what a stream has after a cursor.
func (s *testServer) replay(stream, cursor string) ([]native.Event, string) {
	s.t.Helper()
	return s.follow(stream, "follow=false&cursor="+cursor).rest()
}

func (s *testServer) all(stream string) []string {
	s.t.Helper()
	events, _ := s.replay(stream, "start")
	return names(events)
}

// names gives a post's id for a post event, and "type id" for any other.
func names(events []native.Event) (names []string) {
	for _, e := range events {
		name := e.ID + e.Code
		if e.Post != nil {
			name = e.Post.ID
		}
		if e.Type != "post" {
			name = e.Type + " " + name
		}
		names = append(names, name)
	}
	return names
}

// eventually waits for something that the server does on a timer of its own.
func (s *testServer) eventually(condition func() bool) {
	s.t.Helper()
	tick := time.NewTicker(20 * time.Millisecond)
	deadline := time.After(patience)
	defer tick.Stop()
	for !condition() {
		select {
		case <-tick.C:
		case <-deadline:
			s.t.Fatal("it never happened")
		}
	}
}
