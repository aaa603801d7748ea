package main

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/client"
)

func TestRulesAtAndOverTheirLimitsImportAgain(t *testing.T) {
	t.Parallel()
	sh := newShell(t)
	server := startServer(t, t.TempDir())
	sh.use(server)
	sh.ok("streams", "create", "wildlife")
	_, err := server.ChangeRules(t.Context(), "wildlife", client.RuleChange{Add: []client.Rule{
		{ID: strings.Repeat("i", 512), Value: "otter" + strings.Repeat(" ", 64<<10-10) + "heron", Tag: strings.Repeat("\x01", 1024)},
		{ID: "deep", Value: strings.Repeat("(", 64) + "otter" + strings.Repeat(")", 64)},
		{ID: " padded ", Value: " mink ", Tag: " 007\n"},
	}})
	require.NoError(t, err)
	lowered := []byte(`{"feed":"wild","limits":{"rules":2,"terms":2,"matches_per_day":5}}`)
	_, err = client.Call[struct{}](t.Context(), server.Client, http.MethodPut, "/v1/streams/wildlife", lowered)
	require.NoError(t, err)
	exported := sh.ok("export", "rules")

	sh.use(startServer(t, t.TempDir()))
	for range 2 {
		imported := sh.run(exported, "import", "rules")
		require.Zero(t, imported.code, imported.stderr)
		assert.Equal(t, exported, sh.ok("export", "rules"))
	}
}
