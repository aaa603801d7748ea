package auth

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"sync"
	"time"
)

const (
	// QuotaWindow is the period of a key's quotas. It is counted from its first use.
	QuotaWindow = 24 * time.Hour
	// defaultDailyBytes is enough to replace the most rules that a tied key may have several times a day.
	defaultDailyBytes = 64 << 20
	defaultRelayCalls = 500
	// maxLease bounds how many requests a process counts ahead.
	maxLease = 1000
)

// Quota is where a key stands after a request. With a zero Limit it has none.
type Quota struct {
	Limit, Left int64
	// Reset is how long the window has to go.
	Reset   time.Duration
	Refused bool
}

// usage is a row of the table of quotas.
type usage struct {
	startedMs, used int64
	window          time.Duration
}

func (u usage) ends() time.Time { return time.UnixMilli(u.startedMs).Add(u.window) }

func (u usage) quota(limit int64, now time.Time, refused bool) Quota {
	reset := min(u.ends().Sub(now.Truncate(time.Millisecond)), u.window)
	return Quota{Limit: limit, Left: max(0, limit-u.used), Reset: reset, Refused: refused}
}

// spend adds to what a subject has used, unless that has reached the limit. It is one statement, and so exact however
// many run at once, on any node.
func (r *Keyring) spend(ctx context.Context, subject string, amount, limit int64) (_ usage, refused bool, _ error) {
	return r.spendWithin(ctx, QuotaWindow, subject, amount, limit)
}

// spendWithin is spend for a window of any length.
func (r *Keyring) spendWithin(
	ctx context.Context, window time.Duration, subject string, amount, limit int64,
) (_ usage, refused bool, _ error) {
	now := r.now().UnixMilli()
	expired := now - window.Milliseconds()
	u := usage{startedMs: now, window: window}
	// A key that is over its limit must not cost a write.
	err := r.db.Reader.QueryRowContext(ctx, `SELECT started_ms, used FROM quotas WHERE subject = $1 AND started_ms > $2`,
		subject, expired).Scan(&u.startedMs, &u.used)
	if err != nil && !errors.Is(err, sql.ErrNoRows) {
		return u, false, fmt.Errorf("reading a quota: %w", err)
	}
	if u.used >= limit {
		return u, true, nil
	}
	err = r.db.Writer.QueryRowContext(context.WithoutCancel(ctx), `
		INSERT INTO quotas (subject, started_ms, used) VALUES ($1, $2, $3) ON CONFLICT (subject) DO UPDATE SET
			used = CASE WHEN quotas.started_ms <= $4 THEN excluded.used ELSE quotas.used + excluded.used END,
			started_ms = CASE WHEN quotas.started_ms <= $4 THEN excluded.started_ms ELSE quotas.started_ms END
		WHERE quotas.started_ms <= $4 OR quotas.used < $5
		RETURNING started_ms, used`, subject, now, amount, expired, limit).Scan(&u.startedMs, &u.used)
	if errors.Is(err, sql.ErrNoRows) {
		u.used = limit
		return u, true, nil
	}
	if err != nil {
		return u, false, fmt.Errorf("counting a request: %w", err)
	}
	return u, false, nil
}

func relayCallsOf(user string) string { return "token " + user }

// SpendRelayCall counts a call to the comment relay. That has a limit by default, and one for each user of tokens.
func (r *Keyring) SpendRelayCall(ctx context.Context, key *Key) (Quota, error) {
	subject := key.Sender()
	limit := int64(cmp.Or(key.DailyLimit, defaultRelayCalls))
	switch {
	case key.User != "":
		subject = relayCallsOf(key.User)
		limit = defaultRelayCalls
	case key.DailyLimit == 0 && key.Allows(Partner):
		return Quota{}, nil
	}
	u, refused, err := r.spend(ctx, subject, 1, limit)
	return u.quota(limit, r.now(), refused), err
}

// lease is requests that this process has counted in the database ahead of their coming, so that a busy key does not
// cost a write for each. A restart loses what is spare, which for a key is under 1% of both what is used and what is left.
type lease struct {
	mu    sync.Mutex
	usage usage
	spare int64
}

// SpendRequest counts a request against a key's DailyLimit, which must be set.
func (r *Keyring) SpendRequest(ctx context.Context, key *Key) (Quota, error) {
	limit := int64(key.DailyLimit)
	l := key.requests
	l.mu.Lock()
	defer l.mu.Unlock()
	if !r.now().Before(l.usage.ends()) {
		l.usage = usage{}
		l.spare = 0
	}
	if l.spare == 0 {
		size := max(1, min(l.usage.used/100, (limit-l.usage.used)/100, maxLease))
		u, refused, err := r.spend(ctx, key.Sender(), size, limit)
		if refused || err != nil {
			return u.quota(limit, r.now(), refused), err
		}
		l.usage = u
		l.spare = size
	}
	// The limit may have been lowered since the lease was taken.
	refused := l.usage.used-l.spare >= limit
	if !refused {
		l.spare--
	}
	return usage{l.usage.startedMs, l.usage.used - l.spare, QuotaWindow}.quota(limit, r.now(), refused), nil
}

// SpendBytes counts what a tied key is about to add to the log. The addition that crosses the limit still goes
// through, so that none is too large for every day. refund takes it back, if it comes to nothing.
func (r *Keyring) SpendBytes(ctx context.Context, key *Key, size int64) (_ Quota, refund func(), _ error) {
	subject := "bytes " + key.ID
	limit := cmp.Or(key.DailyBytes, defaultDailyBytes)
	u, refused, err := r.spend(ctx, subject, size, limit)
	refund = func() {
		// If this fails, the key has a little less for the day.
		_, _ = r.db.Writer.ExecContext(context.WithoutCancel(ctx),
			`UPDATE quotas SET used = used - $1 WHERE subject = $2 AND started_ms = $3`, size, subject, u.startedMs)
	}
	return u.quota(limit, r.now(), refused), refund, err
}
