package main

import (
	"context"
	"net/http"
	"net/url"

	"github.com/millrace/millrace/client"
	"github.com/millrace/millrace/internal/cli"
)

type commentsCmd struct {
	List    listCommentsCmd   `cmd:"" default:"withargs" help:"List comments, newest first, as JSON lines."`
	Approve approveCommentCmd `cmd:"" help:"Let a comment pass, and learn from it."`
	Spam    spamCommentCmd    `cmd:"" help:"Mark a comment as spam, and learn from it."`
	Undo    undoCommentCmd    `cmd:"" help:"Take back the latest verdict on a comment, and what was learnt from it."`
	Retry   retryCommentCmd   `cmd:"" help:"Try a comment's delivery again."`
	Delete  deleteCommentCmd  `cmd:"" help:"Delete a comment and its post."`
	Enable  enableAccountCmd  `cmd:"" help:"Let an account that was disabled for spam comment again."`
}

type listCommentsCmd struct {
	connection
	State string `help:"queued, held, spam, delivered, awaiting_moderation, failed, or review for held and spam."`
	User  string `help:"Only this user's."`
}

func (l *listCommentsCmd) Run(ctx context.Context, t cli.Terminal) error {
	query := url.Values{"state": {l.State}, "user": {l.User}}
	return cli.List(ctx, t, l.client(), client.Path("comments")+"?"+query.Encode(), "comments")
}

type onComment struct {
	connection
	ID string `arg:"" help:"The comment's id."`
}

func (c *onComment) decide(ctx context.Context, t cli.Terminal, spam bool) error {
	return cli.Request(ctx, t, c.client(), http.MethodPatch, client.Path("comments", c.ID), &map[string]bool{"spam": spam})
}

type approveCommentCmd struct{ onComment }

func (c *approveCommentCmd) Run(ctx context.Context, t cli.Terminal) error {
	return c.decide(ctx, t, false)
}

type spamCommentCmd struct{ onComment }

func (c *spamCommentCmd) Run(ctx context.Context, t cli.Terminal) error {
	return c.decide(ctx, t, true)
}

type undoCommentCmd struct{ onComment }

func (c *undoCommentCmd) Run(ctx context.Context, t cli.Terminal) error {
	return cli.Request(ctx, t, c.client(), http.MethodPost, client.Path("comments", c.ID, "undo"), cli.NoBody)
}

type retryCommentCmd struct{ onComment }

func (c *retryCommentCmd) Run(ctx context.Context, t cli.Terminal) error {
	return cli.Request(ctx, t, c.client(), http.MethodPost, client.Path("comments", c.ID, "retry"), cli.NoBody)
}

type deleteCommentCmd struct{ onComment }

func (c *deleteCommentCmd) Run(ctx context.Context, t cli.Terminal) error {
	return cli.Request(ctx, t, c.client(), http.MethodDelete, client.Path("comments", c.ID), cli.NoBody)
}

type enableAccountCmd struct {
	connection
	User string `arg:"" help:"The user, or the id of a key that has none."`
}

func (c *enableAccountCmd) Run(ctx context.Context, t cli.Terminal) error {
	return cli.Request(ctx, t, c.client(), http.MethodPatch, client.Path("relay", "accounts", c.User),
		&map[string]bool{"disabled": false})
}
