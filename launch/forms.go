package launch

import (
	"cmp"
	"slices"

	"github.com/google/jsonschema-go/jsonschema"

	"slipway/definitions"
	"slipway/definitions/document"
	"slipway/launch/debug/relay"
	"slipway/resourcemgr"
)

// Tools names the definitions whose attributes a launch may set.
type Tools struct {
	Scheduler string         `json:"scheduler"`
	Launcher  string         `json:"launcher,omitempty" jsonschema:"The launch's own, or else the one that several ranks would get."`
	Defaults  map[string]any `json:"defaults,omitempty" jsonschema:"The manager's attributes, which take the place of the definitions' defaults."`
}

// Tools needs no more of a launch than its manager, and contacts no host.
func (s *Service) Tools(d *Description) (Tools, error) {
	config, scheduler, err := s.RM.Managers.Config(cmp.Or(d.Manager, resourcemgr.Local))
	if err != nil {
		return Tools{}, err
	}
	launcher, err := s.launcher(d, &resourcemgr.Site{Config: config, Definition: scheduler})
	tools := Tools{Scheduler: scheduler.Name, Defaults: config.Attributes}
	if launcher != nil {
		tools.Launcher = launcher.Name
	}
	return tools, err
}

// Form returns a JSON Schema of the keys that a definition takes in a launch.
func Form(definition *definitions.Definition) *jsonschema.Schema {
	form := definition.Form()
	if definition.Kind == definitions.Debugger {
		form.PropertyOrder = slices.Concat([]string{"mode", "ranks"}, form.PropertyOrder)
		form.Properties["mode"] = &jsonschema.Schema{
			Type: "string", Title: "Mode", Enum: document.Anys(relay.Session.Choices()), Default: []byte(`"` + relay.Session + `"`),
			Description: "session is for a debug adapter, server for an editor's own gdb, and unattended records stacks on a crash and before walltime.",
		}
		form.Properties["ranks"] = &jsonschema.Schema{Type: "string", Title: "Ranks to debug", Description: "Such as 0,5-7; all by default. The rest run free."}
	}
	return form
}
