// Package pace spreads out background work. Goroutines have no priorities, so on a small machine one that computes
// for a tenth of a second delays every request in that time.
package pace

import "time"

const (
	// Work goes on for a slice, and then rests. That is at most a quarter of a core.
	slice = time.Millisecond
	rest  = 3 * slice
)

// Pacer serves one goroutine. Its zero value is ready.
type Pacer struct {
	resumed time.Time
}

// Yield rests if the caller has worked for a slice. Call it several times in each, and with no lock held.
func (p *Pacer) Yield() {
	switch {
	case p.resumed.IsZero():
	case time.Since(p.resumed) < slice:
		return
	default:
		time.Sleep(rest)
	}
	p.resumed = time.Now()
}
