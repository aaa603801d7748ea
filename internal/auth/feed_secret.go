package auth

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/internal/store/sqldb"
)

// NewFeedSecret returns the secret that opens one feed to feed readers, in place of any before it. It cannot be had
// again. If maker has the feed only as a grant, the secret works only while maker could read the feed itself.
func (r *Keyring) NewFeedSecret(ctx context.Context, feed poststore.Feed, maker *Key) (string, error) {
	secret := strings.ToLower(rand.Text())
	h := sha256.Sum256([]byte(secret))
	dependsOn := ""
	if !maker.Allows(Timelines) {
		dependsOn = maker.ID
	}
	_, err := r.db.Writer.ExecContext(ctx, `INSERT INTO feed_secrets (feed, hash, key_id) VALUES ($1, $2, $3)
		ON CONFLICT (feed) DO UPDATE SET hash = excluded.hash, key_id = excluded.key_id`, string(feed), h[:], dependsOn)
	if err != nil {
		return "", fmt.Errorf("storing a feed's secret: %w", err)
	}
	return secret, nil
}

// RevokeFeedSecret closes a feed to feed readers.
func (r *Keyring) RevokeFeedSecret(ctx context.Context, feed poststore.Feed) error {
	if _, err := r.db.Writer.ExecContext(ctx, `DELETE FROM feed_secrets WHERE feed = $1`, string(feed)); err != nil {
		return fmt.Errorf("deleting a feed's secret: %w", err)
	}
	return nil
}

// CheckFeedSecret refuses all but the feed's current secret.
func (r *Keyring) CheckFeedSecret(ctx context.Context, feed poststore.Feed, secret string) error {
	h := sha256.Sum256([]byte(secret))
	makers, err := sqldb.Column[string](ctx, r.db, `SELECT key_id FROM feed_secrets WHERE feed = $1 AND hash = $2`,
		string(feed), h[:])
	if err != nil {
		return fmt.Errorf("reading a feed's secret: %w", err)
	}
	if len(makers) > 0 {
		if makers[0] == "" {
			return nil
		}
		if maker := r.withID(makers[0]); maker != nil && maker.HasFeed(feed.Name()) {
			return maker.CheckUsable(false)
		}
	}
	return fault.New(fault.Unauthenticated, "key_invalid",
		"That is not this feed's secret, or it has been replaced. Ask the feed's owner for its URL.")
}
