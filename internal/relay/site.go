package relay

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"path"
	"strings"

	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/base/outbound"
	"github.com/millrace/millrace/internal/store/sqldb"
	"github.com/millrace/millrace/internal/webhook"
)

// SiteRequest is how an operator registers a blog.
type SiteRequest struct {
	Kind     Route  `json:"kind"`
	URL      string `json:"url"`
	Username string `json:"username,omitempty"`
	Password string `json:"password,omitempty"`
	Endpoint string `json:"endpoint,omitempty"`
}

// Site is a registered blog. It is stored as JSON.
type Site struct {
	Name string `json:"name"`
	SiteRequest
	Secret string `json:"secret,omitempty"`
}

// normalURL returns a URL's host and path in the form in which sites are compared: without www or a default port, and
// with a slash at the end.
func normalURL(address string) (host, folder string) {
	u, err := url.Parse(address)
	if err != nil {
		return "", ""
	}
	host = strings.TrimPrefix(strings.ToLower(u.Host), "www.")
	switch u.Scheme {
	case "http":
		host = strings.TrimSuffix(host, ":80")
	case "https":
		host = strings.TrimSuffix(host, ":443")
	}
	return host, strings.TrimSuffix(path.Clean("/"+u.Path), "/") + "/"
}

func isUnder(page, blog string) bool {
	pageHost, pageFolder := normalURL(page)
	host, folder := normalURL(blog)
	return host == pageHost && strings.HasPrefix(pageFolder, folder)
}

// siteFor returns the innermost site that a page is under, or nil.
func (r *Relay) siteFor(ctx context.Context, page string) (*Site, error) {
	host, _ := normalURL(page)
	sites, err := sqldb.Records[Site](ctx, r.DB,
		`SELECT settings FROM sites WHERE host = $1 ORDER BY LENGTH(path) DESC`, host)
	for _, site := range sites {
		if isUnder(page, site.URL) {
			return site, err
		}
	}
	return nil, err
}

// Sites returns all the sites, with their secrets.
func (r *Relay) Sites(ctx context.Context) ([]*Site, error) {
	return sqldb.Records[Site](ctx, r.DB, `SELECT settings FROM sites ORDER BY name`)
}

func (r *Relay) checkSite(s *Site) error {
	invalid := func(detail string, args ...any) error {
		return fault.New(fault.Invalid, "invalid_site", detail, args...)
	}
	if err := CheckPageURL(s.URL); err != nil {
		return invalid(`"url" %v.`, err)
	}
	called := s.URL
	switch {
	case s.Kind == WordPress && (s.Username == "" || s.Password == "" || s.Endpoint != ""):
		return invalid(`A WordPress site takes a "username" and an application "password", and no "endpoint".`)
	case s.Kind == Webhook && (s.Username != "" || s.Password != "" || s.Endpoint == ""):
		return invalid(`A webhook site takes an "endpoint", and no "username" or "password".`)
	case strings.Contains(s.Endpoint, outbound.Redacted):
		return invalid(`"endpoint" has %s in place of a secret, and the rest of it is not this site's. `+
			`Send the secret itself.`, outbound.Redacted)
	case s.Kind == Webhook:
		called = s.Endpoint
	}
	if err := r.Outbound.CheckURL(called); err != nil {
		return invalid("The site cannot be called: %v.", err)
	}
	return nil
}

// keepSecrets fills in what a reply leaves out, so that one can be changed and sent back. A password is kept only for
// the same user at the same origin, as it would otherwise be sent to someone else.
func (r *Relay) keepSecrets(ctx context.Context, site *Site) error {
	saved, err := sqldb.Records[Site](ctx, r.DB, `SELECT settings FROM sites WHERE name = $1`, site.Name)
	if err != nil || len(saved) == 0 {
		return err
	}
	old := saved[0]
	if site.Kind == WordPress && site.Password == "" && site.Username == old.Username && isSameOrigin(site.URL, old.URL) {
		site.Password = old.Password
	}
	if site.Endpoint == old.ShownEndpoint() {
		site.Endpoint = old.Endpoint
	}
	return nil
}

func isSameOrigin(a, b string) bool {
	first, errFirst := url.Parse(a)
	second, errSecond := url.Parse(b)
	return errFirst == nil && errSecond == nil && first.Scheme == second.Scheme && first.Host == second.Host
}

// ShownEndpoint returns the endpoint without what may be secret in it.
func (s *Site) ShownEndpoint() string {
	endpoint, err := url.Parse(s.Endpoint)
	if err != nil || s.Endpoint == "" {
		return s.Endpoint
	}
	shown, _ := outbound.Redact(endpoint)
	return shown
}

// PutSite registers a blog, or changes its settings. Comments that are waiting for it are tried at once.
func (r *Relay) PutSite(ctx context.Context, name string, request SiteRequest) (site *Site, isNew bool, err error) {
	site = &Site{Name: name, SiteRequest: request}
	if err := r.keepSecrets(ctx, site); err != nil {
		return nil, false, err
	}
	if err := r.checkSite(site); err != nil {
		return nil, false, err
	}
	host, folder := normalURL(site.URL)
	defer r.wakeUp()
	err = r.DB.Transact(ctx, func(tx sqldb.Tx) error {
		others, err := sqldb.Records[Site](ctx, tx, `SELECT settings FROM sites WHERE name = $1 OR host = $2 AND path = $3`,
			name, host, folder)
		if err != nil {
			return err
		}
		for _, old := range others {
			site.Secret = old.Secret
			if old.Name != name {
				return fault.New(fault.Conflict, "site_exists",
					"The site %q has that URL already. Change or delete that one.", old.Name)
			}
		}
		isNew = len(others) == 0
		site.Secret = cmp.Or(site.Secret, webhook.NewSecret())
		if site.Kind != Webhook {
			site.Secret = ""
		}
		_, err = tx.ExecContext(ctx, `INSERT INTO sites (name, host, path, settings) VALUES ($1, $2, $3, $4)
			ON CONFLICT (name) DO UPDATE SET host = excluded.host, path = excluded.path, settings = excluded.settings`,
			name, host, folder, sqldb.JSON(site))
		if err == nil {
			_, err = tx.ExecContext(ctx, `UPDATE comments SET due_ms = $1 WHERE host = $2 AND due_ms > 0 AND due_ms > $1`,
				r.Now().UnixMilli(), host)
		}
		return err
	})
	return site, isNew, err
}

// DeleteSite forgets a blog, whose comments then go by Webmention.
func (r *Relay) DeleteSite(ctx context.Context, name string) error {
	deleted, err := sqldb.Column[string](ctx, r.DB.Writer, `DELETE FROM sites WHERE name = $1 RETURNING name`, name)
	if err != nil {
		return fmt.Errorf("deleting a site: %w", err)
	}
	if len(deleted) == 0 {
		return fault.New(fault.NotFound, "site_not_found", "There is no site of that name. GET /v1/sites lists them.")
	}
	return nil
}
