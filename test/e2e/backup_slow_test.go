package e2e_test

import (
	"bytes"
	"crypto/rand"
	"io"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/client"
)

// slowLink is a listener whose connections hold back the reply to a backup, until the gate is closed.
type slowLink struct {
	net.Listener
	stalled, gate chan struct{}
}

type slowConn struct {
	net.Conn
	link *slowLink
}

func (l *slowLink) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	return slowConn{conn, l}, err
}

func (c slowConn) Write(p []byte) (int, error) {
	if bytes.Contains(p, []byte("Millrace backup\n")) {
		select {
		case c.link.stalled <- struct{}{}:
			<-c.link.gate
		case <-c.link.gate:
		}
	}
	return c.Conn.Write(p)
}

// stall starts a backup, and returns once the server is stuck on sending its database. finish lets it go on.
func (l *slowLink) stall(s *testServer) (finish func() ([]byte, error)) {
	l.gate = make(chan struct{})
	var file []byte
	done := make(chan error)
	go func() {
		response, err := client.Client{URL: s.url, Key: adminKey}.Do(s.t.Context(), http.MethodGet, "/v1/backup", nil)
		if err == nil {
			defer response.Body.Close()
			file, err = io.ReadAll(response.Body)
		}
		done <- err
	}()
	<-l.stalled
	return func() ([]byte, error) {
		close(l.gate)
		err := <-done
		return file, err
	}
}

func TestNothingIsRemovedFromUnderASlowBackup(t *testing.T) {
	t.Parallel()
	link := &slowLink{stalled: make(chan struct{})}
	var checks atomic.Int64
	var full atomic.Bool
	s := start(t, archiving, func(s *testServer) {
		s.config.WrapListener = func(l net.Listener) net.Listener {
			link.Listener = l
			return link
		}
		s.config.DiskReserve, s.config.FreeSpace = 100, func() (uint64, error) {
			checks.Add(1)
			if full.Load() {
				return 50, nil
			}
			return 1000, nil
		}
	})
	rounds := func(n int64) {
		until := checks.Load() + n
		s.eventually(func() bool { return checks.Load() >= until })
	}
	s.says("bob", "erased", "")
	s.says("ada", "archived", "")
	s.archiveAll("ada")
	s.firehose("s")
	var noise strings.Builder
	for range 2000 {
		noise.WriteString(rand.Text())
	}
	s.post("logged", noise.String())
	skew := s.skew.Load()

	finish := link.stall(s)
	s.call("GET /v1/backup", "").refused(409, "backup_running")
	s.post("later", "x")
	erased := make(chan error)
	go func() {
		_, err := client.Call[struct{}](t.Context(), client.Client{URL: s.url, Key: adminKey}, http.MethodDelete, "/v1/users/bob", nil)
		erased <- err
	}()
	s.eventually(func() bool { return s.call("GET /v1/posts/erased", "").status == 410 })
	s.skew.Add(int64(2 * day))
	rounds(5)
	file, err := finish()
	require.NoError(t, err)
	require.NoError(t, <-erased)
	s.eventually(func() bool { return !logHolds(s, `"logged"`) })

	r := restored(t, file, func(r *testServer) { r.skew.Store(skew) })
	assert.Equal(t, []string{"logged"}, r.all("s"))
	r.call("GET /v1/posts/archived", "").is(200)
	r.call("GET /v1/posts/erased", "").is(200)

	s.post("more", noise.String())
	finish = link.stall(s)
	full.Store(true)
	rounds(2)
	_, err = finish()
	require.ErrorIs(t, err, io.ErrUnexpectedEOF, "a backup gives way to a disk that fills")
	assert.Contains(t, s.logs.String(), "a download was broken off")
	s.backup() // but one can be taken from a disk that is full already
}
