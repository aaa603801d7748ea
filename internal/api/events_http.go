package api

import (
	"context"
	"io"
	"net/http"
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
	ended   func() bool
	control *http.ResponseController
	out     io.Writer
	sse     bool
	buffer  *[]byte
	renewed time.Time
}

func sendOverHTTP(ctx context.Context, w http.ResponseWriter, r *http.Request, reader *stream.Reader) error {
	sink := &httpSink{ended: func() bool { return ctx.Err() != nil }, control: http.NewResponseController(w), out: w,
		sse: strings.Contains(r.Header.Get("Accept"), sseType)}
	header := w.Header()
	header.Set("Content-Type", linesType)
	if sink.sse {
		header.Set("Content-Type", sseType)
	}
	header.Set("Cache-Control", "no-store")
	header.Set("X-Accel-Buffering", "no") // or nginx holds events back
	if r.Method == http.MethodHead {
		return nil
	}
	if acceptsGzip(r) {
		header.Set("Content-Encoding", "gzip")
		// This level keeps nothing between writes, where the others keep a megabyte for each reader.
		zipper, _ := gzip.NewWriterLevel(w, gzip.StatelessCompression) // the level is valid
		defer zipper.Close()
		sink.out = zipper
		// Some clients wait for gzip's header before they report the reply.
		if _, err := zipper.Write(nil); err != nil {
			return clientError{err}
		}
	}
	defer afterFunc(ctx, sink.hurry)()
	if sink.sse {
		// An EventSource that loses the connection before its first event still resumes from here.
		if _, err := io.WriteString(sink.out, "id: "+string(reader.Cursor())+"\n\n"); err != nil {
			return clientError{err}
		}
	}
	if err := sink.control.Flush(); err != nil {
		return clientError{err}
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
		if _ = s.control.SetWriteDeadline(now.Add(replyTimeout)); s.ended() {
			s.hurry()
		}
	}
	_, err := s.out.Write(*s.buffer)
	if err == nil {
		err = s.control.Flush()
	}
	if *s.buffer = (*s.buffer)[:0]; cap(*s.buffer) <= 4*sinkBytes {
		sinkBuffers.Put(s.buffer)
	}
	s.buffer = nil
	return blameClient(err)
}

// hurry bounds a write that is stuck on a reader which has stopped reading.
func (s *httpSink) hurry() { _ = s.control.SetWriteDeadline(time.Now().Add(farewell)) }
