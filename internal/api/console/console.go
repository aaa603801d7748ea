// Package console serves the web console: the files in static/, and a proxy to the API for them.
//
// A browser trades an admin key for a session (session.go). Its calls go to /console/api/, which
// checks the session and hands them to the ordinary API, so the console can do nothing that a program cannot.
//
// Every URL that the console uses is relative, so it also works behind a proxy that adds a prefix.
package console

import (
	"context"
	"embed"
	"net/http"
	"strings"

	"github.com/millrace/millrace/internal/auth"
)

const root = "/console"

// policy allows no inline code, and no way to turn a string into markup. Photos that await moderation may be on any host.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; " +
	"img-src 'self' http: https:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; " +
	"require-trusted-types-for 'script'; trusted-types 'none'"

//go:embed static
var static embed.FS

// New returns a handler that serves the console, and leaves all else to api. publicURL has no slash at its end.
// catchUp returns once the keyring has every change that any node has acknowledged.
func New(
	api http.Handler,
	keys *auth.Keyring,
	sessions *auth.Sessions,
	catchUp func(context.Context) error,
	publicURL string,
) http.Handler {
	a := newAuthenticator(keys, sessions, catchUp, publicURL)
	mux := http.NewServeMux()
	mux.Handle("GET /session", a.signedIn(a.describe))
	mux.HandleFunc("POST /session", a.signIn)
	mux.Handle("DELETE /session", a.signedIn(a.signOut))
	mux.Handle("/api/", http.StripPrefix("/api",
		a.signedIn(func(w http.ResponseWriter, r *http.Request, _ *auth.Session, key *auth.Key) {
			api.ServeHTTP(w, r.WithContext(auth.Vouch(r.Context(), key)))
		})))
	mux.Handle("/", files())
	inside := http.StripPrefix(root, a.origins.Handler(mux))

	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		path := r.URL.Path
		switch {
		case strings.HasPrefix(path, root+"/"):
			header := w.Header()
			header.Set("Content-Security-Policy", policy)
			header.Set("Cross-Origin-Opener-Policy", "same-origin")
			header.Set("Cross-Origin-Resource-Policy", "same-origin")
			header.Set("Referrer-Policy", "same-origin")
			header.Set("X-Content-Type-Options", "nosniff")
			header.Set("Cache-Control", "no-store")
			inside.ServeHTTP(w, r)
		case path == root, path == "/" && strings.Contains(r.Header.Get("Accept"), "text/html"):
			w.Header().Set("Location", "console/") // http.Redirect would make it absolute
			w.WriteHeader(http.StatusFound)
		default:
			api.ServeHTTP(w, r)
		}
	})
}
