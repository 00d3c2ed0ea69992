package jobscript

import (
	"fmt"
	"slices"
	"strings"

	"slipway/definitions"
	"slipway/definitions/shell"
)

// FallbackLauncher starts the ranks of a job that lacks its first choice. The scripts of that choice ask for it, with
// slipway_fall_back.
type FallbackLauncher struct {
	// Programs are the names that it may have.
	Programs, Options []shell.Word
	Env               []definitions.Variable
	// Scripts is its own shell code. Only the job's first node reads that, so it can replace only the hook that starts.
	Scripts []string
}

// launcherScripts returns the launcher's part of the runtime. The scripts of each fallback are the body of a function,
// so that their hooks are defined only once it has been chosen.
func (s *Spec) launcherScripts() []string {
	scripts := slices.Clone(s.LauncherScripts)
	for i, fallback := range s.FallbackLaunchers {
		body := []string{`slipway_launcher_start() { slipway_start_ranks "$@"; }`}
		for _, script := range fallback.Scripts {
			body = append(body, asPart(script))
		}
		scripts = append(scripts, fmt.Sprintf("slipway_load_fallback_%d() {\n%s\n}\n", i, strings.Join(body, "\n")))
	}
	return scripts
}

// fallBack returns the lines of slipway_fall_back. It becomes the first fallback that is in PATH, or else returns.
func (s *Spec) fallBack() []string {
	var lines []string
	for i, fallback := range s.FallbackLaunchers {
		lines = append(lines, fmt.Sprintf("if slipway_pick %s; then", arguments(fallback.Programs)))
		for _, variable := range fallback.Env {
			lines = append(lines, "\texport "+assignment(variable))
		}
		lines = append(lines,
			fmt.Sprintf("\tslipway_load_fallback_%d", i),
			"\t"+`slipway_launcher_start "$slipway_found" `+arguments(fallback.Options),
			"fi")
	}
	return lines
}
