package cli

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"slipway/launch/resolve"
	"slipway/launch/submission"
)

// dryRun prints what a request would run.
func (a *app) dryRun(o *launchOptions, request params) error {
	if o.debugs {
		subtable(subtable(request, "launch"), "debug")
		request["target"] = o.target
	}
	if o.profiles || o.debugs {
		_, err := show(a, "launch/resolve", request, printResolved)
		return err
	}
	_, err := show(a, "job/preview", request, printPreview)
	return err
}

func printPreview(preview submission.Preview) error {
	command := shellescape.QuoteCommand(preview.Command)
	if preview.Stdin != "" {
		command += " < " + shellescape.Quote(preview.Stdin)
	}
	warn(preview.Warnings)
	if command == "" {
		notice("nothing is queued")
	} else {
		notice("the submit command is %s", command)
	}
	return printCode(preview.Script)
}

// printResolved shows what is worth knowing of a launch's commands; --json has them all.
func printResolved(resolved resolve.Resolved) error {
	warn(resolved.Warnings)
	var lines []string
	if resolved.Setup != "" {
		lines = append(lines, "# setup", resolved.Setup)
	}
	for _, language := range []string{"c", "cxx", "fortran"} {
		if compiler, ok := resolved.Compilers[language]; ok {
			lines = append(lines, "# "+language,
				shellescape.QuoteCommand(compiler.Compile), shellescape.QuoteCommand(compiler.Link))
		}
	}
	for _, step := range resolved.Processes {
		lines = append(lines, linesOfStep(resolved, step)...)
	}
	if resolved.RestartTogether && len(resolved.Processes) > 1 {
		lines = append(lines, "# to restart one, restart all")
	}
	return printCode(strings.Join(lines, "\n") + "\n")
}

func linesOfStep(resolved resolve.Resolved, step resolve.Step) []string {
	heading := "# run"
	if step.Rank != nil {
		heading += fmt.Sprint(" for rank ", *step.Rank)
	}
	if step.Host != "" {
		heading += " on " + printable(step.Host)
	}
	builds := func(earlier resolve.Step) bool { return earlier.Role == "build" || earlier.Input != "" }
	if slices.ContainsFunc(resolved.Build, builds) {
		heading += ", after the steps that --json lists under build"
	}
	lines := []string{heading, "cd " + shellescape.Quote(step.Cwd)}
	if resolved.Data != "" {
		lines = append(lines, shellescape.QuoteCommand([]string{"mkdir", "-p", resolved.Data}))
	}
	lines = append(lines, shellescape.QuoteCommand(append(assignments(step.Env), step.Argv...)))
	for line := range strings.Lines(step.Input) {
		lines = append(lines, "# and type: "+strings.TrimSpace(line))
	}
	return lines
}

// assignments returns the env command that sets these variables, or nothing if there are none.
func assignments(env map[string]string) (words []string) {
	for _, name := range slices.Sorted(maps.Keys(env)) {
		words = append(words, name+"="+env[name])
	}
	if len(words) > 0 {
		words = append([]string{"env"}, words...)
	}
	return words
}
