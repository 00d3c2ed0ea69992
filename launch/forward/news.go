package forward

import (
	"context"
	"sync"

	"slipway/launch/activity"
)

// news is what clients hear of a forward: progress while it has no address, and then its states.
type news struct {
	tell func(Forward)
	// abandon is called if nobody waits any more for a forward that has no address.
	abandon func()

	mu       sync.Mutex
	view     Forward
	activity activity.Activity
	// failure is why the forward has closed.
	failure error
	waiters int
	// changed closes, and is replaced, with each change.
	changed chan struct{}
}

// change runs edit under the lock, unless the forward has closed, and tells of what has changed.
func (n *news) change(edit func()) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.failure != nil {
		return
	}
	before := n.view
	edit()
	if n.view != before && n.view.Address != "" {
		n.tell(n.view)
	}
	close(n.changed)
	n.changed = make(chan struct{})
}

func (n *news) current() Forward {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.view
}

// progress is an activity.Progress.
func (n *news) progress(a activity.Activity) { n.change(func() { n.activity = a }) }

// enter sets the state, and says why.
func (n *news) enter(state State, message string) {
	n.change(func() {
		n.view.State, n.view.Message = state, message
		n.activity = activity.Activity{Message: message}
	})
}

// enterAt is enter for what a relay has found on its node.
func (n *news) enterAt(node string, state State, message string) {
	n.change(func() { n.view.Node, n.view.State, n.view.Message = node, state, message })
}

// warn sets the message of a forward that is open.
func (n *news) warn(message string) {
	n.change(func() {
		if n.view.State == Open {
			n.view.Message = message
		}
	})
}

func (n *news) setAddress(address string) { n.change(func() { n.view.Address = address }) }

func (n *news) close(why error) {
	n.change(func() { n.view.State, n.view.Message, n.failure = Closed, why.Error(), why })
}

// expect announces a call of await. It returns false if the forward has closed.
func (n *news) expect() bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.failure == nil {
		n.waiters++
	}
	return n.failure == nil
}

// await returns the forward once it has an address.
func (n *news) await(ctx context.Context, progress activity.Progress) (Forward, error) {
	var told activity.Activity
	for {
		n.mu.Lock()
		view, latest, failure, changed := n.view, n.activity, n.failure, n.changed
		n.mu.Unlock()
		switch {
		case failure != nil:
			return Forward{}, failure
		case view.Address != "":
			return view, nil
		case latest != told && latest.Message != "":
			progress(latest)
			told = latest
		}
		select {
		case <-changed:
		case <-ctx.Done():
			n.giveUp(ctx.Err())
			return Forward{}, ctx.Err()
		}
	}
}

// giveUp closes a forward of which no client will ever have the reply.
func (n *news) giveUp(why error) {
	n.change(func() {
		n.waiters--
		if n.waiters == 0 {
			n.view.State, n.view.Message, n.failure = Closed, why.Error(), why
			go n.abandon()
		}
	})
}
