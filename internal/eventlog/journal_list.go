package eventlog

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/nats-io/nats.go/jetstream"
)

// ListJournals returns what follows the prefix in the name of each journal that has it. The prefix ends in a dot.
func ListJournals(ctx context.Context, js Broker, prefix string) (suffixes []string, err error) {
	err = RetryRequest(ctx, func(ctx context.Context) error {
		suffixes = nil
		streams := js.ListStreams(ctx, jetstream.WithStreamListSubject(subjectPrefix+prefix+">"))
		for info := range streams.Info() {
			suffixes = append(suffixes, strings.TrimPrefix(info.Config.Subjects[0], subjectPrefix+prefix))
		}
		return streams.Err()
	})
	if err != nil {
		return nil, fmt.Errorf("listing journals: %w", err)
	}
	return suffixes, nil
}

// Delete removes the journal with all its entries.
func (j *Journal) Delete(ctx context.Context) error {
	err := RetryRequest(ctx, func(ctx context.Context) error { return j.js.DeleteStream(ctx, streamName(j.subject)) })
	if err != nil && !errors.Is(err, jetstream.ErrStreamNotFound) {
		return fmt.Errorf("deleting %s: %w", j.subject, err)
	}
	return nil
}
