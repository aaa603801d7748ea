package harness

import (
	"context"
	"net"
	"sync"
)

// Network is a set of TCP proxies between one node and the other servers, for simulating a partition. While it is cut
// nothing passes, not even the close of a connection, and what was sent meanwhile arrives once it heals. To TCP that is
// like a pulled cable.
type Network struct {
	mu      sync.Mutex
	whole   chan struct{} // closed unless the network is cut
	closing chan struct{}
	running sync.WaitGroup
}

// NewNetwork returns a network that is connected, and has no routes yet.
func NewNetwork() *Network {
	n := &Network{whole: make(chan struct{}), closing: make(chan struct{})}
	close(n.whole)
	return n
}

// Route returns a loopback address that leads to target.
func (n *Network) Route(ctx context.Context, target string) (string, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	n.running.Go(func() {
		<-n.closing
		listener.Close()
	})
	n.running.Go(func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			n.running.Go(func() { n.join(context.WithoutCancel(ctx), near, target) })
		}
	})
	return listener.Addr().String(), nil
}

func (n *Network) join(ctx context.Context, near net.Conn, target string) {
	defer near.Close()
	if !n.passable() {
		return
	}
	far, err := new(net.Dialer).DialContext(ctx, "tcp", target)
	if err != nil {
		return
	}
	defer far.Close()
	ended := make(chan struct{}, 2)
	n.running.Go(func() {
		n.carry(far, near)
		ended <- struct{}{}
	})
	n.running.Go(func() {
		n.carry(near, far)
		ended <- struct{}{}
	})
	select {
	case <-ended:
	case <-n.closing:
	}
}

func (n *Network) carry(to, from net.Conn) {
	buffer := make([]byte, 32<<10)
	for {
		size, readErr := from.Read(buffer)
		if !n.passable() {
			return
		}
		if _, err := to.Write(buffer[:size]); err != nil || readErr != nil {
			return
		}
	}
}

// awaitConnected waits while the network is cut. It returns false once the network has been closed.
func (n *Network) passable() bool {
	n.mu.Lock()
	whole := n.whole
	n.mu.Unlock()
	select {
	case <-whole:
		return true
	case <-n.closing:
		return false
	}
}

// Cut stops all traffic until Heal. The two must alternate.
func (n *Network) Cut() {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.whole = make(chan struct{})
}

// Heal undoes Cut.
func (n *Network) Mend() {
	n.mu.Lock()
	defer n.mu.Unlock()
	close(n.whole)
}

// Close ends every route and connection, and waits.
func (n *Network) Close() {
	close(n.closing)
	n.running.Wait()
}
