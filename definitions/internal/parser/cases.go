package parser

import (
	"fmt"
	"slices"

	"slipway/definitions/document"
	"slipway/definitions/fault"
	"slipway/definitions/internal/template"
)

// Case changes the records that match it.
type Case struct {
	When      document.Table[document.Pattern]  `json:"when,omitzero" jsonschema:"A regular expression for each key. An unset key is empty text."`
	Set       document.Table[template.Template] `json:"set,omitzero" jsonschema:"Fields to set; an empty template unsets one."`
	Skip      bool                              `json:"skip,omitempty" jsonschema:"Drop the record."`
	Overrides []string                          `json:"overrides,omitempty" jsonschema:"The cases of the same step over which this one wins, where both set a field."`
}

// Step holds cases that all see a record as the step found it, so that their order does not matter.
type Step = document.Table[Case]

func (c *Case) matches(raw template.Data) bool {
	for key, pattern := range c.When.All() {
		if !pattern.Matches(text(raw[key])) {
			return false
		}
	}
	return true
}

// applyInOrder applies each case that matches, and lets it see what those above it have set.
func applyInOrder(cases *document.Table[Case], raw template.Data) (keep bool, err error) {
	for name, c := range cases.All() {
		if !c.matches(raw) {
			continue
		}
		if c.Skip {
			return false, nil
		}
		if err := assign(raw, &c.Set); err != nil {
			return false, fmt.Errorf("%s.set.%w", name, err)
		}
	}
	return true, nil
}

// change is the value that one case of a step gives to one field.
type change struct {
	caseName string
	field    string
	value    any
}

// applyStep applies all cases that match the record as it is now. Two of them clash if they give a field different
// values, and neither overrides the other. That is an error if strict is set. Otherwise the lower one wins,
// since a query must not fail over it.
func applyStep(step *Step, raw template.Data, strict bool) (keep bool, err error) {
	var changes []change
	for name, c := range step.All() {
		if !c.matches(raw) {
			continue
		}
		if c.Skip {
			return false, nil
		}
		own, err := c.changes(name, raw)
		if err != nil {
			return false, err
		}
		changes = append(changes, own...)
	}

	changes = withoutOverridden(step, changes)
	if strict {
		if err := findClash(changes); err != nil {
			return false, err
		}
	}
	for _, change := range changes {
		raw[change.field] = change.value
	}
	return true, nil
}

// changes works out the case's fields, each of which may read those above it. It leaves raw as it was.
func (c *Case) changes(name string, raw template.Data) ([]change, error) {
	fields := c.Set.Keys()
	before := make([]any, len(fields))
	for i, field := range fields {
		before[i] = raw[field]
	}
	if err := assign(raw, &c.Set); err != nil {
		return nil, fmt.Errorf("%s.set.%w", name, err)
	}
	changes := make([]change, len(fields))
	for i, field := range fields {
		changes[i] = change{caseName: name, field: field, value: raw[field]}
		raw[field] = before[i]
	}
	return changes, nil
}

func withoutOverridden(step *Step, changes []change) []change {
	var kept []change
	for _, own := range changes {
		overridden := slices.ContainsFunc(changes, func(other change) bool {
			return other.field == own.field && slices.Contains(step.Get(other.caseName).Overrides, own.caseName)
		})
		if !overridden {
			kept = append(kept, own)
		}
	}
	return kept
}

// clashError says that the order of two cases in a step decides a field.
type clashError struct{ first, second change }

func (e *clashError) Error() string {
	return fmt.Sprintf("%s sets %s to %q, but %s sets it to %q; give the one that should win the key overrides",
		e.first.caseName, e.first.field, text(e.first.value), e.second.caseName, text(e.second.value))
}

func findClash(changes []change) error {
	for i, second := range changes {
		for _, first := range changes[:i] {
			if first.field == second.field && text(first.value) != text(second.value) {
				return &clashError{first: first, second: second}
			}
		}
	}
	return nil
}

// AllCases returns the cases of all steps, and then those of the table cases.
func (p *Parser) AllCases() []*Case {
	var all []*Case
	for _, step := range p.Steps.All() {
		for _, c := range step.All() {
			all = append(all, c)
		}
	}
	for _, c := range p.Cases.All() {
		all = append(all, c)
	}
	return all
}

// StepOf returns the name of the step that holds the named case, or "".
func (p *Parser) StepOf(caseName string) string {
	for name, step := range p.Steps.All() {
		if step.Has(caseName) {
			return name
		}
	}
	return ""
}

// checkCases finds a name that two steps use, and an overrides that could have no effect.
func (p *Parser) checkCases() (problems fault.Problems) {
	for stepName, step := range p.Steps.All() {
		for name, c := range step.All() {
			key := "steps." + stepName + "." + name
			if first := p.StepOf(name); first != stepName {
				problems.Add(key, "the step %s has a case of this name too; choose another", first)
			}
			for _, other := range c.Overrides {
				switch {
				case !step.Has(other):
					problems.Add(key+".overrides", "this step has no case %q%s", other, fault.Suggest(other, step.Keys()))
				case slices.Contains(step.Get(other).Overrides, name):
					problems.Add(key+".overrides", "%s overrides this case in turn", other)
				}
			}
		}
	}
	for name, c := range p.Cases.All() {
		if len(c.Overrides) > 0 {
			problems.Add("cases."+name+".overrides", "only a case in a step has this; here the lower case wins")
		}
	}
	return problems
}
