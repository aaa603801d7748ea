package eventlog

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/nats-io/nats.go/jetstream"
)

// A loader waits for its messages to be stored once this many, or this many bytes, are under way.
const (
	loadMessages = 1000
	loadBytes    = 8 << 20
)

// Loader writes the parts of a [Cut] to a JetStream that is empty, as a log with a new epoch.
// Every message keeps its sequence, so all that points at one still does.
type Loader struct {
	// Epoch is that of the new log.
	Epoch   string
	js      Broker
	lineage Lineage

	subject string
	last    uint64
	pending []jetstream.PubAckFuture
	size    int
}

// NewLoader returns the loader for a cut with that lineage, which is never empty.
func NewLoader(js Broker, lineage Lineage) *Loader {
	return &Loader{Epoch: newEpoch(), js: js, lineage: lineage}
}

// Begin starts the next part.
func (l *Loader) Begin(ctx context.Context, name string, first uint64) error {
	metadata := map[string]string{epochKey: newEpoch()}
	if name == logName {
		lineage, _ := l.lineage.MarshalText() // never fails
		metadata = map[string]string{epochKey: l.Epoch, lineageKey: string(lineage)}
	}
	l.subject = subjectPrefix + strings.Replace(name, l.lineage[len(l.lineage)-1].Epoch, l.Epoch, 1)
	l.last = first - 1
	if _, err := createStream(ctx, l.js, l.subject, l.last, metadata); err != nil {
		return fmt.Errorf("making journal %s: %w", name, err)
	}
	return nil
}

// Add appends a message to the part, and may keep it until Flush.
func (l *Loader) Add(ctx context.Context, message []byte) error {
	stored, err := l.js.PublishAsync(l.subject, message, jetstream.WithExpectLastSequence(l.last))
	if err != nil {
		return fmt.Errorf("writing to %s: %w", l.subject, err)
	}
	l.last++
	l.pending = append(l.pending, stored)
	l.size += len(message)
	if len(l.pending) < loadMessages && l.size < loadBytes {
		return nil
	}
	return l.Flush(ctx)
}

// Flush returns once every message so far is stored.
func (l *Loader) Flush(ctx context.Context) error {
	// On a full disk, JetStream does not answer.
	ctx, cancel := context.WithTimeoutCause(ctx, 6*callTimeout, errors.New("no answer in a minute; is the disk full?"))
	defer cancel()
	for _, stored := range l.pending {
		select {
		case <-stored.Ok():
		case err := <-stored.Err():
			return fmt.Errorf("writing the log: %w", err)
		case <-ctx.Done():
			return fmt.Errorf("writing the log: %w", context.Cause(ctx))
		}
	}
	l.pending = nil
	l.size = 0
	return nil
}
