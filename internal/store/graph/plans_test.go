package graph

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/internal/store/sqldb"
	"github.com/millrace/millrace/internal/store/sqldb/sqldbtest"
)

func TestAnImportDoesNotKeepThePlansOfAnEmptyTable(t *testing.T) {
	ctx := t.Context()
	db, err := sqldb.OpenPostgres(ctx, sqldbtest.URLs(t, 1), "test")
	require.NoError(t, err)
	defer db.Close()
	follows := make([]Change, 256)
	for i := range follows {
		follows[i] = Change{Owner: fmt.Sprint("new", i), Kind: Follow, Target: poststore.UserFeed("star")}
	}
	var rowsRead int
	err = db.Transact(ctx, func(tx sqldb.Tx) error {
		for range 10 { // after five, PostgreSQL may settle on a plan
			_, err := loadRelations(ctx, tx, follows)
			require.NoError(t, err)
		}
		_, err := tx.ExecContext(ctx, `INSERT INTO relations (owner, kind, target, options, since)
			SELECT 'r' || n, 1, 'u' || n % 1000, 0, n FROM generate_series(1, 30000) AS n`)
		require.NoError(t, err)
		_, err = loadRelations(ctx, tx, follows)
		require.NoError(t, err)
		return tx.QueryRowContext(ctx, `SELECT SUM(pg_stat_get_xact_tuples_returned(oid)) FROM pg_class
			WHERE relname LIKE 'relations%' AND relnamespace = current_schema()::regnamespace`).Scan(&rowsRead)
	})
	require.NoError(t, err)
	assert.Less(t, rowsRead, 1000)
}
