package match

import (
	"runtime"
	"sync/atomic"
	"time"
)

// stripes spreads matchers over cache lines.
const stripes = 16

// eagerTries outlast an ordinary match. One that takes longer is waiting for a core, which spinning would keep from it.
const eagerTries = 100

// grace lets the writer wait for the matches that are under way, like a grace period in RCU.
type grace struct {
	phase  atomic.Uint32
	active [2][stripes]struct {
		_ [60]byte
		n atomic.Int32
	}
}

// enter marks the start of a match. The caller adds -1 to the result at its end.
func (g *grace) enter(stripe uint32) *atomic.Int32 {
	n := &g.active[g.phase.Load()&1][stripe%stripes].n
	n.Add(1)
	return n
}

// wait returns once every match that began before it has ended. It must see
// each counter at zero once; changing phase steers new matches away so that it will.
func (g *grace) wait() {
	for range 2 {
		old := &g.active[(g.phase.Add(1)-1)&1]
		for i := range old {
			for tries := 0; old[i].n.Load() != 0; tries++ {
				if tries < eagerTries {
					runtime.Gosched()
				} else {
					time.Sleep(50 * time.Microsecond)
				}
			}
		}
	}
}
