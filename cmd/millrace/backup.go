package main

import (
	"context"
	"fmt"

	"github.com/millrace/millrace/internal/cli"
	"github.com/millrace/millrace/internal/ops/backup"
	"github.com/millrace/millrace/internal/server"
)

type backupCmd struct {
	connection
	SkipArchive bool   `help:"Leave out the archive, for one that is backed up by other means."`
	File        string `arg:"" optional:"" help:"Where to save it, or \"-\" for standard output. The default is millrace-TIME.backup."`
}

func (backupCmd) Help() string {
	return `The server keeps running. The backup has the database, the log and the archive, as of the moment that it
starts. It holds secrets, but not the admin key.

Example:

  millrace backup nightly.backup`
}

func (b *backupCmd) Run(ctx context.Context, t cli.Terminal) error {
	return cli.Backup{File: b.File, SkipArchive: b.SkipArchive}.Run(untilSignal(ctx), t, b.client())
}

type restoreCmd struct {
	Data  string `default:"${data}" placeholder:"DIR" help:"The folder to fill. It must be empty, or not exist (default: ${default})."`
	Check bool   `help:"Only check that the backup is whole and undamaged."`
	File  string `arg:"" help:"The backup, or \"-\" for standard input."`
}

func (restoreCmd) Help() string {
	return `Needs no server. Cursors from before the backup still resume, and those from after it are refused. A
restore that fails leaves nothing behind.

Example:

  millrace restore nightly.backup --data restored && millrace serve --data restored`
}

func (r *restoreCmd) Run(ctx context.Context, t cli.Terminal) error {
	ctx = untilSignal(ctx)
	if r.Check {
		return cli.ReadBackup(t, r.File, "Checking", func(b *backup.Backup) error { return b.Check(ctx) })
	}
	return cli.ReadBackup(t, r.File, "Restoring", func(b *backup.Backup) error {
		if err := server.Restore(ctx, r.Data, b); err != nil {
			return err
		}
		return warnOfArchive(t, b)
	})
}

// warnOfArchive says what to do if a restored server would not find its archive.
func warnOfArchive(t cli.Terminal, b *backup.Backup) (err error) {
	if b.ArchiveFiles == 0 {
		return nil
	}
	switch {
	case b.ArchiveSkipped:
		_, err = fmt.Fprintln(t.Err, "warning: this backup has no archive. "+
			"Give serve a copy of it with --archive, or old posts will be unavailable.")
	case b.ArchiveElsewhere:
		_, err = fmt.Fprintln(t.Err, "warning: the archive is now in the data folder. "+
			"Serve without --archive, or first copy its files to where that points.")
	}
	return err
}
