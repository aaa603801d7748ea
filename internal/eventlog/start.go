package eventlog

import (
	"context"
	"errors"
	"fmt"
	"log/slog"

	"github.com/nats-io/nats.go/jetstream"
)

// Start is where what remains of a log begins.
type Start struct {
	Epoch string
	// Floor is the position after which every event is still held.
	Floor Position
}

// Whole reports whether the log still has its first event.
func (s Start) Whole() bool { return s.Floor == endOf(0) }

// FindStart looks for a log without making one. found is false if there is none, or nothing was ever written to it.
func FindStart(ctx context.Context, js Broker, logger *slog.Logger) (start Start, found bool, err error) {
	journal := Journal{js: js, subject: subjectPrefix + logName}
	_, err = journal.fetchStream(ctx)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		return Start{}, false, nil
	}
	if err != nil {
		return Start{}, false, fmt.Errorf("looking for the log: %w", err)
	}
	// Opening it finishes any purge that a crash cut short, which moves the floor.
	opened, err := OpenJournal(ctx, js, logName, 0, logger)
	if err != nil {
		return Start{}, false, err
	}
	extent, err := opened.Extent(ctx)
	if err != nil {
		return Start{}, false, err
	}
	return Start{Epoch: opened.Epoch, Floor: endOf(extent.First - 1)}, extent.Last > 0, nil
}
