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
)

type keyInContext struct{}

// FeedReader is the key of a request that came with the secret of the feed that it asks for.
var FeedReader = new(auth.Key)

func withKey(ctx context.Context, key *auth.Key) context.Context {
	return context.WithValue(ctx, keyInContext{}, key)
}

// KeyOf returns the key of a request to a route that is not open.
func KeyOf(ctx context.Context) *auth.Key { return ctx.Value(keyInContext{}).(*auth.Key) }

// Authorize refuses a request whose credentials do not open the route. It returns the request with its key.
func Authorize(keys *auth.Keyring, rt *route.Route, r *http.Request) (*http.Request, error) {
	if rt.Open {
		return r, nil
	}
	key, err := Identify(keys, rt, r)
	switch {
	case err != nil:
		return r, err
	case key == FeedReader:
	case key.User != "" && (!rt.ForUser || key.User != r.PathValue("user")):
		return r, fault.New(fault.Forbidden, "token_forbidden",
			"A user token reads only that user's own timelines and spotlight. Call this from your server, with a key.")
	case !key.Allows(rt.Scopes...):
		return r, fault.New(fault.Forbidden, "scope_missing",
			"This needs a key with the scope %q. Make one with POST /v1/keys.", rt.Scopes[0])
	case strings.HasPrefix(rt.Path, route.StreamPath) && !key.AllowsStream(r.PathValue("name")):
		return r, fault.New(fault.Forbidden, "stream_forbidden", "That key is tied to other streams. Use this stream's key.")
	}
	return r.WithContext(withKey(r.Context(), key)), nil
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
	} else if strings.Count(secret, ".") == 2 {
		return keys.FindToken(secret)
	}
	return nil, fault.New(fault.Unauthenticated, "key_invalid",
		"That key is unknown or has been revoked. Ask the server's operator for another.")
}

// identifyByURL is for an EventSource and a feed reader, which cannot set a header. A key is never taken from a URL,
// as those end up in logs.
func identifyByURL(keys *auth.Keyring, rt *route.Route, r *http.Request) (*auth.Key, error) {
	query := r.URL.Query()
	if rt.ForUser && query.Has("token") {
		return keys.FindToken(query.Get("token"))
	}
	if rt.SecretOf != nil && query.Has("secret") {
		feed, err := rt.SecretOf(r)
		if err == nil {
			err = keys.CheckFeedSecret(r.Context(), string(feed), query.Get("secret"))
		}
		return FeedReader, err
	}
	return nil, fault.New(fault.Unauthenticated, "key_missing",
		`Send a key as "Authorization: Bearer KEY". The first is in admin.key in the server's data folder.`)
}
