// Package auth keeps API keys and says what each may do.
package auth

import (
	"context"
	"slices"
	"time"
)

// Scope is a group of routes that a key may use.
type Scope string

// The scopes. Admin includes all others.
const (
	Admin     Scope = "admin"
	Ingest    Scope = "ingest"
	Streams   Scope = "streams"
	Timelines Scope = "timelines"
	Spotlight Scope = "spotlight"
	Comments  Scope = "comments"
	Partner   Scope = "partner"
	Metrics   Scope = "metrics"
)

// Scopes returns every scope.
func Scopes() []Scope {
	return []Scope{Admin, Ingest, Streams, Timelines, Spotlight, Comments, Partner, Metrics}
}

// Key is all of a key but its secret. It never changes.
type Key struct {
	ID, Name string
	Scopes   []Scope
	// Streams are the only ones that the key may use. Without any it may use all.
	Streams   []string
	CreatedAt time.Time
	// User is set if this stands for a user token, which Expires.
	User    string
	Expires time.Time

	hash   hash
	valid  context.Context //nolint:containedctx // the key's own lifetime, not a request's
	revoke context.CancelFunc
}

// Allows reports whether the key has one of the scopes.
func (k *Key) Allows(scopes ...Scope) bool {
	return slices.ContainsFunc(k.Scopes, func(s Scope) bool { return s == Admin || slices.Contains(scopes, s) })
}

// AllowsStream reports whether the key is not tied to other streams.
func (k *Key) AllowsStream(name string) bool {
	return len(k.Streams) == 0 || slices.Contains(k.Streams, name)
}

// OnRevoke arranges for end to be called if the key is revoked before stop is.
func (k *Key) OnRevoke(end func()) (stop func() bool) { return context.AfterFunc(k.valid, end) }
