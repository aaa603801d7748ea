package catalog

import (
	"context"
	"database/sql"
	"errors"

	"github.com/go-json-experiment/json"

	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/store/sqldb"
	"github.com/millrace/millrace/internal/stream"
)

// keepLimits saves the limits of a stream that is being deleted, under its name. A tied key could otherwise shed them
// by making the stream again.
func keepLimits(ctx context.Context, tx sqldb.Tx, id stream.ID) error {
	var name string
	var encoded []byte
	err := tx.QueryRowContext(ctx, `SELECT name, settings FROM streams WHERE id = $1 AND removed IS NULL`, int64(id)).
		Scan(&name, &encoded)
	if errors.Is(err, sql.ErrNoRows) {
		return nil
	}
	if err != nil {
		return err
	}
	var settings stream.Settings
	if err := json.Unmarshal(encoded, &settings); err != nil || settings.Limits == (stream.Limits{}) {
		return err
	}
	_, err = tx.ExecContext(ctx, `INSERT INTO kept_limits (name, limits) VALUES ($1, $2)
		ON CONFLICT (name) DO UPDATE SET limits = excluded.limits`, name, sqldb.JSON(&settings.Limits))
	return err
}

// SettingsForTiedKey returns what a tied key's Put must start from: the stream's settings or, if there is no such
// stream, the limits of the last one with that name. IfFeed is set.
func (m *Manager) SettingsForTiedKey(ctx context.Context, name string) (settings stream.Settings, err error) {
	if err := stream.CheckName(name); err != nil {
		return settings, err
	}
	found, err := m.Get(ctx, name)
	if refusal, ok := errors.AsType[*fault.Error](err); ok && refusal.Kind == fault.NotFound {
		settings.Limits, err = m.keptLimits(ctx, name)
	} else if err == nil {
		settings = found.Settings
	}
	settings.IfFeed = new(settings.Feed)
	return settings, err
}

func (c *Catalog) keptLimits(ctx context.Context, name string) (stream.Limits, error) {
	kept, err := sqldb.Records[stream.Limits](ctx, c.db, `SELECT limits FROM kept_limits WHERE name = $1`, name)
	if len(kept) == 0 {
		return stream.Limits{}, err
	}
	return *kept[0], err
}
