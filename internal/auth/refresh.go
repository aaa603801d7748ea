package auth

import (
	"context"
	"database/sql"
	"fmt"
	"strings"
	"time"

	json "github.com/go-json-experiment/json/v1"

	"github.com/millrace/millrace/internal/store/sqldb"
)

// AnnounceChanges makes the keyring call announce with the id of each key that it changes, in place of Refresh.
// When announce returns, this node must have called Refresh, and every other must do so before its next request.
func (r *Keyring) AnnounceChanges(announce func(ctx context.Context, id string) error) {
	r.changed = announce
}

// Refresh reloads one key from the database or, without an id, all. Their open requests hear of it before it returns.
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
			delete(r.byHash, key.hash)
			delete(r.byID, id)
			key.watchers.notify(nil)
		}
	}
	for _, key := range stored {
		r.put(key)
	}
	return nil
}

// put adds a key, or a new version of one, which takes over the old one's open requests.
func (r *Keyring) put(key *Key) {
	if old := r.byID[key.ID]; old != nil {
		key.watchers = old.watchers
		key.requests = old.requests
	} else {
		key.watchers = new(watchers)
		key.requests = new(lease)
	}
	r.byHash[key.hash] = key
	r.byID[key.ID] = key
	key.watchers.notify(key)
}

// load reads one key or, without an id, all.
func (r *Keyring) load(ctx context.Context, id string) (map[string]*Key, error) {
	query := `SELECT id, hash, name, scopes, streams, created_ms, grants FROM api_keys`
	var args []any
	if id != "" {
		query += ` WHERE id = $1`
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
		key.hash = hash(hashed)
		key.Streams = strings.Fields(streams)
		key.CreatedAt = time.UnixMilli(created).UTC()
		keys[key.ID] = &key
		return json.Unmarshal(grants, &key.Grants)
	}, query, args...)
}
