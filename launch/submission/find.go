package submission

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"slipway/definitions"
	"slipway/definitions/fault"
	"slipway/launch/description"
	"slipway/resourcemgr"
	"slipway/resourcemgr/allocation"
	"slipway/resourcemgr/lifecycle"
)

// Found is the allocation that a launch fits, if there is one.
type Found struct {
	Allocation *resourcemgr.Job         `json:"allocation,omitempty"`
	Launch     *description.Description `json:"launch,omitempty" jsonschema:"What to submit instead, so that the same job runs there."`
	Reason     string                   `json:"reason,omitempty" jsonschema:"Why none fits. It is absent if the launch's manager has none that runs."`
}

// FindAllocation looks among the running allocations of a launch's manager for one in which the launch would run as it
// does in the queue. It prefers one that has no jobs, and then the newest.
func (s *Submitter) FindAllocation(ctx context.Context, request *description.Request) (Found, error) {
	d := &request.Launch
	if d.Within != "" || d.Allocation != nil {
		return Found{}, nil
	}
	config, scheduler, err := s.Managers.Config(d.ManagerName())
	if err != nil {
		return Found{}, err
	}
	live, err := s.liveJobs(ctx, config.Name)
	if err != nil {
		return Found{}, err
	}
	forQueue, others := splitAttributes(d.Attributes, scheduler)
	var reasons []string
	for _, held := range leastBusyFirst(live) {
		moved := *request
		moved.Launch = movedInto(held.ID, *d, scheduler)
		reason := whyNot(&moved.Launch, &held)
		if reason == "" {
			if reason, err = s.lackedAttribute(ctx, held.ID, config, forQueue); err != nil {
				return Found{}, err
			}
		}
		// The allocation has these, and they would only draw warnings.
		moved.Launch.Resources.Queue, moved.Launch.Resources.Account = "", ""
		moved.Launch.Attributes = others
		if reason == "" {
			reason = firstProblem(s.Check(ctx, &moved))
		}
		if reason == "" {
			return Found{Allocation: &held, Launch: &moved.Launch}, nil
		}
		reasons = append(reasons, fmt.Sprintf("allocation %s: %s", held.ID, reason))
	}
	return Found{Reason: strings.Join(reasons, "; ")}, nil
}

// liveJobs returns those of a manager, and contacts it only about allocations that are stale. Such a one may have
// started or been released while no Slipway was watching.
func (s *Submitter) liveJobs(ctx context.Context, manager string) ([]resourcemgr.Job, error) {
	filter := resourcemgr.Filter{Manager: manager, Live: true, Offline: true, Page: resourcemgr.Page{Limit: 10_000}}
	live, err := s.Jobs.List(ctx, filter)
	if err != nil {
		return nil, err
	}
	stale := slices.DeleteFunc(slices.Clone(live.Jobs), func(job resourcemgr.Job) bool {
		return job.Allocation == nil || !job.Stale
	})
	if len(stale) == 0 {
		return live.Jobs, nil
	}
	for _, held := range stale {
		// After a logout only the submission may log in, so the record has to do.
		if err := s.Jobs.Confirm(ctx, held.ID); err != nil && !fault.Is(err, fault.Auth) {
			return nil, err
		}
	}
	live, err = s.Jobs.List(ctx, filter)
	return live.Jobs, err
}

// leastBusyFirst returns the allocations that run among some live jobs.
func leastBusyFirst(live []resourcemgr.Job) (running []resourcemgr.Job) {
	busy := map[string]int{}
	for _, job := range live {
		busy[job.Within]++
		if job.Allocation != nil && job.State == lifecycle.Running {
			running = append(running, job)
		}
	}
	slices.SortStableFunc(running, func(a, b resourcemgr.Job) int { return busy[a.ID] - busy[b.ID] })
	return running
}

// movedInto returns a launch within an allocation, with the size that it would have in the queue.
func movedInto(id string, d description.Description, scheduler *definitions.Definition) description.Description {
	defaults := scheduler.Resources
	d.Within = id
	d.Resources = d.Resources.Or(definitions.Resources{
		Ranks:        defaults.Ranks,
		Nodes:        defaults.Nodes,
		RanksPerNode: defaults.RanksPerNode,
		Threads:      defaults.Threads,
	})
	if d.Resources.Nodes == nil {
		ranks, _, _ := d.Resources.Layout()
		d.Resources.Ranks = &ranks
	}
	return d
}

// whyNot says why a launch that could be made to run within an allocation had better queue, or returns "".
func whyNot(d *description.Description, held *resourcemgr.Job) string {
	summary, resources := held.Allocation, d.Resources
	left := time.Until(summary.Ends)
	switch {
	case d.OnlyBuilds():
		return "a build needs no nodes"
	case d.IsScript():
		return "a script has directives of its own"
	case d.Array != "" || d.Hold || len(d.After) > 0:
		return "an array, and a job that is held or waits for another, belong in the queue"
	case resources.Queue != "" && resources.Queue != summary.Queue:
		return fmt.Sprintf("it is in %s, and the launch names the queue %s",
			cmp.Or(summary.Queue, "the default queue"), resources.Queue)
	case resources.Account != "" && resources.Account != summary.Account:
		return "it is not charged to the account " + resources.Account
	case resources.Exclusive && !summary.Exclusive:
		return "it shares its nodes with other jobs"
	case !summary.Ends.IsZero() && left <= allocation.Walltime(resources):
		return fmt.Sprintf("it has only %v left", max(left, 0).Round(time.Second))
	}
	return ""
}

// splitAttributes tells the attributes that only the scheduler's queue reads from those that hold within an allocation.
func splitAttributes(attributes map[string]any, scheduler *definitions.Definition) (forQueue, others map[string]any) {
	forQueue, others = map[string]any{}, map[string]any{}
	within := scheduler.Within()
	for name, value := range attributes {
		if within != nil && within.Attributes.Has(name) && !within.Honours("attributes."+name) {
			forQueue[name] = value
		} else {
			others[name] = value
		}
	}
	return forQueue, others
}

// lackedAttribute names a wanted attribute that an allocation was not submitted with, or returns "". Such an attribute
// may choose the nodes, as Slurm's constraint does, so the launch would run on other hardware than it has asked for.
func (s *Submitter) lackedAttribute(
	ctx context.Context, id string, config resourcemgr.Config, wanted map[string]any,
) (reason string, _ error) {
	if len(wanted) == 0 {
		return "", nil
	}
	held, err := s.Jobs.Get(ctx, id, resourcemgr.NoTask)
	if err != nil {
		return "", err
	}
	var launch description.Description
	if err := json.Unmarshal(held.Launch, &launch); err != nil {
		return "", err
	}
	for _, name := range slices.Sorted(maps.Keys(wanted)) {
		own, isGiven := launch.Attributes[name]
		if !isGiven {
			own = config.Attributes[name]
		}
		// TOML and JSON give the same number different types.
		has, _ := json.Marshal(own)
		wants, _ := json.Marshal(wanted[name])
		if !bytes.Equal(has, wants) {
			return fmt.Sprintf("it was not submitted with the attribute %s = %s", name, wants), nil
		}
	}
	return "", nil
}

func firstProblem(err error) string {
	if problems := fault.ProblemsOf(err); len(problems) > 0 {
		return problems[0].Message
	}
	if err != nil {
		return err.Error()
	}
	return ""
}
