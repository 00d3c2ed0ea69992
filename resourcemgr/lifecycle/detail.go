package lifecycle

import (
	"fmt"
	"strings"
)

// Detail says in a few words what there is to know beside the state. tasks is nil unless the job is an array.
func (s Status) Detail(tasks map[State]int) string {
	var parts []string
	if s.Stale {
		parts = append(parts, "stale")
	}
	if s.Reason != "" {
		parts = append(parts, s.Reason)
	}
	if end := s.describeEnd(); end != "" {
		parts = append(parts, end)
	}
	for _, state := range order {
		if count := tasks[state]; count > 0 {
			parts = append(parts, fmt.Sprint(count, " ", state))
		}
	}
	return strings.Join(parts, ", ")
}

// describeEnd says how a job ended, or the rank that failed first. It is empty for a job that is live or has completed.
func (s Status) describeEnd() string {
	var parts []string
	if s.Signal != "" {
		parts = append(parts, "signal "+s.Signal)
	}
	if s.ExitCode != nil && s.State != Completed {
		parts = append(parts, fmt.Sprint("exit code ", *s.ExitCode))
	}
	end := strings.Join(parts, ", ")
	switch {
	case s.Rank == nil:
		return end
	case end == "":
		return fmt.Sprint("rank ", *s.Rank)
	}
	return fmt.Sprintf("rank %d: %s", *s.Rank, end)
}
