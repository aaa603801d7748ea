package auth

import (
	"context"
	"fmt"
	"slices"

	"github.com/millrace/millrace/internal/store/sqldb"
)

// keyVersion numbers the meaning of a key's row. In version 1, a tied key could fill any feed, and a key was disabled
// only through its account in the relay.
const keyVersion = 2

// upgrade brings the rows of an earlier release to keyVersion. Of nodes that start together, one wins each row.
func (r *Keyring) upgrade(ctx context.Context) error {
	ids, err := sqldb.Column[string](ctx, r.db, `SELECT id FROM api_keys WHERE version < $1`, keyVersion)
	if err != nil {
		return fmt.Errorf("finding keys to upgrade: %w", err)
	}
	for _, id := range ids {
		if err := r.upgradeKey(ctx, id); err != nil {
			return fmt.Errorf("upgrading the key %s: %w", id, err)
		}
	}
	return nil
}

// upgradeKey grants a tied key the feeds that its streams fill, and disables a key that an operator had tried to.
func (r *Keyring) upgradeKey(ctx context.Context, id string) error {
	found, err := r.load(ctx, id)
	key := found[id]
	if err != nil || key == nil {
		return err
	}
	if key.Allows(Streams) {
		if key.Feeds, err = r.feedsFilledBy(ctx, key.Streams); err != nil {
			return err
		}
	}
	// The account of a key that cannot comment was never disabled for spam.
	if !key.Allows(Comments, Partner) {
		disabled, err := sqldb.Column[int](ctx, r.db,
			`SELECT 1 FROM relay_accounts WHERE user_id = $1 AND disabled_ms > 0`, id)
		if err != nil {
			return err
		}
		key.Disabled = len(disabled) > 0
	}
	return r.db.Exec(ctx, `UPDATE api_keys SET grants = $1, version = $2 WHERE id = $3 AND version < $2`,
		sqldb.JSON(&key.Grants), keyVersion, id)
}

func (r *Keyring) feedsFilledBy(ctx context.Context, streams []string) (feeds []string, _ error) {
	type settings struct {
		Feed string `json:"feed"`
	}
	for _, name := range streams {
		found, err := sqldb.Records[settings](ctx, r.db,
			`SELECT settings FROM streams WHERE name = $1 AND removed IS NULL`, name)
		if err != nil {
			return nil, err
		}
		if len(found) > 0 && found[0].Feed != "" && !slices.Contains(feeds, found[0].Feed) {
			feeds = append(feeds, found[0].Feed)
		}
	}
	return feeds, nil
}
