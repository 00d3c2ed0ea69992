package relay

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"sync/atomic"
	"syscall"
	"time"

	"slipway/launch/debug/gdb"
	"slipway/resourcemgr/jobscript"
)

// killTimeout is for a gdb that is busy when its program is to end.
const killTimeout = 5 * time.Second

// runRank stands in for a rank's program, and ends as that does.
func runRank(directory string, argv []string) (gdb.Exit, error) {
	plan, err := readPlan(directory)
	if err != nil {
		return gdb.Exit{}, err
	}
	path, err := findProgram(argv[0])
	if err != nil {
		return gdb.Exit{}, err
	}
	at := jobRank{Directory: directory, Task: jobscript.NoTask, Launched: plan.Launched, Inside: plan.Inside}
	if plan.Launched {
		at.Slot = jobscript.OwnRankSlot()
	}
	at.Rank, _ = strconv.Atoi(os.Getenv("SLIPWAY_RANK"))
	if task, err := strconv.Atoi(os.Getenv("SLIPWAY_TASK")); err == nil {
		at.Task = task
	}
	if !plan.Ranks.Covers(at.Rank) {
		return gdb.Exit{}, fmt.Errorf("cannot start %s: %w", path, syscall.Exec(path, argv, os.Environ()))
	}
	in, err := openInput(plan, at.Rank)
	if err != nil {
		return gdb.Exit{}, err
	}
	s := start{Path: path, Argv: argv, Place: at}
	if plan.Adapter != nil {
		return runWithAdapters(plan, s, in)
	}
	var w *wrapper
	if plan.WrapperWords > 0 {
		w, err = newWrapper()
		if err != nil {
			return gdb.Exit{}, err
		}
		s.Argv = w.withGate(argv, plan)
	}
	p, err := prepareProgram(s)
	if err != nil {
		return gdb.Exit{}, err
	}
	r := &rank{
		plan:    plan,
		program: p,
		wrapper: w,
		input:   in,
		marks:   &marks{at: at},
		signals: catchSignals(),
		exits:   make(chan gdb.Exit, 1),
		loaded:  make(chan struct{}),
	}
	if w != nil {
		defer w.kill(p)
	}
	switch plan.Mode {
	case Server:
		return r.serveRemote()
	case Unattended:
		return r.runUnattended()
	}
	return r.runInSession()
}

// rank is a program that is started under a debugger.
type rank struct {
	plan    Plan
	program *program
	// wrapper is nil if the launch has none. Otherwise program is the start of that wrapper.
	wrapper *wrapper
	input   *input
	marks   *marks
	signals <-chan os.Signal
	exits   chan gdb.Exit

	// tool and debugger are set, or else failure, when loaded closes.
	loaded   chan struct{}
	tool     *tool
	debugger *gdb.Debugger
	failure  error
}

// load gets the rank a gdb, and has that read the program.
func (r *rank) load(event func(gdb.Event)) {
	defer close(r.loaded)
	var load func(context.Context) error
	r.tool, load, r.failure = r.chooseGDB()
	if r.failure != nil {
		return
	}
	r.debugger = r.plan.drive(r.tool, r.program.Place.Rank, func(e gdb.Event) {
		event(e)
		if e.Exited != nil && len(r.exits) == 0 {
			r.exits <- *e.Exited
		}
	})
	if err := load(context.Background()); err != nil {
		r.failure = r.tool.explain(err)
	}
}

// chooseGDB returns the rank's gdb, and the way to give it the program. A wrapper must be below a gdb of its own, and
// may hold other files than the node.
func (r *rank) chooseGDB() (*tool, func(context.Context) error, error) {
	plan, p := r.plan, r.program
	if r.wrapper != nil {
		defer r.wrapper.handedOver()
		plan.Debugger = r.wrapper.belowDebugger(plan.Debugger, p)
		t, err := plan.startGDB(true)
		return t, func(ctx context.Context) error { return r.wrapper.enter(ctx, r.debugger) }, err
	}
	if plan.Launched && len(plan.Ranks.Numbers()) > 1 && !plan.Separate {
		// A gdb that cannot start at all says why when the rank tries it alone.
		if t, sharer, err := joinSharedGDB(plan, p.start); err == nil {
			spawn := func() (int, error) { return p.spawn(sharer) }
			return t, func(ctx context.Context) error { return r.debugger.LoadSpawned(ctx, p.Path, spawn) }, nil
		}
	}
	t, err := plan.startGDB(true)
	return t, func(ctx context.Context) error { return r.debugger.Load(ctx, p.Path, p.execCommand()) }, err
}

// ended returns how the rank ends, now that its program has.
func (r *rank) ended(exit gdb.Exit) (gdb.Exit, error) {
	if r.wrapper != nil {
		r.marks.add(OnExit)
		return r.wrapper.after(exit), nil
	}
	return exit, nil
}

// forwardSignal gives the program a signal that the job script has forwarded to the relay alone. Any other has
// reached the program too: schedulers signal all of a job's processes, and launchers a rank's process group.
func (r *rank) forwardSignal(caught os.Signal) {
	if r.plan.Forward {
		r.program.signal(caught)
	}
}

func (r *rank) kill() {
	ctx, cancel := context.WithTimeout(context.Background(), killTimeout)
	defer cancel()
	if err := r.debugger.Kill(ctx); err != nil {
		_ = r.tool.kill()
	}
	r.tool.stop()
	r.program.endChild()
}

// finalExit returns how the program ended, once gdb has.
func (r *rank) finalExit() (gdb.Exit, error) {
	if len(r.exits) > 0 {
		return r.ended(<-r.exits)
	}
	err := fmt.Errorf("the gdb of rank %d has ended, and its program with it; it may have run out of memory",
		r.program.Place.Rank)
	return gdb.Exit{}, r.tool.explain(err)
}

// runInSession lets a session drive the rank's gdb, until the program ends or is left to run free.
func (r *rank) runInSession() (gdb.Exit, error) {
	var detached, killed atomic.Bool
	s := &server{input: r.input, open: func(context.Context, Target) (*gdb.Debugger, error) {
		<-r.loaded
		return r.debugger, r.failure
	}}
	s.ownHandlers = []handler{
		handleAction(s, Kill, func(context.Context, *gdb.Debugger, Nothing) error {
			killed.Store(true)
			r.kill()
			return nil
		}),
		handleQuery(s, TakeSample, func(ctx context.Context, d *gdb.Debugger, p Target) (Sample, error) {
			return takeSample(ctx, d, r.program.Place.Rank, p.Variables), nil
		}),
		handleAction(s, Detach, func(ctx context.Context, d *gdb.Debugger, _ Nothing) error {
			detached.Store(true)
			err := errors.Join(r.program.adopt(), d.Detach(ctx))
			if err == nil {
				// The next attach may follow the answer at once.
				r.marks.add(OnFree)
			}
			return err
		}),
	}
	abandoned, leave := newUplink(r.program.Place, s.serve).keepInBackground(r.plan.Grace)
	defer leave()
	r.load(s.notify)
	var done <-chan struct{}
	if r.failure == nil {
		done = r.debugger.Done()
		defer r.kill()
		stopRecorder := r.newRecorder().watch()
		defer stopRecorder()
	}
	for {
		select {
		case exit := <-r.exits:
			if !killed.Load() {
				return r.ended(exit)
			}
		case <-abandoned:
			return gdb.Exit{Code: exitFailure}, r.failure
		case caught := <-r.signals:
			// A program that is stopped cannot act on it.
			if isTermination(caught) && !r.runs() {
				return gdb.Exit{Signal: int(caught.(syscall.Signal))}, nil
			}
			r.forwardSignal(caught)
		case <-done:
			s.awaitLeaveReply()
			switch {
			case killed.Load():
				return gdb.Exit{Signal: int(syscall.SIGKILL)}, nil
			case detached.Load() && len(r.exits) == 0:
				leave()
				return r.runFree()
			}
			return r.finalExit()
		}
	}
}

func (r *rank) runs() bool {
	if r.failure != nil {
		return false
	}
	started, stop := r.debugger.State()
	return started && stop == nil
}

// runFree waits for a program that its debugger has left, or starts one that it never ran.
func (r *rank) runFree() (gdb.Exit, error) {
	if r.tool != nil {
		r.tool.stop()
	}
	r.marks.add(OnFree)
	r.input.end()
	spawned := r.program.child.Load()
	if r.wrapper == nil && spawned == nil && r.program.pid() == 0 {
		command := r.program.execCommand()
		return gdb.Exit{}, syscall.Exec(command[0], command, os.Environ())
	}
	go func() {
		for caught := range r.signals {
			r.forwardSignal(caught)
		}
	}()
	if r.wrapper != nil {
		r.wrapper.open()
		return r.wrapper.after(gdb.Exit{}), nil
	}
	if spawned != nil {
		return spawned.awaitFree(r.failure == nil)
	}
	return r.program.await()
}
