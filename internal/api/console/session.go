package console

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"fmt"
	"net/http"
	"strings"
	"time"

	json "github.com/go-json-experiment/json/v1"

	"github.com/millrace/millrace/internal/auth"
)

const (
	proofHeader = "Millrace-Proof"
	signInBytes = 4 << 10
	signInTime  = 10 * time.Second
)

// authenticator signs browsers in, and keeps other sites from acting through them.
type authenticator struct {
	keys     *auth.Keyring
	sessions *auth.Sessions
	catchUp  func(context.Context) error
	origins  *http.CrossOriginProtection
	// cookie is named after the server, as browsers share cookies among the ports of a host.
	cookie string
	secure bool
}

func newAuthenticator(
	keys *auth.Keyring, sessions *auth.Sessions, catchUp func(context.Context) error, publicURL string,
) *authenticator {
	scheme, rest, _ := strings.Cut(publicURL, "://")
	host, _, _ := strings.Cut(rest, "/")
	a := &authenticator{
		keys:     keys,
		sessions: sessions,
		catchUp:  catchUp,
		origins:  http.NewCrossOriginProtection(),
		cookie:   fmt.Sprintf("millrace_%.4x", sha256.Sum256([]byte(publicURL))),
		secure:   scheme == "https",
	}
	// A proxy may pass on another Host than the browser's. The URL was checked at the start.
	_ = a.origins.AddTrustedOrigin(scheme + "://" + host)
	a.origins.SetDenyHandler(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		refuse(w, http.StatusForbidden, "cross_origin",
			"That request came from another site. Behind a proxy, set --public-url to the address in the browser.")
	}))
	return a
}

type sessionHandler func(http.ResponseWriter, *http.Request, *auth.Session, *auth.Key)

// signedIn requires the session's cookie and its proof, which is a CSRF token. The cookie is not enough: to a browser,
// another port or subdomain is the same site. So the proof is never given out in return for the cookie alone.
func (a *authenticator) signedIn(next sessionHandler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !a.keysAreCurrent(w, r) {
			return
		}
		for _, cookie := range r.CookiesNamed(a.cookie) {
			session, key := a.sessions.Find(r.Context(), cookie.Value)
			if key == nil {
				continue
			}
			if subtle.ConstantTimeCompare([]byte(r.Header.Get(proofHeader)), []byte(session.Proof)) == 1 {
				next(w, r, session, key)
			} else {
				refuse(w, http.StatusForbidden, "proof_missing",
					"That request did not come from the console. Programs call the API itself, with a key.")
			}
			return
		}
		refuse(w, http.StatusUnauthorized, "signed_out", "Sign in with an admin key.")
	})
}

// keysAreCurrent refuses the request if this node may not know of a key that was made or revoked.
func (a *authenticator) keysAreCurrent(w http.ResponseWriter, r *http.Request) bool {
	err := a.catchUp(r.Context())
	if err != nil {
		unavailable(w, "This node cannot reach the rest of the cluster. Try again shortly.")
	}
	return err == nil
}

func (a *authenticator) signIn(w http.ResponseWriter, r *http.Request) {
	var body struct {
		Key string `json:"key"`
	}
	_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(signInTime))
	if json.NewDecoder(http.MaxBytesReader(w, r.Body, signInBytes)).Decode(&body) != nil {
		refuse(w, http.StatusBadRequest, "invalid_request", "That is not a key. Send one of up to 4 KiB.")
		return
	}
	if !a.keysAreCurrent(w, r) {
		return
	}
	key := a.keys.Find(strings.TrimSpace(body.Key))
	switch {
	case key == nil:
		refuse(w, http.StatusUnauthorized, "key_invalid", "That key is unknown or has been revoked.")
	case key.Disabled:
		refuse(w, http.StatusForbidden, "key_disabled", "That key has been disabled.")
	case !key.Allows(auth.Admin):
		refuse(w, http.StatusForbidden, "scope_missing", `The console needs a key with the scope "admin".`)
	default:
		session, secret := a.sessions.Begin(key)
		a.setCookie(w, r, secret, int(auth.SessionLife.Seconds()))
		a.describe(w, r, session, key)
	}
}

func (a *authenticator) signOut(w http.ResponseWriter, r *http.Request, session *auth.Session, _ *auth.Key) {
	if a.sessions.End(r.Context(), session) != nil {
		unavailable(w, "The node that keeps this session did not answer. Try again shortly.")
		return
	}
	a.setCookie(w, r, "", -1)
	w.WriteHeader(http.StatusNoContent)
}

// setCookie names no path, so the browser takes the console's, with any prefix that a proxy adds.
func (a *authenticator) setCookie(w http.ResponseWriter, r *http.Request, secret string, seconds int) {
	http.SetCookie(w, &http.Cookie{
		Name:     a.cookie,
		Value:    secret,
		MaxAge:   seconds,
		HttpOnly: true,
		SameSite: http.SameSiteStrictMode,
		Secure:   a.secure || r.TLS != nil,
	})
}

func (*authenticator) describe(w http.ResponseWriter, _ *http.Request, session *auth.Session, key *auth.Key) {
	send(w, http.StatusOK, "application/json", struct {
		ID    string `json:"key_id"`
		Name  string `json:"key_name"`
		Proof string `json:"proof"`
	}{key.ID, key.Name, session.Proof})
}

func unavailable(w http.ResponseWriter, detail string) {
	w.Header().Set("Retry-After", "1")
	refuse(w, http.StatusServiceUnavailable, "cluster_unavailable", detail)
}

// refuse writes a problem like the API's.
func refuse(w http.ResponseWriter, status int, code, detail string) {
	send(w, status, "application/problem+json", struct {
		Status int    `json:"status"`
		Code   string `json:"code"`
		Detail string `json:"detail"`
	}{status, code, detail})
}

func send[T any](w http.ResponseWriter, status int, mediaType string, body T) {
	w.Header().Set("Content-Type", mediaType)
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // the client has gone
}
