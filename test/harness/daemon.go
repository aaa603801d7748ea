//go:build linux

package harness

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"time"
)

const readyWithin = time.Minute

// Daemon is a server that can be killed and started again at the same address. Its methods are for one goroutine at a
// time.
type Daemon struct {
	Name string
	// Log is the file that has the output of all its runs.
	Log string

	args  []string
	user  *syscall.Credential
	fatal syscall.Signal // ends it at once, with no orderly shutdown
	ready func(context.Context) error

	cmd   *exec.Cmd
	ended chan struct{}
}

// Start runs the server and waits until it is ready.
func (d *Daemon) Start(ctx context.Context) error {
	if err := d.launch(); err != nil {
		return err
	}
	return d.Await(ctx)
}

func (d *Daemon) launch() error {
	log, err := os.OpenFile(d.Log, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	cmd := exec.Command(d.args[0], d.args[1:]...) //nolint:noctx // it runs until Kill
	cmd.Stdout = log
	cmd.Stderr = log
	cmd.Dir = "/"
	// Its own process group keeps Ctrl-C from it, and Pdeathsig ends it when this process ends.
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: d.user, Setpgid: true, Pdeathsig: d.fatal}
	if err := cmd.Start(); err != nil {
		return fmt.Errorf("starting %s: %w", d.Name, err)
	}
	ended := make(chan struct{})
	d.cmd, d.ended = cmd, ended
	go func() {
		_ = cmd.Wait() // the error is the signal, or is in the log
		close(ended)
	}()
	return nil
}

// Await waits until the server is ready.
func (d *Daemon) Await(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, readyWithin)
	defer cancel()
	for {
		try, cancel := context.WithTimeout(ctx, 2*time.Second)
		err := d.ready(try)
		cancel()
		if err == nil {
			return nil
		}
		select {
		case <-time.After(50 * time.Millisecond):
		case <-d.ended:
			return fmt.Errorf("%s ended before it was ready:\n%s", d.Name, d.LogTail())
		case <-ctx.Done():
			return fmt.Errorf("%s is not ready: %w\n%s", d.Name, err, d.LogTail())
		}
	}
}

// LogTail returns the end of the log.
func (d *Daemon) LogTail() []byte {
	log, _ := os.ReadFile(d.Log) // it only adds to another error
	return bytes.TrimSpace(log[max(0, len(log)-2000):])
}

// Running reports whether the server has been started and has not ended. A paused one is running.
func (d *Daemon) Running() bool {
	select {
	case <-d.ended:
		return false
	default:
		return d.cmd != nil
	}
}

// Kill ends the server as a crash would, and waits.
func (d *Daemon) Kill() {
	if d.Running() {
		d.signal(d.fatal)
		d.Resume()
		<-d.ended
	}
}

// Pause freezes the server, with its connections open.
func (d *Daemon) Pause() { d.signal(syscall.SIGSTOP) }

// Resume undoes Pause.
func (d *Daemon) Resume() { d.signal(syscall.SIGCONT) }

func (d *Daemon) signal(s syscall.Signal) { _ = d.cmd.Process.Signal(s) } // it fails only once the process has ended

// CPU returns the processor time of the current run, with that of the server's children.
func (d *Daemon) CPU() (time.Duration, error) {
	const tick = 10 * time.Millisecond // USER_HZ is 100 on every Linux
	pid := strconv.Itoa(d.cmd.Process.Pid)
	processes, err := os.ReadDir("/proc")
	var total time.Duration
	for _, process := range processes {
		stat, _ := os.ReadFile("/proc/" + process.Name() + "/stat") // it has ended, or is no process
		// Counting from the state field, the parent is 2nd. The times of the process and its ended children are 12th to 15th.
		fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
		if len(fields) < 15 || process.Name() != pid && fields[1] != pid {
			continue
		}
		for _, field := range fields[11:15] {
			ticks, bad := strconv.Atoi(field)
			total += time.Duration(ticks) * tick
			err = errors.Join(err, bad)
		}
	}
	return total, err
}

func get(ctx context.Context, url string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s answers %d: %s", url, response.StatusCode, body)
	}
	return body, err
}

func answers(url string) func(context.Context) error {
	return func(ctx context.Context) error {
		_, err := get(ctx, url)
		return err
	}
}
