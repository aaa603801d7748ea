package spotlight

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"time"

	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/internal/store/sqldb"
)

// invitationRetention is how long an expired invitation is kept, so that using it says "expired" and not "unknown".
const invitationRetention = 24 * time.Hour

// Invitation reserves a free entry for one member.
type Invitation struct {
	ID        string
	User      string
	ExpiresAt time.Time
}

// Invite reserves a place for a member of the balanced category, or returns the invitation that they hold.
func (s *Spotlight) Invite(ctx context.Context, user string) (made Invitation, isNew bool, err error) {
	if err := s.parts.Room(); err != nil {
		return made, false, err
	}
	err = s.changeUser(ctx, user, func(ctx context.Context, c *change) error {
		m, err := c.invitable(ctx, user)
		if err != nil {
			return err
		}
		var expires int64
		err = c.tx.QueryRowContext(ctx,
			`SELECT id, expires_ms FROM spotlight_invitations WHERE user_id = $1 AND expires_ms > $2`,
			user, c.now).Scan(&made.ID, &expires)
		isNew = errors.Is(err, sql.ErrNoRows)
		if isNew {
			made.ID = newID("i_")
			expires = c.now + millis(c.settings.Balance.Hold)
			err = c.reserve(ctx, m, made.ID, expires)
		}
		made.User = user
		made.ExpiresAt = timeOf(expires)
		return err
	})
	return made, isNew, err
}

func (c *change) invitable(ctx context.Context, user string) (*Member, error) {
	m, err := c.member(ctx, user)
	if err != nil {
		return nil, err
	}
	if err := c.checkEligible(ctx, user, m); err != nil {
		return nil, err
	}
	live, err := liveEntries(ctx, c.tx, user)
	category := c.settings.Balance.Category
	photo := m.photoFor("")
	switch {
	case err != nil:
		return nil, err
	case category == "":
		return nil, fault.New(fault.Conflict, "not_eligible",
			`Nobody is invited until PUT /v1/spotlight/settings names a "category" under "balance".`)
	case m.Category != category:
		return nil, notEligible("is not of the category %s", input.Quote(category))
	case photo == nil || photo.Status != Approved:
		return nil, notEligible("has no approved photo")
	case slices.ContainsFunc(live, func(e *entry) bool { return e.state != Resting }):
		return nil, notEligible("is showing or waiting already")
	}
	return m, nil
}

// reserve holds a place in all the member's blocks, if the category is under its quota in each block of
// their nearest district.
func (c *change) reserve(ctx context.Context, m *Member, id string, expires int64) error {
	if err := c.forgetInvitations(ctx, m.Country); err != nil {
		return err
	}
	blocks, err := c.blocksOf(ctx, m)
	if err != nil {
		return err
	}
	for block, nearest := range blocks {
		if nearest {
			if err := c.checkQuota(ctx, block, m.Category); err != nil {
				return err
			}
		}
		err := c.exec(ctx, `INSERT INTO spotlight_holds (invitation, block) VALUES ($1, $2)`, id, block)
		if err != nil {
			return err
		}
	}
	return c.exec(ctx, `INSERT INTO spotlight_invitations (id, user_id, expires_ms, country) VALUES ($1, $2, $3, $4)`,
		id, m.User, expires, m.Country)
}

// checkQuota counts the category's members who are showing or waiting in a block, and the open invitations.
func (c *change) checkQuota(ctx context.Context, block int64, category string) error {
	var taken int
	err := c.tx.QueryRowContext(ctx, `SELECT
		(SELECT COUNT(DISTINCT user_id) FROM spotlight_turns t JOIN spotlight_entries ON number = entry
			WHERE block = $1 AND t.state IN ('showing', 'waiting') AND category = $2) +
		(SELECT COUNT(*) FROM spotlight_holds JOIN spotlight_invitations ON id = invitation
			WHERE block = $1 AND expires_ms > $3)`, block, category, c.now).Scan(&taken)
	if err == nil && taken >= c.settings.quota() {
		return fault.New(fault.Conflict, "no_place_free",
			"That category has its share of the member's nearest district. Ask again later.")
	}
	return err
}

// Decline frees an invitation's place. One that has been used or has expired stays as it is.
func (s *Spotlight) Decline(ctx context.Context, id string) error {
	user, _, err := loadInvitation(ctx, s.parts.DB, id)
	if err != nil {
		return err
	}
	return s.changeUser(ctx, user, func(ctx context.Context, c *change) error {
		if _, err := c.member(ctx, user); err != nil {
			return err
		}
		return c.release(ctx, `id = $1`, id)
	})
}

func loadInvitation(ctx context.Context, from sqldb.Querier, id string) (user string, expires int64, err error) {
	err = sqldb.EachRow(ctx, from, func(rows *sql.Rows) error { return rows.Scan(&user, &expires) },
		`SELECT user_id, expires_ms FROM spotlight_invitations WHERE id = $1`, id)
	if err == nil && user == "" {
		err = fault.New(fault.NotFound, "invitation_not_found",
			"There is no invitation with that id. Ask for one with POST /v1/spotlight/invitations.")
	}
	return user, expires, err
}

// redeem uses up an invitation. The caller makes the entry that takes its place, in the same change.
func (c *change) redeem(ctx context.Context, id, user string) error {
	holder, expires, err := loadInvitation(ctx, c.tx, id)
	switch {
	case err != nil:
		return err
	case holder != user:
		return referenceTaken()
	case expires <= c.now:
		return fault.New(fault.Gone, "invitation_expired", "That invitation has expired or was declined. Ask for another.")
	}
	return c.release(ctx, `id = $1`, id)
}

// release expires the open invitations that match a condition on $1. Their expiry is set hours into the past, so that a
// clock which is put back does not revive them.
func (c *change) release(ctx context.Context, where, arg string) error {
	return c.exec(ctx, `UPDATE spotlight_invitations SET expires_ms = $2 WHERE expires_ms > $2 AND `+where, arg,
		c.now-invitationRetention.Milliseconds()/2)
}

// forgetInvitations deletes a country's holds that have expired, and its old invitations. Those without a country had
// no holds left when invitations were given one.
func (c *change) forgetInvitations(ctx context.Context, country string) error {
	err := c.exec(ctx, `DELETE FROM spotlight_holds
		WHERE EXISTS (SELECT 1 FROM spotlight_invitations WHERE id = invitation AND expires_ms <= $1 AND country = $2)`,
		c.now, country)
	if err != nil {
		return err
	}
	return c.exec(ctx, `DELETE FROM spotlight_invitations WHERE expires_ms < $1 AND country IN ($2, '')`,
		c.now-invitationRetention.Milliseconds(), country)
}
