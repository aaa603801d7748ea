package main

import (
	"context"
	"net/http"
	"net/url"

	"github.com/millrace/millrace/client"
	"github.com/millrace/millrace/internal/cli"
)

type feedsCmd struct {
	Show    showFeedCmd    `cmd:"" help:"Print a feed's newest posts, and whether it is private."`
	Private privateFeedCmd `cmd:"" help:"Have the posts that name a feed from now on shown only to its followers."`
	Open    openFeedCmd    `cmd:"" help:"Undo private. Earlier followers-only posts are not opened."`
	Pin     pinCmd         `cmd:"" help:"Show some posts above a feed's others, in place of those pinned before. With none, unpin all."`
	Remove  removeItemCmd  `cmd:"" help:"Take posts out of a feed, without deleting them."`
	Empty   emptyFeedCmd   `cmd:"" help:"Take all posts out of a feed, without deleting them."`
}

// onFeed starts every command about one feed.
type onFeed struct {
	connection
	Feed string `arg:"" help:"The feed's name."`
}

func (f *onFeed) setPrivate(ctx context.Context, t cli.Terminal, private bool) error {
	return cli.Request(ctx, t, f.client(), http.MethodPut, client.Path("feeds", f.Feed), &map[string]bool{"private": private})
}

type showFeedCmd struct {
	onFeed
	Viewer string `placeholder:"USER" help:"Show what this user may see. The default is public posts only."`
}

func (s *showFeedCmd) Run(ctx context.Context, t cli.Terminal) error {
	query := url.Values{"viewer": {s.Viewer}}
	return cli.Request(ctx, t, s.client(), http.MethodGet, client.Path("feeds", s.Feed)+"?"+query.Encode(), cli.NoBody)
}

type privateFeedCmd struct{ onFeed }

func (p *privateFeedCmd) Run(ctx context.Context, t cli.Terminal) error {
	return p.setPrivate(ctx, t, true)
}

type openFeedCmd struct{ onFeed }

func (o *openFeedCmd) Run(ctx context.Context, t cli.Terminal) error {
	return o.setPrivate(ctx, t, false)
}

type pinCmd struct {
	onFeed
	Posts []string `arg:"" name:"post" optional:"" help:"The ids of posts, in order."`
}

func (p *pinCmd) Run(ctx context.Context, t cli.Terminal) error {
	change := client.FeedChange{Pinned: append([]string{}, p.Posts...)}
	return cli.Request(ctx, t, p.client(), http.MethodPut, client.Path("feeds", p.Feed), &change)
}

type removeItemCmd struct {
	onFeed
	Posts []string `arg:"" name:"post" help:"The ids of posts or reposts."`
}

func (r *removeItemCmd) Run(ctx context.Context) error {
	for _, id := range r.Posts {
		if err := r.client().RemoveFromFeed(ctx, r.Feed, id); err != nil {
			return err
		}
	}
	return nil
}

type emptyFeedCmd struct{ onFeed }

func (e *emptyFeedCmd) Run(ctx context.Context) error { return e.client().EmptyFeed(ctx, e.Feed) }
