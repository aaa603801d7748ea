package e2e_test

import (
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/server"
	"github.com/millrace/millrace/internal/store/sqldb/sqldbtest"
)

// rowRelease is the release that stored posts as rows.
type rowRelease struct{ *release }

func openRowRelease(t *testing.T) *rowRelease {
	return &rowRelease{openRelease(t, filepath.Join(releasedDir, firstRelease))}
}

// check compares the answers whose paths start with any of the prefixes, and finds no row left.
func (r *rowRelease) check(s *testServer, prefixes ...string) {
	r.assertAnswers(s, prefixes...)
	for _, table := range rowTables {
		assert.Empty(s.t, column[int](s, `SELECT 1 FROM `+table), table)
	}
}

// stopper ends a start as soon as it has converted some posts.
type stopper struct {
	slog.Handler
	stop func()
}

func (stopper) Enabled(context.Context, slog.Level) bool { return true }

func (h stopper) Handle(_ context.Context, record slog.Record) error {
	if record.Message == "converting stored posts" {
		h.stop()
	}
	return nil
}

// stoppedMidway breaks off several starts, each after one step of the conversion.
func stoppedMidway(s *testServer) {
	s.config.UpgradeStep = 40
	rows := func() int { return len(column[int](s, `SELECT 1 FROM posts`)) }
	for range 3 {
		before := rows()
		ctx, cancel := context.WithCancel(s.t.Context())
		config := s.config
		config.Logger = slog.New(stopper{slog.DiscardHandler, cancel})
		_ = server.Serve(ctx, config, func(string) { // whether a start that was told to stop has failed is beside the point
			s.t.Error("the start was not broken off")
			cancel()
		})
		cancel()
		require.Less(s.t, rows(), before)
		require.NotZero(s.t, rows())
	}
}

func TestAConversionThatIsBrokenOffCarriesOn(t *testing.T) {
	t.Parallel()
	r := openRowRelease(t)
	t.Run("folder", func(t *testing.T) {
		t.Parallel()
		s := start(t, keepingTheLog, r.asRecorded, r.folder, stoppedMidway)
		r.check(s, "/")
		assert.Contains(t, s.logs.String(), `free_disk_needed="512 MiB"`)
		assert.NotContains(t, s.logs.String(), "level=ERROR")
	})
	t.Run("backup", func(t *testing.T) {
		t.Parallel()
		r.check(start(t, keepingTheLog, r.asRecorded, r.backup, stoppedMidway), "/v1/export/", "/v1/users/", "/v1/feeds/", "/v1/posts/")
	})
}

// A move copies the rows as they are, so this is also the upgrade of a cluster that has several databases.
func TestAFolderIsMovedBeforeItIsConverted(t *testing.T) {
	t.Parallel()
	skipIfShort(t)
	r := openRowRelease(t)
	to, _ := newTarget(t, sqldbtest.URLs(t, 3))
	moved := func(s *testServer) {
		_, err := moveFrom(t, s, to, "")
		require.NoError(t, err)
		stores{nats: to.NATS, databases: to.Databases, archive: to.Archive}.split(s)
	}
	s := start(t, keepingTheLog, r.asRecorded, r.folder, moved, stoppedMidway)
	r.check(s, "/v1/export/", "/v1/users/", "/v1/feeds/", "/v1/posts/", "/v1/streams/s/", "/v1/streams/all/")
	assert.NotContains(t, s.logs.String(), "level=ERROR")
}

func TestAConversionNeedsNoArchive(t *testing.T) {
	t.Parallel()
	r := openRowRelease(t)
	var folder string
	s := start(t, keepingTheLog, r.asRecorded, r.folder, func(s *testServer) {
		folder = filepath.Join(s.config.DataDir, "archive")
		require.NoError(t, os.Rename(folder, folder+".away"))
	})
	s.getPost("q1").is(200)
	s.getPost("oldu3").refused(503, "archive_unavailable")
	assert.Contains(t, s.call("GET /v1/users/u3/posts", "").is(200).body, `"unavailable":true`)
	s.eventually(func() bool { return strings.Contains(s.logs.String(), "cannot reindex posts") })

	s.stop()
	require.NoError(t, os.RemoveAll(folder))
	require.NoError(t, os.Rename(folder+".away", folder))
	s.restart()
	r.check(s, "/v1/export/", "/v1/users/ada/", "/v1/feeds/", "/v1/posts/")
}
