package main

import (
	"context"

	"github.com/alecthomas/kong"

	"github.com/millrace/millrace/internal/cli"
)

type exportCmd struct {
	Posts     exportOneCmd `cmd:"" help:"Print every post, archived ones too, but none that is deleted or hidden."`
	Users     exportOneCmd `cmd:"" help:"Print profiles, mutes, blocks, private feeds, tombstones, and all that is hidden."`
	Follows   exportOneCmd `cmd:"" help:"Print every follow, with its options."`
	Reactions exportOneCmd `cmd:"" help:"Print every reaction, bookmarks too."`
	Rules     exportOneCmd `cmd:"" help:"Print every stream's settings and rules."`
}

type exportOneCmd struct{ connection }

func (exportOneCmd) Help() string {
	return `If the export breaks off, the exit code is 1. To move a whole server, use backup instead.

Example:

  millrace export posts | gzip > posts.jsonl.gz`
}

func (e *exportOneCmd) Run(ctx context.Context, t cli.Terminal, parsed *kong.Context) error {
	return cli.Export(ctx, t, e.client(), parsed.Selected().Name)
}
