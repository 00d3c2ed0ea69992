package relay

import (
	"context"
	"errors"
	"os"
	"runtime"
	"strings"
	"sync"

	"slipway/launch/debug/gdb"
	"slipway/launch/debug/internal/proc"
	"slipway/launch/rankset"
	"slipway/resourcemgr/jobscript"
)

// runAttached serves ranks of this node until the session leaves or is lost, and then lets them run on.
func runAttached(directory string) error {
	plan, err := readPlan(directory)
	if err != nil {
		return err
	}
	ranks, err := rankset.Parse(os.Getenv(RanksVariable))
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	go func(signals <-chan os.Signal) {
		for caught := range signals {
			if isTermination(caught) {
				stop()
			}
		}
	}(catchSignals())
	// A gdb that has read MPI's symbols is large, and the job may have taken most of the memory.
	samples := make(chan struct{}, min(runtime.NumCPU(), 8))
	gdbs := &attachingGDBs{plan: plan, separate: plan.Separate || len(ranks.Numbers()) == 1}
	defer gdbs.stop()
	var all sync.WaitGroup
	failures := make(chan error, len(ranks.Numbers()))
	for _, number := range ranks.Numbers() {
		all.Go(func() {
			a := &attachment{plan: plan, gdbs: gdbs, rank: number, samples: samples}
			a.open = a.attach
			a.ownHandlers = []handler{
				handle(TakeSample, a.sample),
				handleAction(&a.server, Detach, func(ctx context.Context, d *gdb.Debugger, _ Nothing) error {
					return d.Detach(ctx)
				}),
				handleAction(&a.server, Kill, func(ctx context.Context, d *gdb.Debugger, _ Nothing) error {
					return d.Kill(ctx)
				}),
			}
			l := newUplink(jobRank{Directory: directory, Task: jobscript.NoTask, Rank: number}, a.serve)
			err := l.connectOnce(ctx)
			l.close()
			a.release(true)
			failures <- err
		})
	}
	all.Wait()
	close(failures)
	for err := range failures {
		if err != nil {
			return err
		}
	}
	return nil
}

// attachingGDBs hands out the gdbs of a node's ranks.
type attachingGDBs struct {
	plan Plan

	mu sync.Mutex
	// separate is whether each rank gets its own.
	separate bool
	// shared is empty until a rank needs one. room is how many more ranks the last of them takes.
	shared []*sharedGDB
	room   int
}

// get returns a part of the shared gdb, unless the target would change or hold up that gdb for other ranks: a container
// needs its own sysroot, and gdb waits for a process that is stuck in the kernel, as on a file system that hangs.
func (g *attachingGDBs) get(target Target) (*tool, error) {
	if target.Core == "" && !gdb.InContainer(target.PID) && !strings.Contains(proc.ThreadStates(target.PID), "D") {
		if shared := g.share(); shared != nil {
			return shared.connect()
		}
	}
	return g.plan.startGDB(false)
}

// share returns nil if ranks are not to share a gdb, or cannot. One that is full or has died is followed by another.
func (g *attachingGDBs) share() *sharedGDB {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.separate {
		return nil
	}
	if g.room == 0 || g.shared[len(g.shared)-1].HasEnded() {
		started, err := g.plan.startSharedGDB(false)
		if err != nil {
			g.separate = true
			return nil
		}
		g.shared, g.room = append(g.shared, started), ranksPerGDB
	}
	g.room--
	return g.shared[len(g.shared)-1]
}

func (g *attachingGDBs) stop() {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, shared := range g.shared {
		shared.tool.stop()
	}
}

// attachment is a gdb on a process that was running already, or on a core file.
type attachment struct {
	server
	plan    Plan
	gdbs    *attachingGDBs
	rank    int
	samples chan struct{}

	holding  sync.Mutex
	tool     *tool
	debugger *gdb.Debugger
	left     bool
}

func (a *attachment) attach(ctx context.Context, target Target) (*gdb.Debugger, error) {
	a.holding.Lock()
	defer a.holding.Unlock()
	if a.left {
		return nil, errors.New("the session has ended")
	}
	if target.OfJob {
		if err := target.verify(); err != nil {
			return nil, err
		}
		target = target.resolveProgram()
		// A rank's pid is that of its relay until the program starts.
		if strings.Contains(proc.CommandLine(target.PID), " relay rank ") {
			return nil, errors.New("its program has not started, and waits for a debug session; attach to the job")
		}
	}
	t, err := a.gdbs.get(target)
	if err != nil {
		return nil, err
	}
	d := a.plan.drive(t, a.rank, a.notify)
	if target.Core != "" {
		_, err = d.OpenCore(ctx, target.Program, target.Core)
	} else {
		_, err = d.Attach(ctx, target.PID, target.Program)
	}
	if err != nil {
		return nil, t.explain(err)
	}
	a.tool, a.debugger = t, d
	return d, nil
}

// release detaches. With forGood, no later request attaches again.
func (a *attachment) release(forGood bool) {
	a.holding.Lock()
	defer a.holding.Unlock()
	a.left = a.left || forGood
	if a.tool == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), detachTimeout)
	defer cancel()
	// It may have ended, or been detached from. Failing that, gdb detaches at the end of its input.
	_ = a.debugger.Detach(ctx)
	a.tool.stop()
	a.tool = nil
}

func (a *attachment) sample(ctx context.Context, target Target) (Sample, error) {
	if d := a.opened.Load(); d != nil {
		return takeSample(ctx, d, a.rank, target.Variables), nil
	}
	a.samples <- struct{}{}
	defer func() { <-a.samples }()
	d, err := a.attach(ctx, target)
	if err != nil {
		return Sample{}, err
	}
	defer a.release(false)
	return takeSample(ctx, d, a.rank, target.Variables), nil
}
