package e2e_test

import (
	"archive/zip"
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/server"
	"github.com/millrace/millrace/internal/store/projection"
	"github.com/millrace/millrace/internal/store/sqldb"
)

// writeRelease makes this tree's file for releasedDir in a temporary folder, and returns its path.
func writeRelease(t *testing.T) string {
	s, short := startWithShortener(t, patience, archiving, keepingTheLog, exactStates)
	fillWithNetworks(s) // first, since what it stores for a day must expire when the clock moves
	keys := fillWithEverything(s, short.URL+"/a")
	var kept secrets
	paths := slices.Concat(awaitNetworks(s), fillWatching(s, &kept), fillSocially(s, &kept), fillModeration(s), fillTheRest(s, short.URL))
	for _, path := range paths {
		keys[path] = "Bearer " + adminKey
	}
	s.stop()
	// Reading counts as usage, so the folder is copied first. The answers are then those of its next start.
	all := t.TempDir()
	require.NoError(t, os.CopyFS(filepath.Join(all, "data"), os.DirFS(s.config.DataDir)))
	was := recording{Keys: keys, Secrets: kept, Time: s.config.Now()}
	was.asRecorded(s)
	require.NoError(t, s.tryStart())
	was.Answers = bodiesOf(s, keys)
	encoded, err := json.Marshal(was)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(filepath.Join(all, "recording.json"), encoded, 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(all, "backup"), s.backup(), 0o600))
	s.stop()

	path := filepath.Join(t.TempDir(), "next.zip")
	file, err := os.Create(path)
	require.NoError(t, err)
	files := zip.NewWriter(file)
	require.NoError(t, files.AddFS(os.DirFS(all)))
	require.NoError(t, files.Close())
	require.NoError(t, file.Close())

	assertEveryTableHasRows(s)
	assertEveryKindIsLogged(t, openRelease(t, path))
	return path
}

func pinRelease(t *testing.T, from, name string) {
	data, err := os.ReadFile(from)
	require.NoError(t, err)
	path := filepath.Join(releasedDir, name+".zip")
	require.NoFileExists(t, path)
	require.NoError(t, os.WriteFile(path, data, 0o644))
}

// tablesThatMayBeEmpty have rows only in a cluster, or while some work is under way.
var tablesThatMayBeEmpty = []string{
	"installation", "shard_map", "fences", "fanout_outbox",
	"erasures", "reaction_erasures", "archive_authors", "spotlight_notices", "stream_floors",
}

func assertEveryTableHasRows(s *testServer) {
	var empty []string
	for _, table := range column[string](s, `SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%'`) {
		if len(column[int](s, `SELECT 1 FROM `+table+` LIMIT 1`)) == 0 {
			empty = append(empty, table)
		}
	}
	assert.Empty(s.t, slices.DeleteFunc(empty, func(table string) bool {
		return slices.Contains(rowTables, table) || slices.Contains(tablesThatMayBeEmpty, table)
	}), "give these tables rows in release_contents_test.go")
}

// loggedKinds are those of docs/schema.md, less the tick, which has no body.
var loggedKinds = []eventlog.Kind{
	1, 2, 3, 4, 5, 6, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 23, 24, 25, 26, 27, 40, 41, 42, 43, 50, 51, 55, 65,
}

// kindsSeen is a projection that notes the kinds of events, as its keys.
type kindsSeen struct{ sync.Map }

func (k *kindsSeen) Apply(_ context.Context, _ sqldb.Tx, frames []*eventlog.Frame) (projection.Invalidations, error) {
	for e := range eventlog.Events(frames...) {
		k.Store(e.Kind, true)
	}
	return nil, nil
}

func assertEveryKindIsLogged(t *testing.T, r *release) {
	var seen kindsSeen
	s := start(t, keepingTheLog, r.asRecorded, r.logAlone, func(s *testServer) {
		s.config.Features = []server.Feature{{Name: "kinds", Open: func(context.Context, *server.Engine) (server.Hooks, error) {
			return server.Hooks{Projection: &seen, Required: true}, nil
		}}}
	})
	s.home("ada") // waits for the store
	s.stop()
	for _, kind := range loggedKinds {
		_, isLogged := seen.Load(kind)
		assert.True(t, isLogged, "no event has the kind %d", kind)
	}
}
