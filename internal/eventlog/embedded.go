package eventlog

import (
	"errors"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// Embedded is a NATS server inside this process. It has no socket.
type Embedded struct {
	JetStream jetstream.JetStream
	server    *server.Server
}

// StartEmbedded starts a server that keeps its data in dir, and syncs every write before acknowledging it.
func StartEmbedded(dir string, logger *slog.Logger) (*Embedded, error) {
	return start(dir, true, logger)
}

// StartUnsynced is StartEmbedded for a bulk load, whose caller syncs dir after Close.
func StartUnsynced(dir string, logger *slog.Logger) (*Embedded, error) {
	return start(dir, false, logger)
}

func start(dir string, syncAlways bool, logger *slog.Logger) (*Embedded, error) {
	s, err := server.NewServer(&server.Options{
		ServerName: "millrace",
		DontListen: true,
		NoSigs:     true,
		JetStream:  true,
		StoreDir:   dir,
		SyncAlways: syncAlways,
		// Retention and the disk guard bound the log. The default here would be a share of today's free space.
		JetStreamMaxStore: 1 << 60,
	})
	if err != nil {
		return nil, fmt.Errorf("configuring NATS: %w", err)
	}
	relay := &natsLogger{Logger: logger.With("part", "nats")}
	s.SetLoggerV2(relay, false, false, false)
	s.Start()
	e := &Embedded{server: s}
	if fatal := relay.fatal.Load(); fatal != nil {
		err = errors.New(*fatal)
	} else if !s.ReadyForConnections(time.Minute) {
		err = errors.New("not ready after a minute")
	} else if conn, connErr := nats.Connect("", nats.InProcessServer(s)); connErr != nil {
		err = connErr
	} else {
		e.JetStream, err = jetstream.New(conn)
	}
	if err != nil {
		e.Close()
		return nil, fmt.Errorf("starting NATS in %s: %w", dir, err)
	}
	return e, nil
}

// Close stops the server and waits for it.
func (e *Embedded) Close() {
	if e.JetStream != nil {
		e.JetStream.Conn().Close()
	}
	e.server.Shutdown()
	e.server.WaitForShutdown()
}

// natsLogger passes on what an operator should see.
type natsLogger struct {
	*slog.Logger
	fatal atomic.Pointer[string]
}

func (l *natsLogger) Noticef(format string, v ...any) { l.Debug(fmt.Sprintf(format, v...)) }
func (l *natsLogger) Warnf(format string, v ...any)   { l.Warn(fmt.Sprintf(format, v...)) }
func (l *natsLogger) Errorf(format string, v ...any)  { l.Error(fmt.Sprintf(format, v...)) }
func (l *natsLogger) Debugf(string, ...any)           {}
func (l *natsLogger) Tracef(string, ...any)           {}

func (l *natsLogger) Fatalf(format string, v ...any) {
	l.fatal.Store(new(fmt.Sprintf(format, v...)))
	l.Errorf(format, v...)
}
