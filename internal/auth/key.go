// Package auth keeps API keys and says what each may do.
package auth

import (
	"cmp"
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
	Grants
	// User is set if this stands for a user token, which Expires.
	User    string
	Expires time.Time
	// MayComment is set for a token that may send its user's comments.
	MayComment bool

	hash hash
	life *lifetime
}

// Grants say what a key may do in the comment relay. They are stored as JSON.
type Grants struct {
	Owner      string   `json:"user,omitempty" doc:"Whose comments the key sends. The default is the key's own id."`
	Providers  []string `json:"providers,omitempty" maxItems:"100" doc:"The providers whose users a partner may vouch for."`
	Blogs      []string `json:"blogs,omitempty" maxItems:"1000" doc:"The URLs of a partner's own blogs, whose standing comments it may supply."`
	DailyLimit int      `json:"daily_limit,omitempty" minimum:"1" maximum:"1000000000" doc:"Requests to the relay in 24 hours. The default is 500, and no limit for a partner."`
	// Terms marks a developer's key.
	Terms string `json:"terms,omitempty" readOnly:"true" doc:"The SHA-256 of the terms that the developer accepted."`
}

// Account returns who answers for the key's use of the relay.
func (k *Key) Account() string { return cmp.Or(k.User, k.Owner, k.ID) }

// Sender returns what the key's comments and requests are counted under. A developer's new key carries on from the
// old one.
func (k *Key) Sender() string {
	if k.Terms != "" {
		return "developer " + k.Owner
	}
	return k.ID
}

// Allows reports whether the key has one of the scopes.
func (k *Key) Allows(scopes ...Scope) bool {
	return slices.ContainsFunc(k.Scopes, func(s Scope) bool { return s == Admin || slices.Contains(scopes, s) })
}

// AllowsStream reports whether the key is not tied to other streams.
func (k *Key) AllowsStream(name string) bool {
	return len(k.Streams) == 0 || slices.Contains(k.Streams, name)
}
