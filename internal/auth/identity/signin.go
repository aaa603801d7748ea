package identity

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/base/outbound"
	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/internal/store/graph"
)

// exchange is one sign-in with one provider. Its state, nonce and PKCE verifier all derive from a seed that only the
// browser keeps, in a cookie. So a stranger who starts sign-ins stores nothing here, and no other browser can finish one.
type exchange struct {
	*Provider
	config oauth2.Config
	openID *oidc.Provider
	// bound is the seed, the provider, and any user who was signed in at the start. All must be the same at the end.
	bound string
}

func (e *exchange) derive(purpose string) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(purpose+" "+e.bound)))
}

// withClient makes the OAuth and OpenID libraries use the guarded HTTP client.
func (s *Service) withClient(ctx context.Context) context.Context {
	return oidc.ClientContext(ctx, s.Outbound.HTTP(outbound.Limits{Time: 15 * time.Second, Bytes: 1 << 20}))
}

func (s *Service) exchange(ctx context.Context, provider, seed string, session *Session) (*exchange, error) {
	p, err := s.provider(ctx, provider)
	if err != nil {
		return nil, err
	}
	e := &exchange{
		Provider: p,
		bound:    fmt.Sprintf("%q %q %q", seed, p.Name, cmp.Or(session, new(Session)).User),
		config: oauth2.Config{
			ClientID:     p.ClientID,
			ClientSecret: p.ClientSecret,
			Scopes:       strings.Fields(p.Scope),
			RedirectURL:  s.RedirectURL(p.Name),
			Endpoint:     oauth2.Endpoint{AuthURL: p.AuthURL, TokenURL: p.TokenURL},
		},
	}
	if p.Issuer != "" {
		if e.openID, err = oidc.NewProvider(ctx, p.Issuer); err != nil {
			return nil, e.failed(err)
		}
		e.config.Endpoint = e.openID.Endpoint()
	}
	return e, nil
}

// Failure is a sign-in that failed because of the provider or its settings. Cause is for the log, not for the user.
type Failure struct{ Title, Cause string }

func (f *Failure) Error() string { return f.Title + ": " + f.Cause }

func (e *exchange) failed(err error) error {
	cause := outbound.Cause(err).Error()
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		// The body is left out, as it may repeat the client's secret.
		cause = fmt.Sprintf("it answered %d, %s", refusal.Response.StatusCode, input.Quote(refusal.ErrorCode))
	}
	return &Failure{e.Title, cause[:min(len(cause), 300)]}
}

// Begin returns where to send a browser, and the seed that it must bring back.
func (s *Service) Begin(ctx context.Context, provider string, session *Session) (address, seed string, err error) {
	seed = rand.Text()
	e, err := s.exchange(s.withClient(ctx), provider, seed, session)
	if err != nil {
		return "", "", err
	}
	options := []oauth2.AuthCodeOption{oauth2.S256ChallengeOption(e.derive("verifier"))}
	if e.openID != nil {
		options = append(options, oidc.Nonce(e.derive("nonce")))
	}
	return e.config.AuthCodeURL(e.derive("state"), options...), seed, nil
}

// Finish takes the provider's answer. Without a session it signs in the identity's owner, and returns the new
// session's secret. With one it links the identity to the session's user or, if another has it, offers to join the two.
func (s *Service) Finish(
	ctx context.Context, provider, seed string, session *Session, answer url.Values,
) (secret string, offer *Join, err error) {
	proven, err := s.prove(s.withClient(ctx), provider, seed, session, answer)
	if err != nil {
		return "", nil, err
	}
	owner, err := s.Users.Owner(ctx, proven.Author)
	if err != nil {
		return "", nil, err
	}
	hasOwner := owner != proven.Author
	if session != nil && hasOwner && owner != session.User {
		offer, err = s.offerJoin(ctx, session, proven.Author, owner)
		return "", offer, err
	}
	if session != nil {
		proven.User = session.User
		return "", nil, s.Users.Link(ctx, proven)
	}
	if !hasOwner {
		if owner, err = s.createUser(ctx, proven); err != nil {
			return "", nil, err
		}
	}
	secret, err = issue(ctx, s, sessionTicket, &Session{User: owner, Via: proven.Author}, SessionLife)
	return secret, nil, err
}

// prove returns the identity that a provider's answer vouches for.
func (s *Service) prove(
	ctx context.Context, provider, seed string, session *Session, answer url.Values,
) (proven graph.Identity, err error) {
	e, err := s.exchange(ctx, provider, seed, session)
	if err != nil {
		return proven, err
	}
	if seed == "" || subtle.ConstantTimeCompare([]byte(answer.Get("state")), []byte(e.derive("state"))) != 1 {
		return proven, fault.New(fault.Forbidden, "sign_in_unknown",
			"This sign-in took too long, or was not started in this browser. Start again.")
	}
	if answer.Has("error") {
		return proven, fault.New(fault.Forbidden, "sign_in_refused", "%s did not sign you in: %s.", e.Title,
			input.Quote(answer.Get("error")))
	}
	subject, name, err := e.whoIs(ctx, answer.Get("code"))
	if err != nil {
		return proven, e.failed(err)
	}
	if proven, err = Of(e.Name, subject, name); err != nil {
		return proven, e.failed(err)
	}
	return proven, nil
}

// createUser makes an owner for an identity, with the identity's name.
func (s *Service) createUser(ctx context.Context, i graph.Identity) (user string, err error) {
	i.User = newUserID()
	if err := s.Users.Link(ctx, i); err != nil {
		return "", err
	}
	profile := fmt.Appendf(nil, `{"name":%s}`, input.AppendString(nil, i.Name))
	_, err = s.Users.Update(ctx, i.User, profile, false)
	return i.User, err
}

func (e *exchange) whoIs(ctx context.Context, code string) (subject, name string, err error) {
	token, err := e.config.Exchange(ctx, code, oauth2.VerifierOption(e.derive("verifier")))
	if err != nil {
		return "", "", err
	}
	if e.openID == nil {
		return e.askUserURL(ctx, token)
	}
	signed, _ := token.Extra("id_token").(string)
	verified, err := e.openID.VerifierContext(ctx, &oidc.Config{ClientID: e.ClientID}).Verify(ctx, signed)
	if err != nil {
		return "", "", err
	}
	if verified.Nonce != e.derive("nonce") {
		return "", "", errors.New("its ID token is from another sign-in")
	}
	var claims struct {
		Name     string `json:"name"`
		Username string `json:"preferred_username"`
	}
	err = verified.Claims(&claims)
	return verified.Subject, cmp.Or(claims.Name, claims.Username), err
}

func (e *exchange) askUserURL(ctx context.Context, token *oauth2.Token) (subject, name string, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, e.UserURL, nil)
	if err != nil {
		return "", "", err
	}
	token.SetAuthHeader(request)
	request.Header.Set("Accept", "application/json")
	response, err := oauth2.NewClient(ctx, nil).Do(request)
	if err != nil {
		return "", "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return "", "", err
	}
	subject, found := scalarAt(body, e.IDField)
	if response.StatusCode != http.StatusOK || !found {
		return "", "", fmt.Errorf("its user_url answered %d, with no id at %q", response.StatusCode, e.IDField)
	}
	name, _ = scalarAt(body, e.NameField)
	return subject, name, nil
}
