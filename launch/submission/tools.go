package submission

import (
	"slipway/definitions"
	"slipway/launch/description"
	"slipway/resourcemgr"
)

// Tools names the definitions whose attributes a launch may set.
type Tools struct {
	Manager   string         `json:"manager" jsonschema:"The launch's own, or else that of its allocation."`
	Scheduler string         `json:"scheduler"`
	Launcher  string         `json:"launcher,omitempty" jsonschema:"The launch's own, or else the one that several ranks would get."`
	Defaults  map[string]any `json:"defaults,omitempty" jsonschema:"The manager's attributes, which take the place of the definitions' defaults."`
}

// Tools returns the definitions that a launch would use. It needs no more of the launch than its manager, or
// its allocation.
func (s *Submitter) Tools(d *description.Description) (Tools, error) {
	config, scheduler, err := s.manager(d)
	if err != nil {
		return Tools{}, err
	}
	launcher, err := s.Renderer.Launcher(d, &resourcemgr.Site{Config: config, Definition: scheduler})
	if err != nil {
		return Tools{}, err
	}
	tools := Tools{Manager: config.Name, Scheduler: scheduler.Name, Defaults: config.Attributes}
	if launcher != nil {
		tools.Launcher = launcher.Name
	}
	return tools, nil
}

// manager returns the launch's own, or else that of its allocation.
func (s *Submitter) manager(d *description.Description) (resourcemgr.Config, *definitions.Definition, error) {
	if d.Manager != "" || d.Within == "" {
		return s.Managers.Config(d.ManagerName())
	}
	name, err := s.Sites.ManagerOf(d.Within)
	if err != nil {
		return resourcemgr.Config{}, nil, description.UnderLaunch(err)
	}
	return s.Managers.Config(name)
}
