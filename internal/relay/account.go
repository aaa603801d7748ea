package relay

import (
	"context"
	"database/sql"
	"time"

	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/store/sqldb"
)

// strike disables the author's account when half of its last ten comments are spam, and the key's when half of its
// last hundred are. So one bad user does not cost a partner its key. The key of an app's tokens is never disabled in
// this way.
func (r *Relay) strike(ctx context.Context, tx sqldb.Tx, c *Comment) error {
	if err := r.strikeOne(ctx, tx, c, c.Account, "account", c.Account, 10); err != nil || c.Partner == "" {
		return err
	}
	return r.strikeOne(ctx, tx, c, c.Partner, "key_id", c.Key, 100)
}

func (r *Relay) strikeOne(ctx context.Context, tx sqldb.Tx, c *Comment, account, column, value string, among int) error {
	var others int
	err := tx.QueryRowContext(ctx, `SELECT COUNT(*) FROM (SELECT state FROM comments WHERE `+column+` = $1 AND id <> $2
		AND id >= COALESCE((SELECT forgiven FROM relay_accounts WHERE user_id = $3), '') ORDER BY id DESC LIMIT $4) AS latest WHERE state = 'spam'`,
		value, c.ID, account, among-1).Scan(&others)
	if err != nil || others+1 < among/2 {
		return err
	}
	r.Logger.Warn("an account is disabled for persistent spam", "user", account)
	return r.disable(ctx, tx, account)
}

func (r *Relay) disable(ctx context.Context, tx sqldb.Tx, account string) error {
	_, err := tx.ExecContext(ctx, `INSERT INTO relay_accounts (user_id, disabled_ms, forgiven) VALUES ($1, $2, '')
		ON CONFLICT (user_id) DO UPDATE SET disabled_ms = excluded.disabled_ms WHERE relay_accounts.disabled_ms = 0`,
		account, r.Now().UnixMilli())
	return err
}

// SetDisabled stops an account and its keys from using the relay, or lets them again with a clean record.
func (r *Relay) SetDisabled(ctx context.Context, account string, disabled bool) error {
	return r.DB.Transact(ctx, func(tx sqldb.Tx) error {
		if disabled {
			return r.disable(ctx, tx, account)
		}
		_, err := tx.ExecContext(ctx, `UPDATE relay_accounts SET disabled_ms = 0, forgiven = $1 WHERE user_id = $2`,
			idAt(r.Now().Add(time.Millisecond)), account)
		return err
	})
}

// Disabled returns since when each disabled one among some accounts has been. With none named, it returns all.
func (r *Relay) Disabled(ctx context.Context, accounts ...string) (map[string]time.Time, error) {
	const query = `SELECT user_id, disabled_ms FROM relay_accounts WHERE disabled_ms > 0`
	since := map[string]time.Time{}
	scan := func(rows *sql.Rows) error {
		var account string
		var ms int64
		err := rows.Scan(&account, &ms)
		since[account] = time.UnixMilli(ms).UTC()
		return err
	}
	if len(accounts) == 0 {
		return since, sqldb.EachRow(ctx, r.DB, scan, query)
	}
	return since, sqldb.EachIn(ctx, r.DB, scan, query+` AND user_id IN (...)`, accounts)
}

// CheckEnabled refuses if any of the accounts is disabled.
func (r *Relay) CheckEnabled(ctx context.Context, account string, others ...string) error {
	disabled, err := r.Disabled(ctx, append(others, account)...)
	if err == nil && len(disabled) > 0 {
		return fault.New(fault.Forbidden, "account_disabled",
			"this account has been disabled for spam; the server's operator can undo that")
	}
	return err
}
