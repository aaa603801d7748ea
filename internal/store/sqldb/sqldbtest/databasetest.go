// Package sqldbtest gives tests empty PostgreSQL databases.
package sqldbtest

import (
	"context"
	"crypto/rand"
	"net/url"
	"os"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"
)

// URLs returns those of count empty databases, which end with the test.
// Each is a schema in the database that MILLRACE_TEST_POSTGRES names.
func URLs(t testing.TB, count int) (urls []string) {
	t.Helper()
	base := os.Getenv("MILLRACE_TEST_POSTGRES")
	if base == "" && os.Getenv("MILLRACE_TEST_ALL") == "" {
		t.Skip("set MILLRACE_TEST_POSTGRES to a database's URL, as .ci/run does")
	}
	require.NotEmpty(t, base, "MILLRACE_TEST_POSTGRES")
	for range count {
		schema := "test_" + strings.ToLower(rand.Text())
		Exec(t, base, "CREATE SCHEMA "+schema)
		t.Cleanup(func() { Exec(t, base, "DROP SCHEMA "+schema+" CASCADE") })
		urls = append(urls, With(t, base, "search_path", schema))
	}
	return urls
}

// With returns a URL with a parameter set.
func With(t testing.TB, address, name, value string) string {
	t.Helper()
	u, err := url.Parse(address)
	require.NoError(t, err)
	query := u.Query()
	query.Set(name, value)
	u.RawQuery = query.Encode()
	return u.String()
}

// Exec runs a statement on a connection of its own.
func Exec(t testing.TB, url, statement string) {
	t.Helper()
	ctx := context.Background() // the test's has ended by the time of its cleanups
	conn, err := pgx.Connect(ctx, url)
	require.NoError(t, err)
	defer conn.Close(ctx)
	_, err = conn.Exec(ctx, statement)
	require.NoError(t, err)
}
