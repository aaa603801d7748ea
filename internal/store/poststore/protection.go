package poststore

import "github.com/millrace/millrace/internal/eventlog"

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

// LiftedBy returns the reason that an event clears on a user, if it is one that shows a user again.
func LiftedBy(e *eventlog.Event) Restriction {
	switch e.Kind {
	case eventlog.UserUnhidden:
		return Hidden
	case eventlog.UserUnprotected:
		return protectionIn(e)
	default:
		return 0
	}
}
