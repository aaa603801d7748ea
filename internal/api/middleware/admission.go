package middleware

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

// Limiter admits uploads within an allowance that they share. While enough is free, a sender may be as slow as its
// deadline lets it. When too little is, slow senders are evicted for one who needs their share.
type Limiter struct {
	now func() time.Time

	mu      sync.Mutex
	free    int64
	holders map[*Upload]struct{}
}

// NewLimiter returns a limiter with an allowance of size.
func NewLimiter(size int64, now func() time.Time) *Limiter {
	return &Limiter{now: now, free: size, holders: map[*Upload]struct{}{}}
}

// Upload reads a request's body, and may hold a share of a Limiter meanwhile.
type Upload struct {
	limiter *Limiter
	body    io.Reader
	control *http.ResponseController
	reply   http.Header

	// The rest are guarded by the limiter.
	held   int64
	credit time.Duration
	// slowAt is when the credit runs out. It is zero unless the server is waiting for the sender.
	slowAt  time.Time
	evicted bool
}

// Begin starts an upload. Call its Release when the request ends.
func (l *Limiter) Begin(w http.ResponseWriter, body io.Reader) *Upload {
	return &Upload{limiter: l, body: body, control: http.NewResponseController(w), reply: w.Header(), credit: slowAfter}
}

// Acquire adds to the upload's share, and reports whether enough was free.
func (u *Upload) Acquire(amount int64) bool {
	l := u.limiter
	l.mu.Lock()
	defer l.mu.Unlock()
	for l.free < amount {
		slowest := l.slowest()
		if slowest == nil {
			return false
		}
		// It is inside a read, so its connection has not moved on to another request.
		slowest.evicted = true
		_ = slowest.control.SetReadDeadline(time.Now())
		l.release(slowest)
	}
	l.free -= amount
	u.held += amount
	l.holders[u] = struct{}{}
	return true
}

// slowest returns the holder that has been slow for longest, or nil if none is.
func (l *Limiter) slowest() (slowest *Upload) {
	since := l.now()
	for u := range l.holders {
		if !u.slowAt.IsZero() && u.slowAt.Before(since) {
			slowest, since = u, u.slowAt
		}
	}
	return slowest
}

func (l *Limiter) release(u *Upload) {
	l.free += u.held
	u.held = 0
	delete(l.holders, u)
}

// Release gives the upload's share back.
func (u *Upload) Release() {
	u.limiter.mu.Lock()
	defer u.limiter.mu.Unlock()
	u.limiter.release(u)
}

func (u *Upload) Read(p []byte) (n int, err error) {
	l := u.limiter
	l.mu.Lock()
	defer l.mu.Unlock()
	if !u.evicted {
		u.slowAt = l.now().Add(u.credit)
		l.mu.Unlock()
		n, err = u.body.Read(p)
		l.mu.Lock()
		u.credit = min(slowAfter, max(0, u.slowAt.Sub(l.now()))+time.Duration(n)*time.Second/slowRate)
		u.slowAt = time.Time{}
	}
	if u.evicted {
		u.reply.Set("Connection", "close")
		return 0, fault.New(fault.Busy, "overloaded",
			"This request was sending slowly, and others needed its place. Send it again shortly.")
	}
	return n, err
}
