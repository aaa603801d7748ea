package middleware

import (
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/auth"
	"github.com/millrace/millrace/internal/store/sqldb"
)

func twoCustomers(t *testing.T) (greedy, other *auth.Key) {
	db, err := sqldb.OpenSQLite(t.Context(), filepath.Join(t.TempDir(), "test.db"))
	require.NoError(t, err)
	t.Cleanup(func() { _ = db.Close() })
	keys, err := auth.Open(t.Context(), db, auth.NewSecret(), time.Now)
	require.NoError(t, err)
	create := func(stream string) *auth.Key {
		_, secret, err := keys.Create(t.Context(), stream, []auth.Scope{auth.Streams}, []string{stream}, auth.Grants{})
		require.NoError(t, err)
		return keys.Find(secret)
	}
	return create("greedy"), create("other")
}

func TestACustomerCannotTakeEveryConnection(t *testing.T) {
	t.Parallel()
	greedy, other := twoCustomers(t)
	var customers Customers
	admit := func(key *auth.Key, method string) (func(), error) {
		return customers.Admit(httptest.NewRequestWithContext(withKey(t.Context(), key), method, "/", nil))
	}
	var release func()
	for range maxCustomerRequests {
		var err error
		release, err = admit(greedy, http.MethodGet)
		require.NoError(t, err)
	}
	_, err := admit(greedy, http.MethodGet)
	require.ErrorContains(t, err, "which is its limit")
	_, err = admit(greedy, http.MethodDelete)
	require.NoError(t, err)
	_, err = admit(other, http.MethodGet)
	require.NoError(t, err)
	release()
	_, err = admit(greedy, http.MethodGet)
	require.NoError(t, err)

	for range maxCustomerRequests {
		other.Watch(func(*auth.Key) {})
	}
	_, err = admit(other, http.MethodGet)
	assert.Error(t, err, "readers count after their handlers have returned")
}

type endless struct{}

func (endless) Read(p []byte) (int, error) { return len(p), nil }

func TestACustomerCannotTakeAllTheMemoryForBodies(t *testing.T) {
	t.Parallel()
	greedy, other := twoCustomers(t)
	bodies := NewBodies(time.Now)
	send := func(key *auth.Key, size int64) (*MeteredBody, error) {
		r := httptest.NewRequestWithContext(withKey(t.Context(), key), http.MethodPost, "/", io.LimitReader(endless{}, size))
		body := bodies.Meter(httptest.NewRecorder(), r, size, time.Minute)
		_, err := io.Copy(io.Discard, body)
		return body, err
	}
	held, err := send(greedy, maxCustomerBodyBytes)
	require.NoError(t, err)
	refused, err := send(greedy, 1<<20)
	require.ErrorContains(t, err, "Too many large requests")
	refused.Release()
	_, err = send(other, 1<<20)
	require.NoError(t, err)
	held.Release()
	_, err = send(greedy, maxCustomerBodyBytes)
	assert.NoError(t, err)
}
