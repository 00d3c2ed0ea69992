package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"slipway/resourcemgr"
	"slipway/resourcemgr/lifecycle"
)

// reportFindingsAndEnd is reportEnd for a job that may have run under a checker.
func (a *app) reportFindingsAndEnd(job resourcemgr.Job) error {
	if !a.json {
		if err := printFindings(job); err != nil {
			return err
		}
	}
	if job.Check != nil && job.State == lifecycle.Completed && *job.ExitStatus != 0 {
		return exitCode(*job.ExitStatus)
	}
	return reportEnd(job)
}

// reportIfChecked reports on a run if it is a job that has ended under a checker, and tells whether it is.
func (a *app) reportIfChecked(run params) (isChecked bool, err error) {
	if run["id"] == nil {
		return false, nil
	}
	encoded, err := call[json.RawMessage](a, "job/get", params{"id": run["id"], "refresh": true})
	if err != nil {
		return false, err
	}
	var job resourcemgr.Job
	if err := json.Unmarshal(encoded, &job); err != nil || job.Check == nil {
		return false, err
	}
	if !job.State.Final() {
		return true, fmt.Errorf("job %s is %s, and has findings only once it has ended", job.ID, job.State)
	}
	if a.json {
		if err := printJSON(encoded); err != nil {
			return true, err
		}
	}
	return true, a.reportFindingsAndEnd(job)
}

// printFindings prints what a checker has found, as a compiler would, and then its verdict.
func printFindings(job resourcemgr.Job) error {
	if job.Check == nil || !job.State.Final() {
		return nil
	}
	here, _ := os.Getwd()
	var lines []string
	for _, m := range job.Messages {
		// The others are the compiler's.
		if m.Ranks != "" {
			lines = append(lines, findingLines(m, here)...)
		}
	}
	if err := printLines(lines); err != nil {
		return err
	}
	warn(job.Check.Notes)
	if job.Check.Summary != "" {
		notice("job %s: %s", job.ID, job.Check.Summary)
	}
	return nil
}

func findingLines(m resourcemgr.Message, here string) []string {
	heading := fmt.Sprintf("%s: %s (rank %s)", m.Severity, m.Message, m.Ranks)
	if strings.ContainsAny(m.Ranks, ",-") {
		heading = fmt.Sprintf("%s: %s (ranks %s)", m.Severity, m.Message, m.Ranks)
	}
	if m.File != "" {
		place := fmt.Sprintf("%s:%d", nameFrom(here, m.File), m.Line)
		if m.Column > 0 {
			place += fmt.Sprint(":", m.Column)
		}
		heading = place + ": " + heading
	}
	lines := append([]string{heading}, frameLines(m.Stack, here)...)
	for _, related := range m.Related {
		lines = append(lines, "  "+related.Message+":")
		lines = append(lines, frameLines(related.Stack, here)...)
	}
	return append(lines, "")
}

func frameLines(stack []resourcemgr.Frame, here string) (lines []string) {
	for _, frame := range stack {
		place := cmp.Or(frame.Object, "?")
		if frame.File != "" {
			place = fmt.Sprintf("%s:%d", nameFrom(here, frame.File), frame.Line)
		}
		lines = append(lines, fmt.Sprintf("    %s  %s", cmp.Or(frame.Function, "?"), place))
	}
	return lines
}

// nameFrom returns a file's path from a folder, if it is within that.
func nameFrom(folder, file string) string {
	if within, err := filepath.Rel(folder, file); err == nil && filepath.IsLocal(within) {
		return within
	}
	return file
}
