package source

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"sync"
	"time"

	"github.com/coder/websocket"

	"github.com/millrace/millrace/internal/base/outbound"
	"github.com/millrace/millrace/internal/base/retry"
	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/internal/codec/recordio"
)

// readSocket is readBody for a WebSocket.
func (c *connector) readSocket(ctx context.Context, client *http.Client, u *url.URL, catchUp func() error) error {
	options := &websocket.DialOptions{HTTPClient: client, HTTPHeader: c.settings.header()}
	socket, response, err := websocket.Dial(ctx, u.String(), options) //nolint:bodyclose // the library does
	if err != nil && response != nil && response.StatusCode >= http.StatusMultipleChoices {
		return c.statusErrorOf(response)
	}
	if err != nil {
		return err
	}
	defer socket.CloseNow() //nolint:errcheck // nothing is left to lose
	// readMessage applies the limit. The library would hang up, and the next connection would get the same message.
	socket.SetReadLimit(-1)
	c.connected()
	if err := catchUp(); err != nil {
		return err
	}
	// A stuck Jetstream goes on pinging, so only events show that one works, unless it has none to send for long.
	quiet := c.settings.Kind == Bluesky && isQuiet(u)
	needsEvents := c.settings.Kind == Bluesky && !quiet
	if quiet {
		pinging, stop := context.WithCancel(ctx)
		var pinger sync.WaitGroup
		pinger.Go(func() { keepPinging(pinging, socket, c.settings.silence()) })
		defer pinger.Wait()
		defer stop()
	}
	var buffer bytes.Buffer
	return c.readLoop(ctx, func() (message, error) {
		reading := ctx
		cancel := context.CancelFunc(func() {})
		if needsEvents {
			reading, cancel = context.WithTimeout(ctx, c.settings.silence())
		}
		defer cancel()
		record, err := readMessage(reading, socket, &buffer)
		if err != nil && reading.Err() != nil {
			err = fmt.Errorf("%w for %v", outbound.ErrSilent, c.settings.silence())
		}
		return message{Record: record}, err
	}, func() { _ = socket.CloseNow() })
}

// keepPinging draws pongs from a server that is alive, so that the connection is never silent for that long.
func keepPinging(ctx context.Context, socket *websocket.Conn, silence time.Duration) {
	for retry.Pause(ctx, silence/3) == nil {
		awaiting, cancel := context.WithTimeout(ctx, silence)
		_ = socket.Ping(awaiting) // the reader notices a server that does not answer
		cancel()
	}
}

func readMessage(ctx context.Context, socket *websocket.Conn, buffer *bytes.Buffer) (recordio.Record, error) {
	_, body, err := socket.Reader(ctx)
	if err != nil {
		return recordio.Record{}, err
	}
	buffer.Reset()
	_, err = buffer.ReadFrom(io.LimitReader(body, input.MaxLineBytes+1))
	if buffer.Len() <= input.MaxLineBytes {
		return recordio.Record{Data: bytes.TrimSpace(buffer.Bytes())}, err
	}
	_, err = io.Copy(io.Discard, body)
	return recordio.Record{Err: &input.LimitError{What: "the message", Limit: "4 MiB"}}, err
}
