package spotlight

import (
	"cmp"
	"context"
	"database/sql"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/internal/store/sqldb"
)

func noMember(user string) error {
	return fault.New(fault.NotFound, "member_not_found",
		"There is no member %s. Make one with PUT /v1/spotlight/members/{user}.", input.Quote(user))
}

// loadMembers returns those of the users who are members.
func loadMembers(ctx context.Context, from sqldb.Tables, users ...string) (map[string]*Member, error) {
	members := map[string]*Member{}
	err := sqldb.EachIn(ctx, from, func(rows *sql.Rows) error {
		var encoded sql.RawBytes
		if err := rows.Scan(&encoded); err != nil {
			return err
		}
		m := new(Member)
		if err := json.Unmarshal(encoded, m); err != nil {
			return err
		}
		members[m.User] = m
		return nil
	}, `SELECT member FROM spotlight_members WHERE user_id IN (...)`, users)
	return members, err
}

// loadMember returns nil if there is none.
func loadMember(ctx context.Context, from sqldb.Tables, user string) (*Member, error) {
	members, err := loadMembers(ctx, from, user)
	return members[user], err
}

// needMember is [change.member] for a user who must be one.
func (c *change) needMember(ctx context.Context, user string) (*Member, error) {
	m, err := c.member(ctx, user)
	if m == nil && err == nil {
		return nil, noMember(user)
	}
	return m, err
}

// Member returns a member, or a not-found error.
func (s *Spotlight) Member(ctx context.Context, user string) (*Member, error) {
	m, err := loadMember(ctx, s.parts.DB, user)
	if m == nil && err == nil {
		return nil, noMember(user)
	}
	return m, err
}

// EditMember stores the member that edit returns, and updates their entries. edit is given the stored member, or nil,
// and must not change it. It may be called again.
func (s *Spotlight) EditMember(
	ctx context.Context, user string, edit func(stored *Member) (*Member, error),
) (m *Member, err error) {
	err = s.changeUser(ctx, user, func(ctx context.Context, c *change) error {
		if err := s.parts.Users.CheckNotErased(ctx, user); err != nil {
			return err
		}
		stored, err := c.member(ctx, user)
		if err != nil {
			return err
		}
		// Banning, and taking a photo down, must work on a disk that is nearly full.
		if err := s.parts.Room(); err != nil && stored == nil {
			return err
		}
		if m, err = edit(stored); err != nil {
			return err
		}
		if m == nil {
			return noMember(user)
		}
		m.User = cmp.Or(m.User, user)
		if m.User != user {
			return invalid(`"user" is not the one in the path. Leave it out.`)
		}
		if err := m.Check(); err != nil {
			return err
		}
		if err := c.need(lockOf(m.Country)); err != nil {
			return err
		}
		if err := c.recordVerdicts(ctx, m, stored); err != nil {
			return err
		}
		return c.saveMembers(ctx, []*Member{m})
	})
	return m, err
}

// PutMembers stores members that have been checked, skipping erased users. Of two with one id, the later counts.
func (s *Spotlight) PutMembers(ctx context.Context, members []*Member) error {
	if err := s.parts.Room(); err != nil {
		return err
	}
	// Those who are members already are most likely in the same country.
	var locks []lockNumber
	for _, m := range members {
		locks = append(locks, lockOf(m.Country), lockOfUser(m.User, nil))
	}
	return s.change(ctx, scopeOf(locks...), func(ctx context.Context, c *change) error {
		var users []string
		latest := map[string]*Member{}
		for _, m := range members {
			err := s.parts.Users.CheckNotErased(ctx, m.User)
			if isRefusal(err) {
				continue
			}
			if err != nil {
				return err
			}
			if earlier := latest[m.User]; earlier != nil {
				m.inherit(earlier)
			} else {
				users = append(users, m.User)
			}
			latest[m.User] = m
		}
		stored, err := loadMembers(ctx, c.tx, users...)
		if err != nil {
			return err
		}
		var present []lockNumber
		for _, m := range stored {
			present = append(present, lockOf(m.Country))
		}
		if err := c.need(present...); err != nil {
			return err
		}
		kept := make([]*Member, len(users))
		for i, user := range users {
			kept[i] = latest[user]
			if err := c.recordVerdicts(ctx, kept[i], stored[user]); err != nil {
				return err
			}
		}
		return c.saveMembers(ctx, kept)
	})
}

// saveMembers stores members, and reconciles those who have an entry or a photo under review. Most have neither.
func (c *change) saveMembers(ctx context.Context, members []*Member) error {
	insert := c.tx.Bulk(`INSERT INTO spotlight_members (user_id, member) VALUES ...
		ON CONFLICT (user_id) DO UPDATE SET member = excluded.member`, 2)
	users := make([]string, len(members))
	for i, m := range members {
		encoded, err := json.Marshal(m)
		if err != nil {
			return err
		}
		insert.Add(ctx, m.User, encoded)
		users[i] = m.User
	}
	c.members = append(c.members, users...)
	if err := insert.Flush(ctx); err != nil {
		return err
	}
	active, err := c.activeAmong(ctx, users)
	if err != nil {
		return err
	}
	for _, m := range members {
		hasPending := slices.ContainsFunc(m.Photos, func(p Photo) bool { return p.Status == Pending })
		if !active[m.User] && !hasPending {
			continue
		}
		if err := c.reconcile(ctx, m); err != nil {
			return err
		}
	}
	return nil
}

// activeAmong returns those of the users who have a live entry, or a photo in the moderation queue.
func (c *change) activeAmong(ctx context.Context, users []string) (map[string]bool, error) {
	active := map[string]bool{}
	scan := func(rows *sql.Rows) error {
		var user string
		err := rows.Scan(&user)
		active[user] = true
		return err
	}
	err := sqldb.EachIn(ctx, c.tx, scan,
		`SELECT user_id FROM spotlight_entries WHERE state <> 'ended' AND user_id IN (...)`, users)
	if err != nil {
		return nil, err
	}
	err = sqldb.EachIn(ctx, c.tx, scan, `SELECT user_id FROM spotlight_reviews WHERE user_id IN (...)`, users)
	return active, err
}

// DeleteMember withdraws a member's entries and forgets them.
func (s *Spotlight) DeleteMember(ctx context.Context, user string) error {
	return s.changeUser(ctx, user, func(ctx context.Context, c *change) error {
		if _, err := c.member(ctx, user); err != nil {
			return err
		}
		return c.removeMember(ctx, user, Withdrawn)
	})
}

func (c *change) removeMember(ctx context.Context, user string, reason EndReason) error {
	if err := c.endAll(ctx, user, reason); err != nil {
		return err
	}
	c.members = append(c.members, user)
	if err := c.exec(ctx, `DELETE FROM spotlight_reviews WHERE user_id = $1`, user); err != nil {
		return err
	}
	return c.exec(ctx, `DELETE FROM spotlight_members WHERE user_id = $1`, user)
}
