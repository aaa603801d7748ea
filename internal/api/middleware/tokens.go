package middleware

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"

	"github.com/millrace/millrace/internal/api/route"
	"github.com/millrace/millrace/internal/auth"
	"github.com/millrace/millrace/internal/base/fault"
)

// TokenForbidden is the refusal of what a user token may not do.
func TokenForbidden(detail string, args ...any) error {
	return fault.New(fault.Forbidden, "token_forbidden", detail, args...)
}

// checkToken refuses a user token that does not open the route, or that would act as another user.
func checkToken(key *auth.Key, rt *route.Route, r *http.Request) error {
	if !key.IsScopedToken() {
		if !rt.ForUser || !isAbout(key.User, r) {
			return TokenForbidden(`A token without "scopes" reads only its user's own timelines and spotlight. ` +
				`Make one with scopes, or call this from your server, with a key.`)
		}
		return nil
	}
	if rt.Token == 0 {
		return TokenForbidden("No user token may do this. Call it from your server, with a key.")
	}
	if scope := rt.Token.Scope(); !slices.Contains(key.TokenScopes, scope) {
		return TokenForbidden("This needs a token with the scope %q. Ask the app for one.", scope)
	}
	isOther := func(user string) bool { return user != "" && user != key.User }
	if rt.Token != route.ReadsAsViewer && isOther(r.PathValue("user")) {
		return TokenForbidden("A token does this only for its own user. Put that user's id in the path.")
	}
	if slices.ContainsFunc(r.URL.Query()["viewer"], isOther) {
		return TokenForbidden(`A token's "viewer" is its own user. Leave it out.`)
	}
	return nil
}

// isAbout reports whether a request is about a user: the one in its path or, if that has none, any viewer that it names.
func isAbout(user string, r *http.Request) bool {
	if named := r.PathValue("user"); named != "" {
		return named == user
	}
	viewer := r.URL.Query().Get("viewer")
	return viewer == "" || viewer == user
}

// ScopedUser returns the user of a request that came with a token that has scopes, or nothing.
func ScopedUser(r *http.Request) string {
	if key := keyIn(r.Context()); key != nil && key.IsScopedToken() {
		return key.User
	}
	return ""
}

// FixViewer names a token's user as the request's viewer, so that no handler can take the request for the app's own.
// The request must be the copy that [Authorize] returned.
func FixViewer(r *http.Request, user string) {
	address := *r.URL
	address.RawQuery = "viewer=" + url.QueryEscape(user) + "&" + address.RawQuery
	r.URL = &address
}

// ChargeUser counts a token's write against its user's limit.
func ChargeUser(keys *auth.Keyring, rt *route.Route, w http.ResponseWriter, r *http.Request) error {
	if rt.Token != route.WritesOwn || ScopedUser(r) == "" {
		return nil
	}
	quota, err := keys.SpendUserWrite(r.Context(), ScopedUser(r))
	if err != nil {
		return err
	}
	seconds := secondsToReset(quota)
	header := w.Header()
	header["RateLimit-Policy"] = []string{fmt.Sprintf(`"user";q=%d;w=%.0f`, quota.Limit, auth.UserWriteWindow.Seconds())}
	header["RateLimit"] = []string{fmt.Sprintf(`"user";r=%d;t=%d`, quota.Left, seconds)}
	if !quota.Refused {
		return nil
	}
	header.Set("Retry-After", strconv.Itoa(seconds))
	return fault.New(fault.Busy, "rate_limited", "A user may make %d changes a minute. Try again in %d seconds.",
		quota.Limit, seconds)
}
