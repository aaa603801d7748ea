package api

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/coder/websocket"

	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/stream"
)

// socketSink sends each event as one text message.
type socketSink struct {
	write  func(message []byte) error
	buffer []byte
}

func (s *Server) sendOverSocket(ctx context.Context, w http.ResponseWriter, r *http.Request, reader *stream.Reader) error {
	s.sockets.Add(1)
	defer s.sockets.Done()
	conn, err := websocket.Accept(w, r, nil)
	if err != nil {
		return clientError{err} // Accept has replied
	}
	// The connection outlasts ctx by a moment, for the last checkpoint and the closing handshake.
	connected, hangUp := context.WithCancel(context.WithoutCancel(ctx))
	defer hangUp()
	ctx, end := context.WithCancel(ctx)
	defer end()
	context.AfterFunc(ctx, func() { time.AfterFunc(farewell, hangUp) })
	context.AfterFunc(conn.CloseRead(connected), end)

	control := http.NewResponseController(w)
	err = reader.Run(ctx, &socketSink{write: func(message []byte) error {
		_ = control.SetWriteDeadline(time.Now().Add(replyTimeout))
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
	return blameClient(s.write(s.buffer))
}

func (s *socketSink) Flush() error {
	if cap(s.buffer) > 4<<10 {
		s.buffer = nil
	}
	return nil
}
