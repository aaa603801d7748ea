package eventlog

// Bell wakes the one goroutine that receives from it; for many, there is [Signal].
// A ring is kept until it is heard, and any more before then count as the same one.
type Bell chan struct{}

// NewBell returns a bell that has not been rung.
func NewBell() Bell { return make(Bell, 1) }

// Ring never waits.
func (b Bell) Ring() {
	select {
	case b <- struct{}{}:
	default:
	}
}
