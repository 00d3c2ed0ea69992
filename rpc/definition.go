package rpc

import (
	"cmp"
	"encoding/json"
	"errors"
	"path/filepath"

	"slipway/definitions"
	"slipway/definitions/document"
	"slipway/definitions/fault"
	"slipway/launch"
	"slipway/resourcemgr"
)

type named struct {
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

type described struct {
	Name   string `json:"name"`
	Source string `json:"source" jsonschema:"The file, or built-in."`
	definitions.Definition
	Form          json.RawMessage `json:"form" jsonschema:"A JSON Schema of the attributes; for a debugger also of mode and ranks."`
	ResourcesForm json.RawMessage `json:"resourcesForm,omitempty" jsonschema:"For a scheduler, a JSON Schema of the resources that it honours."`
}

func describeDefinition(r *request, p *named) (described, error) {
	definition, err := r.catalog.Load(p.Name)
	if err != nil {
		return described{}, err
	}
	result := described{Name: definition.Name, Source: definition.Source, Definition: *definition}
	if result.Form, err = json.Marshal(launch.Form(definition)); err != nil || definition.Kind != definitions.Scheduler {
		return result, err
	}
	form, errForm := definition.ResourcesForm()
	result.ResourcesForm, err = json.Marshal(form)
	return result, errors.Join(errForm, err)
}

type choicesParams struct {
	Name    string `json:"name,omitempty" jsonschema:"The definition; by default the manager's."`
	Manager string `json:"manager,omitempty" jsonschema:"local by default."`
}

type choices struct {
	Choices map[string][]string `json:"choices" jsonschema:"By the key of a launch, such as resources.queue."`
}

func definitionChoices(r *request, p *choicesParams) (result choices, err error) {
	manager := cmp.Or(p.Manager, resourcemgr.Local)
	_, definition, err := r.jobs.Config(manager)
	if err == nil && p.Name != "" {
		definition, err = r.catalog.Load(p.Name)
	}
	if err == nil {
		result.Choices, err = r.jobs.Choices(r.ctx, manager, definition)
	}
	return result, err
}

// source is a file, or its text.
type source struct {
	Path string  `json:"path,omitempty" jsonschema:"A file on this machine."`
	Text *string `json:"text,omitempty" jsonschema:"Its text, which is used instead if it is given."`
}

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
	if err == nil {
		result.Problems, err = r.catalog.Validate(p.Path, data)
	}
	return result, err
}

type parseParams struct {
	Name     string `json:"name"`
	Command  string `json:"command" jsonschema:"One of the definition's commands, such as submit or status."`
	Stdout   string `json:"stdout,omitempty"`
	Stderr   string `json:"stderr,omitempty"`
	ExitCode int    `json:"exitCode,omitempty"`
}

type parsed struct {
	Records []definitions.Record `json:"records"`
}

func parseOutput(r *request, p *parseParams) (result parsed, err error) {
	definition, err := r.catalog.Load(p.Name)
	if err == nil {
		result.Records, err = definition.Parse(p.Command, p.Stdout, p.Stderr, p.ExitCode)
	}
	return result, err
}

func definitionSchema(*request, *nothing) (json.RawMessage, error) {
	schema, err := definitions.Schema()
	if err != nil {
		return nil, err
	}
	return json.Marshal(schema)
}
