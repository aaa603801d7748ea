package harness

import (
	"net/http"
	"sync"
)

// Connections is a transport with a pool for each server, for tests that run at once.
//
// A reply without a body is lost if its pool's idle connections are closed just as it arrives. Every httptest.Server
// does that to the default pool when it ends, so with that one a test can fail because another has finished.
type Connections struct{ pools sync.Map }

// RoundTrip implements [http.RoundTripper].
func (c *Connections) RoundTrip(r *http.Request) (*http.Response, error) {
	return c.pool(r.URL.Scheme + "://" + r.URL.Host).RoundTrip(r)
}

// CloseIdle closes those to the server at a URL. One that never carried a request would delay its shutdown.
func (c *Connections) CloseIdle(url string) { c.pool(url).CloseIdleConnections() }

func (c *Connections) pool(url string) *http.Transport {
	pool, _ := c.pools.LoadOrStore(url, new(http.Transport))
	return pool.(*http.Transport)
}
