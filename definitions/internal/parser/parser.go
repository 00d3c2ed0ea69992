// Package parser reads a command's output into records, as a definition says.
// It goes in two steps: a format splits the output into raw records of text, and
// then fields, states and cases translate each into Slipway's vocabulary.
package parser

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"slipway/definitions/document"
	"slipway/definitions/fault"
	"slipway/definitions/internal/template"
)

// Format is a way to split output into records.
type Format string

// Choices lists the formats.
func (Format) Choices() []string { return []string{"regex", "rows", "blocks", "json"} }

// Parser describes one kind of output.
type Parser struct {
	Format Format           `json:"format,omitempty"`
	Ignore document.Pattern `json:"ignore,omitzero" jsonschema:"Lines to pass over."`
	Empty  []string         `json:"empty,omitempty" jsonschema:"Values that mean unset, such as a dash."`

	Pattern document.Pattern `json:"pattern,omitzero" jsonschema:"regex: each match is a record, and its named groups are the keys. rows: the lines that are rows."`

	Delimiter string   `json:"delimiter,omitempty" jsonschema:"rows: what parts the columns; white space by default. blocks: what parts a key from its value."`
	Columns   []string `json:"columns,omitempty" jsonschema:"rows: the keys, in order. The last takes the rest of the line."`

	Start document.Pattern `json:"start,omitzero" jsonschema:"blocks: the line that starts a record. Its named groups are keys."`
	Wrap  document.Pattern `json:"wrap,omitzero" jsonschema:"blocks: what starts the continuation of a wrapped line."`
	Pair  document.Pattern `json:"pair,omitzero" jsonschema:"blocks: a key and its value as two groups, where a line holds several."`

	Path string `json:"path,omitempty" jsonschema:"json: the dotted path of the list or object that holds the records."`

	Fields document.Table[template.Template] `json:"fields,omitzero" jsonschema:"Fields to work out from the keys, in order."`
	States document.Table[string]            `json:"states,omitzero" jsonschema:"The state for each nativeState."`
	Cases  document.Table[Case]              `json:"cases,omitzero" jsonschema:"Corrections for records that match. All apply, in order."`
}

// Case changes the records that match it.
type Case struct {
	When document.Table[document.Pattern]  `json:"when,omitzero" jsonschema:"A regular expression for each key. An unset key is empty text."`
	Set  document.Table[template.Template] `json:"set,omitzero" jsonschema:"Fields to set; an empty template unsets one."`
	Skip bool                              `json:"skip,omitempty" jsonschema:"Drop the record."`
}

// maxUnread bounds the lines that Read keeps for an error message.
const maxUnread = 40

// Read passes each record in output to emit. It returns the first lines that
// belong to no record, which may be an error message or mere chatter.
func (p *Parser) Read(output io.Reader, emit func(Record)) (unread []string, err error) {
	r := reader{parser: p, emit: emit, raw: template.Data{}}
	switch p.Format {
	case "rows":
		err = r.eachLine(output, r.row)
	case "blocks":
		err = r.blocks(output)
	case "json":
		err = r.json(output)
	default:
		err = r.matches(output)
	}
	return r.unread, err
}

// translate works out the fields of the raw record, and reports whether to keep it.
func (p *Parser) translate(raw template.Data) (keep bool, err error) {
	if err := assign(raw, &p.Fields); err != nil {
		return false, fmt.Errorf("fields.%w", err)
	}
	if state := p.States.Get(text(raw["nativeState"])); state != nil {
		raw["state"] = *state
	}
	for name, c := range p.Cases.All() {
		if !c.matches(raw) {
			continue
		}
		if c.Skip {
			return false, nil
		}
		if err := assign(raw, &c.Set); err != nil {
			return false, fmt.Errorf("cases.%s.set.%w", name, err)
		}
	}
	// Where the output itself gives the state, any other word is one that has no mapping.
	if state := text(raw["state"]); state != "" && !slices.Contains(states, state) {
		raw["nativeState"], raw["state"] = cmp.Or(text(raw["nativeState"]), state), nil
	}
	return true, nil
}

func assign(raw template.Data, fields *document.Table[template.Template]) error {
	for name, source := range fields.All() {
		value, err := source.Value(raw)
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		raw[name] = value
	}
	return nil
}

func (c *Case) matches(raw template.Data) bool {
	for key, pattern := range c.When.All() {
		if !pattern.Matches(text(raw[key])) {
			return false
		}
	}
	return true
}

// Check reports the mistakes in a parser.
func (p *Parser) Check() fault.Problems {
	var problems fault.Problems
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
		if source, ok := value.(*template.Template); ok && strings.HasSuffix(key, ".state") && source.Literal() != "" {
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
	keys := slices.Concat(p.Columns, groupNames(p.Pattern), p.Fields.Keys())
	for _, c := range p.Cases.All() {
		keys = append(keys, c.Set.Keys()...)
	}
	return keys
}

// Lacks reports whether no record can have any of the keys.
func (p *Parser) Lacks(keys ...string) bool {
	known := p.keys()
	return p.hasFixedKeys() && len(known) > 0 && !slices.ContainsFunc(keys, func(key string) bool { return slices.Contains(known, key) })
}

// checkKeys finds misspelt keys.
func (p *Parser) checkKeys() fault.Problems {
	var problems fault.Problems
	known := append(p.keys(), "state")
	check := func(key string, names []string) {
		for _, name := range names {
			if !slices.Contains(known, name) {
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
