package archive

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/millrace/millrace/internal/base/durable"
	"github.com/millrace/millrace/internal/base/pack"
)

// folder is storage in the folder of that path.
type folder string

func (f folder) path(name string) string { return filepath.Join(string(f), filepath.FromSlash(name)) }

func (f folder) put(_ context.Context, name string, data []byte) error {
	path := f.path(name)
	if err := durable.MakeFolder(filepath.Dir(path)); err != nil {
		return err
	}
	return durable.WriteFile(path, data)
}

func (f folder) get(_ context.Context, name string, offset int64, dst []byte) error {
	file, err := os.Open(f.path(name))
	if errors.Is(err, fs.ErrNotExist) {
		return ErrMissing
	}
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = file.ReadAt(dst, offset)
	if errors.Is(err, io.EOF) {
		return pack.ErrDamaged
	}
	return err
}

func (f folder) remove(_ context.Context, name string) error {
	path := f.path(name)
	return errors.Join(
		ignoreMissing(os.Remove(path+durable.TempSuffix)),
		ignoreMissing(os.Remove(path)),
		ignoreMissing(durable.SyncFolder(filepath.Dir(path))),
	)
}

func (f folder) hasFile(_ context.Context, suffix string) (bool, error) {
	entries, err := os.ReadDir(string(f))
	found := slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return strings.HasSuffix(entry.Name(), suffix) })
	return found, ignoreMissing(err)
}

func ignoreMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
