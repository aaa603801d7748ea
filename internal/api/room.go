package api

import (
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/millrace/millrace/internal/base/fault"
)

// A sender is slow once it has kept the server waiting for slowAfter longer than its bytes would take at slowRate a
// second.
const (
	slowAfter = 5 * time.Second
	slowRate  = 4 << 10
)

// room is an allowance that uploads share. While there is enough, a sender may be as slow as
// its deadline lets it. When there is not, slow senders lose their share to one who needs it.
type room struct {
	now func() time.Time

	mu      sync.Mutex
	free    int64
	holders map[*upload]struct{}
}

func newRoom(size int64, now func() time.Time) *room {
	return &room{now: now, free: size, holders: map[*upload]struct{}{}}
}

// upload reads a request's body, and may hold a share of a room meanwhile.
type upload struct {
	room    *room
	body    io.Reader
	control *http.ResponseController
	reply   http.Header

	// The rest are guarded by the room.
	held   int64
	credit time.Duration
	// slowAt is when the credit runs out. It is zero unless the server is waiting for the sender.
	slowAt time.Time
	ousted bool
}

// enter starts an upload, which must leave when its request ends.
func (r *room) enter(w http.ResponseWriter, body io.Reader) *upload {
	return &upload{room: r, body: body, control: http.NewResponseController(w), reply: w.Header(), credit: slowAfter}
}

// take adds to the upload's share, and reports whether there was room.
func (u *upload) take(amount int64) bool {
	r := u.room
	r.mu.Lock()
	defer r.mu.Unlock()
	for r.free < amount {
		slowest := r.slowest()
		if slowest == nil {
			return false
		}
		// It is inside a read, so its connection has not moved on to another request.
		slowest.ousted, _ = true, slowest.control.SetReadDeadline(time.Now())
		r.release(slowest)
	}
	r.free = r.free - amount
	u.held = u.held + amount
	r.holders[u] = struct{}{}
	return true
}

// slowest returns the holder that has been slow for longest, or nil if none is.
func (r *room) slowest() (slowest *upload) {
	since := r.now()
	for u := range r.holders {
		if !u.slowAt.IsZero() && u.slowAt.Before(since) {
			slowest, since = u, u.slowAt
		}
	}
	return slowest
}

func (r *room) release(u *upload) {
	r.free, u.held = r.free+u.held, 0
	delete(r.holders, u)
}

func (u *upload) leave() {
	u.room.mu.Lock()
	defer u.room.mu.Unlock()
	u.room.release(u)
}

func (u *upload) Read(p []byte) (n int, err error) {
	r := u.room
	r.mu.Lock()
	defer r.mu.Unlock()
	if !u.ousted {
		u.slowAt = r.now().Add(u.credit)
		r.mu.Unlock()
		n, err = u.body.Read(p)
		r.mu.Lock()
		u.credit = min(slowAfter, max(0, u.slowAt.Sub(r.now()))+time.Duration(n)*time.Second/slowRate)
		u.slowAt = time.Time{}
	}
	if u.ousted {
		u.reply.Set("Connection", "close")
		return 0, fault.New(fault.Busy, "overloaded",
			"This request was sending slowly, and others needed its place. Send it again shortly.")
	}
	return n, err
}
