// Package notify wakes goroutines that are waiting for something to change.
package notify

// Notifier wakes the one goroutine that receives from it. To wake many, use a [Signal].
// A notification is kept until it is received, and any more before then are merged into it.
type Notifier chan struct{}

// NewNotifier returns a Notifier with nothing to receive.
func NewNotifier() Notifier { return make(Notifier, 1) }

// Notify never blocks.
func (n Notifier) Notify() {
	select {
	case n <- struct{}{}:
	default:
	}
}
