package main

import (
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/client"
	"github.com/millrace/millrace/test/harness"
)

// traced returns a program that runs the binary under strace, and the file that strace writes.
func traced(t *testing.T) (program, trace string) {
	_, err := exec.LookPath("strace")
	if err != nil && os.Getenv("MILLRACE_TEST_ALL") == "" {
		t.Skip("install strace, as .ci/run does")
	}
	require.NoError(t, err)
	program = filepath.Join(t.TempDir(), "traced")
	trace = program + ".trace"
	// With -D the server stays the test's own child. -z prints each call that succeeds, whole, once it has returned.
	script := fmt.Sprintf("#!/bin/sh\nexec strace -D -f -z -y -qq -s 12 -o %q -e signal=none "+
		"-e 'trace=openat,mkdirat,?renameat,renameat2,fsync,fdatasync,write' %q \"$@\"\n", trace, binary)
	require.NoError(t, os.WriteFile(program, []byte(script), 0o700))
	return program, trace
}

var (
	createCall = regexp.MustCompile(`(?:openat\(.*?"([^"]+)", [^,]*O_CREAT|mkdirat\(.*?"([^"]+)"|renameat2?\(.*"([^"]+)")`)
	syncCall   = regexp.MustCompile(`f(?:data)?sync\(\d+<([^>]+)>`)
	// A power cut may take these: they are caches, locks, or not yet in use.
	disposable = regexp.MustCompile(`(/index\.db|/lock|-shm|\.tmp)$`)
)

// replay follows a trace as a disk would that keeps a name only once its folder has been synced. It calls
// acknowledged at each 2xx with the names that a power cut would lose, and returns those at the end.
func replay(t *testing.T, trace string, acknowledged func(unsynced map[string]bool)) (unsynced map[string]bool) {
	text, err := os.ReadFile(trace)
	require.NoError(t, err)
	unsynced = map[string]bool{}
	created := map[string]bool{}
	for line := range strings.Lines(string(text)) {
		if found := createCall.FindStringSubmatch(line); found != nil {
			path := strings.Join(found[1:], "")
			if !created[path] && !disposable.MatchString(path) {
				created[path] = true
				unsynced[path] = true
			}
		} else if found := syncCall.FindStringSubmatch(line); found != nil {
			for path := range unsynced {
				if filepath.Dir(path) == found[1] {
					delete(unsynced, path)
				}
			}
		} else if strings.Contains(line, `"HTTP/1.1 20`) {
			acknowledged(unsynced)
		}
	}
	return unsynced
}

// checkFiles requires that everything in root is private, and has a name that would survive a power cut.
func checkFiles(t *testing.T, root string, unsynced map[string]bool) {
	require.NoError(t, filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		require.NoError(t, err)
		info, err := entry.Info()
		require.NoError(t, err)
		assert.Zero(t, info.Mode()&0o077, "%s has mode %v", path, info.Mode())
		assert.False(t, unsynced[path], "the name %s was never synced", path)
		return nil
	}))
}

func TestEveryNewNameIsSyncedBeforeItIsReliedOn(t *testing.T) {
	t.Parallel()
	program, trace := traced(t)
	root := filepath.Join(t.TempDir(), "not")
	data := filepath.Join(root, "yet")
	server, err := harness.Start(t.Context(), program, data, "--archive-after=1ms")
	require.NoError(t, err)
	t.Cleanup(server.Kill)
	send := func(method, path, body string) {
		_, err := client.Call[struct{}](t.Context(), server.Client, method, path, []byte(body))
		require.NoError(t, err)
	}
	send(http.MethodPut, "/v1/streams/s", `{"kind":"firehose"}`)
	const posts = 24
	for i := range posts {
		send(http.MethodPost, "/v1/posts", fmt.Sprintf(`{"id":"p%d","author":"ada","text":"x"%*s}`, i, 900<<10, ""))
	}
	require.Eventually(t, func() bool {
		files, _ := filepath.Glob(filepath.Join(data, "archive", "*.posts"))
		return len(files) > 0
	}, time.Minute, 20*time.Millisecond)
	sh := newShell(t)
	sh.use(server)
	backup := filepath.Join(sh.dir, "backup")
	sh.ok("backup", backup)
	require.NoError(t, server.Stop())

	logBlocks := filepath.Join(data, "log", "jetstream", "$G", "streams", "MILLRACE_LOG", "msgs")
	require.FileExists(t, filepath.Join(logBlocks, "3.blk"))
	acknowledgements := 0
	unsynced := replay(t, trace, func(unsynced map[string]bool) {
		acknowledgements++
		for path := range unsynced {
			holdsLog := filepath.Dir(path) == logBlocks || strings.HasPrefix(logBlocks, path)
			require.False(t, holdsLog || strings.Contains(path, "millrace.db"), "%s at reply %d", path, acknowledgements)
		}
	})
	require.Greater(t, acknowledgements, posts)
	checkFiles(t, root, unsynced)

	restored := filepath.Join(sh.dir, "restored")
	output, err := exec.CommandContext(t.Context(), program, "restore", backup, "--data", filepath.Join(restored, "here")).
		CombinedOutput()
	require.NoError(t, err, string(output))
	checkFiles(t, restored, replay(t, trace, nil))
}

func TestABackupThatIsRedirectedToAFileIsPrivate(t *testing.T) {
	t.Parallel()
	sh := newShell(t)
	sh.use(startServer(t, t.TempDir()))
	file, err := os.Create(filepath.Join(sh.dir, "backup"))
	require.NoError(t, err)
	defer file.Close()
	require.NoError(t, file.Chmod(0o644))
	backup := sh.command("backup", "-")
	backup.Stdout = file
	require.NoError(t, backup.Run())
	checkFiles(t, file.Name(), nil)
}
