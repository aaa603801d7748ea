package auth

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"sync"

	"github.com/millrace/millrace/internal/store/sqldb"
)

// Tokens are not stored, so one user's are revoked together: each names the user's generation when it was made, and a
// revocation starts the next. Unlike a time, that needs no agreement between clocks.

// generations holds those of the users whose tokens have ever been revoked. Any other's is zero.
type generations struct {
	mu     sync.RWMutex
	byUser map[string]int64
	// open are the requests with tokens that are watching, by user.
	open map[string]map[*tokenWatcher]struct{}
}

type tokenWatcher struct {
	generation int64
	revoked    func()
}

func (g *generations) of(user string) int64 {
	g.mu.RLock()
	defer g.mu.RUnlock()
	return g.byUser[user]
}

// advance moves a user to a generation, and tells the requests that have tokens of an earlier one.
func (g *generations) advance(user string, generation int64) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.byUser == nil {
		g.byUser = map[string]int64{}
	}
	g.byUser[user] = max(g.byUser[user], generation)
	for w := range g.open[user] {
		if w.generation < generation {
			w.revoked()
		}
	}
}

// watch calls revoked once a user's tokens of a generation are, which may be now.
func (g *generations) watch(user string, generation int64, revoked func()) (stop func()) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if generation < g.byUser[user] {
		revoked()
	}
	if g.open == nil {
		g.open = map[string]map[*tokenWatcher]struct{}{}
	}
	if g.open[user] == nil {
		g.open[user] = map[*tokenWatcher]struct{}{}
	}
	w := &tokenWatcher{generation, revoked}
	g.open[user][w] = struct{}{}
	return func() {
		g.mu.Lock()
		defer g.mu.Unlock()
		delete(g.open[user], w)
		if len(g.open[user]) == 0 {
			delete(g.open, user)
		}
	}
}

// WatchToken calls revoked when the tokens of its user are, if the key stands for one. As with [Key.Watch], the
// revocation waits for that call.
func (k *Key) WatchToken(revoked func()) (stop func()) {
	if k.generations == nil {
		return func() {}
	}
	return k.generations.watch(k.User, k.generation, revoked)
}

// RevokeTokens ends every token that has been made for a user, by any key, and the requests that are using them.
func (r *Keyring) RevokeTokens(ctx context.Context, user string) error {
	ctx = context.WithoutCancel(ctx)
	err := r.db.Exec(ctx, `INSERT INTO token_revocations (user_id, generation) VALUES ($1, 1)
		ON CONFLICT (user_id) DO UPDATE SET generation = token_revocations.generation + 1`, user)
	// A commit that reports failure may still have happened.
	if err := errors.Join(err, r.revoked(ctx, user)); err != nil {
		return fmt.Errorf("revoking tokens: %w", err)
	}
	return nil
}

// AnnounceRevocations is [Keyring.AnnounceChanges] for the users whose tokens are revoked, and RefreshRevocations.
func (r *Keyring) AnnounceRevocations(announce func(ctx context.Context, user string) error) {
	r.revoked = announce
}

// RefreshRevocations reloads one user's generation from the database or, without a user, all.
func (r *Keyring) RefreshRevocations(ctx context.Context, user string) error {
	query := `SELECT user_id, generation FROM token_revocations`
	var args []any
	if user != "" {
		query += ` WHERE user_id = $1`
		args = append(args, user)
	}
	err := sqldb.EachRow(ctx, r.db, func(rows *sql.Rows) error {
		var user string
		var generation int64
		if err := rows.Scan(&user, &generation); err != nil {
			return err
		}
		r.generations.advance(user, generation)
		return nil
	}, query, args...)
	if err != nil {
		return fmt.Errorf("loading revoked tokens: %w", err)
	}
	return nil
}
