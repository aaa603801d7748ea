package client

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"math/rand/v2"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/millrace/millrace/internal/base/retry"
	"github.com/millrace/millrace/post"
)

const (
	// The server sends a checkpoint after ten quiet seconds, so this much silence is a dead connection.
	maxSilence    = 35 * time.Second
	shortestWait  = 250 * time.Millisecond
	longestWait   = 10 * time.Second
	maxEventBytes = 256 << 20
)

// ReadOptions say how to read a stream. The zero value follows all of it, from now on.
type ReadOptions struct {
	// Cursor is an event's, to get what follows it, or "start" for the oldest event kept.
	Cursor string
	// Partition is "I/N", for the I-th of N shares of the posts.
	Partition string
	// NoFollow ends once all that was acknowledged before the last connection has been through.
	NoFollow bool
	// Highlight asks for each post's Highlights.
	Highlight bool
	// Raw sets only each event's Cursor, Type and JSON, which is faster.
	Raw bool
	// OnBreak, if set, is told why the connection is to be made again, and after how long.
	OnBreak func(cause error, wait time.Duration)
}

// Events yields a stream's events, each once and in order. When the connection breaks or goes
// silent, or the server restarts, it connects again and resumes where it was.
//
// The first event is a [Checkpoint] with the cursor at which reading starts; no post sent after
// that is missed. The loop's body may be as slow as it likes, and leaving the loop hangs up.
//
// An error is the last that it yields. That is ctx's, a failure of the very first connection, or a
// [*Problem] that trying again cannot cure, such as "cursor_expired" or "stream_deleted".
func (c Client) Events(ctx context.Context, stream string, o ReadOptions) iter.Seq2[Event, error] {
	return func(yield func(Event, error) bool) {
		r := reader{client: c, path: Path("streams", stream, "events"), query: o.query(), ReadOptions: o, yield: yield}
		if err := r.run(ctx); err != nil {
			yield(Event{}, err)
		}
	}
}

func (o *ReadOptions) query() url.Values {
	query := url.Values{"follow": {strconv.FormatBool(!o.NoFollow)}}
	if o.Highlight {
		query.Set("highlight", "true")
	}
	if o.Partition != "" {
		query.Set("partition", o.Partition)
	}
	return query
}

// reader is one pass over a stream. Its Cursor is that of the last event yielded.
type reader struct {
	ReadOptions
	client  Client
	path    string
	query   url.Values
	yield   func(Event, error) bool
	started bool
	// breaks counts the connections that have failed in a row.
	breaks int
}

var (
	errSilent     = errors.New("the server went silent")
	errUnreadable = errors.New("cannot read an event")
)

func (r *reader) run(ctx context.Context) error {
	for {
		err := r.connect(ctx)
		problem, refused := errors.AsType[*Problem](err)
		r.breaks++
		longest := retry.Backoff{First: shortestWait, Longest: longestWait}.After(r.breaks)
		// The jitter keeps readers that lost the server together from all coming back at once.
		wait := (longest/2 + rand.N(longest/2)).Round(time.Millisecond)
		switch {
		case err == nil:
			return nil
		case ctx.Err() != nil:
			return ctx.Err()
		case refused && problem.RetryAfter > 0:
			wait += problem.RetryAfter
		// A refusal without a code is a proxy's, which may say anything while the server is away.
		case refused && problem.Code != "" && problem.Status < http.StatusInternalServerError,
			errors.Is(err, errUnreadable), !r.started:
			return err
		}
		if r.OnBreak != nil {
			r.OnBreak(err, wait)
		}
		if err := retry.Pause(ctx, wait); err != nil {
			return err
		}
	}
}

// connect reads one connection to its end. It returns nil if no more events are wanted.
func (r *reader) connect(ctx context.Context) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(maxSilence, func() { cancel(errSilent) })
	defer watchdog.Stop()
	r.query.Set("cursor", r.Cursor)
	header := http.Header{"Accept": {"application/x-ndjson"}}
	response, err := r.client.do(ctx, http.MethodGet, r.path+"?"+r.query.Encode(), header, nil)
	if err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	defer response.Body.Close()
	watchdog.Stop()
	start := response.Header.Get("Millrace-Cursor")
	if start == "" {
		return errors.New("the reply is not a Millrace stream")
	}
	r.breaks = 0
	if !r.started {
		r.Cursor = start
		r.started = true
		first := Event{Cursor: start, Type: Checkpoint}
		first.JSON, _ = json.Marshal(first) // two strings always encode
		if !r.yield(first, nil) {
			return nil
		}
	}
	if err := r.yieldEvents(ctx, watched{response.Body, watchdog}); err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	return nil
}

// yieldEvents yields a connection's events, and returns nil if no more are wanted.
func (r *reader) yieldEvents(ctx context.Context, body io.Reader) error {
	lines := bufio.NewScanner(body)
	lines.Buffer(make([]byte, 64<<10), maxEventBytes)
	lines.Split(wholeLines)
	var last post.EventType
	for ctx.Err() == nil && lines.Scan() {
		event, err := decodeEvent(lines.Bytes(), r.Raw)
		if err != nil {
			return fmt.Errorf("%w after the cursor %s: %w", errUnreadable, r.Cursor, err)
		}
		if event.Type == errorEvent {
			problem := &Problem{Code: string(errorEvent), Body: event.JSON}
			_ = json.Unmarshal(event.JSON, problem) // it ends the stream whatever it says
			return problem
		}
		r.Cursor = event.Cursor
		last = event.Type
		if !r.yield(event, nil) {
			return nil
		}
	}
	switch err := cmp.Or(ctx.Err(), lines.Err()); {
	case errors.Is(err, bufio.ErrTooLong):
		return fmt.Errorf("%w of over %d MiB", errUnreadable, maxEventBytes>>20)
	case err != nil:
		return fmt.Errorf("the connection broke: %w", err)
	case r.NoFollow && last == Checkpoint: // a complete reply ends with one
		return nil
	}
	return errors.New("the server ended the connection")
}

// wholeLines is bufio.ScanLines, but refuses a last line that a broken connection has cut short.
func wholeLines(data []byte, atEOF bool) (advance int, line []byte, err error) {
	if atEOF && len(data) > 0 && !bytes.Contains(data, []byte("\n")) {
		return 0, nil, io.ErrUnexpectedEOF
	}
	return bufio.ScanLines(data, false)
}

// watched runs a watchdog only while a read waits, so that neither a slow caller nor a long event sets it off.
type watched struct {
	body     io.Reader
	watchdog *time.Timer
}

func (w watched) Read(p []byte) (int, error) {
	w.watchdog.Reset(maxSilence)
	defer w.watchdog.Stop()
	return w.body.Read(p)
}
