// Package sink sends events to a connected reader: as JSON lines, as server-sent events, or over a WebSocket.
package sink

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/klauspost/compress/gzip"

	"github.com/millrace/millrace/internal/api/middleware"
	"github.com/millrace/millrace/internal/stream/delivery"
)

// The media types of events.
const (
	LinesType = "application/x-ndjson"
	SSEType   = "text/event-stream"
)

const sinkBytes = 64 << 10

// Reader is a source of events, such as a [delivery.Reader].
type Reader interface {
	// Cursor returns the place from which it starts.
	Cursor() []byte
	Run(ctx context.Context, sink delivery.Sink) error
	Close()
}

// Sender connects readers to their requests.
type Sender struct {
	Sessions *middleware.Sessions
	Logger   *slog.Logger
}

// sinkBuffers are held only between an event and the next flush, so an idle reader has none.
var sinkBuffers = sync.Pool{New: func() any { return new(make([]byte, 0, sinkBytes+sinkBytes/4)) }}

// HTTP writes JSON lines or server-sent events, and only ever whole ones.
type HTTP struct {
	ended func() bool
	body  middleware.ReplyBody
	// out is the body, or compresses into it.
	out     io.Writer
	sse     bool
	buffer  *[]byte
	renewed time.Time
}

// NewHTTP returns a sink that must be stopped before the reply ends.
func NewHTTP(ctx context.Context, body middleware.ReplyBody, sse bool) (sink *HTTP, stop func()) {
	sink = &HTTP{ended: func() bool { return ctx.Err() != nil }, body: body, out: body, sse: sse}
	return sink, middleware.AfterFunc(ctx, sink.shortenDeadline)
}

// Begin sends what has to go before any event.
func (s *HTTP) Begin(cursor []byte) (err error) {
	// Some clients wait for gzip's header before they report the reply.
	var start []byte
	if s.sse {
		// An EventSource that loses the connection before its first event still resumes from here.
		start = slices.Concat([]byte("id: "), cursor, []byte("\n\n"))
	}
	if _, err = s.out.Write(start); err == nil {
		err = s.body.Flush()
	}
	return BlameClient(err)
}

// SetHeaders sets the headers of a reply that carries events.
func SetHeaders(header http.Header, sse bool) {
	header.Set("Content-Type", LinesType)
	if sse {
		header.Set("Content-Type", SSEType)
	}
	header.Set("Cache-Control", "no-store")
	header.Set("X-Accel-Buffering", "no") // or nginx holds events back
}

// OverHTTP runs a reader and closes it, which may be after the handler has returned.
func (s Sender) OverHTTP(w http.ResponseWriter, r *http.Request, name string, reader Reader, follow bool) {
	sse := strings.Contains(r.Header.Get("Accept"), SSEType)
	zipped := acceptsGzip(r)
	SetHeaders(w.Header(), sse)
	if r.Method == http.MethodHead {
		reader.Close()
		return
	}
	if zipped {
		w.Header().Set("Content-Encoding", "gzip")
	}
	start := s.Sessions.SendLong
	if follow {
		start = s.Sessions.SendLongLived
	}
	start(w, r, func(ctx context.Context, body middleware.ReplyBody) {
		defer reader.Close()
		err := runReader(ctx, reader, body, sse, zipped)
		if errors.Is(err, ErrEnd) {
			return
		}
		s.logEnd(ctx, name, err)
		if err != nil && !follow {
			panic(http.ErrAbortHandler) // breaks the connection, so that the reader cannot take a part for the whole
		}
	})
}

func runReader(ctx context.Context, reader Reader, body middleware.ReplyBody, sse, zipped bool) error {
	sink, stop := NewHTTP(ctx, body, sse)
	defer stop()
	if zipped {
		// This level keeps nothing between writes, where the others keep a megabyte for each reader.
		zipper, _ := gzip.NewWriterLevel(body, gzip.StatelessCompression) // the level is valid
		defer zipper.Close()
		sink.out = zipper
	}
	if err := sink.Begin(reader.Cursor()); err != nil {
		return err
	}
	return reader.Run(ctx, sink)
}

func acceptsGzip(r *http.Request) bool {
	for coding := range strings.SplitSeq(strings.ToLower(r.Header.Get("Accept-Encoding")), ",") {
		name, weight, weighted := strings.Cut(strings.ReplaceAll(coding, " ", ""), ";q=")
		if name == "gzip" {
			q, _ := strconv.ParseFloat(weight, 64)
			return !weighted || q > 0
		}
	}
	return false
}

// Send buffers one event, which add appends.
func (s *HTTP) Send(cursor []byte, add func([]byte) []byte) error {
	if s.buffer == nil {
		s.buffer = sinkBuffers.Get().(*[]byte)
	}
	if s.sse {
		event := append(*s.buffer, "id: "...)
		event = append(event, cursor...)
		event = append(event, "\ndata: "...)
		*s.buffer = append(add(event), "\n\n"...)
	} else {
		*s.buffer = append(add(*s.buffer), "\r\n"...)
	}
	if len(*s.buffer) >= sinkBytes {
		return s.Flush()
	}
	return nil
}

// Flush writes what has been buffered.
func (s *HTTP) Flush() error {
	if s.buffer == nil {
		return nil
	}
	if now := time.Now(); now.Sub(s.renewed) > time.Second {
		s.renewed = now
		_ = s.body.SetWriteDeadline(now.Add(middleware.ReplyTimeout))
		if s.ended() {
			s.shortenDeadline()
		}
	}
	_, err := s.out.Write(*s.buffer)
	if err == nil {
		err = s.body.Flush()
	}
	*s.buffer = (*s.buffer)[:0]
	if cap(*s.buffer) <= 4*sinkBytes {
		sinkBuffers.Put(s.buffer)
	}
	s.buffer = nil
	return BlameClient(err)
}

// shortenDeadline bounds a write that is stuck on a reader which has stopped reading.
func (s *HTTP) shortenDeadline() {
	_ = s.body.SetWriteDeadline(time.Now().Add(middleware.CloseTimeout))
}
