package simtest

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/stretchr/testify/require"

	"slipway/definitions"
	"slipway/definitions/document"
	"slipway/definitions/shell"
	"slipway/resourcemgr"
	"slipway/resourcemgr/allocation"
	"slipway/resourcemgr/host/hosttest"
	"slipway/resourcemgr/lifecycle"
)

// Idle is that of every simulated allocation.
const Idle = 3 * time.Minute

// Allocation is a job that holds nodes. It also plays the part of its keeper, which starts no job by itself.
type Allocation struct {
	*Job
	ID string

	world *World

	mu                    sync.Mutex
	within                map[string]*Job
	renewals, submissions int
	// hangsOnce is whether the next command takes effect, but never answers.
	hangsOnce bool
}

// Allocate submits an allocation. A World can have one.
func (w *World) Allocate(id string, asked definitions.Resources) *Allocation {
	w.t.Helper()
	w.WriteFile("definitions/hooks.sh", "slipway_nodes() { echo n1; }\n")
	w.Define("allocation.scripts = ['hooks.sh']")
	a := &Allocation{ID: id, world: w, within: map[string]*Job{}}
	w.Host.Install("sh", a.control)
	a.Job = w.Submit(id, func(s *resourcemgr.Submission) {
		s.Allocation = &allocation.Holding{Idle: document.Duration(Idle), Asked: asked}
	})
	return a
}

// Tell writes one of the keeper's files, and leaves a note.
func (a *Allocation) Tell(file, text string) {
	a.world.Host.Disk.Put(a.Path(file), text)
	a.record("")
	a.world.Settle()
}

// Within makes a job one within the allocation.
func (a *Allocation) Within(s *resourcemgr.Submission) {
	site, _, err := a.world.Hosts.SketchWithin(a.world.Ctx, resourcemgr.Placement{Allocation: a.ID}, s.Origin, nil)
	require.NoError(a.world.t, err)
	s.Within = site.Within
	s.Render = func(_ context.Context, site resourcemgr.Site) (*resourcemgr.Rendered, error) {
		job := *s.Draft
		job.Command = definitions.Invocation{
			Argv:    []shell.Word{"sh", "keeper-control.sh", "submit", site.Place.Root, shell.Word(site.Place.Folder)},
			Timeout: time.Minute,
		}
		return &job, nil
	}
}

// Submit sends a job within the allocation, which must be accepted, and returns the keeper's job.
func (a *Allocation) Submit(id string, options ...Option) *Job {
	a.world.t.Helper()
	job, err := a.world.TrySubmit(id, append(options, a.Within)...)
	require.NoError(a.world.t, err)
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.within[job.NativeID]
}

// Renewals counts how often the idle time has been started again.
func (a *Allocation) Renewals() int {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.renewals
}

// Submissions counts the runs of the submit command.
func (a *Allocation) Submissions() int {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.submissions
}

// LoseNextAnswer has the next command take effect, and then hang.
func (a *Allocation) LoseNextAnswer() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.hangsOnce = true
}

// control stands in for keeper-control.sh.
func (a *Allocation) control(ctx context.Context, p *hosttest.Process) int {
	a.mu.Lock()
	exitCode, hangs := a.obey(p), a.hangsOnce
	a.hangsOnce = false
	a.mu.Unlock()
	if hangs {
		return Hangs(ctx, p)
	}
	return exitCode
}

func (a *Allocation) obey(p *hosttest.Process) (exitCode int) {
	switch verb, root, rest := p.Argv[2], p.Argv[3], p.Argv[4:]; verb {
	case "renew":
		a.renewals++
	case "submit":
		a.submissions++
		folder := rest[0]
		if a.within[folder] == nil {
			a.within[folder] = &Job{
				scheduler: a.scheduler,
				id:        folder,
				task:      resourcemgr.NoTask,
				directory: path.Join(root, folder),
				inbox:     a.inbox,
				state:     lifecycle.Queued,
			}
		}
		_, _ = fmt.Fprintln(p.Stdout, folder)
	case "cancel":
		a.within[rest[0]].Stop(lifecycle.Cancelled)
	case "status":
		ended := slices.Contains(strings.Split(strings.TrimPrefix(rest[0], "ended="), ","), path.Base(a.directory))
		for folder, job := range a.within {
			state, reason := job.State(), "-"
			if ended && !state.Final() {
				state, reason = lifecycle.Failed, lifecycle.AllocationEnded
			}
			_, _ = fmt.Fprintln(p.Stdout, folder, "-", state, reason, "-", "-")
		}
	default:
		_, _ = fmt.Fprintln(p.Stderr, "there is no verb", verb)
		return 1
	}
	return 0
}
