package render

import (
	_ "embed" // for the script
	"slices"

	"slipway/definitions/shell"
	"slipway/resourcemgr/jobscript"
)

//go:embed inside.sh
var insideScript string

// placeTool puts the launch's tool on its side of the wrapper.
func (p *Plan) placeTool() {
	spec := &p.Spec
	if len(spec.UserWrapper) == 0 || p.tool == nil {
		return
	}
	if !p.tool.RunsInWrapper() {
		spec.ToolOutside = true
		return
	}
	start := shell.Words("sh", "-c", shell.WithoutComments(insideScript), "sh", p.tool.Name)
	spec.Wrapper = slices.Concat(start, []shell.Word{spec.Directory}, p.toolVariables(), shell.Words("--"), spec.Wrapper)
}

// toolVariables returns, each as NAME=VALUE, the variables of a rank that its tool reads.
func (p *Plan) toolVariables() (assignments []shell.Word) {
	names := shell.Variables(jobscript.Rank)
	names = append(names, "SLIPWAY_JOB", "SLIPWAY_JOB_ID")
	if p.Variables.Array != nil {
		names = append(names, "SLIPWAY_TASK")
	}
	if p.launcher != nil {
		names = append(names, "SLIPWAY_RANK_FILE")
	}
	for _, name := range names {
		assignments = append(assignments, shell.Word(name+"=")+shell.Variable(name))
	}
	for _, variable := range p.toolEnv {
		assignments = append(assignments, shell.Word(variable.Name+"=")+variable.Value)
	}
	return assignments
}
