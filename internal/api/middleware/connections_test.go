package middleware_test

import (
	"bufio"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/api/middleware"
)

func TestConnectionsWithoutARequestMakeWayAndRequestsAreRefused(t *testing.T) {
	t.Parallel()
	ended := make(chan struct{}, 10)
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodDelete {
			w.WriteHeader(http.StatusNoContent)
			return
		}
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	}))
	middleware.LimitConnections(server.Config, 10)
	limited := server.Config.Handler
	server.Config.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		limited.ServeHTTP(w, r)
		if r.Context().Err() != nil {
			ended <- struct{}{}
		}
	})
	server.Start()
	t.Cleanup(server.Close)
	dial := func(text string) net.Conn {
		conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", server.Listener.Addr().String())
		require.NoError(t, err)
		t.Cleanup(func() { _ = conn.Close() })
		require.NoError(t, conn.SetDeadline(time.Now().Add(time.Minute)))
		_, err = io.WriteString(conn, text)
		require.NoError(t, err)
		return conn
	}
	request := func(status int) net.Conn {
		conn := dial("GET / HTTP/1.1\r\nHost: test\r\n\r\n")
		response, err := http.ReadResponse(bufio.NewReader(conn), nil) //nolint:bodyclose // closed with the connection
		require.NoError(t, err)
		require.Equal(t, status, response.StatusCode)
		assert.Equal(t, status == http.StatusTooManyRequests, response.Header.Get("Retry-After") != "")
		return conn
	}

	first := request(http.StatusOK)
	var silent []net.Conn
	for range 30 {
		silent = append(silent, dial(""))
	}
	for range 8 {
		request(http.StatusOK)
	}
	request(http.StatusTooManyRequests)
	removal, err := http.ReadResponse(bufio.NewReader(dial("DELETE / HTTP/1.1\r\nHost: test\r\n\r\n")), nil)
	require.NoError(t, err)
	assert.Equal(t, http.StatusNoContent, removal.StatusCode, "a removal is never refused")
	require.NoError(t, removal.Body.Close())
	for _, conn := range silent {
		_, err := conn.Read(make([]byte, 1))
		require.ErrorIs(t, err, io.EOF)
	}
	assert.Empty(t, ended, "no request made way")
	require.NoError(t, first.Close())
	<-ended
	request(http.StatusOK)
}
