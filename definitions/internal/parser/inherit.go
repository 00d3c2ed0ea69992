package parser

import (
	"slices"
	"strings"

	"slipway/definitions/document"
	"slipway/definitions/internal/template"
)

// This file holds what a parser needs while a definition is laid over its parents.
//
// A child may name any inherited case as cases.NAME, also one that stands in a step. Its author may then count on
// the rule of the table cases, in which each case sees what those above it have set. So such a parser applies
// all of its cases in order.

// Remove drops a dotted key of the parser. tables are the definition's.
func (p *Parser) Remove(key string, tables *document.Table[template.Table]) error {
	head, rest, _ := strings.Cut(key, ".")
	caseName, _, _ := strings.Cut(rest, ".")
	switch {
	case strings.EqualFold(head, "states"):
		// What is removed must not come back from the named table.
		p.copyStates(tables)
		p.StateTable = ""
	case strings.EqualFold(key, "cases"):
		p.Steps = document.Table[Step]{}
	case strings.EqualFold(head, "cases") && p.StepOf(caseName) != "":
		key = "steps." + p.StepOf(caseName) + "." + rest
		p.inOrder = true
	}

	before := p.stepCaseNames()
	if err := document.Remove(p, key); err != nil {
		return err
	}
	for _, name := range before {
		if p.StepOf(name) == "" {
			p.forgetOverridesOf(name)
		}
	}
	return nil
}

func (p *Parser) stepCaseNames() []string {
	var names []string
	for _, step := range p.Steps.All() {
		names = append(names, step.Keys()...)
	}
	return names
}

func (p *Parser) forgetOverridesOf(removed string) {
	for _, c := range p.AllCases() {
		c.Overrides = slices.DeleteFunc(c.Overrides, func(name string) bool { return name == removed })
	}
}

// ExposeCases has the named cases of steps stand in the table cases too, so that decoding a child changes them.
// The function that it returns takes them out again.
func (p *Parser) ExposeCases(names []string) (hide func()) {
	var exposed []string
	for _, name := range names {
		if step := p.StepOf(name); step != "" && !p.Cases.Has(name) {
			p.Cases.Put(name, p.Steps.Get(step).Get(name))
			p.inOrder = true
			exposed = append(exposed, name)
		}
	}
	return func() {
		for _, name := range exposed {
			p.Cases.Delete(name)
		}
	}
}

// Link gives the parser the definition's named tables, once all files are read.
func (p *Parser) Link(tables *document.Table[template.Table]) {
	p.copyStates(tables)
	document.Walk(p, func(_ string, value any) {
		source, isTemplate := value.(*template.Template)
		if isTemplate && slices.ContainsFunc(source.Names(), template.IsTableName) {
			p.tables = template.TableData(tables)
		}
	})
}

// copyStates adds the entries of the table that stateTable names. The parser's own states win.
func (p *Parser) copyStates(tables *document.Table[template.Table]) {
	if p.StateTable == "" || !tables.Has(p.StateTable) {
		return
	}
	for nativeState, state := range tables.Get(p.StateTable).All() {
		if !p.States.Has(nativeState) {
			p.States.Put(nativeState, new(*state))
		}
	}
}
