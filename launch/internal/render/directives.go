package render

import (
	"strings"

	"slipway/definitions"
	"slipway/definitions/shell"
)

// directives renders the job's directives, and returns them all and the options for the submit command.
func (p *Plan) directives() (lines []string, options []shell.Word, err error) {
	scope, err := p.scope(p.scheduler, p.Variables)
	if err != nil {
		return nil, nil, err
	}
	directives, err := scope.Directives()
	if err != nil {
		return nil, nil, err
	}
	if p.batch != nil {
		var edited definitions.EditedScript
		if edited, directives, err = p.editScript(directives); err != nil {
			return nil, nil, err
		}
		lines = edited.Directives
		if p.asScript() {
			p.Spec.Batch.Header, p.Spec.Batch.Rest = edited.Header, edited.Rest
			p.Variables.KeptOptions = edited.Options
		} else if options, err = p.argumentsOf(lines); err != nil {
			return nil, nil, err
		}
	}
	for _, directive := range directives {
		lines = append(lines, directive.Line)
		options = append(options, directive.Arguments...)
	}
	return lines, options, nil
}

func (p *Plan) argumentsOf(lines []string) ([]shell.Word, error) {
	var words []shell.Word
	for _, line := range lines {
		words = append(words, shell.Verbatim(strings.TrimPrefix(line, p.scheduler.Script.Prefix)))
	}
	return shell.Arguments(words)
}

// editScript parts the rendered directives into the manager's defaults, which yield to the user's script, and the
// overrides that the launch itself asks for, to which the script yields.
func (p *Plan) editScript(all []definitions.Directive) (definitions.EditedScript, []definitions.Directive, error) {
	from, err := p.directiveOrigins()
	if err != nil {
		return definitions.EditedScript{}, nil, err
	}
	var defaults []definitions.Directive
	var overrides definitions.Overrides
	for _, directive := range all {
		line := directive.Line
		switch {
		case from.bare[line] && !from.bareWithoutArray[line]:
			// It repeats the script's own array, and PBS refuses a second limit.
		case !from.defaults[line], from.launch[line] && !from.bare[line]:
			overrides.Directives = append(overrides.Directives, directive)
		default:
			defaults = append(defaults, directive)
		}
	}
	if p.asScript() && p.entersCwd() {
		overrides.Keys = append(overrides.Keys, "cwd")
	}
	if p.asScript() && p.launch.Stdin != "" {
		overrides.Keys = append(overrides.Keys, "stdin")
	}
	edited, err := p.scheduler.EditScript(&p.batch.BatchScript, defaults, overrides)
	return edited, overrides.Directives, err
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
	// The jobs to wait for are the launch's, so a script's own dependency must not take their place.
	withoutArray.AfterSuccess, withoutArray.AfterAny = nil, nil
	withoutArray.Name = p.defaultName()
	withoutArray.IsScript = true
	withoutArray.AsScript = p.Variables.AsScript
	withoutArray.ScriptOptions = p.Variables.ScriptOptions
	withoutArray.JobScript = p.Variables.JobScript
	bare := withoutArray
	if p.launch.Array == "" {
		bare.Array = p.Variables.Array
	}
	defaults := bare
	defaults.Resources, defaults.ScriptOptions = p.scheduler.Resources, p.Variables.ScriptOptions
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
