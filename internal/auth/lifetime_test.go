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

	var ended []string
	key := keys.Find(secret)
	key.OnRevoke(func() { ended = append(ended, "open") })
	stop := key.OnRevoke(func() { ended = append(ended, "finished") })
	stop()
	_, err = keys.Regrant(t.Context(), created.ID, func(g *auth.Grants) { g.DailyLimit = 1 })
	require.NoError(t, err)
	assert.Empty(t, ended)

	require.NoError(t, keys.Revoke(t.Context(), created.ID))
	key.OnRevoke(func() { ended = append(ended, "late") })
	assert.Equal(t, []string{"open", "late"}, ended)
}
