package spotlight

import (
	"context"
	"database/sql"
	"math"
	"time"

	"github.com/millrace/millrace/internal/store/sqldb"
)

// paceStep is the most blocks, or entries that expire, in one change.
const paceStep = 200

// part is the unit of pacing: no block affects one of another country or audience.
type part struct{ country, audience string }

// Share says whether this node paces the part with a name. Nil means all of them.
type Share func(name string) bool

// Run paces a share of the blocks until ctx ends. It looks at the clock at least once an interval.
func (s *Spotlight) Run(ctx context.Context, interval time.Duration, share Share) {
	for ctx.Err() == nil {
		next, err := s.Pace(ctx, share)
		wait := interval
		if err == nil && !next.IsZero() {
			wait = min(wait, next.Sub(s.parts.Now()))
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
}

// Pace does all that is due, and returns when something next will be, or zero.
func (s *Spotlight) Pace(ctx context.Context, share Share) (next time.Time, err error) {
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
			var shifted bool
			if shifted, err = s.shiftDue(ctx, now, horizon, share); !shifted && err == nil {
				return timeOf(now + othersPause), nil
			}
		case shift.Valid && (!expiry.Valid || shift.Int64 < expiry.Int64):
			return timeOf(shift.Int64), nil
		default:
			return timeOf(expiry.Int64), nil
		}
	}
	return next, err
}

// othersPause is the milliseconds until the next look, while all that is due is other nodes'.
const othersPause = 100

func (c *change) expire(ctx context.Context) error {
	entries, err := queryEntries(ctx, c.tx, `state <> 'ended' AND expires_ms <= $1 ORDER BY expires_ms LIMIT $2`, c.now,
		paceStep)
	for _, e := range entries {
		if err == nil {
			err = c.endOne(ctx, e, Expired)
		}
	}
	return err
}

// shiftDue settles blocks that are due, in one change for each part.
func (s *Spotlight) shiftDue(ctx context.Context, now, horizon int64, share Share) (shifted bool, err error) {
	due, limit := map[part][]int64{}, paceStep
	if share != nil {
		limit = math.MaxInt32 // others' blocks must not use it up
	}
	err = sqldb.EachRow(ctx, s.parts.DB, func(rows *sql.Rows) error {
		var p part
		var number int64
		err := rows.Scan(&p.country, &p.audience, &number)
		if len(due[p]) < paceStep && (share == nil || share(p.country+" "+p.audience)) {
			due[p] = append(due[p], number)
		}
		return err
	}, `SELECT country, audience, number FROM spotlight_blocks WHERE due_ms > 0 AND (due_ms <= $1 OR due_ms > $2) ORDER BY due_ms LIMIT $3`, now, horizon, limit)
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
	return len(due) > 0, err
}
