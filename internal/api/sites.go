package api

import (
	"context"
	"net/http"
	"net/url"

	"github.com/millrace/millrace/internal/api/route"
	"github.com/millrace/millrace/internal/api/router"
	"github.com/millrace/millrace/internal/base/outbound"
	"github.com/millrace/millrace/internal/relay"
)

// SiteName is the part of an input that names a site. It is exported for huma to see it when embedded.
type SiteName struct {
	Name string `path:"name" pattern:"^[A-Za-z0-9][A-Za-z0-9._-]{0,99}$" patternDescription:"up to 100 letters, digits, dots, hyphens and underscores"`
}

// relaySettings has a name of its own, for its schema's sake.
type relaySettings relay.Settings

type siteList struct {
	Sites []*relay.Site `json:"sites"`
}

type putSiteReply struct {
	Status int
	Body   *relay.Site
}

func (s *Server) addSiteRoutes() {
	router.Handle(s.Router, adminRoute("list-sites", "GET /v1/sites", "List the registered blogs, without their secrets", 0),
		func(ctx context.Context, _ *struct{}) (*reply[siteList], error) {
			sites, err := s.Relay.Sites(ctx)
			for _, site := range sites {
				redactSite(site).Secret = ""
			}
			return &reply[siteList]{siteList{sites}}, err
		})
	router.Handle(s.Router, adminRoute("put-site", "PUT /v1/sites/{name}", "Register a blog, or replace its settings",
		route.SmallBody),
		func(ctx context.Context, in *struct {
			SiteName
			Body relay.SiteRequest
		}) (*putSiteReply, error) {
			site, isNew, err := s.Relay.PutSite(ctx, in.Name, in.Body)
			if err != nil {
				return nil, err
			}
			return &putSiteReply{map[bool]int{true: http.StatusCreated, false: http.StatusOK}[isNew], redactSite(site)}, nil
		})
	router.Handle(s.Router, adminRoute("delete-site", "DELETE /v1/sites/{name}", "Forget a blog", 0),
		func(ctx context.Context, in *SiteName) (*struct{}, error) {
			return nil, s.Relay.DeleteSite(ctx, in.Name)
		})

	router.Handle(s.Router, adminRoute("get-relay-settings", "GET /v1/relay/settings", "Read the relay's settings", 0),
		func(ctx context.Context, _ *struct{}) (*reply[*relaySettings], error) {
			return s.showRelaySettings(ctx)
		})
	router.Handle(s.Router, adminRoute("put-relay-settings", "PUT /v1/relay/settings", "Replace the relay's settings", 1<<20),
		func(ctx context.Context, in *struct{ Body relaySettings }) (*reply[*relaySettings], error) {
			if err := s.Relay.PutSettings(ctx, (*relay.Settings)(&in.Body)); err != nil {
				return nil, err
			}
			return s.showRelaySettings(ctx)
		})
}

func redactSite(site *relay.Site) *relay.Site {
	if endpoint, err := url.Parse(site.Endpoint); err == nil && site.Endpoint != "" {
		site.Endpoint, _ = outbound.Redact(endpoint)
	}
	site.Password = ""
	return site
}

func (s *Server) showRelaySettings(ctx context.Context) (*reply[*relaySettings], error) {
	settings, err := s.Relay.Settings(ctx)
	if err == nil && settings.Akismet != nil {
		settings.Akismet.Key = ""
	}
	return &reply[*relaySettings]{(*relaySettings)(settings)}, err
}
