package api

import (
	"context"
	"errors"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/klauspost/compress/gzip"

	"github.com/millrace/millrace/internal/stream"
)

const (
	sinkBytes = 64 << 10
	// farewell is how long a reader that is being ended has to take its last checkpoint.
	farewell = 2 * time.Second
)

// sinkBuffers are held only between an event and the next flush, so an idle reader has none.
var sinkBuffers = sync.Pool{New: func() any { return new(make([]byte, 0, sinkBytes+sinkBytes/4)) }}

// httpSink writes JSON lines or server-sent events, and only ever whole ones.
type httpSink struct {
	ended func() bool
	body  replyBody
	// out is the body, or compresses into it.
	out     io.Writer
	sse     bool
	buffer  *[]byte
	renewed time.Time
}

// newHTTPSink returns a sink that must be stopped before the reply ends.
func newHTTPSink(ctx context.Context, body replyBody, sse bool) (sink *httpSink, stop func()) {
	sink = &httpSink{ended: func() bool { return ctx.Err() != nil }, body: body, out: body, sse: sse}
	return sink, afterFunc(ctx, sink.hurry)
}

// begin sends what has to go before any event.
func (s *httpSink) begin(cursor []byte) (err error) {
	// Some clients wait for gzip's header before they report the reply.
	var start []byte
	if s.sse {
		// An EventSource that loses the connection before its first event still resumes from here.
		start = slices.Concat([]byte("id: "), cursor, []byte("\n\n"))
	}
	if _, err = s.out.Write(start); err == nil {
		err = s.body.Flush()
	}
	return blameClient(err)
}

func setEventHeaders(header http.Header, sse bool) {
	header.Set("Content-Type", linesType)
	if sse {
		header.Set("Content-Type", sseType)
	}
	header.Set("Cache-Control", "no-store")
	header.Set("X-Accel-Buffering", "no") // or nginx holds events back
}

// sendOverHTTP runs a reader and closes it, which may be after the handler has returned.
func (s *Server) sendOverHTTP(w http.ResponseWriter, r *http.Request, name string, reader *stream.Reader, follow bool) {
	sse := strings.Contains(r.Header.Get("Accept"), sseType)
	zipped := acceptsGzip(r)
	setEventHeaders(w.Header(), sse)
	if r.Method == http.MethodHead {
		reader.Close()
		return
	} else if zipped {
		w.Header().Set("Content-Encoding", "gzip")
	}
	start := s.sendLong
	if follow {
		start = s.sendEndless
	}
	start(w, r, func(ctx context.Context, body replyBody) {
		defer reader.Close()
		err := runReader(ctx, reader, body, sse, zipped)
		if errors.Is(err, errEndTime) {
			return
		} else if s.logStreamEnd(ctx, name, err); err != nil && !follow {
			panic(http.ErrAbortHandler) // breaks the connection, so that the reader cannot take a part for the whole
		}
	})
}

func runReader(ctx context.Context, reader *stream.Reader, body replyBody, sse, zipped bool) error {
	sink, stop := newHTTPSink(ctx, body, sse)
	defer stop()
	if zipped {
		// This level keeps nothing between writes, where the others keep a megabyte for each reader.
		zipper, _ := gzip.NewWriterLevel(body, gzip.StatelessCompression) // the level is valid
		defer zipper.Close()
		sink.out = zipper
	}
	if err := sink.begin(reader.Cursor()); err != nil {
		return err
	}
	return reader.Run(ctx, sink)
}

func acceptsGzip(r *http.Request) bool {
	for coding := range strings.SplitSeq(strings.ToLower(r.Header.Get("Accept-Encoding")), ",") {
		if name, weight, weighted := strings.Cut(strings.ReplaceAll(coding, " ", ""), ";q="); name == "gzip" {
			q, _ := strconv.ParseFloat(weight, 64)
			return !weighted || q > 0
		}
	}
	return false
}

func (s *httpSink) Send(cursor []byte, add func([]byte) []byte) error {
	if s.buffer == nil {
		s.buffer = sinkBuffers.Get().(*[]byte)
	}
	if s.sse {
		*s.buffer = append(add(append(append(append(*s.buffer, "id: "...), cursor...), "\ndata: "...)), "\n\n"...)
	} else {
		*s.buffer = append(add(*s.buffer), "\r\n"...)
	}
	if len(*s.buffer) >= sinkBytes {
		return s.Flush()
	}
	return nil
}

func (s *httpSink) Flush() error {
	if s.buffer == nil {
		return nil
	}
	if now := time.Now(); now.Sub(s.renewed) > time.Second {
		s.renewed = now
		_ = s.body.SetWriteDeadline(now.Add(replyTimeout))
		if s.ended() {
			s.hurry()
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
	return blameClient(err)
}

// hurry bounds a write that is stuck on a reader which has stopped reading.
func (s *httpSink) hurry() { _ = s.body.SetWriteDeadline(time.Now().Add(farewell)) }
