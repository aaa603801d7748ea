package eventlog

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/nats-io/nats.go/jetstream"
)

// The metadata of a log that was moved says which installation's databases it went with, and whether the move is
// still unfinished.
const movedWithKey, unfinishedKey = "millrace.moved_with", "millrace.unfinished"

// CheckMoved refuses NATS servers that hold only part of a log.
func CheckMoved(ctx context.Context, js Streams) error {
	log, err := (&Journal{js: js, subject: subjectPrefix + logName}).look(ctx)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		return nil
	} else if err == nil && log.CachedInfo().Config.Metadata[unfinishedKey] != "" {
		return errors.New("`millrace move` has not finished with the log in NATS. Run it again as before, and it goes on from where it stopped")
	}
	return err
}

// CheckRoom refuses NATS servers that hold any journal but the twins of the cut's own, as a move to this installation
// or an unfinished one left them.
func (c *Cut) CheckRoom(ctx context.Context, js Streams, installation string) error {
	streams := js.ListStreams(ctx, jetstream.WithStreamListSubject(subjectPrefix+">"))
	var taken []string
	for info := range streams.Info() {
		marks := info.Config.Metadata
		twin := slices.ContainsFunc(c.Parts, func(p Part) bool {
			return streamName(p.journal.subject) == info.Config.Name && p.journal.Epoch == marks[epochKey]
		})
		if info.Config.Name == streamName(subjectPrefix+logName) && marks[unfinishedKey] == "" {
			twin = twin && installation != "" && marks[movedWithKey] == installation
		}
		if !twin {
			taken = append(taken, info.Config.Name)
		}
	}
	if err := streams.Err(); err != nil {
		return fmt.Errorf("listing the streams in NATS: %w", err)
	} else if len(taken) > 0 {
		return fmt.Errorf("NATS already holds another installation, whose streams include %s. Name other servers, or another account", slices.Min(taken))
	}
	return nil
}

// JournalCopy is a part's journal on other NATS servers, with the same name, epoch and sequences. Its Loader appends
// to it.
type JournalCopy struct {
	Loader
	part     *Part
	metadata map[string]string
	stream   jetstream.Stream
}

// Twin opens or makes one. That of the log keeps nodes from starting until it is finished.
func (p *Part) Twin(ctx context.Context, js Streams, installation string) (*JournalCopy, error) {
	t := &JournalCopy{
		Loader:   Loader{js: js, subject: p.journal.subject},
		part:     p,
		metadata: map[string]string{epochKey: p.journal.Epoch},
	}
	if p.Name == logName {
		t.metadata[lineageKey] = p.journal.stream.CachedInfo().Config.Metadata[lineageKey]
		t.metadata[movedWithKey], t.metadata[unfinishedKey] = installation, "true"
	}
	err := t.look(ctx)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		err = t.create(ctx)
	} else if err == nil && p.Name == logName {
		err = t.mark(ctx)
	}
	if err != nil {
		return nil, fmt.Errorf("opening %s in NATS: %w", t.subject, err)
	}
	return t, nil
}

func (t *JournalCopy) look(ctx context.Context) (err error) {
	if t.stream, err = (&Journal{js: t.js, subject: t.subject}).look(ctx); err == nil {
		t.last = t.stream.CachedInfo().State.LastSeq
	}
	return err
}

func (t *JournalCopy) create(ctx context.Context) (err error) {
	t.last = t.part.First - 1
	t.pending = nil
	t.size = 0
	t.stream, err = createStream(ctx, t.js, t.subject, t.last, t.metadata)
	return err
}

func (t *JournalCopy) mark(ctx context.Context) error {
	config := t.stream.CachedInfo().Config
	maps.Copy(config.Metadata, t.metadata)
	return RetryRequest(ctx, func(ctx context.Context) error {
		_, err := t.js.UpdateStream(ctx, config)
		return err
	})
}

// Clear starts the twin anew.
func (t *JournalCopy) Clear(ctx context.Context) error {
	err := RetryRequest(ctx, func(ctx context.Context) error { return t.js.DeleteStream(ctx, streamName(t.subject)) })
	if err != nil && !errors.Is(err, jetstream.ErrStreamNotFound) {
		return err
	}
	return t.create(ctx)
}

// Read passes on what the servers hold now, in order, and returns the sequence of the last message that they have taken.
func (t *JournalCopy) Read(ctx context.Context, each func(seq uint64, message []byte)) (last uint64, err error) {
	if err := t.look(ctx); err != nil || t.stream.CachedInfo().State.Msgs == 0 {
		return t.last, err
	}
	// A request for each message would cost a round trip.
	consumer, err := t.stream.OrderedConsumer(ctx, jetstream.OrderedConsumerConfig{InactiveThreshold: callTimeout})
	if err != nil {
		return 0, err
	}
	messages, err := consumer.Messages(jetstream.PullMaxBytes(loadBytes))
	if err != nil {
		return 0, err
	}
	defer messages.Stop()
	for last < t.last {
		waiting, cancel := context.WithTimeout(ctx, electionTime)
		message, err := messages.Next(jetstream.NextContext(waiting))
		cancel()
		if err != nil {
			return 0, err
		}
		about, err := message.Metadata()
		if err != nil {
			return 0, err
		}
		last = about.Sequence.Stream
		each(last, message.Data())
	}
	return last, nil
}

// Finish lets nodes use the log.
func (t *JournalCopy) Finish(ctx context.Context) error {
	t.metadata[unfinishedKey] = ""
	return t.mark(ctx)
}
