package middleware

import (
	"container/list"
	"context"
	"net"
	"net/http"
	"sync"

	"github.com/millrace/millrace/internal/api/respond"
)

// connections keeps clients from taking every file descriptor, which would stop the log and the store.
type connections struct {
	// maxBusy leaves some connections over, on which to say that there is no room.
	maxOpen, maxBusy int

	mu sync.Mutex
	// busy counts those that are with a handler, or have been taken over from one.
	busy int
	// waiting holds the rest, oldest first: they are idle, or a request is still on its way.
	waiting list.List
	// elements has every open connection: with its element of waiting, or with nil if it is busy.
	elements map[net.Conn]*list.Element
}

type slotInContext struct{}

// slot is one connection, and the set that counts it.
type slot struct {
	set  *connections
	conn net.Conn
}

// LimitConnections limits the connections that a server has open. At the limit, a new connection
// closes the one that has gone longest without a request, and a request that is no DELETE gets 429.
func LimitConnections(server *http.Server, limit int) {
	c := &connections{maxOpen: limit, maxBusy: limit * 9 / 10, elements: map[net.Conn]*list.Element{}}
	handler := server.Handler
	server.ConnContext = func(ctx context.Context, conn net.Conn) context.Context {
		return context.WithValue(ctx, slotInContext{}, slot{c, conn})
	}
	server.ConnState = c.changed
	server.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		conn := r.Context().Value(slotInContext{}).(slot).conn
		if !c.begin(conn, r.Method == http.MethodDelete) {
			w.Header().Set("Connection", "close")
			respond.Send(w, respond.NewProblem(http.StatusTooManyRequests, "overloaded",
				"The server has as many requests open as it can. Send this again shortly."))
			return
		}
		defer c.end(conn)
		handler.ServeHTTP(w, r)
	})
}

// holdSlot keeps a request's connection counted after its handler has returned.
func holdSlot(request context.Context) (release func()) {
	s, limited := request.Value(slotInContext{}).(slot)
	if !limited {
		return func() {}
	}
	s.set.mu.Lock()
	defer s.set.mu.Unlock()
	s.set.busy++
	return func() { s.set.end(s.conn) }
}

func (c *connections) changed(conn net.Conn, state http.ConnState) {
	switch state {
	case http.StateNew:
		if oldest := c.add(conn); oldest != nil {
			// Not TLS's own Close, which may wait to say goodbye.
			if secured, ok := oldest.(interface{ NetConn() net.Conn }); ok {
				oldest = secured.NetConn()
			}
			_ = oldest.Close() // it may have closed meanwhile
		}
	case http.StateClosed, http.StateHijacked:
		c.mu.Lock()
		defer c.mu.Unlock()
		c.forget(conn)
	case http.StateActive, http.StateIdle:
	}
}

// add counts a new connection. At the limit, it returns the one that must be closed.
func (c *connections) add(conn net.Conn) (oldest net.Conn) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.elements[conn] = c.waiting.PushBack(conn)
	if c.busy+c.waiting.Len() > c.maxOpen {
		oldest = c.waiting.Front().Value.(net.Conn)
		c.forget(oldest)
	}
	return oldest
}

func (c *connections) forget(conn net.Conn) {
	if queued := c.elements[conn]; queued != nil {
		c.waiting.Remove(queued)
	}
	delete(c.elements, conn)
}

// begin counts a connection as busy, if it may be. A removal always may: it is how an operator ends a flood.
func (c *connections) begin(conn net.Conn, removal bool) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	queued := c.elements[conn]
	if queued == nil || c.busy >= c.maxBusy && !removal {
		return false
	}
	c.waiting.Remove(queued)
	c.elements[conn] = nil
	c.busy++
	return true
}

func (c *connections) end(conn net.Conn) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.busy--
	if _, open := c.elements[conn]; open {
		c.elements[conn] = c.waiting.PushBack(conn)
	}
}
