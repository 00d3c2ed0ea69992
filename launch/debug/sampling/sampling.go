// Package sampling says where the ranks of a job are: it takes their stacks while
// the job runs, and reads those that were recorded once it has ended.
package sampling

import (
	"context"
	"strings"
	"time"

	"slipway/definitions/fault"
	"slipway/launch/activity"
	"slipway/launch/debug"
	"slipway/launch/debug/jobrelays"
	"slipway/launch/internal/jobinfo"
	"slipway/launch/processes"
	"slipway/launch/rankset"
	"slipway/resourcemgr"
	"slipway/resourcemgr/lifecycle"
)

const (
	// sampleTimeout is for each node. Ranks that have not answered by then become a warning.
	sampleTimeout = 3 * time.Minute
	// nodesAtOnce bounds the commands, such as srun, that run on the login node.
	nodesAtOnce = 32
)

// Request names the ranks whose stacks are wanted.
type Request struct {
	ID        string         `json:"id"`
	Task      *int           `json:"task,omitempty" jsonschema:"One task of an array."`
	Ranks     rankset.Set    `json:"ranks,omitempty" jsonschema:"Such as 0,5-7; all by default."`
	Full      bool           `json:"full,omitempty" jsonschema:"Keep the frames within libraries such as MPI, and all threads. Few stacks are then equal."`
	Variables bool           `json:"variables,omitempty" jsonschema:"Add the variables of the innermost frame in the user's own code, merged over ranks."`
	Debug     map[string]any `json:"debug,omitempty" jsonschema:"The debugger and its attributes, as in a launch."`
}

// Jobs is what sampling needs to know about jobs.
type Jobs interface {
	jobinfo.Source
	Get(ctx context.Context, id string, task int) (resourcemgr.Job, error)
	NoticeStart(ctx context.Context, id string) error
}

// Relays reaches the relays of a job.
type Relays interface {
	Traced(job *jobinfo.Job) (rankset.Set, error)
	Recording(ctx context.Context, job *jobinfo.Job) (rankset.Set, error)
	RequestStacks(ctx context.Context, job *jobinfo.Job, token string) error
	ReadRecords(ctx context.Context, job *jobinfo.Job, occasions ...string) (jobrelays.Records, error)
	Reach(
		ctx context.Context, a *debug.Attachment, job *jobinfo.Job,
		running []resourcemgr.Process, progress activity.Progress,
	) (*jobrelays.Access, error)
}

// Sampler takes stacks. It has no state of its own.
type Sampler struct {
	Jobs   Jobs
	Ranks  processes.Finder
	Relays Relays
}

// Take says where a running job's ranks are, and lets them run on. For a job that has ended, it gives what was recorded.
func (s *Sampler) Take(ctx context.Context, request Request, progress activity.Progress) (debug.Stacks, error) {
	if err := s.Jobs.NoticeStart(ctx, request.ID); err != nil {
		return debug.Stacks{}, err
	}
	job, err := jobinfo.ReadSingle(ctx, s.Jobs, request.ID, request.Task)
	switch {
	case err != nil:
		return debug.Stacks{}, err
	case job.State.Final():
		return s.recorded(ctx, job, request)
	case job.State != lifecycle.Running:
		return debug.Stacks{}, fault.New(fault.Conflict,
			"job %s is %s, and has stacks only while it runs", job.ID, job.State)
	}
	return s.live(ctx, job, request, progress)
}

// live asks the ranks that have a debugger through their relays, and attaches to the others for a moment.
func (s *Sampler) live(
	ctx context.Context, job *jobinfo.Job, request Request, progress activity.Progress,
) (debug.Stacks, error) {
	progress.Say("looking for the job's processes")
	found, err := processes.Choose(ctx, s.Ranks, job.ID, job.TaskIndex, processes.Choice{Ranks: request.Ranks})
	if err != nil {
		return debug.Stacks{}, err
	}
	held, err := s.Relays.Recording(ctx, job)
	if err != nil {
		return debug.Stacks{}, err
	}
	var free []resourcemgr.Process
	var asked []int
	for _, process := range found.Processes {
		if held != nil && held.Covers(process.Rank) {
			asked = append(asked, process.Rank)
		} else {
			free = append(free, process)
		}
	}

	progress.Say("taking stacks")
	samples, err := s.askRelays(ctx, job, asked, request.Variables)
	if err != nil {
		return debug.Stacks{}, err
	}
	paths := job.Found.Paths
	if len(free) > 0 {
		access, err := s.Relays.Reach(ctx, &debug.Attachment{Debug: request.Debug}, job, free, progress)
		if err != nil {
			return debug.Stacks{}, err
		}
		defer access.Leave()
		taken, err := attachAndSample(ctx, access, request.Variables)
		if err != nil {
			return debug.Stacks{}, err
		}
		samples = append(samples, taken...)
		paths = access.Paths
	}

	stacks := debug.MergeStacks(samples, paths.Local, request.Full, found.MissingRanks()...)
	stacks.Warnings = append(stacks.Warnings, found.Warnings...)
	if len(stacks.Groups) == 0 {
		return debug.Stacks{}, fault.New(fault.Conflict,
			"no stack of job %s can be had:\n%s", job.ID, strings.Join(stacks.Warnings, "\n"))
	}
	return stacks, nil
}
