package launch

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

// Processes is what is found of a running job.
type Processes struct {
	Processes  []resourcemgr.Process    `json:"processes"`
	Missing    string                   `json:"missing,omitempty" jsonschema:"The ranks that the job should have, and that are not found, such as 2-3."`
	Unsearched []resourcemgr.Unsearched `json:"unsearched,omitempty" jsonschema:"The nodes of the job that could not be searched."`
	Unfollowed []string                 `json:"unfollowed,omitempty" jsonschema:"The nodes on which the job runs a launcher, or ssh, of which no process is found."`
	Warnings   []string                 `json:"warnings,omitempty" jsonschema:"What the list lacks, in words."`

	// missing is Missing as numbers.
	missing []int
}

// Processes lists the ranks of a running job, or of one task of it, and says which it cannot find.
func (s *Service) Processes(ctx context.Context, id string, task int) (Processes, error) {
	found, err := s.RM.Ranks.Find(ctx, id, task)
	if err != nil {
		return Processes{}, err
	}
	return describeProcesses(found), nil
}

func describeProcesses(found resourcemgr.Found) Processes {
	result := Processes{
		Processes:  append([]resourcemgr.Process{}, found.Processes...),
		Unsearched: found.Unsearched,
		Unfollowed: found.Unfollowed,
	}
	if len(found.Missing) > 0 {
		missing := rankset.Of(found.Missing...)
		result.Missing, result.missing = missing.String(), found.Missing
		result.Warnings = append(result.Warnings, fmt.Sprintf(
			"%s of %d cannot be found: ended, not yet started, or on a node that was not searched",
			missing.Ranks(), len(found.Processes)+len(found.Missing)))
	}
	for _, node := range found.Unsearched {
		result.Warnings = append(result.Warnings, fmt.Sprintf("the node %s cannot be searched: %s", node.Host, node.Reason))
	}
	if len(found.Unfollowed) > 0 {
		result.Warnings = append(result.Warnings, fmt.Sprintf(
			"what a launcher or ssh on %s has started cannot be found; it may be on a node that was not searched",
			strings.Join(found.Unfollowed, ", ")))
	}
	if i := slices.IndexFunc(found.Processes, func(p resourcemgr.Process) bool { return p.OwnRank != nil }); i >= 0 {
		first := found.Processes[i]
		result.Warnings = append(result.Warnings, fmt.Sprintf(
			"the job runs several MPI programs at once, so their ranks are numbered on: rank %d is rank %d of the second",
			first.Rank, *first.OwnRank))
	}
	return result
}

func ranksOf(processes []resourcemgr.Process) rankset.Set {
	var numbers []int
	for _, process := range processes {
		numbers = append(numbers, process.Rank)
	}
	return rankset.Of(numbers...)
}

// processes returns the chosen ranks of a job, where nil is all. If some are known to run the program, it leaves out the others.
func (s *Service) processes(ctx context.Context, job *knownJob, chosen rankset.Set, program string) (Processes, error) {
	found, err := s.RM.Ranks.Find(ctx, job.ID, job.task)
	if err != nil {
		return Processes{}, err
	}
	result := describeProcesses(found)
	runsOther := func(process resourcemgr.Process) bool { return process.Program != path.Base(program) }
	if running := slices.DeleteFunc(slices.Clone(found.Processes), runsOther); len(running) > 0 {
		result.Processes = running
	}
	present := ranksOf(result.Processes)
	absent := chosen.Without(present)
	reasons := strings.Join(append([]string{""}, result.Warnings...), "\n")
	switch {
	case len(result.Processes) == 0:
		return Processes{}, fault.New(fault.NotFound, "no process of job %s is found; it may be about to start them, or have ended%s", job.ID, reasons)
	case slices.ContainsFunc(found.Missing, func(rank int) bool { return chosen != nil && chosen.Covers(rank) }):
		return Processes{}, fault.At("ranks", "of job %s, only %s can be found%s", job.ID, present.Ranks(), reasons)
	case len(absent) > 0:
		return Processes{}, fault.At("ranks", "job %s has no %s, only %s%s", job.ID, absent.Ranks(), present.Ranks(), reasons)
	case chosen != nil:
		isOther := func(process resourcemgr.Process) bool { return !chosen.Covers(process.Rank) }
		return Processes{Processes: slices.DeleteFunc(result.Processes, isOther)}, nil
	}
	if others := ranksOf(found.Processes).Without(present); len(others) > 0 {
		result.Warnings = append(result.Warnings, fmt.Sprintf("%s left out, for running another program than %s", others.Ranks(), path.Base(program)))
	}
	return result, nil
}
