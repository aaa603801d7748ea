package e2e_test

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/store/sqldb"
	"github.com/millrace/millrace/internal/store/sqldb/sqldbtest"
	"github.com/millrace/millrace/test/harness"
)

// preparingPostgres returns the URL of a server of the test's own that allows prepared transactions, as the first
// release needed.
func preparingPostgres(t *testing.T) string {
	skipIfShort(t)
	servers, err := harness.StartCluster(t.Context(), harness.Spec{Databases: 1})
	if errors.Is(err, harness.ErrNoPostgres) && os.Getenv("MILLRACE_TEST_ALL") == "" {
		t.Skip(err)
	}
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, servers.Close()) })
	postgres := servers.Postgres[0]
	sqldbtest.Exec(t, postgres.URL(), `ALTER SYSTEM SET max_prepared_transactions = 4`)
	sqldbtest.Exec(t, postgres.URL(), `ALTER SYSTEM SET fsync = off`)
	postgres.Kill()
	require.NoError(t, postgres.Start(t.Context()))
	return postgres.URL()
}

func TestTheFirstReleasesDatabasesBecomePartitions(t *testing.T) {
	t.Parallel()
	base := preparingPostgres(t)
	var urls []string
	for _, schema := range []string{"first", "second"} {
		sqldbtest.Exec(t, base, "CREATE SCHEMA "+schema)
		urls = append(urls, sqldbtest.With(t, base, "search_path", schema))
	}
	r := openRowRelease(t)
	to, _ := newTarget(t, urls)
	asReleased := func(s *testServer) {
		_, err := moveFrom(t, s, to, "")
		require.NoError(t, err)
		stores{nats: to.NATS, databases: urls, archive: to.Archive}.split(s)

		// Only the first database had the checkpoint and the profiles, and a user's restriction was in one.
		sqldbtest.Exec(t, urls[0], `DELETE FROM upgrades; ALTER TABLE installation ADD COLUMN last_commit TEXT DEFAULT 'decided'`)
		sqldbtest.Exec(t, urls[1], `UPDATE log_checkpoint SET epoch = '', log_position = 0, last_key = 0;
			TRUNCATE profiles, identities, recent_marks; ALTER TABLE installation ADD COLUMN last_commit TEXT DEFAULT 'earlier'`)

		_, err = sqldb.OpenPostgres(t.Context(), urls, "node")
		require.ErrorContains(t, err, "database 2: it is not at the same transaction")
		assert.Equal(t, "UPDATE installation SET last_commit = 'decided'", regexp.MustCompile(`UPDATE .*`).FindString(err.Error()))

		// A crash left the branch of a transaction that the first had committed, and that of one which it had not.
		installation := column[string](s, `SELECT id FROM installation`)[0]
		const branch = `BEGIN; INSERT INTO restrictions (post_id, flags) VALUES (E'\x01%[1]s', 2); %[3]s
			PREPARE TRANSACTION 'millrace-%[2]s-1-%[1]s'`
		sqldbtest.Exec(t, urls[1], fmt.Sprintf(branch, "decided", installation, `UPDATE installation SET last_commit = 'decided';`))
		sqldbtest.Exec(t, urls[1], fmt.Sprintf(branch, "undecided", installation, ""))
	}
	s := start(t, keepingTheLog, r.asRecorded, r.folder, asReleased)
	assert.Empty(t, column[string](s, `SELECT gid FROM pg_prepared_xacts`))
	assert.Equal(t, []string{"\x01decided", "\x01decided"}, column[string](s, `SELECT post_id FROM restrictions WHERE post_id LIKE '%decided'`))
	r.check(s, "/v1/export/posts", "/v1/export/follows", "/v1/users/", "/v1/feeds/", "/v1/posts/")
	profiles := column[int](s, `SELECT COUNT(*) FROM profiles`)
	assert.Positive(t, profiles[0])
	assert.Equal(t, profiles[0], profiles[1])
	assert.NotContains(t, s.logs.String(), "level=ERROR")
}
