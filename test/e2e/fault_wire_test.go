package e2e_test

import (
	"bufio"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/stretchr/testify/require"
)

// wires is a listener that shows a test the server's end of each connection, so that it need not wait for a deadline.
type wires struct {
	net.Listener
	ends sync.Map // by the client's address
}

func (w *wires) listen(s *testServer) {
	s.config.WrapListener = func(l net.Listener) net.Listener {
		w.Listener = l
		return w
	}
}

func (w *wires) Accept() (net.Conn, error) {
	conn, err := w.Listener.Accept()
	if err != nil {
		return nil, err
	}
	end := &serverEnd{TCPConn: conn.(*net.TCPConn)}
	w.ends.Store(conn.RemoteAddr().String(), end)
	return end, nil
}

type serverEnd struct {
	*net.TCPConn
	got, sent       atomic.Int64
	reading, closed atomic.Bool

	mu                sync.Mutex
	readDue, writeDue time.Time
}

func (e *serverEnd) Read(p []byte) (int, error) {
	e.reading.Store(true)
	n, err := e.TCPConn.Read(p)
	e.reading.Store(false)
	e.got.Add(int64(n))
	return n, err
}

func (e *serverEnd) Write(p []byte) (int, error) {
	e.sent.Add(int64(len(p)))
	return e.TCPConn.Write(p)
}

func (e *serverEnd) Close() error {
	e.closed.Store(true)
	return e.TCPConn.Close()
}

func (e *serverEnd) SetDeadline(t time.Time) error {
	_ = e.SetReadDeadline(t) // fails as the next does
	return e.SetWriteDeadline(t)
}

func (e *serverEnd) SetReadDeadline(t time.Time) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.readDue = t
	return e.TCPConn.SetReadDeadline(t)
}

func (e *serverEnd) SetWriteDeadline(t time.Time) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.writeDue = t
	return e.TCPConn.SetWriteDeadline(t)
}

// pass acts as if that much time had gone by, and reports whether the server has hung up.
func (e *serverEnd) pass(d time.Duration) (closed bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if !e.readDue.IsZero() && time.Until(e.readDue) <= d {
		_ = e.TCPConn.SetReadDeadline(time.Now())
	}
	if !e.writeDue.IsZero() && time.Until(e.writeDue) <= d {
		_ = e.TCPConn.SetWriteDeadline(time.Now())
	}
	return e.closed.Load()
}

// rawClient is a client that sends and reads only what the test tells it to.
type rawClient struct {
	*serverEnd
	s       *testServer
	client  net.Conn
	written int64
}

// dial returns a connection whose buffers hold little.
func (w *wires) dial(s *testServer) *rawClient {
	conn, err := new(net.Dialer).DialContext(s.t.Context(), "tcp", strings.TrimPrefix(s.url, "http://"))
	require.NoError(s.t, err)
	s.t.Cleanup(func() { _ = conn.Close() })
	require.NoError(s.t, conn.SetDeadline(time.Now().Add(patience)))
	for deadline := time.Now().Add(patience); ; time.Sleep(100 * time.Microsecond) {
		if end, accepted := w.ends.Load(conn.LocalAddr().String()); accepted {
			require.NoError(s.t, end.(*serverEnd).SetWriteBuffer(4<<10))
			return &rawClient{serverEnd: end.(*serverEnd), s: s, client: conn}
		}
		require.True(s.t, time.Now().Before(deadline))
	}
}

func (w *rawClient) send(text string) *rawClient {
	n, err := io.WriteString(w.client, text)
	require.NoError(w.s.t, err)
	w.written += int64(n)
	return w
}

// head sends the head of a request such as "GET /v1/stats". Each header is a whole line.
func (w *rawClient) head(request string, headers ...string) *rawClient {
	return w.send(request + " HTTP/1.1\r\n" + strings.Join(append(headers, "Host: test"), "\r\n") + "\r\n\r\n")
}

// starved reports whether the server has read all that was sent, and waits for more.
func (w *rawClient) starved() bool { return w.got.Load() == w.written && w.reading.Load() }

func (w *rawClient) reply() reply {
	response, err := http.ReadResponse(bufio.NewReader(w.client), nil)
	require.NoError(w.s.t, err)
	defer response.Body.Close()
	return w.s.replyTo(response)
}

const asAdmin = "Authorization: Bearer " + adminKey
