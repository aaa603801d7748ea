package archive

import (
	"context"
	"fmt"
)

// Put stores a whole file that [Archive.Copy] read from another archive. It is durable on return.
func (a *Archive) Put(ctx context.Context, name string, file []byte) error {
	err := checkName(name)
	if err == nil {
		err = a.storage.put(ctx, name, file)
		a.forget(name)
	}
	if err != nil {
		return fmt.Errorf("writing %s to the archive: %w", name, err)
	}
	return nil
}
