// Package fault defines the errors that users are meant to see. Any other
// error is internal: it is logged, and its text is never served.
package fault

import "fmt"

// Kind says broadly what went wrong. Package api maps it to an HTTP status.
type Kind int

// The kinds of fault.
const (
	Malformed Kind = iota + 1 // cannot be read at all
	Invalid                   // can be read, but makes no sense
	TooLarge
	Unauthenticated
	Forbidden
	NotFound
	Conflict
	Gone
	Stale       // a precondition does not hold
	Busy        // try again shortly
	Unavailable // try again later
)

// Error is a refusal.
type Error struct {
	Kind Kind
	// Code is for programs, and never changes once released.
	Code string
	// Detail names the cause and what to do about it.
	Detail string
}

// New returns a refusal.
func New(kind Kind, code, detail string, args ...any) *Error {
	return &Error{kind, code, fmt.Sprintf(detail, args...)}
}

func (e *Error) Error() string { return e.Detail }
