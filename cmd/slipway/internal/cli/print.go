package cli

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"slipway/resourcemgr"
	"slipway/resourcemgr/lifecycle"
)

// cell writes a value for a table. It shortens a long list, and writes - for what is not known.
func cell(value any) string {
	switch typed := value.(type) {
	case *int:
		if typed == nil {
			return "-"
		}
		return fmt.Sprint(*typed)
	case []string:
		if len(typed) > 4 {
			return fmt.Sprintf("%s and %d more", strings.Join(typed[:3], ","), len(typed)-3)
		}
		return cmp.Or(strings.Join(typed, ","), "-")
	}
	return fmt.Sprint(value)
}

func timeCell(t time.Time) string {
	if t.IsZero() {
		return "-"
	}
	return t.Local().Format("Jan 02 15:04:05")
}

// detail says in a few words what there is to know beside a job's state.
func detail(status lifecycle.Status, tasks map[lifecycle.State]int) string {
	var parts []string
	if status.Stale {
		parts = append(parts, "stale")
	}
	if status.Reason != "" {
		parts = append(parts, status.Reason)
	}
	if end := describeEnd(status); end != "" {
		parts = append(parts, end)
	}
	for _, state := range status.State.Choices() {
		if count := tasks[lifecycle.State(state)]; count > 0 {
			parts = append(parts, fmt.Sprint(count, " ", state))
		}
	}
	return strings.Join(parts, ", ")
}

// describeEnd says how a job ended, or the rank that failed first. It is empty for a job that is live or has completed.
func describeEnd(status lifecycle.Status) string {
	var parts []string
	if status.Signal != "" {
		parts = append(parts, "signal "+status.Signal)
	}
	if status.ExitCode != nil && status.State != lifecycle.Completed {
		parts = append(parts, fmt.Sprint("exit code ", *status.ExitCode))
	}
	end := strings.Join(parts, ", ")
	switch {
	case status.Rank == nil:
		return end
	case end == "":
		return fmt.Sprint("rank ", *status.Rank)
	}
	return fmt.Sprintf("rank %d: %s", *status.Rank, end)
}

// summary is one line about a job.
func summary(job resourcemgr.Job) string {
	text := "job " + job.ID
	if job.Task != nil {
		text += fmt.Sprint(" task ", *job.Task)
	}
	text += " is " + string(job.State)
	if job.State == lifecycle.Running && len(job.Nodes) > 0 {
		text += " on " + cell(job.Nodes)
	}
	if more := detail(job.Status, job.Tasks); more != "" {
		text += " (" + more + ")"
	}
	return text
}

func printSummary(job resourcemgr.Job) error {
	return printLine("%s", summary(job))
}

func warn(warnings []string) {
	for _, warning := range warnings {
		notice("warning: %s", warning)
	}
}
