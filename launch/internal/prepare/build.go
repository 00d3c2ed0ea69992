package prepare

import (
	"context"
	_ "embed" // for the script
	"io"
	"maps"
	"path"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"slipway/definitions/shell"
	"slipway/launch/description"
	"slipway/launch/internal/buildstamp"
	"slipway/launch/internal/compiler"
	"slipway/launch/internal/instrument"
	"slipway/launch/internal/runner"
	"slipway/launch/internal/sourcemap"
	"slipway/resourcemgr"
	"slipway/resourcemgr/jobscript"
)

//go:embed flags.sh
var flagsScript string

// Build is a build as it is going to run.
type Build struct {
	description.Build
	// Recipe says how it is built for a tool. It is nil for an ordinary build.
	Recipe *instrument.Recipe
}

// toolFolder returns the folder within cwd that a build for a tool runs in, or "".
func (b *Build) toolFolder() string {
	if b.Recipe == nil {
		return ""
	}
	return b.Recipe.Folder
}

// Argv returns the command that runs the build's code with an interpreter.
func (b *Build) Argv(site *resourcemgr.Site, interpreter shell.Word) []shell.Word {
	argv := []shell.Word{interpreter, "-e", "-c", shell.Word(b.Code())}
	if len(b.Flags) == 0 {
		return argv
	}
	// What the variables hold is known only after setup and modules.
	addFlags := shell.Words(runner.Sh(site), "-c", shell.WithoutComments(flagsScript), "sh",
		strings.Join(description.FlagVariables(), " "), shellescape.QuoteCommand(b.Flags))
	return append(addFlags, argv...)
}

// HostCommand returns the build as a command for the login node.
func (b *Build) HostCommand(d *description.Description, site *resourcemgr.Site) *runner.Command {
	command := runner.NewCommand(d, site, jobscript.BuildFolder, b.Argv(site, jobscript.Shell)...)
	command.WithAgent = true
	command.Log = site.Place.Directory + shell.Word("/"+resourcemgr.BuildOutput)
	if b.Recipe == nil {
		return command
	}
	command.Files = map[string]string{"prepare.sh": b.Recipe.Script()}
	command.Before = [][]shell.Word{{"sh", command.Directory + "/prepare.sh"}}
	command.RunIn = command.Cwd + "/" + shell.Word(b.Recipe.Folder)
	command.Program = instrument.Enter(command.Program...)
	if len(b.Recipe.Before) > 0 {
		command.Before = append(command.Before, []shell.Word{"cd", command.RunIn})
		command.Before = append(command.Before, b.Recipe.Before...)
	}
	return command
}

// run builds in cwd, and returns the exit code and the compilers' messages. The build's output is copied to flags.
func (b *Build) run(
	ctx context.Context, host *resourcemgr.JobHost, d *description.Description, cwd string, flags *compiler.FlagCheck,
) (exitCode int, messages []resourcemgr.Message, err error) {
	exit, err := b.HostCommand(d, &host.Site).Run(ctx, host, cwd, func(resolved string, output io.Reader) {
		paths := d.SourcePaths(&host.Site, sourcemap.Folders{Cwd: cwd, Resolved: resolved, ToolBuild: b.toolFolder()})
		for _, message := range compiler.Parse(io.TeeReader(output, flags), path.Join(cwd, b.toolFolder())) {
			message.File = paths.Local(message.File)
			messages = append(messages, message)
		}
	})
	if err == nil && exit.Code != 0 && len(messages) == 0 && exit.Stderr != "" {
		messages = []resourcemgr.Message{{Severity: "error", Message: strings.TrimSpace(exit.Stderr)}}
	}
	return exit.Code, messages, err
}

// stamp returns what tells this build from other builds in cwd.
func (b *Build) stamp(d *description.Description, site *resourcemgr.Site, cwd string) *buildstamp.Build {
	stamp := &buildstamp.Build{
		Stamps:  HistoryFolder(site),
		Cwd:     cwd,
		Folder:  b.toolFolder(),
		Command: b.Code(),
		Inputs:  buildInputs(d, site, &b.Build),
	}
	// The other variables are the program's, and differ between the jobs of a sweep.
	for _, name := range slices.Sorted(maps.Keys(d.Env)) {
		if strings.Contains(stamp.Command, "$"+name) || strings.Contains(stamp.Command, "${"+name) {
			stamp.Inputs = append(stamp.Inputs, name+"="+d.Env[name])
		}
	}
	if b.Recipe != nil {
		stamp.Inputs = append(stamp.Inputs, b.Recipe.Signature())
	}
	return stamp
}

// buildVariables are those that build systems read. Their order is part of the signatures of earlier builds.
var buildVariables = append(description.FlagVariables(),
	"LDFLAGS", "CPPFLAGS", "LDLIBS", "CC", "CXX", "FC", "F77", "F90", "MPICC", "MPICXX", "MPIFC")

// buildInputs returns what, beside the sources, decides the products of a build.
func buildInputs(d *description.Description, site *resourcemgr.Site, build *description.Build) []string {
	inputs := slices.Concat([]string{build.Code()}, build.Flags, d.SetupCode(site))
	for _, name := range buildVariables {
		inputs = append(inputs, d.Env[name])
	}
	return inputs
}
