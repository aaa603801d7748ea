package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The README's curl commands are run as they stand, but for the port, and must print what it shows.
func TestTheREADMELeadsToAMatchedPost(t *testing.T) {
	if _, err := exec.LookPath("curl"); err != nil && os.Getenv("MILLRACE_TEST_ALL") == "" {
		t.Skip("needs curl")
	}
	readme, err := os.ReadFile("../../README.md")
	require.NoError(t, err)
	blocks := regexp.MustCompile("(?s)```\\w+\n(.*?)```").FindAllStringSubmatch(string(readme), 3)
	require.Len(t, blocks, 3)
	require.Contains(t, blocks[0][1], "go run ./cmd/millrace serve")

	dir := t.TempDir()
	server := startServer(t, filepath.Join(dir, defaultData), "--admin-key=")
	cmd := exec.CommandContext(t.Context(), "sh", "-ec", strings.ReplaceAll(blocks[1][1], "http://127.0.0.1:8750", server.URL))
	cmd.Dir = dir
	output, err := cmd.Output()
	require.NoError(t, err)
	for line := range strings.Lines(blocks[2][1]) {
		assert.Regexp(t, strings.ReplaceAll(regexp.QuoteMeta(strings.TrimSpace(line)), "…", ".*"), string(output))
	}
}
