package spotlight

import (
	"cmp"
	"context"
	"slices"

	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/internal/webhook"
)

// photoUndo is what the latest verdict on a photo replaced. It is stored with the photo.
type photoUndo struct {
	Status  PhotoStatus `json:"status"`
	Entries []entryUndo `json:"entries,omitempty"`
}

// entryUndo is an entry that was live before a verdict.
type entryUndo struct {
	Number  int64  `json:"number"`
	PhotoID string `json:"photo"`
	// AwaitedPhoto is set if it had never been shown, and was waiting for a photo.
	AwaitedPhoto bool `json:"awaited_photo,omitempty"`
}

// Precondition is a photo as a moderator saw it. A field that is empty matches anything.
type Precondition struct {
	URL    string
	Status PhotoStatus
}

// Check refuses a photo that has changed since it was seen. p is nil if the member has no such photo.
func (seen Precondition) Check(p *Photo) error {
	if seen == (Precondition{}) {
		return nil
	}
	if p == nil {
		return fault.New(fault.Stale, "photo_changed", "The member has deleted that photo since, so nothing was changed.")
	}
	if seen.URL != "" && seen.URL != p.URL {
		return fault.New(fault.Stale, "photo_changed", "The member has replaced that photo since, so nothing was changed.")
	}
	if seen.Status != "" && seen.Status != p.Status {
		return fault.New(fault.Stale, "photo_changed", "That photo is %s by now, so nothing was changed.", p.Status)
	}
	return nil
}

// NoPhotoError refuses the id of a photo that the member does not have.
func NoPhotoError(id string) error {
	return fault.New(fault.NotFound, "photo_not_found", "The member has no photo %s. PUT adds one.", input.Quote(id))
}

// sameImage returns the member's photo that has p's URL, or nil. A verdict is on an image, whatever its id.
func (m *Member) sameImage(p *Photo) *Photo {
	if same := m.Photo(p.ID); same != nil && same.URL == p.URL {
		return same
	}
	if i := slices.IndexFunc(m.Photos, func(other Photo) bool { return other.URL == p.URL }); i >= 0 {
		return &m.Photos[i]
	}
	return nil
}

// inherit takes the ban and the photos' statuses from an earlier version of the member, where m leaves them out.
func (m *Member) inherit(earlier *Member) {
	m.Banned = cmp.Or(m.Banned, earlier.Banned)
	for i := range m.Photos {
		p := &m.Photos[i]
		if before := earlier.sameImage(p); before != nil {
			p.Status = cmp.Or(p.Status, before.Status)
		}
	}
}

// recordVerdicts prepares m to replace stored, which is nil for a new member. Verdicts that m leaves out are kept.
// Each that it changes is published, and can be undone.
func (c *change) recordVerdicts(ctx context.Context, m, stored *Member) error {
	stored = cmp.Or(stored, &Member{Banned: new(false)})
	m.inherit(stored)
	for i := range m.Photos {
		p := &m.Photos[i]
		p.Status = cmp.Or(p.Status, Pending)
		p.Undo = nil
		before := stored.sameImage(p)
		if before == nil {
			continue
		}
		if before.Status == p.Status {
			p.Undo = before.Undo
			continue
		}
		live, err := liveEntries(ctx, c.tx, m.User)
		if err != nil {
			return err
		}
		p.Undo = &photoUndo{Status: before.Status}
		for _, e := range live {
			awaited := e.state == WaitingForPhoto && e.started == 0
			p.Undo.Entries = append(p.Undo.Entries, entryUndo{e.number, e.photoID, awaited})
		}
		if err := c.publishVerdict(m.User, p); err != nil {
			return err
		}
	}
	return nil
}

var verdictEvents = map[PhotoStatus]string{
	Approved: webhook.PhotoApproved,
	Rejected: webhook.PhotoRejected,
	Pending:  webhook.PhotoReopened,
}

func (c *change) publishVerdict(user string, p *Photo) error {
	return c.emit(verdictEvents[p.Status], event{User: user, Photo: p.public()})
}

// UndoVerdict gives a photo the status that it had before its latest verdict, and puts the member's entries back as
// they were then.
func (s *Spotlight) UndoVerdict(ctx context.Context, user, photoID string, seen Precondition) (m *Member, err error) {
	err = s.changeUser(ctx, user, func(ctx context.Context, c *change) error {
		if m, err = c.needMember(ctx, user); err != nil {
			return err
		}
		p := m.Photo(photoID)
		if p == nil {
			return NoPhotoError(photoID)
		}
		if err := seen.Check(p); err != nil {
			return err
		}
		undo := p.Undo
		if undo == nil {
			return fault.New(fault.Conflict, "nothing_to_undo", "That photo has no verdict to undo.")
		}
		p.Status = undo.Status
		p.Undo = nil
		if err := c.publishVerdict(user, p); err != nil {
			return err
		}
		if err := c.restoreEntries(ctx, m, undo.Entries); err != nil {
			return err
		}
		return c.saveMembers(ctx, []*Member{m})
	})
	return m, err
}

// restoreEntries leaves it to reconcile to put the entries in their blocks.
func (c *change) restoreEntries(ctx context.Context, m *Member, entries []entryUndo) error {
	err := c.checkEligible(ctx, m.User, m)
	if isRefusal(err) {
		return nil
	}
	if err != nil {
		return err
	}
	for _, before := range entries {
		if err := c.restoreEntry(ctx, m, before); err != nil {
			return err
		}
	}
	return nil
}

func (c *change) restoreEntry(ctx context.Context, m *Member, before entryUndo) error {
	found, err := queryEntries(ctx, c.tx, `number = $1`, before.Number)
	photo := m.photoFor(before.PhotoID)
	if err != nil || len(found) == 0 || photo == nil {
		return err
	}
	e := found[0]
	if e.state == Ended {
		if e.endReason != NoPhoto || e.expires <= c.now {
			return nil
		}
		if payment, due := e.refund(); due {
			err := c.emit(webhook.RefundCancelled, event{Entry: e.id, User: e.user, Payment: payment})
			if err != nil {
				return err
			}
		}
		e.state = WaitingForPhoto
		e.endReason = ""
	} else if before.AwaitedPhoto && photo.Status == Pending {
		// Being shown by mistake must cost the member neither their turn nor their refund.
		e.started = 0
	}
	e.photoID = before.PhotoID
	return c.saveEntry(ctx, e)
}
