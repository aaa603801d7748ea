package client

import (
	"context"
	"net/http"
	"time"

	"github.com/millrace/millrace/post"
)

// TokenOptions say what a user token is for.
type TokenOptions struct {
	// Scopes are "read" and "write". Without any, it reads only the user's own timelines.
	Scopes []string `json:"scopes,omitempty"`
	// Feeds are open feeds that it may post to.
	Feeds []string `json:"feeds,omitempty"`
	// Comments lets it send the user's comments through the relay.
	Comments bool `json:"comments,omitempty"`
	// Life is rounded up to seconds. The default is an hour.
	Life time.Duration `json:"-"`
}

// Token lets a browser or a phone act for one user. It can stand as a [Client]'s Key.
type Token struct {
	Token     string    `json:"token"`
	ExpiresAt time.Time `json:"expires_at"`
}

// CreateToken makes a token for a user. It does no more than the client's key may.
func (c Client) CreateToken(ctx context.Context, user string, o TokenOptions) (Token, error) {
	body := struct {
		TokenOptions
		Seconds int64 `json:"ttl_seconds,omitempty"`
	}{o, int64((o.Life + time.Second - 1) / time.Second)}
	return Call[Token](ctx, c, http.MethodPost, Path("users", user, "tokens"), body)
}

// RevokeTokens ends every token that has been made for a user.
func (c Client) RevokeTokens(ctx context.Context, user string) error {
	return c.send(ctx, http.MethodDelete, Path("users", user, "tokens"), nil)
}

// CreatePostOnce is [Client.CreatePost] for a token, which cannot choose a post's id. It is safe to repeat with the same
// key, which must be new for each post.
func (c Client) CreatePostOnce(ctx context.Context, key string, p post.Post) (post.Post, error) {
	return call[post.Post](ctx, c, http.MethodPost, Path("posts"), http.Header{"Idempotency-Key": {key}}, p)
}
