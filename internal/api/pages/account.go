package pages

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/millrace/millrace/internal/auth"
	"github.com/millrace/millrace/internal/auth/identity"
	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/store/graph"
	"github.com/millrace/millrace/internal/store/poststore"
)

const (
	// AccountPath is where the account pages are.
	AccountPath = "/account"

	sessionCookie = "millrace_account"
	// seedCookie ties a provider's callback to the browser that began the sign-in.
	seedCookie = "millrace_sign_in"
)

// visit is a request to the account pages. Its session is nil unless someone is signed in.
type visit struct {
	*Site
	w       http.ResponseWriter
	r       *http.Request
	session *identity.Session
}

const commentPagePattern = "GET /comments/{id}"

var accountPages = map[string]func(*visit, context.Context) error{
	"GET " + AccountPath:                          (*visit).index,
	"GET " + AccountPath + "/enter":               (*visit).enter,
	"POST " + AccountPath + "/start/{provider}":   (*visit).start,
	"GET " + AccountPath + "/callback/{provider}": (*visit).finish,
	"POST " + AccountPath + "/unlink":             (*visit).unlink,
	"POST " + AccountPath + "/join":               (*visit).join,
	"POST " + AccountPath + "/key":                (*visit).grantKey,
	"POST " + AccountPath + "/sign-out":           (*visit).signOut,
}

// Patterns returns the routes that the OpenAPI document leaves out.
func Patterns() []string { return append(slices.Collect(maps.Keys(accountPages)), commentPagePattern) }

func (s *Site) addPages() {
	s.handlePage(commentPagePattern, s.commentPage)
	for pattern, handler := range accountPages {
		s.handlePage(pattern, func(w http.ResponseWriter, r *http.Request) (err error) {
			v := &visit{Site: s, w: w, r: r}
			if v.session, err = s.Identities.Session(r.Context(), v.cookie(sessionCookie)); err != nil {
				return err
			}
			if v.session != nil && s.Users.CheckNotErased(r.Context(), v.session.User) != nil {
				v.session = nil
			}
			if err := v.checkSameUser(); err != nil {
				return err
			}
			return handler(v, r.Context())
		})
	}
}

// checkSameUser refuses a form from a page that was shown to another user than the one who is signed in now.
func (v *visit) checkSameUser() error {
	shownTo := v.r.PostForm["user"]
	if len(shownTo) == 0 || v.session == nil || shownTo[0] == v.session.User {
		return nil
	}
	return fault.New(fault.Conflict, "page_outdated",
		"You have signed in to another account since that page was opened, so nothing was changed.")
}

func (v *visit) cookie(name string) string {
	if cookie, err := v.r.Cookie(name); err == nil {
		return cookie.Value
	}
	return ""
}

// setCookie removes the cookie if life is negative. It is SameSite=Lax, as it must come along when a provider
// redirects back.
func (v *visit) setCookie(name, value string, life time.Duration) {
	public, _ := url.Parse(v.Identities.PublicURL) // checked at the start
	http.SetCookie(v.w, &http.Cookie{
		Name:     name,
		Value:    value,
		Path:     public.Path + AccountPath,
		MaxAge:   int(life.Seconds()),
		HttpOnly: true,
		Secure:   public.Scheme == "https",
		SameSite: http.SameSiteLaxMode,
	})
}

// redirectToAccount sends the browser to the account page, unless err is set. secret is that of a new session, if any.
func (v *visit) redirectToAccount(secret string, err error) error {
	if err != nil {
		return err
	}
	if secret != "" {
		v.setCookie(sessionCookie, secret, identity.SessionLife)
	}
	http.Redirect(v.w, v.r, v.Identities.PublicURL+AccountPath, http.StatusSeeOther)
	return nil
}

func (v *visit) index(ctx context.Context) error { return v.show(ctx, accountPage{}) }

// checkSignedIn refuses unless a user is signed in and enabled.
func (v *visit) checkSignedIn(ctx context.Context) error {
	if v.session == nil {
		return errSignedOut
	}
	return v.checkEnabled(ctx, v.session.User)
}

// checkEnabled refuses a user who is disabled or hidden. They could otherwise unlink an identity, and sign in with it anew.
func (v *visit) checkEnabled(ctx context.Context, user string) error {
	authors, err := v.Users.Authors(ctx, user)
	if err != nil {
		return err
	}
	for _, author := range authors {
		restriction, err := v.Posts.RestrictionOfUser(ctx, author)
		if err != nil {
			return err
		}
		if restriction&(poststore.Deleted|poststore.Hidden) != 0 {
			return errDisabled
		}
	}
	disabled, err := v.Relay.Disabled(ctx, authors...)
	if err == nil && len(disabled) > 0 {
		return errDisabled
	}
	return err
}

var errSignedOut = fault.New(fault.Forbidden, "signed_out", "You are not signed in.")

var errDisabled = fault.New(fault.Forbidden, "account_disabled",
	"This account has been disabled. The server's operator can undo that.")

func (v *visit) unlink(ctx context.Context) error {
	if err := v.checkSignedIn(ctx); err != nil {
		return err
	}
	return v.redirectToAccount("", v.Identities.Unlink(ctx, v.session, v.r.PostForm.Get("author")))
}

func termsHash(terms string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(terms))) }

func (v *visit) grantKey(ctx context.Context) error {
	if err := v.checkSignedIn(ctx); err != nil {
		return err
	}
	settings, err := v.Relay.Settings(ctx)
	switch {
	case err != nil:
		return err
	case settings.DeveloperTerms == "" || v.session.NoKey:
		return fault.New(fault.Forbidden, "no_developer_keys", "This server gives out no developer keys.")
	case v.r.PostForm.Get("accept") != termsHash(settings.DeveloperTerms):
		return fault.New(fault.Conflict, "terms_not_accepted",
			"Accept the terms first. They may have changed since you read them.")
	}
	authors, err := v.Users.Authors(ctx, v.session.User)
	if err != nil {
		return err
	}
	secret, err := v.Keys.GrantDeveloper(ctx, authors, termsHash(settings.DeveloperTerms), v.r.PostForm.Get("replaces"))
	if errors.Is(err, auth.ErrKeyReplaced) {
		return v.show(ctx, accountPage{KeyKept: true})
	}
	if err != nil {
		return err
	}
	return v.show(ctx, accountPage{Secret: secret})
}

type accountPage struct {
	Base      string
	Providers []*identity.Provider
	// Titles has each provider's title by its name.
	Titles     map[string]string
	Session    *identity.Session
	User       graph.User
	Disabled   bool
	Identities []graph.Identity
	// Joined are the ids of the accounts that have become part of this one.
	Joined []string

	Terms, TermsHash string
	Key              *auth.Key
	// Secret is set if the request made a key, and KeyKept if it was a repeat of one that did.
	Secret  string
	KeyKept bool
}

// show fills in the rest of a page, and sends it.
func (v *visit) show(ctx context.Context, page accountPage) (err error) {
	page.Base = v.Identities.PublicURL + AccountPath
	page.Session = v.session
	if page.Providers, err = v.Identities.Providers(ctx); err != nil {
		return err
	}
	page.Titles = map[string]string{}
	for _, p := range page.Providers {
		page.Titles[p.Name] = p.Title
	}
	if v.session != nil {
		if err := v.describeUser(ctx, &page); err != nil {
			return err
		}
	}
	render(v.w, "account", &page)
	return nil
}

func (v *visit) describeUser(ctx context.Context, page *accountPage) (err error) {
	if page.User, err = v.Users.User(ctx, v.session.User); err != nil {
		return err
	}
	owned, err := v.Users.Identities(ctx, v.session.User)
	if err != nil {
		return err
	}
	for _, i := range owned {
		if i.Provider == graph.JoinedAccount {
			page.Joined = append(page.Joined, i.Author)
		} else {
			page.Identities = append(page.Identities, i)
		}
	}
	authors, err := v.Users.Authors(ctx, v.session.User)
	if err != nil {
		return err
	}
	page.Key = v.Keys.OfDeveloper(authors...)
	settings, err := v.Relay.Settings(ctx)
	if err != nil {
		return err
	}
	if !v.session.NoKey {
		page.Terms = settings.DeveloperTerms
		page.TermsHash = termsHash(page.Terms)
	}
	page.Disabled = errors.Is(v.checkSignedIn(ctx), errDisabled)
	return nil
}
