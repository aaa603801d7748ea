package e2e_test

import (
	"cmp"
	"database/sql"
	"fmt"
	"slices"
	"strings"
	"testing"

	natsserver "github.com/nats-io/nats-server/v2/server"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/store/graph"
	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/internal/store/reactions"
	"github.com/millrace/millrace/internal/store/segment"
	"github.com/millrace/millrace/internal/store/sqldb"
	"github.com/millrace/millrace/internal/store/sqldb/sqldbtest"
)

// onEachDatabase runs a test on a standalone server with SQLite, and on a cluster with PostgreSQL.
func onEachDatabase(t *testing.T, test func(*testing.T, *testServer), options ...func(*testServer)) {
	t.Parallel()
	t.Run("SQLite", func(t *testing.T) {
		t.Parallel()
		test(t, start(t, options...))
	})
	t.Run("PostgreSQL", func(t *testing.T) {
		t.Parallel()
		test(t, start(t, append(slices.Clone(options), inCluster(t))...))
	})
}

// onDatabases has a server use count PostgreSQL databases, and returns the test's own way into them.
func onDatabases(t *testing.T, count int) (func(*testServer), *sqldb.DB) {
	skipIfShort(t)
	urls := sqldbtest.URLs(t, count)
	db, err := sqldb.OpenPostgres(t.Context(), urls, "test")
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, db.Close()) })
	return func(s *testServer) { s.config.Databases = urls }, db
}

// rowTables are those that held posts before segments did.
var rowTables = []string{"posts", "bodies", "expiries", "entries", "filings", "shares", "archive_blocks"}

// checkPlaces finds each spread table's rows, and each index's documents, in their homes and nowhere else. It returns the
// rows' text.
func checkPlaces(t *testing.T, db *sqldb.DB) string {
	var text strings.Builder
	for _, p := range append(poststore.Placements(), graph.Placements()...) {
		if p.Table == "recent_marks" { // to which each partition adds its own
			continue
		}
		want := map[string]sqldb.Databases{}
		got := map[string]sqldb.Databases{}
		used := sqldb.Databases(0)
		for number, one := range db.All() {
			names := append(slices.Clone(p.By), "''", "''")[:2]
			require.NoError(t, sqldb.EachRow(t.Context(), one.Reader, func(rows *sql.Rows) error {
				var row, first, last string
				var everywhere bool
				err := rows.Scan(&row, &first, &last, &everywhere)
				want[row] = [...]sqldb.Databases{db.AllDatabases(), db.DatabaseOf(first), db.DatabaseOf(first) | db.DatabaseOf(last)}[len(p.By)]
				if everywhere {
					want[row] = db.AllDatabases()
				}
				got[row] = got[row] | 1<<number
				used = used | 1<<number
				text.WriteString(row)
				return err
			}, fmt.Sprintf(`SELECT CAST(%s AS TEXT), %s, %s, %s FROM %[1]s`, p.Table, names[0], names[1], cmp.Or(p.Everywhere, "FALSE"))))
		}
		assert.Equal(t, want, got, p.Table)
		if slices.Contains(rowTables, p.Table) {
			assert.Zero(t, used, "%s is empty", p.Table)
		} else if len(p.By) > 0 {
			assert.NotZero(t, used&(used-1), "%s is in several databases", p.Table)
		}
	}
	for _, d := range []segment.Declaration{poststore.Index(), reactions.Index()} {
		for _, one := range db.All() {
			documents := 0
			require.NoError(t, d.Open(one).Each(t.Context(), func(document *segment.Document, _ bool) error {
				name, err := d.PlaceOf(document.Head)
				assert.True(t, name == "" || db.For(name) == one, "%s of %q", d.Name, name)
				documents++
				return err
			}))
			assert.True(t, documents > 0 || d.Name != "posts", "database %d has posts", one.Partition()+1)
		}
	}
	return text.String()
}

func TestEveryPageEqualsTheModelInAClusterOnThreeDatabases(t *testing.T) {
	t.Parallel()
	option, db := onDatabases(t, 3)
	nodes := func(s *testServer) {
		stores{nats: outsideNATS(t, new(natsserver.Options)), databases: s.config.Databases, archive: t.TempDir()}.split(s)
	}
	t.Run("play", func(t *testing.T) { playAtRandom(t, 100, option, nodes) })
	checkPlaces(t, db)
}

func TestExportsExpiryAndErasureOnTwoDatabases(t *testing.T) {
	t.Parallel()
	option, db := onDatabases(t, 2)
	s := start(t, archiving, allowLoopback, option)
	checkExports(t, s)

	var passing []string
	for i := range 8 {
		passing = append(passing, by("gus", fmt.Sprint("passing", i), ""))
	}
	s.putSource("brief", "http", newUpstream(t, sends(passing...)).URL, `,"store":"2d"`)
	s.eventually(func() bool { return len(s.page("/v1/users/gus/posts?").Items) == 8 })
	s.call("DELETE /v1/sources/brief", "").is(204)
	checkPlaces(t, db)
	s.skew.Add(int64(3 * day))
	s.eventually(func() bool { return len(s.page("/v1/users/gus/posts?").Items) == 0 })

	secret := func(id string) string { return `{"id":"` + id + `","author":"eve","text":"Xyzzy"}` }
	quoting := func(prefix string) (body string) {
		for i := range 8 {
			body += secret(fmt.Sprint(prefix, i)) + "\n" + by("fay", fmt.Sprint("q", prefix, i), `,"quote_of":`+secret(fmt.Sprint(prefix, i)))
			s.follows(fmt.Sprint("fan", i), "eve")
			s.follows("eve", fmt.Sprint("fan", i))
		}
		return body
	}
	s.ingest(quoting("old"))
	s.archiveAll("fay")
	s.ingest(quoting("new"))
	require.Contains(t, archived(s), "Xyzzy")
	s.call("DELETE /v1/users/eve", "").is(204)
	assert.Len(t, s.page("/v1/users/fay/posts?").Items, 16)
	s.stop()
	rows := checkPlaces(t, db)
	assert.NotContains(t, rows, fmt.Sprintf("%x", "Xyzzy"))
	assert.NotContains(t, blocks(s), "Xyzzy")
	assert.Contains(t, blocks(s), "Text of qnew0.")
	assert.NotContains(t, termPages(s), "yzzy")
	assert.NotContains(t, rows, "ueve")
	assert.NotContains(t, archived(s), "Xyzzy")
	assert.NotContains(t, s.logs.String(), "level=ERROR")
}
