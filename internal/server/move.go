package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/millrace/millrace/internal/ops/backup"
	"github.com/millrace/millrace/internal/ops/move"
)

// Move copies the installation in a data folder to a cluster. archive is where its server kept old posts, if that was
// not in the folder.
func Move(ctx context.Context, dir, archive string, to move.Cluster, w move.Watcher) (err error) {
	from := backup.Paths{
		Database: filepath.Join(dir, databaseFile),
		Log:      filepath.Join(dir, logFolder),
		Archive:  cmp.Or(archive, filepath.Join(dir, archiveFolder)),
	}
	if _, err := os.Stat(from.Database); err != nil {
		return fmt.Errorf("%s holds no installation (%w); name the server's folder with --data", dir, err)
	}
	unlock, err := lockFolder(dir)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, unlock()) }()
	if err := checkRestored(dir); err != nil {
		return err
	}
	return move.Move(ctx, from, to, schemaOf(allFeatures(nil)), w)
}

// Spread gives the new databases at the end of a list their part of every feature's data.
func Spread(ctx context.Context, urls []string, w move.Watcher) error {
	return move.Spread(ctx, urls, schemaOf(allFeatures(nil)), w)
}
