package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"text/tabwriter"
	"unicode"

	"slipway/resourcemgr"
	"slipway/resourcemgr/lifecycle"
)

func printJSON(value any) error {
	encoder := json.NewEncoder(os.Stdout)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// printable keeps other people's text, such as a job's name, from steering the terminal.
func printable(text string) string {
	return strings.Map(func(c rune) rune {
		if unicode.IsControl(c) {
			return ' '
		}
		return c
	}, text)
}

func printableLines(text string) []string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = printable(line)
	}
	return lines
}

// table prints a row for each item. heading has a tab between its columns.
func table[T any](heading string, items []T, row func(T) []any) error {
	out := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	if heading != "" {
		fmt.Fprintln(out, heading)
	}
	for _, item := range items {
		var cells []string
		for _, value := range row(item) {
			cells = append(cells, printable(cell(value)))
		}
		fmt.Fprintln(out, strings.TrimRight(strings.Join(cells, "\t"), "\t"))
	}
	return out.Flush()
}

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

// detail says in a few words what there is to know beside a job's state.
func detail(status lifecycle.Status, tasks map[lifecycle.State]int) string {
	var parts []string
	if status.Stale {
		parts = append(parts, "stale")
	}
	if status.Reason != "" {
		parts = append(parts, status.Reason)
	}
	if status.Signal != "" {
		parts = append(parts, "signal "+status.Signal)
	}
	if status.ExitCode != nil && status.State != lifecycle.Completed {
		parts = append(parts, fmt.Sprint("exit code ", *status.ExitCode))
	}
	for _, state := range status.State.Choices() {
		if count := tasks[lifecycle.State(state)]; count > 0 {
			parts = append(parts, fmt.Sprint(count, " ", state))
		}
	}
	return strings.Join(parts, ", ")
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
	return printable(text)
}

func printSummary(job resourcemgr.Job) error {
	_, err := fmt.Println(summary(job))
	return err
}

// notice tells the user something on standard error.
func notice(format string, args ...any) {
	lines := printableLines(fmt.Sprintf(format, args...))
	fmt.Fprintln(os.Stderr, "slipway:", strings.Join(lines, "\n  "))
}

func warn(warnings []string) {
	for _, warning := range warnings {
		notice("warning: %s", warning)
	}
}
