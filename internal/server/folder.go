package server

import (
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"

	"github.com/millrace/millrace/internal/auth"
	"github.com/millrace/millrace/internal/base/durable"
)

// What the data folder holds.
const (
	AdminKeyFile  = "admin.key"
	lockFile      = "lock"
	databaseFile  = "millrace.db"
	archiveFolder = "archive"
	logFolder     = "log"
	// restoringFile is there from the first write of a restore until after its last.
	restoringFile = "restoring"
)

// dataFiles returns the names of the files and folders that hold the data itself.
func dataFiles() []string {
	return []string{databaseFile, databaseFile + "-wal", databaseFile + "-shm", logFolder, archiveFolder}
}

// lockFolder makes the data folder if need be, and keeps other servers out of it. The lock dies with the process.
func lockFolder(dir string) (unlock func() error, err error) {
	if err := durable.MakeFolder(dir); err != nil {
		return nil, fmt.Errorf("making the data folder: %w", err)
	}
	lock := flock.New(filepath.Join(dir, lockFile))
	locked, err := lock.TryLock()
	switch {
	case err != nil:
		return nil, fmt.Errorf("locking the data folder: %w", err)
	case !locked:
		return nil, fmt.Errorf("the data folder %s is locked, as another server is using it; "+
			"stop that one, or choose another folder with --data", dir)
	}
	return lock.Unlock, nil
}

// adminKey returns the configured key, the saved one, or a new one, which it saves and shows.
func adminKey(c *Config) (string, error) {
	if key := strings.TrimSpace(c.AdminKey); key != "" {
		if len(key) < 16 {
			c.Logger.Warn("the admin key is short enough to guess; use at least 16 random characters")
		}
		return key, nil
	}
	path := filepath.Join(c.DataDir, AdminKeyFile)
	saved, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("reading the admin key: %w", err)
	}
	if key := strings.TrimSpace(string(saved)); key != "" {
		return key, nil
	}
	key := auth.NewSecret()
	if err := durable.WriteFile(path, []byte(key+"\n")); err != nil {
		return "", fmt.Errorf("saving the admin key: %w", err)
	}
	// An error loses nothing, as the key is in the file too.
	_, _ = fmt.Fprintf(c.Console, "\nYour admin key, shown this once and kept in %s:\n\n    %s\n\n", path, key)
	return key, nil
}

// makePrivate closes to other users what an earlier release, or a copy of the folder, has left open to them. The folder
// itself may be there for other purposes, and stays as it is.
func makePrivate(dir string, logger *slog.Logger) {
	names := append(dataFiles(), AdminKeyFile, lockFile)
	for _, name := range names {
		if err := durable.MakePrivate(filepath.Join(dir, name)); err != nil {
			logger.Warn("cannot keep other users from reading the data folder; make this user its owner", "error", err)
		}
	}
}
