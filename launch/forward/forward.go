package forward

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"slipway/definitions/fault"
	"slipway/launch/debug/jobrelays"
	"slipway/launch/internal/jobinfo"
	"slipway/launch/internal/loopback"
	"slipway/launch/internal/tunnel"
	"slipway/resourcemgr/lifecycle"
)

const (
	// Each try to start a relay asks the scheduler, so the pauses between them double.
	shortestPause, longestPause = time.Second, time.Minute
	// A scheduler starts no relay in a job that is ending. Its words are passed on once the pause has grown to this.
	quietPause = 8 * time.Second
	// startTimeout is how long the scheduler gets to start a relay.
	startTimeout = 2 * time.Minute
	// returnTimeout is how long a relay with open connections gets to find a new hub.
	returnTimeout = 20 * time.Second
	// drainTimeout is how long the connections get to end by themselves, once the job has.
	drainTimeout = 5 * time.Second
)

// forward is one port here, and the way from it to one port of a job.
type forward struct {
	service *Forwards
	request Request
	// ctx ends when the forward closes. connections ends then too, or a moment later if the job has ended.
	ctx, connections context.Context
	stop             context.CancelCauseFunc
	reset            context.CancelFunc

	news     news
	local    localPort
	followed followedJob

	// Only the goroutine of run uses these. relay is the latest, and nil before the first.
	job   *jobinfo.Job
	route jobrelays.PortRoute
	hub   hub
	relay *relay
}

// relay is a tunnel to the job's node.
type relay struct {
	*tunnel.Near
	instance, node string
	// statuses holds the newest that has not been taken, and status the last that has.
	statuses chan tunnel.Status
	status   tunnel.Status
}

func newForward(service *Forwards, request Request, tell func(Forward)) *forward {
	f := &forward{service: service, request: request}
	f.ctx, f.stop = context.WithCancelCause(service.lifetime)
	f.connections, f.reset = context.WithCancel(service.lifetime)
	f.news = news{
		tell:    tell,
		abandon: func() { f.close(context.Canceled) },
		view:    Forward{ID: request.ID, Task: request.Task, Port: request.Port, Rank: request.Rank},
		changed: make(chan struct{}),
	}
	f.local = localPort{warn: f.news.warn, changed: make(chan struct{})}
	f.followed = followedJob{changed: make(chan struct{})}
	return f
}

// close frees the port here, resets the connections, and tells the clients. run ends soon after.
func (f *forward) close(why error) {
	f.stop(why)
	f.local.close()
	f.reset()
	f.news.close(context.Cause(f.ctx))
}

// run is the forward's life.
func (f *forward) run() {
	if err := f.check(); err != nil {
		f.close(err)
		return
	}
	var following sync.WaitGroup
	defer following.Wait()
	following.Go(func() { f.stop(f.followed.follow(f.ctx, f.service.jobs, f.job)) })

	if err := f.awaitJob(); err != nil {
		f.close(err)
		return
	}
	hub, leave, err := f.service.hubs.join(f.ctx, f.route, f.news.progress)
	if err != nil {
		f.close(err)
		return
	}
	defer leave()
	f.hub = hub
	err = f.keepConnected()
	if f.relay != nil {
		defer f.relay.Close()
		f.drain()
	}
	f.close(err)
}

// check reads the job, and finds the mistakes that need not wait for it to run.
func (f *forward) check() (err error) {
	f.job, err = jobinfo.ReadSingle(f.ctx, f.service.jobs, f.request.ID, f.request.Task)
	if err != nil {
		return err
	}
	if f.job.State.Final() {
		return errEnded(f.job.ID, f.job.Status)
	}
	f.followed.see(f.job.Job)
	if err := checkRank(f.job, f.request.rank()); err != nil {
		return err
	}
	f.route, err = f.service.relays.PortRoute(f.ctx, f.job, f.request.Debug)
	if err != nil {
		return err
	}
	if f.request.LocalPort == 0 {
		return nil
	}
	return checkFree(f.request.LocalPort)
}

func (f *forward) awaitJob() error {
	return f.followed.awaitRunning(f.ctx, f.job.ID, func(message string) { f.news.enter(Waiting, message) })
}

// keepConnected starts a relay, and another whenever that is gone, until the forward closes.
// Before the forward has an address, a failure that is not the link's is the request's.
func (f *forward) keepConnected() error {
	pause := shortestPause
	for {
		if err := f.awaitJob(); err != nil {
			return err
		}
		if err := f.awaitHub(); err != nil {
			return err
		}
		err := f.connect()
		if err == nil {
			began := time.Now()
			f.keepRelay()
			if time.Since(began) > pause {
				pause = shortestPause
			}
		}
		status, _ := f.followed.current()
		switch {
		case f.ctx.Err() != nil:
			return context.Cause(f.ctx)
		case !f.hub.Look("").Hub || status.State != lifecycle.Running:
			continue
		case errors.Is(err, errNoRank):
			f.news.enter(Waiting, fmt.Sprintf("waiting for rank %d of job %s to start", f.request.rank(), f.job.ID))
			if f.job.Ranks > 0 {
				// Such ranks put themselves on record, so looking for them costs the scheduler nothing.
				pause = shortestPause
			}
		case err != nil && f.local.port() == 0:
			return err
		case err != nil && pause < quietPause:
			f.news.enter(Reconnecting, fmt.Sprintf("the relay on %s has ended, perhaps with the job", f.relay.node))
		case err != nil:
			f.news.enter(Reconnecting, err.Error())
		}
		// A scheduler ends the relay with the job, and the news of that is often a moment behind.
		select {
		case <-f.ctx.Done():
		case <-time.After(pause):
		}
		pause = min(2*pause, longestPause)
	}
}

// awaitHub returns once the link is up. The hub itself reconnects.
func (f *forward) awaitHub() error {
	for f.ctx.Err() == nil {
		presence := f.hub.Look("")
		if presence.Hub {
			return nil
		}
		f.announceLostLink(presence.Failure)
		select {
		case <-presence.Changed:
		case <-f.ctx.Done():
		}
	}
	return context.Cause(f.ctx)
}

// announceLostLink passes on a failure that does not pass by itself, as after a logout.
func (f *forward) announceLostLink(failure error) {
	message := fmt.Sprintf("the link to %s is down; connections wait for it", f.job.Manager)
	if fault.Is(failure, fault.Auth) || fault.Is(failure, fault.Limit) || fault.Is(failure, fault.Conflict) {
		message = fmt.Sprintf("connections wait for the link to %s: %v", f.job.Manager, failure)
	}
	f.news.enter(Reconnecting, message)
}

// connect starts a relay, and leads the port here to it. The first time, it opens that port.
func (f *forward) connect() error {
	status, _ := f.followed.current()
	process, err := locate(f.ctx, f.service.ranks, f.job, status.Nodes, f.request.Ports)
	if err != nil {
		return err
	}
	ctx, stop := context.WithTimeout(f.ctx, startTimeout)
	defer stop()
	started, err := f.hub.Start(ctx, f.job, process, f.request.Port)
	if err != nil {
		return f.explain(process.Host, err)
	}
	r := &relay{instance: started.Instance, node: process.Host, statuses: make(chan tunnel.Status, 1)}
	r.Near = tunnel.Connect(started.Stream, r.report)
	if err := f.awaitStatus(ctx, r); err != nil {
		r.Close()
		return f.explain(process.Host, err)
	}
	f.relay = r
	f.local.use(r.Near)
	if f.local.port() != 0 {
		return nil
	}
	address, err := f.local.open(f.connections, f.request.Ports, r.status.Network == loopback.Network())
	if err != nil {
		return err
	}
	f.announce(r)
	f.news.setAddress(address)
	return nil
}

// explain returns the error for a relay that has not started.
func (f *forward) explain(node string, err error) error {
	if errors.Is(err, context.DeadlineExceeded) {
		err = fmt.Errorf("no answer within %v", startTimeout)
	}
	if _, classified := errors.AsType[*fault.Error](err); classified {
		return err
	}
	return fault.New(fault.Unreachable, "cannot start a relay on %s, a node of job %s: %v", node, f.job.ID, err)
}

func (r *relay) report(status tunnel.Status) {
	select {
	case <-r.statuses:
	default:
	}
	r.statuses <- status
}

// awaitStatus waits for the first words of a new relay.
func (f *forward) awaitStatus(ctx context.Context, r *relay) error {
	for {
		presence := f.hub.Look(r.instance)
		if !presence.Relay {
			return tunnel.ErrClosed
		}
		select {
		case r.status = <-r.statuses:
			return nil
		case <-presence.Changed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// announce tells the clients what a relay has found at its port.
func (f *forward) announce(r *relay) {
	switch port := f.request.Port; {
	case r.status.Serving:
		f.news.enterAt(r.node, Open, "")
	case r.status.Owner != "":
		f.news.enterAt(r.node, Waiting, fmt.Sprintf(
			"port %d on %s belongs to %s, so nothing is sent to it; have your server use another port",
			port, r.node, r.status.Owner))
	default:
		f.news.enterAt(r.node, Waiting, fmt.Sprintf("nothing listens on port %d of %s's loopback yet", port, r.node))
	}
}

// keepRelay returns when the forward closes, or else it closes the relay once that is of no more use.
func (f *forward) keepRelay() {
	r := f.relay
	var overdue <-chan time.Time
	for announced := false; ; {
		presence := f.hub.Look(r.instance)
		status, jobChanged := f.followed.current()
		switch {
		case status.State.Waiting(), !presence.Relay && !r.Busy():
			// The job was requeued; or the relay is lost, and has no connection to wait with.
			r.Close()
			return
		case !presence.Hub:
			f.announceLostLink(presence.Failure)
			overdue, announced = nil, false
		case !presence.Relay && overdue == nil:
			overdue = time.After(returnTimeout)
		case presence.Relay:
			if !announced {
				f.announce(r)
			}
			overdue, announced = nil, true
		}
		select {
		case r.status = <-r.statuses:
			announced = false
		case <-presence.Changed:
		case <-jobChanged:
		case <-overdue:
			r.Close()
			return
		case <-r.Done():
			return
		case <-f.ctx.Done():
			return
		}
	}
}

// drain lets the last answers of a server arrive, and be read, when its job has ended.
func (f *forward) drain() {
	f.local.close()
	select {
	case <-f.relay.Idle():
	case <-f.connections.Done():
	case <-time.After(drainTimeout):
	}
}
