package render

import (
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

// UserScriptName is the copy of the user's script in the job's folder. As with a
// scheduler, a later edit of the original does not change the job.
const UserScriptName = "script"

// batchScript is a user's own batch script.
type batchScript struct {
	definitions.BatchScript
	text string
}

// readScript takes in the user's script, and the settings that its directives imply.
func (p *Plan) readScript(ctx context.Context) error {
	key, data, err := p.scriptSource(ctx)
	if fault.Is(err, fault.Limit) || fault.Is(err, fault.Unreachable) || fault.Is(err, fault.Cancelled) {
		return err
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
	p.batch = &batchScript{BatchScript: parsed, text: text}
	p.implied = description.ImpliedBy(p.scheduler, parsed.Options)
	return nil
}

// scriptSource returns the user's script, and the launch's key for it. A file that cannot be read yet is empty.
func (p *Plan) scriptSource(ctx context.Context) (key string, data []byte, err error) {
	d := p.launch
	if d.Script == "" || p.site.ReadFile == nil {
		return "scriptText", []byte(d.ScriptText), document.CheckSize("scriptText", len(d.ScriptText))
	}
	file, err := sourcemap.Within(p.cwd(), d.Script).Expand(d.Getenv(&p.site))
	if err != nil {
		return "script", nil, err
	}
	data, err = p.site.ReadFile(ctx, file)
	return "script", data, err
}

// interpreters returns the shell of the job script, and the command that runs the user's script.
// chosen, if the scheduler's options name an interpreter, takes the place of the script's first line.
func (b *batchScript) interpreters(directory shell.Word, chosen string) (jobShell string, program []shell.Word) {
	script := directory + "/" + UserScriptName
	first, _, _ := strings.Cut(strings.TrimLeft(b.text, "\n"), "\n")
	line, found := strings.CutPrefix(first, "#!")
	fields := strings.Fields(line)
	if chosen != "" {
		fields = []string{chosen}
	} else if !found || len(fields) == 0 {
		return "", []shell.Word{jobscript.Shell, script}
	}
	// dash would drop the functions that bash exports, such as module.
	if path.Base(fields[0]) == "bash" {
		jobShell = fields[0]
	}
	return jobShell, append(shell.Words(fields...), script)
}

// aroundScript puts the script's own directives after the manager's defaults, and
// before what the launch itself asks for. Schedulers go by the last of two.
func (p *Plan) aroundScript(all []definitions.Directive) ([]definitions.Directive, error) {
	from, err := p.directiveOrigins()
	if err != nil {
		return nil, err
	}
	var before, own, after []definitions.Directive
	for _, directive := range all {
		line := directive.Line
		switch {
		case from.bare[line] && !from.bareWithoutArray[line]:
			// It repeats the script's own array, and PBS refuses a second limit.
		case !from.defaults[line], from.launch[line] && !from.bare[line]:
			after = append(after, directive)
		default:
			before = append(before, directive)
		}
	}
	for _, line := range p.batch.Directives {
		options := shell.Verbatim(strings.TrimPrefix(line, p.scheduler.Script.Prefix))
		arguments, err := shell.Arguments([]shell.Word{options})
		if err != nil {
			return nil, err
		}
		own = append(own, definitions.Directive{Line: line, Arguments: arguments})
	}
	return slices.Concat(before, own, after), nil
}

// directiveOrigins holds the lines that the scheduler's definition renders from parts of what is known.
type directiveOrigins struct {
	// bare has no settings but the script's own array.
	bare, bareWithoutArray map[string]bool
	// defaults has only the manager's settings, and launch only the launch's.
	defaults, launch map[string]bool
}

func (p *Plan) directiveOrigins() (directiveOrigins, error) {
	withoutArray := p.site.Place
	withoutArray.Name = p.defaultName()
	withoutArray.IsScript = true
	withoutArray.JobScript = p.Variables.JobScript
	bare := withoutArray
	if p.launch.Array == "" {
		bare.Array = p.Variables.Array
	}
	defaults := bare
	defaults.Resources = p.scheduler.Resources
	asked := p.Variables
	asked.Resources = p.launch.Resources

	var from directiveOrigins
	for _, origin := range []struct {
		lines      *map[string]bool
		variables  definitions.Variables
		attributes map[string]any
	}{
		{&from.bare, bare, nil},
		{&from.defaults, defaults, p.site.Config.Attributes},
		{&from.launch, asked, p.launch.Attributes},
		{&from.bareWithoutArray, withoutArray, nil},
	} {
		lines, err := p.directiveLines(origin.variables, origin.attributes)
		if err != nil {
			return from, err
		}
		*origin.lines = lines
	}
	return from, nil
}

func (p *Plan) directiveLines(variables definitions.Variables, attributes map[string]any) (map[string]bool, error) {
	scope, err := p.scheduler.Scope(variables, attributes)
	if err != nil {
		return nil, err
	}
	directives, err := scope.Directives()
	if err != nil {
		return nil, err
	}
	lines := map[string]bool{}
	for _, directive := range directives {
		lines[directive.Line] = true
	}
	return lines, nil
}
