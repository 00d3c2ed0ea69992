// Package servers leads an editor's own gdb to the gdbservers of a job in the mode server.
//
// Each job that is served has a goroutine, which ends with the job or at Close.
package servers

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"slipway/definitions/fault"
	"slipway/launch/activity"
	"slipway/launch/debug"
	"slipway/launch/debug/editors"
	"slipway/launch/debug/jobrelays"
	"slipway/launch/debug/relay"
	"slipway/launch/description"
	"slipway/launch/internal/gdbproxy"
	"slipway/launch/internal/jobinfo"
	"slipway/launch/internal/keylock"
	"slipway/launch/rankset"
	"slipway/resourcemgr"
	"slipway/resourcemgr/lifecycle"
)

// Jobs is what Servers needs to know about jobs.
type Jobs interface {
	jobinfo.Source
	Wait(ctx context.Context, id string, task int, until lifecycle.State) (resourcemgr.Job, error)
}

// Hosts reaches the host of a job.
type Hosts interface {
	Of(ctx context.Context, id string) (*resourcemgr.JobHost, error)
}

// Relays reaches the relays of a job.
type Relays interface {
	Traced(job *jobinfo.Job) (rankset.Set, error)
	Settings(d *description.Description, site *resourcemgr.Site) (jobrelays.Settings, error)
	OpenHub(
		ctx context.Context, job *jobinfo.Job, arrived func(relay.Hello, io.ReadWriteCloser), note func(string),
	) (*debug.Hub, error)
}

// Servers holds the jobs whose gdbservers this process leads to.
type Servers struct {
	jobs   Jobs
	hosts  Hosts
	relays Relays

	// opening has a lock for each job's folder, so that two requests open one hub.
	opening keylock.Locks
	// lifetime ends at Close, which then waits for serving.
	lifetime context.Context
	end      context.CancelFunc
	serving  sync.WaitGroup

	mu sync.Mutex
	// served is keyed by the job's folder, since an id may be used again.
	served map[string]*servedJob
}

// servedJob is the local end of one job's gdbservers.
type servedJob struct {
	proxy *gdbproxy.Proxy
	// described has no ranks, and folder holds its InitFile.
	described editors.Job
	folder    string
}

// New returns Servers that serve no job yet.
func New(jobs Jobs, hosts Hosts, relays Relays) *Servers {
	s := &Servers{jobs: jobs, hosts: hosts, relays: relays, served: map[string]*servedJob{}}
	s.lifetime, s.end = context.WithCancel(context.Background())
	return s
}

// Close ends what Configurations has opened. Ranks that have a gdb end, and the rest wait for another Slipway.
func (s *Servers) Close() {
	s.mu.Lock()
	s.end()
	s.mu.Unlock()
	s.serving.Wait()
}

// serve connects to a job's relays, unless this process has already.
func (s *Servers) serve(ctx context.Context, job *jobinfo.Job, progress activity.Progress) (*servedJob, error) {
	unlock, err := s.opening.Lock(ctx, job.Directory)
	if err != nil {
		return nil, err
	}
	defer unlock()
	s.mu.Lock()
	served := s.served[job.Directory]
	s.mu.Unlock()
	if served != nil {
		return served, nil
	}

	served, err = s.prepareFiles(ctx, job, progress)
	if err != nil {
		return nil, err
	}
	arrived := func(hello relay.Hello, stream io.ReadWriteCloser) { served.proxy.Arrived(hello.Rank, stream) }
	hub, err := s.relays.OpenHub(ctx, job, arrived, func(string) {})
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(served.folder))
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.served[job.Directory] = served
	s.serving.Go(func() { s.closeWithJob(job, served, hub) })
	return served, nil
}

// closeWithJob keeps a job's proxy open until the job ends, its hub is lost, or Servers is closed.
func (s *Servers) closeWithJob(job *jobinfo.Job, served *servedJob, hub *debug.Hub) {
	ctx, stop := context.WithCancel(s.lifetime)
	go func() {
		<-hub.Done()
		stop()
	}()
	_, err := s.jobs.Wait(ctx, job.ID, resourcemgr.NoTask, lifecycle.Completed)
	// A manager that cannot be asked for now is no reason to drop the debuggers.
	if err != nil && !fault.Is(err, fault.NotFound) {
		<-ctx.Done()
	}
	served.proxy.Close()
	_ = os.RemoveAll(served.folder)
	served.proxy.Drain(ctx)
	hub.Close()

	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.served, job.Directory)
}

// prepareFiles gathers on this machine what a gdb needs to read.
func (s *Servers) prepareFiles(ctx context.Context, job *jobinfo.Job, progress activity.Progress) (*servedJob, error) {
	program, libraries, err := s.symbols(ctx, job, progress)
	if err != nil {
		return nil, err
	}
	if strings.ContainsAny(program+libraries, "\r\n") {
		return nil, fault.New(fault.Unsupported, "no gdb command can name %q, which has a line break; rename it", program)
	}
	folder, err := os.MkdirTemp("", "slipway-")
	if err != nil {
		return nil, err
	}
	described := editors.Job{
		ID:        job.ID,
		Cwd:       job.Origin,
		Sources:   job.Found.Paths,
		Program:   program,
		Libraries: libraries,
		InitFile:  filepath.Join(folder, "gdbinit"),
	}
	commands := strings.Join(described.Setup(), "\n") + "\n"
	if err := os.WriteFile(described.InitFile, []byte(commands), 0o600); err != nil {
		return nil, errors.Join(err, os.RemoveAll(folder))
	}
	return &servedJob{proxy: gdbproxy.New(), described: described, folder: folder}, nil
}
