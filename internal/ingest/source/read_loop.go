package source

import (
	"context"
	"errors"
	"slices"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/millrace/millrace/internal/base/retry"
	"github.com/millrace/millrace/internal/codec/network"
	"github.com/millrace/millrace/internal/codec/recordio"
	"github.com/millrace/millrace/internal/ingest"
)

const (
	// Reading runs this far ahead of the disk. Beyond that, backpressure holds up the sender.
	queuedRecords = 2048
	queuedBytes   = recordio.MaxDocumentBytes
	saveInterval  = time.Second
)

// message is a record, and the id that a stream of server-sent events gave it.
type message struct {
	recordio.Record
	id string
}

// readLoop ingests messages until next fails, which it must once hangUp is called. Those that arrive during one write are
// batched into the next.
func (c *connector) readLoop(ctx context.Context, next func() (message, error), hangUp func()) error {
	ctx, cancel := context.WithCancel(ctx)
	queue := make(chan message, queuedRecords)
	room := semaphore.NewWeighted(queuedBytes)
	var readErr error
	go func() {
		defer close(queue)
		for readErr == nil {
			var m message
			m, readErr = next()
			if readErr == nil {
				readErr = room.Acquire(ctx, int64(len(m.Data)))
			}
			if readErr == nil {
				m.Data = slices.Clone(m.Data)
				queue <- m
			}
		}
	}()
	defer func() {
		cancel()
		hangUp()
		for range queue {
			continue // until the reader has ended
		}
	}()

	saves := time.NewTicker(saveInterval)
	defer saves.Stop()
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-saves.C:
			if err := c.continueRefill(ctx); err != nil {
				return err
			}
			c.save(ctx)
		case m, open := <-queue:
			if !open {
				return readErr
			}
			batch := []message{m}
			size := len(m.Data)
			for range len(queue) {
				m = <-queue
				batch = append(batch, m)
				size += len(m.Data)
			}
			if err := c.ingestBatch(ctx, batch); err != nil {
				return err
			}
			room.Release(int64(size))
		}
	}
}

// decode appends a record's events, as copies that outlast the next record.
func (c *connector) decode(events []network.Event, record recordio.Record) []network.Event {
	for _, e := range c.decoder.Decode(record) {
		if e.Format == network.Native && e.Post != nil {
			e.Post = new(*e.Post)
		}
		events = append(events, e)
	}
	return events
}

func (c *connector) decodeAll(messages []message) (events []network.Event) {
	for _, m := range messages {
		events = c.decode(events, m.Record)
	}
	return events
}

// ingestBatch makes messages durable, and then moves the cursor past them.
func (c *connector) ingestBatch(ctx context.Context, messages []message) error {
	events := c.decodeAll(messages)
	if c.settings.Kind == Bluesky {
		c.noteFirstEvent(events)
	}
	if err := c.write(ctx, events); err != nil {
		return err
	}
	switch c.settings.Kind {
	case Bluesky:
		c.advanceJetstream(events)
	case Mastodon:
		c.advanceMastodon(events)
		if slices.ContainsFunc(events, func(e network.Event) bool { return e.Notice != "" }) {
			return refusedSubscription(messages)
		}
	case HTTP:
		if id := messages[len(messages)-1].id; id != "" && id != c.progress.LastID {
			c.progress.LastID = id
			c.unsaved = true
		}
	case Feed:
	}
	return nil
}

// write ingests events. While the log is busy or full it retries, since hanging up would lose a stream without a cursor.
func (c *connector) write(ctx context.Context, events []network.Event) error {
	for i := range events {
		if notice := events[i].Notice; notice != "" {
			c.setNotice(notice)
		}
	}
	keep, _ := parseKeep(c.settings.Store)
	options := ingest.Options{Source: c.name, Follows: c.settings.Follows, Likes: c.settings.Likes, Keep: keep}
	for held := false; len(events) > 0; held = true {
		result, err := c.Intake.Write(ctx, events, options)
		c.advanced = c.advanced || result.Accepted > result.Repeats
		interrupted, failed := errors.AsType[*ingest.Interrupted](err)
		c.progress.Taken += result.Accepted - result.Repeats
		c.progress.LastEventAt = c.Now().UTC()
		c.unsaved = true
		c.updateStatus(func(s *Status) {
			s.Taken = c.progress.Taken
			s.Accepted += result.Accepted
			s.Repeats += result.Repeats
			s.Skipped += result.Skipped
			s.Rejected += result.Rejected
			s.LastEventAt = c.progress.LastEventAt
			if len(result.Errors) > 0 {
				s.Rejection = c.sanitize(result.Errors[len(result.Errors)-1].Reason)
			}
			s.Error = ""
			if failed {
				s.Error = "waiting, as posts cannot be stored now"
			}
		})
		if !failed {
			return nil
		}
		if !held && ctx.Err() == nil {
			c.Logger.Warn("a source is waiting, as posts cannot be stored now", "source", c.name, "error", err)
		}
		events = events[interrupted.NextLine-1:]
		if retry.Pause(ctx, time.Second) != nil {
			return ctx.Err()
		}
	}
	return nil
}
