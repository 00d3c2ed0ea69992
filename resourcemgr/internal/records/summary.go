package records

import (
	"cmp"

	"slipway/definitions"
	"slipway/resourcemgr/lifecycle"
)

// JobAction is something that a client may offer to do with a job.
type JobAction string

// Choices lists the actions, in the order of a job's.
func (JobAction) Choices() []string {
	return []string{
		"cancel", "deallocate", "hold", "release", "suspend", "resume", "signal",
		"stacks", "attach", "forward", "profile", "rerun", "rerunFailed", "forget",
	}
}

// reasonsWithin says why a job waits within an allocation, or has ended with it.
var reasonsWithin = map[string]string{
	"allocation":              "its allocation has not started",
	"resources":               "waits for room",
	"priority":                "waits behind an older job",
	"tooLarge":                "too large for its allocation",
	lifecycle.AllocationEnded: "its allocation ended",
}

// Summarize sets Summary and Actions from the other fields. has tells whether the job's scheduler has a command.
func (j *Job) Summarize(has func(command string) bool) {
	j.Summary = j.summary()
	j.Actions = nil
	for _, action := range JobAction("").Choices() {
		if j.allows(action, has) {
			j.Actions = append(j.Actions, JobAction(action))
		}
	}
}

func (j *Job) summary() string {
	text, status := string(j.State), j.Status
	if status.Stale {
		text, status.Stale = "stale: was "+text, false
	}
	if j.Within != "" {
		status.Reason = cmp.Or(reasonsWithin[j.Reason], j.Reason)
	}
	if detail := status.Detail(j.Tasks); detail != "" {
		text += " (" + detail + ")"
	}
	return text
}

func (j *Job) allows(action string, has func(command string) bool) bool {
	runsProgram := j.State == lifecycle.Running && j.Allocation == nil
	// An adopted job has no cwd, and no launch. A debug session is started again by its debugger.
	canRerun := j.Final && j.Cwd != "" && j.Debug != "session"
	switch action {
	case "cancel":
		return !j.Final && j.Allocation == nil
	case "deallocate":
		return !j.Final && j.Allocation != nil
	case "hold":
		return j.hasUnit(lifecycle.Queued) && has(definitions.Hold)
	case "release":
		return j.hasUnit(lifecycle.Held) && has(definitions.Release)
	case "suspend":
		return j.hasUnit(lifecycle.Running) && has(definitions.Suspend)
	case "resume":
		return j.hasUnit(lifecycle.Suspended) && has(definitions.Resume)
	case "signal":
		return (j.hasUnit(lifecycle.Running) || j.hasUnit(lifecycle.Suspended)) && has(definitions.Signal)
	case "stacks":
		return runsProgram || (j.Final && j.State != lifecycle.Completed && j.Debug == "unattended")
	case "attach", "forward":
		return runsProgram
	case "profile":
		return j.Final && j.Profiler != "" && !j.Started.IsZero()
	case "rerun":
		return canRerun
	case "rerunFailed":
		return canRerun && j.Tasks != nil && j.State != lifecycle.Completed
	case "forget":
		// Only a whole array can be forgotten.
		return j.Final && j.Task == nil
	}
	return false
}

// hasUnit reports whether the job, or one of its tasks, is in a state.
func (j *Job) hasUnit(state lifecycle.State) bool { return j.State == state || j.Tasks[state] > 0 }
