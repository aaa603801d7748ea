package main

import (
	"context"

	"github.com/millrace/millrace/internal/cli"
)

type blueskyCmd struct {
	Publish   publishCmd   `cmd:"" help:"Make a feed one of Bluesky's custom feeds, or update how it is shown there."`
	Unpublish unpublishCmd `cmd:"" help:"Take a feed off Bluesky. It keeps its posts here."`
}

type blueskyAccount struct {
	PDS      string `name:"pds" default:"https://bsky.social" placeholder:"URL" help:"Where the account logs in (default: https://bsky.social)."`
	Handle   string `required:"" help:"The account that publishes the feed, such as ada.bsky.social."`
	Password string `help:"An app password of that account. Left out, it is asked for."`
}

type publishCmd struct {
	onFeed
	blueskyAccount
	Name        string `help:"The last part of the feed's address on Bluesky (default: the feed's name)."`
	DisplayName string `placeholder:"TEXT" help:"What people see, in up to 24 characters (default: the name)."`
	Description string `placeholder:"TEXT" help:"Up to 300 characters."`
	Avatar      string `placeholder:"FILE" help:"A PNG or JPEG of up to 1 MB."`
	Rank        string `placeholder:"RANKING" help:"Order the posts by this ranking, such as top. With none, the newest come first."`
}

func (p *publishCmd) Run(ctx context.Context, t cli.Terminal) error {
	return cli.PublishFeed(ctx, t, p.client(), cli.BlueskyAccount(p.blueskyAccount), cli.Publication{
		Feed:        p.Feed,
		Name:        p.Name,
		Rank:        p.Rank,
		DisplayName: p.DisplayName,
		Description: p.Description,
		Avatar:      p.Avatar,
	})
}

type unpublishCmd struct {
	onFeed
	blueskyAccount
}

func (u *unpublishCmd) Run(ctx context.Context, t cli.Terminal) error {
	return cli.UnpublishFeed(ctx, t, u.client(), cli.BlueskyAccount(u.blueskyAccount), u.Feed)
}
