package spotlight

import (
	"context"
	"database/sql"
	"maps"
	"slices"

	"github.com/millrace/millrace/internal/store/sqldb"
)

// slot is a row of spotlight_turns: one entry in one block.
type slot struct {
	entry int64
	// rank, the column "turn", orders the rows of one state. For those that wait it is the order of purchase, and for
	// those that rest the time of dropping out. For those that show it is the time of coming in, and the highest is first.
	rank int64
	user string
}

// block is a block that a change is advancing.
type block struct {
	*change
	number int64
	// shifted is when an entry last took first place.
	shifted int64
	// showing is in display order.
	showing []slot
}

// advanceBlocks advances every block that the change has touched, and then updates the states of entries.
func (c *change) advanceBlocks(ctx context.Context) error {
	for _, number := range slices.Sorted(maps.Keys(c.touched)) {
		c.stale[number] = true
		b := block{change: c, number: number}
		if err := b.advance(ctx); err != nil {
			return err
		}
	}
	for number := range c.moved {
		if err := c.refreshState(ctx, number); err != nil {
			return err
		}
	}
	return nil
}

// load reads a block's last shift and the entries that it shows.
func (b *block) load(ctx context.Context) error {
	err := b.tx.QueryRowContext(ctx, `SELECT shifted_ms FROM spotlight_blocks WHERE number = $1`, b.number).
		Scan(&b.shifted)
	if err != nil {
		return err
	}
	// A clock that is put back must not stop the block, nor leave those resting behind all who drop out later.
	if back := b.shifted - b.now; back > 0 {
		b.shifted = b.now
		err := b.exec(ctx, `UPDATE spotlight_turns SET turn = turn - $2
			WHERE block = $1 AND state = 'resting' AND turn > 0`, b.number, back)
		if err != nil {
			return err
		}
	}
	b.showing, err = b.slots(ctx, `t.state = 'showing' ORDER BY t.turn DESC`)
	return err
}

// advance shifts a block if it is time, fits it to its number of slots, and records when it is next due.
func (b *block) advance(ctx context.Context) error {
	if err := b.load(ctx); err != nil {
		return err
	}
	waiting, err := b.slots(ctx, `t.state = 'waiting' ORDER BY t.turn LIMIT 2`)
	if err != nil {
		return err
	}
	switch {
	case len(waiting) > 0 && b.now >= b.shifted+b.settings.interval():
		err = b.admit(ctx, waiting[0])
		waiting = waiting[1:]
	case len(waiting) == 0 && len(b.showing) > 0 && b.now >= b.shifted+b.settings.idle():
		err = b.rotate(ctx)
	}
	if err != nil {
		return err
	}
	if err := b.fit(ctx); err != nil {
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
	return b.exec(ctx, `UPDATE spotlight_blocks SET shifted_ms = $2, due_ms = $3 WHERE number = $1`,
		b.number, b.shifted, due)
}

// admit shows the entry at the head of the queue. However long it has waited, it then lasts long enough to pass
// through the block.
func (b *block) admit(ctx context.Context, s slot) error {
	if err := b.shift(ctx, s); err != nil {
		return err
	}
	return b.exec(ctx, `UPDATE spotlight_entries SET expires_ms = $2 WHERE number = $1 AND expires_ms < $2`,
		s.entry, b.now+b.settings.passThroughTime())
}

func (b *block) slots(ctx context.Context, where string) (slots []slot, err error) {
	err = sqldb.EachRow(ctx, b.tx, func(rows *sql.Rows) error {
		var s slot
		err := rows.Scan(&s.entry, &s.rank, &s.user)
		slots = append(slots, s)
		return err
	}, `SELECT t.entry, t.turn, e.user_id FROM spotlight_turns t JOIN spotlight_entries e ON e.number = t.entry
		WHERE t.block = $1 AND `+where, b.number)
	return slots, err
}

// nextResting returns the entry that has rested longest, of those whose members are not showing.
func (b *block) nextResting(ctx context.Context) ([]slot, error) {
	return b.slots(ctx, `t.state = 'resting' AND e.user_id NOT IN (
		SELECT user_id FROM spotlight_turns s JOIN spotlight_entries ON number = s.entry
		WHERE s.block = $1 AND s.state = 'showing') ORDER BY t.turn LIMIT 1`)
}

// shift puts an entry in first place. Any other entry of the same member drops out.
func (b *block) shift(ctx context.Context, s slot) error {
	if i := slices.IndexFunc(b.showing, func(other slot) bool { return other.user == s.user }); i >= 0 {
		if err := b.rest(ctx, i); err != nil {
			return err
		}
	}
	b.shifted = b.now
	s.rank = b.now
	if len(b.showing) > 0 {
		s.rank = max(s.rank, b.showing[0].rank+1)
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
	if len(next) > 0 {
		return b.shift(ctx, next[0])
	}
	if len(b.showing) == 1 {
		return nil
	}
	return b.shift(ctx, b.showing[len(b.showing)-1])
}

// fit drops what is past the last slot, or fills free slots at the end with resting entries, which moves nobody else.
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
		next[0].rank = b.now
		if len(b.showing) > 0 {
			next[0].rank = b.showing[len(b.showing)-1].rank - 1
		} else if b.now >= b.shifted+b.settings.idle() {
			b.shifted = b.now // or it would rotate at once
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
	s.rank = b.now
	b.showing = slices.Delete(b.showing, place, place+1)
	return b.move(ctx, s, Resting)
}

func (b *block) move(ctx context.Context, s slot, state State) error {
	b.moved[s.entry] = true
	return b.exec(ctx, `UPDATE spotlight_turns SET state = $3, turn = $4, entered_ms = $5
		WHERE entry = $1 AND block = $2`, s.entry, b.number, string(state), s.rank, b.now)
}

// expectedStart returns when a waiting entry is expected to take first place in its nearest district.
func (s *Spotlight) expectedStart(ctx context.Context, from sqldb.Querier, number, now int64) (int64, error) {
	interval := s.settings.Load().interval()
	var times []int64
	err := sqldb.EachRow(ctx, from, func(rows *sql.Rows) error {
		var shifted, ahead int64
		err := rows.Scan(&shifted, &ahead)
		times = append(times, max(now, min(shifted, now)+interval)+ahead*interval)
		return err
	}, `SELECT b.shifted_ms,
			(SELECT COUNT(*) FROM spotlight_turns o WHERE o.block = t.block AND o.state = 'waiting' AND o.turn < t.turn)
		FROM spotlight_turns t JOIN spotlight_blocks b ON b.number = t.block
		WHERE t.entry = $1 AND t.home AND t.state = 'waiting'`, number)
	if len(times) == 0 {
		return now, err
	}
	return slices.Min(times), err
}
