// Package middleware holds what stands between a connection and a route's handler: keys, limits on connections and
// uploads, request bodies, metrics, and replies that last.
package middleware

import (
	"context"
	"net/http"
	"strings"

	"github.com/millrace/millrace/internal/api/route"
	"github.com/millrace/millrace/internal/auth"
	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/codec/input"
)

type keyInContext struct{}

// FeedReader is the key of a request that came with the secret of the feed that it asks for.
var FeedReader = new(auth.Key)

func withKey(ctx context.Context, key *auth.Key) context.Context {
	return context.WithValue(ctx, keyInContext{}, key)
}

// KeyOf returns the key of a request to a route that is not open.
func KeyOf(ctx context.Context) *auth.Key { return ctx.Value(keyInContext{}).(*auth.Key) }

// keyIn is KeyOf for any route. It returns nil for an open one.
func keyIn(ctx context.Context) *auth.Key {
	key, _ := ctx.Value(keyInContext{}).(*auth.Key)
	return key
}

// Authorize refuses a request whose credentials do not open the route. It returns the request with its key.
func Authorize(keys *auth.Keyring, rt *route.Route, r *http.Request) (*http.Request, error) {
	if rt.Open {
		return r, nil
	}
	key, err := Identify(keys, rt, r)
	if err == nil && key != FeedReader {
		err = checkAccess(key, rt, r)
	}
	if err != nil {
		return r, err
	}
	return r.WithContext(withKey(r.Context(), key)), nil
}

func checkAccess(key *auth.Key, rt *route.Route, r *http.Request) error {
	if err := key.CheckUsable(rt.Writes()); err != nil {
		return err
	}
	if key.User != "" {
		if err := checkToken(key, rt, r); err != nil {
			return err
		}
	}
	switch {
	case rt.ForFeedKey && len(key.Feeds) > 0 && !key.Allows(rt.Scopes...):
		return checkFeedKey(key, r)
	case !key.Allows(rt.Scopes...):
		return fault.New(fault.Forbidden, "scope_missing",
			"This needs a key with the scope %q. Make one with POST /v1/keys.", rt.Scopes[0])
	case strings.HasPrefix(rt.Path, route.StreamPath) && !key.AllowsStream(r.PathValue("name")):
		return fault.New(fault.Forbidden, "stream_forbidden", "That key is tied to other streams. Use this stream's key.")
	}
	return nil
}

// checkFeedKey holds a key that has only been granted feeds to those, and to what the public may see in them.
func checkFeedKey(key *auth.Key, r *http.Request) error {
	if feed := r.PathValue("id"); !key.HasFeed(feed) {
		return FeedForbidden(feed)
	}
	if r.URL.Query().Get("viewer") != "" {
		return fault.New(fault.Forbidden, "scope_missing", `"viewer" needs a key with the scope "timelines". Leave it out.`)
	}
	return nil
}

// FeedForbidden is the refusal of a feed that a tied key has not been granted.
func FeedForbidden(feed string) error {
	return fault.New(fault.Forbidden, "feed_forbidden",
		`That key has not been granted the feed %s. The server's operator can add it to the key's "feeds".`,
		input.Quote(feed))
}

// Identify returns the key that a request came with.
func Identify(keys *auth.Keyring, rt *route.Route, r *http.Request) (*auth.Key, error) {
	if key := auth.Vouched(r.Context()); key != nil {
		return key, nil
	}
	_, secret, basic := r.BasicAuth()
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); !basic && strings.EqualFold(scheme, "Bearer") {
		secret = strings.TrimSpace(token)
	}
	if secret == "" {
		return identifyByURL(keys, rt, r)
	}
	if key := keys.Find(secret); key != nil {
		return key, nil
	}
	if strings.Count(secret, ".") == 2 {
		return keys.FindToken(secret)
	}
	return nil, fault.New(fault.Unauthenticated, "key_invalid",
		"That key is unknown or has been revoked. Ask the server's operator for another.")
}

// identifyByURL is for an EventSource and a feed reader, which cannot set a header. A key is never taken from a URL,
// as those end up in logs.
func identifyByURL(keys *auth.Keyring, rt *route.Route, r *http.Request) (*auth.Key, error) {
	query := r.URL.Query()
	if (rt.ForUser || rt.Token != 0 && !rt.Writes()) && query.Has("token") {
		return keys.FindToken(query.Get("token"))
	}
	if rt.SecretOf != nil && query.Has("secret") {
		feed, err := rt.SecretOf(r)
		if err == nil {
			err = keys.CheckFeedSecret(r.Context(), feed, query.Get("secret"))
		}
		return FeedReader, err
	}
	return nil, fault.New(fault.Unauthenticated, "key_missing",
		`Send a key as "Authorization: Bearer KEY". The first is in admin.key in the server's data folder.`)
}
