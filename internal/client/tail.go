package client

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/millrace/millrace/internal/format"
)

// The server sends a checkpoint after ten quiet seconds, so this much silence is a dead connection.
const silence = 35 * time.Second

// Tail reads a stream, and resumes by itself when the connection breaks.
type Tail struct {
	Stream, Cursor, Partition string
	Follow                    bool
	// Handle gets each event as a line without its ending. more is whether another is already at hand.
	Handle func(kind string, line []byte, more bool) error
	// Lost is told each time that the connection is to be made again.
	Lost func(cause error, wait time.Duration)
}

// handlerError keeps the caller's failure from being taken for the connection's.
type handlerError struct{ error }

// Run returns at the stream's end, when ctx ends, or on a refusal that trying again cannot cure.
func (t *Tail) Run(ctx context.Context, c Client) error {
	const shortest, longest = 250 * time.Millisecond, 10 * time.Second
	for wait, everConnected := shortest, false; ; wait = min(2*wait, longest) {
		connected, err := t.connect(ctx, c)
		if connected {
			wait, everConnected = shortest, true
		}
		problem, refused := errors.AsType[*Problem](err)
		if failure, ok := errors.AsType[handlerError](err); ok {
			return failure.error
		}
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case err == nil && !t.Follow:
			return nil
		case err == nil:
			err = errors.New("the server ended the connection")
		case refused && problem.RetryAfter == 0 && problem.Status < http.StatusInternalServerError, !everConnected:
			return err
		}
		t.Lost(err, wait)
		select {
		case <-time.After(wait):
		case <-ctx.Done():
		}
	}
}

func (t *Tail) connect(ctx context.Context, c Client) (connected bool, err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	watchdog := time.AfterFunc(silence, cancel)
	defer watchdog.Stop()
	query := url.Values{"cursor": {t.Cursor}, "follow": {strconv.FormatBool(t.Follow)}}
	if t.Partition != "" {
		query.Set("partition", t.Partition)
	}
	response, err := c.Do(ctx, http.MethodGet, Path("streams", t.Stream, "events")+"?"+query.Encode(), nil)
	if err != nil {
		return false, err
	}
	defer response.Body.Close()
	t.Cursor = response.Header.Get("Millrace-Cursor")

	for lines := bufio.NewReaderSize(response.Body, 256<<10); ; {
		watchdog.Reset(silence)
		line, err := lines.ReadBytes('\n')
		watchdog.Stop() // the handler may be as slow as it likes
		if errors.Is(err, io.EOF) && len(line) == 0 {
			return true, nil
		} else if err != nil {
			return true, err
		}
		cursor, kind, err := format.EventHead(line)
		if err != nil {
			return true, handlerError{fmt.Errorf("reading an event: %w", err)}
		}
		if kind == format.ErrorEvent {
			problem := &Problem{Status: http.StatusGone}
			_ = json.Unmarshal(line, problem) // it ends the stream whatever it says
			return true, problem
		}
		if err := t.Handle(kind, bytes.TrimRight(line, "\r\n"), lines.Buffered() > 0); err != nil {
			return true, handlerError{err}
		}
		t.Cursor = cursor
	}
}
