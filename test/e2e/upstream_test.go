package e2e_test

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/stretchr/testify/require"
)

func allowLoopback(s *testServer) {
	s.config.OutboundAllow = []netip.Prefix{netip.MustParsePrefix("127.0.0.1/32")}
}

// upstream is a network on loopback. It answers each request with the next step of a script, and then repeats the last.
type upstream struct {
	*httptest.Server
	mu       sync.Mutex
	requests []*http.Request
}

func newUpstream(t *testing.T, script ...http.HandlerFunc) *upstream {
	u, over := new(upstream), make(chan struct{})
	u.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		u.mu.Lock()
		step := script[min(len(u.requests), len(script)-1)]
		u.requests = append(u.requests, r)
		u.mu.Unlock()
		select {
		case <-over:
		default:
			step(w, r)
		}
	}))
	t.Cleanup(func() {
		close(over)
		u.CloseClientConnections()
		u.Close()
	})
	return u
}

func (u *upstream) socketURL() string { return "ws" + strings.TrimPrefix(u.URL, "http") }

func (u *upstream) asked() []*http.Request {
	u.mu.Lock()
	defer u.mu.Unlock()
	return u.requests
}

// talk sends messages over a WebSocket, or in a gzipped body, and then drops the connection or stalls.
func talk(w http.ResponseWriter, r *http.Request, drop bool, messages []string) {
	if r.Header.Get("Upgrade") != "" {
		socket, err := websocket.Accept(w, r, nil)
		if err != nil {
			return
		}
		defer socket.CloseNow() //nolint:errcheck // it is meant to be abrupt
		for _, message := range messages {
			_ = socket.Write(r.Context(), websocket.MessageText, []byte(message))
		}
		if !drop {
			_, _, _ = socket.Read(r.Context())
		}
		return
	}
	if !strings.Contains(r.Header.Get("Accept-Encoding"), "gzip") {
		w.WriteHeader(http.StatusNotAcceptable)
		return
	}
	w.Header().Set("Content-Encoding", "gzip")
	zipped := gzip.NewWriter(w)
	_, _ = io.WriteString(zipped, strings.Join(messages, ""))
	_ = zipped.Flush()
	_ = http.NewResponseController(w).Flush()
	if drop {
		panic(http.ErrAbortHandler)
	}
	<-r.Context().Done()
}

func sends(messages ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) { talk(w, r, false, messages) }
}

func drops(messages ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) { talk(w, r, true, messages) }
}

// answers takes headers as names and values in turn.
func answers(status int, body string, headers ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		for i := 0; i < len(headers); i += 2 {
			w.Header().Set(headers[i], headers[i+1])
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

// captured returns the lines of a real capture, or none without MILLRACE_TESTDATA.
func captured(t *testing.T, name string) (lines []string) {
	root := os.Getenv("MILLRACE_TESTDATA")
	if root == "" {
		return nil
	}
	file, err := os.ReadFile(filepath.Join(root, "data", "wire", name))
	require.NoError(t, err)
	zipped, err := gzip.NewReader(bytes.NewReader(file))
	require.NoError(t, err)
	data, err := io.ReadAll(zipped)
	require.NoError(t, err)
	for line := range strings.Lines(string(data)) {
		lines = append(lines, strings.TrimSpace(line)+"\r\n")
	}
	return lines
}

type sourceState struct {
	URL, Store, State, Author string
	Status                    struct {
		tally
		Error, Notice, Rejection, Cursor string
		Connections                      int
		NextAttemptAt                    time.Time `json:"next_attempt_at"`
	}
}

func (s *testServer) putSource(name, kind, url, rest string) reply {
	s.t.Helper()
	r := s.call("PUT /v1/sources/"+name, fmt.Sprintf(`{"kind":%q,"url":%q%s}`, kind, url, rest))
	require.Less(s.t, r.status, 300, r.body)
	return r
}

// awaitSource returns a source's state once it satisfies a condition.
func (s *testServer) awaitSource(name string, condition func(*sourceState) bool) (state sourceState) {
	s.t.Helper()
	s.eventually(func() bool {
		state = decode[sourceState](s.call("GET /v1/sources/"+name, "").is(200))
		return condition(&state)
	})
	return state
}

// ingestedAlone returns the events that messages make when they are sent in one piece.
func ingestedAlone(t *testing.T, query string, messages []string) []string {
	s := start(t)
	s.streamAll()
	s.ingestAs(query, strings.Join(messages, ""))
	return s.all("all")
}

// rssOf makes a feed, newest first, of items that are each a guid, or "guid=text".
func rssOf(items ...string) string {
	feed := `<?xml version="1.0"?>` + "\n<rss><channel><title>Zoo</title>\n"
	for _, item := range items {
		guid, text, _ := strings.Cut(item, "=")
		feed += fmt.Sprintf("<item><guid>%s</guid><description>%s</description></item>\n", guid, cmp.Or(text, guid))
	}
	return feed + "</channel></rss>"
}
