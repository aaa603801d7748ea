package relay

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/millrace/millrace/internal/auth"
	"github.com/millrace/millrace/internal/store/sqldb"
)

const (
	// Window is the length of a quota's period, which starts with its first request.
	Window       = 24 * time.Hour
	defaultLimit = 500
)

// Quota is the state of a key's daily allowance after a request. A zero Limit means that it has no limit.
type Quota struct {
	Limit, Left int
	Reset       time.Duration
	Refused     bool
}

// Spend counts a request. The update is one statement, so the count is exact however many run at once.
func (r *Relay) Spend(ctx context.Context, key *auth.Key) (Quota, error) {
	q := Quota{Limit: cmp.Or(key.DailyLimit, defaultLimit)}
	subject := key.Sender()
	switch {
	case key.User != "":
		q.Limit = defaultLimit
		subject = "token " + key.User
	case key.DailyLimit == 0 && key.Allows(auth.Partner):
		return Quota{}, nil
	}
	now := r.Now().UnixMilli()
	started := now
	used := 0
	ended := now - Window.Milliseconds()
	// A key that is over its limit must not cost a write.
	err := r.DB.Reader.QueryRowContext(ctx, `SELECT started_ms, used FROM quotas WHERE subject = $1 AND started_ms > $2`,
		subject, ended).Scan(&started, &used)
	q.Refused = used >= q.Limit
	if !q.Refused && (err == nil || errors.Is(err, sql.ErrNoRows)) {
		err = r.DB.Writer.QueryRowContext(context.WithoutCancel(ctx),
			`INSERT INTO quotas (subject, started_ms, used) VALUES ($1, $2, 1) ON CONFLICT (subject) DO UPDATE SET
			used = CASE WHEN quotas.started_ms <= $3 THEN 1 ELSE quotas.used + 1 END,
			started_ms = CASE WHEN quotas.started_ms <= $3 THEN excluded.started_ms ELSE quotas.started_ms END
			WHERE quotas.started_ms <= $3 OR quotas.used < $4 RETURNING started_ms, used`,
			subject, now, ended, q.Limit).Scan(&started, &used)
		if errors.Is(err, sql.ErrNoRows) {
			q.Refused = true
			used = q.Limit
			err = nil
		}
	}
	if err != nil {
		return Quota{}, fmt.Errorf("counting a request: %w", err)
	}
	q.Left = max(0, q.Limit-used)
	q.Reset = min(time.Duration(started-ended)*time.Millisecond, Window)
	return q, nil
}

func (r *Relay) pruneQuotas(ctx context.Context) error {
	ended := r.Now().Add(-Window).UnixMilli()
	some, err := sqldb.Column[int](ctx, r.DB, `SELECT 1 FROM quotas WHERE started_ms <= $1 LIMIT 1`, ended)
	if len(some) > 0 {
		_, err = r.DB.Writer.ExecContext(ctx, `DELETE FROM quotas WHERE started_ms <= $1`, ended)
	}
	return err
}
