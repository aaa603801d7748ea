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
	mu        sync.Mutex
	connected chan struct{} // closed unless the network is cut
	closing   chan struct{}
	running   sync.WaitGroup
}

// NewNetwork returns a network that is connected, and has no routes yet.
func NewNetwork() *Network {
	n := &Network{connected: make(chan struct{}), closing: make(chan struct{})}
	close(n.connected)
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
			client, err := listener.Accept()
			if err != nil {
				return
			}
			n.running.Go(func() { n.proxy(context.WithoutCancel(ctx), client, target) })
		}
	})
	return listener.Addr().String(), nil
}

func (n *Network) proxy(ctx context.Context, client net.Conn, target string) {
	defer client.Close()
	if !n.awaitConnected() {
		return
	}
	server, err := new(net.Dialer).DialContext(ctx, "tcp", target)
	if err != nil {
		return
	}
	defer server.Close()
	ended := make(chan struct{}, 2)
	n.running.Go(func() {
		n.copy(server, client)
		ended <- struct{}{}
	})
	n.running.Go(func() {
		n.copy(client, server)
		ended <- struct{}{}
	})
	select {
	case <-ended:
	case <-n.closing:
	}
}

func (n *Network) copy(to, from net.Conn) {
	buffer := make([]byte, 32<<10)
	for {
		size, readErr := from.Read(buffer)
		if !n.awaitConnected() {
			return
		}
		if _, err := to.Write(buffer[:size]); err != nil || readErr != nil {
			return
		}
	}
}

// awaitConnected waits while the network is cut. It returns false once the network has been closed.
func (n *Network) awaitConnected() bool {
	n.mu.Lock()
	connected := n.connected
	n.mu.Unlock()
	select {
	case <-connected:
		return true
	case <-n.closing:
		return false
	}
}

// Cut stops all traffic until Heal. The two must alternate.
func (n *Network) Cut() {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.connected = make(chan struct{})
}

// Heal undoes Cut.
func (n *Network) Heal() {
	n.mu.Lock()
	defer n.mu.Unlock()
	close(n.connected)
}

// Close ends every route and connection, and waits.
func (n *Network) Close() {
	close(n.closing)
	n.running.Wait()
}
