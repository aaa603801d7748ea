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
const (
	movedWithKey  = "millrace.moved_with"
	unfinishedKey = "millrace.unfinished"
)

// CheckMoved refuses NATS servers that hold only part of a log.
func CheckMoved(ctx context.Context, js Broker) error {
	journal := Journal{js: js, subject: subjectPrefix + logName}
	log, err := journal.fetchStream(ctx)
	switch {
	case errors.Is(err, jetstream.ErrStreamNotFound):
		return nil
	case err != nil:
		return err
	case log.CachedInfo().Config.Metadata[unfinishedKey] != "":
		return errors.New("`millrace move` has not finished with the log in NATS. " +
			"Run it again as before, and it goes on from where it stopped")
	}
	return nil
}

// CheckTarget refuses NATS servers that hold another installation's journals. It allows the copies that an earlier
// move of this cut has left, if that move is unfinished or went to the same databases.
func (c *Cut) CheckTarget(ctx context.Context, js Broker, installation string) error {
	streams := js.ListStreams(ctx, jetstream.WithStreamListSubject(subjectPrefix+">"))
	var taken []string
	for info := range streams.Info() {
		metadata := info.Config.Metadata
		isCopy := slices.ContainsFunc(c.Parts, func(p Part) bool {
			return streamName(p.journal.subject) == info.Config.Name && p.journal.Epoch == metadata[epochKey]
		})
		if info.Config.Name == streamName(subjectPrefix+logName) && metadata[unfinishedKey] == "" {
			isCopy = isCopy && installation != "" && metadata[movedWithKey] == installation
		}
		if !isCopy {
			taken = append(taken, info.Config.Name)
		}
	}
	if err := streams.Err(); err != nil {
		return fmt.Errorf("listing the streams in NATS: %w", err)
	}
	if len(taken) > 0 {
		return fmt.Errorf("NATS already holds another installation, whose streams include %s. "+
			"Name other servers, or another account", slices.Min(taken))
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

// OpenCopy opens or makes the part's copy. The log's copy keeps nodes from starting until it is finished.
func (p *Part) OpenCopy(ctx context.Context, js Broker, installation string) (*JournalCopy, error) {
	c := &JournalCopy{
		Loader:   Loader{js: js, subject: p.journal.subject},
		part:     p,
		metadata: map[string]string{epochKey: p.journal.Epoch},
	}
	if p.Name == logName {
		c.metadata[lineageKey] = p.journal.stream.CachedInfo().Config.Metadata[lineageKey]
		c.metadata[movedWithKey] = installation
		c.metadata[unfinishedKey] = "true"
	}
	err := c.refresh(ctx)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		err = c.create(ctx)
	} else if err == nil && p.Name == logName {
		err = c.saveMetadata(ctx)
	}
	if err != nil {
		return nil, fmt.Errorf("opening %s in NATS: %w", c.subject, err)
	}
	return c, nil
}

func (c *JournalCopy) refresh(ctx context.Context) error {
	journal := Journal{js: c.js, subject: c.subject}
	stream, err := journal.fetchStream(ctx)
	if err != nil {
		return err
	}
	c.stream = stream
	c.last = stream.CachedInfo().State.LastSeq
	return nil
}

func (c *JournalCopy) create(ctx context.Context) (err error) {
	c.last = c.part.First - 1
	c.pending = nil
	c.size = 0
	c.stream, err = createStream(ctx, c.js, c.subject, c.last, c.metadata)
	return err
}

func (c *JournalCopy) saveMetadata(ctx context.Context) error {
	config := c.stream.CachedInfo().Config
	maps.Copy(config.Metadata, c.metadata)
	return RetryRequest(ctx, func(ctx context.Context) error {
		_, err := c.js.UpdateStream(ctx, config)
		return err
	})
}

// Clear empties the copy.
func (c *JournalCopy) Clear(ctx context.Context) error {
	err := RetryRequest(ctx, func(ctx context.Context) error { return c.js.DeleteStream(ctx, streamName(c.subject)) })
	if err != nil && !errors.Is(err, jetstream.ErrStreamNotFound) {
		return err
	}
	return c.create(ctx)
}

// Read passes on what the servers hold now, in order, and returns the sequence of the last message that they have taken.
func (c *JournalCopy) Read(ctx context.Context, each func(seq uint64, message []byte)) (last uint64, err error) {
	if err := c.refresh(ctx); err != nil || c.stream.CachedInfo().State.Msgs == 0 {
		return c.last, err
	}
	// A request for each message would cost a round trip.
	consumer, err := c.stream.OrderedConsumer(ctx, jetstream.OrderedConsumerConfig{InactiveThreshold: callTimeout})
	if err != nil {
		return 0, err
	}
	messages, err := consumer.Messages(jetstream.PullMaxBytes(loadBytes))
	if err != nil {
		return 0, err
	}
	defer messages.Stop()
	for last < c.last {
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
func (c *JournalCopy) Finish(ctx context.Context) error {
	c.metadata[unfinishedKey] = ""
	return c.saveMetadata(ctx)
}
