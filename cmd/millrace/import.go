package main

import (
	"context"

	"github.com/millrace/millrace/internal/cli"
)

type importCmd struct {
	Users      importUsersCmd      `cmd:"" help:"Add profiles, mutes, blocks, private feeds, hidings and tombstones, as export writes them."`
	Follows    importFollowsCmd    `cmd:"" help:"Add follows from files."`
	Posts      importPostsCmd      `cmd:"" help:"Add past posts. Each is placed by its created_at, and none goes to a stream."`
	Reactions  importReactionsCmd  `cmd:"" help:"Add past reactions. Each is placed by its created_at, and none notifies."`
	Rules      importRulesCmd      `cmd:"" help:"Add streams and their rules, as export writes them."`
	Percolator importPercolatorCmd `cmd:"" help:"Turn the stored queries of Elasticsearch or OpenSearch into rules."`
	Getstream  importGetstreamCmd  `cmd:"" help:"Add GetStream's users, follows, activities, comments and reactions."`
	Places     importPlacesCmd     `cmd:"" help:"Add the towns around which the spotlight draws its districts."`
	Spam       importSpamCmd       `cmd:"" help:"Teach the comment relay what spam is, from labelled comments."`
}

type importUsersCmd struct {
	connection
	Strict bool     `help:"Exit with 1 if any line is rejected."`
	Files  []string `arg:"" optional:"" name:"file" help:"JSON lines, plain or packed. The default is standard input."`
}

func (importUsersCmd) Help() string {
	return `Run it before importing posts. It deletes the posts, and erases the users, whose tombstones are in the
file. Running it twice is safe.

Example:

  echo '{"type":"block","user":"ada","target":"eve"}' | millrace import users`
}

func (i *importUsersCmd) Run(ctx context.Context, t cli.Terminal) error {
	return cli.ImportUsers{Files: i.Files, Strict: i.Strict}.Run(ctx, t, i.client())
}

type importFollowsCmd struct {
	connection
	Follower string   `placeholder:"ID" help:"Whose list it is, for Mastodon's following_accounts.csv or Twitter's following.js."`
	Strict   bool     `help:"Exit with 1 if any line is rejected."`
	Files    []string `arg:"" optional:"" name:"file" help:"Lines of \"follower followed\", CSV or JSON lines; plain or packed. The default is standard input."`
}

func (importFollowsCmd) Help() string {
	return `A CSV header, or each JSON object, may name follower, followed, feed, reposts and replies. Running it
twice is safe.

Example:

  echo 'ada bob' | millrace import follows`
}

func (i *importFollowsCmd) Run(ctx context.Context, t cli.Terminal) error {
	return cli.ImportFollows{Files: i.Files, Follower: i.Follower, Strict: i.Strict}.Run(ctx, t, i.client())
}

type importPostsCmd struct{ ingestCmd }

func (importPostsCmd) Help() string {
	return `The posts may be in any order. Running it twice is safe for those that have ids.

Example:

  echo '{"id":"p1","author":"ada","text":"Hello","created_at":"2019-05-01T12:00:00Z"}' | millrace import posts`
}

func (i *importPostsCmd) Run(ctx context.Context, t cli.Terminal) error {
	history := i.ingest()
	history.Import = true
	return history.Run(ctx, t, i.client())
}

type importRulesCmd struct {
	connection
	Files []string `arg:"" optional:"" name:"file" help:"JSON lines, plain or packed. The default is standard input."`
}

func (importRulesCmd) Help() string {
	return `A line is {"stream","settings"}, {"stream","id","value","tag"}, or {"list","items"} with or without a
"stream". Every rule is checked before any is sent; an invalid one is exit 2. A list is replaced, and rules
that the files do not name stay. Running it twice is safe.

Example:

  echo '{"stream":"wildlife","value":"otter -zoo"}' | millrace import rules`
}

func (i *importRulesCmd) Run(ctx context.Context, t cli.Terminal) error {
	return cli.ImportRules(ctx, t, i.client(), i.Files)
}

type importPlacesCmd struct {
	connection
	Strict bool     `help:"Exit with 1 if any line is rejected."`
	Files  []string `arg:"" optional:"" name:"file" help:"A GeoNames dump, or CSV with a header; plain or packed. The default is standard input."`
}

func (importPlacesCmd) Help() string {
	return `A CSV header names the columns name, country, lat, lon, population and, if there is one, id. Running it
twice is safe.

Example:

  millrace import places cities15000.zip`
}

func (i *importPlacesCmd) Run(ctx context.Context, t cli.Terminal) error {
	return cli.ImportPlaces{Files: i.Files, Strict: i.Strict}.Run(ctx, t, i.client())
}

type importSpamCmd struct {
	connection
	Strict bool     `help:"Exit with 1 if any line is rejected."`
	Files  []string `arg:"" optional:"" name:"file" help:"CSV with a header, plain or packed. The default is standard input."`
}

func (importSpamCmd) Help() string {
	return `The header names a text (text, content, comment) and a label (spam, class, label), which is 1 or spam, 0
or ham. Running it twice is safe.

Example:

  millrace import spam comments.csv`
}

func (i *importSpamCmd) Run(ctx context.Context, t cli.Terminal) error {
	return cli.ImportSpam{Files: i.Files, Strict: i.Strict}.Run(ctx, t, i.client())
}
