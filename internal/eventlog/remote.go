package eventlog

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/millrace/millrace/internal/base/retry"
)

// Broker is the NATS JetStream in which journals are kept.
type Broker struct {
	jetstream.JetStream
	// Replicas is how many servers hold each new one. Zero means one.
	Replicas int
	// folders is nil unless the server is embedded, and syncs each write.
	folders *streamFolders
}

// Remote says how to reach NATS servers outside the process. Creds, CA, Cert and Key are files.
type Remote struct {
	URLs                 []string
	Creds, CA, Cert, Key string
	Replicas             int
}

// Connect returns once one of the servers has answered. The connection then reconnects whenever it is lost.
func Connect(ctx context.Context, r Remote, name string, logger *slog.Logger) (Broker, error) {
	logger = logger.With("part", "nats")
	options := []nats.Option{
		nats.Name(name), nats.NoEcho(), nats.MaxReconnects(-1), nats.ReconnectWait(retryPause), nats.IgnoreAuthErrorAbort(),
		// A server that hangs must be left before others take the node for dead.
		nats.PingInterval(time.Second), nats.MaxPingsOutstanding(2), nats.FlusherTimeout(answerTimeout),
		// A message buffered while disconnected would be out of date by the time that it was sent.
		nats.ReconnectBufSize(-1),
		nats.DisconnectErrHandler(func(_ *nats.Conn, err error) {
			if err != nil {
				logger.Warn("lost the connection; trying again", "error", err)
			}
		}),
		nats.ReconnectHandler(func(c *nats.Conn) { logger.Info("connected again", "server", c.ConnectedAddr()) }),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) {
			logger.Warn("messages were lost", "error", err)
		}),
	}
	if r.Creds != "" {
		options = append(options, nats.UserCredentials(r.Creds))
	}
	if r.CA != "" {
		options = append(options, nats.RootCAs(r.CA))
	}
	if r.Cert != "" || r.Key != "" {
		options = append(options, nats.ClientCert(r.Cert, r.Key))
	}
	conn, err := nats.Connect(strings.Join(r.URLs, ","), options...)
	if _, unreadable := errors.AsType[*url.Error](err); unreadable {
		err = errors.New("a URL cannot be read; percent-encode any password in it") // its own text would show that password
	}
	if err != nil {
		return Broker{}, fmt.Errorf("connecting to NATS: %w", err)
	}
	js, err := jetstream.New(conn)
	if err == nil && conn.MaxPayload() < 1<<20 {
		err = errors.New("its max_payload must be at least 1MB")
	}
	if err == nil {
		err = RetryRequest(ctx, func(ctx context.Context) error {
			_, err := js.AccountInfo(ctx)
			return err
		})
	}
	if err != nil {
		conn.Close()
		return Broker{}, fmt.Errorf("using NATS JetStream: %w", err)
	}
	return Broker{JetStream: js, Replicas: r.Replicas}, nil
}

const (
	// answerTimeout is how long one request to NATS may take before it is made again. One that went to a dead server
	// gets no answer.
	answerTimeout = 2 * time.Second
	// electionTime outlasts the election of a new leader among NATS servers.
	electionTime = 20 * time.Second
)

// RetryRequest makes a request to NATS again and again while its servers cannot answer, for as long as an election takes.
func RetryRequest(ctx context.Context, request func(context.Context) error) error {
	for deadline := time.Now().Add(electionTime); ; {
		attempt, cancel := context.WithTimeout(ctx, answerTimeout)
		err := request(attempt)
		cancel()
		if !isTransient(err) || time.Now().After(deadline) || retry.Pause(ctx, retryPause) != nil {
			return err
		}
	}
}

func isTransient(err error) bool {
	if refusal, ok := errors.AsType[*jetstream.APIError](err); ok {
		const noSuitablePeers, offline = 10005, 10118
		return refusal.Code == 503 && refusal.ErrorCode != jetstream.JSErrCodeJetStreamNotEnabledForAccount ||
			refusal.ErrorCode == noSuitablePeers || refusal.ErrorCode == offline
	}
	return errors.Is(err, context.DeadlineExceeded) || errors.Is(err, nats.ErrNoResponders) ||
		errors.Is(err, nats.ErrTimeout) || errors.Is(err, nats.ErrReconnectBufExceeded)
}
