package auth

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/millrace/millrace/internal/store/sqldb"
)

// AnnounceChanges has each change to a key announced, by its id, in place of a Refresh here. announce must
// return only once this node has called Refresh, and every other will before its next request.
func (r *Keyring) AnnounceChanges(announce func(ctx context.Context, id string) error) {
	r.changed = announce
}

// Refresh makes memory agree with the database about one key, or without an id about all. It ends the requests of
// those that are gone.
func (r *Keyring) Refresh(ctx context.Context, id string) error {
	r.refreshing.Lock()
	defer r.refreshing.Unlock()
	stored, err := r.load(ctx, id)
	if err != nil {
		return fmt.Errorf("loading keys: %w", err)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	known := r.byID
	if id != "" {
		known = map[string]*Key{id: r.byID[id]}
	}
	for id, key := range known {
		if key != nil && stored[id] == nil && id != adminID {
			delete(r.keys, key.hash)
			delete(r.byID, id)
			key.life.end()
		}
	}
	for _, key := range stored {
		r.put(key)
	}
	return nil
}

// put keeps the requests of a key that it replaces going.
func (r *Keyring) put(key *Key) {
	if old := r.byID[key.ID]; old != nil {
		key.life = old.life
	} else {
		key.life = new(lifetime)
	}
	r.keys[key.hash], r.byID[key.ID] = key, key
}

func (r *Keyring) load(ctx context.Context, id string) (map[string]*Key, error) {
	query := `SELECT id, hash, name, scopes, streams, created_ms, grants FROM api_keys`
	args := []any{}
	if id != "" {
		query = query + ` WHERE id = $1`
		args = append(args, id)
	}
	keys := map[string]*Key{}
	return keys, sqldb.EachRow(ctx, r.db, func(rows *sql.Rows) error {
		var key Key
		var hashed, grants []byte
		var scopes, streams string
		var created int64
		if err := rows.Scan(&key.ID, &hashed, &key.Name, &scopes, &streams, &created, &grants); err != nil {
			return err
		}
		for scope := range strings.FieldsSeq(scopes) {
			key.Scopes = append(key.Scopes, Scope(scope))
		}
		key.hash, key.Streams, key.CreatedAt = hash(hashed), strings.Fields(streams), time.UnixMilli(created).UTC()
		keys[key.ID] = &key
		return json.Unmarshal(grants, &key.Grants)
	}, query, args...)
}
