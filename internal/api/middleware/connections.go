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
	// mostBusy leaves some connections over, on which to say that there is no room.
	most, mostBusy int

	mu sync.Mutex
	// busy counts those that are with a handler, or have been taken over from one.
	busy int
	// waiting holds the rest, oldest first: they are idle, or a request is still on its way.
	waiting list.List
	places  map[net.Conn]*list.Element
}

type placeInContext struct{}

// place is one connection among those of a server.
type place struct {
	among *connections
	conn  net.Conn
}

// LimitConnections holds a server to that many. At the limit, a new connection
// closes the one that has gone longest without a request, and a request that is no DELETE gets 429.
func LimitConnections(server *http.Server, most int) {
	c := &connections{most: most, mostBusy: most * 9 / 10, places: map[net.Conn]*list.Element{}}
	handler := server.Handler
	server.ConnContext = func(ctx context.Context, conn net.Conn) context.Context {
		return context.WithValue(ctx, placeInContext{}, place{c, conn})
	}
	server.ConnState = c.changed
	server.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		conn := r.Context().Value(placeInContext{}).(place).conn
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

// holdPlace keeps a request's connection counted after its handler has returned.
func holdPlace(request context.Context) (release func()) {
	p, limited := request.Value(placeInContext{}).(place)
	if !limited {
		return func() {}
	}
	p.among.mu.Lock()
	defer p.among.mu.Unlock()
	p.among.busy++
	return func() { p.among.end(p.conn) }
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
	c.places[conn] = c.waiting.PushBack(conn)
	if c.busy+c.waiting.Len() > c.most {
		oldest = c.waiting.Front().Value.(net.Conn)
		c.forget(oldest)
	}
	return oldest
}

func (c *connections) forget(conn net.Conn) {
	if queued := c.places[conn]; queued != nil {
		c.waiting.Remove(queued)
	}
	delete(c.places, conn)
}

// begin counts a connection as busy, if it may be. A removal always may: it is how an operator ends a flood.
func (c *connections) begin(conn net.Conn, removal bool) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	queued := c.places[conn]
	if queued == nil || c.busy >= c.mostBusy && !removal {
		return false
	}
	c.waiting.Remove(queued)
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
