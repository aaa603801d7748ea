package spotlight

import (
	"context"
	"database/sql"
	"maps"
	"slices"

	"github.com/millrace/millrace/internal/store/sqldb"
)

// A block's turns are in order within each state. Those waiting go by when they were bought, those resting by when
// they dropped out, and those showing by when they came in, the latest first.

// slot is an entry in a block.
type slot struct {
	entry, turn int64
	user        string
}

// block is one that is being settled.
type block struct {
	*change
	number, shifted int64
	// showing has the first place first.
	showing []slot
}

func (c *change) settleAll(ctx context.Context) error {
	for _, number := range slices.Sorted(maps.Keys(c.unsettled)) {
		c.stale[number] = true
		if err := (&block{change: c, number: number}).settle(ctx); err != nil {
			return err
		}
	}
	for number := range c.moved {
		if err := c.restate(ctx, number); err != nil {
			return err
		}
	}
	return nil
}

// settle fits a block to its slots, shifts it if it is time, and notes when it next will be.
func (b *block) settle(ctx context.Context) (err error) {
	if err := b.tx.QueryRowContext(ctx, `SELECT shifted_ms FROM spotlight_blocks WHERE number = $1`,
		b.number).Scan(&b.shifted); err != nil {
		return err
	}
	// A clock that is put back must not stop the block, nor leave those resting behind all who drop out later.
	if back := b.shifted - b.now; back > 0 {
		b.shifted = b.now
		if err := b.exec(ctx, `UPDATE spotlight_turns SET turn = turn - $2 WHERE block = $1 AND state = 'resting' AND turn > 0`, b.number, back); err != nil {
			return err
		}
	}
	if b.showing, err = b.slots(ctx, `t.state = 'showing' ORDER BY t.turn DESC`); err != nil {
		return err
	}
	waiting, err := b.slots(ctx, `t.state = 'waiting' ORDER BY t.turn LIMIT 2`)
	if err != nil {
		return err
	}
	switch {
	case len(waiting) > 0 && b.now >= b.shifted+b.settings.interval():
		if err = b.shift(ctx, waiting[0]); err == nil {
			// However late its turn has come, it lasts long enough to pass through.
			err = b.exec(ctx, `UPDATE spotlight_entries SET expires_ms = $2 WHERE number = $1 AND expires_ms < $2`,
				waiting[0].entry, b.now+b.settings.leastTime())
		}
		waiting = waiting[1:]
	case len(waiting) == 0 && len(b.showing) > 0 && b.now >= b.shifted+b.settings.idle():
		err = b.rotate(ctx)
	}
	if err == nil {
		err = b.fit(ctx)
	}
	if err != nil {
		return err
	}
	var due int64
	if len(waiting) > 0 {
		due = b.shifted + b.settings.interval()
	} else if len(b.showing) > 0 {
		due = b.shifted + b.settings.idle()
		if due <= b.now {
			due = b.now + b.settings.idle() // a lone entry has nothing to rotate with
		}
	}
	return b.exec(ctx, `UPDATE spotlight_blocks SET shifted_ms = $2, due_ms = $3 WHERE number = $1`, b.number, b.shifted, due)
}

func (b *block) slots(ctx context.Context, where string) (slots []slot, err error) {
	err = sqldb.EachRow(ctx, b.tx, func(rows *sql.Rows) error {
		var s slot
		err := rows.Scan(&s.entry, &s.turn, &s.user)
		slots = append(slots, s)
		return err
	}, `SELECT t.entry, t.turn, e.user_id FROM spotlight_turns t JOIN spotlight_entries e ON e.number = t.entry WHERE t.block = $1 AND `+where, b.number)
	return slots, err
}

// nextResting returns the entry that has rested longest, of those whose members are not showing.
func (b *block) nextResting(ctx context.Context) ([]slot, error) {
	return b.slots(ctx, `t.state = 'resting' AND e.user_id NOT IN (SELECT user_id FROM spotlight_turns s JOIN spotlight_entries ON number = s.entry
		WHERE s.block = $1 AND s.state = 'showing') ORDER BY t.turn LIMIT 1`)
}

// shift puts an entry in first place. It takes the place of any other of its member's.
func (b *block) shift(ctx context.Context, s slot) error {
	if i := slices.IndexFunc(b.showing, func(other slot) bool { return other.user == s.user }); i >= 0 {
		if err := b.rest(ctx, i); err != nil {
			return err
		}
	}
	b.shifted, s.turn = b.now, b.now
	if len(b.showing) > 0 {
		s.turn = max(s.turn, b.showing[0].turn+1)
	}
	b.showing = slices.Insert(b.showing, 0, s)
	return b.move(ctx, s, Showing)
}

// rotate brings back an earlier entry or, if all are showing, the last of them.
func (b *block) rotate(ctx context.Context) error {
	next, err := b.nextResting(ctx)
	if err != nil {
		return err
	}
	if len(next) == 0 && len(b.showing) == 1 {
		return nil
	} else if len(next) == 0 {
		return b.shift(ctx, b.showing[len(b.showing)-1])
	}
	return b.shift(ctx, next[0])
}

// fit drops what is past the last slot, or fills free slots from behind, which moves nobody.
func (b *block) fit(ctx context.Context) error {
	for len(b.showing) > b.settings.Slots {
		if err := b.rest(ctx, len(b.showing)-1); err != nil {
			return err
		}
	}
	for len(b.showing) < b.settings.Slots {
		next, err := b.nextResting(ctx)
		if err != nil || len(next) == 0 {
			return err
		}
		next[0].turn = b.now
		if len(b.showing) > 0 {
			next[0].turn = b.showing[len(b.showing)-1].turn - 1
		} else if b.now >= b.shifted+b.settings.idle() {
			b.shifted = b.now // so that it stands for a while as it is
		}
		b.showing = append(b.showing, next[0])
		if err := b.move(ctx, next[0], Showing); err != nil {
			return err
		}
	}
	return nil
}

func (b *block) rest(ctx context.Context, place int) error {
	s := b.showing[place]
	s.turn, b.showing = b.now, slices.Delete(b.showing, place, place+1)
	return b.move(ctx, s, Resting)
}

func (b *block) move(ctx context.Context, s slot, state State) error {
	b.moved[s.entry] = true
	return b.exec(ctx, `UPDATE spotlight_turns SET state = $3, turn = $4, entered_ms = $5 WHERE entry = $1 AND block = $2`, s.entry, b.number, string(state), s.turn, b.now)
}

// turnOf returns when a waiting entry is first expected to take first place in its nearest district.
func (s *Spotlight) turnOf(ctx context.Context, from sqldb.Querier, number, now int64) (int64, error) {
	interval := s.settings.Load().interval()
	var times []int64
	err := sqldb.EachRow(ctx, from, func(rows *sql.Rows) error {
		var shifted, ahead int64
		err := rows.Scan(&shifted, &ahead)
		times = append(times, max(now, min(shifted, now)+interval)+ahead*interval)
		return err
	}, `SELECT b.shifted_ms, (SELECT COUNT(*) FROM spotlight_turns o WHERE o.block = t.block AND o.state = 'waiting' AND o.turn < t.turn)
		FROM spotlight_turns t JOIN spotlight_blocks b ON b.number = t.block WHERE t.entry = $1 AND t.home AND t.state = 'waiting'`, number)
	if len(times) == 0 {
		return now, err
	}
	return slices.Min(times), err
}
