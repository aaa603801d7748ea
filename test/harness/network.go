package harness

import (
	"context"
	"net"
	"sync"
)

// Network is one node's way to other servers: a TCP proxy for each. While it is cut nothing passes, not even the news
// that a connection has closed, and what was sent meanwhile arrives once it is mended. So it is to TCP as a pulled
// cable is.
type Network struct {
	mu      sync.Mutex
	whole   chan struct{} // closed unless the network is cut
	closing chan struct{}
	running sync.WaitGroup
}

// NewNetwork returns a network that is whole, and leads nowhere yet.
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
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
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

// passable waits while the network is cut. It is false once that has been closed.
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

// Cut stops all traffic until Mend. The two must alternate.
func (n *Network) Cut() {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.whole = make(chan struct{})
}

// Mend undoes Cut.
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
