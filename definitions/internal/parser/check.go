package parser

import (
	"slices"
	"strings"

	"slipway/definitions/document"
	"slipway/definitions/fault"
	"slipway/definitions/internal/template"
)

// Check reports the mistakes in a parser.
func (p *Parser) Check() fault.Problems {
	problems := p.checkCases()
	switch {
	case p.Format == "":
		problems.Add("format", "is required: regex, rows, blocks or json")
	case p.Format == "regex" && (p.Pattern.Regexp == nil || len(groupNames(p.Pattern)) == 0):
		problems.Add("pattern", "the regex format needs a pattern with named groups, such as (?P<nativeId>[0-9]+)")
	case p.Format == "rows" && len(p.Columns) == 0:
		problems.Add("columns", "the rows format needs the names of the columns")
	case p.Format == "blocks" && p.Start.Regexp == nil:
		problems.Add("start", "the blocks format needs the pattern of a record's first line")
	case p.Pair.Regexp != nil && p.Pair.NumSubexp() != 2:
		problems.Add("pair", "needs two groups: the key and the value")
	}
	checkState := func(key, state string) {
		if !slices.Contains(states, state) {
			problems.Add(key, "%q is not a state%s", state, fault.Suggest(state, states))
		}
	}
	for native, state := range p.States.All() {
		checkState("states."+native, *state)
	}
	document.Walk(p, func(key string, value any) {
		source, isTemplate := value.(*template.Template)
		if isTemplate && strings.HasSuffix(key, ".state") && source.Literal() != "" {
			checkState(key, source.Literal())
		}
	})
	if p.hasFixedKeys() {
		problems = append(problems, p.checkKeys()...)
	}
	return problems
}

// hasFixedKeys reports whether the records' keys are known beforehand. Other formats take them from the output.
func (p *Parser) hasFixedKeys() bool { return p.Format == "regex" || p.Format == "rows" }

func (p *Parser) keys() []string {
	keys := slices.Concat(p.Columns, groupNames(p.Pattern), groupNames(p.Trailer), p.Fields.Keys())
	for _, c := range p.AllCases() {
		keys = append(keys, c.Set.Keys()...)
	}
	return keys
}

// Lacks reports whether no record can have any of the keys.
func (p *Parser) Lacks(keys ...string) bool {
	known := p.keys()
	isKnown := func(key string) bool { return slices.Contains(known, key) }
	return p.hasFixedKeys() && len(known) > 0 && !slices.ContainsFunc(keys, isKnown)
}

// checkKeys finds misspelt keys.
func (p *Parser) checkKeys() fault.Problems {
	var problems fault.Problems
	known := append(p.keys(), "state")
	check := func(key string, names []string) {
		for _, name := range names {
			if !slices.Contains(known, name) && !template.IsTableName(name) {
				problems.Add(key, "the records have no key %q%s", name, fault.Suggest(name, known))
			}
		}
	}
	document.Walk(p, func(key string, value any) {
		switch typed := value.(type) {
		case *template.Template:
			check(key, typed.Names())
		case *Case:
			check(key+".when", typed.When.Keys())
		}
	})
	return problems
}

func groupNames(pattern document.Pattern) []string {
	if pattern.Regexp == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(pattern.SubexpNames()), func(name string) bool { return name == "" })
}
