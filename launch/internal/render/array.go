package render

import (
	"cmp"
	"strings"

	"slipway/definitions"
	"slipway/definitions/fault"
	"slipway/definitions/shell"
	"slipway/launch/description"
	"slipway/launch/internal/sourcemap"
)

// arrays returns the job's tasks, and the array that they are a part of. Either may be nil.
func (p *Plan) arrays() (array, whole *definitions.Array, err error) {
	array, err = description.ParseArray(cmp.Or(p.launch.Array, p.implied.Array))
	if err != nil {
		return nil, nil, fault.At("array", "%v", err)
	}
	if array == nil || p.launch.WholeArray == "" {
		return array, nil, nil
	}
	whole, err = definitions.ParseArray(p.launch.WholeArray)
	if err != nil {
		return nil, nil, fault.At("wholeArray", "%v", err)
	}
	// The part takes the place of the script's own array, but not of its limit.
	if own, err := definitions.ParseArray(p.implied.Array); err == nil {
		array.Limit = cmp.Or(array.Limit, own.Limit)
	}
	return array, whole, nil
}

// spareOtherTasks keeps a part of an array from running the other tasks, and from erasing their output.
func (p *Plan) spareOtherTasks() error {
	array := p.Variables.Array
	if array == nil {
		return nil
	}
	if p.scheduler.Honours("array.range") && array.Gaps() > 0 {
		p.Spec.OnlyTasks = array.Indices
		p.warn("array: %s takes only a plain range, so it also starts the tasks in between, %d in all; they exit at once",
			p.scheduler.Name, array.Gaps())
	}
	if p.Variables.WholeArray == nil || !p.asScript() {
		return nil
	}
	return p.takeOverScriptOutput()
}

// takeOverScriptOutput has the job open the files that a script's directives name, where the scheduler would replace
// one that another task has written: a file that all tasks share, or that of a task which only fills a gap.
func (p *Plan) takeOverScriptOutput() error {
	scope, err := p.scheduler.Scope(p.Variables, p.site.Config.Attributes, p.implied.Attributes, p.launch.Attributes)
	if err != nil {
		return err
	}
	parts, err := scope.Script()
	if err != nil || parts.Append {
		return err
	}
	stdout, stderr := cmp.Or(p.implied.Stdout, parts.Stdout.Text()), cmp.Or(p.implied.Stderr, parts.Stderr.Text())
	if parts.Merge && stderr != "" {
		stderr = cmp.Or(p.launch.Stdout, stdout)
	}
	takenOver := func(written string) string {
		isFile := written != "" && !strings.HasPrefix(written, "/dev/") && !strings.HasSuffix(written, "/")
		switch {
		case !isFile || (p.Spec.OnlyTasks == nil && namesTask(shell.Path(written), parts.Task)):
			return ""
		case p.implied.Cwd != "" && !p.entersCwd():
			return sourcemap.Within(shell.Path(p.implied.Cwd), written).Text()
		}
		return written
	}
	d := *p.launch
	d.Stdout, d.Stderr = cmp.Or(d.Stdout, takenOver(stdout)), cmp.Or(d.Stderr, takenOver(stderr))
	p.launch = &d
	p.Variables.RedirectsStdout = d.Stdout != ""
	p.Variables.RedirectsStderr = d.Stderr != "" || d.MergeOutput
	return nil
}
