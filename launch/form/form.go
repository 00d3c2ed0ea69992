// Package form is the form in which an editor shows a launch: which fields it has, their text, what typing into one
// does to the launch, and which field a mistake belongs to. A client only draws it. It contacts no host.
package form

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"slipway/definitions"
	"slipway/definitions/document"
	"slipway/definitions/fault"
	"slipway/launch/debug/relay"
	"slipway/launch/description"
	"slipway/launch/submission"
	"slipway/resourcemgr"
)

// Draft is a launch that is being edited.
type Draft struct {
	Name   string            `json:"name" jsonschema:"The name to save it under. A client may change it. If it is empty and there is no base, a free one is chosen."`
	Launch description.Keys  `json:"launch" jsonschema:"A launch, which may have mistakes."`
	Base   *description.Base `json:"base,omitempty" jsonschema:"For launch/save."`
}

// Request is a draft, and what the user has done to it.
type Request struct {
	Directory string           `json:"directory,omitempty" jsonschema:"The project; by default the folder that Slipway was started in."`
	Draft     *Draft           `json:"draft,omitempty" jsonschema:"That of the last reply. Without draft or saved, the form is that of a new launch."`
	Saved     string           `json:"saved,omitempty" jsonschema:"Instead of draft: a launch of slipway.toml."`
	Edits     []Edit           `json:"edits,omitempty" jsonschema:"What the user has done since, in order."`
	Mode      description.Mode `json:"mode,omitempty" jsonschema:"Show and preview the launch as this mode starts it."`
}

// Form is all that an editor draws.
type Form struct {
	Draft    Draft               `json:"draft" jsonschema:"With the edits, and with what has changed in slipway.toml meanwhile."`
	Unsaved  bool                `json:"unsaved" jsonschema:"The draft differs from what slipway.toml has."`
	Modes    []description.Mode  `json:"modes" jsonschema:"Those in which such a launch can be started."`
	Sections []Section           `json:"sections"`
	Problems []Problem           `json:"problems"`
	Preview  *submission.Preview `json:"preview,omitempty" jsonschema:"Absent while the launch has problems."`
	Choices  []Lookup            `json:"choices" jsonschema:"The params of the calls of definition/choices that suggest values for its fields. They run the launch's setup, so make none while the user types."`

	DebugMode relay.Mode `json:"debugMode,omitempty" jsonschema:"How the launch would be debugged, if it would."`
}

// Problem is a mistake in a draft.
type Problem struct {
	Key       string `json:"key" jsonschema:"Within the launch. It is empty if the problem is about no key."`
	Message   string `json:"message"`
	Field     string `json:"field,omitempty" jsonschema:"The key of the field to mark."`
	Removable bool   `json:"removable,omitempty" jsonschema:"The key has no field, and an edit of it with no text removes it."`
}

// Managers gives the user's managers.
type Managers interface {
	List() []resourcemgr.Manager
	Config(name string) (resourcemgr.Config, *definitions.Definition, error)
}

// Previewer renders launches.
type Previewer interface {
	Preview(ctx context.Context, request *description.Request) (submission.Preview, error)
	PlaceScript(ctx context.Context, request *description.Request) error
	Tools(d *description.Description) (submission.Tools, error)
}

// Builder makes forms. It has no state of its own.
type Builder struct {
	Catalog   *definitions.Catalog
	Managers  Managers
	Previewer Previewer
}

// editing is the work on one request.
type editing struct {
	*Builder
	// project is an absolute path.
	project string
	mode    description.Mode
	Draft
}

// Form applies the edits to a draft, and lays it out. A mistake in the launch is a part of the result, and no error.
func (b *Builder) Form(ctx context.Context, request *Request) (Form, error) {
	project, err := filepath.Abs(request.Directory)
	if err != nil {
		return Form{}, err
	}
	e := &editing{Builder: b, project: project, mode: request.Mode}
	if err := e.open(request); err != nil {
		return Form{}, err
	}
	for _, edit := range request.Edits {
		e.apply(edit)
	}
	errFile := e.followFile()
	sections, lookups := e.layOut()
	form := Form{
		Draft:    e.Draft,
		Unsaved:  e.Base.Name == "" || e.Base.Name != e.Name || !e.Launch.Equal(e.Base.Launch),
		Modes:    []description.Mode{description.Run},
		Sections: sections,
		Problems: []Problem{},
		Choices:  lookups,
	}
	if e.Launch.Get("allocation") == nil {
		form.Modes = append(form.Modes, description.Debug, description.Profile)
	}
	if started := e.Launch.AsSaved(e.mode); started.Get("debug") != nil {
		// The preview reports a mode that does not exist.
		mode, _ := document.Choose(cmp.Or(started.Text("debug.mode"), string(relay.Session)), relay.Session.Choices())
		form.DebugMode = relay.Mode(mode)
	}
	if len(description.CheckName("", e.Name)) > 0 {
		form.Problems = append(form.Problems, Problem{Message: "the launch needs a name"})
	}
	if errFile != nil {
		form.Problems = append(form.Problems, Problem{Message: errFile.Error()})
	}
	var problems fault.Problems
	form.Preview, problems = e.preview(ctx)
	for _, problem := range problems {
		form.Problems = append(form.Problems, e.place(problem, sections))
	}
	return form, nil
}

// open takes the request's draft, or makes one.
func (e *editing) open(request *Request) error {
	switch {
	case request.Draft != nil && request.Saved != "":
		return fault.At("saved", "cannot be given together with draft")
	case request.Draft != nil:
		e.Draft = *request.Draft
	case request.Saved != "":
		saved, err := description.SavedLaunch(e.project, request.Saved)
		if err != nil {
			return err
		}
		e.Name, e.Launch = request.Saved, saved.Keys()
		e.Base = &description.Base{Name: e.Name, Launch: e.Launch}
	default:
		e.Launch = description.Keys{}
		managers := e.Managers.List()
		if i := slices.IndexFunc(managers, func(m resourcemgr.Manager) bool { return m.Name != resourcemgr.Local }); i >= 0 {
			e.moveTo(managers[i].Name)
		}
	}
	if e.Base == nil {
		e.Base = &description.Base{}
		if e.Name == "" {
			e.Name = e.freeName()
		}
	}
	return nil
}

func (e *editing) freeName() string {
	stem := "run"
	if e.Launch.Get("allocation") != nil {
		stem = "allocation"
	}
	// Saving reports a file that cannot be read.
	saved, _ := description.Saved(e.project)
	taken := map[string]bool{}
	for name := range saved {
		taken[strings.ToLower(name)] = true
	}
	name := stem
	for number := 2; taken[name]; number++ {
		name = fmt.Sprint(stem, number)
	}
	return name
}

// followFile takes over what has changed in the saved launch, unless the user has changed the same keys.
func (e *editing) followFile() error {
	if e.Base.Name == "" {
		return nil
	}
	saved, err := description.SavedLaunch(e.project, e.Base.Name)
	if fault.Is(err, fault.NotFound) {
		e.Base = &description.Base{}
		return nil
	}
	if err != nil {
		return err
	}
	if merged, conflicts := e.Base.Rebase(e.Launch, &saved); len(conflicts) == 0 {
		e.Launch, e.Base = merged, &description.Base{Name: e.Base.Name, Launch: saved.Keys()}
	}
	return nil
}

// preview returns the launch's script, or else all that is wrong with it.
func (e *editing) preview(ctx context.Context) (*submission.Preview, fault.Problems) {
	d, unread := e.Launch.AsSaved(e.mode).Named(e.Name).Description()
	request := &description.Request{Launch: d, Directory: e.project}
	var preview submission.Preview
	err := e.Previewer.PlaceScript(ctx, request)
	if err == nil {
		preview, err = e.Previewer.Preview(ctx, request)
	}
	found := fault.ProblemsOf(err).From("launch")
	if err != nil && len(found) == 0 {
		found = fault.Problems{{Message: err.Error()}}
	}
	if problems := unread.Beside(found); len(problems) > 0 {
		return nil, problems
	}
	return &preview, nil
}

// place finds the field that holds a problem's key, such as args for args[2].
func (e *editing) place(problem fault.Problem, sections []Section) Problem {
	if problem.File != "" {
		return Problem{Message: problem.String()}
	}
	placed := Problem{Key: problem.Key, Message: problem.Message}
	for key := problem.Key; key != ""; key = key[:max(strings.LastIndexAny(key, ".["), 0)] {
		if field := findField(sections, key); field != nil {
			placed.Field = field.Key
			return placed
		}
	}
	placed.Removable = e.Launch.Get(problem.Key) != nil
	return placed
}
