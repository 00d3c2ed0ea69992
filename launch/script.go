package launch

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
	"slipway/resourcemgr/jobscript"
)

// scriptName is the copy of the user's script in the job's folder. As with a
// scheduler, a later edit of the original does not change the job.
const scriptName = "script"

// batchScript is a user's own batch script.
type batchScript struct {
	definitions.BatchScript
	text string
}

func (p *plan) readScript(ctx context.Context) error {
	key, data := "scriptText", []byte(p.ScriptText)
	err := document.CheckSize(key, len(data))
	if p.Script != "" && p.site.ReadFile != nil {
		key = "script"
		var file string
		if file, err = within(p.cwd(), p.Script).Expand(p.getenv(&p.site)); err == nil {
			data, err = p.site.ReadFile(ctx, file)
		}
	}
	text := document.Text(data)
	switch {
	case fault.Is(err, fault.Limit), fault.Is(err, fault.Unreachable), fault.Is(err, fault.Cancelled):
		return err
	case err != nil:
		return fault.At(key, "%v", err)
	case strings.Contains(text, "\x00"):
		return fault.At(key, "is not text; a compiled program goes in program, and if it is a script, %s", document.SaveAsUTF8)
	}
	parsed, err := p.scheduler.ReadScript(text)
	if err != nil {
		return err
	}
	p.warnings = append(p.warnings, parsed.Warnings...)
	p.batch, p.implied = &batchScript{BatchScript: parsed, text: text}, translate(p.scheduler, parsed.Options, func(*Description) bool { return true }).launch
	return nil
}

// interpreters returns the shell of the job script, and the command that runs the user's.
// chosen, if the scheduler's options name one, takes the place of the script's first line.
func (b *batchScript) interpreters(directory shell.Word, chosen string) (wrapper string, program []shell.Word) {
	first, _, _ := strings.Cut(strings.TrimLeft(b.text, "\n"), "\n")
	line, found := strings.CutPrefix(first, "#!")
	fields := strings.Fields(line)
	if chosen != "" {
		fields = []string{chosen}
	} else if !found || len(fields) == 0 {
		return "", []shell.Word{jobscript.Shell, directory + "/" + scriptName}
	}
	// dash would drop the functions that bash exports, such as module.
	if path.Base(fields[0]) == "bash" {
		wrapper = fields[0]
	}
	return wrapper, append(shell.Words(fields...), directory+"/"+scriptName)
}

// aroundScript puts the script's own directives after the manager's defaults, and
// before what the launch itself asks for. Schedulers go by the last of two.
func (p *plan) aroundScript(all []definitions.Directive) ([]definitions.Directive, error) {
	bare := p.site.Place
	bare.Name, bare.IsScript, bare.JobScript = p.defaultName(), true, p.variables.JobScript
	if p.Array == "" {
		bare.Array = p.variables.Array
	}
	defaults, asked := bare, p.variables
	defaults.Resources, asked.Resources = p.scheduler.Resources, p.Resources
	var failure error
	lines := func(variables definitions.Variables, attributes map[string]any) (set map[string]bool) {
		scope, err := p.scheduler.Scope(variables, attributes)
		var directives []definitions.Directive
		if err == nil {
			directives, err = scope.Directives()
		}
		failure, set = cmp.Or(failure, err), map[string]bool{}
		for _, directive := range directives {
			set[directive.Line] = true
		}
		return set
	}
	always, byDefault, byLaunch := lines(bare, nil), lines(defaults, p.site.Config.Attributes), lines(asked, p.Attributes)
	bare.Array = nil
	withoutArray := lines(bare, nil)
	var before, own, after []definitions.Directive
	for _, directive := range all {
		if always[directive.Line] && !withoutArray[directive.Line] {
			// It repeats the script's own array, and PBS refuses a second limit.
			continue
		}
		if !byDefault[directive.Line] || (byLaunch[directive.Line] && !always[directive.Line]) {
			after = append(after, directive)
		} else {
			before = append(before, directive)
		}
	}
	for _, line := range p.batch.Directives {
		arguments, err := shell.Arguments([]shell.Word{shell.Verbatim(strings.TrimPrefix(line, p.scheduler.Script.Prefix))})
		failure, own = cmp.Or(failure, err), append(own, definitions.Directive{Line: line, Arguments: arguments})
	}
	return slices.Concat(before, own, after), failure
}
