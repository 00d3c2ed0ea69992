package render

import (
	"cmp"
	"strings"

	"slipway/definitions"
	"slipway/definitions/fault"
	"slipway/launch/description"
	"slipway/resourcemgr"
	"slipway/resourcemgr/jobscript"
)

// Launcher returns the launcher that a launch would get for several ranks, or nil.
func (r Renderer) Launcher(d *description.Description, site *resourcemgr.Site) (*definitions.Definition, error) {
	variables := definitions.Variables{Resources: d.Resources.Or(site.Definition.Resources)}
	scope, err := site.Definition.Scope(variables, site.Config.Attributes, d.Attributes)
	if err != nil {
		return nil, err
	}
	byDefault, err := scope.Launcher()
	if err != nil {
		return nil, err
	}
	name := cmp.Or(d.Launcher, site.Config.Launcher, byDefault, "mpiexec")
	if strings.EqualFold(name, resourcemgr.NoLauncher) {
		return nil, nil
	}
	return r.Catalog.LoadKind("launcher", name, definitions.Launcher)
}

// UsedLauncher returns the launcher that starts a launch's program, or nil. It also checks the launch's attributes.
func (r Renderer) UsedLauncher(d *description.Description, site *resourcemgr.Site) (*definitions.Definition, error) {
	launcher, err := r.Launcher(d, site)
	if err != nil {
		return nil, err
	}
	// The default launcher's attributes are welcome even in a run of one rank.
	owners := []*definitions.Definition{site.Definition}
	if launcher != nil {
		owners = append(owners, launcher)
	}
	ranks, _, _ := d.Resources.Or(site.Definition.Resources).Layout()
	if d.IsScript() || (d.Launcher == "" && ranks == 1) {
		launcher = nil
	}
	return launcher, definitions.CheckAttributes(d.Attributes, owners...).Err()
}

// shellSpecials are the characters that break a path which a launcher passes to a remote shell unquoted.
const shellSpecials = " \t\n\"'\\`;&|<>()*?[]!#"

// addLauncher puts the launcher before the program. parts come from the scheduler's definition.
func (p *Plan) addLauncher(parts definitions.ScriptParts) error {
	spec, variables := &p.Spec, p.Variables
	hostfileVariables := p.scheduler.Script.HostfileVariables
	wantsHostfile := p.launcher.Honours("hostfile") || len(hostfileVariables) > 0
	variables.Hostfile = parts.Hostfile
	if parts.Hostfile == "" && parts.Hosts != "" && wantsHostfile {
		variables.Hostfile = jobscript.Hostfile
		spec.Hosts = parts.Hosts
	}
	for _, name := range hostfileVariables {
		spec.LauncherFallbacks = append(spec.LauncherFallbacks, definitions.Variable{Name: name, Value: variables.Hostfile})
	}
	directory := variables.Directory.Text()
	if p.launcher.Run.RemoteShell && strings.ContainsAny(directory, shellSpecials) {
		return fault.At("launcher",
			"%s cannot start ranks from %s, since it does not quote; give the manager a directory with a plain name",
			p.launcher.Name, directory)
	}
	scope, err := p.scope(p.launcher, variables)
	if err != nil {
		return err
	}
	spec.Ranks = p.Ranks()
	spec.RankVariables = p.launcher.Run.RankVariables
	spec.LauncherScripts = p.launcher.RunScripts()
	spec.Launchers, spec.LauncherOptions, err = scope.Run()
	if err != nil {
		return err
	}
	return p.applyRules(scope)
}
