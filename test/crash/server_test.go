//go:build linux

package crash_test

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/client"
	"github.com/millrace/millrace/test/harness"
)

// patience only turns a hang into a failure.
const patience = 2 * time.Minute

// What the server logs.
const (
	merging, mergeEnded = "merging segments", "a merge has ended"
	converting          = "converting stored posts to segments"
	converted           = "converted stored posts to segments"
	postIndex           = "segments"
	reactionIndex       = "reaction_segments"
)

type logEntry struct {
	Level, Msg, URL, Index string
	Merged                 bool
	line                   string
}

// server is one run of the binary.
type server struct {
	// Client is set once listening is closed.
	client.Client
	listening, ended chan struct{}
	cmd              *exec.Cmd

	mu  sync.Mutex
	log []logEntry
	// watch is called with each entry as it comes.
	watch func(logEntry)
}

func launch(t *testing.T, data string, watch func(logEntry), flags ...string) *server {
	// Old posts go to the archive as they come, and the log of a released folder is kept however old it is.
	args := []string{"serve", "--data", data, "--listen", "127.0.0.1:0", "--admin-key", harness.AdminKey,
		"--log-level", "debug", "--archive-after", "1ms", "--retention", "1000000h", "--disk-reserve", "0"}
	s := &server{listening: make(chan struct{}), ended: make(chan struct{}), watch: watch}
	s.cmd = exec.CommandContext(t.Context(), *binary, append(args, flags...)...)
	s.cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	stderr, err := s.cmd.StderrPipe()
	require.NoError(t, err)
	require.NoError(t, s.cmd.Start())
	go func() {
		defer close(s.ended)
		for lines := bufio.NewScanner(stderr); lines.Scan(); {
			s.note(lines.Text())
		}
		_ = s.cmd.Wait() // the error is the signal, or is in the log
	}()
	return s
}

func (s *server) note(line string) {
	entry := logEntry{line: line}
	if json.Unmarshal([]byte(line), &entry) != nil {
		entry.Level = "ERROR"
	}
	s.mu.Lock()
	s.log = append(s.log, entry)
	watch := s.watch
	s.mu.Unlock()
	if entry.Msg == "listening" {
		connections := &http.Client{Transport: new(http.Transport), Timeout: patience}
		s.Client = client.Client{URL: entry.URL, Key: harness.AdminKey, HTTP: connections}
		close(s.listening)
	}
	if watch != nil {
		watch(entry)
	}
}

func (s *server) setWatch(watch func(logEntry)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.watch = watch
}

// isReady waits until the server listens or has ended.
func (s *server) isReady() bool {
	select {
	case <-s.listening:
		return true
	case <-s.ended:
	case <-time.After(patience):
	}
	return false
}

func (s *server) kill() { _ = s.cmd.Process.Kill() } // it fails only once the process has ended

func (s *server) killAfter(delay time.Duration) { time.AfterFunc(delay, s.kill) }

// end kills the server, and waits. Its error is for one that had ended by itself.
func (s *server) end() error {
	s.kill()
	<-s.ended
	if s.cmd.ProcessState.Exited() {
		return fmt.Errorf("the server ended by itself:\n%s", s.complaints())
	}
	return nil
}

func (s *server) entries(keep func(logEntry) bool) []logEntry {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(s.log), func(e logEntry) bool { return !keep(e) })
}

func (s *server) hasLogged(text string) bool {
	return len(s.entries(func(e logEntry) bool { return strings.Contains(e.line, text) })) > 0
}

// isMerging reports whether a merge of an index has begun and not ended.
func (s *server) isMerging(index string) bool {
	count := func(message string) int {
		return len(s.entries(func(e logEntry) bool { return e.Index == index && e.Msg == message }))
	}
	return count(merging) > count(mergeEnded)
}

// complaints returns the errors in the log.
func (s *server) complaints() (lines string) {
	for _, e := range s.entries(func(e logEntry) bool { return e.Level == "ERROR" }) {
		lines += e.line + "\n"
	}
	return lines
}

// await polls until a condition holds.
func await(ctx context.Context, what string, holds func() (bool, error)) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for {
		if done, err := holds(); done || err != nil {
			return err
		}
		select {
		case <-time.After(10 * time.Millisecond):
		case <-ctx.Done():
			return fmt.Errorf("waiting for %s: %w", what, ctx.Err())
		}
	}
}
