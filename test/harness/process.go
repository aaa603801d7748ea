// Package harness builds and runs the real binary, for tests and benchmarks.
package harness

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	json "github.com/go-json-experiment/json/v1"

	"github.com/millrace/millrace/client"
)

// Build compiles the binary into dir, and returns its path.
func Build(ctx context.Context, dir string) (string, error) {
	binary := filepath.Join(dir, "millrace")
	// Without DWARF it links sooner. Stack traces and profiles need none.
	output, err := exec.CommandContext(ctx, "go", "build", "-ldflags=-w", "-o", binary,
		"github.com/millrace/millrace/cmd/millrace").CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("building: %w\n%s", err, output)
	}
	return binary, nil
}

// AdminKey is the admin key of every Process.
const AdminKey = "an-admin-key-for-loopback-only"

// Process is a running server.
type Process struct {
	client.Client
	cmd    *exec.Cmd
	logged chan struct{}
	// PeakMB is the most memory that it held, once it has been stopped or killed. It stays zero outside Linux.
	PeakMB int64
}

// Start runs a server on a free loopback port, and returns once it is ready. Its warnings and errors go to standard
// error.
func Start(ctx context.Context, binary, data string, flags ...string) (*Process, error) {
	cmd := exec.CommandContext(ctx, binary,
		append([]string{"serve", "--data", data, "--listen", "127.0.0.1:0", "--admin-key", AdminKey}, flags...)...)
	stderr, err := cmd.StderrPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, err
	}
	p := &Process{cmd: cmd, logged: make(chan struct{})}
	urls := make(chan string, 1)
	go func() {
		defer close(p.logged)
		for lines := bufio.NewScanner(stderr); lines.Scan(); {
			var entry struct{ Level, Msg, URL string }
			if json.Unmarshal(lines.Bytes(), &entry) != nil || entry.Level != "INFO" {
				_, _ = io.WriteString(os.Stderr, strings.TrimSpace(lines.Text())+"\n")
			} else if entry.Msg == "listening" {
				urls <- entry.URL
			}
		}
	}()
	select {
	case url := <-urls:
		p.Client = client.Client{URL: url, Key: AdminKey}
		return p, nil
	case <-p.logged:
		return nil, errors.Join(errors.New("the server ended before it was ready"), cmd.Wait())
	}
}

// Stop sends SIGTERM and waits. The error is nil if the server exited cleanly.
func (p *Process) Stop() error { return p.end(syscall.SIGTERM) }

// Kill sends SIGKILL and waits.
func (p *Process) Kill() { _ = p.end(syscall.SIGKILL) } // the error is the signal

func (p *Process) end(signal os.Signal) error {
	// The figure that Wait gives would count this process's own peak as well.
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.cmd.Process.Pid))
	if _, peak, found := strings.Cut(string(status), "VmHWM:"); found {
		kib, _ := strconv.ParseInt(strings.Fields(peak)[0], 10, 64)
		p.PeakMB = kib * 1024 / 1e6
	}
	err := p.cmd.Process.Signal(signal)
	<-p.logged
	return errors.Join(err, p.cmd.Wait())
}
