package e2e_test

import (
	"bytes"
	"database/sql"
	"errors"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The segment package tries every kind of damage on every row. This is about what clients and the operator are told.
func TestADamagedSegmentIsNamedAndNeverServed(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.awaitFirstPurges()
	s.follows("ada", "bob")
	s.ingest(by("bob", "first", "") + by("bob", "gone", "") + by("cy", "reply", `,"reply_to":"first"`))
	s.home("ada")
	s.reactInBulk(reactionLine("ada", "like", "first"), reactionLine("cy", "like", "first"))
	require.Len(t, s.reactionsTo("first"), 2)
	s.call("DELETE /v1/posts/gone", "").is(204)
	s.unreact("cy", "like", "first")
	require.Len(t, s.reactionsTo("first"), 1)
	sound := map[string]string{}
	for _, path := range []string{
		"/v1/posts/first", "/v1/posts/first/thread", "/v1/posts?id=first&viewer=ada", "/v1/users/ada/timeline?wait=true",
		"/v1/users/bob/posts", "/v1/search?q=text", "/v1/posts/first/reactions", "/v1/users/ada/reactions",
		"/v1/users/bob/notifications", "/v1/export/posts", "/v1/export/reactions",
	} {
		sound[path] = withoutNewest(s.call("GET "+path, "").is(200).body)
	}
	s.stop()
	file := filepath.Join(s.config.DataDir, "millrace.db")
	whole, err := os.ReadFile(file)
	require.NoError(t, err)

	execute := func(statement string) func() {
		return func() {
			db, err := sql.Open("sqlite", file)
			require.NoError(t, err)
			_, err = db.ExecContext(t.Context(), statement)
			require.NoError(t, errors.Join(err, db.Close()))
		}
	}
	// zero wipes a table's first page in the file, which SQLite itself notices.
	zero := func(table string) func() {
		const pageBytes = 4096
		page := column[int](s, `SELECT rootpage FROM sqlite_schema WHERE name = '`+table+`'`)[0]
		return func() {
			wiped := bytes.Clone(whole)
			clear(wiped[(page-1)*pageBytes : page*pageBytes])
			require.NoError(t, os.WriteFile(file, wiped, 0o600))
		}
	}
	for _, prefix := range []string{"", "reaction_"} {
		named := regexp.MustCompile(`of segment \d+ of ` + prefix + `segments in database 1.*restore a backup`)
		// A segment's filter and directory are its last two pages.
		pages := prefix + `segment_pages`
		allButTheLastTwo := ` WHERE id < (SELECT directory - 1 FROM ` + prefix + `segments s WHERE s.id = segment)`
		for name, harm := range map[string]func(){
			"pages cut short": execute(`UPDATE ` + pages + ` SET data = substr(data, 1, length(data) - 1)` + allButTheLastTwo),
			"blocks lost":     execute(`DELETE FROM ` + prefix + `segment_blocks`),
			"blocks wiped":    zero(prefix + "segment_blocks"),
			"marks lost":      execute(`DELETE FROM ` + prefix + `segment_marks`),
			"manifest lost":   execute(`DELETE FROM ` + prefix + `segments`),
		} {
			about := prefix + name
			require.NoError(t, os.WriteFile(file, whole, 0o600))
			harm()
			logged := len(s.logs.String())
			if err := s.tryStart(); err != nil {
				assert.Regexp(t, named, err, about)
				continue
			}
			refused := 0
			for path, body := range sound {
				r := s.call("GET "+path, "")
				if r.status == http.StatusOK {
					assert.Equal(t, body, withoutNewest(r.body), "%s: %s", about, path)
					continue
				}
				refused++
				assert.Regexp(t, named, r.refused(500, "store_damaged").body, about)
			}
			assert.Positive(t, refused, about)
			assert.Regexp(t, named, s.logs.String()[logged:], about)
			assert.Regexp(t, `\nmillrace_store_damage_total [1-9]`, s.call("GET /metrics", "").body, about)
			_, err := io.ReadAll(s.open("GET /v1/backup", nil).Body)
			assert.ErrorIs(t, err, io.ErrUnexpectedEOF, "%s: a backup must not pass for a whole one", about)
			s.stop()
		}
	}
}

var newestCursor = regexp.MustCompile(`"newest":"\w+"`)

func withoutNewest(page string) string { return newestCursor.ReplaceAllString(page, "") }
