package middleware

import (
	"container/list"
	"context"
	"math"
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

type crowdedInContext struct{}

// LimitConnections limits the connections that a server has open. At the limit, a new connection closes the one that has
// gone longest without a request, and a request gets 429 unless it is a removal. Only its body says whether a POST or a
// PATCH is one, so some are passed on, for the handler to ask [IsCrowded].
func LimitConnections(server *http.Server, limit int) {
	c := &connections{maxOpen: limit, maxBusy: limit * 9 / 10, elements: map[net.Conn]*list.Element{}}
	handler := server.Handler
	server.ConnContext = func(ctx context.Context, conn net.Conn) context.Context {
		return context.WithValue(ctx, slotInContext{}, slot{c, conn})
	}
	server.ConnState = c.changed
	server.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		conn := r.Context().Value(slotInContext{}).(slot).conn
		admitted, crowded := c.begin(conn, r.Method)
		if !admitted {
			respond.Send(w, RefuseCrowded(w))
			return
		}
		defer c.end(conn)
		if crowded && r.Method != http.MethodDelete {
			r = r.WithContext(context.WithValue(r.Context(), crowdedInContext{}, true))
		}
		handler.ServeHTTP(w, r)
	})
}

// IsCrowded reports whether a request came at the limit of connections, and must be refused unless it is a removal.
func IsCrowded(r *http.Request) bool { return r.Context().Value(crowdedInContext{}) != nil }

// RefuseCrowded returns the refusal at the limit of connections, and has the connection closed after it.
func RefuseCrowded(w http.ResponseWriter) *respond.Problem {
	w.Header().Set("Connection", "close")
	return respond.NewProblem(http.StatusTooManyRequests, "overloaded",
		"The server has as many requests open as it can. Send this again shortly.")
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

// begin counts a connection as busy, if it may be. A DELETE always may: it is how an operator ends a flood. What may be
// a removal gets half of the room that is kept for those.
func (c *connections) begin(conn net.Conn, method string) (admitted, crowded bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	most := c.maxBusy
	switch method {
	case http.MethodDelete:
		most = math.MaxInt
	case http.MethodPost, http.MethodPatch:
		most = (c.maxBusy + c.maxOpen + 1) / 2
	}
	queued := c.elements[conn]
	if queued == nil || c.busy >= most {
		return false, true
	}
	c.waiting.Remove(queued)
	c.elements[conn] = nil
	c.busy++
	return true, c.busy > c.maxBusy
}

func (c *connections) end(conn net.Conn) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.busy--
	if _, open := c.elements[conn]; open {
		c.elements[conn] = c.waiting.PushBack(conn)
	}
}
