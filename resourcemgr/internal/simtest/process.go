package simtest

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"slipway/definitions"
	"slipway/resourcemgr"
	"slipway/resourcemgr/lifecycle"
)

// Process is a Service, as one Slipway process has it, and what that has told its client.
type Process struct {
	*resourcemgr.Service
	// Ctx is for requests. It ends after a simulated hour, so that a test which waits in vain fails.
	Ctx context.Context

	t *testing.T

	mu            sync.Mutex
	jobNews       map[string][]string
	managerStates []string
}

// NewProcess opens a further process on the user's files. It closes with the test.
func (w *World) NewProcess() *Process {
	ctx, cancel := context.WithTimeout(context.Background(), time.Hour)
	p := &Process{Ctx: ctx, t: w.t, jobNews: map[string][]string{}}
	p.Service = resourcemgr.New(resourcemgr.Options{
		Managers:       w.Path("managers"),
		State:          w.Path("state"),
		Catalog:        definitions.NewCatalog([]string{w.Path("definitions")}),
		JobChanged:     func(job resourcemgr.Job) { p.noteJob(job.ID, Summary(job)) },
		JobForgotten:   func(id string) { p.noteJob(id, "forgotten") },
		ManagerChanged: p.noteManager,
		ManagerRemoved: func(string) {},
		Ask:            w.User.ask,
		Hosts:          w.Network,
	})
	w.t.Cleanup(func() {
		cancel()
		p.Close()
	})
	return p
}

// Crash puts a new process in the place of the World's, which seems to have been killed: the locks that show it to
// be alive are gone. The test must have left the old one waiting for a command that hangs.
func (w *World) Crash() {
	require.NoError(w.t, os.RemoveAll(w.Path("state/owners")))
	w.Process = w.NewProcess()
}

// Summary describes a job in a few words, such as "failed 3", "failed timeout TERM" or "queued stale".
func Summary(job resourcemgr.Job) string {
	words := []string{string(job.State)}
	if job.Reason != "" && job.State != lifecycle.Lost {
		words = append(words, job.Reason)
	}
	if job.ExitCode != nil && job.State == lifecycle.Failed {
		words = append(words, fmt.Sprint(*job.ExitCode))
	}
	if job.Signal != "" {
		words = append(words, job.Signal)
	}
	if job.Stale {
		words = append(words, "stale")
	}
	return strings.Join(words, " ")
}

func (p *Process) noteJob(id, news string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.jobNews[id] = append(p.jobNews[id], news)
}

func (p *Process) noteManager(manager resourcemgr.Manager) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.managerStates = append(p.managerStates, string(manager.State))
}

// Told returns the Summary of each change that the client has heard of a job, without repeats.
func (p *Process) Told(id string) []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Compact(slices.Clone(p.jobNews[id]))
}

// ToldOfManagers returns each state that the client has heard of any manager.
func (p *Process) ToldOfManagers() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.managerStates)
}

// Get returns a job, which must exist.
func (p *Process) Get(id string) resourcemgr.Job {
	p.t.Helper()
	job, err := p.Jobs.Get(p.Ctx, id, resourcemgr.NoTask)
	require.NoError(p.t, err)
	return job
}

// State returns the Summary of a job as it is now.
func (p *Process) State(id string) string {
	p.t.Helper()
	return Summary(p.Get(id))
}

// End waits until a job is final, and returns its Summary.
func (p *Process) End(id string) string {
	p.t.Helper()
	job, err := p.Jobs.Wait(p.Ctx, id, resourcemgr.NoTask, lifecycle.Completed)
	require.NoError(p.t, err)
	return Summary(job)
}

// Cancel cancels a whole job, and returns its Summary.
func (p *Process) Cancel(id string) (string, error) {
	job, err := p.Control.Cancel(p.Ctx, id, resourcemgr.NoTask)
	return Summary(job), err
}

// Manager returns the World's manager as clients see it.
func (p *Process) Manager() resourcemgr.Manager {
	p.t.Helper()
	manager, err := p.Managers.Describe(Manager)
	require.NoError(p.t, err)
	return manager
}
