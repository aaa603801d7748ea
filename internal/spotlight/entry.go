package spotlight

import (
	"context"
	"database/sql"
	"strings"
	"time"

	"github.com/millrace/millrace/internal/store/sqldb"
	"github.com/millrace/millrace/internal/webhook"
)

// State is the state of a turn in its block. An entry has that of its turns in the nearest district. The values are
// stored.
type State string

// The states.
const (
	WaitingForPhoto State = "waiting_for_photo"
	Waiting         State = "waiting"
	Showing         State = "showing"
	// Resting has dropped out of the block, and may rotate back in.
	Resting State = "resting"
	Ended   State = "ended"
)

// EndReason says why an entry ended. The values are stored.
type EndReason string

// The reasons.
const (
	Expired   EndReason = "expired"
	Withdrawn EndReason = "withdrawn"
	NoPhoto   EndReason = "no_photo"
	Banned    EndReason = "banned"
	Hidden    EndReason = "hidden"
	Erased    EndReason = "erased"
)

// An entry's reference is one of these prefixes, followed by the app's payment reference or an invitation's id.
const (
	paid    = "p"
	invited = "i"
)

// entry is a row of spotlight_entries.
type entry struct {
	// number orders entries by purchase, and id is the one that users see.
	number              int64
	id, reference, user string
	// These are copied from the member. face is the encoded [Face].
	country, category, photoID string
	face                       []byte

	state     State
	endReason EndReason
	// started is zero until the entry is first shown in the nearest district.
	created, started, expires int64
	// shown is the time shown before the current stretch, which began at showingSince.
	showingSince, shown int64
	views               int64
}

const entryColumns = `number, id, reference, user_id, country, category, photo_id, face, state, end_reason,
	created_ms, started_ms, expires_ms, showing_ms, shown_ms, views`

func queryEntries(ctx context.Context, from sqldb.Querier, where string, args ...any) (entries []*entry, err error) {
	err = sqldb.EachRow(ctx, from, func(rows *sql.Rows) error {
		e := new(entry)
		entries = append(entries, e)
		return rows.Scan(&e.number, &e.id, &e.reference, &e.user, &e.country, &e.category, &e.photoID, &e.face,
			&e.state, &e.endReason, &e.created, &e.started, &e.expires, &e.showingSince, &e.shown, &e.views)
	}, `SELECT `+entryColumns+` FROM spotlight_entries WHERE `+where, args...)
	return entries, err
}

func liveEntries(ctx context.Context, from sqldb.Querier, user string) ([]*entry, error) {
	return queryEntries(ctx, from, `user_id = $1 AND state <> 'ended' ORDER BY number`, user)
}

// insertEntry adds a new entry, for reconcile to fill in. It refuses one whose reference has just been taken by a user in
// another country, whose change did not wait for this one.
func (c *change) insertEntry(ctx context.Context, e *entry) error {
	inserted, err := sqldb.Column[int64](ctx, c.tx, `INSERT INTO spotlight_entries (`+entryColumns+`)
		VALUES ($1, $2, $3, $4, '', '', $5, $6, '', '', $7, 0, $8, 0, 0, 0)
		ON CONFLICT (reference) DO NOTHING RETURNING number`,
		e.number, e.id, e.reference, e.user, e.photoID, []byte{}, e.created, e.expires)
	if err == nil && len(inserted) == 0 {
		return referenceTaken()
	}
	return err
}

// saveEntry leaves views alone, which are saved separately.
func (c *change) saveEntry(ctx context.Context, e *entry) error {
	face := append([]byte{}, e.face...) // nil would be NULL
	return c.exec(ctx, `UPDATE spotlight_entries SET country = $2, category = $3, photo_id = $4, face = $5, state = $6,
			end_reason = $7, started_ms = $8, expires_ms = $9, showing_ms = $10, shown_ms = $11
		WHERE number = $1`,
		e.number, e.country, e.category, e.photoID, face, string(e.state), string(e.endReason), e.started, e.expires,
		e.showingSince, e.shown)
}

// setState keeps count of the time shown.
func (e *entry) setState(state State, now int64) {
	e.shown = e.shownBy(now)
	e.showingSince = 0
	e.state = state
	if state == Showing {
		e.showingSince = now
		if e.started == 0 {
			e.started = now
		}
	}
}

func (e *entry) shownBy(now int64) int64 {
	if e.state != Showing {
		return e.shown
	}
	return e.shown + max(0, min(now, e.expires)-e.showingSince)
}

// refreshState sets an entry's state from its turns in its nearest district.
func (c *change) refreshState(ctx context.Context, number int64) error {
	entries, err := queryEntries(ctx, c.tx, `number = $1`, number)
	if err != nil {
		return err
	}
	states, err := sqldb.Column[State](ctx, c.tx, `SELECT state FROM spotlight_turns WHERE entry = $1 AND home`, number)
	if err != nil || len(states) == 0 {
		return err // it has ended, or waits for a photo
	}
	e := entries[0]
	state := Waiting
	for _, s := range states {
		if s == Showing || s == Resting && state == Waiting {
			state = s
		}
	}
	// It may have been shown already in a district that has only now become its nearest.
	if state == Resting && e.started == 0 {
		e.started = c.now
	}
	if state == e.state {
		return nil
	}
	e.setState(state, c.now)
	return c.saveEntry(ctx, e)
}

// end takes an entry out of every block for good.
func (c *change) end(ctx context.Context, e *entry, reason EndReason) error {
	if err := c.setTurns(ctx, e, nil, false); err != nil {
		return err
	}
	e.setState(Ended, c.now)
	e.endReason = reason
	e.face = nil
	if payment, due := e.refund(); due {
		refund := event{Entry: e.id, User: e.user, Payment: payment, EndReason: reason}
		if err := c.emit(webhook.RefundDue, refund); err != nil {
			return err
		}
	}
	return c.saveEntry(ctx, e)
}

// refund returns the entry's payment, and whether that is to be given back if the entry ends now.
func (e *entry) refund() (payment string, due bool) {
	payment, isPaid := strings.CutPrefix(e.reference, paid)
	return payment, isPaid && e.started == 0
}

// endAll ends a member's entries, and frees any place that is held for them.
func (c *change) endAll(ctx context.Context, user string, reason EndReason) error {
	entries, err := liveEntries(ctx, c.tx, user)
	if err != nil {
		return err
	}
	for _, e := range entries {
		if err := c.end(ctx, e, reason); err != nil {
			return err
		}
	}
	err = c.exec(ctx, `UPDATE spotlight_reviews SET urgency = 1 WHERE user_id = $1`, user)
	if err != nil {
		return err
	}
	return c.release(ctx, `user_id = $1`, user)
}

// Entry is a member's paid or invited place in the spotlight. Its state and times are those of the nearest district.
type Entry struct {
	ID         string
	User       string
	Payment    string
	Invitation string
	Photo      string
	State      State
	CreatedAt  time.Time
	// StartsAt is when it was first shown, or is expected to be. It is nil if that is unknown.
	StartsAt     *time.Time
	ExpiresAt    time.Time
	Views        int64
	ShownSeconds float64
	EndReason    *EndReason
}

func (s *Spotlight) describe(ctx context.Context, e *entry) (d Entry, err error) {
	now := s.parts.Now().UnixMilli()
	starts := e.started
	d = Entry{
		ID:           e.id,
		User:         e.user,
		Photo:        e.photoID,
		State:        e.state,
		CreatedAt:    timeOf(e.created),
		ExpiresAt:    timeOf(e.expires),
		Views:        e.views + s.views.unsaved(e.number),
		ShownSeconds: float64(e.shownBy(now)) / 1000,
	}
	if invitation, isInvited := strings.CutPrefix(e.reference, invited); isInvited {
		d.Invitation = invitation
	} else {
		d.Payment = strings.TrimPrefix(e.reference, paid)
	}
	if e.state == Ended {
		d.EndReason = &e.endReason
	} else if starts == 0 && e.state == Waiting {
		starts, err = s.expectedStart(ctx, s.parts.DB, e.number, now)
	}
	if starts > 0 {
		d.StartsAt = new(timeOf(starts))
	}
	return d, err
}
