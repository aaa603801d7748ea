package main

import (
	"bufio"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/client"
)

// typed returns a command that runs lines as a user's shell would, with millrace on the path.
func (s *shell) typed(lines string) *exec.Cmd {
	cmd := exec.CommandContext(s.t.Context(), "bash", "-euo", "pipefail", "-c", lines)
	cmd.Dir, cmd.WaitDelay = s.dir, time.Minute
	cmd.Env = append([]string{"PATH=" + filepath.Dir(binary) + string(os.PathListSeparator) + os.Getenv("PATH"), "HOME=" + s.dir}, s.env...)
	return cmd
}

// terminal is a "millrace serve" that was typed, and all that it prints. Its client has a key only for a demo.
type terminal struct {
	client.Client
	// stop sends SIGTERM, and returns all that was printed. The error is nil after a clean exit.
	stop func() (string, error)
}

var (
	listeningLine = regexp.MustCompile(`"msg":"listening","url":"([^"]+)"()`)
	demoLink      = regexp.MustCompile(`(http://\S+)/console/#key=(\S+)`)
)

// serve runs a command line on a free port, and returns once it has said where it is.
func (s *shell) serve(line string) terminal {
	ready := listeningLine
	if strings.Contains(line, "--demo") {
		ready = demoLink
	}
	cmd := s.typed("exec " + line + " --listen 127.0.0.1:0")
	cmd.Cancel = nil // stop ends it, so that a demo removes its folder
	cmd.WaitDelay = 0
	output, err := cmd.StdoutPipe()
	require.NoError(s.t, err)
	cmd.Stderr = cmd.Stdout
	require.NoError(s.t, cmd.Start())

	var printed strings.Builder
	found := make(chan []string, 1)
	go func() {
		defer close(found)
		for lines, seen := bufio.NewScanner(output), false; lines.Scan(); {
			printed.WriteString(lines.Text() + "\n")
			if match := ready.FindStringSubmatch(lines.Text()); match != nil && !seen {
				seen = true
				found <- match
			}
		}
	}()
	stop := sync.OnceValues(func() (string, error) {
		_ = cmd.Process.Signal(syscall.SIGTERM) // it may have ended
		<-found
		return printed.String(), cmd.Wait()
	})
	s.t.Cleanup(func() { _, _ = stop() })
	match := <-found
	if match == nil {
		s.t.Fatalf("%s ended before it was ready:\n%s", line, printed.String())
	}
	return terminal{client.Client{URL: match[1], Key: match[2]}, stop}
}

func needsPrograms(t *testing.T, programs ...string) {
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil && os.Getenv("MILLRACE_TEST_ALL") == "" {
			t.Skip("needs " + program)
		}
	}
}
