package durable

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
)

// Every file and folder that Millrace makes may hold secrets or private posts, so it is for its owner alone.
const (
	FileMode   fs.FileMode = 0o600
	FolderMode fs.FileMode = 0o700
)

// MakePrivate takes away all that group and others may do with a file, or with a folder and what it holds.
// It follows root if that is a link, and succeeds if there is no such file.
func MakePrivate(root string) error {
	if runtime.GOOS == "windows" { // where modes say nothing about other users
		return nil
	}
	root, err := filepath.EvalSymlinks(root)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	return filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.Name() == "lost+found" && entry.IsDir() { // the file system's own, where root is a mount point
			return fs.SkipDir
		}
		info, err := entry.Info()
		if err != nil || info.Mode()&0o077 == 0 || info.Mode()&fs.ModeSymlink != 0 {
			return err
		}
		return os.Chmod(path, info.Mode()&^0o077)
	})
}
