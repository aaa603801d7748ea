package move

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"github.com/millrace/millrace/internal/base/pack"
	"github.com/millrace/millrace/internal/store/archive"
	"github.com/millrace/millrace/internal/store/segment"
)

const chunkBytes = 8 << 20

func moveFiles(ctx context.Context, files []segment.ArchiveFile, from, to *archive.Archive, w Watcher) error {
	w.Begin("archive", "files", int64(len(files)))
	var sum Sum
	for _, f := range files {
		var data []byte
		err := from.Copy(ctx, f.Name, f.Size, chunkBytes, func(chunk []byte) error {
			data = append(data, chunk...)
			return nil
		})
		if err != nil {
			return err
		}
		if err := putFile(ctx, to, f.Name, data); err != nil {
			return fmt.Errorf("the new archive: %w", err)
		}
		sum.add(data)
		w.Step(1)
	}
	w.Verified(sum)
	return nil
}

func putFile(ctx context.Context, to *archive.Archive, name string, data []byte) error {
	held := make([]byte, len(data))
	switch err := to.ReadAt(ctx, name, 0, held); {
	case err == nil && bytes.Equal(held, data):
		return nil
	case err != nil && !errors.Is(err, archive.ErrMissing) && !errors.Is(err, pack.ErrDamaged):
		return err
	}
	if err := to.Put(ctx, name, data); err != nil {
		return err
	}
	if err := to.ReadAt(ctx, name, 0, held); err != nil || bytes.Equal(held, data) {
		return err
	}
	return fmt.Errorf("%s reads back with other bytes than were written", name)
}
