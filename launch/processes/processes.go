// Package processes lists the ranks of a running job, and says in words what the list lacks.
package processes

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"slipway/definitions/fault"
	"slipway/launch/rankset"
	"slipway/resourcemgr"
)

// List is what is found of a running job.
type List struct {
	Processes  []resourcemgr.Process    `json:"processes"`
	Missing    string                   `json:"missing,omitempty" jsonschema:"The ranks that the job should have, and that are not found, such as 2-3."`
	Unsearched []resourcemgr.Unsearched `json:"unsearched,omitempty" jsonschema:"The nodes of the job that could not be searched."`
	Unfollowed []string                 `json:"unfollowed,omitempty" jsonschema:"The nodes on which the job runs a launcher, or ssh, of which no process is found."`
	Warnings   []string                 `json:"warnings,omitempty" jsonschema:"What the list lacks, in words."`

	missing []int
}

// MissingRanks is Missing as numbers.
func (l List) MissingRanks() []int { return l.missing }

// Finder searches a job's nodes for its processes.
type Finder interface {
	Find(ctx context.Context, id string, task int) (resourcemgr.Found, error)
}

// All lists the ranks of a running job, or of one task of it, and says which it cannot find.
func All(ctx context.Context, finder Finder, id string, task int) (List, error) {
	found, err := finder.Find(ctx, id, task)
	if err != nil {
		return List{}, err
	}
	return describe(found), nil
}

func describe(found resourcemgr.Found) List {
	list := List{
		Processes:  append([]resourcemgr.Process{}, found.Processes...),
		Unsearched: found.Unsearched,
		Unfollowed: found.Unfollowed,
	}
	if len(found.Missing) > 0 {
		missing := rankset.Of(found.Missing...)
		list.Missing = missing.String()
		list.missing = found.Missing
		list.warn("%s of %d cannot be found: ended, not yet started, or on a node that was not searched",
			missing.Ranks(), len(found.Processes)+len(found.Missing))
	}
	for _, node := range found.Unsearched {
		list.warn("the node %s cannot be searched: %s", node.Host, node.Reason)
	}
	if len(found.Unfollowed) > 0 {
		list.warn("what a launcher or ssh on %s has started cannot be found; it may be on a node that was not searched",
			strings.Join(found.Unfollowed, ", "))
	}
	for _, process := range found.Processes {
		if process.OwnRank != nil {
			list.warn("the job runs several MPI programs at once, so their ranks are numbered on: "+
				"rank %d is rank %d of the second", process.Rank, *process.OwnRank)
			break
		}
	}
	return list
}

func (l *List) warn(format string, args ...any) {
	l.Warnings = append(l.Warnings, fmt.Sprintf(format, args...))
}

func ranksOf(processes []resourcemgr.Process) rankset.Set {
	var numbers []int
	for _, process := range processes {
		numbers = append(numbers, process.Rank)
	}
	return rankset.Of(numbers...)
}

// Choice picks some of a job's processes.
type Choice struct {
	// Ranks is nil for all.
	Ranks rankset.Set
	// Program leaves out the processes that run another, if some are known to run this one.
	Program string
}

// Choose lists the chosen processes of a job. It fails if there is none, or if a rank that was named is not found.
func Choose(ctx context.Context, finder Finder, id string, task int, choice Choice) (List, error) {
	list, err := All(ctx, finder, id, task)
	if err != nil {
		return List{}, err
	}
	found := ranksOf(list.Processes)
	program := path.Base(choice.Program)
	runsAnother := func(p resourcemgr.Process) bool { return p.Program != program }
	running := slices.DeleteFunc(slices.Clone(list.Processes), runsAnother)
	if len(running) > 0 {
		list.Processes = running
	}
	present := ranksOf(list.Processes)
	reasons := strings.Join(append([]string{""}, list.Warnings...), "\n")
	if len(list.Processes) == 0 {
		return List{}, fault.New(fault.NotFound,
			"no process of job %s is found; it may be about to start them, or have ended%s", id, reasons)
	}
	if choice.Ranks == nil {
		if others := found.Without(present); len(others) > 0 {
			list.warn("%s left out, for running another program than %s", others.Ranks(), program)
		}
		return list, nil
	}
	if slices.ContainsFunc(list.missing, choice.Ranks.Covers) {
		return List{}, fault.At("ranks", "of job %s, only %s can be found%s", id, present.Ranks(), reasons)
	}
	if absent := choice.Ranks.Without(present); len(absent) > 0 {
		return List{}, fault.At("ranks", "job %s has no %s, only %s%s", id, absent.Ranks(), present.Ranks(), reasons)
	}
	isOther := func(p resourcemgr.Process) bool { return !choice.Ranks.Covers(p.Rank) }
	return List{Processes: slices.DeleteFunc(list.Processes, isOther)}, nil
}
