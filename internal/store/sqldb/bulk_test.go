package sqldb_test

import (
	"bytes"
	"database/sql"
	"fmt"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/store/sqldb"
	"github.com/millrace/millrace/internal/store/sqldb/sqldbtest"
)

func TestABulkWritesEveryRowAsItIs(t *testing.T) {
	t.Parallel()
	t.Run("SQLite", func(t *testing.T) {
		t.Parallel()
		db, err := sqldb.OpenSQLite(t.Context(), filepath.Join(t.TempDir(), "db"))
		require.NoError(t, err)
		defer db.Close()
		checkBulk(t, db)
	})
	t.Run("PostgreSQL", func(t *testing.T) {
		t.Parallel()
		checkBulk(t, open(t, sqldbtest.URLs(t, 1), "node"))
	})
}

func checkBulk(t *testing.T, db *sqldb.DB) {
	type row struct {
		id          int
		name        string
		data        []byte
		some, never sql.NullInt64
	}
	ctx := t.Context()
	require.NoError(t, db.Exec(ctx, `CREATE TABLE bulk (id INTEGER, name TEXT, data BYTEA, odd BIGINT, never BIGINT)`))
	var want []row
	for i := range 9000 {
		want = append(want, row{id: i, name: fmt.Sprintf(`{"é\%d", NULL}`, i), data: []byte{0, byte(i)}})
		if i%2 == 1 {
			want[i].some = sql.NullInt64{Int64: -int64(i) << 40, Valid: true}
		}
	}
	want[8500].data = bytes.Repeat([]byte{'\\'}, 5<<20)
	require.NoError(t, db.Transact(ctx, func(tx sqldb.Tx) error {
		insert := tx.Bulk(`INSERT INTO bulk (id, name, data, odd, never) VALUES ...`, 5)
		remove := tx.Bulk(`DELETE FROM bulk WHERE id < $1 AND name IN (...)`, 1, 100)
		for _, r := range want {
			insert.Add(ctx, r.id, r.name, r.data, r.some, r.never)
		}
		require.NoError(t, insert.Flush(ctx))
		for _, r := range want[:200] {
			remove.Add(ctx, r.name)
		}
		require.NoError(t, remove.Flush(ctx))
		assert.Equal(t, []int64{9000, 100}, []int64{insert.Changed(), remove.Changed()})
		return nil
	}))
	var got []row
	require.NoError(t, sqldb.EachRow(ctx, db, func(rows *sql.Rows) error {
		var r row
		err := rows.Scan(&r.id, &r.name, &r.data, &r.some, &r.never)
		got = append(got, r)
		return err
	}, `SELECT * FROM bulk ORDER BY id`))
	assert.True(t, assert.ObjectsAreEqual(want[100:], got))
}
