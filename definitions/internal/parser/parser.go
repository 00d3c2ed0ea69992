// Package parser reads a command's output into records, as a definition says.
// A format splits the output into raw records of text. Then fields, states,
// steps and cases translate each into Slipway's vocabulary.
package parser

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"

	"slipway/definitions/document"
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

	Delimiter string           `json:"delimiter,omitempty" jsonschema:"rows: what parts the columns; white space by default. blocks: what parts a key from its value."`
	Columns   []string         `json:"columns,omitempty" jsonschema:"rows: the keys, in order. The last takes the rest of the line."`
	Trailer   document.Pattern `json:"trailer,omitzero" jsonschema:"rows: what may follow the last column. It is cut off, and its named groups are keys."`

	Start document.Pattern `json:"start,omitzero" jsonschema:"blocks: the line that starts a record. Its named groups are keys. rows: the start of a row whose cells may hold line breaks."`
	Wrap  document.Pattern `json:"wrap,omitzero" jsonschema:"blocks, rows: what starts the continuation of a wrapped line."`
	Pair  document.Pattern `json:"pair,omitzero" jsonschema:"blocks: a key and its value as two groups, where a line holds several."`

	Path string `json:"path,omitempty" jsonschema:"json: the dotted path of the list or object that holds the records."`

	Fields     document.Table[template.Template] `json:"fields,omitzero" jsonschema:"Fields to work out from the keys, in order."`
	StateTable string                            `json:"stateTable,omitempty" jsonschema:"The one of the definition's tables that has the state for each nativeState."`
	States     document.Table[string]            `json:"states,omitzero" jsonschema:"The state for each nativeState. These win over those of stateTable."`
	Steps      document.Table[Step]              `json:"steps,omitzero" jsonschema:"Groups of cases, from top to bottom. All cases of a step see the record as the step found it."`
	Cases      document.Table[Case]              `json:"cases,omitzero" jsonschema:"Cases that follow the steps, one after the other. One that is named like a case in a step changes that case."`

	// inOrder is whether each case of a step sees what those above it have set. inherit.go says why.
	inOrder bool
	// tables holds the definition's named tables, if a template of the parser reads one.
	tables template.Data
}

// maxUnread bounds the lines that Read keeps for an error message.
const maxUnread = 40

// Read passes each record in output to emit. It returns the first lines that
// belong to no record, which may be an error message or mere chatter.
func (p *Parser) Read(output io.Reader, emit func(Record)) (unread []string, err error) {
	r := reader{parser: p, emit: emit, raw: template.Data{}}
	err = r.read(output)
	return r.unread, err
}

// FindClash returns an error if, for a record in output, the order of two cases in a step decides a field.
func (p *Parser) FindClash(output io.Reader) error {
	r := reader{parser: p, emit: func(Record) {}, raw: template.Data{}, strict: true}
	err := r.read(output)
	if _, isClash := errors.AsType[*clashError](err); isClash {
		return err
	}
	return nil
}

// translate works out the fields of the raw record, and reports whether to keep it.
func (p *Parser) translate(raw template.Data, strict bool) (keep bool, err error) {
	if p.tables != nil {
		raw["tables"] = p.tables
	}
	if err := assign(raw, &p.Fields); err != nil {
		return false, fmt.Errorf("fields.%w", err)
	}
	if state := p.States.Get(text(raw["nativeState"])); state != nil {
		raw["state"] = *state
	}
	for name, step := range p.Steps.All() {
		if p.inOrder {
			keep, err = applyInOrder(step, raw)
		} else {
			keep, err = applyStep(step, raw, strict)
		}
		if err != nil {
			return false, fmt.Errorf("steps.%s.%w", name, err)
		}
		if !keep {
			return false, nil
		}
	}
	keep, err = applyInOrder(&p.Cases, raw)
	if err != nil {
		return false, fmt.Errorf("cases.%w", err)
	}
	// Where the output itself gives the state, any other word is one that has no mapping.
	if state := text(raw["state"]); state != "" && !slices.Contains(states, state) {
		raw["nativeState"], raw["state"] = cmp.Or(text(raw["nativeState"]), state), nil
	}
	return keep, nil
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
