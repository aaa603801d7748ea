package e2e_test

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestADiskThatSomethingElseFills(t *testing.T) {
	t.Parallel()
	const size = 32 << 20
	disk := t.TempDir()
	if err := syscall.Mount("tmpfs", disk, "tmpfs", 0, "size=32m"); err != nil {
		t.Skipf("cannot mount a small disk: %v", err)
	}
	t.Cleanup(func() { assert.NoError(t, syscall.Unmount(disk, syscall.MNT_DETACH)) })
	s := start(t, func(s *testServer) {
		s.config.DataDir = filepath.Join(disk, "data")
		s.config.DiskReserve = 4 << 20
	})
	s.firehose("s")
	s.post("before", "x")
	s.restart()

	filler := filepath.Join(disk, "filler")
	require.ErrorIs(t, os.WriteFile(filler, make([]byte, size), 0o600), syscall.ENOSPC)
	// The guard may also look while the disk is filling, and then still takes deletes.
	s.eventually(func() bool { return strings.Contains(s.call("GET /metrics", "").body, "\nmillrace_disk_state 2\n") })
	s.call("GET /readyz", "").is(503)
	for request, body := range map[string]string{
		"POST /v1/posts": line("refused", "x"), "DELETE /v1/posts/before": "", "PUT /v1/streams/t": "",
		"PUT /v1/users/ada/following/users/bob": "",
		"POST /v1/keys":                         `{"scopes":["ingest"]}`, "POST /v1/feeds/f/secret": "",
		"PUT /v1/spotlight/settings": `{"slots":3}`,
		"PUT /v1/relay/settings":     `{"developer_terms":"` + strings.Repeat("x", 9000) + `"}`,
	} {
		assert.NotEmpty(t, s.call(request, body).refused(503, "disk_full").header.Get("Retry-After"), request)
	}
	s.call("GET /v1/posts/before", "").is(200)
	assert.Equal(t, []string{"before"}, s.all("s"))
	assert.Equal(t, []string{"before"}, restored(t, s.backup()).all("s"))

	require.NoError(t, os.Remove(filler))
	s.eventually(func() bool { return s.call("GET /readyz", "").status == http.StatusOK })
	s.post("after", "x")
	s.newKey(`{"scopes":["ingest"]}`)
	s.restart()
	assert.Equal(t, []string{"before", "after"}, s.all("s"))
}
