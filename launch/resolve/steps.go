package resolve

import (
	"slices"

	"slipway/definitions"
	"slipway/definitions/shell"
	"slipway/launch/internal/sourcemap"
	"slipway/resourcemgr/jobscript"
)

// Step is one command, for a client to run.
type Step struct {
	Role  string            `json:"role" jsonschema:"In build: prepare or build. In processes: program or debugger."`
	Rank  *int              `json:"rank,omitempty" jsonschema:"The rank that it starts or attaches to, if it is about one alone."`
	Host  string            `json:"host,omitempty" jsonschema:"Where it runs: the manager's host, or a node. By default on this machine."`
	Via   string            `json:"via,omitempty" jsonschema:"For a node: the manager's host, from which it is reached."`
	Argv  []string          `json:"argv"`
	Env   map[string]string `json:"env" jsonschema:"Variables to add to the host's."`
	Cwd   string            `json:"cwd"`
	Input string            `json:"input,omitempty" jsonschema:"Text for its standard input. A debugger goes on to read from the user."`
}

// Compiler is the start and the end of the commands of one language.
type Compiler struct {
	Compile []string `json:"compile" jsonschema:"Compiles a source; ... stands for the build's own arguments, and CC, CXX or FC for its own compiler."`
	Link    []string `json:"link" jsonschema:"Links objects, likewise."`
}

// Resolved is a launch as commands.
type Resolved struct {
	Setup           string              `json:"setup,omitempty" jsonschema:"Shell lines that every step on the cluster needs first: setup and modules."`
	Build           []Step              `json:"build" jsonschema:"What to run first, each to its end."`
	Compilers       map[string]Compiler `json:"compilers,omitempty" jsonschema:"By c, cxx and fortran: what the build's compilers are turned into."`
	Processes       []Step              `json:"processes" jsonschema:"What to start, in order."`
	RestartTogether bool                `json:"restartTogether" jsonschema:"If one of the processes is restarted, all must be."`
	Data            string              `json:"data,omitempty" jsonschema:"The folder that then holds the profile."`
	Warnings        []string            `json:"warnings"`
}

// machine makes the steps that run on one machine, with its variables filled in as far as they are known.
type machine struct {
	// host is empty for this machine.
	host   string
	getenv func(string) string
}

func (m machine) text(word shell.Word) string { return sourcemap.Expand(word, m.getenv) }

func (m machine) texts(words ...[]shell.Word) []string {
	return sourcemap.ExpandAll(slices.Concat(words...), m.getenv)
}

func (m machine) step(role string, cwd shell.Word, env []definitions.Variable, argv ...[]shell.Word) Step {
	step := Step{Role: role, Host: m.host, Argv: m.texts(argv...), Env: map[string]string{}, Cwd: m.text(cwd)}
	for _, variable := range env {
		step.Env[variable.Name] = m.text(variable.Value)
	}
	return step
}

// launcherOf returns the launcher with its options, or nothing.
func launcherOf(spec *jobscript.Spec) []shell.Word {
	return slices.Concat(spec.Launchers[:min(1, len(spec.Launchers))], spec.LauncherOptions)
}

// withRank has a shell fill in the rank, if a wrapper needs that.
func withRank(spec *jobscript.Spec, wrapper []shell.Word) []shell.Word {
	if !slices.Contains(shell.Variables(wrapper...), shell.Variables(jobscript.Rank)[0]) {
		return wrapper
	}
	code := shell.DefineNewline + " SLIPWAY_RANK=" + spec.RankCode() + "; exec " + shell.Line(wrapper) + ` "$@"`
	return shell.Words("sh", "-c", code, "sh")
}
