package middleware

import (
	"net/http"
	"sync"

	"github.com/millrace/millrace/internal/base/fault"
)

// A tied key gets only part of what all requests share, so that it cannot leave others without.
const (
	maxCustomerRequests  = 5000
	maxCustomerRemovals  = 16
	maxCustomerBodyBytes = maxHeldBodyBytes / 4
)

// perKey counts something that each key may hold a limited amount of. Its zero value is ready.
type perKey struct {
	mu   sync.Mutex
	held map[string]int64
}

// add changes what a key holds, unless that would then be over the limit.
func (p *perKey) add(id string, amount, limit int64) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	total := p.held[id] + amount
	switch {
	case total > limit:
		return false
	case total == 0:
		delete(p.held, id)
	case p.held == nil:
		p.held = map[string]int64{id: total}
	default:
		p.held[id] = total
	}
	return true
}

// Customers limits how many requests each tied key has open. Its zero value is ready.
type Customers struct{ requests, removals perKey }

// Admit refuses a request of a tied key that has too many open, unless it is a DELETE. If release is not nil, call
// it when the handler returns.
func (c *Customers) Admit(r *http.Request) (release func(), err error) {
	key := keyIn(r.Context())
	if key == nil || !key.Tied() || r.Method == http.MethodDelete {
		return nil, nil
	}
	// A reader outlives its handler, and is then known only as one who watches the key.
	if key.Watchers() >= maxCustomerRequests || !c.requests.add(key.ID, 1, maxCustomerRequests) {
		return nil, fault.New(fault.Busy, "overloaded",
			"This key has %d requests or readers open, which is its limit. Close some.", maxCustomerRequests)
	}
	return func() { c.requests.add(key.ID, -1, maxCustomerRequests) }, nil
}

// AdmitRemoval is for a request that Admit has refused, and whose body may show it to be a removal. It returns nil if
// the key has too many of those open as well.
func (c *Customers) AdmitRemoval(r *http.Request) (release func()) {
	key := keyIn(r.Context())
	if !c.removals.add(key.ID, 1, maxCustomerRemovals) {
		return nil
	}
	return func() { c.removals.add(key.ID, -1, maxCustomerRemovals) }
}
