//go:build linux

package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/millrace/millrace/client"
)

// fixedBytes is the environment variable that makes this program a plain net/http server, on the listener that it
// inherits.
const fixedBytes = "MILLRACE_BENCH_FIXED_BYTES"

func serveFixedBytes(size int) error {
	listener, err := net.FileListener(os.NewFile(3, "listener"))
	if err != nil {
		return err
	}
	body := bytes.Repeat([]byte("x"), size)
	length := strconv.Itoa(size)
	return http.Serve(listener, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("Content-Length", length)
		_, _ = w.Write(body) // the client has gone
	}))
}

// againstFixedBytes asks a server for the paths at random, and a plain one for as many bytes, in turns. It returns
// the median rate of each.
func (b *bench) againstFixedBytes(
	ctx context.Context, c client.Client, paths []string,
) (ours, plain float64, size int, err error) {
	if _, size, err = hammer(ctx, c, atRandom(paths, time.Second)); err != nil {
		return 0, 0, 0, err
	}
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return 0, 0, 0, err
	}
	defer listener.Close()
	socket, err := listener.File()
	if err != nil {
		return 0, 0, 0, err
	}
	defer socket.Close()
	server := exec.CommandContext(ctx, "/proc/self/exe")
	server.Env = []string{fixedBytes + "=" + strconv.Itoa(size)}
	server.ExtraFiles = []*os.File{socket}
	server.Stderr = os.Stderr
	if err := server.Start(); err != nil {
		return 0, 0, 0, err
	}
	defer kill(server)

	var rates [2][]float64
	for range b.Rounds {
		for i, c := range []client.Client{c, {URL: listener.Addr().String(), Key: c.Key}} {
			rate, _, err := hammer(ctx, c, atRandom(paths, 2*time.Second))
			if err != nil {
				return 0, 0, 0, err
			}
			rates[i] = append(rates[i], rate)
		}
	}
	return median(rates[0]), median(rates[1]), size, nil
}

// kill ends a child process, and waits for it.
func kill(cmd *exec.Cmd) {
	_ = cmd.Process.Kill() // it fails only once the process has ended
	_ = cmd.Wait()         // the error is the signal
}

// atRandom gives paths for a time, and then nothing.
func atRandom(paths []string, length time.Duration) func() string {
	started := time.Now()
	return func() string {
		if time.Since(started) >= length {
			return ""
		}
		return paths[rand.IntN(len(paths))]
	}
}

// hammer requests paths until next gives an empty one, and returns replies a second and their mean size. It
// speaks bare HTTP, as a heavier client would take most of both cores and flatter the ratio.
func hammer(ctx context.Context, c client.Client, next func() string) (rate float64, size int, err error) {
	return hammerWith(ctx, c, http.MethodGet, next)
}

func hammerWith(ctx context.Context, c client.Client, method string, next func() string) (rate float64, size int, err error) {
	const connections = 32
	var replies, total atomic.Int64
	var group errgroup.Group
	started := time.Now()
	for range connections {
		group.Go(func() error {
			conn, err := new(net.Dialer).DialContext(ctx, "tcp", strings.TrimPrefix(c.URL, "http://"))
			if err != nil {
				return err
			}
			defer conn.Close()
			in := bufio.NewReaderSize(conn, 64<<10)
			rest := " HTTP/1.1\r\nHost: bench\r\nAuthorization: Bearer " + c.Key + "\r\n\r\n"
			var request []byte
			for path := next(); path != ""; path = next() {
				request = append(append(request[:0], method...), ' ')
				request = append(request, path...)
				request = append(request, rest...)
				if _, err := conn.Write(request); err != nil {
					return err
				}
				size, err := skipReply(in)
				if err != nil {
					return err
				}
				replies.Add(1)
				total.Add(int64(size))
			}
			return nil
		})
	}
	err = group.Wait()
	return float64(replies.Load()) / time.Since(started).Seconds(), int(total.Load() / max(1, replies.Load())), err
}

func skipReply(in *bufio.Reader) (size int, err error) {
	line, err := in.ReadSlice('\n')
	isEmpty := bytes.HasPrefix(line, []byte("HTTP/1.1 204"))
	if !isEmpty && !bytes.HasPrefix(line, []byte("HTTP/1.1 200")) {
		return 0, errors.Join(fmt.Errorf("the reply was %q", line), err)
	}
	for err == nil && len(line) > len("\r\n") {
		if value, found := bytes.CutPrefix(line, []byte("Content-Length: ")); found {
			size, _ = strconv.Atoi(string(bytes.TrimSpace(value)))
		}
		line, err = in.ReadSlice('\n')
	}
	if err != nil || size == 0 && !isEmpty {
		return 0, errors.Join(io.ErrUnexpectedEOF, err)
	}
	return in.Discard(size)
}
