package e2e_test

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/server"
	"github.com/millrace/millrace/internal/store/sqldb"
	"github.com/millrace/millrace/internal/store/sqldb/sqldbtest"
)

// loseDatabase stops the server, and takes away its file or gives it empty databases.
func (s *testServer) loseDatabase() {
	s.stop()
	if count := len(s.config.Databases); count > 0 {
		s.config.Databases = sqldbtest.URLs(s.t, count)
		s.t.Cleanup(func() { s.stop() }) // before those are dropped
		return
	}
	require.NoError(s.t, os.Remove(filepath.Join(s.config.DataDir, "millrace.db")))
}

func (s *testServer) rebuild() error {
	s.config.Rebuild = true
	defer func() { s.config.Rebuild = false }()
	return s.tryStart()
}

func TestALostDatabaseIsRebuiltFromAWholeLogOnlyOnRequest(t *testing.T) {
	t.Parallel()
	for name, option := range map[string]func(*testing.T) func(*testServer){
		"SQLite": func(*testing.T) func(*testServer) { return func(*testServer) {} },
		"two databases": func(t *testing.T) func(*testServer) {
			option, _ := onDatabases(t, 2)
			return option
		},
		"a cluster": func(t *testing.T) func(*testServer) { return newStores(t, 1).node("only") },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := start(t, option(t))
			s.stream("s", "otter")
			s.ingest(line("kept", "otter") + line("gone", "otter"))
			s.call("DELETE /v1/posts/gone", "").is(204)
			s.loseDatabase()
			for range 2 {
				err := s.tryStart()
				require.ErrorContains(t, err, "A restore, with")
				require.ErrorContains(t, err, "all of them, as the log is whole")
				require.ErrorContains(t, err, "does not bring back keys, sources, webhooks")
			}
			assert.NoFileExists(t, filepath.Join(s.config.DataDir, "millrace.db"))

			require.NoError(t, s.rebuild())
			s.post("new", "otter")
			assert.Equal(t, []string{"kept", "new"}, s.all("s"))
			s.getPost("gone").refused(410, "post_deleted")
			s.stop()
			require.ErrorContains(t, s.rebuild(), "start without --rebuild")
			s.restart()
			s.getPost("kept").is(200)
		})
	}
}

func TestARebuildTakesWhatIsLeftOfAPurgedLog(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.stream("early", "otter")
	s.ingest(line("old", "otter Xyzzy") + line("doomed", "otter Xyzzy"))
	s.skew.Add(int64(25 * time.Hour))
	s.eventually(func() bool { return !logHolds(s, "Xyzzy") })
	s.addRules("early", "heron")
	s.stream("late", "otter")
	s.follows("bob", "ada")
	s.post("recent", "otter heron")
	s.call("DELETE /v1/posts/doomed", "").is(204)
	s.loseDatabase()
	require.NoError(t, os.WriteFile(filepath.Join(s.config.DataDir, "millrace.db"), nil, 0o600))
	require.ErrorContains(t, s.tryStart(), "only those written within --retention")

	require.NoError(t, s.rebuild())
	s.post("new", "otter heron")
	s.restart()
	assert.Equal(t, []string{"recent", "new"}, s.all("late"))
	assert.Equal(t, []string{"new", "recent"}, s.page(homeOf("bob")).ids())
	s.call("GET /v1/streams/early", "").is(404)
	s.getPost("old").is(404)
	s.getPost("doomed").is(410)
	assert.NotContains(t, s.logs.String(), "level=ERROR")
}

func TestANewDatabaseDoesNotOrphanAnArchive(t *testing.T) {
	t.Parallel()
	s := start(t, archiving)
	s.says("bob", "old", "")
	s.archiveAll("bob")
	s.loseDatabase()
	require.ErrorContains(t, s.rebuild(), "a rebuild needs an empty archive")
	require.NoError(t, os.RemoveAll(filepath.Join(s.config.DataDir, "log")))
	require.ErrorContains(t, s.tryStart(), "the archive holds posts")
	require.ErrorContains(t, s.rebuild(), "there is no log")

	s.config.Archive = filepath.Join(s.config.DataDir, "archive")
	s.config.DataDir = t.TempDir()
	require.ErrorContains(t, s.tryStart(), "the archive holds posts", "as when a container has lost its volume")
	s.config.Archive = ""
	s.restart()
}

func TestADataFolderThatExistedBecomesPrivate(t *testing.T) {
	t.Parallel()
	s := start(t, archiving, func(s *testServer) { require.NoError(t, os.Chmod(s.config.DataDir, 0o755)) })
	eachFile := func(do func(path string, mode fs.FileMode)) {
		require.NoError(t, filepath.Walk(s.config.DataDir, func(path string, info fs.FileInfo, err error) error {
			if err == nil && path != s.config.DataDir { // files come and go while the server runs
				do(path, info.Mode())
			}
			return nil
		}))
	}
	isPrivate := func(path string, mode fs.FileMode) { assert.Zero(t, mode&0o077, "%s is %v", path, mode) }
	s.says("bob", "old", "")
	s.archiveAll("bob")
	require.FileExists(t, filepath.Join(s.config.DataDir, "millrace.db-wal"))
	eachFile(isPrivate)

	s.stop()
	eachFile(func(path string, mode fs.FileMode) { require.NoError(t, os.Chmod(path, mode|0o044)) })
	s.restart()
	eachFile(isPrivate)
}

func TestARequestThatTheDatabaseDoesNotAnswerGets503(t *testing.T) {
	t.Parallel()
	option, db := onDatabases(t, 1)
	s := start(t, option, func(s *testServer) { s.config.ReadTimeout = time.Second })
	s.post("p", "otter")
	require.NoError(t, db.Transact(t.Context(), func(tx sqldb.Tx) error {
		_, err := tx.ExecContext(t.Context(), `LOCK TABLE segment_pages, segment_blocks`)
		s.getPost("p").refused(503, "database_unavailable")
		return err
	}))
	s.eventually(func() bool { return s.getPost("p").status == 200 }) // a busy machine may take over a second too
}

func TestANodeWithAnotherKindOfEventDoesNotJoin(t *testing.T) {
	t.Parallel()
	st := newStores(t, 1)
	older := start(t, st.node("older"))
	older.post("before", "otter")
	newer := &testServer{t: t, serve: server.Serve, config: older.config}
	newer.config.Features = []server.Feature{{
		Name:  "polls",
		Kinds: []eventlog.KindSpec{{Kind: 100, Name: "poll closed"}},
		Open:  func(context.Context, *server.Engine) (server.Hooks, error) { return server.Hooks{}, nil },
	}}
	require.ErrorContains(t, newer.tryStart(), "Stop every node, and then start them all with this release")
	older.post("after", "otter")

	older.stop()
	require.NoError(t, newer.tryStart())
	defer newer.stop()
	newer.getPost("after").is(200)
	require.ErrorContains(t, older.tryStart(), "run its release on this node too")
}
