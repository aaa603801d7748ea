package e2e_test

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// bucketMock is as much of S3 as the archive uses, on loopback. It lists nothing.
type bucketMock struct {
	// location has keys of its own, so that the server looks for none.
	location string
	denying  atomic.Bool
	objects  sync.Map
}

// newBucketMock calls beforePut with each upload.
func newBucketMock(t *testing.T, beforePut func(*http.Request)) *bucketMock {
	b := new(bucketMock)
	s3 := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// Over plain HTTP an upload comes in signed chunks, whose framing is HTTP's own with extensions.
		body, _ := io.ReadAll(httputil.NewChunkedReader(r.Body))
		_, _ = io.Copy(io.Discard, r.Body)
		stored, found := b.objects.Load(r.URL.Path)
		switch {
		case b.denying.Load():
			w.WriteHeader(http.StatusForbidden)
		case r.Method == http.MethodPut:
			beforePut(r)
			b.objects.Store(r.URL.Path, body)
		case r.Method == http.MethodDelete:
			b.objects.Delete(r.URL.Path)
			w.WriteHeader(http.StatusNoContent)
		case found:
			http.ServeContent(w, r, "", time.Now(), bytes.NewReader(stored.([]byte)))
		default:
			_, _ = io.WriteString(w, `<ListBucketResult></ListBucketResult>`)
		}
	}))
	t.Cleanup(s3.Close)
	b.location = "s3://key:secret@posts?region=us-east-1&endpoint=" + s3.URL
	return b
}

func TestABucketIsTriedAtTheStart(t *testing.T) {
	t.Parallel()
	bucket := newBucketMock(t, func(*http.Request) {})
	s := start(t, archiving, func(s *testServer) { s.config.Archive = bucket.location })
	const noFailedWrites = `millrace_archive_failures_total{operation="write"} 0`
	assert.Contains(t, s.call("GET /metrics", "").body, noFailedWrites)
	s.stop()
	bucket.objects.Range(func(name, _ any) bool { return assert.Fail(t, "left behind", name) })

	bucket.denying.Store(true)
	first := &testServer{t: t, serve: s.serve, config: s.config}
	first.config.DataDir = t.TempDir()
	require.ErrorContains(t, first.tryStart(), "check --archive and its credentials")

	// A server that has data must not be kept down by its archive.
	s.restart()
	s.post("p", "otter")
	s.eventually(func() bool { return strings.Contains(s.logs.String(), "the archive does not work") })
	assert.NotContains(t, s.call("GET /metrics", "").body, noFailedWrites)
	bucket.denying.Store(false)
	s.eventually(func() bool { return strings.Contains(s.logs.String(), "the archive works again") })
}

func TestPostsExpireWhileTheArchiveHangs(t *testing.T) {
	t.Parallel()
	hanging := make(chan struct{})
	hang := sync.OnceFunc(func() { close(hanging) })
	bucket := newBucketMock(t, func(r *http.Request) {
		if !strings.Contains(r.URL.Path, "/probe-") {
			hang()
			<-r.Context().Done()
		}
	})
	s := start(t, allowLoopback, func(s *testServer) {
		s.config.Archive = bucket.location
		s.config.ArchiveAfter = time.Minute
	})
	s.post("old", "otter")
	s.putSource("brief", "http", newUpstream(t, sends(line("passing", "otter"))).URL, `,"store":"2d"`)
	s.eventually(func() bool { return s.getPost("passing").status == http.StatusOK })
	s.call("DELETE /v1/sources/brief", "").is(204)
	s.skew.Add(int64(time.Hour))
	<-hanging

	s.skew.Add(int64(3 * day))
	s.eventually(func() bool { return s.getPost("passing").status == http.StatusNotFound })
	s.getPost("old").is(200)
}
