package api

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"github.com/millrace/millrace/internal/api/middleware"
	"github.com/millrace/millrace/internal/api/route"
	"github.com/millrace/millrace/internal/api/router"
	"github.com/millrace/millrace/internal/api/wire"
	"github.com/millrace/millrace/internal/auth"
	"github.com/millrace/millrace/internal/auth/identity"
	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/relay"
)

type identityList struct {
	Identities []wire.Identity `json:"identities" doc:"The outside accounts that belong to the user."`
}

type identityPath struct {
	UserID
	Provider string `path:"provider" doc:"The provider's name."`
	Subject  string `path:"identity" doc:"The provider's own id, percent-encoded."`
}

type signInRequest struct {
	ReturnTo string `json:"return_to,omitempty" doc:"The account page links back to this."`
}

type signInReply struct {
	URL       string    `json:"url" doc:"Opens the user's account page, once."`
	ExpiresAt time.Time `json:"expires_at" doc:"When the link stops working."`
}

func (s *Server) addIdentityRoutes() {
	s.addProviderRoutes()
	const path = userPath + "/identities/{provider}/{identity}"
	scopes := route.Scopes(auth.Timelines)

	op := route.Operation("list-identities", "GET "+userPath+"/identities", "List a user's outside identities")
	router.Handle(s.Router, route.Route{Operation: op, Scopes: scopes}, s.listIdentities)

	rt := adminRoute("link-identity", "PUT "+path, "Link an identity to a user, on the operator's word", 0)
	router.Handle(s.Router, rt, s.linkIdentity)

	op = route.Operation("unlink-identity", "DELETE "+path, "Unlink an identity")
	router.Handle(s.Router, route.Route{Operation: op, Scopes: scopes}, s.unlinkIdentity)

	op = route.Operation("create-sign-in", "POST "+userPath+"/sign-in", "Make a one-time link to a user's account page")
	op.DefaultStatus = http.StatusCreated
	router.Handle(s.Router, route.Route{Operation: op, Scopes: scopes, BodyLimit: route.SmallBody}, s.createSignIn)
}

func (s *Server) listIdentities(ctx context.Context, in *UserID) (*reply[identityList], error) {
	if err := route.CheckID(in.User); err != nil {
		return nil, err
	}
	owned, err := s.Users.Identities(ctx, in.User)
	return &reply[identityList]{identityList{wire.Map(owned, wire.IdentityOf)}}, err
}

func (s *Server) linkIdentity(ctx context.Context, in *identityPath) (*reply[wire.Identity], error) {
	i, err := identity.Of(in.Provider, in.Subject, "")
	if err != nil {
		return nil, err
	}
	if err := route.CheckID(in.User); err != nil {
		return nil, err
	}
	i.User = in.User
	return &reply[wire.Identity]{wire.IdentityOf(i)}, s.Users.Link(ctx, i)
}

func (s *Server) unlinkIdentity(ctx context.Context, in *identityPath) (*struct{}, error) {
	i, err := identity.Of(in.Provider, in.Subject, "")
	if err != nil {
		return nil, err
	}
	if err := route.CheckID(in.User); err != nil {
		return nil, err
	}
	return nil, s.Users.Unlink(ctx, in.User, i.Author)
}

func (s *Server) createSignIn(ctx context.Context, in *struct {
	UserID
	Body *signInRequest
}) (*reply[signInReply], error) {
	if err := route.CheckID(in.User); err != nil {
		return nil, err
	}
	if err := s.Users.CheckNotErased(ctx, in.User); err != nil {
		return nil, err
	}
	returnTo := cmp.Or(in.Body, new(signInRequest)).ReturnTo
	if err := relay.CheckPageURL(returnTo); returnTo != "" && err != nil {
		return nil, fault.New(fault.Invalid, "invalid_request", `"return_to" %v.`, err)
	}
	link, err := s.Identities.NewLink(ctx, &identity.Session{
		User:     in.User,
		ReturnTo: returnTo,
		NoKey:    !middleware.KeyOf(ctx).Allows(auth.Comments),
	})
	expiresAt := s.Now().Add(identity.LinkLife).UTC().Truncate(time.Second)
	return &reply[signInReply]{signInReply{URL: link, ExpiresAt: expiresAt}}, err
}
