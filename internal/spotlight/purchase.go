package spotlight

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"math"
	"strings"

	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/internal/store/poststore"
)

// MaxLiveEntries is the most that one member may have at once.
const MaxLiveEntries = 1000

// Request asks for an entry, with a payment or an invitation. Photo is the id of the photo to prefer.
type Request struct {
	User       string
	Payment    string
	Invitation string
	Photo      string
}

func newID(prefix string) string { return prefix + strings.ToLower(rand.Text()[:20]) }

// Enter makes an entry, or returns the one that its reference made before.
func (s *Spotlight) Enter(ctx context.Context, r Request) (made Entry, isNew bool, err error) {
	if (r.Payment == "") == (r.Invitation == "") {
		return made, false, invalid(`Send one of "payment" and "invitation".`)
	}
	err = cmp.Or(input.CheckID(`"user"`, r.User), input.CheckID("the reference", r.Payment+r.Invitation))
	if err != nil {
		return made, false, input.Refusal("invalid_request", err)
	}
	var id string
	reference := paid + r.Payment
	if r.Invitation != "" {
		reference = invited + r.Invitation
	}
	if err := s.parts.Room(); err != nil {
		return made, false, err
	}
	err = s.changeUser(ctx, r.User, func(ctx context.Context, c *change) error {
		m, err := c.member(ctx, r.User)
		if err != nil {
			return err
		}
		earlier, err := queryEntries(ctx, c.tx, `reference = $1`, reference)
		if err != nil {
			return err
		}
		if len(earlier) > 0 {
			if earlier[0].user != r.User {
				return referenceTaken()
			}
			id = earlier[0].id
			return nil
		}
		if r.Invitation != "" {
			if err := c.redeem(ctx, r.Invitation, r.User); err != nil {
				return err
			}
		}
		id = newID("e_")
		isNew = true
		return c.enter(ctx, m, &entry{
			id:        id,
			reference: reference,
			user:      r.User,
			photoID:   r.Photo,
			created:   c.now,
			expires:   c.now + millis(c.settings.Lifetime),
		})
	})
	if err == nil {
		made, err = s.Entry(ctx, id)
	}
	return made, isNew, err
}

func referenceTaken() error {
	return fault.New(fault.Conflict, "reference_taken",
		"That payment or invitation is another user's. Send this user's own.")
}

// enter makes an entry for a user. m is nil if they are not a member.
func (c *change) enter(ctx context.Context, m *Member, e *entry) error {
	if err := c.checkEligible(ctx, e.user, m); err != nil {
		return err
	}
	live, err := liveEntries(ctx, c.tx, e.user)
	switch {
	case err != nil:
		return err
	case len(live) >= MaxLiveEntries:
		return notEligible("has %d live entries, which is the limit", MaxLiveEntries)
	case e.photoID != "" && m.Photo(e.photoID) == nil:
		return invalid(`The member has no photo %s. Leave out "photo" for their first approved one.`,
			input.Quote(e.photoID))
	case m.photoFor("") == nil:
		return notEligible("has no photo that is approved or pending")
	}
	if e.number, err = c.nextNumber(ctx, "spotlight_entries", m.Country); err != nil {
		return err
	}
	if err := c.insertEntry(ctx, e); err != nil {
		return err
	}
	return c.reconcile(ctx, m)
}

// checkEligible refuses a user who may not be shown. m is nil if they are not a member. It does not look at photos.
func (c *change) checkEligible(ctx context.Context, user string, m *Member) error {
	restriction, err := c.parts.Restrictions.RestrictionOfUser(ctx, user)
	switch {
	case err != nil:
		return err
	case restriction&poststore.Deleted != 0:
		return poststore.WasErased(user)
	case m == nil:
		return noMember(user)
	case *m.Banned:
		return notEligible("is banned")
	case restriction != 0:
		return notEligible("is hidden")
	case len(m.ShownTo) == 0:
		return notEligible("is shown to no audience")
	}
	return nil
}

func notEligible(why string, args ...any) error {
	return fault.New(fault.Conflict, "not_eligible", "That member %s, so nothing was made.", fmt.Sprintf(why, args...))
}

func noEntry() error {
	return fault.New(fault.NotFound, "entry_not_found",
		"There is no entry with that id. GET /v1/spotlight/members/{user}/entries lists a member's.")
}

// Entry returns an entry, or a not-found error.
func (s *Spotlight) Entry(ctx context.Context, id string) (Entry, error) {
	found, err := s.readEntries(ctx, `id = $1`, id)
	if err != nil || len(found) == 0 {
		return Entry{}, cmp.Or(err, noEntry())
	}
	return found[0], nil
}

// Entries returns a member's entries, newest first, after the one with an id if that is given.
func (s *Spotlight) Entries(ctx context.Context, user, after string, limit int) ([]Entry, error) {
	return s.readEntries(ctx, `user_id = $1
		AND number < COALESCE((SELECT number FROM spotlight_entries WHERE id = $2), $3)
		ORDER BY number DESC LIMIT $4`,
		user, after, int64(math.MaxInt64), limit)
}

func (s *Spotlight) readEntries(ctx context.Context, where string, args ...any) ([]Entry, error) {
	// Without the lock, views that are being saved would count twice, or not at all.
	s.views.saving.RLock()
	defer s.views.saving.RUnlock()
	entries, err := queryEntries(ctx, s.parts.DB, where, args...)
	if err != nil {
		return nil, fmt.Errorf("reading entries: %w", err)
	}
	described := make([]Entry, len(entries))
	for i, e := range entries {
		if described[i], err = s.describe(ctx, e); err != nil {
			return nil, fmt.Errorf("reading entries: %w", err)
		}
	}
	return described, nil
}

// Withdraw ends an entry, unless it has ended.
func (s *Spotlight) Withdraw(ctx context.Context, id string) error {
	found, err := queryEntries(ctx, s.parts.DB, `id = $1`, id)
	if err != nil || len(found) == 0 {
		return cmp.Or(err, noEntry())
	}
	return s.change(ctx, scopeOf(lockOf(found[0].country)), func(ctx context.Context, c *change) error {
		found, err := queryEntries(ctx, c.tx, `id = $1`, id)
		if err != nil {
			return err
		}
		// A live entry is in its member's country. An ended one may be coming back in another, and then does so later.
		if err := c.need(lockOf(found[0].country)); err != nil {
			return err
		}
		if found[0].state == Ended {
			return nil
		}
		return c.endOne(ctx, found[0], Withdrawn)
	})
}

// endOne ends one of a member's entries. Their photos stop being urgent if no other entry waits for one.
func (c *change) endOne(ctx context.Context, e *entry, reason EndReason) error {
	if err := c.end(ctx, e, reason); err != nil {
		return err
	}
	return c.exec(ctx, `UPDATE spotlight_reviews SET urgency = 1 WHERE user_id = $1
		AND NOT EXISTS (SELECT 1 FROM spotlight_entries WHERE user_id = $1 AND state = 'waiting_for_photo')`, e.user)
}
