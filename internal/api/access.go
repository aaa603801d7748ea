package api

import (
	"context"
	"net/http"
	"strings"

	"github.com/millrace/millrace/internal/auth"
	"github.com/millrace/millrace/internal/base/fault"
)

type keyInContext struct{}

// feedReader is the key of a request that came with the secret of the feed that it asks for.
var feedReader = new(auth.Key)

// keyOf returns the key of a request to a route that is not open.
func withKey(ctx context.Context, key *auth.Key) context.Context {
	return context.WithValue(ctx, keyInContext{}, key)
}

func keyOf(ctx context.Context) *auth.Key { return ctx.Value(keyInContext{}).(*auth.Key) }

func (s *Server) authorise(rt *route, r *http.Request) (*http.Request, error) {
	if rt.open {
		return r, nil
	}
	key, err := s.identify(rt, r)
	switch {
	case err != nil:
		return r, err
	case key == feedReader:
	case key.User != "" && (!rt.forUser || key.User != r.PathValue("user")):
		return r, fault.New(fault.Forbidden, "token_forbidden",
			"A user token reads only that user's own timelines and spotlight. Call this from your server, with a key.")
	case !key.Allows(rt.scopes...):
		return r, fault.New(fault.Forbidden, "scope_missing",
			"This needs a key with the scope %q. Make one with POST /v1/keys.", rt.scopes[0])
	case strings.HasPrefix(rt.Path, streamPath) && !key.AllowsStream(r.PathValue("name")):
		return r, fault.New(fault.Forbidden, "stream_forbidden", "That key is tied to other streams. Use this stream's key.")
	}
	return r.WithContext(withKey(r.Context(), key)), nil
}

func (s *Server) identify(rt *route, r *http.Request) (*auth.Key, error) {
	if key := auth.Vouched(r.Context()); key != nil {
		return key, nil
	}
	_, secret, basic := r.BasicAuth()
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); !basic && strings.EqualFold(scheme, "Bearer") {
		secret = strings.TrimSpace(token)
	}
	if secret == "" {
		return s.identifyByURL(rt, r)
	}
	if key := s.Keys.Find(secret); key != nil {
		return key, nil
	} else if strings.Count(secret, ".") == 2 {
		return s.Keys.FindToken(secret)
	}
	return nil, fault.New(fault.Unauthenticated, "key_invalid",
		"That key is unknown or has been revoked. Ask the server's operator for another.")
}

// identifyByURL is for an EventSource and a feed reader, which cannot set a header. A key is never taken from a URL,
// as those end up in logs.
func (s *Server) identifyByURL(rt *route, r *http.Request) (*auth.Key, error) {
	query := r.URL.Query()
	if rt.forUser && query.Has("token") {
		return s.Keys.FindToken(query.Get("token"))
	}
	if rt.secretOf != nil && query.Has("secret") {
		feed, err := rt.secretOf(r)
		if err == nil {
			err = s.Keys.CheckFeedSecret(r.Context(), string(feed), query.Get("secret"))
		}
		return feedReader, err
	}
	return nil, fault.New(fault.Unauthenticated, "key_missing",
		`Send a key as "Authorization: Bearer KEY". The first is in admin.key in the server's data folder.`)
}

// Any page may call the routes that take user tokens. They use no cookie, so a page gets only what its own token opens.

func allowAnyOrigin(header http.Header) {
	header["Access-Control-Allow-Origin"] = []string{"*"}
	header["Access-Control-Expose-Headers"] = []string{"*"}
}

func preflight(w http.ResponseWriter, _ *http.Request) {
	header := w.Header()
	allowAnyOrigin(header)
	header.Set("Access-Control-Allow-Methods", "GET, POST")
	header.Set("Access-Control-Allow-Headers", "Authorization, *") // the star alone leaves out Authorization
	header.Set("Access-Control-Max-Age", "86400")
	w.WriteHeader(http.StatusNoContent)
}
