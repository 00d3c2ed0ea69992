package definitions

import (
	"cmp"

	"slipway/definitions/document"
	"slipway/definitions/fault"
	"slipway/definitions/internal/template"
	"slipway/definitions/shell"
)

// Repeat says how often a process is started.
type Repeat string

// A process starts once, or as a step for each rank, or in each rank of the launch's MPI launcher.
const (
	Once        Repeat = "once"
	EachRank    Repeat = "rank"
	ViaLauncher Repeat = "launcher"
)

// Choices lists the ways.
func (Repeat) Choices() []string {
	return []string{string(Once), string(EachRank), string(ViaLauncher)}
}

// Process is a debugger's command for a client to start.
type Process struct {
	When   template.Template                 `json:"when,omitzero" jsonschema:"The condition under which it starts; by default always."`
	Role   template.Template                 `json:"role,omitzero" jsonschema:"debugger by default."`
	Repeat Repeat                            `json:"repeat,omitempty" jsonschema:"once (the default); rank, for a step for each; or launcher, to have the launch's MPI launcher start it in each rank."`
	Local  bool                              `json:"local,omitempty" jsonschema:"It runs on Slipway's own machine, and not on the manager's host."`
	Node   template.Template                 `json:"node,omitzero" jsonschema:"The node, behind the manager's host, that it runs on."`
	Argv   template.Argv                     `json:"argv,omitempty"`
	Env    document.Table[template.Template] `json:"env,omitzero" jsonschema:"Variables to set for it."`
	Input  template.Argv                     `json:"input,omitempty" jsonschema:"The lines to type into it first."`
}

// ProcessParts is a rendered Process. It has no Argv if it does not start.
type ProcessParts struct {
	Role, Node, Input string
	Argv              []shell.Word
	Env               []Variable
}

// Process renders one entry of processes.
func (s *Scope) Process(name string) (parts ProcessParts, err error) {
	key, process := "processes."+name, s.definition.Processes.Get(name)
	starts, err := process.When.Holds(s.data)
	if err != nil {
		return parts, s.blame(key+".when", err)
	}
	if !starts && !process.When.IsZero() {
		return parts, nil
	}
	render := renderer{data: s.data}
	role, node := render.text(&process.Role), render.text(&process.Node)
	argv, lines := render.argv(process.Argv), render.argv(process.Input)
	if render.err != nil {
		return parts, s.blame(key, render.err)
	}
	parts = ProcessParts{Role: cmp.Or(role, "debugger"), Node: node, Argv: argv}
	if parts.Input, err = s.joinLines(key+".input", lines); err != nil {
		return parts, err
	}
	parts.Env, err = s.variables(key+".env", &process.Env)
	return parts, err
}

// RestartTogether reports whether all processes must be restarted if one is.
func (s *Scope) RestartTogether() (bool, error) {
	holds, err := s.definition.RestartTogether.Holds(s.data)
	return holds, s.blame("restartTogether", err)
}

func (d *Definition) checkProcesses() (problems fault.Problems) {
	for name, process := range d.Processes.All() {
		key := "processes." + name
		switch {
		case d.Kind != Debugger:
			problems.Add(key, "only a debugger has processes")
		case len(process.Argv) == 0:
			problems.Add(key+".argv", "is required")
		case process.Local && (process.Repeat == ViaLauncher || !process.Node.IsZero()):
			problems.Add(key+".local", "cannot go with a node or the launcher")
		}
		problems = append(problems, checkVariableNames(key+".env", process.Env.Keys())...)
	}
	return problems
}
