package api

import (
	"context"
	"net/http"

	"github.com/millrace/millrace/internal/api/route"
	"github.com/millrace/millrace/internal/api/router"
	"github.com/millrace/millrace/internal/api/wire"
	"github.com/millrace/millrace/internal/relay"
	"github.com/millrace/millrace/internal/relay/spam"
)

// SiteName is the part of an input that names a site. It is exported for huma to see it when embedded.
type SiteName struct {
	Name string `path:"name" pattern:"^[A-Za-z0-9][A-Za-z0-9._-]{0,99}$" patternDescription:"up to 100 letters, digits, dots, hyphens and underscores" doc:"The site's name."`
}

type siteList struct {
	Sites []*wire.Site `json:"sites" doc:"By name."`
	Next  string       `json:"next,omitempty" doc:"Absent on the last page."`
}

type putSiteReply struct {
	Status int
	Body   *wire.Site
}

func (s *Server) addSiteRoutes() {
	rt := adminRoute("list-sites", "GET /v1/sites", "List the registered blogs, without their secrets", 0)
	router.Handle(s.Router, rt, s.listSites)

	rt = adminRoute("put-site", "PUT /v1/sites/{name}", "Register a blog, or replace its settings", route.SmallBody)
	router.Handle(s.Router, rt, s.putSite)

	rt = adminRoute("delete-site", "DELETE /v1/sites/{name}", "Forget a blog", 0)
	router.Handle(s.Router, rt, func(ctx context.Context, in *SiteName) (*struct{}, error) {
		return nil, s.Relay.DeleteSite(ctx, in.Name)
	})

	rt = adminRoute("get-relay-settings", "GET /v1/relay/settings", "Read the relay's settings", 0)
	router.Handle(s.Router, rt, func(ctx context.Context, _ *struct{}) (*reply[*wire.RelaySettings], error) {
		return s.showRelaySettings(ctx)
	})

	rt = adminRoute("put-relay-settings", "PUT /v1/relay/settings", "Replace the relay's settings", 1<<20)
	router.Handle(s.Router, rt, s.putRelaySettings)
}

func (s *Server) listSites(ctx context.Context, in *OptionalPage) (*reply[siteList], error) {
	sites, err := s.Relay.Sites(ctx)
	if err != nil {
		return nil, err
	}
	sites, next, err := slicePage(*in, sites, func(site *relay.Site) string { return site.Name })
	list := siteList{Sites: wire.Map(sites, describeSite), Next: next}
	for _, site := range list.Sites {
		site.Secret = ""
	}
	return &reply[siteList]{list}, err
}

func (s *Server) putSite(ctx context.Context, in *struct {
	SiteName
	Body wire.SiteRequest
}) (*putSiteReply, error) {
	site, isNew, err := s.Relay.PutSite(ctx, in.Name, relay.SiteRequest(in.Body))
	if err != nil {
		return nil, err
	}
	if isNew {
		return &putSiteReply{http.StatusCreated, describeSite(site)}, nil
	}
	return &putSiteReply{http.StatusOK, describeSite(site)}, nil
}

func (s *Server) putRelaySettings(
	ctx context.Context, in *struct{ Body wire.RelaySettings },
) (*reply[*wire.RelaySettings], error) {
	settings := &relay.Settings{DeveloperTerms: in.Body.DeveloperTerms, Akismet: (*spam.Akismet)(in.Body.Akismet)}
	if err := s.Relay.PutSettings(ctx, settings); err != nil {
		return nil, err
	}
	return s.showRelaySettings(ctx)
}

// describeSite leaves out the password, and what may be secret in the endpoint.
func describeSite(site *relay.Site) *wire.Site {
	shown := &wire.Site{Name: site.Name, SiteRequest: wire.SiteRequest(site.SiteRequest), Secret: site.Secret}
	shown.Password = ""
	shown.Endpoint = site.ShownEndpoint()
	return shown
}

// showRelaySettings leaves out Akismet's key.
func (s *Server) showRelaySettings(ctx context.Context) (*reply[*wire.RelaySettings], error) {
	settings, err := s.Relay.Settings(ctx)
	if err != nil {
		return nil, err
	}
	shown := &wire.RelaySettings{DeveloperTerms: settings.DeveloperTerms}
	if settings.Akismet != nil {
		shown.Akismet = &wire.Akismet{URL: settings.Akismet.URL}
	}
	return &reply[*wire.RelaySettings]{shown}, nil
}
