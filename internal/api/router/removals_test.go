package router_test

import (
	"log/slog"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/api/middleware"
	"github.com/millrace/millrace/internal/api/route"
	"github.com/millrace/millrace/internal/api/router"
	"github.com/millrace/millrace/internal/auth"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/sqldb"
)

func TestARemovalSentAsPostPassesTheLimitsOnOpenRequests(t *testing.T) {
	db, err := sqldb.OpenSQLite(t.Context(), filepath.Join(t.TempDir(), "test.db"))
	require.NoError(t, err)
	t.Cleanup(func() { _ = db.Close() })
	admin := auth.NewSecret()
	keys, err := auth.Open(t.Context(), db, admin, time.Now)
	require.NoError(t, err)
	_, customer, err := keys.Create(t.Context(), "acme", []auth.Scope{auth.Streams}, []string{"acme"}, auth.Grants{})
	require.NoError(t, err)

	routes := router.New(router.Config{
		Logger: slog.Default(), Now: time.Now, Keys: keys, DiskSpace: func() (ample eventlog.DiskSpace) { return ample },
	})
	declare := func(pattern string) route.Route {
		op := route.Operation(pattern, pattern, "")
		op.Responses = map[string]*huma.Response{}
		return route.Route{Operation: op, Scopes: route.Scopes(auth.Streams)}
	}
	succeed := func(http.ResponseWriter, *http.Request) error { return nil }
	change := declare("POST /rules")
	change.BodyLimit = 100
	change.EffectOf = func(_ *http.Request, body []byte) route.Effect {
		if strings.Contains(string(body), "delete") {
			return route.Removes
		}
		return route.Adds
	}
	routes.HandleRaw(change, succeed)
	routes.HandleRaw(declare("POST /posts"), succeed)
	routes.HandleRaw(declare("GET /events"), func(w http.ResponseWriter, r *http.Request) error {
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
		return nil
	})
	server := httptest.NewUnstartedServer(routes)
	middleware.LimitConnections(server.Config, 100)
	server.Start()
	t.Cleanup(server.Close)
	send := func(key, method, path, body string) int {
		r, err := http.NewRequestWithContext(t.Context(), method, server.URL+path, strings.NewReader(body))
		require.NoError(t, err)
		r.Header.Set("Authorization", "Bearer "+key)
		response, err := server.Client().Do(r)
		require.NoError(t, err)
		t.Cleanup(func() { _ = response.Body.Close() })
		return response.StatusCode
	}
	onlyRemovalsPass := func(key string) {
		assert.Equal(t, 429, send(key, "POST", "/posts", `{"delete":1}`))
		assert.Equal(t, 429, send(key, "POST", "/rules", `{"add":1}`))
		assert.Equal(t, 200, send(key, "POST", "/rules", `{"delete":1}`))
	}

	for range 5000 {
		keys.Find(customer).Watch(func(*auth.Key) {})
	}
	onlyRemovalsPass(customer)

	for open := 0; open < 90; {
		// An earlier request may count for a moment after its reply.
		if send(admin, "GET", "/events", "") == 200 {
			open++
		}
	}
	onlyRemovalsPass(admin)
}
