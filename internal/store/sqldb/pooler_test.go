package sqldb_test

import (
	"crypto/rand"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/store/sqldb"
	"github.com/millrace/millrace/internal/store/sqldb/sqldbtest"
)

// behindPgBouncer returns the URL of an empty database behind a PgBouncer of the test's own, on a Unix socket.
func behindPgBouncer(t *testing.T, settings string) string {
	direct, err := pgconn.ParseConfig(sqldbtest.URLs(t, 1)[0])
	require.NoError(t, err)
	program, err := exec.LookPath("pgbouncer")
	if err != nil {
		program, err = exec.LookPath("/usr/sbin/pgbouncer")
	}
	if err != nil && os.Getenv("MILLRACE_TEST_ALL") == "" {
		t.Skip("install pgbouncer, as .ci/run does")
	}
	require.NoError(t, err)

	// Not t.TempDir, whose path is too long for a socket, and closed to the user that PgBouncer runs as.
	dir := filepath.Join(os.TempDir(), "pgbouncer-"+strings.ToLower(rand.Text()[:8]))
	require.NoError(t, os.Mkdir(dir, 0o700))
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	args := []string{"-q", filepath.Join(dir, "ini")}
	if os.Getuid() == 0 { // it refuses to run as root
		args = append(args, "-u", "nobody")
		require.NoError(t, os.Chmod(dir, 0o777))
	}
	login := "user=" + direct.User
	if direct.Password != "" {
		login += " password=" + direct.Password
	}
	ini := fmt.Sprintf("[databases]\npooled = host=%s port=%d dbname=%s %s connect_query='SET search_path TO %s'\n"+
		"[pgbouncer]\nunix_socket_dir = %s\nlisten_port = 6432\nauth_type = any\nserver_reset_query =\n%s\n",
		direct.Host, direct.Port, direct.Database, login, direct.RuntimeParams["search_path"], dir, settings)
	require.NoError(t, os.WriteFile(args[1], []byte(ini), 0o644))
	bouncer := exec.CommandContext(t.Context(), program, args...)
	require.NoError(t, bouncer.Start())
	t.Cleanup(func() { _ = bouncer.Wait() })
	require.Eventually(t, func() bool {
		conn, err := new(net.Dialer).DialContext(t.Context(), "unix", filepath.Join(dir, ".s.PGSQL.6432"))
		return err == nil && conn.Close() == nil
	}, time.Minute, 10*time.Millisecond)
	return "postgres://anyone@/pooled?port=6432&host=" + dir
}

func TestAPoolerThatSharesSessionsIsNamed(t *testing.T) {
	t.Parallel()
	for _, settings := range []string{
		"pool_mode = transaction",
		"pool_mode = transaction\nserver_round_robin = 1\nmin_pool_size = 2",
		"pool_mode = statement",
	} {
		_, err := sqldb.OpenPostgres(t.Context(), []string{behindPgBouncer(t, settings)}, "node")
		require.ErrorContains(t, err, "set pool_mode = session", settings)
	}
}

func TestAPoolerInSessionModeWorks(t *testing.T) {
	t.Parallel()
	db := open(t, []string{behindPgBouncer(t, "pool_mode = session\nserver_reset_query = DEALLOCATE ALL")}, "node")
	_, err := db.Checkpoint(t.Context())
	require.NoError(t, err)
	require.NoError(t, db.Maintain(t.Context(), func(sqldb.Tx) error { return nil }))
}
