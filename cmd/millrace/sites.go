package main

import (
	"context"
	"net/http"

	"github.com/millrace/millrace/client"
	"github.com/millrace/millrace/internal/cli"
)

type sitesCmd struct {
	List   listSitesCmd  `cmd:"" default:"withargs" help:"List the registered blogs."`
	Create createSiteCmd `cmd:"" aliases:"put" help:"Register a blog, or replace its settings."`
	Delete deleteSiteCmd `cmd:"" help:"Forget a blog."`
}

type listSitesCmd struct{ connection }

func (l *listSitesCmd) Run(ctx context.Context, t cli.Terminal) error {
	return cli.List(ctx, t, l.client(), client.Path("sites"), "sites")
}

type onSite struct {
	connection
	Name string `arg:"" help:"A name for the blog."`
}

type siteSettings struct {
	Kind     string `json:"kind" kong:"-"`
	Blog     string `json:"url" arg:"" help:"The blog's URL."`
	Username string `json:"username,omitempty" help:"For WordPress: the account."`
	Password string `json:"password,omitempty" help:"For WordPress: an application password."`
	Endpoint string `json:"endpoint,omitempty" placeholder:"URL" help:"For any other blog: where to post a signed webhook."`
}

type createSiteCmd struct {
	onSite
	siteSettings
}

func (c *createSiteCmd) Run(ctx context.Context, t cli.Terminal) error {
	c.Kind = "wordpress"
	if c.Endpoint != "" {
		c.Kind = "webhook"
	}
	return cli.Request(ctx, t, c.client(), http.MethodPut, client.Path("sites", c.Name), &c.siteSettings)
}

type deleteSiteCmd struct{ onSite }

func (d *deleteSiteCmd) Run(ctx context.Context, t cli.Terminal) error {
	return cli.Request(ctx, t, d.client(), http.MethodDelete, client.Path("sites", d.Name), cli.NoBody)
}
