package rpc

import (
	"encoding/json"
	"path/filepath"

	"slipway/definitions"
	"slipway/definitions/document"
	"slipway/definitions/fault"
	"slipway/launch/browse"
	"slipway/launch/description"
)

type nameParams struct {
	Name string `json:"name"`
}

type kindParams struct {
	Kind definitions.Kind `json:"kind,omitempty"`
}

// Definitions is the result of definition/list.
type Definitions struct {
	Definitions []definitions.Entry `json:"definitions"`
}

func listDefinitions(r *request, p *kindParams) (Definitions, error) {
	return Definitions{r.catalog.List(p.Kind)}, nil
}

type describedDefinition struct {
	Name   string `json:"name"`
	Source string `json:"source" jsonschema:"The file, or built-in."`
	definitions.Definition
	Form          json.RawMessage `json:"form" jsonschema:"A JSON Schema of the attributes; for a debugger also of mode and ranks."`
	ResourcesForm json.RawMessage `json:"resourcesForm,omitempty" jsonschema:"For a scheduler, a JSON Schema of the resources that it honours."`
}

func describeDefinition(r *request, p *nameParams) (describedDefinition, error) {
	definition, err := r.catalog.Load(p.Name)
	if err != nil {
		return describedDefinition{}, err
	}
	result := describedDefinition{Name: definition.Name, Source: definition.Source, Definition: *definition}
	result.Form, err = json.Marshal(description.Form(definition))
	if err != nil || definition.Kind != definitions.Scheduler {
		return result, err
	}
	form, err := definition.ResourcesForm()
	if err != nil {
		return result, err
	}
	result.ResourcesForm, err = json.Marshal(form)
	return result, err
}

type choicesParams struct {
	Name string `json:"name,omitempty" jsonschema:"The definition; by default the manager's."`
	browse.Surroundings
}

type choices struct {
	Choices map[string][]string `json:"choices" jsonschema:"By the key of a launch, such as resources.queue."`
}

func definitionChoices(r *request, p *choicesParams) (result choices, err error) {
	_, definition, err := r.rm.Managers.Config(p.ManagerName())
	if err != nil {
		return result, err
	}
	if p.Name != "" {
		if definition, err = r.catalog.Load(p.Name); err != nil {
			return result, err
		}
	}
	result.Choices, err = r.launches.Browser.Choices(r.ctx, p.Surroundings, definition)
	return result, err
}

// source is a file, or its text.
type source struct {
	Path string  `json:"path,omitempty" jsonschema:"A file on this machine."`
	Text *string `json:"text,omitempty" jsonschema:"Its text, which is used instead if it is given."`
}

// read returns the text, and makes the path absolute.
func (s *source) read() (data []byte, err error) {
	if s.Path != "" {
		s.Path, err = filepath.Abs(s.Path)
	}
	switch {
	case err != nil:
		return nil, err
	case s.Text != nil:
		return []byte(*s.Text), nil
	case s.Path == "":
		return nil, fault.At("path", "is required, or else text")
	}
	return document.ReadFile(s.Path)
}

// Validation is the result of definition/validate.
type Validation struct {
	Problems fault.Problems `json:"problems"`
}

func validateDefinition(r *request, p *source) (result Validation, err error) {
	data, err := p.read()
	if err != nil {
		return result, err
	}
	result.Problems, err = r.catalog.Validate(p.Path, data)
	return result, err
}

type parseParams struct {
	Name     string `json:"name"`
	Command  string `json:"command" jsonschema:"One of the definition's commands, such as submit or status."`
	Stdout   string `json:"stdout,omitempty"`
	Stderr   string `json:"stderr,omitempty"`
	ExitCode int    `json:"exitCode,omitempty"`
}

type parsedOutput struct {
	Records []definitions.Record `json:"records"`
}

func parseOutput(r *request, p *parseParams) (result parsedOutput, err error) {
	definition, err := r.catalog.Load(p.Name)
	if err != nil {
		return result, err
	}
	result.Records, err = definition.Parse(p.Command, p.Stdout, p.Stderr, p.ExitCode)
	return result, err
}

func definitionSchema(*request, *nothing) (json.RawMessage, error) {
	schema, err := definitions.Schema()
	if err != nil {
		return nil, err
	}
	return json.Marshal(schema)
}
