package main

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestKeysAreManagedFromTheCommandLine(t *testing.T) {
	t.Parallel()
	s := newShell(t)
	s.use(startServer(t, t.TempDir()))
	var made struct{ ID string }
	printed := s.ok("keys", "create", "acme", "--scope", "streams", "--stream", "acme", "--feed", "a,b",
		"--daily-bytes", "1MiB", "--read-only")
	require.NoError(t, json.Unmarshal([]byte(printed), &made))
	assert.Contains(t, printed, `"feeds":["a,b"],"read_only":true,"daily_bytes":1048576`)

	assert.Contains(t, s.ok("keys", "edit", made.ID, "--no-read-only", "--daily-limit", "9", "--daily-bytes", "0"),
		`"feeds":["a,b"],"daily_limit":9}`)
	assert.NotContains(t, s.ok("keys", "edit", made.ID, "--no-feeds"), "feeds")
	s.ok("keys", "disable", made.ID)
	assert.Contains(t, s.ok("keys", "list"), `"disabled":true`)
	assert.NotContains(t, s.ok("keys", "enable", made.ID), "disabled")
	s.ok("keys", "revoke", made.ID)
	assert.Empty(t, s.ok("keys", "list"))
}
