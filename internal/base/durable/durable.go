// Package durable creates files and folders that survive a power cut, and that only their owner can read.
package durable

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
)

// SyncFolder makes the names in a folder last.
func SyncFolder(path string) error {
	if runtime.GOOS == "windows" { // which cannot sync a folder
		return nil
	}
	return sync(path, os.O_RDONLY)
}

// SyncTree makes a file last, or a folder and all that it holds.
func SyncTree(root string) error {
	return filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		} else if entry.IsDir() {
			return SyncFolder(path)
		}
		return sync(path, os.O_RDWR)
	})
}

// Rename moves a file that has been synced, within its folder.
func Rename(from, to string) error {
	if err := os.Rename(from, to); err != nil {
		return err
	}
	return SyncFolder(filepath.Dir(to))
}

// MakeFolder is os.MkdirAll that also makes the folder's name last, and those of the new ones above it.
func MakeFolder(path string) error {
	path = filepath.Clean(path)
	parent := filepath.Dir(path)
	_, err := os.Stat(path)
	if err == nil {
		// A process may have been killed between making it and this. If its parent is closed to us, it was made by another.
		_ = SyncFolder(parent)
	}
	if !errors.Is(err, fs.ErrNotExist) || parent == path {
		return err
	}
	if err := MakeFolder(parent); err != nil {
		return err
	}
	if err := os.Mkdir(path, FolderMode); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return SyncFolder(parent)
}

// MakeFile creates an empty file, unless there is one of that name.
func MakeFile(path string) error {
	// An existing file is left unopened, since closing it would release this process's POSIX locks on it.
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, FileMode)
	if err != nil {
		return err
	}
	return errors.Join(f.Close(), SyncFolder(filepath.Dir(path)))
}

// TempSuffix ends the name of a file while WriteFile is writing it. A crash may leave such a file behind.
const TempSuffix = ".tmp"

// WriteFile creates or replaces a file atomically.
func WriteFile(path string, data []byte) error {
	f, err := os.OpenFile(path+TempSuffix, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, FileMode)
	if err != nil {
		return err
	}
	_, err = f.Write(data)
	err = errors.Join(err, f.Sync(), f.Close())
	if err == nil {
		err = Rename(f.Name(), path)
	}
	if err != nil {
		return errors.Join(err, os.RemoveAll(f.Name()))
	}
	return nil
}

func sync(path string, flag int) error {
	f, err := os.OpenFile(path, flag, 0)
	if err != nil {
		return err
	}
	return errors.Join(f.Sync(), f.Close())
}
