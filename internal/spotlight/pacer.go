package spotlight

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/millrace/millrace/internal/database"
)

const (
	// paceStep is the most blocks, or entries that expire, in one change.
	paceStep = 200
	// saveInterval is how long views are counted in memory alone, and so what a crash can lose of them.
	saveInterval = 5 * time.Second
)

// Run paces all blocks until ctx ends. It looks at the clock at least once an interval.
func (s *Spotlight) Run(ctx context.Context, interval time.Duration) {
	saved := time.Now()
	for ctx.Err() == nil {
		next, err := s.Pace(ctx)
		wait := interval
		if err == nil && !next.IsZero() {
			wait = min(wait, next.Sub(s.parts.Now()))
		}
		if time.Since(saved) >= saveInterval {
			err, saved = errors.Join(err, s.saveViews(ctx)), time.Now()
		}
		if err != nil && ctx.Err() == nil {
			s.parts.Logger.Error("cannot pace the spotlight; trying again", "error", err)
		}
		select {
		case <-s.sooner:
		case <-time.After(wait):
		case <-ctx.Done():
		}
	}
	if err := s.saveViews(context.WithoutCancel(ctx)); err != nil {
		s.parts.Logger.Error("the spotlight's last views are not saved", "error", err)
	}
}

// part is the unit of pacing: no block affects one of another country or audience.
type part struct{ country, audience string }

// Pace does all that is due, and returns when something next will be, or zero.
func (s *Spotlight) Pace(ctx context.Context) (next time.Time, err error) {
	for err == nil {
		var shift, expiry, notices, future sql.NullInt64
		now := s.parts.Now().UnixMilli()
		err = s.parts.DB.Reader.QueryRowContext(ctx, `SELECT (SELECT MIN(due_ms) FROM spotlight_blocks WHERE due_ms > 0),
			(SELECT MIN(expires_ms) FROM spotlight_entries WHERE state <> 'ended'), (SELECT COUNT(*) FROM spotlight_notices),
			(SELECT MAX(due_ms) FROM spotlight_blocks WHERE due_ms > 0)`).Scan(&shift, &expiry, &notices, &future)
		// Nothing is ever due later than this, unless the clock has been put back.
		horizon := now + 2*s.settings.Load().idle()
		switch {
		case err != nil:
		case notices.Int64 > 0:
			err = s.HandleNotices(ctx)
		case expiry.Valid && expiry.Int64 <= now:
			err = s.change(ctx, func(ctx context.Context, c *change) error { return c.expire(ctx) })
		case shift.Valid && shift.Int64 <= now || future.Int64 > horizon:
			err = s.shiftDue(ctx, now, horizon)
		case shift.Valid && (!expiry.Valid || shift.Int64 < expiry.Int64):
			return timeOf(shift.Int64), nil
		default:
			return timeOf(expiry.Int64), nil
		}
	}
	return next, err
}

func (c *change) expire(ctx context.Context) error {
	entries, err := queryEntries(ctx, c.tx, `state <> 'ended' AND expires_ms <= $1 ORDER BY expires_ms LIMIT $2`, c.now, paceStep)
	for _, e := range entries {
		if err == nil {
			err = c.endOne(ctx, e, Expired)
		}
	}
	return err
}

// shiftDue settles blocks that are due, in one change for each part.
func (s *Spotlight) shiftDue(ctx context.Context, now, horizon int64) error {
	due := map[part][]int64{}
	err := database.EachRow(ctx, s.parts.DB, func(rows *sql.Rows) error {
		var p part
		var number int64
		err := rows.Scan(&p.country, &p.audience, &number)
		due[p] = append(due[p], number)
		return err
	}, `SELECT country, audience, number FROM spotlight_blocks WHERE due_ms > 0 AND (due_ms <= $1 OR due_ms > $2) ORDER BY due_ms LIMIT $3`, now, horizon, paceStep)
	for _, blocks := range due {
		if err == nil {
			err = s.change(ctx, func(_ context.Context, c *change) error {
				for _, number := range blocks {
					c.unsettled[number] = true
				}
				return nil
			})
		}
	}
	return err
}
