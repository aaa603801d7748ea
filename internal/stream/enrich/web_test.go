package enrich

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/base/outbound"
)

// never is a time limit that no test reaches.
const never = 2 * time.Minute

// site is a loopback server that notes what it is asked. Paths without a handler are long HTML pages.
type site struct {
	*httptest.Server
	mux  *http.ServeMux
	mu   sync.Mutex
	seen []string
}

func newSite(t *testing.T) *site {
	s := &site{mux: http.NewServeMux()}
	s.mux.Handle("/", htmlPage(fmt.Sprintf("<title>A page</title>%*s", 2*stubBytes, "")))
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		s.seen = append(s.seen, r.Method+" "+r.RequestURI)
		s.mu.Unlock()
		s.mux.ServeHTTP(w, r)
	}))
	t.Cleanup(func() {
		s.CloseClientConnections()
		s.Close()
	})
	return s
}

func (s *site) requests() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.seen)
}

// redirect sends its targets as they are, which http.Redirect does not.
func redirect(targets ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header()["Location"] = targets
		w.WriteHeader(http.StatusFound)
	}
}

func status(code int) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(code) }
}

func htmlPage(text string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/html")
		_, _ = w.Write([]byte(text))
	}
}

func hang(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }

func hangUp(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }

func choose(test func(*http.Request) bool, yes, no http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if test(r) {
			yes(w, r)
		} else {
			no(w, r)
		}
	}
}

func isHead(r *http.Request) bool { return r.Method == http.MethodHead }

// web is two shorteners and a site that is none, and an enricher with a clock that the test moves.
type web struct {
	t                  *testing.T
	short, other, dest *site
	links              *Links
	skew               atomic.Int64
}

func newWeb(t *testing.T, options ...func(*LinksConfig)) *web {
	w := &web{t: t, short: newSite(t), other: newSite(t), dest: newSite(t)}
	shorteners, err := NewShorteners([]string{w.short.Listener.Addr().String(), w.other.Listener.Addr().String()})
	require.NoError(t, err)
	config := LinksConfig{Client: outbound.New([]netip.Prefix{netip.MustParsePrefix("127.0.0.1/32")}, "test"),
		Shorteners: shorteners, HostLimit: DefaultGroupLimit, Patience: never, Now: w.now}
	t.Cleanup(config.Client.Close)
	for _, option := range options {
		option(&config)
	}
	w.links = NewLinks(config)
	return w
}

func (w *web) now() time.Time { return time.Unix(1e9, w.skew.Load()) }

func (w *web) fetch(ctx context.Context, link string, progress func()) (e Expansion) {
	w.t.Helper()
	w.links.Fetch(ctx, link, func(result []byte) {
		e = Expansion{}
		require.NoError(w.t, json.Unmarshal(result, &e))
		progress()
	})
	require.Equal(w.t, link, e.URL)
	e.URL = ""
	return e
}

// expand follows a path of the first shortener.
func (w *web) expand(path string) Expansion {
	w.t.Helper()
	return w.fetch(w.t.Context(), w.short.URL+path, func() {})
}

func (w *web) found(path string) Expansion {
	return Expansion{ExpandedURL: w.dest.URL + path, Status: http.StatusOK}
}
