package middleware

import (
	"bufio"
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httputil"
	"sync"
	"time"

	"github.com/millrace/millrace/internal/base/panics"
)

const (
	// ReplyTimeout bounds how long a client may take to receive a reply, or one write of a stream.
	ReplyTimeout = 5 * time.Minute
	// CloseTimeout is how long a reader that is being ended has to take its last checkpoint.
	CloseTimeout = 2 * time.Second
)

// ReplyBody takes the body of a long reply, after its headers have been sent.
type ReplyBody interface {
	io.Writer
	Flush() error
	SetWriteDeadline(time.Time) error
}

type handlerBody struct {
	io.Writer
	*http.ResponseController
}

// SendLong sends w's headers, and has send write the body before the handler returns. The context that send gets
// ends as one from Begin does.
func (s *Sessions) SendLong(w http.ResponseWriter, r *http.Request, send func(context.Context, ReplyBody)) {
	ctx, end := s.Begin(r.Context())
	defer end()
	send(ctx, handlerBody{w, http.NewResponseController(w)})
}

// SendLongLived is SendLong for a reply that lasts as long as its client stays. On HTTP/1.1, send outlives the handler:
// net/http would hold buffers, the request and a deep stack for each idle reader, several times what the reader
// itself needs.
func (s *Sessions) SendLongLived(w http.ResponseWriter, r *http.Request, send func(context.Context, ReplyBody)) {
	if r.Proto != "HTTP/1.1" {
		s.SendLong(w, r, send)
		return
	}
	s.detached.Add(1) // while http.Server.Shutdown still waits for this request
	w.Header().Set("Connection", "close")
	w.WriteHeader(http.StatusOK)
	control := http.NewResponseController(w)
	_ = control.Flush() // if the client has gone, send finds out
	conn, _, err := control.Hijack()
	if err != nil {
		s.detached.Done()
		s.SendLong(w, r, send)
		return
	}
	release := holdSlot(r.Context())
	connected, hungUp := context.WithCancel(withKey(context.Background(), KeyOf(r.Context())))
	go func() {
		// The client has nothing more to say, so this returns when either side closes.
		if _, err := conn.Read(make([]byte, 1)); err != nil {
			hungUp()
		}
	}()
	go func() { //nolint:contextcheck // it must not hold on to the request's
		defer s.detached.Done()
		defer release()
		defer hungUp()
		ctx, end := s.Begin(connected)
		defer end()
		body := &chunkedBody{Conn: conn}
		defer body.end()
		crash := panics.Catch(func() error {
			send(ctx, body)
			return nil
		})
		if crash != nil {
			s.logger.ErrorContext(ctx, "a reader was disconnected", "error", crash)
			body.abort(crash)
		}
	}()
}

var chunkBuffers = sync.Pool{New: func() any { return bufio.NewWriterSize(nil, 16<<10) }}

// chunkedBody continues a chunked reply on a hijacked connection. It has a buffer only between a write and the next flush.
type chunkedBody struct {
	net.Conn
	buffer *bufio.Writer
	// broken is set once a chunk may have been cut short.
	broken error
}

func (b *chunkedBody) Write(p []byte) (n int, err error) {
	if b.broken != nil {
		return 0, b.broken
	}
	if b.buffer == nil {
		b.buffer = chunkBuffers.Get().(*bufio.Writer)
		b.buffer.Reset(b.Conn)
	}
	n, b.broken = httputil.NewChunkedWriter(b.buffer).Write(p)
	return n, b.broken
}

func (b *chunkedBody) Flush() error {
	if b.buffer != nil {
		b.broken = b.buffer.Flush()
		b.buffer.Reset(nil)
		chunkBuffers.Put(b.buffer)
		b.buffer = nil
	}
	return b.broken
}

// abort keeps end from sending anything more, so that the client sees a reply that was broken off.
func (b *chunkedBody) abort(cause error) {
	b.buffer = nil
	b.broken = cause
}

// end sends the last chunk, if the client takes it soon, and closes the connection.
func (b *chunkedBody) end() {
	_ = b.SetWriteDeadline(time.Now().Add(CloseTimeout))
	if b.Flush() == nil {
		_, _ = io.WriteString(b.Conn, "0\r\n\r\n")
	}
	_ = b.Close()
}
