package relay

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"os"
	"sync"
	"syscall"
	"time"

	"slipway/launch/debug/adapter"
	"slipway/launch/debug/gdb"
)

// adaptedRank is a rank whose processes each bring a debug adapter, and connect that to this relay. The first to do
// so is the rank. Each later one is a worker, and has a link of its own to the session.
type adaptedRank struct {
	plan    Plan
	program *program
	input   *input
	marks   *marks
	hello   Hello
	server  *server
	first   *adapter.Debugger
	// once starts the program, or gives up on that. Either way, exits then gets one value.
	once  sync.Once
	exits chan programEnd
	// released closes when the session has killed or left the rank.
	released chan struct{}

	mu sync.Mutex
	// child is the program, once it has been started.
	child *os.Process
	// hasFirst is whether first has got its process, or has failed.
	hasFirst bool
	// isReleased is whether processes that connect are turned away.
	isReleased bool
	// processes holds those that are connected.
	processes map[*adapter.Debugger]*os.Process
	// workers counts their links, which must deliver what they hold before the relay ends.
	workers sync.WaitGroup
}

type programEnd struct {
	exit gdb.Exit
	err  error
}

// runWithAdapters lets a session drive a rank's processes, until its program ends.
func runWithAdapters(plan Plan, s start, in *input) (gdb.Exit, error) {
	listener, name, err := listenForAdapters()
	if err != nil {
		return gdb.Exit{}, err
	}
	defer listener.Close()
	if err := os.Setenv(adapterVariable, name); err != nil {
		return gdb.Exit{}, err
	}
	p, err := prepareProgram(s)
	if err != nil {
		return gdb.Exit{}, err
	}
	r := &adaptedRank{
		plan:      plan,
		program:   p,
		input:     in,
		marks:     &marks{at: s.Place},
		exits:     make(chan programEnd, 1),
		released:  make(chan struct{}),
		processes: map[*adapter.Debugger]*os.Process{},
	}
	r.server, r.first = r.newServer(func(ctx context.Context) error {
		r.start()
		err := r.first.Ready(ctx)
		if errors.Is(err, adapter.ErrEnded) {
			return errors.New("its debugger has ended as it started; the job's stderr may say why")
		}
		return err
	})
	return r.run(listener)
}

func (r *adaptedRank) run(listener net.Listener) (gdb.Exit, error) {
	signals := catchSignals()
	r.marks.add(onStart)
	defer r.marks.add(OnExit)
	link := newUplink(r.program.Place, r.server.serve)
	r.hello = link.hello
	go acceptAdapters(listener, r.join)
	abandoned, leave := link.keepInBackground(r.plan.Grace)
	defer leave()
	// failed is the end of a program that never came under the debugger. The relay stays to tell the session so.
	var failed *programEnd
	for released := r.released; ; {
		select {
		case end := <-r.exits:
			r.failFirst(fmt.Errorf("the program has ended with %s before it came under the debugger; "+
				"the job's stderr may say why", describeExit(end.exit)))
			if released == nil || r.first.Ready(context.Background()) == nil {
				return r.finish(end)
			}
			failed = &end
		case <-abandoned:
			r.kill()
			return gdb.Exit{Code: exitFailure}, nil
		case <-released:
			released = nil
			r.server.awaitLeaveReply()
			leave()
			if failed != nil {
				return failed.exit, failed.err
			}
		case caught := <-signals:
			if isTermination(caught) && (failed != nil || r.program.pid() == 0) {
				r.kill()
				return gdb.Exit{Signal: int(caught.(syscall.Signal))}, nil
			}
			if r.plan.Forward {
				r.program.signal(caught)
			}
		}
	}
}

// finish tells the session of the program's end, and lets go of the workers that outlive it.
func (r *adaptedRank) finish(end programEnd) (gdb.Exit, error) {
	r.server.notify(gdb.Event{Exited: &end.exit})
	r.detach(context.Background())
	r.workers.Wait()
	r.server.awaitLeaveReply()
	return end.exit, end.err
}

// failFirst gives up the wait for a first process, if that is still going on.
func (r *adaptedRank) failFirst(err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.hasFirst {
		r.hasFirst = true
		r.first.Fail(err)
	}
}

// start starts the program, unless that has been done. Its first process then waits for the session's breakpoints.
func (r *adaptedRank) start() {
	r.once.Do(func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		argv := r.program.execCommand()
		pid, err := syscall.ForkExec(argv[0], argv, &syscall.ProcAttr{Env: os.Environ(), Files: []uintptr{0, 1, 2}})
		if err != nil {
			r.exits <- programEnd{err: err}
			return
		}
		// This never fails on Linux.
		r.child, _ = os.FindProcess(pid)
		go func() {
			exit, err := awaitChild(pid)
			r.exits <- programEnd{exit, err}
		}()
	})
}

// newServer returns the server and the debugger of one process. The server calls open before it answers Open.
func (r *adaptedRank) newServer(open func(context.Context) error) (*server, *adapter.Debugger) {
	s := &server{input: r.input}
	d := adapter.New(r.plan.Adapter.Options, s.notify)
	s.other = d
	s.ownHandlers = []handler{
		handle(Open, func(ctx context.Context, _ Target) (state State, err error) {
			err = open(ctx)
			state.Started, state.Stop = d.State()
			return state, err
		}),
		handle(TakeSample, func(ctx context.Context, p Target) (Sample, error) {
			stacks, err := d.Stacks(ctx)
			if p.Variables && len(stacks) > 0 {
				d.AddVariables(ctx, &stacks[0])
			}
			sample := Sample{Time: time.Now().UTC(), Stacks: stacks}
			if _, stop := d.State(); stop != nil && stop.Reason == gdb.Crashed {
				sample.Cause, sample.Message = stop.Cause, stop.Text
			}
			return sample, err
		}),
		handle(Kill, func(context.Context, Nothing) (Nothing, error) {
			r.kill()
			return Nothing{}, nil
		}),
		handle(Detach, func(ctx context.Context, _ Nothing) (Nothing, error) {
			r.marks.add(OnFree)
			r.detach(ctx)
			return Nothing{}, nil
		}),
	}
	return s, d
}

// release turns away all processes from now on, and returns those that are connected.
func (r *adaptedRank) release() map[*adapter.Debugger]*os.Process {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.isReleased {
		r.isReleased = true
		close(r.released)
	}
	return maps.Clone(r.processes)
}

// kill ends the workers too, which may be in process groups of their own.
func (r *adaptedRank) kill() {
	r.once.Do(func() { r.exits <- programEnd{exit: gdb.Exit{Signal: int(syscall.SIGKILL)}} })
	if r.child != nil {
		_ = r.child.Kill()
	}
	for _, process := range r.release() {
		_ = process.Kill()
	}
}

// detach lets all processes run free, and starts a program that has not been.
func (r *adaptedRank) detach(ctx context.Context) {
	var all sync.WaitGroup
	for d := range r.release() {
		all.Go(func() { d.Detach(ctx) })
	}
	all.Wait()
	r.input.end()
	r.start()
}
