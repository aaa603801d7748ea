package e2e_test

import (
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/server"
	"github.com/millrace/millrace/post"
)

func TestTheDataFolderIsLocked(t *testing.T) {
	t.Parallel()
	s := start(t)
	assert.ErrorContains(t, server.Serve(t.Context(), s.config, nil), "another server is using it")
}

func TestTheAdminKeyIsMadeOnceAndShownOnce(t *testing.T) {
	t.Parallel()
	var console lockedBuffer
	s := start(t, func(s *testServer) { s.config.AdminKey, s.config.Console = "", &console })
	s.restart()
	path := filepath.Join(s.config.DataDir, "admin.key")
	saved, err := os.ReadFile(path)
	require.NoError(t, err)
	key := strings.TrimSpace(string(saved))
	s.call("GET /v1/keys", "", "Authorization", "Bearer "+key).is(200)
	assert.Equal(t, 1, strings.Count(console.String(), key))
	assert.NotContains(t, s.logs.String(), key)
	info, err := os.Stat(path)
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o600), info.Mode())
}

func TestTheDatabaseStandsWithoutTheLog(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.stream("s", "otter")
	s.ingest(line("kept", "otter") + line("gone", "otter"))
	s.call("DELETE /v1/posts/gone", "").is(204)
	_, cursor := s.replay("s", "")
	s.stop()
	require.NoError(t, os.RemoveAll(filepath.Join(s.config.DataDir, "log")))
	s.skew.Add(int64(-time.Hour)) // keys must rise all the same
	s.restart()
	s.restart()

	s.call("GET /v1/streams/s/events?cursor="+cursor, "").refused(410, "cursor_unknown")
	s.call("GET /v1/posts/kept", "").is(200)
	s.ingest(line("kept", "otter") + line("gone", "otter") + line("new", "otter"))
	assert.Equal(t, []string{"new"}, s.all("s"))
}

func TestANewerSchemaIsRefused(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.stop()
	db, err := sql.Open("sqlite", filepath.Join(s.config.DataDir, "millrace.db"))
	require.NoError(t, err)
	_, err = db.ExecContext(t.Context(), `INSERT INTO goose_db_version (version_id, is_applied) VALUES (9999, true)`)
	require.NoError(t, err)
	require.NoError(t, db.Close())
	assert.ErrorContains(t, s.tryStart(), "written by a newer Millrace")
}

// TestEveryQuery takes the server through all its SQL and all its use of NATS, on both kinds of each.
func TestEveryQuery(t *testing.T) {
	t.Parallel()
	t.Run("SQLite and embedded NATS", func(t *testing.T) {
		t.Parallel()
		useEveryQuery(t, start(t), func(s *testServer) *sql.DB {
			db, err := sql.Open("sqlite", filepath.Join(s.config.DataDir, "millrace.db")+"?_pragma=busy_timeout(10000)")
			require.NoError(t, err)
			return db
		})
	})
	t.Run("a cluster", func(t *testing.T) {
		t.Parallel()
		st := newStores(t, 1)
		useEveryQuery(t, start(t, st.split), func(*testServer) *sql.DB {
			db, err := sql.Open("pgx", st.databases[0])
			require.NoError(t, err)
			return db
		})
	})
}

func useEveryQuery(t *testing.T, s *testServer, open func(*testServer) *sql.DB) {
	var rules []string
	for i := range 150 {
		rules = append(rules, fmt.Sprint("w", i))
	}
	s.stream("s", rules...)
	s.stream("doomed", rules...)
	s.addRules("s", append(rules, "otter")...)
	s.call("PUT /v1/streams/s", `{"deletes":"all"}`).is(200)
	assert.Contains(t, s.call("POST /v1/streams/s/rules", `{"delete":["w1","w2","nope"]}`).is(200).body, `"deleted":2`)
	s.call("DELETE /v1/streams/doomed", "").is(204)
	revoked, _ := s.newKey(`{"scopes":["ingest"]}`)
	s.call("DELETE /v1/keys/"+revoked, "").is(204)
	_, key := s.newKey(`{"scopes":["streams"],"streams":["s","t"]}`)

	body, ids := lines("p", 200, "otter")
	s.ingest(body + `{"id":"big","author":"ada","text":"nul \u0000","meta":{"a":"` + strings.Repeat("x", 2<<20) + `"}}`)
	s.call("PATCH /v1/posts/p1", `{"text":"heron"}`).is(200)
	s.call("PATCH /v1/posts/p2", `{"hidden":true}`).is(200)
	s.call("PATCH /v1/posts/p2", `{"hidden":false}`).is(200)
	s.call("DELETE /v1/posts/p0", "").is(204)
	s.restart()

	assert.Equal(t, append(ids[1:], "hide p2", "unhide p2", "delete p0"), s.all("s"))
	assert.Equal(t, 200, s.ingest(body).Repeats)
	assert.Equal(t, "heron", decode[post.Post](s.call("GET /v1/posts/p1", "")).Text)
	assert.Equal(t, "nul \x00", decode[post.Post](s.call("GET /v1/posts/big", "")).Text)
	assert.Contains(t, s.call("GET /v1/streams", "", "Authorization", key).is(200).body, `"rules":149`)
	assert.Len(t, decode[rulePage](s.call("GET /v1/streams/s/rules", "")).Rules, 149)

	// The rest of the timelines' queries are in TestEveryPageEqualsTheModel.
	s.follows("ada", "bob")
	s.call("PUT /v1/users/ada", `{"name":"Ada \u0000"}`).is(200)
	assert.Contains(t, s.call("GET /v1/users/ada/following", "").is(200).body, `"id":"bob"`)
	assert.Contains(t, s.call("GET /v1/users/bob/followers", "").is(200).body, `"id":"ada"`)
	s.call("GET /v1/users/ada/following/users/bob", "").is(200)
	secret := decode[struct{ Secret string }](s.call("POST /v1/users/ada/posts/secret", "").is(201)).Secret
	assert.Contains(t, s.call("GET /v1/users/ada/posts?limit=1&secret="+secret, "", "Authorization", "").is(200).body, `"name":"Ada \u0000"`)
	s.call("DELETE /v1/users/ada/posts/secret", "").is(204)

	_, end := s.replay("s", "")
	db := open(s)
	defer db.Close()
	s.skew.Add(int64(25 * time.Hour))
	s.eventually(func() bool {
		var rules, streams int
		require.NoError(t, db.QueryRowContext(t.Context(),
			`SELECT (SELECT COUNT(*) FROM rules), (SELECT COUNT(*) FROM streams)`).Scan(&rules, &streams))
		return rules == 149 && streams == 1 && !strings.Contains(readAllowingBreak(s, "s"), "otter")
	})
	s.restart()
	s.post("last", "w3")
	assert.Contains(t, s.call("GET /v1/streams/s/events?follow=false&cursor="+end, "").is(200).body, `"matching_rules":[{"id":"w3"}]`)
	assert.NotContains(t, s.logs.String(), "level=ERROR")
}

func TestTheLogKeepsEachEnvelope(t *testing.T) {
	t.Parallel()
	s := start(t)
	const single, bulk, patch = `{ "id":"a", "author":"ada", "text":"x", "unknown":1.50 }`, `{"ID":"b","author":7,"text":"\u00e9"}`, `{"text": "y"}`
	s.call("POST /v1/posts", single).is(201)
	s.ingest(bulk + "\r\n")
	s.call("PATCH /v1/posts/a", patch).is(200)
	s.stop()

	embedded, err := eventlog.StartEmbedded(filepath.Join(s.config.DataDir, "log"), s.config.Logger)
	require.NoError(t, err)
	defer embedded.Close()
	log, err := eventlog.Open(t.Context(), embedded.Broker, eventlog.Checkpoint{}, time.Now, s.config.Logger)
	require.NoError(t, err)
	var got []string
	for at := log.Floor(); at < log.Head(); {
		frame, err := log.After(t.Context(), at)
		require.NoError(t, err)
		for e := range eventlog.Events(frame) {
			at = e.Position
			got = append(got, string(e.Meta)+string(e.Original))
		}
	}
	assert.Equal(t, []string{`{"format":"native"}` + single, `{"format":"native"}` + bulk, `{"format":"merge-patch"}` + patch}, got)
}
