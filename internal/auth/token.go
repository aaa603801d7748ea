package auth

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/millrace/millrace/internal/base/fault"
)

// TokenScope is a kind of thing that a user token may do for its user.
type TokenScope string

// The scopes of tokens. Neither includes the other.
const (
	Read  TokenScope = "read"
	Write TokenScope = "write"
)

// TokenGrant is what a new token is for.
type TokenGrant struct {
	User   string
	Life   time.Duration
	Scopes []TokenScope
	// Feeds are open feeds that it may post to.
	Feeds []string
	// Comments lets it send the user's comments through the relay.
	Comments bool
}

// claims are what a user token holds. It is signed rather than stored, so that an app can make one for every page
// view. It names the key that made it, and is valid only where and while that key is.
type claims struct {
	jwt.RegisteredClaims
	Version    int          `json:"v"`
	Comments   bool         `json:"comments,omitempty"`
	Scopes     []TokenScope `json:"scopes,omitempty"`
	Feeds      []string     `json:"feeds,omitempty"`
	Generation int64        `json:"gen,omitempty"`
}

const tokenVersion = 1

// openTokenSecret makes the secret at the first start. Of nodes that start together, one wins.
func (r *Keyring) openTokenSecret(ctx context.Context) error {
	fresh := make([]byte, 32)
	_, _ = rand.Read(fresh) // never fails
	_, err := r.db.Writer.ExecContext(ctx,
		`INSERT INTO token_secret (id, secret) VALUES (1, $1) ON CONFLICT DO NOTHING`, fresh)
	if err == nil {
		err = r.db.Writer.QueryRowContext(ctx, `SELECT secret FROM token_secret`).Scan(&r.tokenSecret)
	}
	if err != nil {
		return fmt.Errorf("loading the secret of user tokens: %w", err)
	}
	return nil
}

// signingKey ties a token to its maker's secret, so that a new admin key ends the old one's tokens too.
func (r *Keyring) signingKey(maker *Key) []byte {
	return slices.Concat(r.tokenSecret, maker.hash[:])
}

// NewToken returns a token with which a browser acts for one user.
func (r *Keyring) NewToken(maker *Key, grant TokenGrant) (token string, expires time.Time, err error) {
	// Tokens count in whole seconds. Rounding up gives each at least the life that was asked for.
	expires = r.now().Add(grant.Life + time.Second - 1).UTC().Truncate(time.Second)
	c := claims{
		RegisteredClaims: jwt.RegisteredClaims{Issuer: maker.ID, Subject: grant.User, ExpiresAt: jwt.NewNumericDate(expires)},
		Version:          tokenVersion,
		Comments:         grant.Comments,
		Scopes:           grant.Scopes,
		Feeds:            grant.Feeds,
		Generation:       r.generations.of(grant.User),
	}
	token, err = jwt.NewWithClaims(jwt.SigningMethodHS256, c).SignedString(r.signingKey(maker))
	return token, expires, err
}

// FindToken returns its maker's key, narrowed to the token's user.
func (r *Keyring) FindToken(token string) (*Key, error) {
	var c claims
	var maker *Key
	_, err := jwt.ParseWithClaims(token, &c, func(*jwt.Token) (any, error) {
		maker = r.withID(c.Issuer)
		if maker == nil {
			return nil, jwt.ErrTokenInvalidIssuer
		}
		return r.signingKey(maker), nil
	}, jwt.WithValidMethods([]string{jwt.SigningMethodHS256.Name}), jwt.WithExpirationRequired(), jwt.WithTimeFunc(r.now))
	if errors.Is(err, jwt.ErrTokenExpired) {
		return nil, TokenExpired()
	}
	if err != nil || c.Version != tokenVersion || c.Subject == "" {
		return nil, fault.New(fault.Unauthenticated, "key_invalid",
			"That token is not valid, or the key that made it has been revoked. Ask the app for another.")
	}
	if c.Generation < r.generations.of(c.Subject) {
		return nil, TokenRevoked()
	}
	key := *maker
	key.generation = c.Generation
	key.generations = &r.generations
	key.TokenFeeds = c.Feeds
	key.User = c.Subject
	key.Expires = c.ExpiresAt.Time
	key.TokenScopes = c.Scopes
	key.MayComment = c.Comments
	return &key, nil
}

// TokenExpired is the refusal of a token whose time is up.
func TokenExpired() error {
	return fault.New(fault.Unauthenticated, "token_expired", "That token has expired. Ask the app for another.")
}

// TokenRevoked is the refusal of a token that was made before its user's were revoked.
func TokenRevoked() error {
	return fault.New(fault.Unauthenticated, "token_revoked", "That token has been revoked. Ask the app for another.")
}
