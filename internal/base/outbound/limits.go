package outbound

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"
)

// Limits bound a request. A zero field is no limit, but one of Time and Silence must be set.
type Limits struct {
	// Time is for the whole exchange, up to the body's last byte.
	Time time.Duration
	// Silence is the longest wait for the headers, and then in any one read. It is what bounds a stream or a WebSocket.
	Silence time.Duration
	// Bytes is for the body after decompression. Reading past it gives ErrTooLarge.
	Bytes int64
}

// The errors of a request that went past its Limits. Past Time, the error is a context.DeadlineExceeded.
var (
	ErrTooLarge = errors.New("the response is over the size limit")
	ErrSilent   = errors.New("the server went silent")
)

// limited is the shared transport under some limits.
type limited struct {
	client *Client
	Limits
}

func (l *limited) RoundTrip(request *http.Request) (*http.Response, error) {
	// An empty host would be dialled as this machine.
	if request.URL.Hostname() == "" || l.Time == 0 && l.Silence == 0 {
		if request.Body != nil {
			_ = request.Body.Close() // as a RoundTripper must
		}
		return nil, errors.New("a request needs a host and a time limit")
	}
	ctx, w := l.watch(request.Context())
	request = request.Clone(ctx)
	// The transport then asks for gzip itself and unpacks it, so that the limit counts what comes out.
	request.Header.Del("Accept-Encoding")
	if request.Header.Get("User-Agent") == "" {
		request.Header.Set("User-Agent", l.client.userAgent)
	}
	var response *http.Response
	err := w.wait(func() (err error) {
		response, err = l.client.transport.RoundTrip(request) //nolint:bodyclose // the caller closes it
		return err
	})
	if err != nil {
		w.stop()
		return nil, err
	}
	conn, upgraded := response.Body.(io.ReadWriteCloser)
	if !upgraded {
		response.Body = &body{raw: response.Body, watch: w}
		return response, nil
	}
	// The transport has let go of this connection, and the caller's context was for the handshake alone.
	w.stop()
	ctx, w = l.watch(context.WithoutCancel(ctx))
	context.AfterFunc(ctx, func() { _ = conn.Close() })
	response.Body = struct {
		io.ReadCloser
		io.Writer
	}{&body{raw: conn, watch: w}, conn}
	return response, nil
}

// watch cancels a context when a limit of time is passed.
type watch struct {
	Limits
	stop    func()
	cause   func() error
	silence *time.Timer
}

func (l Limits) watch(ctx context.Context) (context.Context, *watch) {
	stopDeadline := func() {}
	if l.Time > 0 {
		ctx, stopDeadline = context.WithTimeout(ctx, l.Time)
	}
	ctx, cancel := context.WithCancelCause(ctx)
	w := &watch{
		Limits: l,
		stop: func() {
			cancel(nil)
			stopDeadline()
		},
		cause: func() error { return context.Cause(ctx) },
	}
	if l.Silence > 0 {
		w.silence = time.AfterFunc(l.Silence, func() { cancel(fmt.Errorf("%w for %v", ErrSilent, l.Silence)) })
		w.silence.Stop()
	}
	return ctx, w
}

// wait counts silence only while it runs, so that a reader who is held up does not blame the server.
func (w *watch) wait(forServer func() error) error {
	if w.silence != nil {
		w.silence.Reset(w.Silence)
		defer w.silence.Stop()
	}
	err := forServer()
	if err != nil && !errors.Is(err, io.EOF) && w.cause() != nil {
		return w.cause()
	}
	return err
}

type body struct {
	raw   io.ReadCloser
	watch *watch
	read  int64
}

func (b *body) Read(p []byte) (n int, err error) {
	limit := b.watch.Bytes
	if limit > 0 && b.read > limit {
		return 0, ErrTooLarge
	}
	err = b.watch.wait(func() (err error) {
		n, err = b.raw.Read(p)
		return err
	})
	b.read += int64(n)
	if limit > 0 && b.read > limit {
		return n - int(b.read-limit), ErrTooLarge
	}
	return n, err
}

func (b *body) Close() error {
	defer b.watch.stop()
	return b.raw.Close()
}
