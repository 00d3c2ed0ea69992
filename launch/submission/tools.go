package submission

import (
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
	manager := d.ManagerName()
	if d.Manager == "" && d.Within != "" {
		var err error
		if manager, err = s.Sites.ManagerOf(d.Within); err != nil {
			return Tools{}, description.UnderLaunch(err)
		}
	}
	config, scheduler, err := s.Managers.Config(manager)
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
