package launch

import (
	"context"
	"encoding/json"
	"fmt"

	"slipway/definitions/document"
	"slipway/definitions/fault"
	"slipway/launch/debug"
	"slipway/launch/internal/compiler"
	"slipway/resourcemgr"
	"slipway/resourcemgr/lifecycle"
)

// knownJob is a job on record, or one task of it, that is to be looked into. An adopted job has an empty launch.
type knownJob struct {
	resourcemgr.JobDetails
	task   int
	launch Description
	found  findings
}

func (s *Service) knownJob(ctx context.Context, id string, task *int) (job knownJob, err error) {
	if job.task = resourcemgr.NoTask; task != nil {
		if job.task = *task; job.task < 0 {
			return job, fault.At("task", "cannot be negative")
		}
	}
	if job.JobDetails, err = s.RM.Jobs.Details(ctx, id, job.task); err != nil {
		return job, err
	}
	if job.found, err = readFindings(job.Findings); err == nil && len(job.Launch) > 0 {
		err = document.DecodeJSON(job.Launch, &job.launch).Err()
	}
	job.launch = *job.found.Isolated.apply(&job.launch)
	return job, err
}

// singleJob is knownJob for a request that cannot be about a whole array.
func (s *Service) singleJob(ctx context.Context, id string, task *int) (knownJob, error) {
	job, err := s.knownJob(ctx, id, task)
	if job.Tasks != nil {
		err = fault.At("task", "job %s is an array; name one of its tasks", id)
	}
	return job, err
}

// findings is what was settled on the host for a launch's tool and folder. It is kept with the job.
type findings struct {
	Variant string `json:"variant,omitempty"`
	// Program is the one that was built for the tool, within cwd.
	Program string `json:"program,omitempty"`
	// Folder holds that build, as Digest describes it. Libraries are the paths of its shared ones.
	Folder    string   `json:"folder,omitempty"`
	Digest    string   `json:"digest,omitempty"`
	Libraries []string `json:"libraries,omitempty"`
	// Caveats are the warnings about the build that every report repeats.
	Caveats []string         `json:"caveats,omitempty"`
	Paths   compiler.PathMap `json:"paths,omitempty"`
	Missing string           `json:"missing,omitempty"`
	Viewer  string           `json:"viewer,omitempty"`
	// Relays are those of a debugged job, and Protocol is what they speak.
	Relays   debug.Relays `json:"relays,omitzero"`
	Protocol string       `json:"protocol,omitempty"`
	// Isolated is set if the job has a folder of its own.
	Isolated *isolation `json:"isolated,omitempty"`
}

// unknownVariant stands in until the host has been asked.
const unknownVariant = "VARIANT"

func readFindings(stored json.RawMessage) (found findings, err error) {
	if len(stored) == 0 {
		return findings{Variant: unknownVariant}, nil
	}
	err = json.Unmarshal(stored, &found)
	return found, err
}

// describeState is what follows "the job is" in a message.
func describeState(status lifecycle.Status) string {
	switch {
	case status.Reason != "":
		return fmt.Sprintf("%s (%s)", status.State, status.Reason)
	case status.Signal != "":
		return fmt.Sprintf("%s (signal %s)", status.State, status.Signal)
	case status.ExitCode != nil:
		return fmt.Sprintf("%s (exit code %d)", status.State, *status.ExitCode)
	}
	return string(status.State)
}
