package relay

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"time"

	"slipway/launch/debug/internal/channel"
	"slipway/launch/internal/tunnel"
)

// flushTimeout is how long a relay that is told to end goes on, so that a server's last answers arrive.
const flushTimeout = 2 * time.Second

// runForward leads the session to a port on this node, until the session closes the tunnel or is lost for good.
func runForward(encoded string, signals <-chan os.Signal) error {
	var plan ForwardPlan
	if err := json.Unmarshal([]byte(encoded), &plan); err != nil {
		return err
	}
	// The tunnel has to be there before the first connection can end.
	stream := channel.NewStream()
	far := tunnel.Serve(stream, plan.Port)
	defer far.Close()
	l := &uplink{directory: plan.Directory, hello: Hello{Instance: plan.Instance}, session: plan.Session, stream: stream}

	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	go func() {
		defer stop()
		for !isTermination(<-signals) {
			continue
		}
		select {
		case <-far.Idle():
		case <-time.After(flushTimeout):
		}
	}()

	err := l.connectOnce(ctx)
	if errors.Is(err, errNoSession) {
		return errors.New("the hub has ended, or this node does not see the folder " + plan.Directory)
	}
	if err != nil {
		return err
	}
	for lost := time.Now(); l.stream != nil && plan.isWorthKeeping(far, time.Since(lost)); {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(250 * time.Millisecond):
		}
		if l.connectOnce(ctx) == nil {
			lost = time.Now()
		}
	}
	return nil
}

// isWorthKeeping reports whether a relay that has had no session for some time is to wait for it. The session
// starts a new relay when it is back, so only open connections are a reason. A relay that was started through ssh
// is no part of the job, and would outlive it.
func (p ForwardPlan) isWorthKeeping(far *tunnel.Far, alone time.Duration) bool {
	return alone < p.Grace && far.Busy() && (far.Status().Serving || p.Process.verify() == nil)
}
