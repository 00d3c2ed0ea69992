package launch

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"slipway/definitions/fault"
	"slipway/launch/debug/editors"
	"slipway/launch/debug/relay"
	"slipway/launch/internal/gdbproxy"
	"slipway/launch/rankset"
	"slipway/resourcemgr"
	"slipway/resourcemgr/lifecycle"
)

// Configuring asks for the way from an editor's own gdb to a job's ranks.
type Configuring struct {
	ID       string         `json:"id" jsonschema:"A job in the mode server. It may still be waiting."`
	Format   editors.Format `json:"format"`
	Ranks    rankset.Set    `json:"ranks,omitempty" jsonschema:"Only these, such as 0,5-7. The others wait for their gdb all the same."`
	LocalGDB string         `json:"localGdb,omitempty" jsonschema:"The gdb on this machine, such as gdb-multiarch; gdb by default."`
}

// servers holds the jobs whose gdbservers this process leads to. A goroutine ends each with its job, or at Close.
type servers struct {
	mu     sync.Mutex
	jobs   map[string]*served
	closed bool
	all    sync.WaitGroup
}

type served struct {
	board *gdbproxy.Proxy
	// job has no ranks, and folder holds its InitFile.
	job    editors.Job
	folder string
	end    context.CancelFunc
}

// Close ends what debug/configurations has opened. Ranks that have a gdb end, and the rest wait for another Slipway.
func (s *Service) Close() {
	s.servers.mu.Lock()
	s.servers.closed = true
	for _, job := range s.servers.jobs {
		job.end()
	}
	s.servers.mu.Unlock()
	s.servers.all.Wait()
}

// Configurations listens for a gdb for each rank that has had none, and says how to connect.
func (s *Service) Configurations(ctx context.Context, request Configuring, progress Progress) (none editors.Configurations, err error) {
	if request.Format == "" {
		return none, fault.At("format", "is required: %s", strings.Join(request.Format.Choices(), ", "))
	}
	job, ranks, err := s.waitingServers(ctx, request)
	if err != nil {
		return none, err
	}
	open, err := s.serve(ctx, &job, progress)
	if err != nil {
		return none, err
	}
	described, used := open.job, []int(nil)
	for _, rank := range ranks.Numbers() {
		// gdb for Windows has no Unix sockets.
		switch address, err := open.board.Address(rank, request.Format.NeedsTCP() || runtime.GOOS == "windows"); {
		case errors.Is(err, gdbproxy.ErrUsed):
			used = append(used, rank)
		case errors.Is(err, net.ErrClosed):
			return none, fault.New(fault.Conflict, "job %s has ended, or another Slipway has taken it over", job.ID)
		case err != nil:
			return none, err
		default:
			described.Ranks = append(described.Ranks, editors.Rank{Rank: rank, Address: address})
		}
	}
	var warnings []string
	if len(used) > 0 {
		warnings = append(warnings, "a gdb has connected to "+rankset.Of(used...).Ranks()+" already, and a rank takes no second one")
	}
	if len(described.Ranks) == 0 {
		return none, fault.New(fault.Conflict, "%s; submit the job again", warnings[0])
	}
	// cppdbg wants the whole path.
	described.GDB = cmp.Or(request.LocalGDB, defaultDebugger)
	if found, err := exec.LookPath(described.GDB); err == nil {
		described.GDB, _ = filepath.Abs(found)
	} else {
		warnings = append(warnings, described.GDB+" is not found on this machine; install a gdb for the cluster's processor, and give its path in localGdb")
	}
	configurations := described.Write(request.Format)
	configurations.Warnings = append(configurations.Warnings, warnings...)
	return configurations, nil
}

// waitingServers returns a job in the mode server, once it has been built, and the ranks that are asked for.
func (s *Service) waitingServers(ctx context.Context, request Configuring) (job knownJob, ranks rankset.Set, err error) {
	if _, err = s.RM.Jobs.Wait(ctx, request.ID, resourcemgr.NoTask, lifecycle.Queued); err != nil {
		return job, nil, err
	}
	switch job, err = s.knownJob(ctx, request.ID, nil); {
	case err != nil:
		return job, nil, err
	case job.Debug != string(relay.Server):
		return job, nil, fault.New(fault.Conflict, "job %s has no gdbservers; submit it with debug.mode = \"server\"", job.ID)
	case job.State.Final() || job.State == lifecycle.Submitting:
		return job, nil, fault.New(fault.Conflict, "job %s is %s, so it has no rank to connect to", job.ID, describeState(job.Status))
	}
	if ranks, err = s.traced(&job); err != nil || request.Ranks == nil {
		return job, ranks, err
	}
	if absent := request.Ranks.Without(ranks); len(absent) > 0 {
		err = fault.At("ranks", "job %s has no gdbserver for %s, only for %s", job.ID, absent.Ranks(), ranks.Ranks())
	}
	return job, request.Ranks, err
}

// serve connects to a job's relays, unless this process has already.
func (s *Service) serve(ctx context.Context, job *knownJob, progress Progress) (*served, error) {
	done, err := s.takeTurn(ctx, job.Directory)
	if err != nil {
		return nil, err
	}
	defer done()
	all := &s.servers
	all.mu.Lock()
	open := all.jobs[job.Directory]
	all.mu.Unlock()
	if open != nil {
		return open, nil
	}
	if open, err = s.describe(ctx, job, progress); err != nil {
		return nil, err
	}
	hub, err := s.openHub(ctx, job, func(hello relay.Hello, stream io.ReadWriteCloser) { open.board.Arrived(hello.Rank, stream) }, func(string) {})
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(open.folder))
	}
	lasting, end := context.WithCancel(context.Background())
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.jobs == nil {
		all.jobs = map[string]*served{}
	}
	if open.end, all.jobs[job.Directory] = end, open; all.closed {
		end()
	}
	go func() {
		<-hub.Done()
		end()
	}()
	all.all.Go(func() {
		// A manager that cannot be asked for now is no reason to drop the debuggers.
		if _, err := s.RM.Jobs.Wait(lasting, job.ID, resourcemgr.NoTask, lifecycle.Completed); err != nil && !fault.Is(err, fault.NotFound) {
			<-lasting.Done()
		}
		open.board.Close()
		_ = os.RemoveAll(open.folder)
		open.board.Drain(lasting)
		hub.Close()
		all.mu.Lock()
		defer all.mu.Unlock()
		delete(all.jobs, job.Directory)
	})
	return open, nil
}

// describe gathers on this machine what a gdb needs to read.
func (s *Service) describe(ctx context.Context, job *knownJob, progress Progress) (_ *served, err error) {
	open := &served{board: gdbproxy.New(), job: editors.Job{ID: job.ID, Cwd: job.Origin, Sources: job.found.Paths}}
	if open.job.Program, open.job.Libraries, err = s.symbols(ctx, job, progress); err != nil {
		return nil, err
	}
	if slices.ContainsFunc([]string{open.job.Program, open.job.Libraries}, func(path string) bool { return strings.ContainsAny(path, "\r\n") }) {
		return nil, fault.New(fault.Unsupported, "no gdb command can name %q, which has a line break; rename it", open.job.Program)
	}
	if open.folder, err = os.MkdirTemp("", "slipway-"); err != nil {
		return nil, err
	}
	open.job.InitFile = filepath.Join(open.folder, "gdbinit")
	if err := os.WriteFile(open.job.InitFile, []byte(strings.Join(open.job.Setup(), "\n")+"\n"), 0o600); err != nil {
		return nil, errors.Join(err, os.RemoveAll(open.folder))
	}
	return open, nil
}
