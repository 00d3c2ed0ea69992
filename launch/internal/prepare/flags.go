package prepare

import (
	"context"
	"fmt"
	"strings"

	"slipway/launch/description"
	"slipway/launch/internal/buildstamp"
	"slipway/launch/internal/compiler"
	"slipway/launch/internal/runner"
)

// warnOfUnusedFlags warns if a build that has ended shows that it has not used build.flags, or gives no sign that it
// has. The folder must still have the stamp of the build before.
func (p *preparation) warnOfUnusedFlags(ctx context.Context, flags *compiler.FlagCheck, stamp *buildstamp.Build) {
	var warning string
	switch {
	case flags.Command != "":
		warning = fmt.Sprintf("a compiler ran without %s; have the build pass it one of $%s. Its command was: %s",
			strings.Join(flags.Missing, " "), strings.Join(description.FlagVariables(), ", $"), flags.Command)
	case flags.Used || p.result.ExitCode != 0:
		return
	default:
		repeats, changed, err := stamp.Repeats(ctx, runner.Shell(p.host))
		if err != nil || repeats || len(changed) > 0 {
			// The build before had the same flags.
			return
		}
		warning = "the build's output shows no compiler that got them. If they are new, build from clean: " +
			"make keeps what is up to date, and CMake keeps the flags of its first run"
	}
	p.result.Warnings = append(p.result.Warnings, "build.flags: "+warning)
}
