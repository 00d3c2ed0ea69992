package launch

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"slipway/definitions/fault"
	"slipway/launch/debug"
	"slipway/launch/debug/relay"
	"slipway/launch/rankset"
	"slipway/resourcemgr"
	"slipway/resourcemgr/lifecycle"
)

const (
	// samplePatience is for each node. Ranks that have not answered by then become a warning.
	samplePatience = 3 * time.Minute
	// nodesAtOnce bounds the commands, such as srun, that run on the login node.
	nodesAtOnce = 32
)

// Sampling names the ranks whose stacks are wanted.
type Sampling struct {
	ID    string         `json:"id"`
	Task  *int           `json:"task,omitempty" jsonschema:"One task of an array."`
	Ranks rankset.Set    `json:"ranks,omitempty" jsonschema:"Such as 0,5-7; all by default."`
	Full  bool           `json:"full,omitempty" jsonschema:"Keep the frames within libraries such as MPI, and all threads. Few stacks are then equal."`
	Debug map[string]any `json:"debug,omitempty" jsonschema:"The debugger and its attributes, as in a launch."`
}

// Stacks says where a running job's ranks are, and lets them run on. For a job that has ended, it gives what was recorded.
func (s *Service) Stacks(ctx context.Context, p Sampling, progress Progress) (debug.Stacks, error) {
	if err := s.RM.Jobs.NoticeStart(ctx, p.ID); err != nil {
		return debug.Stacks{}, err
	}
	job, err := s.singleJob(ctx, p.ID, p.Task)
	switch {
	case err != nil:
		return debug.Stacks{}, err
	case job.State.Final():
		return s.recordedStacks(ctx, &job, p)
	case job.State != lifecycle.Running:
		return debug.Stacks{}, fault.New(fault.Conflict, "job %s is %s, and has stacks only while it runs", job.ID, job.State)
	}
	progress.say("looking for the job's processes")
	found, err := s.processes(ctx, &job, p.Ranks, "")
	if err != nil {
		return debug.Stacks{}, err
	}
	held, err := s.held(ctx, &job)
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
	progress.say("taking stacks")
	samples, err := s.askRelays(ctx, &job, asked)
	paths := job.found.Paths
	if err == nil && len(free) > 0 {
		var e *entry
		if e, err = s.enter(ctx, &Attachment{Debug: p.Debug}, &job, free, progress); err != nil {
			return debug.Stacks{}, err
		}
		defer e.leave()
		var taken []relay.Sample
		taken, err = e.sample(ctx)
		samples, paths = append(samples, taken...), e.paths
	}
	stacks := debug.MergeStacks(samples, paths.Local, p.Full, found.missing...)
	stacks.Warnings = append(stacks.Warnings, found.Warnings...)
	if err == nil && len(stacks.Groups) == 0 {
		err = fault.New(fault.Conflict, "no stack of job %s can be had:\n%s", job.ID, strings.Join(stacks.Warnings, "\n"))
	}
	return stacks, err
}

// sample attaches to each process for a moment.
func (e *entry) sample(ctx context.Context) (samples []relay.Sample, err error) {
	sampler := &debug.Sampler{Opening: e.opening}
	e.hub.Arrived = sampler.Arrived
	hub, err := debug.OpenHub(ctx, e.hub)
	if err != nil {
		return nil, err
	}
	defer hub.Close()
	taken := make(chan relay.Sample, len(e.opening))
	var nodes errgroup.Group
	nodes.SetLimit(nodesAtOnce)
	for host, w := range e.ways {
		nodes.Go(func() error {
			ended := make(chan error, 1)
			go func() { ended <- hub.Enter(w.NodeCommand) }()
			failure := fmt.Errorf("no answer within %v", samplePatience)
			select {
			case <-ctx.Done():
				return ctx.Err()
			case err := <-ended:
				failure = cmp.Or(err, errRelayEnded)
			case <-time.After(samplePatience):
			}
			for _, rank := range w.ranks {
				sample, known := sampler.Sample(rank)
				if !known {
					sample = relay.Sample{Rank: rank, Error: fmt.Sprintf("on %s: %v", host, failure)}
				}
				if sample.Error != "" {
					sample.Error = e.tool.advice(sample.Error)
				}
				taken <- sample
			}
			return nil
		})
	}
	err = nodes.Wait()
	close(taken)
	for sample := range taken {
		samples = append(samples, sample)
	}
	return samples, err
}
