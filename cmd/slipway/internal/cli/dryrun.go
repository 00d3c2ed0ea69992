package cli

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"slipway/launch"
)

func printPreview(preview launch.Preview) error {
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
func printResolved(resolved launch.Resolved) error {
	warn(resolved.Warnings)
	var lines []string
	if resolved.Setup != "" {
		lines = append(lines, "# setup", resolved.Setup)
	}
	for _, language := range []string{"c", "cxx", "fortran"} {
		if compiler, ok := resolved.Compilers[language]; ok {
			lines = append(lines, "# "+language, shellescape.QuoteCommand(compiler.Compile), shellescape.QuoteCommand(compiler.Link))
		}
	}
	for _, step := range resolved.Processes {
		lines = append(lines, "# run")
		if step.Rank != nil {
			lines[len(lines)-1] += fmt.Sprint(" for rank ", *step.Rank)
		}
		if step.Host != "" {
			lines[len(lines)-1] += " on " + printable(step.Host)
		}
		if slices.ContainsFunc(resolved.Build, func(before launch.Step) bool { return before.Role == "build" || before.Input != "" }) {
			lines[len(lines)-1] += ", after the steps that --json lists under build"
		}
		lines = append(lines, "cd "+shellescape.Quote(step.Cwd))
		if resolved.Data != "" {
			lines = append(lines, shellescape.QuoteCommand([]string{"mkdir", "-p", resolved.Data}))
		}
		lines = append(lines, shellescape.QuoteCommand(append(assignments(step.Env), step.Argv...)))
		for line := range strings.Lines(step.Input) {
			lines = append(lines, "# and type: "+strings.TrimSpace(line))
		}
	}
	if resolved.RestartTogether && len(resolved.Processes) > 1 {
		lines = append(lines, "# to restart one, restart all")
	}
	return printCode(strings.Join(lines, "\n") + "\n")
}

func assignments(env map[string]string) (words []string) {
	for _, name := range slices.Sorted(maps.Keys(env)) {
		words = append(words, name+"="+env[name])
	}
	if len(words) > 0 {
		words = append([]string{"env"}, words...)
	}
	return words
}
