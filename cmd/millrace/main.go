// Millrace is a self-hosted engine for real-time social feeds. Run it without arguments for help.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"syscall"

	"github.com/alecthomas/kong"
	"github.com/willabides/kongplete"

	"github.com/millrace/millrace/internal/cli"
)

const defaultData = "millrace-data"

type commandLine struct {
	Serve      serveCmd      `cmd:"" help:"Run the server."`
	Match      matchCmd      `cmd:"" help:"Match posts against a file of rules. Needs no server."`
	Ingest     ingestCmd     `cmd:"" help:"Send files of posts to a server."`
	Import     importCmd     `cmd:"" help:"Bring in posts, users, rules and more from files and other systems."`
	Export     exportCmd     `cmd:"" help:"Print all posts, users, follows, reactions or rules, as JSON lines that import reads."`
	Tail       tailCmd       `cmd:"" help:"Print a stream's events, resuming after any break."`
	Search     searchCmd     `cmd:"" help:"Print or count the stored posts that a rule matches."`
	Streams    streamsCmd    `cmd:"" help:"Make, list and delete streams."`
	Rules      rulesCmd      `cmd:"" help:"Add, list, delete and explain rules."`
	Lists      listsCmd      `cmd:"" help:"Keep lists of accounts or words, for rules to name."`
	Feeds      feedsCmd      `cmd:"" help:"Make feeds private, pin posts in them, take posts out, and empty them."`
	Bluesky    blueskyCmd    `cmd:"" help:"Publish a feed as one of Bluesky's custom feeds."`
	Sources    sourcesCmd    `cmd:"" help:"Connect to firehoses and feeds, and see how they fare."`
	Webhooks   webhooksCmd   `cmd:"" help:"Make, list and delete webhooks, which post a stream's events to a URL."`
	Comments   commentsCmd   `cmd:"" help:"List and moderate the relay's comments."`
	Sites      sitesCmd      `cmd:"" help:"Register the blogs that the relay carries comments to."`
	Keys       keysCmd       `cmd:"" help:"Make, list, edit and revoke keys."`
	Backup     backupCmd     `cmd:"" help:"Save all that a running server keeps, in one file."`
	Restore    restoreCmd    `cmd:"" help:"Fill an empty data folder from a backup."`
	Move       moveCmd       `cmd:"" help:"Copy a stopped server's data folder to a cluster's NATS, databases and archive."`
	Spread     spreadCmd     `cmd:"" help:"Add databases to a stopped cluster."`
	Stats      statsCmd      `cmd:"" help:"Print a server's counts and lag."`
	Completion completionCmd `cmd:"" help:"Print a script that has a shell complete these commands."`
	Version    versionCmd    `cmd:"" help:"Print the version."`
}

func newParser() *kong.Kong {
	return kong.Must(new(commandLine),
		kong.Name("millrace"),
		kong.DefaultEnvars("MILLRACE"),
		kong.ShortUsageOnError(),
		kong.Description("A self-hosted engine for real-time social feeds. Start with: millrace serve"),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, NoExpandSubcommands: true}),
		kong.Vars{"data": defaultData},
	)
}

func main() {
	parser := newParser()
	kongplete.Complete(parser)
	if len(os.Args) == 1 {
		os.Args = append(os.Args, "--help")
	}
	parsed, err := parser.Parse(os.Args[1:])
	parser.FatalIfErrorf(err)
	parsed.BindTo(context.Background(), (*context.Context)(nil))
	if err := parsed.Run(cli.Terminal{In: os.Stdin, Out: os.Stdout, Err: os.Stderr}); err != nil {
		fmt.Fprintln(os.Stderr, "millrace:", err)
		if hint := tlsHint(err); hint != "" {
			fmt.Fprintln(os.Stderr, hint)
		}
		if errors.Is(err, cli.ErrInvalidRules) {
			os.Exit(2)
		}
		os.Exit(1)
	}
}

// untilSignal returns a context that the first interrupt ends. A second one kills the process.
func untilSignal(ctx context.Context) context.Context {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	return ctx
}

type versionCmd struct{}

func (versionCmd) Run(t cli.Terminal) error {
	_, err := fmt.Fprintf(t.Out, "millrace %s (%s, %s/%s)\n", version(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
	return err
}

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}
