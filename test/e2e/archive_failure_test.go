package e2e_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"
)

// bucketAt is the location of a bucket at a loopback server, with keys of its own.
func bucketAt(s3 *httptest.Server) string {
	return "s3://key:secret@posts?region=us-east-1&endpoint=" + s3.URL
}

func TestPostsExpireWhileTheArchiveHangs(t *testing.T) {
	t.Parallel()
	hanging := make(chan struct{})
	hang := sync.OnceFunc(func() { close(hanging) })
	s3 := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		if strings.HasSuffix(r.URL.Path, ".posts") {
			hang()
			<-r.Context().Done()
		}
	}))
	t.Cleanup(s3.Close)
	s := start(t, allowLoopback, func(s *testServer) {
		s.config.Archive = bucketAt(s3)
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
