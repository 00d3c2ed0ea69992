package definitions

import (
	"maps"
	"slices"
	"strings"

	"slipway/definitions/document"
	"slipway/definitions/fault"
	"slipway/definitions/internal/template"
	"slipway/definitions/shell"
)

// check reports the mistakes that only show once a file is laid over its parents.
func (d *Definition) check() fault.Problems {
	problems := slices.Concat(d.checkKind(), d.checkAttributes(), d.checkTemplates(), d.checkCommands(), d.checkInstrumentation(), d.checkProcesses(), d.Resources.Check().Under("resources"))
	problems = append(problems, d.checkForgotten()...)
	for name, rule := range d.Rules.All() {
		if rule.When.IsZero() || rule.Message.IsZero() {
			problems.Add("rules."+name, "needs both when and message")
		}
	}
	for name, parser := range d.Parsers.All() {
		problems = append(problems, parser.Check().Under("parsers."+name)...)
	}
	for name, option := range d.Import.Options.All() {
		if option.Pattern.Regexp == nil {
			problems.Add("import.options."+name, "needs a pattern")
			continue
		}
		for key, source := range option.Set.All() {
			for _, group := range source.Names() {
				if groups := option.Pattern.SubexpNames(); !slices.Contains(groups, group) {
					problems.Add("import.options."+name+".set."+key, "the pattern has no group %q%s", group, fault.Suggest(group, groups[1:]))
				}
			}
		}
	}
	if raw := d.Attributes.Get(d.Import.Raw); d.Import.Raw != "" && (raw == nil || raw.Type != "list") {
		problems.Add("import.raw", "must name an attribute of type list")
	}
	problems = append(problems, checkVariableNames("script.hostfileVariables", d.Script.HostfileVariables)...)
	return append(problems, checkVariableNames("env", d.Env.Keys())...)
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
		if !d.Directives.IsZero() && !strings.HasPrefix(d.Script.Prefix, "#") || strings.ContainsAny(d.Script.Prefix, "\r\n") {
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
		if attribute.ChoicesFrom != "" && !d.Commands.Has(attribute.ChoicesFrom) {
			problems.Add(key+".choicesFrom", "there is no such command%s", fault.Suggest(attribute.ChoicesFrom, d.Commands.Keys()))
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
	Submit: {"nativeId"}, Queues: {"name"}, Nodes: {"name"}, Jobs: {"nativeId", "arrayId"},
	Status: {"nativeId", "arrayId", "tag"}, History: {"nativeId", "arrayId", "tag"}, Find: {"nativeId", "arrayId"},
	RequeueCodes: {"exitCodes"},
	Locate:       {"cluster"},
}

func (d *Definition) checkCommands() (problems fault.Problems) {
	known := slices.Concat(actions, queries, []string{RequeueCodes, Locate})
	switch d.Kind {
	case Profiler:
		known = []string{ListVariants, Check, Collect}
	case Debugger:
		known = []string{Check, CheckLocal}
	}
	builtIn := slices.Clone(known)
	for _, attribute := range d.Attributes.All() {
		known = append(known, attribute.ChoicesFrom)
	}
	for _, command := range d.Commands.All() {
		known = append(known, command.Merge)
	}
	for name, command := range d.Commands.All() {
		key := "commands." + name
		needsParser := !isAction(name) || (name == Submit && !command.Detach)
		switch {
		case d.Kind != Launcher && d.Kind != "" && !slices.Contains(known, name):
			problems.Add(key, "Slipway never runs a command of this name%s", fault.Suggest(name, builtIn))
		case len(command.Argv) == 0:
			problems.Add(key+".argv", "is required")
		case command.Parser == "" && needsParser && d.Kind == Scheduler:
			problems.Add(key+".parser", "is required, since Slipway reads this command's output")
		case command.Parser != "" && !d.Parsers.Has(command.Parser):
			problems.Add(key+".parser", "there is no such parser%s", fault.Suggest(command.Parser, d.Parsers.Keys()))
		case command.Parser != "" && identities[name] != nil && d.Parsers.Get(command.Parser).Lacks(identities[name]...):
			problems.Add(key+".parser", "the records of %s have no %s; give that name to a column, a group or a field", command.Parser, identities[name][0])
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
	for name, failure := range d.Failures.All() {
		if failure.Match.Regexp == nil || failure.Means == "" {
			problems.Add("failures."+name, "needs both match and means")
		}
		for _, command := range failure.Commands {
			if !slices.Contains(known, command) && !d.Commands.Has(command) {
				problems.Add("failures."+name+".commands", "there is no command %q%s", command, fault.Suggest(command, d.Commands.Keys()))
			}
		}
	}
	return problems
}

// checkTemplates finds the names that no variable has, which would otherwise
// pass for unset, and notes in d.reads those that are read.
func (d *Definition) checkTemplates() (problems fault.Problems) {
	everything := Resources{
		Ranks: new(1), Nodes: new(1), RanksPerNode: new(1), Threads: new(1), GPUs: new(1),
		Memory: "1G", Walltime: "1m", Queue: "q", Account: "a", Exclusive: true,
	}
	names := Variables{Resources: everything, Array: &Array{Indices: []int{1}, Limit: 1}}.data()
	names["attributes"] = keySet(d.Attributes.Keys())
	d.reads = map[string]bool{}
	document.Walk(d, func(key string, value any) {
		source, isTemplate := value.(interface{ Names() []string })
		if !isTemplate || strings.HasPrefix(key, "parsers.") || strings.HasPrefix(key, "import.") {
			return
		}
		// A value can read only those above it.
		values := d.Values.Keys()
		if own, isValue := strings.CutPrefix(key, "values."); isValue {
			values = values[:slices.Index(values, own)]
		}
		names["values"] = keySet(values)
		for _, name := range source.Names() {
			head, member, dotted := strings.Cut(name, ".")
			d.reads[head], d.reads[name] = true, true
			members, _ := names[head].(template.Data)
			if _, ok := names[head]; !ok {
				problems.Add(key, "there is no .%s%s", head, fault.Suggest(head, slices.Sorted(maps.Keys(names))))
			} else if _, ok := members[member]; dotted && !ok {
				problems.Add(key, "there is no .%s%s", name, fault.Suggest(member, slices.Sorted(maps.Keys(members))))
			}
		}
	})
	return problems
}

func keySet(keys []string) template.Data {
	set := template.Data{}
	for _, key := range keys {
		set[key] = true
	}
	return set
}
