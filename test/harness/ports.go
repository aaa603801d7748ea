package harness

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net"
	"strconv"
)

// ports hands out loopback addresses. They are below the range from which the kernel picks, so that no outgoing
// connection takes one while its server is down.
type ports map[int]bool

func (taken ports) next(ctx context.Context) (address string, err error) {
	for range 1000 {
		port := 12000 + rand.N(20000)
		if taken[port] {
			continue
		}
		var listener net.Listener
		if listener, err = new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:"+strconv.Itoa(port)); err == nil {
			taken[port] = true
			return listener.Addr().String(), listener.Close()
		}
	}
	return "", fmt.Errorf("finding a free port: %w", err)
}

// FreeAddress returns a loopback address for a server that is to be restarted there.
func FreeAddress(ctx context.Context) (string, error) { return ports{}.next(ctx) }
