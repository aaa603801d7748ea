package main

import (
	"context"
	"time"

	"github.com/millrace/millrace/internal/cli"
	"github.com/millrace/millrace/internal/codec/getstream"
)

type importReactionsCmd struct {
	connection
	Strict bool     `help:"Exit with 1 if any line is rejected."`
	Files  []string `arg:"" optional:"" name:"file" help:"JSON lines, plain or packed. The default is standard input."`
}

func (importReactionsCmd) Help() string {
	return `A reaction may come before its post. Running it twice is safe.

Example:

  echo '{"post":"p1","user":"bob","kind":"like"}' | millrace import reactions`
}

func (i *importReactionsCmd) Run(ctx context.Context, t cli.Terminal) error {
	return cli.ImportReactions{Files: i.Files, Strict: i.Strict}.Run(ctx, t, i.client())
}

type importGetstreamCmd struct {
	connection
	UserGroup      []string `default:"user" placeholder:"GROUP" help:"The groups of the feeds that users post to. The default is user."`
	TimelineGroup  []string `default:"timeline,timeline_aggregated" placeholder:"GROUP" help:"The groups of the feeds that users follow with. The default is timeline,timeline_aggregated."`
	PublicComments bool     `help:"Take others' comments under a private account's activities too. They become public."`
	Strict         bool     `help:"Exit with 1 if any record is rejected."`
	Files          []string `arg:"" optional:"" name:"file" help:"Import files of version 3 or 2, or activities of version 2; plain or packed. The default is standard input."`
}

func (importGetstreamCmd) Help() string {
	return `Give all the files at once, in any order: who may see an activity depends on its feeds. It prints the totals,
and what it could not carry over. Running it twice is safe.

Example:

  echo '{"type":"user","data":{"id":"ada","custom":{"name":"Ada"}}}' | millrace import getstream`
}

func (i *importGetstreamCmd) Run(ctx context.Context, t cli.Terminal) error {
	options := getstream.Options{
		UserGroups:     i.UserGroup,
		TimelineGroups: i.TimelineGroup,
		PublicComments: i.PublicComments,
		Now:            time.Now(),
	}
	return cli.ImportGetStream{Files: i.Files, Options: options, Strict: i.Strict}.Run(ctx, t, i.client())
}
