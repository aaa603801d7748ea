//go:build linux

package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"net"
	"os/exec"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"
)

// pushAndTrim is LPUSH of a 19-digit id and LTRIM to 800, in RESP. It takes a list's name's length, the name and a
// number.
const pushAndTrim = "*3\r\n$5\r\nLPUSH\r\n$%d\r\n%s\r\n$19\r\n1%018d\r\n" +
	"*4\r\n$5\r\nLTRIM\r\n$%[1]d\r\n%[2]s\r\n$1\r\n0\r\n$3\r\n799\r\n"

// redis returns the deliveries a second of Redis at its fastest: no persistence, and one unbroken pipeline of LPUSH and
// LTRIM on loopback. The commands are encoded before the clock starts, so that the client costs it next to nothing.
func (b *bench) redis(ctx context.Context, g *followGraph) (float64, error) {
	free, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return 0, err
	}
	address := free.Addr().(*net.TCPAddr)
	server := exec.CommandContext(ctx, "redis-server", "--bind", "127.0.0.1", "--port", strconv.Itoa(address.Port),
		"--save", "", "--appendonly", "no", "--dir", b.dir)
	if err := errors.Join(free.Close(), server.Start()); err != nil {
		return 0, err
	}
	defer kill(server)
	var conn net.Conn
	for tries := 0; conn == nil; tries++ {
		time.Sleep(100 * time.Millisecond)
		if conn, err = new(net.Dialer).DialContext(ctx, "tcp", address.String()); err != nil && tries == 50 {
			return 0, err
		}
	}
	defer conn.Close()

	best := 0.0
	for round := range uint64(3) {
		authors, deliveries := g.authors(round, 100_000)
		var commands []byte
		for i, author := range authors {
			for _, follower := range g.followers[author] {
				commands = fmt.Appendf(commands, pushAndTrim, len(follower), follower, i)
			}
		}
		started := time.Now()
		var sender errgroup.Group
		sender.Go(func() error {
			_, err := conn.Write(commands)
			return err
		})
		replies := bufio.NewReaderSize(conn, 1<<20)
		for range 2 * deliveries {
			if reply, err := replies.ReadSlice('\n'); err != nil || reply[0] == '-' {
				return 0, errors.Join(fmt.Errorf("the reply of Redis was %q", reply), err)
			}
		}
		best = max(best, float64(deliveries)/time.Since(started).Seconds())
		if err := sender.Wait(); err != nil {
			return 0, err
		}
	}
	return best, nil
}
