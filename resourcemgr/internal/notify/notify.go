// Package notify wakes a goroutine that waits for news, however many times there is some.
package notify

// Signal receives once after any number of calls of Send.
type Signal chan struct{}

// New returns a Signal that has not been sent.
func New() Signal { return make(Signal, 1) }

// Send never blocks.
func (s Signal) Send() {
	select {
	case s <- struct{}{}:
	default:
	}
}
