package e2e_test

import (
	"database/sql"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAFloodOfDeletesIsBoundedAndHoldsUpNoModerator(t *testing.T) {
	t.Parallel()
	s := start(t, func(s *testServer) {
		s.config.MaxLag = 500
		s.config.Patience = 50 * time.Millisecond
	})
	// The store stalls while someone else holds SQLite's write lock.
	file := filepath.Join(s.config.DataDir, "millrace.db")
	db, err := sql.Open("sqlite", file+"?_txlock=immediate&_pragma=busy_timeout(10000)")
	require.NoError(t, err)
	defer db.Close()
	lock, err := db.BeginTx(t.Context(), nil)
	require.NoError(t, err)
	defer lock.Rollback() //nolint:errcheck // it has nothing to undo

	deletes := func(round int) string {
		var body strings.Builder
		for i := range 400 {
			fmt.Fprintf(&body, `{"delete":{"status":{"id_str":"%d"}}}`+"\n", 1000*round+i+1)
		}
		return body.String()
	}
	round := 0
	for ; s.call("POST /v1/ingest", deletes(round)).status == http.StatusOK; round++ {
		require.Less(t, round, 10, "deletes that cannot be stored pile up without end")
	}
	assert.GreaterOrEqual(t, round, 3, "they go on past the lag at which posts are refused")
	s.call("POST /v1/ingest", deletes(round)).refused(429, "overloaded")
	s.call("DELETE /v1/posts/abuse", "").is(204)
}
