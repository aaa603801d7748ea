package poststore

import (
	"context"

	"github.com/millrace/millrace/internal/eventlog"
)

// withOwner is the whole body of an event about [ProtectedWithOwner]. One about [ProtectedByChoice] has none.
const withOwner = 2

// Protection returns the event that sets or clears one of the two reasons in [Protected].
func Protection(author string, reason Restriction, set bool) *eventlog.Event {
	e := &eventlog.Event{Kind: eventlog.UserUnprotected, ID: []byte(author)}
	if set {
		e.Kind = eventlog.UserProtected
	}
	if reason == ProtectedWithOwner {
		e.Body = []byte{withOwner}
	}
	return e
}

// protectionIn returns the reason that an event of [Protection] sets or clears.
func protectionIn(e *eventlog.Event) Restriction {
	if len(e.Body) == 1 && e.Body[0] == withOwner {
		return ProtectedWithOwner
	}
	return ProtectedByChoice
}

// Announces reports whether a stream is to get a notice about a user. To a stream, a private account is a hidden one.
// So it does not hear that a user is shown again while another reason keeps them from the public.
func (r *Restrictions) Announces(ctx context.Context, e *eventlog.Event) (bool, error) {
	others := Hidden | Protected
	switch e.Kind {
	case eventlog.UserUnhidden:
		others &^= Hidden
	case eventlog.UserUnprotected:
		others &^= protectionIn(e)
	default:
		return true, nil
	}
	restriction, err := r.RestrictionOfUser(ctx, string(e.ID))
	return err == nil && restriction&others == 0, err
}
