package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestCompletion(t *testing.T) {
	t.Parallel()
	sh := newShell(t)
	for line, want := range map[string][]string{
		"millrace rest":                {"restore"},
		"millrace export ":             {"posts", "users", "follows", "reactions", "rules"},
		"millrace serve --tls":         {"--tls-cert", "--tls-key"},
		"millrace serve --log-format ": {"auto", "text", "json"},
		"millrace restore nightly":     {},
	} {
		sh.env = []string{"COMP_LINE=" + line}
		assert.ElementsMatch(t, want, strings.Fields(sh.ok()), line)
	}

	needsPrograms(t, "bash")
	bash := exec.CommandContext(t.Context(), "bash", "-c", "source <(millrace completion bash) && complete -p millrace")
	bash.Env = append(os.Environ(), "PATH="+filepath.Dir(binary))
	output, err := bash.CombinedOutput()
	require.NoError(t, err, string(output))
	assert.Contains(t, string(output), "-C 'millrace' millrace")
}
