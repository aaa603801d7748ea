package identity

import (
	"cmp"
	"context"
	"strings"

	"golang.org/x/oauth2/endpoints"

	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/store/sqldb"
)

// ProviderRequest is how an operator sets up a service to sign in with.
type ProviderRequest struct {
	Preset       string `json:"preset,omitempty"`
	Title        string `json:"title,omitempty"`
	ClientID     string `json:"client_id"`
	ClientSecret string `json:"client_secret,omitempty"`
	Scope        string `json:"scope,omitempty"`
	Issuer       string `json:"issuer,omitempty"`
	AuthURL      string `json:"auth_url,omitempty"`
	TokenURL     string `json:"token_url,omitempty"`
	UserURL      string `json:"user_url,omitempty"`
	IDField      string `json:"id_field,omitempty"`
	NameField    string `json:"name_field,omitempty"`
}

// Provider is a service to sign in with. It is stored as JSON without its preset's values, so that a later correction
// to the preset applies to it.
type Provider struct {
	Name string `json:"name"`
	ProviderRequest
}

var presets = map[string]ProviderRequest{
	"x": {
		Title:     "X",
		Scope:     "users.read tweet.read",
		AuthURL:   endpoints.X.AuthURL,
		TokenURL:  endpoints.X.TokenURL,
		UserURL:   "https://api.x.com/2/users/me",
		IDField:   "data.id",
		NameField: "data.name",
	},
	"google": {Title: "Google", Issuer: "https://accounts.google.com"},
	"wordpress": {
		Title:     "WordPress.com",
		Scope:     "auth",
		AuthURL:   "https://public-api.wordpress.com/oauth2/authorize",
		TokenURL:  "https://public-api.wordpress.com/oauth2/token",
		UserURL:   "https://public-api.wordpress.com/rest/v1.1/me",
		IDField:   "ID",
		NameField: "display_name",
	},
}

// withDefaults fills in what was left out, from the preset if there is one, and returns p.
func (p *Provider) withDefaults() *Provider {
	preset := presets[cmp.Or(p.Preset, p.Name)]
	p.Title = cmp.Or(p.Title, preset.Title, p.Name)
	p.Scope = cmp.Or(p.Scope, preset.Scope)
	p.Issuer = cmp.Or(p.Issuer, preset.Issuer)
	if p.Issuer != "" {
		p.Scope = cmp.Or(p.Scope, "openid profile")
		return p
	}
	p.AuthURL = cmp.Or(p.AuthURL, preset.AuthURL)
	p.TokenURL = cmp.Or(p.TokenURL, preset.TokenURL)
	p.UserURL = cmp.Or(p.UserURL, preset.UserURL)
	p.IDField = cmp.Or(p.IDField, preset.IDField, "id")
	p.NameField = cmp.Or(p.NameField, preset.NameField, "name")
	return p
}

// RedirectURL is what must be registered with a provider. Each has its own, so that one cannot answer for another.
func (s *Service) RedirectURL(provider string) string {
	return s.PublicURL + "/account/callback/" + provider
}

// PutProvider adds or replaces a provider, and returns it with its preset filled in.
func (s *Service) PutProvider(ctx context.Context, name string, request ProviderRequest) (*Provider, error) {
	name, err := ProviderName(name)
	if err != nil {
		return nil, err
	}
	given := Provider{name, request}
	p := new(given).withDefaults()
	addresses := map[string]string{"auth_url": p.AuthURL, "token_url": p.TokenURL, "user_url": p.UserURL}
	if p.Issuer != "" {
		addresses = map[string]string{"issuer": p.Issuer}
		if p.AuthURL+p.TokenURL+p.UserURL != "" || !strings.Contains(p.Scope, "openid") {
			return nil, fault.New(fault.Invalid, "invalid_provider",
				`With an "issuer", give no other URL, and keep openid in the scope.`)
		}
	}
	for field, address := range addresses {
		if address == "" {
			return nil, fault.New(fault.Invalid, "invalid_provider",
				`Give a "preset", an "issuer", or all of "auth_url", "token_url" and "user_url".`)
		}
		if err := s.Outbound.CheckURL(address); err != nil {
			return nil, fault.New(fault.Invalid, "invalid_provider", "%q cannot be used: %v.", field, err)
		}
	}
	_, err = s.DB.Writer.ExecContext(ctx,
		`INSERT INTO providers (name, settings) VALUES ($1, $2)
		ON CONFLICT (name) DO UPDATE SET settings = excluded.settings`, name, sqldb.JSON(&given))
	return p, err
}

// Providers returns all the providers, with their secrets.
func (s *Service) Providers(ctx context.Context) ([]*Provider, error) {
	providers, err := sqldb.Records[Provider](ctx, s.DB, `SELECT settings FROM providers ORDER BY name`)
	for _, p := range providers {
		p.withDefaults()
	}
	return providers, err
}

func (s *Service) provider(ctx context.Context, name string) (*Provider, error) {
	name, err := ProviderName(name)
	if err != nil {
		return nil, err
	}
	found, err := sqldb.Records[Provider](ctx, s.DB, `SELECT settings FROM providers WHERE name = $1`, name)
	if err != nil {
		return nil, err
	}
	if len(found) == 0 {
		return nil, fault.New(fault.NotFound, "provider_not_found", "There is no provider of that name.")
	}
	return found[0].withDefaults(), nil
}

// DeleteProvider ends signing in with a provider. Its identities stay linked.
func (s *Service) DeleteProvider(ctx context.Context, name string) error {
	p, err := s.provider(ctx, name)
	if err == nil {
		_, err = s.DB.Writer.ExecContext(ctx, `DELETE FROM providers WHERE name = $1`, p.Name)
	}
	return err
}
