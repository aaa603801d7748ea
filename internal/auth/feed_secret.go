package auth

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/store/sqldb"
)

// NewFeedSecret returns the secret that opens one feed to feed readers, in place of any before it. It cannot be had
// again.
func (r *Keyring) NewFeedSecret(ctx context.Context, feed string) (string, error) {
	secret := strings.ToLower(rand.Text())
	h := sha256.Sum256([]byte(secret))
	_, err := r.db.Writer.ExecContext(ctx,
		`INSERT INTO feed_secrets (feed, hash) VALUES ($1, $2) ON CONFLICT (feed) DO UPDATE SET hash = excluded.hash`,
		feed, h[:])
	if err != nil {
		return "", fmt.Errorf("storing a feed's secret: %w", err)
	}
	return secret, nil
}

// RevokeFeedSecret closes a feed to feed readers.
func (r *Keyring) RevokeFeedSecret(ctx context.Context, feed string) error {
	if _, err := r.db.Writer.ExecContext(ctx, `DELETE FROM feed_secrets WHERE feed = $1`, feed); err != nil {
		return fmt.Errorf("deleting a feed's secret: %w", err)
	}
	return nil
}

// CheckFeedSecret refuses all but the feed's current secret.
func (r *Keyring) CheckFeedSecret(ctx context.Context, feed, secret string) error {
	h := sha256.Sum256([]byte(secret))
	found, err := sqldb.Column[int](ctx, r.db, `SELECT 1 FROM feed_secrets WHERE feed = $1 AND hash = $2`, feed, h[:])
	if err != nil {
		return fmt.Errorf("reading a feed's secret: %w", err)
	} else if len(found) == 0 {
		return fault.New(fault.Unauthenticated, "key_invalid",
			"That is not this feed's secret, or it has been replaced. Ask the feed's owner for its URL.")
	}
	return nil
}
