package main

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestBackupAndRestore(t *testing.T) {
	t.Parallel()
	sh := newShell(t)
	in := func(name string) string { return filepath.Join(sh.dir, name) }
	sh.use(startServer(t, t.TempDir()))
	sh.ok("streams", "create", "s", "--kind", "firehose")
	sh.run(threePosts, "ingest")
	assert.Regexp(t, `"file":"millrace-\d{4}-.*Z\.backup","bytes":\d+`, sh.ok("backup"))
	sh.write("notes", "mine")
	assert.Contains(t, sh.run("", "backup", "notes").stderr, "is not a backup")
	sh.write("b", sh.ok("backup", "-"))
	sh.ok("backup", "b")
	file, err := os.ReadFile(in("b"))
	require.NoError(t, err)
	info, err := os.Stat(in("b"))
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o600), info.Mode())

	breaking := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = w.Write(file[:len(file)/2])
		_ = http.NewResponseController(w).Flush()
		panic(http.ErrAbortHandler)
	}))
	defer breaking.Close()
	for _, args := range [][]string{{"backup", "b"}, {"export", "posts"}} {
		broken := sh.run("", append(args, "--url", breaking.URL)...)
		assert.Equal(t, 1, broken.code)
		assert.Contains(t, broken.stderr, "broke off")
	}
	parts, err := filepath.Glob(in("b.*"))
	require.NoError(t, err)
	assert.Empty(t, parts)

	assert.Contains(t, sh.ok("restore", "--check", "b"), `"cursor"`, "the backup before the broken one is still there")
	assert.Equal(t, outcome{"", "millrace: stdin: the backup is cut short\n", 1}, sh.run(string(file[:len(file)-9]), "restore", "-"))
	assert.NoDirExists(t, in(defaultData))
	sh.ok("restore", "b")
	assert.Contains(t, sh.run("", "restore", "b").stderr, "is not empty")
	want := sh.ok("export", "posts")
	sh.use(startServer(t, in(defaultData)))
	assert.Equal(t, want, sh.ok("export", "posts"))

	killed := sh.command("restore", "-", "--data", "half")
	stdin, err := killed.StdinPipe()
	require.NoError(t, err)
	require.NoError(t, killed.Start())
	_, err = stdin.Write(file[:len(file)-9])
	require.NoError(t, err)
	require.Eventually(t, func() bool {
		_, err := os.Stat(in("half/millrace.db"))
		return err == nil
	}, 2*time.Minute, 10*time.Millisecond)
	require.NoError(t, killed.Process.Kill())
	require.Error(t, killed.Wait())
	assert.Contains(t, sh.run("", "serve", "--data", "half", "--listen", "127.0.0.1:0").stderr, "did not finish")
}
