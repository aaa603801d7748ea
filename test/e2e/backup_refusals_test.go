package e2e_test

import (
	"bytes"
	"context"
	"database/sql"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/ops/backup"
	"github.com/millrace/millrace/internal/server"
)

func TestABadBackupIsRefusedAndLeavesNothing(t *testing.T) {
	t.Parallel()
	s := start(t, archiving)
	s.saysMany("bob", "p", 500)
	s.archiveAll("bob")
	file := s.backup()
	flipped := func(at int) []byte {
		damaged := slices.Clone(file)
		damaged[at] ^= 0x10
		return damaged
	}
	db, err := sql.Open("sqlite", filepath.Join(s.config.DataDir, "millrace.db")+"?_pragma=busy_timeout(10000)")
	require.NoError(t, err)
	_, err = db.ExecContext(t.Context(), `INSERT INTO goose_db_version (version_id, is_applied) VALUES (9999, true)`)
	require.NoError(t, err)
	require.NoError(t, db.Close())

	for name, c := range map[string]struct {
		file []byte
		want error
	}{
		"half":           {file[:len(file)/2], backup.ErrTruncated},
		"all but a byte": {file[:len(file)-1], backup.ErrTruncated},
		"damaged":        {flipped(len(file) - 2), backup.ErrDamaged},
		"newer format":   {flipped(0), backup.ErrNewer},
		"newer schema":   {s.backup(), backup.ErrNewer},
		"an export":      {[]byte(line("p", "x")), backup.ErrNotBackup},
	} {
		parent := t.TempDir()
		require.ErrorIs(t, restoreInto(t, filepath.Join(parent, "new", "data"), c.file), c.want, name)
		left, err := os.ReadDir(parent)
		require.NoError(t, err)
		assert.Empty(t, left, name)
	}

	dir := t.TempDir()
	interrupted, cancel := context.WithCancel(t.Context())
	cancel()
	b, err := backup.Open(bytes.NewReader(file))
	require.NoError(t, err)
	require.ErrorIs(t, server.Restore(interrupted, dir, b), context.Canceled)
	left, err := os.ReadDir(dir)
	require.NoError(t, err, "a folder that was there stays")
	assert.Empty(t, left)

	require.ErrorContains(t, restoreInto(t, s.config.DataDir, file), "is not empty")
	s.call("GET /v1/posts/p0", "").is(200)
}

func TestAMissingArchiveFileStopsBackupsAndExports(t *testing.T) {
	t.Parallel()
	s := start(t, archiving)
	s.says("bob", "old", "")
	s.archiveAll("bob")
	archive := filepath.Join(s.config.DataDir, "archive")
	elsewhere := filepath.Join(t.TempDir(), "archive")
	require.NoError(t, os.Rename(archive, elsewhere))
	s.restart()
	assert.Contains(t, s.call("GET /v1/backup", "").refused(503, "archive_unavailable").body, ".posts")
	s.call("GET /v1/export/posts", "").refused(503, "archive_unavailable")

	file := []byte(s.call("GET /v1/backup?skip_archive=true", "").is(200).body)
	assert.True(t, summaryOf(t, file).ArchiveSkipped)
	restored(t, file, func(r *testServer) { r.config.Archive = elsewhere }).call("GET /v1/posts/old", "").is(200)
}
