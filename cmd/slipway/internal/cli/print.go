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
	if more := job.Detail(job.Tasks); more != "" {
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
