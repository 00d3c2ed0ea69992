package scheduler

import (
	"cmp"
	"context"
	"slices"

	"slipway/definitions"
	"slipway/definitions/shell"
)

// Job names a job in a query about many.
type Job struct {
	// Root is the folder above the job's, and may be empty.
	Root       shell.Word
	Cluster    string
	References []definitions.Reference
	// Owner is the user to whom the job belongs, or empty if it may be anybody's.
	Owner string
	// EndedAllocation is the folder of the allocation that the job is within, if that is over.
	EndedAllocation string
}

// maxArguments keeps a list of ids well within the 128 KiB that Linux allows one argument.
const maxArguments = 100_000

// Report runs the status, history or find command for jobs, as few times as it can.
func (s *Scheduler) Report(ctx context.Context, command string, jobs []Job, emit func(definitions.Record)) error {
	for _, batch := range batches(jobs, s.Definition.Honours("folders")) {
		_, err := s.ask(ctx, command, batch, func(report definitions.Record) {
			report.Cluster = batch.Cluster
			emit(report)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// batches returns the variables for each run of a command. byFolder is whether the command names the jobs' folders.
func batches(jobs []Job, byFolder bool) (all []definitions.Variables) {
	// compare is 0 for two jobs that one run can ask about.
	compare := func(a, b Job) int {
		if byFolder {
			return cmp.Or(cmp.Compare(a.Cluster, b.Cluster), cmp.Compare(a.Root, b.Root))
		}
		return cmp.Compare(a.Cluster, b.Cluster)
	}
	jobs = slices.SortedStableFunc(slices.Values(jobs), compare)
	room, owners := 0, ownersOf(jobs)
	for i, job := range jobs {
		if i > 0 && compare(jobs[i-1], job) != 0 {
			room = 0
		}
		for _, reference := range job.References {
			size := len(reference.NativeID) + 1
			if byFolder {
				size += len(reference.Folder) + 1
			}
			if size > room {
				all = append(all, definitions.Variables{Root: job.Root, Cluster: job.Cluster, Owners: owners})
				room = maxArguments
			}
			last := &all[len(all)-1]
			last.Jobs = append(last.Jobs, reference)
			if job.EndedAllocation != "" && !slices.Contains(last.Within.Ended, job.EndedAllocation) {
				last.Within.Ended = append(last.Within.Ended, job.EndedAllocation)
			}
			room -= size
		}
	}
	return all
}

// ownersOf returns the users to whom jobs belong, or nil if a job may be anybody's.
func ownersOf(jobs []Job) (owners []string) {
	for _, job := range jobs {
		if job.Owner == "" {
			return nil
		}
		if !slices.Contains(owners, job.Owner) {
			owners = append(owners, job.Owner)
		}
	}
	return owners
}
