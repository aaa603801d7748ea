package archive

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/millrace/millrace/internal/base/durable"
	"github.com/millrace/millrace/internal/base/pack"
)

// unfinished ends the name of a file that is being written. It is not random, so that remove can find it.
const unfinished = ".tmp"

// folder is storage in the folder of that path.
type folder string

func (f folder) path(name string) string { return filepath.Join(string(f), filepath.FromSlash(name)) }

func (f folder) put(_ context.Context, name string, data []byte) error {
	path := f.path(name)
	if err := makeFolder(filepath.Dir(path)); err != nil {
		return err
	}
	file, err := os.OpenFile(path+unfinished, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if err = errors.Join(err, file.Sync(), file.Close()); err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(file.Name()))
	}
	return durable.SyncFolder(filepath.Dir(path))
}

func (f folder) get(_ context.Context, name string, offset int64, dst []byte) error {
	file, err := os.Open(f.path(name))
	if errors.Is(err, fs.ErrNotExist) {
		return ErrMissing
	} else if err != nil {
		return err
	}
	defer file.Close()
	if _, err = file.ReadAt(dst, offset); errors.Is(err, io.EOF) {
		return pack.ErrDamaged
	}
	return err
}

func (f folder) remove(_ context.Context, name string) error {
	path := f.path(name)
	for _, err := range []error{os.Remove(path + unfinished), os.Remove(path), durable.SyncFolder(filepath.Dir(path))} {
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// makeFolder is os.MkdirAll, made durable: a new folder lasts only once its parent is synced.
func makeFolder(path string) error {
	parent := filepath.Dir(path)
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) || parent == path {
		return err
	}
	if err := makeFolder(parent); err != nil {
		return err
	}
	if err := os.Mkdir(path, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return durable.SyncFolder(parent)
}
