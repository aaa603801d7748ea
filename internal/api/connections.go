package api

import (
	"container/list"
	"context"
	"net"
	"net/http"
	"sync"
)

// connections keeps clients from taking every file descriptor, which would stop the log and the store.
type connections struct {
	// mostBusy leaves some connections over, on which to say that there is no room.
	most, mostBusy int

	mu sync.Mutex
	// busy counts those that are with a handler, WebSockets included.
	busy int
	// waiting holds the rest, oldest first: they are idle, or a request is still on its way.
	waiting list.List
	places  map[net.Conn]*list.Element
}

type connInContext struct{}

// LimitConnections holds a server to that many. At the limit, a new connection
// closes the one that has gone longest without a request, and a request gets 429.
func LimitConnections(server *http.Server, most int) {
	c, handler := &connections{most: most, mostBusy: most * 9 / 10, places: map[net.Conn]*list.Element{}}, server.Handler
	server.ConnContext = func(ctx context.Context, conn net.Conn) context.Context {
		return context.WithValue(ctx, connInContext{}, conn)
	}
	server.ConnState = c.changed
	server.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		conn := r.Context().Value(connInContext{}).(net.Conn)
		if !c.begin(conn) {
			w.Header().Set("Connection", "close")
			sendProblem(w, newProblem(http.StatusTooManyRequests, "overloaded", "The server has as many requests open as it can. Send this again shortly."))
			return
		}
		defer c.end(conn)
		handler.ServeHTTP(w, r)
	})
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

// add returns the connection that must make way, if one must.
func (c *connections) add(conn net.Conn) (oldest net.Conn) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.places[conn] = c.waiting.PushBack(conn); c.busy+c.waiting.Len() > c.most {
		oldest = c.waiting.Front().Value.(net.Conn)
		c.forget(oldest)
	}
	return oldest
}

func (c *connections) forget(conn net.Conn) {
	if place := c.places[conn]; place != nil {
		c.waiting.Remove(place)
	}
	delete(c.places, conn)
}

func (c *connections) begin(conn net.Conn) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	place := c.places[conn]
	if place == nil || c.busy >= c.mostBusy {
		return false
	}
	c.waiting.Remove(place)
	c.places[conn], c.busy = nil, c.busy+1
	return true
}

func (c *connections) end(conn net.Conn) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.busy--
	if _, open := c.places[conn]; open {
		c.places[conn] = c.waiting.PushBack(conn)
	}
}
