package main

import (
	"context"

	"github.com/millrace/millrace/client"
	"github.com/millrace/millrace/internal/cli"
	"github.com/millrace/millrace/internal/codec/network"
)

// inputFormat holds the flags of every command that reads posts.
type inputFormat struct {
	Format network.Format `default:"auto" help:"auto, native, twitter, x, gnip, jetstream, mastodon or feed."`
	Author string         `placeholder:"ID" help:"Whose posts they are, for Twitter's archive or Mastodon's outbox. tweets.js alone needs it."`
}

type matchCmd struct {
	Rules string `required:"" placeholder:"FILE" help:"JSON lines of {\"id\",\"value\",\"tag\"}, {\"rules\":[…]}, or a .txt with one rule a line."`
	listFiles
	inputFormat
	IDs    bool     `name:"ids" help:"Print only the ids of each post and its rules."`
	Strict bool     `help:"Exit with 1 if any line is not a post."`
	Stats  bool     `help:"End with timings and counts on standard error."`
	Posts  []string `arg:"" optional:"" help:"Files of posts in any input format, plain or packed. The default is standard input."`
}

func (matchCmd) Help() string {
	return `Prints one JSON line for each post that matched, in input order. A bad post is reported and skipped. An invalid rule is exit 2.

Example:

  millrace match --rules rules.txt --ids posts.jsonl.gz`
}

func (m *matchCmd) Run(ctx context.Context, t cli.Terminal) error {
	return cli.Match{
		Rules:  m.Rules,
		Lists:  m.Lists,
		Posts:  m.Posts,
		Format: m.Format,
		Author: m.Author,
		IDs:    m.IDs,
		Strict: m.Strict,
		Stats:  m.Stats,
	}.Run(ctx, t)
}

type ingestCmd struct {
	connection
	inputFormat
	Follows    bool     `help:"Take Bluesky's follows too."`
	Likes      bool     `help:"Take Bluesky's likes too, as reactions."`
	Source     string   `placeholder:"NAME" help:"A source for the posts that name none."`
	Visibility string   `placeholder:"public|followers" help:"Who may see the posts of Twitter's archive. It is needed if the archive does not say."`
	Strict     bool     `help:"Exit with 1 if any line is rejected."`
	Files      []string `arg:"" optional:"" name:"file" help:"Files of posts in any input format, plain or packed. The default is standard input."`
}

func (ingestCmd) Help() string {
	return `Ends once every accepted post is on the server's disk, and prints the totals. It waits out a busy server. Sending a post with an id twice is safe.

Example:

  echo '{"id":"p1","author":"ada","text":"An otter!"}' | millrace ingest`
}

func (i *ingestCmd) Run(ctx context.Context, t cli.Terminal) error {
	return i.ingest().Run(ctx, t, i.client())
}

func (i *ingestCmd) ingest() cli.Ingest {
	return cli.Ingest{
		Files:      i.Files,
		Format:     i.Format,
		Author:     i.Author,
		Visibility: i.Visibility,
		Follows:    i.Follows,
		Likes:      i.Likes,
		Source:     i.Source,
		Strict:     i.Strict,
	}
}

type tailCmd struct {
	connection
	Stream      string `arg:"" help:"The stream's name."`
	Cursor      string `help:"An event's cursor to resume after, or \"start\" for the oldest that is kept. The default is now."`
	Follow      bool   `default:"true" negatable:"" help:"Wait for new events. Otherwise end with those so far."`
	Partition   string `placeholder:"I/N" help:"Read only the I-th of N shares."`
	Checkpoints bool   `help:"Print checkpoint events too."`
	Highlight   bool   `help:"Add to each post where its rules matched."`
}

func (tailCmd) Help() string {
	return `Example:

  millrace tail otters --cursor start --no-follow`
}

func (c *tailCmd) Run(ctx context.Context, t cli.Terminal) error {
	return cli.Tail(untilSignal(ctx), t, c.client(), c.Stream, client.ReadOptions{
		Cursor:    c.Cursor,
		NoFollow:  !c.Follow,
		Partition: c.Partition,
		Highlight: c.Highlight,
	}, c.Checkpoints)
}
