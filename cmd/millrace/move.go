package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/millrace/millrace/internal/cli"
	"github.com/millrace/millrace/internal/ops/move"
	"github.com/millrace/millrace/internal/server"
)

type moveCmd struct {
	Data        string   `default:"${data}" placeholder:"DIR" help:"The folder of the server, which must be stopped (default: ${default})."`
	FromArchive string   `placeholder:"URL" help:"The server's --archive, if it had one (default: DIR/archive)."`
	NATS        []string `name:"nats" required:"" placeholder:"URL" help:"The NATS servers to put the log on. May be repeated."`
	natsFlags
	Database []string `required:"" placeholder:"URL" help:"An empty PostgreSQL database. Repeat it to spread posts and follows over several."`
	Archive  string   `placeholder:"URL" help:"Where the nodes will find old posts: a folder that they share, or s3://BUCKET/PREFIX?endpoint=URL."`
}

func (moveCmd) Help() string {
	return `Copies the database, the log and the archive, and reads each back to check it. Cursors, keys and tokens
stay valid, and the folder keeps its data. If it is interrupted, run it again.

Example:

  millrace move --data millrace-data --nats nats://n1,nats://n2,nats://n3 --database postgres://db1/millrace --archive s3://posts`
}

func (m *moveCmd) Run(ctx context.Context, t cli.Terminal) error {
	to := move.Cluster{
		Databases: m.Database,
		Archive:   m.Archive,
		NATS:      m.remote(m.NATS),
	}
	err := withProgress(ctx, t, func(ctx context.Context, w move.Watcher) error {
		return server.Move(ctx, m.Data, m.FromArchive, to, w)
	})
	if err != nil {
		return err
	}
	key := "the admin key that the server had"
	archive := "--archive …"
	if path := filepath.Join(m.Data, server.AdminKeyFile); exists(path) {
		key = "the admin key in " + path + ", unless the server was given another"
	}
	if m.Archive == "" {
		archive += " (or --archive-after 0)"
	}
	// The URLs may hold passwords, so they are not repeated.
	_, err = fmt.Fprintf(t.Err, `
Moved and verified. Start each node with the same places, the databases in the same order, and the server's other flags:

    MILLRACE_ADMIN_KEY=… millrace serve --nats … --database … %s

Use %s.
%s keeps its data. Do not serve from it once a node has started.
`, archive, key, m.Data)
	return err
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

type spreadCmd struct {
	Database []string `required:"" placeholder:"URL" help:"The cluster's databases in their order, and then the empty ones to add."`
}

func (spreadCmd) Help() string {
	return `Stop every node first. The new databases get an even share of the posts and follows, which is read back
before it is deleted from the old ones. If it is interrupted, run it again.

Example:

  millrace spread --database postgres://db1/millrace --database postgres://db2/millrace`
}

func (s *spreadCmd) Run(ctx context.Context, t cli.Terminal) error {
	err := withProgress(ctx, t, func(ctx context.Context, w move.Watcher) error {
		return server.Spread(ctx, s.Database, w)
	})
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(t.Err, "\nSpread and verified. Start each node with the same --database flags, in the same order.")
	return err
}

// withProgress runs work until it ends or is interrupted, and shows its progress.
func withProgress(ctx context.Context, t cli.Terminal, work func(context.Context, move.Watcher) error) error {
	w := &cli.MoveWatcher{Terminal: t}
	defer w.Clear()
	ctx = untilSignal(ctx)
	err := work(ctx, w)
	if err != nil && ctx.Err() != nil {
		return errors.New("interrupted. Run the same command again, and it goes on from where it stopped")
	}
	return err
}
