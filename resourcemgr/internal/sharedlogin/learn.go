package sharedlogin

import (
	"context"
	"slices"
	"sync"
	"time"

	"slipway/resourcemgr/host"
)

// heldLink is a link in the holder, with what its users share beside its sessions.
type heldLink struct {
	Link
	// number counts the holder's links from 1.
	number   int
	since    time.Time
	prompted bool

	mu      sync.Mutex
	setups  map[setup]*learning
	watches map[string]*sharedWatch
}

func newHeldLink(link Link, before *heldLink, prompted bool) *heldLink {
	l := &heldLink{
		Link:     link,
		number:   1,
		since:    time.Now(),
		prompted: prompted,
		setups:   map[setup]*learning{},
		watches:  map[string]*sharedWatch{},
	}
	if before != nil {
		l.number = before.number + 1
	}
	return l
}

// learning is what is known of the host under one setup.
type learning struct {
	// Whoever has put something into turn may run the profile and the setup.
	turn chan struct{}
	// heldLink.mu guards latest, which is nil before the first run and after one that has failed.
	latest *learntHost
}

// learntHost is the host as one run of the profile and the setup found it.
type learntHost struct {
	host.Host
	began time.Time
	// installed has as its keys the programs that have been found there.
	installed sync.Map
}

// handle is a host as one user has it.
type handle struct {
	*learntHost
	link     *heldLink
	recalled bool
}

// learn returns the host under a setup. Unless recall is set, that has been run since the call, though users that
// start together share one run.
func (l *heldLink) learn(ctx context.Context, s setup, recall bool) (handle, error) {
	asked := time.Now()
	known, latest := l.known(s)
	if recall && latest != nil {
		return handle{learntHost: latest, link: l, recalled: true}, nil
	}
	select {
	case known.turn <- struct{}{}:
		defer func() { <-known.turn }()
	case <-ctx.Done():
		return handle{}, ctx.Err()
	}
	_, latest = l.known(s)
	if latest != nil && (recall || latest.began.After(asked)) {
		return handle{learntHost: latest, link: l, recalled: !latest.began.After(asked)}, nil
	}

	began := time.Now()
	machine, err := l.Host(ctx, s.Shell, s.Code)
	l.mu.Lock()
	defer l.mu.Unlock()
	if err != nil {
		if ctx.Err() == nil {
			known.latest = nil
		}
		return handle{}, err
	}
	known.latest = &learntHost{Host: machine, began: began}
	return handle{learntHost: known.latest, link: l}, nil
}

func (l *heldLink) known(s setup) (*learning, *learntHost) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.setups[s] == nil {
		l.setups[s] = &learning{turn: make(chan struct{}, 1)}
	}
	return l.setups[s], l.setups[s].latest
}

// Lacks spares a user that recalls the host the question about programs that were there.
func (h handle) Lacks(ctx context.Context, programs ...string) ([]string, error) {
	if h.recalled {
		programs = slices.DeleteFunc(slices.Clone(programs), func(program string) bool {
			_, found := h.installed.Load(program)
			return found
		})
		if len(programs) == 0 {
			return nil, nil
		}
	}
	missing, err := h.Host.Lacks(ctx, programs...)
	if err != nil {
		return nil, err
	}
	for _, program := range programs {
		if !slices.Contains(missing, program) {
			h.installed.Store(program, nil)
		}
	}
	return missing, nil
}
