package forward

import (
	"context"
	"net"
	"sync"

	"slipway/launch/activity"
	"slipway/launch/debug"
	"slipway/launch/debug/jobrelays"
	"slipway/launch/internal/jobinfo"
	"slipway/launch/internal/keylock"
	"slipway/launch/internal/tunnel"
	"slipway/resourcemgr"
)

// hub starts relays, and says whether they can be reached.
type hub interface {
	Start(ctx context.Context, job *jobinfo.Job, process resourcemgr.Process, port int) (jobrelays.PortRelay, error)
	Look(instance string) debug.Presence
}

// hubs has a hub for each route that is in use.
type hubs struct {
	relays Relays
	// opening has a lock for each manager, so that two forwards open one hub.
	opening keylock.Locks

	mu   sync.Mutex
	open map[jobrelays.PortRoute]*sharedHub
}

type sharedHub struct {
	*jobrelays.PortHub
	users int
}

func newHubs(relays Relays) *hubs {
	return &hubs{relays: relays, open: map[jobrelays.PortRoute]*sharedHub{}}
}

// join returns the hub for a route. The last one to leave closes it.
func (h *hubs) join(
	ctx context.Context, route jobrelays.PortRoute, progress activity.Progress,
) (_ hub, leave func(), _ error) {
	if route.Here {
		return inProcess{}, func() {}, nil
	}
	unlock, err := h.opening.Lock(ctx, route.Manager)
	if err != nil {
		return nil, nil, err
	}
	defer unlock()
	shared := h.use(route)
	if shared == nil {
		opened, err := h.relays.OpenPortHub(ctx, route, progress)
		if err != nil {
			return nil, nil, err
		}
		shared = &sharedHub{PortHub: opened, users: 1}
		h.mu.Lock()
		h.open[route] = shared
		h.mu.Unlock()
	}
	return shared, func() { h.leave(route, shared) }, nil
}

// use counts one more user of a route's hub, or returns nil if there is none.
func (h *hubs) use(route jobrelays.PortRoute) *sharedHub {
	h.mu.Lock()
	defer h.mu.Unlock()
	shared := h.open[route]
	if shared != nil {
		shared.users++
	}
	return shared
}

func (h *hubs) leave(route jobrelays.PortRoute, shared *sharedHub) {
	h.mu.Lock()
	shared.users--
	last := shared.users == 0
	if last {
		delete(h.open, route)
	}
	h.mu.Unlock()
	if last {
		shared.Close()
	}
}

// inProcess is the hub for jobs on this machine, which need not be Linux. Its relays are goroutines.
type inProcess struct{}

func (inProcess) Start(_ context.Context, _ *jobinfo.Job, _ resourcemgr.Process, port int) (jobrelays.PortRelay, error) {
	near, far := net.Pipe()
	tunnel.Serve(far, port)
	return jobrelays.PortRelay{Stream: near}, nil
}

func (inProcess) Look(string) debug.Presence { return debug.Presence{Hub: true, Relay: true} }
