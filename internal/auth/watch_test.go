package auth_test

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/auth"
	"github.com/millrace/millrace/internal/store/sqldb"
)

func TestAKeysRequestsHaveEndedWhenRevokeReturns(t *testing.T) {
	db, err := sqldb.OpenSQLite(t.Context(), filepath.Join(t.TempDir(), "db"))
	require.NoError(t, err)
	defer db.Close()
	keys, err := auth.Open(t.Context(), db, auth.NewSecret(), time.Now)
	require.NoError(t, err)
	created, secret, err := keys.Create(t.Context(), "reader", []auth.Scope{auth.Admin}, nil, auth.Grants{})
	require.NoError(t, err)

	var heard []string
	watcher := func(name string) func(*auth.Key) {
		return func(latest *auth.Key) {
			if latest == nil {
				heard = append(heard, name+" revoked")
			} else if latest.Disabled {
				heard = append(heard, name+" disabled")
			}
		}
	}
	key := keys.Find(secret)
	key.Watch(watcher("open"))
	stop := key.Watch(watcher("finished"))
	stop()
	_, err = keys.Regrant(t.Context(), created.ID, func(g *auth.Grants) error {
		g.Disabled = true
		return nil
	})
	require.NoError(t, err)
	key.Watch(watcher("late"))()
	assert.Equal(t, []string{"open disabled", "late disabled"}, heard)

	require.NoError(t, keys.Revoke(t.Context(), created.ID))
	key.Watch(watcher("later"))
	assert.Equal(t, []string{"open revoked", "later revoked"}, heard[2:])
}
