// Package auth keeps API keys, user tokens, feed secrets and console sessions, and says what each may do.
package auth

import (
	"cmp"
	"slices"
	"time"

	"github.com/millrace/millrace/internal/base/fault"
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

// Key is all of a key but its secret. A value never changes: a change to the key makes a new one.
type Key struct {
	ID, Name string
	Scopes   []Scope
	// Streams are the only ones that the key may use. Without any it may use all.
	Streams   []string
	CreatedAt time.Time
	Grants

	// User is set if this stands for a user token, which is valid until Expires.
	User    string
	Expires time.Time
	// TokenScopes are a token's own, which narrow those of its key.
	TokenScopes []TokenScope
	// TokenFeeds are open feeds that the token may post to.
	TokenFeeds []string
	// MayComment is set for a token that may send its user's comments.
	MayComment bool

	hash hash
	// generation is the one of generations in which a token was made.
	generation  int64
	generations *generations
	// These are shared by every version of the key, and by its tokens.
	watchers *watchers
	requests *lease
}

// Grants are the settings of a key that can change. Their JSON form is stored.
type Grants struct {
	// Feeds are those that a tied key's streams may fill, and that it may read, clean and make secret URLs for.
	Feeds    []string `json:"feeds,omitempty"`
	ReadOnly bool     `json:"read_only,omitempty"`
	Disabled bool     `json:"disabled,omitempty"`
	// DailyLimit is the most requests in a QuotaWindow. Zero means none, but for the relay's default.
	DailyLimit int `json:"daily_limit,omitempty"`
	// DailyBytes is the most that a tied key may add in a QuotaWindow. Zero means the default.
	DailyBytes int64 `json:"daily_bytes,omitempty"`

	// Owner is the user whose comments the key sends.
	Owner string `json:"user,omitempty"`
	// Providers are those whose users a partner may vouch for, and Blogs the URLs of its own blogs.
	Providers []string `json:"providers,omitempty"`
	Blogs     []string `json:"blogs,omitempty"`
	// Terms marks a developer's key. It is the SHA-256 of the terms that they accepted.
	Terms string `json:"terms,omitempty"`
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

// IsScopedToken reports whether this stands for a user token that was made with scopes.
func (k *Key) IsScopedToken() bool { return len(k.TokenScopes) > 0 }

// Tied reports whether the key is tied to streams, as a customer's is.
func (k *Key) Tied() bool { return len(k.Streams) > 0 }

// AllowsStream reports whether the key is not tied to other streams.
func (k *Key) AllowsStream(name string) bool { return !k.Tied() || slices.Contains(k.Streams, name) }

// HasFeed reports whether the key has been granted a feed.
func (k *Key) HasFeed(name string) bool { return slices.Contains(k.Feeds, name) }

// CheckUsable refuses a key that is disabled, and a read-only one for a request that writes.
func (k *Key) CheckUsable(writes bool) error {
	switch {
	case k.Disabled:
		return fault.New(fault.Forbidden, "key_disabled", "That key has been disabled. The server's operator can undo that.")
	case k.ReadOnly && writes:
		return fault.New(fault.Forbidden, "key_read_only", "That key is read-only. Use one that may write.")
	}
	return nil
}
