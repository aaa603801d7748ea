package eventlog

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/millrace/millrace/internal/base/durable"
	"github.com/millrace/millrace/internal/base/notify"
	"github.com/millrace/millrace/internal/base/retry"
)

// Embedded is a NATS server inside this process. It has no socket.
//
// After one failed write, such as on a full disk, JetStream takes no more until its server is restarted. So Embedded
// restarts it once the disk has room, under the same connection. To a journal that is an append whose answer was lost.
type Embedded struct {
	Broker

	dir         string
	syncAlways  bool
	logger      *slog.Logger
	writeFailed notify.Notifier
	stop        context.CancelFunc
	watching    sync.WaitGroup

	// mu is held for all of a restart, which makes the client wait for it.
	mu     sync.Mutex
	server *server.Server
	pipe   net.Conn
}

// StartEmbedded starts a server that keeps its data in dir, and syncs every write before acknowledging it.
func StartEmbedded(dir string, logger *slog.Logger) (*Embedded, error) {
	return start(dir, true, logger)
}

// StartUnsynced is StartEmbedded for a bulk load, whose caller syncs dir after Close. It is never restarted.
func StartUnsynced(dir string, logger *slog.Logger) (*Embedded, error) {
	return start(dir, false, logger)
}

func start(dir string, syncAlways bool, logger *slog.Logger) (*Embedded, error) {
	ctx, stop := context.WithCancel(context.Background())
	e := &Embedded{
		dir:         dir,
		syncAlways:  syncAlways,
		logger:      logger.With("part", "nats"),
		writeFailed: notify.NewNotifier(),
		stop:        stop,
	}
	if err := e.connect(); err != nil {
		e.Close()
		return nil, fmt.Errorf("starting NATS in %s: %w", dir, err)
	}
	if syncAlways {
		e.watching.Go(func() { e.watch(ctx) })
	}
	return e, nil
}

// connect starts the server for the first time, and connects to it.
func (e *Embedded) connect() error {
	if err := durable.MakeFolder(e.dir); err != nil {
		return err
	}
	if err := e.startServer(); err != nil {
		return err
	}
	if e.syncAlways {
		e.folders = newStreamFolders(e.dir)
		if err := e.folders.syncRoot(); err != nil {
			return err
		}
	}
	conn, err := nats.Connect("", nats.InProcessServer(e), nats.MaxReconnects(-1), nats.ReconnectWait(10*time.Millisecond))
	if err != nil {
		return err
	}
	e.JetStream, err = jetstream.New(conn)
	return err
}

func (e *Embedded) startServer() error {
	reindexJournals(e.dir, e.logger)
	return e.startNATS()
}

func (e *Embedded) startNATS() (err error) {
	e.server, err = server.NewServer(&server.Options{
		ServerName: "millrace",
		DontListen: true,
		NoSigs:     true,
		JetStream:  true,
		StoreDir:   e.dir,
		SyncAlways: e.syncAlways,
		// Retention and the disk guard bound the log. The default here would be a share of today's free space.
		JetStreamMaxStore: 1 << 60,
	})
	if err != nil {
		return err
	}
	natsLog := &natsLogger{Logger: e.logger, writeFailed: e.writeFailed}
	e.server.SetLoggerV2(natsLog, false, false, false)
	e.server.Start()
	if fatal := natsLog.fatal.Load(); fatal != nil {
		err = errors.New(*fatal)
	} else if !e.server.ReadyForConnections(time.Minute) {
		err = errors.New("not ready after a minute")
	}
	if err != nil {
		e.stopServer()
	}
	return err
}

func (e *Embedded) stopServer() {
	if e.pipe != nil {
		_ = e.pipe.Close() // first, so that requests wait rather than meet a server that is half down
	}
	if e.server != nil {
		e.server.Shutdown()
		e.server.WaitForShutdown()
	}
	e.server = nil
	e.pipe = nil
}

// InProcessConn is how the client connects, and connects again.
func (e *Embedded) InProcessConn() (_ net.Conn, err error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.server == nil {
		return nil, errors.New("NATS is not running")
	}
	e.pipe, err = e.server.InProcessConn()
	return e.pipe, err
}

func (e *Embedded) watch(ctx context.Context) {
	for {
		select {
		case <-e.writeFailed:
		case <-ctx.Done():
			return
		}
		for retry.Pause(ctx, time.Second) == nil {
			if hasRoom(e.dir) && e.restart() {
				break
			}
		}
	}
}

func (e *Embedded) restart() bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.stopServer()
	select {
	case <-e.writeFailed: // from the server that has been stopped
	default:
	}
	err := dropDoubtfulIndexes(e.dir)
	if err == nil {
		err = e.startServer()
	}
	if err != nil {
		e.logger.Error("cannot open the log again; trying again", "error", err)
		return false
	}
	e.folders.distrust()
	e.logger.Info("the log has been opened again after a failed write")
	return true
}

// hasRoom reports whether a whole block can be written. Free space would not show a quota.
func hasRoom(dir string) bool {
	f, err := os.OpenFile(filepath.Join(dir, "trial"), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, durable.FileMode)
	if err != nil {
		return false
	}
	_, err = f.Write(make([]byte, blockBytes))
	return errors.Join(err, f.Sync(), f.Close(), os.Remove(f.Name())) == nil
}

// Close stops the server and waits for it.
func (e *Embedded) Close() {
	e.stop()
	e.watching.Wait()
	if e.JetStream != nil {
		e.JetStream.Conn().Close()
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	e.stopServer()
}

// natsLogger passes on what an operator should see. It is also the only way to hear of a failed write.
type natsLogger struct {
	*slog.Logger
	fatal       atomic.Pointer[string]
	writeFailed notify.Notifier
}

func (l *natsLogger) Noticef(format string, v ...any) { l.Debug(fmt.Sprintf(format, v...)) }
func (l *natsLogger) Debugf(string, ...any)           {}
func (l *natsLogger) Tracef(string, ...any)           {}

func (l *natsLogger) Warnf(format string, v ...any) {
	// After any crash, each journal says twice that it is making its index again.
	message := fmt.Sprintf(format, v...)
	if strings.Contains(strings.ToLower(message), "stream state") {
		l.Debug(message)
	} else {
		l.Warn(message)
	}
}

func (l *natsLogger) Errorf(format string, v ...any) {
	message := fmt.Sprintf(format, v...)
	l.Error(message)
	// After a fault of the device, what reads back may be in the cache alone. That is for a person to look at.
	if strings.Contains(strings.ToLower(message), "critical write error") &&
		!strings.Contains(message, "input/output error") {
		l.writeFailed.Notify()
	}
}

func (l *natsLogger) Fatalf(format string, v ...any) {
	l.fatal.Store(new(fmt.Sprintf(format, v...)))
	l.Errorf(format, v...)
}
