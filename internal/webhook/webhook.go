// Package webhook posts a stream's events, or those published to its outbox, to a URL, in signed batches.
//
// A webhook is a reader with a saved cursor, not a queue (worker.go). No body is
// ever stored: a batch is an id and the cursor at which it ends, and each attempt
// reads its events again, so a post deleted meanwhile is left out.
// A batch is saved before it is first sent, so whatever a crash repeats has the same id.
package webhook

import (
	"context"
	"database/sql"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/millrace/millrace/internal/base/outbound"
	"github.com/millrace/millrace/internal/store/sqldb"
	"github.com/millrace/millrace/internal/stream"
)

// The limits of webhooks.
const (
	MaxWebhooks      = 1000
	MaxBatchSize     = 10_000
	DefaultBatchSize = 100
	MaxInterval      = 7 * 24 * time.Hour
	// maxBatchBytes keeps a body under 1 MiB, a common limit of proxies, unless one event is larger.
	maxBatchBytes = 1<<20 - 64
)

// Settings are what a webhook's owner chooses.
type Settings struct {
	URL string
	// A webhook has either a Stream or Events: patterns of published types, separated by spaces.
	Stream, Events string
	// BatchSize is the most events in one request.
	BatchSize int
	// Secret is kept in the clear, as signing needs it.
	Secret string
	Format Format
	// IntervalSeconds, if set, is the least time from one digest to the next.
	IntervalSeconds int
}

func (s *Settings) interval() time.Duration { return time.Duration(s.IntervalSeconds) * time.Second }

// ShownURL returns the URL as it may be served.
func (s *Settings) ShownURL() string {
	u, _ := url.Parse(s.URL) // checked when it was put
	if s.Format.isChat() {
		return u.Scheme + "://" + u.Host + "/" + outbound.Redacted // whoever has the rest can post to the channel
	}
	shown, _ := outbound.Redact(u)
	return shown
}

// summarizes reports whether each digest is one message, however many events it has.
func (s *Settings) summarizes() bool { return s.interval() > 0 && s.Format.isChat() }

// Patterns returns Events as a list.
func (s *Settings) Patterns() []string { return strings.Fields(s.Events) }

// Webhook is a webhook at one moment.
type Webhook struct {
	Name string
	Settings
	CreatedAt time.Time

	// Cursor follows the last event that the receiver has accepted.
	Cursor      string
	Delivered   int64
	DeliveredAt time.Time
	// Failures counts the attempts since the last success. Error says why the last failed, or why the webhook has stopped.
	Failures int
	Error    string
	RetryAt  time.Time
	Stopped  bool

	// streamID tells the stream from a later one with its name.
	streamID stream.ID
	// batchID and batchEnd are set from before a batch's first attempt until it is accepted.
	batchID, batchEnd string
}

// State sums up how a webhook is doing.
type State string

// The states.
const (
	Active   State = "active"
	Retrying State = "retrying"
	// Stopped lasts until the webhook is put again.
	Stopped State = "stopped"
)

// State returns the webhook's state.
func (w *Webhook) State() State {
	switch {
	case w.Stopped:
		return Stopped
	case w.Failures > 0:
		return Retrying
	}
	return Active
}

const columns = `name, url, stream, batch_size, secret, created_ms, stream_id,
	read_cursor, batch_id, batch_end, delivered, delivered_ms, failures, last_error, retry_ms, stopped, events,
	format, interval_seconds`

func load(ctx context.Context, db *sqldb.DB, names []string) (all []Webhook, err error) {
	err = sqldb.EachIn(ctx, db, func(rows *sql.Rows) error {
		var w Webhook
		var created, delivered, retry int64
		err := rows.Scan(&w.Name, &w.URL, &w.Stream, &w.BatchSize, &w.Secret, &created, &w.streamID,
			&w.Cursor, &w.batchID, &w.batchEnd, &w.Delivered, &delivered, &w.Failures, &w.Error, &retry, &w.Stopped, &w.Events,
			&w.Format, &w.IntervalSeconds)
		// The zero time survives this round trip.
		w.CreatedAt = time.UnixMilli(created).UTC()
		w.DeliveredAt = time.UnixMilli(delivered).UTC()
		w.RetryAt = time.UnixMilli(retry).UTC()
		all = append(all, w)
		return err
	}, `SELECT `+columns+` FROM webhooks WHERE name IN (...)`, names)
	if err != nil {
		return nil, fmt.Errorf("loading webhooks: %w", err)
	}
	return all, nil
}

// save stores a webhook that has been put. It does not end with ctx, so that memory and database agree.
func save(ctx context.Context, db *sqldb.DB, w *Webhook) error {
	err := db.Exec(context.WithoutCancel(ctx), `INSERT INTO webhooks (`+columns+`)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17, $18, $19)
		ON CONFLICT (name) DO UPDATE SET url = $2, stream = $3, batch_size = $4, secret = $5, stream_id = $7,
			read_cursor = $8, batch_id = $9, batch_end = $10, delivered = $11, delivered_ms = $12, failures = $13,
			last_error = $14, retry_ms = $15, stopped = $16, events = $17, format = $18, interval_seconds = $19`,
		w.Name, w.URL, w.Stream, w.BatchSize, w.Secret, w.CreatedAt.UnixMilli(), int64(w.streamID),
		w.Cursor, w.batchID, w.batchEnd, w.Delivered, w.DeliveredAt.UnixMilli(), w.Failures, w.Error, w.RetryAt.UnixMilli(),
		w.Stopped, w.Events, string(w.Format), w.IntervalSeconds)
	if err != nil {
		return fmt.Errorf("saving a webhook: %w", err)
	}
	return nil
}

func remove(ctx context.Context, db *sqldb.DB, name string) error {
	if err := db.Exec(context.WithoutCancel(ctx), `DELETE FROM webhooks WHERE name = $1`, name); err != nil {
		return fmt.Errorf("deleting a webhook: %w", err)
	}
	return nil
}
