package server

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/millrace/millrace/internal/base/durable"
	"github.com/millrace/millrace/internal/ops/backup"
)

func (e *Engine) openBackups() {
	e.Backups = &backup.Taker{
		DB:               e.DB,
		Log:              e.Log,
		Sequencer:        e.Sequencer,
		Posts:            e.Posts,
		Reactions:        e.Reactions.Store,
		Maintenance:      e.Maintenance,
		Retention:        semaphore.NewWeighted(1),
		Release:          e.Version,
		ArchiveElsewhere: e.config.archiveElsewhere(),
		Now:              e.Now,
	}
}

// Restore fills a data folder that is empty, or does not exist, from a backup. After an error the folder is as it was.
func Restore(ctx context.Context, dir string, from *backup.Backup) (err error) {
	if err := checkEmpty(dir); err != nil {
		return err
	}
	made := missingFolders(dir)
	unlock, err := lockFolder(dir)
	if err != nil {
		return err
	}
	// A server may have come and gone before the lock was taken.
	if err := checkEmpty(dir); err != nil {
		return errors.Join(err, unlock())
	}
	in := func(name string) string { return filepath.Join(dir, name) }
	if err = restoreInto(ctx, dir, from); err == nil {
		return unlock()
	}
	for _, name := range append(dataFiles(), restoringFile+durable.TempSuffix, restoringFile) {
		err = errors.Join(err, os.RemoveAll(in(name)))
	}
	err = errors.Join(err, unlock(), os.Remove(in(lockFile)))
	for _, folder := range made {
		err = errors.Join(err, os.Remove(folder))
	}
	return err
}

func restoreInto(ctx context.Context, dir string, from *backup.Backup) error {
	marker := filepath.Join(dir, restoringFile)
	if err := durable.WriteFile(marker, nil); err != nil {
		return err
	}
	paths := backup.Paths{
		Database: filepath.Join(dir, databaseFile),
		Log:      filepath.Join(dir, logFolder),
		Archive:  filepath.Join(dir, archiveFolder),
	}
	if err := from.Restore(ctx, paths, kindsOf(allFeatures(nil)), time.Now); err != nil {
		return err
	}
	for _, path := range []string{paths.Database, paths.Log, paths.Archive} {
		if err := durable.SyncTree(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	if err := durable.SyncFolder(dir); err != nil {
		return err
	}
	return errors.Join(os.Remove(marker), durable.SyncFolder(dir))
}

// checkEmpty allows what a new file system starts with, and the lock.
func checkEmpty(dir string) error {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for _, entry := range entries {
		if name := entry.Name(); name != lockFile && name != "lost+found" {
			return fmt.Errorf("the data folder %s is not empty: it holds %s. "+
				"Move it away, or choose another folder with --data", dir, name)
		}
	}
	return nil
}

// missingFolders returns those that making dir would make, innermost first.
func missingFolders(dir string) (missing []string) {
	for dir = filepath.Clean(dir); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Lstat(dir); !errors.Is(err, fs.ErrNotExist) {
			break
		}
		missing = append(missing, dir)
	}
	return missing
}

// checkRestored keeps a server from starting on half of a backup.
func checkRestored(dir string) error {
	if _, err := os.Stat(filepath.Join(dir, restoringFile)); err == nil {
		return fmt.Errorf("a restore into %s did not finish; empty that folder and restore again", dir)
	}
	return nil
}
