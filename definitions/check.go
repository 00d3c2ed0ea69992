package definitions

import (
	"slices"
	"strings"

	"slipway/definitions/fault"
	"slipway/definitions/internal/template"
	"slipway/definitions/shell"
)

// check reports the mistakes that only show once a file is laid over its parents.
func (d *Definition) check() fault.Problems {
	return slices.Concat(
		d.checkKind(),
		d.checkAttributes(),
		d.checkTemplates(),
		d.checkCommands(),
		d.checkFailures(),
		d.checkInstrumentation(),
		d.checkChoice(),
		d.checkProcesses(),
		d.checkExceptions(),
		d.Relay.Python.check().Under("relay.python"),
		d.Resources.Check().Under("resources"),
		d.checkForgotten(),
		d.checkRules(),
		d.checkParsers(),
		d.checkImport(),
		d.checkAllocation(),
		d.checkScriptSubmission(),
		checkVariableNames("script.hostfileVariables", d.Script.HostfileVariables),
		checkVariableNames("env", d.Env.Keys()),
	)
}

func (d *Definition) checkRules() (problems fault.Problems) {
	for name, rule := range d.Rules.All() {
		if rule.When.IsZero() || rule.Message.IsZero() {
			problems.Add("rules."+name, "needs both when and message")
		}
	}
	return problems
}

func (d *Definition) checkParsers() (problems fault.Problems) {
	for name, parser := range d.Parsers.All() {
		key := "parsers." + name
		if table := parser.StateTable; table != "" && !d.Tables.Has(table) {
			problems.Add(key+".stateTable", "there is no such table%s", fault.Suggest(table, d.Tables.Keys()))
		}
		problems = append(problems, parser.Check().Under(key)...)
	}
	return problems
}

func (d *Definition) checkImport() (problems fault.Problems) {
	for name, option := range d.Import.Options.All() {
		key := "import.options." + name
		if option.Pattern.Regexp == nil {
			problems.Add(key, "needs a pattern")
			continue
		}
		groups := option.Pattern.SubexpNames()
		for launchKey, source := range option.Set.All() {
			for _, group := range source.Names() {
				if !slices.Contains(groups, group) && !template.IsTableName(group) {
					problems.Add(key+".set."+launchKey, "the pattern has no group %q%s", group,
						fault.Suggest(group, groups[1:]))
				}
			}
		}
	}
	raw := d.Attributes.Get(d.Import.Raw)
	if d.Import.Raw != "" && (raw == nil || raw.Type != "list") {
		problems.Add("import.raw", "must name an attribute of type list")
	}
	return problems
}

func checkVariableNames(key string, names []string) (problems fault.Problems) {
	for _, name := range names {
		if !shell.IsVariableName(name) {
			problems.Add(key+"."+name, "is not the name of a variable")
		}
	}
	return problems
}

func (d *Definition) checkKind() (problems fault.Problems) {
	switch d.Kind {
	case "":
		problems.Add("kind", "is required: scheduler, launcher, profiler or debugger")
	case Scheduler:
		for _, name := range []string{Submit, Status, Cancel} {
			if !d.Commands.Has(name) {
				problems.Add("commands."+name, "a scheduler needs this command")
			}
		}
		if d.Script.NativeID.IsZero() {
			problems.Add("script.nativeId", `a scheduler must say how a job finds its own id, such as "$JOB_ID"`)
		}
		lacksPrefix := !d.Directives.IsZero() && !strings.HasPrefix(d.Script.Prefix, "#")
		if lacksPrefix || strings.ContainsAny(d.Script.Prefix, "\r\n") {
			problems.Add("script.prefix", "directives need a prefix that starts with #")
		}
	case Launcher:
		if len(d.Run.Program) == 0 {
			problems.Add("run.program", "a launcher must name its program")
		}
		for _, name := range d.Run.RankVariables {
			if !shell.IsVariableName(name) {
				problems.Add("run.rankVariables", "%q is not the name of a variable, such as PMI_RANK", name)
			}
		}
	}
	if d.Kind != Scheduler && d.Kind != "" && !d.Directives.IsZero() {
		problems.Add("directives", "only a scheduler has directives")
	}
	return problems
}

func (d *Definition) checkAttributes() (problems fault.Problems) {
	for name, attribute := range d.Attributes.All() {
		key := "attributes." + name
		if !shell.IsVariableName(name) {
			problems.Add(key, "an attribute's name may hold only letters, digits and _")
		}
		if attribute.Min != nil && attribute.Max != nil && *attribute.Min > *attribute.Max {
			problems.Add(key+".min", "is above max")
		}
		if (attribute.Min != nil || attribute.Max != nil) && attribute.Type != "integer" && attribute.Type != "number" {
			problems.Add(key+".type", "min and max need the type integer or number")
		}
		if command := attribute.ChoicesFrom; command != "" && !d.Commands.Has(command) {
			problems.Add(key+".choicesFrom", "there is no such command%s", fault.Suggest(command, d.Commands.Keys()))
		}
		for _, choice := range attribute.Choices {
			if _, err := attribute.read(choice); err != nil {
				problems.Add(key+".choices", "each %v", err)
			}
		}
		if attribute.Default != nil {
			if _, err := attribute.read(attribute.Default); err != nil {
				problems.Add(key+".default", "%v", err)
			}
		}
	}
	return problems
}

// identities has, for a command, the keys of which one must say what each record is about.
var identities = map[string][]string{
	Submit:       {"nativeId"},
	Status:       {"nativeId", "arrayId", "tag"},
	History:      {"nativeId", "arrayId", "tag"},
	Usage:        {"nativeId", "arrayId", "tag"},
	Find:         {"nativeId", "arrayId"},
	Jobs:         {"nativeId", "arrayId"},
	Queues:       {"name"},
	Nodes:        {"name"},
	RequeueCodes: {"exitCodes"},
	Locate:       {"cluster"},
	Site:         {"name"},
	NodeLoad:     {"name"},
	JobDetails:   {"name"},
	JobShares:    {"nativeId", "arrayId"},
}

// standardCommands returns the commands that Slipway runs by their names for this kind of definition.
func (d *Definition) standardCommands() []string {
	switch d.Kind {
	case Profiler:
		return []string{ListVariants, Check, Probe, Collect}
	case Debugger:
		return []string{Check, CheckLocal}
	}
	return slices.Concat(actions, queries, []string{RequeueCodes, Locate, Site, Usage, JobDetails, JobShares, NodeLoad})
}

// usedCommands returns the standard commands, and those that the definition itself refers to.
func (d *Definition) usedCommands() []string {
	used := d.standardCommands()
	for _, attribute := range d.Attributes.All() {
		used = append(used, attribute.ChoicesFrom)
	}
	for _, command := range d.Commands.All() {
		used = append(used, command.Merge)
	}
	return used
}

func (d *Definition) checkCommands() (problems fault.Problems) {
	used := d.usedCommands()
	for name, command := range d.Commands.All() {
		key := "commands." + name
		needsParser := !isAction(name) || (name == Submit && !command.Detach)
		switch {
		case d.Kind != Launcher && d.Kind != "" && !slices.Contains(used, name):
			problems.Add(key, "Slipway never runs a command of this name%s", fault.Suggest(name, d.standardCommands()))
		case len(command.Argv) == 0:
			problems.Add(key+".argv", "is required")
		case command.Parser == "" && needsParser && d.Kind == Scheduler:
			problems.Add(key+".parser", "is required, since Slipway reads this command's output")
		case command.Parser != "" && !d.Parsers.Has(command.Parser):
			problems.Add(key+".parser", "there is no such parser%s", fault.Suggest(command.Parser, d.Parsers.Keys()))
		case command.Parser != "" && identities[name] != nil && d.Parsers.Get(command.Parser).Lacks(identities[name]...):
			problems.Add(key+".parser", "the records of %s have no %s; give that name to a column, a group or a field",
				command.Parser, identities[name][0])
		case command.Merge != "" && !d.Commands.Has(command.Merge):
			problems.Add(key+".merge", "there is no such command%s", fault.Suggest(command.Merge, d.Commands.Keys()))
		}
		problems = append(problems, checkVariableNames(key+".env", command.Env.Keys())...)
		for _, pattern := range command.Unset {
			if !shell.IsVariableName(strings.TrimSuffix(pattern, "*")) {
				problems.Add(key+".unset", "%q is not the name of a variable", pattern)
			}
		}
	}
	return problems
}

func (d *Definition) checkFailures() (problems fault.Problems) {
	used := d.usedCommands()
	for name, failure := range d.Failures.All() {
		key := "failures." + name
		if failure.Match.Regexp == nil || failure.Means == "" {
			problems.Add(key, "needs both match and means")
		}
		for _, command := range failure.Commands {
			if !slices.Contains(used, command) && !d.Commands.Has(command) {
				problems.Add(key+".commands", "there is no command %q%s", command,
					fault.Suggest(command, d.Commands.Keys()))
			}
		}
	}
	return problems
}
