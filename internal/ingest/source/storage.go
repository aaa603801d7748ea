package source

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/millrace/millrace/internal/store/sqldb"
)

// storedVersion is the first byte of a row's settings and of its progress.
const storedVersion = 1

// progress is how far a source has got. All that lies before it is durable. The JSON is stored.
type progress struct {
	// Micros is the time of Jetstream's last event, as Host stamped it.
	Micros int64  `json:"micros,omitzero"`
	Host   string `json:"host,omitzero"`
	// LastID is that of a server-sent event, or of Mastodon's newest status.
	LastID string `json:"last_id,omitzero"`
	// GapAfter is the id from which Mastodon's statuses have still to be refilled. All before LastID but those is durable.
	GapAfter string `json:"gap_after,omitzero"`

	ETag     string     `json:"etag,omitzero"`
	Modified string     `json:"modified,omitzero"`
	PolledAt time.Time  `json:"polled_at,omitzero"`
	Items    []seenItem `json:"items,omitzero"`

	// Taken counts the posts and other events, less repeats, since the source was made. LastEventAt is the latest's time.
	Taken       int       `json:"taken,omitzero"`
	LastEventAt time.Time `json:"last_event_at,omitzero"`
}

// keptAfterChange returns what still holds once the settings have changed.
func (p progress) keptAfterChange(old, now *Settings) progress {
	switch {
	case old.Kind != now.Kind:
		return progress{}
	case old.identity() == now.identity():
		p.PolledAt = time.Time{}
		return p
	case now.address().Query().Has("cursor"):
		return progress{}
	}
	return progress{Micros: p.Micros, Host: p.Host}
}

func encode[T any](value *T) []byte {
	data, _ := json.Marshal(value, jsontext.AllowInvalidUTF8(true)) // these types cannot fail
	return append([]byte{storedVersion}, data...)
}

func decode[T any](data []byte, value *T) error {
	if len(data) == 0 || data[0] != storedVersion {
		return errors.New("it was stored by a newer version of Millrace")
	}
	return json.Unmarshal(data[1:], value)
}

func (m *Manager) load(ctx context.Context, names []string) error {
	return sqldb.EachIn(ctx, m.DB, func(rows *sql.Rows) error {
		c := &connector{Manager: m}
		var settings, saved []byte
		var created int64
		if err := rows.Scan(&c.name, &settings, &saved, &created); err != nil {
			return err
		}
		if err := cmp.Or(decode(settings, &c.settings), decode(saved, &c.progress)); err != nil {
			return fmt.Errorf("loading the source %s: %w", c.name, err)
		}
		c.createdAt = time.UnixMilli(created).UTC()
		c.status = Status{Taken: c.progress.Taken, LastEventAt: c.progress.LastEventAt}
		m.connectors[c.name] = c
		return nil
	}, `SELECT name, settings, progress, created_ms FROM sources WHERE name IN (...)`, names)
}

// storedURLs returns the URL of every source, by name.
func storedURLs(ctx context.Context, db *sqldb.DB) (map[string]string, error) {
	urls := map[string]string{}
	return urls, eachStored(ctx, db, func(name string, settings *Settings) { urls[name] = settings.URL })
}

// eachStored passes on the settings of every source, in order of name.
func eachStored(ctx context.Context, db *sqldb.DB, each func(name string, settings *Settings)) error {
	return sqldb.EachRow(ctx, db, func(rows *sql.Rows) error {
		var name string
		var stored []byte
		var settings Settings
		if err := rows.Scan(&name, &stored); err != nil {
			return err
		}
		if err := decode(stored, &settings); err != nil {
			return fmt.Errorf("loading the source %s: %w", name, err)
		}
		each(name, &settings)
		return nil
	}, `SELECT name, settings FROM sources ORDER BY name`)
}

func (m *Manager) insert(ctx context.Context, connectors ...*connector) error {
	return m.DB.Transact(ctx, func(tx sqldb.Tx) error {
		rows := tx.Bulk(`INSERT INTO sources (name, settings, progress, created_ms) VALUES ...
			ON CONFLICT (name) DO UPDATE SET settings = excluded.settings, progress = excluded.progress`, 4)
		for _, c := range connectors {
			rows.Add(ctx, c.name, encode(&c.settings), encode(&c.progress), c.createdAt.UnixMilli())
		}
		return rows.Flush(ctx)
	})
}

// save stores the progress, even while the connector is being stopped. A failure costs only repeats, which are dropped.
func (c *connector) save(ctx context.Context) {
	if !c.unsaved {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
	defer cancel()
	err := c.DB.Exec(ctx, `UPDATE sources SET progress = $1 WHERE name = $2`, encode(&c.progress), c.name)
	c.unsaved = err != nil
	if c.unsaved {
		c.Logger.Error("cannot save a source's cursor", "source", c.name, "error", err)
		return
	}
	c.showCursor()
}
