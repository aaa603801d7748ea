package api

import (
	"context"

	"github.com/millrace/millrace/internal/api/route"
	"github.com/millrace/millrace/internal/api/router"
	"github.com/millrace/millrace/internal/api/wire"
	"github.com/millrace/millrace/internal/auth/identity"
)

type providerReply struct {
	Name string `json:"name" doc:"Its name in paths and in authors' ids."`
	wire.ProviderRequest
	RedirectURL string `json:"redirect_url" doc:"Register this with the provider."`
}

type providerList struct {
	Providers []providerReply `json:"providers" doc:"All of them, by name."`
}

func (s *Server) addProviderRoutes() {
	const path = "/v1/providers/{name}"
	rt := adminRoute("list-providers", "GET /v1/providers", "List the services to sign in with, without their secrets", 0)
	router.Handle(s.Router, rt, s.listProviders)

	rt = adminRoute("put-provider", "PUT "+path, "Add a service to sign in with, or replace its settings", route.SmallBody)
	router.Handle(s.Router, rt, s.putProvider)

	rt = adminRoute("delete-provider", "DELETE "+path, "End signing in with a service", 0)
	router.Handle(s.Router, rt, s.deleteProvider)
}

// describeProvider leaves out the client secret.
func (s *Server) describeProvider(p *identity.Provider) providerReply {
	settings := wire.ProviderRequest(p.ProviderRequest)
	settings.ClientSecret = ""
	return providerReply{Name: p.Name, ProviderRequest: settings, RedirectURL: s.Identities.RedirectURL(p.Name)}
}

func (s *Server) listProviders(ctx context.Context, _ *struct{}) (*reply[providerList], error) {
	providers, err := s.Identities.Providers(ctx)
	var list providerList
	for _, p := range providers {
		list.Providers = append(list.Providers, s.describeProvider(p))
	}
	return &reply[providerList]{list}, err
}

func (s *Server) putProvider(ctx context.Context, in *struct {
	Name string `path:"name" doc:"The provider's name."`
	Body wire.ProviderRequest
}) (*reply[providerReply], error) {
	p, err := s.Identities.PutProvider(ctx, in.Name, identity.ProviderRequest(in.Body))
	if err != nil {
		return nil, err
	}
	return &reply[providerReply]{s.describeProvider(p)}, nil
}

func (s *Server) deleteProvider(ctx context.Context, in *struct {
	Name string `path:"name" doc:"The provider's name."`
}) (*struct{}, error) {
	return nil, s.Identities.DeleteProvider(ctx, in.Name)
}
