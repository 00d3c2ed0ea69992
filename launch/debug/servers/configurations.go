package servers

import (
	"cmp"
	"context"
	"errors"
	"net"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"slipway/definitions/fault"
	"slipway/launch/activity"
	"slipway/launch/debug/editors"
	"slipway/launch/debug/relay"
	"slipway/launch/internal/gdbproxy"
	"slipway/launch/internal/jobinfo"
	"slipway/launch/internal/tool"
	"slipway/launch/rankset"
	"slipway/resourcemgr"
	"slipway/resourcemgr/lifecycle"
)

// Request asks how an editor's own gdb connects to a job's ranks.
type Request struct {
	ID       string         `json:"id" jsonschema:"A job in the mode server. It may still be waiting."`
	Format   editors.Format `json:"format"`
	Ranks    rankset.Set    `json:"ranks,omitempty" jsonschema:"Only these, such as 0,5-7. The others wait for their gdb all the same."`
	LocalGDB string         `json:"localGdb,omitempty" jsonschema:"The gdb on this machine, such as gdb-multiarch; gdb by default."`
}

// Configurations listens for a gdb for each rank that has had none, and says how to connect.
func (s *Servers) Configurations(
	ctx context.Context, request Request, progress activity.Progress,
) (editors.Configurations, error) {
	var none editors.Configurations
	if request.Format == "" {
		return none, fault.At("format", "is required: %s", strings.Join(request.Format.Choices(), ", "))
	}
	job, err := s.awaitBuilt(ctx, request.ID)
	if err != nil {
		return none, err
	}
	ranks, err := s.chooseRanks(job, request.Ranks)
	if err != nil {
		return none, err
	}
	served, err := s.serve(ctx, job, progress)
	if err != nil {
		return none, err
	}
	// gdb for Windows has no Unix sockets.
	listening, used, err := served.listen(ranks, request.Format.NeedsTCP() || runtime.GOOS == "windows")
	if err != nil {
		return none, err
	}
	var warnings []string
	if len(used) > 0 {
		warning := "a gdb has connected to " + rankset.Of(used...).Ranks() + " already, and a rank takes no second one"
		if len(listening) == 0 {
			return none, fault.New(fault.Conflict, "%s; submit the job again", warning)
		}
		warnings = append(warnings, warning)
	}

	described := served.described
	described.Ranks = listening
	described.GDB = cmp.Or(request.LocalGDB, tool.DefaultDebugger)
	if found, err := exec.LookPath(described.GDB); err == nil {
		// cppdbg wants the whole path.
		described.GDB, _ = filepath.Abs(found)
	} else {
		warnings = append(warnings, described.GDB+" is not found on this machine; "+
			"install a gdb for the cluster's processor, and give its path in localGdb")
	}
	configurations := described.Write(request.Format)
	configurations.Warnings = append(configurations.Warnings, warnings...)
	return configurations, nil
}

// listen returns an address for each rank that has had no gdb, and the numbers of the others.
func (j *servedJob) listen(ranks rankset.Set, overTCP bool) (listening []editors.Rank, used []int, err error) {
	for _, rank := range ranks.Numbers() {
		address, err := j.proxy.Address(rank, overTCP)
		switch {
		case errors.Is(err, gdbproxy.ErrUsed):
			used = append(used, rank)
		case errors.Is(err, net.ErrClosed):
			return nil, nil, fault.New(fault.Conflict,
				"job %s has ended, or another Slipway has taken it over", j.described.ID)
		case err != nil:
			return nil, nil, err
		default:
			listening = append(listening, editors.Rank{Rank: rank, Address: address})
		}
	}
	return listening, used, nil
}

// awaitBuilt returns a live job in the mode server, once it has been built.
func (s *Servers) awaitBuilt(ctx context.Context, id string) (*jobinfo.Job, error) {
	if _, err := s.jobs.Wait(ctx, id, resourcemgr.NoTask, lifecycle.Queued); err != nil {
		return nil, err
	}
	job, err := jobinfo.Read(ctx, s.jobs, id, nil)
	switch {
	case err != nil:
		return nil, err
	case job.Debug != string(relay.Server):
		return nil, fault.New(fault.Conflict, `job %s has no gdbservers; submit it with debug.mode = "server"`, job.ID)
	case job.State.Final() || job.State == lifecycle.Submitting:
		return nil, fault.New(fault.Conflict,
			"job %s is %s, so it has no rank to connect to", job.ID, jobinfo.State(job.Status))
	}
	return job, nil
}

// chooseRanks returns the ranks that are asked for, by default all that have a gdbserver.
func (s *Servers) chooseRanks(job *jobinfo.Job, asked rankset.Set) (rankset.Set, error) {
	traced, err := s.relays.Traced(job)
	if err != nil || asked == nil {
		return traced, err
	}
	if absent := asked.Without(traced); len(absent) > 0 {
		return nil, fault.At("ranks", "job %s has no gdbserver for %s, only for %s", job.ID, absent.Ranks(), traced.Ranks())
	}
	return asked, nil
}
