package render

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"

	"slipway/definitions"
	"slipway/definitions/document"
	"slipway/definitions/fault"
	"slipway/definitions/shell"
	"slipway/launch/description"
	"slipway/launch/internal/sourcemap"
	"slipway/resourcemgr/jobscript"
)

// batchScript is a user's own batch script.
type batchScript struct {
	definitions.BatchScript
	text string
	// path is its file on the host, if that is known.
	path string
}

// asScript reports whether the scheduler gets the user's script, and so reads its directives and opens its output.
func (p *Plan) asScript() bool {
	return p.batch != nil && !p.launch.Interactive && p.scheduler.TakesScripts()
}

// readScript takes in the user's script, and the settings that its directives imply.
func (p *Plan) readScript(ctx context.Context) error {
	file, data, err := p.scriptSource(ctx)
	if fault.Is(err, fault.Limit) || fault.Is(err, fault.Unreachable) || fault.Is(err, fault.Cancelled) {
		return err
	}
	key := "scriptText"
	if p.launch.Script != "" {
		key = "script"
	}
	if err != nil {
		return fault.At(key, "%v", err)
	}
	text := document.Text(data)
	if strings.Contains(text, "\x00") {
		return fault.At(key,
			"is not text; a compiled program goes in program, and if it is a script, %s", document.SaveAsUTF8)
	}
	parsed, err := p.scheduler.ReadScript(text)
	if err != nil {
		return err
	}
	p.Warnings = append(p.Warnings, parsed.Warnings...)
	p.batch = &batchScript{BatchScript: parsed, text: p.scheduler.Script.JoinContinued(text), path: file}
	if p.asScript() {
		if err := p.scheduler.FindImplied(&p.batch.BatchScript, p.site.Getenv); err != nil {
			return err
		}
	}
	// The first component of a heterogeneous job has its name, its folder and its output.
	options := slices.DeleteFunc(slices.Concat(p.batch.Options, p.batch.Implied), func(option definitions.Option) bool {
		return option.Component > 0
	})
	p.implied = description.ImpliedBy(p.scheduler, options)
	return nil
}

// scriptSource returns the user's script, and its file if it has one. A file that cannot be read yet is empty.
func (p *Plan) scriptSource(ctx context.Context) (file string, data []byte, err error) {
	d := p.launch
	if d.Script == "" || p.site.ReadFile == nil {
		return p.importedFile(ctx), []byte(d.ScriptText), document.CheckSize("scriptText", len(d.ScriptText))
	}
	file, err = sourcemap.Within(p.cwd(), d.Script).Expand(d.Getenv(&p.site))
	if err != nil {
		return "", nil, err
	}
	data, err = p.site.ReadFile(ctx, file)
	return file, data, err
}

// importedFile returns the file that an imported launch came from, or "" if the host has no such file.
func (p *Plan) importedFile(ctx context.Context) string {
	d := p.launch
	if d.ScriptFile() == "" || p.site.ReadFile == nil {
		return ""
	}
	file, err := sourcemap.Within(p.cwd(), d.ScriptFile()).Expand(d.Getenv(&p.site))
	if err != nil {
		return ""
	}
	if _, err := p.site.ReadFile(ctx, file); err != nil {
		return ""
	}
	return file
}

// entersCwd reports whether the job goes to cwd, and not where the scheduler starts it. A relative folder in the
// script's directives starts from cwd, so it does not contradict that.
func (p *Plan) entersCwd() bool {
	isRelative := p.implied.Cwd != "" && sourcemap.Within("", p.implied.Cwd) != shell.Path(p.implied.Cwd)
	return !p.asScript() || (p.launch.Cwd != "" && !isRelative)
}

// setScriptVariables sets what templates read about the user's script.
func (p *Plan) setScriptVariables(v *definitions.Variables) {
	d := p.launch
	for _, option := range p.batch.Options {
		v.ScriptOptions = append(v.ScriptOptions, option.Text)
	}
	v.ScriptPath, v.ScriptText = p.batch.path, p.batch.text
	if !p.asScript() {
		return
	}
	v.AsScript = true
	v.JobScript = v.Directory + "/" + jobscript.BatchName
	v.RedirectsStdout = d.Stdout != ""
	v.RedirectsStderr = d.Stderr != "" || d.MergeOutput
	v.SetsEnvironment = len(d.SetupCode(&p.site)) > 0 || len(d.Env) > 0 || d.Resources.Threads != nil
}

// shebang returns the interpreter on the script's first line. If a scheduler would have had Linux start the script,
// all after the path is one argument.
func (p *Plan) shebang() []shell.Word {
	first, _, _ := strings.Cut(strings.TrimLeft(p.batch.text, "\n"), "\n")
	line, found := strings.CutPrefix(first, "#!")
	line = strings.TrimSpace(line)
	if !found || line == "" {
		return nil
	}
	if end := strings.IndexAny(line, " \t"); end >= 0 && p.asScript() {
		return shell.Words(line[:end], strings.TrimSpace(line[end:]))
	}
	return shell.Words(strings.Fields(line)...)
}

// addScript has the job run the user's script. chosen is the interpreter that the scheduler's options name, if any.
func (p *Plan) addScript(scope *definitions.Scope, chosen shell.Word) error {
	spec := &p.Spec
	var parts definitions.ScriptSubmissionParts
	if p.asScript() {
		var err error
		if parts, err = scope.BatchScript(); err != nil {
			return err
		}
	}
	interpreter, isOwn := parts.Interpreter, false
	switch own := p.shebang(); {
	case len(interpreter) > 0:
	case chosen != "":
		interpreter = []shell.Word{chosen}
	case own != nil:
		interpreter, isOwn = own, true
	default:
		interpreter = []shell.Word{cmp.Or(parts.Shell, jobscript.Shell)}
	}
	// dash would drop the functions that bash exports, such as module.
	if name := interpreter[0].Text(); path.Base(name) == "bash" && len(shell.Variables(interpreter[0])) == 0 {
		spec.Interpreter = name
	}
	if !p.asScript() {
		spec.Program = append(interpreter, p.Variables.Directory+"/"+jobscript.UserScriptName)
		return nil
	}
	spec.Program = nil
	spec.Batch = &jobscript.Batch{
		Interpreter: interpreter,
		Executable:  isOwn && strings.HasPrefix(p.batch.text, "#!"),
		OwnCopy:     p.scheduler.BatchScript.OwnCopy,
		PIDVariable: p.scheduler.BatchScript.PIDVariable,
		Stays:       !p.entersCwd(),
		Spooled:     parts.Spooled,
		Log:         parts.Log,
		LogID:       parts.LogID,
		Before:      parts.Before,
		After:       parts.After,
	}
	// A line break in the path would part the job from its tag in the scheduler's lists.
	if parts.Sibling != "" && p.batch.path != "" && !strings.Contains(p.batch.path, "\n") {
		folder, _ := path.Split(p.batch.path)
		spec.Batch.Sibling = shell.Word(folder) + parts.Sibling
	}
	return nil
}

// fillScriptStreams has the job redirect the streams that the launch itself names. The scheduler opens the others.
// appends is whether the script or the attributes ask to keep what a file holds.
func (p *Plan) fillScriptStreams(appends bool) {
	d, spec := p.launch, &p.Spec
	inCwd := func(written string) shell.Word {
		if written == "" || p.entersCwd() {
			return shell.Path(written)
		}
		return sourcemap.Within(spec.Cwd, written)
	}
	spec.Stdin, spec.Stdout, spec.Stderr = inCwd(d.Stdin), inCwd(d.Stdout), inCwd(d.Stderr)
	spec.Merge, spec.Append = d.MergeOutput, appends
}
