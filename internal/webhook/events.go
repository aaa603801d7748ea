package webhook

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/millrace/millrace/internal/store/sqldb"
)

// outboxPoll finds the events for which no Wake came, such as another node's.
const outboxPoll = 5 * time.Second

var errBatchFull = errors.New("the batch is full")

// readOutbox delivers batches of published events until one fails.
func (w *worker) readOutbox(ctx context.Context) error {
	for {
		b, err := w.gather(ctx)
		if err != nil {
			return err
		}
		if err := w.deliver(ctx, b); err != nil {
			return err
		}
		if !b.caughtUp {
			continue
		}
		select {
		case <-w.wake:
		case <-time.After(outboxPoll):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// gather reads the batch that is under way, or else the next.
func (w *worker) gather(ctx context.Context) (*batcher, error) {
	h := &w.hook
	b := &batcher{settings: &h.Settings, retrying: h.batchID != ""}
	after, err := parseEventCursor(h.Cursor)
	if err != nil {
		return nil, err
	}
	var end int64
	batchSize := w.batchSize
	if b.retrying || h.summarizes() {
		batchSize = MaxBatchSize
	}
	if b.retrying {
		end, err = parseEventCursor(h.batchEnd)
	} else {
		_, end, err = extent(ctx, w.DB)
	}
	if err != nil {
		return nil, err
	}
	// The types are our own constants, never a user's text.
	types := strings.Join(typesOf(h.Patterns()...), "', '")
	err = sqldb.EachRow(ctx, w.DB, func(rows *sql.Rows) error {
		var seq, at int64
		var kind string
		var data []byte
		if err := rows.Scan(&seq, &kind, &at, &data); err != nil {
			return err
		}
		event := encodeEvent(seq, kind, time.UnixMilli(at), data)
		if b.count == batchSize || !b.add(event) {
			end = seq - 1
			return errBatchFull
		}
		return nil
	}, `SELECT seq, kind, at_ms, data FROM outbox WHERE seq > $1 AND seq <= $2 AND kind IN ('`+types+
		`') ORDER BY seq LIMIT $3`, after, end, batchSize+1)
	if err != nil && !errors.Is(err, errBatchFull) {
		return nil, err
	}
	b.end = eventCursor(end)
	b.caughtUp = err == nil && !b.retrying
	return b, nil
}

func encodeEvent(seq int64, kind string, at time.Time, data []byte) []byte {
	event := fmt.Appendf(nil, `{"cursor":%q,"type":%q,"at":%q`, eventCursor(seq), kind, at.UTC().Format(time.RFC3339Nano))
	fields := bytes.TrimSpace(data[1:])
	if fields[0] != '}' {
		event = append(event, ',')
	}
	return append(event, fields...)
}
