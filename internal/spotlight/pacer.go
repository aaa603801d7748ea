package spotlight

import (
	"context"
	"database/sql"
	"math"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/millrace/millrace/internal/store/sqldb"
)

// paceBatch is the most blocks that one change advances, and the most entries that it expires.
const paceBatch = 200

// blockGroup is the unit of pacing: no block affects one of another country or audience.
type blockGroup struct{ country, audience string }

// Share reports whether this node paces the group of blocks with a name. Nil means that it paces all.
type Share func(name string) bool

// Run paces this node's blocks until ctx ends. It looks at the clock at least once an interval.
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
		case <-s.wakePacer:
		case <-time.After(wait):
		case <-ctx.Done():
		}
	}
}

// Pace does all that is due, and returns when something next will be, or zero.
func (s *Spotlight) Pace(ctx context.Context, share Share) (next time.Time, err error) {
	for {
		now := s.parts.Now().UnixMilli()
		var firstShift, lastShift, expiry sql.NullInt64
		var notices int64
		err = s.parts.DB.Reader.QueryRowContext(ctx, `SELECT
			(SELECT MIN(due_ms) FROM spotlight_blocks WHERE due_ms > 0),
			(SELECT MAX(due_ms) FROM spotlight_blocks WHERE due_ms > 0),
			(SELECT MIN(expires_ms) FROM spotlight_entries WHERE state <> 'ended'),
			(SELECT COUNT(*) FROM spotlight_notices)`).Scan(&firstShift, &lastShift, &expiry, &notices)
		if err != nil {
			return time.Time{}, err
		}
		// No block is due later than this, unless the clock has been put back.
		horizon := now + 2*s.settings.Load().idle()
		switch {
		case notices > 0:
			err = s.HandleNotices(ctx)
		case expiry.Valid && expiry.Int64 <= now:
			err = s.expireDue(ctx, now)
		case firstShift.Valid && firstShift.Int64 <= now || lastShift.Int64 > horizon:
			var shifted bool
			shifted, err = s.shiftDue(ctx, now, horizon, share)
			if err == nil && !shifted {
				return timeOf(now + othersPause), nil
			}
		case firstShift.Valid && (!expiry.Valid || firstShift.Int64 < expiry.Int64):
			return timeOf(firstShift.Int64), nil
		default:
			return timeOf(expiry.Int64), nil
		}
		if err != nil {
			return time.Time{}, err
		}
	}
}

// othersPause is how many milliseconds to wait when the only blocks that are due belong to other nodes.
const othersPause = 100

// expireDue ends the entries whose time is up, in one change for each country.
func (s *Spotlight) expireDue(ctx context.Context, now int64) error {
	countries, err := sqldb.Column[string](ctx, s.parts.DB,
		`SELECT DISTINCT country FROM spotlight_entries WHERE state <> 'ended' AND expires_ms <= $1`, now)
	if err != nil {
		return err
	}
	var changes errgroup.Group
	for _, country := range countries {
		expire := func(ctx context.Context, c *change) error { return c.expire(ctx, country) }
		changes.Go(func() error { return s.change(ctx, scopeOf(lockOf(country)), expire) })
	}
	return changes.Wait()
}

func (c *change) expire(ctx context.Context, country string) error {
	entries, err := queryEntries(ctx, c.tx,
		`state <> 'ended' AND expires_ms <= $1 AND country = $2 ORDER BY expires_ms LIMIT $3`, c.now, country, paceBatch)
	if err != nil {
		return err
	}
	for _, e := range entries {
		if err := c.endOne(ctx, e, Expired); err != nil {
			return err
		}
	}
	return nil
}

// shiftDue advances the blocks that are due, in one change for each group.
func (s *Spotlight) shiftDue(ctx context.Context, now, horizon int64, share Share) (shifted bool, err error) {
	due := map[blockGroup][]int64{}
	limit := paceBatch
	if share != nil {
		limit = math.MaxInt32 // other nodes' blocks must not crowd out this one's
	}
	err = sqldb.EachRow(ctx, s.parts.DB, func(rows *sql.Rows) error {
		var p blockGroup
		var number int64
		err := rows.Scan(&p.country, &p.audience, &number)
		if len(due[p]) < paceBatch && (share == nil || share(p.country+" "+p.audience)) {
			due[p] = append(due[p], number)
		}
		return err
	}, `SELECT country, audience, number FROM spotlight_blocks
		WHERE due_ms > 0 AND (due_ms <= $1 OR due_ms > $2) ORDER BY due_ms LIMIT $3`, now, horizon, limit)
	if err != nil {
		return false, err
	}
	var changes errgroup.Group
	for group, blocks := range due {
		touch := func(_ context.Context, c *change) error { //nolint:unparam // other changes can fail
			for _, number := range blocks {
				c.touched[number] = true
			}
			return nil
		}
		changes.Go(func() error { return s.change(ctx, scopeOf(lockOf(group.country)), touch) })
	}
	return len(due) > 0, changes.Wait()
}
