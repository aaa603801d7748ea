//go:build linux

package deploy_test

import (
	"bufio"
	"bytes"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/client"
	"github.com/millrace/millrace/post"
	"github.com/millrace/millrace/test/harness"
)

// ports is how many the script takes.
const ports = 13

func address(port int) string { return "127.0.0.1:" + strconv.Itoa(port) }

// allFree reports whether nothing listens on any of the script's ports.
func allFree(t *testing.T, first int) bool {
	for i := range ports {
		listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", address(first+i))
		if err != nil {
			return false
		}
		require.NoError(t, listener.Close())
	}
	return true
}

func freePorts(t *testing.T) int {
	for {
		if first := 10000 + rand.N(1900); allFree(t, first) {
			return first
		}
	}
}

func script(t *testing.T, port int) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), "./local-cluster")
	cmd.Env = append(os.Environ(), fmt.Sprint("PORT=", port))
	// A terminal sends Ctrl-C to the whole group.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGINT}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGINT) }
	return cmd
}

func TestTheLocalClusterServesAndCtrlCEndsItAll(t *testing.T) {
	if _, err := harness.FindPostgres(); testing.Short() || err != nil && os.Getenv("MILLRACE_TEST_ALL") == "" {
		t.Skip("needs PostgreSQL")
	}
	scratch, err := os.MkdirTemp("", "millrace test")
	require.NoError(t, err)
	t.Cleanup(func() { os.RemoveAll(scratch) })
	require.NoError(t, os.Chmod(scratch, 0o711))
	port := freePorts(t)
	cmd := script(t, port)
	var complaints bytes.Buffer
	cmd.Env = append(cmd.Env, "TMPDIR="+scratch)
	cmd.Stderr = &complaints
	output, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() }) // for a test that fails first

	var key string
	for lines := bufio.NewScanner(output); lines.Scan() && !strings.HasPrefix(lines.Text(), "Ctrl-C"); {
		_, key, _ = strings.Cut(lines.Text(), "MILLRACE_KEY=")
	}
	if key == "" {
		require.FailNow(t, "the script gave no key", "%v: %s", cmd.Wait(), &complaints)
	}
	node := func(i int) client.Client { return client.Client{URL: address(port + i), Key: key} }
	require.NoError(t, node(0).Follow(t.Context(), "ada", client.Follow{User: "bob"}))
	_, err = node(1).CreatePost(t.Context(), post.Post{ID: "p1", Author: post.Author{ID: "bob"}, Text: "Hello"})
	require.NoError(t, err)
	home, err := node(2).Home(t.Context(), "ada", client.PageOptions{})
	require.NoError(t, err)
	require.Len(t, home.Items, 1)

	require.NoError(t, cmd.Cancel())
	require.NoError(t, cmd.Wait(), &complaints)
	require.True(t, allFree(t, port))
	left, err := os.ReadDir(scratch)
	require.NoError(t, err)
	require.Empty(t, left)
}

func TestTheLocalClusterNamesAPortThatIsInUse(t *testing.T) {
	port := freePorts(t)
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", address(port+4))
	require.NoError(t, err)
	defer listener.Close()
	output, err := script(t, port).CombinedOutput()
	require.Error(t, err)
	require.Contains(t, string(output), fmt.Sprintf("Port %d is in use", port+4))
}
