package auth

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/store/sqldb"
)

// hash is all that is kept of a secret. Secrets are random and long, so a quick hash is enough.
type hash = [sha256.Size]byte

// Keyring holds the keys, in SQL and in memory.
type Keyring struct {
	db          *sqldb.DB
	now         func() time.Time
	tokenSecret []byte
	generations generations
	userWrites  userWrites

	// changed brings memory up to a change in the database.
	changed func(ctx context.Context, id string) error
	// revoked is likewise for a user's tokens.
	revoked func(ctx context.Context, user string) error
	// refreshing keeps an older load from undoing a newer one.
	refreshing sync.Mutex
	// granting keeps a developer from getting two keys at once.
	granting sync.Mutex

	mu     sync.RWMutex
	byHash map[hash]*Key
	byID   map[string]*Key
}

// adminID is the id of the key that the operator gives the server, which is not in the database.
const adminID = "admin"

// NewSecret returns a new key's secret, of 130 random bits.
func NewSecret() string { return "mr_" + strings.ToLower(rand.Text()) }

// Open loads the keys.
func Open(ctx context.Context, db *sqldb.DB, adminSecret string, now func() time.Time) (*Keyring, error) {
	r := &Keyring{db: db, now: now, byHash: map[hash]*Key{}, byID: map[string]*Key{}}
	r.changed = r.Refresh
	r.revoked = r.RefreshRevocations
	r.userWrites = newUserWrites()
	r.put(&Key{ID: adminID, Name: adminID, Scopes: []Scope{Admin}, hash: sha256.Sum256([]byte(adminSecret))})
	if err := r.upgrade(ctx); err != nil {
		return nil, err
	}
	if err := r.Refresh(ctx, ""); err != nil {
		return nil, err
	}
	if err := r.RefreshRevocations(ctx, ""); err != nil {
		return nil, err
	}
	return r, r.openTokenSecret(ctx)
}

// Find returns the key with this secret, or nil.
func (r *Keyring) Find(secret string) *Key {
	h := sha256.Sum256([]byte(secret))
	r.mu.RLock()
	defer r.mu.RUnlock()
	return r.byHash[h]
}

// Create makes a key and returns it with its secret, which cannot be had again. Stream names must hold no space.
func (r *Keyring) Create(
	ctx context.Context, name string, scopes []Scope, streams []string, grants Grants,
) (*Key, string, error) {
	secret := NewSecret()
	h := sha256.Sum256([]byte(secret))
	key := &Key{
		ID:        "k_" + strings.ToLower(rand.Text()[:16]),
		Name:      name,
		Scopes:    scopes,
		Streams:   streams,
		Grants:    grants,
		CreatedAt: r.now().UTC().Truncate(time.Millisecond),
	}
	if err := key.checkNew(); err != nil {
		return nil, "", err
	}
	scopeNames := make([]string, len(scopes))
	for i, scope := range scopes {
		scopeNames[i] = string(scope)
	}
	// Once begun the write is seen through, so that memory and database agree.
	_, err := r.db.Writer.ExecContext(context.WithoutCancel(ctx),
		`INSERT INTO api_keys (id, hash, name, scopes, streams, created_ms, grants, version)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8)`,
		key.ID, h[:], name, strings.Join(scopeNames, " "), strings.Join(streams, " "), key.CreatedAt.UnixMilli(),
		sqldb.JSON(&grants), keyVersion)
	if err != nil {
		return nil, "", fmt.Errorf("storing a key: %w", err)
	}
	return key, secret, r.changed(context.WithoutCancel(ctx), key.ID)
}

// List returns the keys that were made through Create, oldest first.
func (r *Keyring) List() []*Key {
	r.mu.RLock()
	keys := slices.Collect(maps.Values(r.byID))
	r.mu.RUnlock()
	keys = slices.DeleteFunc(keys, func(k *Key) bool { return k.ID == adminID })
	slices.SortFunc(keys, func(a, b *Key) int {
		return cmp.Or(a.CreatedAt.Compare(b.CreatedAt), cmp.Compare(a.ID, b.ID))
	})
	return keys
}

// Get returns a key that was made through Create.
func (r *Keyring) Get(id string) (*Key, error) {
	key := r.withID(id)
	if key == nil || id == adminID {
		return nil, fault.New(fault.NotFound, "key_not_found", "There is no key with that id. GET /v1/keys lists them.")
	}
	return key, nil
}

// Regrant changes a key's grants, and tells the requests that are using it. An error from change leaves them as they
// were.
func (r *Keyring) Regrant(ctx context.Context, id string, change func(*Grants) error) (*Key, error) {
	key, err := r.Get(id)
	if err != nil {
		return nil, err
	}
	ctx = context.WithoutCancel(ctx)
	err = r.db.Transact(ctx, func(tx sqldb.Tx) error {
		// Read under the row's lock, so that of two changes neither is lost.
		found, err := sqldb.Records[Grants](ctx, tx, `UPDATE api_keys SET name = name WHERE id = $1 RETURNING grants`, id)
		if err != nil || len(found) == 0 {
			return err
		}
		next := *found[0]
		if err := change(&next); err != nil {
			return err
		}
		if err := key.checkChange(found[0], &next); err != nil {
			return err
		}
		_, err = tx.ExecContext(ctx, `UPDATE api_keys SET grants = $1 WHERE id = $2`, sqldb.JSON(&next), id)
		return err
	})
	// A commit that reports failure may still have happened.
	if err := errors.Join(err, r.changed(ctx, id)); err != nil {
		return nil, fmt.Errorf("changing a key: %w", err)
	}
	return r.Get(id)
}

// Revoke deletes a key, and ends the requests that are using it.
func (r *Keyring) Revoke(ctx context.Context, id string) error {
	if _, err := r.Get(id); err != nil {
		return err
	}
	ctx = context.WithoutCancel(ctx)
	// A commit that reports failure may still have happened.
	if err := errors.Join(r.db.Exec(ctx, `DELETE FROM api_keys WHERE id = $1`, id), r.changed(ctx, id)); err != nil {
		return fmt.Errorf("deleting a key: %w", err)
	}
	return nil
}

func (r *Keyring) withID(id string) *Key {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return r.byID[id]
}
