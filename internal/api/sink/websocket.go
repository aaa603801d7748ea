package sink

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/coder/websocket"

	"github.com/millrace/millrace/internal/api/middleware"
	"github.com/millrace/millrace/internal/base/fault"
)

// socketSink sends each event as one text message.
type socketSink struct {
	write  func(message []byte) error
	buffer []byte
}

// OverWebSocket upgrades the request, runs a reader and closes it.
func (s Sender) OverWebSocket(
	ctx context.Context, w http.ResponseWriter, r *http.Request, name string, reader Reader,
) {
	defer reader.Close()
	defer s.Sessions.Hold()()
	s.logEnd(ctx, name, runWebSocket(ctx, w, r, reader))
}

func runWebSocket(ctx context.Context, w http.ResponseWriter, r *http.Request, reader Reader) error {
	// A page of any origin may use a user's token, which no browser sends by itself.
	anyOrigin := middleware.KeyOf(ctx).User != ""
	conn, err := websocket.Accept(w, r, &websocket.AcceptOptions{InsecureSkipVerify: anyOrigin})
	if err != nil {
		return ClientError{err} // Accept has replied
	}
	// The connection outlasts ctx by a moment, for the last checkpoint and the closing handshake.
	connected, hangUp := context.WithCancel(context.WithoutCancel(ctx))
	defer hangUp()
	ctx, end := context.WithCancel(ctx)
	defer end()
	context.AfterFunc(ctx, func() { time.AfterFunc(middleware.CloseTimeout, hangUp) })
	context.AfterFunc(conn.CloseRead(connected), end)

	control := http.NewResponseController(w)
	err = reader.Run(ctx, &socketSink{write: func(message []byte) error {
		_ = control.SetWriteDeadline(time.Now().Add(middleware.ReplyTimeout))
		return conn.Write(connected, websocket.MessageText, message)
	}})
	status := websocket.StatusInternalError
	reason := ""
	switch refusal, refused := errors.AsType[*fault.Error](err); {
	case err == nil:
		status = websocket.StatusNormalClosure
	case refused && refusal.Kind == fault.Unavailable:
		status = websocket.StatusGoingAway
		reason = refusal.Code
	case refused:
		status = websocket.StatusPolicyViolation
		reason = refusal.Code
	}
	_ = conn.Close(status, reason) // the reader may have gone first
	return err
}

func (s *socketSink) Send(_ []byte, add func([]byte) []byte) error {
	s.buffer = add(s.buffer[:0])
	err := s.write(s.buffer)
	if cap(s.buffer) > sinkBytes {
		s.buffer = nil // a reader that is behind may not be flushed for a long time
	}
	return BlameClient(err)
}

func (s *socketSink) Flush() error {
	if cap(s.buffer) > 4<<10 {
		s.buffer = nil
	}
	return nil
}
