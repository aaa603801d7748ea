package relay

import (
	"context"
	"database/sql"
	"time"

	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/store/sqldb"
)

// spamLimit disables an account when half of the latest comments that it answers for are spam.
type spamLimit struct {
	account string
	// The comments are those that have value in column.
	column, value string
	window        int
}

// spamLimits returns the limits that a comment counts towards. A partner's window is larger than an author's, so that
// one bad user does not cost it its key. A key that makes user tokens has no limit.
func spamLimits(c *Comment) []spamLimit {
	limits := []spamLimit{{account: c.Account, column: "account", value: c.Account, window: 10}}
	if c.Partner != "" {
		limits = append(limits, spamLimit{account: c.Partner, column: "key_id", value: c.Key, window: 100})
	}
	return limits
}

// reached reports whether the account is at the limit, given the verdict that c is about to be saved with.
func (l spamLimit) reached(ctx context.Context, tx sqldb.Tx, c *Comment) (bool, error) {
	own := 0
	if c.Verdict == Spam {
		own = 1
	}
	var others int
	err := tx.QueryRowContext(ctx, `SELECT COUNT(*) FROM (
			SELECT state FROM comments WHERE `+l.column+` = $1 AND id <> $2
			AND id >= COALESCE((SELECT forgiven FROM relay_accounts WHERE user_id = $3), '')
			ORDER BY id DESC LIMIT $4
		) AS latest WHERE state = 'spam'`, l.value, c.ID, l.account, l.window-own).Scan(&others)
	return own+others >= l.window/2, err
}

// strike disables each account that a comment, now spam, brings to its limit.
func (r *Relay) strike(ctx context.Context, tx sqldb.Tx, c *Comment) error {
	for _, limit := range spamLimits(c) {
		reached, err := limit.reached(ctx, tx, c)
		if err != nil {
			return err
		}
		if !reached {
			continue
		}
		r.Logger.Warn("an account is disabled for persistent spam", "user", limit.account)
		_, err = tx.ExecContext(ctx, `INSERT INTO relay_accounts (user_id, disabled_ms, forgiven, automatic)
			VALUES ($1, $2, '', 1) ON CONFLICT (user_id) DO UPDATE SET disabled_ms = excluded.disabled_ms, automatic = 1
			WHERE relay_accounts.disabled_ms = 0`, limit.account, r.Now().UnixMilli())
		if err != nil {
			return err
		}
	}
	return nil
}

// liftStrikes enables each account that was disabled by its limit, and is under it now that a comment is no longer
// spam. One that an operator disabled stays so.
func liftStrikes(ctx context.Context, tx sqldb.Tx, c *Comment) error {
	for _, limit := range spamLimits(c) {
		reached, err := limit.reached(ctx, tx, c)
		if err != nil {
			return err
		}
		if reached {
			continue
		}
		_, err = tx.ExecContext(ctx, `UPDATE relay_accounts SET disabled_ms = 0 WHERE user_id = $1 AND automatic = 1`,
			limit.account)
		if err != nil {
			return err
		}
	}
	return nil
}

// SetDisabled stops an account and its keys from using the relay, or lets them again with a clean record.
func (r *Relay) SetDisabled(ctx context.Context, account string, disabled bool) error {
	if !disabled {
		return r.DB.Exec(ctx, `UPDATE relay_accounts SET disabled_ms = 0, forgiven = $1 WHERE user_id = $2`,
			idAt(r.Now().Add(time.Millisecond)), account)
	}
	return r.DB.Exec(ctx, `INSERT INTO relay_accounts (user_id, disabled_ms, forgiven, automatic) VALUES ($1, $2, '', 0)
		ON CONFLICT (user_id) DO UPDATE SET automatic = 0, disabled_ms =
			CASE WHEN relay_accounts.disabled_ms = 0 THEN excluded.disabled_ms ELSE relay_accounts.disabled_ms END`,
		account, r.Now().UnixMilli())
}

// Disabled returns those of the accounts that are disabled, with the time. With none named, it returns all that are.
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
