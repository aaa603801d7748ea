package graph

import (
	"context"
	"database/sql"
	"fmt"

	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/sqldb"
)

// Holders returns who has each handle now, or nothing for one that is free.
func (s *Store) Holders(ctx context.Context, handles []string) ([]string, error) {
	keys := make([]string, len(handles))
	for i, handle := range handles {
		keys[i] = HandleKey(handle)
	}
	holderOf := map[string]string{}
	err := sqldb.EachIn(ctx, s.db, func(rows *sql.Rows) error {
		t, err := scanTenure(rows)
		holderOf[t.Handle] = t.User
		return err
	}, selectTenures+`until_key = $1 AND handle IN (...)`, keys, int64(eventlog.MaxKey))
	if err != nil {
		return nil, fmt.Errorf("reading the holders of handles: %w", err)
	}
	holders := make([]string, len(keys))
	for i, key := range keys {
		holders[i] = holderOf[key]
	}
	return holders, nil
}
