//go:build linux

package harness

import (
	"io"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestACutNetworkHoldsBytesAndClosuresUntilItIsMended(t *testing.T) {
	server, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	require.NoError(t, err)
	defer server.Close()
	network := NewNetwork()
	defer network.Close()
	address, err := network.Route(t.Context(), server.Addr().String())
	require.NoError(t, err)
	near, err := new(net.Dialer).DialContext(t.Context(), "tcp", address)
	require.NoError(t, err)
	far, err := server.Accept()
	require.NoError(t, err)
	defer far.Close()

	network.Cut()
	_, err = io.WriteString(near, "late")
	require.NoError(t, err)
	require.NoError(t, near.Close())
	require.NoError(t, far.SetReadDeadline(time.Now().Add(100*time.Millisecond)))
	_, err = far.Read(make([]byte, 1))
	require.ErrorIs(t, err, os.ErrDeadlineExceeded)

	network.Heal()
	require.NoError(t, far.SetReadDeadline(time.Time{}))
	got, err := io.ReadAll(far)
	require.NoError(t, err)
	require.Equal(t, "late", string(got))
}

func TestAClusterThatCannotStartLeavesOnlyItsLogs(t *testing.T) {
	if _, err := FindPostgres(); testing.Short() || err != nil && os.Getenv("MILLRACE_TEST_ALL") == "" {
		t.Skip("needs PostgreSQL")
	}
	logs := t.TempDir()
	scratch, err := os.MkdirTemp("", "millrace-test")
	require.NoError(t, err)
	defer os.RemoveAll(scratch)
	require.NoError(t, os.Chmod(scratch, 0o711))
	t.Setenv("TMPDIR", scratch)

	_, err = StartCluster(t.Context(), Spec{Millrace: "false", Databases: 1, Roles: []string{""}, Proxied: true, Logs: logs})
	require.ErrorContains(t, err, "node1 ended before it was ready")
	left, err := os.ReadDir(scratch)
	require.NoError(t, err)
	require.Empty(t, left)
	log, err := os.ReadFile(filepath.Join(logs, "postgres1.log"))
	require.NoError(t, err)
	require.Contains(t, string(log), "database system is shut down")
}
