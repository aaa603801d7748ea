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

type providerReply struct {
	Name string `json:"name"`
	wire.ProviderRequest
	RedirectURL string `json:"redirect_url" doc:"Register this with the provider."`
}

type providerList struct {
	Providers []providerReply `json:"providers"`
}

type identityList struct {
	Identities []wire.Identity `json:"identities"`
}

type identityPath struct {
	UserID
	Provider string `path:"provider"`
	Subject  string `path:"identity" doc:"The provider's own id, percent-encoded."`
}

type signInRequest struct {
	ReturnTo string `json:"return_to,omitempty" doc:"The account page links back to this."`
}

type signInReply struct {
	URL       string    `json:"url"`
	ExpiresAt time.Time `json:"expires_at"`
}

func (s *Server) addIdentityRoutes() {
	s.addProviderRoutes()
	const identityRoute = userPath + "/identities/{provider}/{identity}"
	allowed := route.Scopes(auth.Timelines)
	router.Handle(s.Router, route.Route{
		Operation: route.Operation("list-identities", "GET "+userPath+"/identities", "List a user's outside identities"),
		Scopes:    allowed,
	},
		func(ctx context.Context, in *UserID) (*reply[identityList], error) {
			if err := route.CheckID(in.User); err != nil {
				return nil, err
			}
			owned, err := s.Users.Identities(ctx, in.User)
			return &reply[identityList]{identityList{wire.Map(owned, wire.IdentityOf)}}, err
		})
	router.Handle(s.Router, adminRoute("link-identity", "PUT "+identityRoute,
		"Link an identity to a user, on the operator's word", 0),
		func(ctx context.Context, in *identityPath) (*reply[wire.Identity], error) {
			i, err := identity.Of(in.Provider, in.Subject, "")
			if err := cmp.Or(err, route.CheckID(in.User)); err != nil {
				return nil, err
			}
			i.User = in.User
			return &reply[wire.Identity]{wire.IdentityOf(i)}, s.Users.Link(ctx, i)
		})
	router.Handle(s.Router, route.Route{
		Operation: route.Operation("unlink-identity", "DELETE "+identityRoute, "Unlink an identity"),
		Scopes:    allowed,
	},
		func(ctx context.Context, in *identityPath) (*struct{}, error) {
			i, err := identity.Of(in.Provider, in.Subject, "")
			if err := cmp.Or(err, route.CheckID(in.User)); err != nil {
				return nil, err
			}
			return nil, s.Users.Unlink(ctx, in.User, i.Author)
		})
	op := route.Operation("create-sign-in", "POST "+userPath+"/sign-in", "Make a one-time link to a user's account page")
	op.DefaultStatus = http.StatusCreated
	router.Handle(s.Router, route.Route{Operation: op, Scopes: allowed, BodyLimit: route.SmallBody}, s.createSignIn)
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
	return &reply[signInReply]{signInReply{link, s.Now().Add(identity.LinkLife).UTC().Truncate(time.Second)}}, err
}

func (s *Server) addProviderRoutes() {
	describe := func(p *identity.Provider) providerReply {
		p.ClientSecret = ""
		return providerReply{p.Name, wire.ProviderRequest(p.ProviderRequest), s.Identities.RedirectURL(p.Name)}
	}
	router.Handle(s.Router, adminRoute("list-providers", "GET /v1/providers",
		"List the services to sign in with, without their secrets", 0),
		func(ctx context.Context, _ *struct{}) (*reply[providerList], error) {
			providers, err := s.Identities.Providers(ctx)
			var list providerList
			for _, p := range providers {
				list.Providers = append(list.Providers, describe(p))
			}
			return &reply[providerList]{list}, err
		})
	router.Handle(s.Router, adminRoute("put-provider", "PUT /v1/providers/{name}",
		"Add a service to sign in with, or replace its settings", route.SmallBody),
		func(ctx context.Context, in *struct {
			Name string `path:"name"`
			Body wire.ProviderRequest
		}) (*reply[providerReply], error) {
			p, err := s.Identities.PutProvider(ctx, in.Name, identity.ProviderRequest(in.Body))
			if err != nil {
				return nil, err
			}
			return &reply[providerReply]{describe(p)}, nil
		})
	router.Handle(s.Router, adminRoute("delete-provider", "DELETE /v1/providers/{name}", "End signing in with a service", 0),
		func(ctx context.Context, in *struct {
			Name string `path:"name"`
		}) (*struct{}, error) {
			return nil, s.Identities.DeleteProvider(ctx, in.Name)
		})
}
