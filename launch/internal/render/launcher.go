package render

import (
	"cmp"
	"slices"
	"strings"

	"slipway/definitions"
	"slipway/definitions/fault"
	"slipway/launch/description"
	"slipway/resourcemgr"
	"slipway/resourcemgr/jobscript"
)

const defaultLauncher = "mpiexec"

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
	name := cmp.Or(d.Launcher, site.Config.Launcher, byDefault, defaultLauncher)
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
	needed := d.Launcher != "" || ranks > 1 || (launcher != nil && launcher.Run.EvenForOneRank)
	if d.IsScript() || d.Allocation != nil || !needed {
		launcher = nil
	}
	return launcher, definitions.CheckAttributes(d.Attributes, owners...).Err()
}

// fallbackLaunchers returns those that may take the place of a launch's launcher, which may be nil.
// One that the launch or the manager has named has none.
func (r Renderer) fallbackLaunchers(
	d *description.Description, site *resourcemgr.Site, launcher *definitions.Definition,
) ([]*definitions.Definition, error) {
	if launcher == nil || launcher.Name != defaultLauncher || d.Launcher != "" || site.Config.Launcher != "" {
		return nil, nil
	}
	var fallbacks []*definitions.Definition
	for _, name := range site.Definition.FallbackLaunchers {
		fallback, err := r.Catalog.LoadKind("fallbackLaunchers", name, definitions.Launcher)
		if err != nil {
			return nil, err
		}
		fallbacks = append(fallbacks, fallback)
	}
	return fallbacks, nil
}

// shellSpecials are the characters that break a path which a launcher passes to a remote shell unquoted.
const shellSpecials = " \t\n\"'\\`;&|<>()*?[]!#"

// addLauncher puts the launcher before the program. parts come from the scheduler's definition.
func (p *Plan) addLauncher(parts definitions.ScriptParts) error {
	spec, variables := &p.Spec, p.Variables
	hostfileVariables := p.scheduler.Script.HostfileVariables
	readsHostfile := func(launcher *definitions.Definition) bool { return launcher.Honours("hostfile") }
	wantsHostfile := readsHostfile(p.launcher) || slices.ContainsFunc(p.fallbacks, readsHostfile) ||
		len(hostfileVariables) > 0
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
	spec.Ranks, _, spec.RanksPerNode = variables.Resources.Layout()
	if threads := variables.Resources.Threads; threads != nil {
		spec.Threads = *threads
	}
	spec.RankVariables = p.launcher.Run.RankVariables
	spec.LauncherScripts = p.launcher.RunScripts()
	spec.Launchers, spec.LauncherOptions, err = scope.Run()
	if err != nil {
		return err
	}
	for _, fallback := range p.fallbacks {
		if err := p.addFallback(fallback, variables); err != nil {
			return err
		}
	}
	return p.applyRules(scope)
}

// addFallback gives the job what it needs to use a launcher in the place of its own.
func (p *Plan) addFallback(launcher *definitions.Definition, variables definitions.Variables) error {
	scope, err := p.scope(launcher, variables)
	if err != nil {
		return err
	}
	fallback := jobscript.FallbackLauncher{Scripts: launcher.RunScripts()}
	fallback.Programs, fallback.Options, err = scope.Run()
	if err != nil {
		return err
	}
	fallback.Env, err = scope.Env()
	if err != nil {
		return err
	}
	spec := &p.Spec
	spec.FallbackLaunchers = append(spec.FallbackLaunchers, fallback)
	for _, name := range launcher.Run.RankVariables {
		if !slices.Contains(spec.RankVariables, name) {
			spec.RankVariables = slices.Concat([]string{name}, spec.RankVariables)
		}
	}
	return nil
}
