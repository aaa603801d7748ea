package client

import (
	"context"
	"iter"
	"net/http"
	"net/url"
	"time"
)

// Key is an API key. Managing keys needs the scope "admin".
type Key struct {
	// Name is a note on what the key is for.
	Name string `json:"name"`
	// Scopes are the groups of routes that it may use, such as "streams".
	Scopes []string `json:"scopes"`
	// Streams, if there are any, are the only ones that it may use.
	Streams []string `json:"streams,omitempty"`
	// Feeds are those that its Streams may fill, and that it may read, clean and make secret URLs for.
	Feeds    []string `json:"feeds,omitempty"`
	ReadOnly bool     `json:"read_only,omitempty"`
	Disabled bool     `json:"disabled,omitempty"`
	// DailyLimit is the most requests in 24 hours. DailyBytes is the most rules and settings that a key with Streams
	// may add in that time. Zero means the default.
	DailyLimit int   `json:"daily_limit,omitempty"`
	DailyBytes int64 `json:"daily_bytes,omitempty"`
	// User, Providers and Blogs are for the comment relay.
	User      string   `json:"user,omitempty"`
	Providers []string `json:"providers,omitempty"`
	Blogs     []string `json:"blogs,omitempty"`

	// The rest are set by the server. Secret is what to authenticate with, and only [Client.CreateKey] returns it.
	ID        string    `json:"id,omitempty"`
	Secret    string    `json:"key,omitempty"`
	CreatedAt time.Time `json:"created_at,omitzero"`
}

// KeyChange holds the settings of a [Key] to change. A nil field stays as it is, and an empty list clears one.
type KeyChange struct {
	Feeds      []string `json:"feeds,omitzero"`
	ReadOnly   *bool    `json:"read_only,omitzero"`
	Disabled   *bool    `json:"disabled,omitzero"`
	DailyLimit *int     `json:"daily_limit,omitzero"`
	DailyBytes *int64   `json:"daily_bytes,omitzero"`
	Providers  []string `json:"providers,omitzero"`
	Blogs      []string `json:"blogs,omitzero"`
}

// CreateKey makes a key, and returns it with its secret, which cannot be had again.
func (c Client) CreateKey(ctx context.Context, k Key) (Key, error) {
	k.ID = ""
	k.Secret = ""
	k.CreatedAt = time.Time{}
	return Call[Key](ctx, c, http.MethodPost, Path("keys"), k)
}

// Keys yields every key, oldest first. An error is the last that it yields.
func (c Client) Keys(ctx context.Context) iter.Seq2[Key, error] {
	return list[Key](ctx, c, Path("keys"), url.Values{})
}

// EditKey changes a key. The change holds for the key's open requests too.
func (c Client) EditKey(ctx context.Context, id string, change KeyChange) (Key, error) {
	return Call[Key](ctx, c, http.MethodPatch, Path("keys", id), change)
}

// RevokeKey deletes a key, and ends its open requests.
func (c Client) RevokeKey(ctx context.Context, id string) error {
	return c.send(ctx, http.MethodDelete, Path("keys", id), nil)
}
