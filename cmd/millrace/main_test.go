package main

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"fmt"
	"log"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/test/harness"
)

var binary string

func TestMain(m *testing.M) {
	harness.KeepTempFilesInMemory()
	dir, err := os.MkdirTemp("", "millrace-test")
	if err == nil {
		defer os.RemoveAll(dir)
		binary, err = harness.Build(context.Background(), dir)
	}
	if err != nil {
		log.Panic(err)
	}
	http.DefaultClient.Transport = new(harness.Connections)
	harness.RunTestsAtOnce(4)
	m.Run()
}

// shell runs the binary in a folder of its own.
type shell struct {
	t   *testing.T
	dir string
	env []string
}

func newShell(t *testing.T) *shell { return &shell{t: t, dir: t.TempDir()} }

func (s *shell) use(server *harness.Process) {
	s.env = []string{"MILLRACE_URL=" + server.URL, "MILLRACE_KEY=" + server.Key}
}

func (s *shell) write(name, content string) {
	require.NoError(s.t, os.WriteFile(filepath.Join(s.dir, name), []byte(content), 0o600))
}

func (s *shell) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(s.t.Context(), binary, args...)
	cmd.Dir = s.dir
	cmd.Env = append([]string{}, s.env...)
	return cmd
}

type outcome struct {
	stdout, stderr string
	code           int
}

func (s *shell) run(stdin string, args ...string) outcome {
	var stdout, stderr bytes.Buffer
	cmd := s.command(args...)
	cmd.Stdin = strings.NewReader(stdin)
	cmd.Stdout = &stdout
	cmd.Stderr = &stderr
	_ = cmd.Run() // the exit code says how it went
	return outcome{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

func (s *shell) ok(args ...string) string {
	s.t.Helper()
	o := s.run("", args...)
	require.Zero(s.t, o.code, o.stderr)
	return o.stdout
}

func startServer(t *testing.T, data string, flags ...string) *harness.Process {
	server, err := harness.Start(context.Background(), binary, data, flags...)
	require.NoError(t, err)
	t.Cleanup(server.Kill)
	return server
}

const threePosts = `{"id":"p1","author":"ada","text":"An otter #wild"}
{"id":"p2","author":
{"author":"bob","text":"otter and heron"}
{"id":"p4","author":"cy","text":"nothing"}
`

func TestMatch(t *testing.T) {
	t.Parallel()
	s := newShell(t)
	s.write("rules.jsonl", `{"id":"r1","value":"otter","tag":"t"}`+"\n"+`{"id":"r2","value":"heron"}`)
	s.write("rules.json", `{"rules":[{"value":"otter"},{"value":"heron"}]}`)
	s.write("rules.txt", "\ufeffotter\r\n\r\nheron\r\n")
	var zipped bytes.Buffer
	zipper := gzip.NewWriter(&zipped)
	_, _ = zipper.Write([]byte(threePosts))
	require.NoError(t, zipper.Close())
	s.write("posts.gz", zipped.String())

	assert.Equal(t, outcome{
		`{"post":{"id":"p1","author":{"id":"ada"},"text":"An otter #wild","hashtags":["wild"]},"matching_rules":[{"id":"r1","tag":"t"}]}` + "\n" +
			`{"post":{"id":"3","author":{"id":"bob"},"text":"otter and heron"},"matching_rules":[{"id":"r1","tag":"t"},{"id":"r2"}]}` + "\n",
		"stdin: line 2: invalid JSON: it ends too soon\n", 0,
	}, s.run(threePosts, "match", "--rules", "rules.jsonl"))
	assert.Equal(t, `{"id":"p1","rules":["1"]}`+"\n"+`{"id":"3","rules":["1","3"]}`+"\n",
		s.ok("match", "--ids", "--rules", "rules.txt", "posts.gz"))
	assert.Contains(t, s.ok("match", "--ids", "--rules", "rules.json", "posts.gz"), `["1","1.2"]`)
	assert.Equal(t, 1, s.run(threePosts, "match", "--strict", "--rules", "rules.txt").code)
	assert.Equal(t, 1, s.run("id,text\n", "match", "--rules", "rules.txt").code)
	assert.Equal(t, 1, s.run("", "match", "--rules", "rules.txt", "missing.jsonl").code)

	s.write("bad.txt", "otter\n\notter AND heron\n")
	refused := s.run(threePosts, "match", "--rules", "bad.txt")
	assert.Equal(t, 2, refused.code)
	assert.Empty(t, refused.stdout)
	assert.Contains(t, refused.stderr, "bad.txt: line 3: position 7: AND is not an operator")
	s.write("twice.jsonl", `{"id":"a","value":"x"}`+"\n"+`{"id":"a","value":"y"}`)
	assert.Contains(t, s.run("", "match", "--rules", "twice.jsonl").stderr, "already names another rule, on line 1")
}

func TestMatchKeepsTheInputsOrder(t *testing.T) {
	t.Parallel()
	s := newShell(t)
	s.write("rules.txt", "otter")
	var posts, want strings.Builder
	for i := range 30_000 {
		fmt.Fprintf(&posts, `{"id":"p%d","author":"a","text":"otter"}`+"\n", i)
		fmt.Fprintf(&want, `{"id":"p%d","rules":["1"]}`+"\n", i)
	}
	assert.Equal(t, outcome{stdout: want.String()}, s.run(posts.String(), "match", "--ids", "--rules", "rules.txt"))
}

func TestCommandsThatCallAServer(t *testing.T) {
	t.Parallel()
	s := newShell(t)
	server := startServer(t, t.TempDir())
	s.use(server)
	assert.Contains(t, s.ok("streams", "create", "s", "--deletes", "all"), `"deletes":"all"`)
	assert.Equal(t, s.ok("streams", "show", "s"), s.ok("streams"))
	assert.JSONEq(t, `{"id":"r1","value":"otter","tag":"t"}`, s.ok("rules", "add", "s", "otter", "--id", "r1", "--tag", "t"))
	s.write("rules.txt", "heron\nweir\n")
	assert.JSONEq(t, `{"added":2}`, s.ok("rules", "add", "s", "--file", "rules.txt"))
	assert.Equal(t, 2, s.run("", "rules", "add", "s", "fine", "(bad").code)
	assert.Equal(t, 3, strings.Count(s.ok("rules", "list", "s"), "\n"))

	assert.Equal(t, outcome{`{"accepted":3,"repeats":0,"rejected":1}` + "\n",
		"stdin: line 3: invalid JSON: it ends too soon\n", 0}, s.run("\n"+threePosts, "ingest"))
	assert.Contains(t, s.run("[\n {\n  \"id\": \"p5\", \"author\": \"a\",\n  \"text\": \"weir\"\n }\n]", "ingest").stdout, `"accepted":1`)
	assert.Equal(t, 3, strings.Count(s.ok("tail", "s", "--cursor", "start", "--no-follow"), `"type":"post"`))
	assert.JSONEq(t, `{"deleted":1}`, s.ok("rules", "delete", "s", "r1", "unknown"))
	assert.Contains(t, s.ok("stats"), `"rules":2`)

	var key struct{ ID, Key string }
	require.NoError(t, json.Unmarshal([]byte(s.ok("keys", "create", "reader", "--scope", "streams", "--stream", "s")), &key))
	assert.Contains(t, s.ok("keys"), key.ID)
	assert.Contains(t, s.run(threePosts, "ingest", "--key", key.Key).stderr, "scope_missing")
	s.ok("keys", "revoke", key.ID)
	assert.Contains(t, s.run("", "tail", "s", "--key", key.Key).stderr, "key_invalid")
	s.ok("streams", "delete", "s")

	require.NoError(t, server.Stop(), "SIGTERM is a clean exit")
	assert.Contains(t, s.run("", "streams").stderr, "check that the server is running")
	assert.Contains(t, s.ok("rules", "explain", "otter -zoo", "an otter"), "yes    NOT\nno       keyword zoo")
	assert.Contains(t, s.ok("version"), "millrace ")
}

func TestTailResumesAfterACrash(t *testing.T) {
	t.Parallel()
	s := newShell(t)
	data := t.TempDir()
	address, err := harness.FreeAddress(t.Context())
	require.NoError(t, err)
	server := startServer(t, data, "--listen", address)
	s.use(server)
	s.ok("streams", "create", "s", "--kind", "firehose")
	tail := s.command("tail", "s", "--cursor", "start")
	stdout, err := tail.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, tail.Start())
	lines := bufio.NewScanner(stdout)
	for _, id := range []string{"before", "after"} {
		require.Zero(t, s.run(`{"id":"`+id+`","author":"a","text":"x"}`, "ingest").code)
		require.True(t, lines.Scan())
		assert.Contains(t, lines.Text(), `"id":"`+id+`"`)
		server.Kill()
		server = startServer(t, data, "--listen", address)
	}
	require.NoError(t, tail.Process.Signal(os.Interrupt))
	assert.False(t, lines.Scan(), "nothing is repeated")
	assert.NoError(t, tail.Wait())
}
