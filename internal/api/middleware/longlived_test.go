package middleware_test

import (
	"bytes"
	"context"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/api/middleware"
	"github.com/millrace/millrace/internal/api/route"
	"github.com/millrace/millrace/internal/auth"
	"github.com/millrace/millrace/internal/store/sqldb"
)

func TestAPanicEndsOnlyItsOwnReader(t *testing.T) {
	t.Parallel()
	db, err := sqldb.OpenSQLite(t.Context(), filepath.Join(t.TempDir(), "test.db"))
	require.NoError(t, err)
	t.Cleanup(func() { _ = db.Close() })
	keys, err := auth.Open(t.Context(), db, "secret", time.Now)
	require.NoError(t, err)
	var logs bytes.Buffer
	sessions := middleware.NewSessions(slog.New(slog.NewTextHandler(&logs, nil)), time.Now)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r, err := middleware.Authorize(keys, &route.Route{Scopes: route.Scopes(auth.Streams)}, r)
		assert.NoError(t, err)
		sessions.SendLongLived(w, r, func(_ context.Context, body middleware.ReplyBody) {
			_, _ = io.WriteString(body, "an event\n")
			_ = body.Flush()
			if r.URL.Path == "/bug" {
				panic("a bug")
			}
		})
	}))
	t.Cleanup(server.Close)
	read := func(path string) error {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, server.URL+path, nil)
		require.NoError(t, err)
		request.Header.Set("Authorization", "Bearer secret")
		response, err := server.Client().Do(request)
		require.NoError(t, err)
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		assert.Equal(t, "an event\n", string(body))
		return err
	}

	require.ErrorIs(t, read("/bug"), io.ErrUnexpectedEOF, "the client must not take the part for the whole")
	require.NoError(t, read("/"))
	sessions.Wait()
	assert.Contains(t, logs.String(), "panic: a bug")
	assert.Contains(t, logs.String(), "longlived_test.go", "with its stack")
}
