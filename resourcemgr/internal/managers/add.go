package managers

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"slipway/definitions"
	"slipway/definitions/fault"
	"slipway/resourcemgr/host"
	"slipway/resourcemgr/internal/scheduler"
)

// Add stores a manager, with settings as further attributes. Adding the same again changes nothing.
func (r *Registry) Add(ctx context.Context, addition Addition, settings []string) (Manager, error) {
	config := addition.Config
	if config.SSHConfig != "" && !strings.HasPrefix(config.SSHConfig, "~") {
		// The next Slipway may be started in another folder.
		config.SSHConfig, _ = filepath.Abs(config.SSHConfig)
	}
	if config.Definition == "" {
		detected, err := r.detect(ctx, config)
		if err != nil {
			return Manager{}, err
		}
		config.Definition = detected
	}
	if err := config.addSettings(r.options.Catalog, settings); err != nil {
		return Manager{}, err
	}
	definition, err := config.checkWith(r.options.Catalog)
	if err != nil {
		return Manager{}, err
	}
	config.Definition = definition.Name
	if definition.AvoidHome && config.Directory == "" {
		config.Directory, err = r.chooseDirectory(ctx, config)
		if err != nil {
			return Manager{}, err
		}
	}
	if err := r.save(&config, addition.Replace); err != nil {
		return Manager{}, err
	}
	r.Rescan()
	return r.Describe(config.Name)
}

// save writes a manager's file. It gives config the name of an existing manager, in that one's letter case.
func (r *Registry) save(config *Config, replace bool) error {
	r.options.Jobs.Follow()
	unlock, err := r.options.Disk.Lock("managers")
	if err != nil {
		return err
	}
	defer unlock()
	file := filepath.Join(string(r.folder), config.Name+".toml")
	if name, oldFile, err := r.folder.find(config.Name); err == nil {
		config.Name = name
		old, definition, broken := r.Config(name)
		if definition != nil {
			old.Definition = definition.Name
		}
		moves := !strings.EqualFold(old.Definition, config.Definition) ||
			old.Host != config.Host || old.Directory != config.Directory
		switch live := r.options.Jobs.CountLive(name); {
		case broken == nil && old.equal(*config):
			return nil
		case !replace && (oldFile != "" || moves):
			return fault.New(fault.Conflict, "the manager %s exists with other settings", name).
				Advise(fault.ReplaceManager, "give replace to change it")
		case moves && live > 0 && old.Definition != "":
			return fault.New(fault.Conflict,
				"the manager %s has live jobs (%d), so its definition, host and directory cannot change yet", name, live)
		}
		file = cmp.Or(oldFile, file)
	}
	if err := os.MkdirAll(string(r.folder), 0o700); err != nil {
		return err
	}
	return writeConfig(file, config)
}

// Remove deletes a manager's file. Its finished jobs stay.
func (r *Registry) Remove(name string) (Manager, error) {
	r.options.Jobs.Follow()
	name, file, err := r.folder.find(name)
	if err != nil {
		return Manager{}, err
	}
	if file == "" {
		return Manager{}, fault.New(fault.Conflict, "the manager %s always exists, and cannot be removed", name)
	}
	if live := r.options.Jobs.CountLive(name); live > 0 {
		return Manager{}, fault.New(fault.Conflict, "the manager %s has live jobs (%d)", name, live).
			Advise(fault.RemoveLive, "wait for them, cancel them, or give force to forget them and leave them running")
	}
	removed, err := r.Stop(name)
	if err != nil {
		return Manager{}, err
	}
	r.dismissOwner(name)
	removed.setState(Stopped, nil)
	if err := os.Remove(file); err != nil {
		return Manager{}, err
	}
	r.Rescan()
	r.logOutIfLast(removed)
	removed.Login = nil
	return removed, nil
}

// reachForAdd returns the host of a manager that is not stored yet. otherwise is how the user can make that needless.
func (r *Registry) reachForAdd(ctx context.Context, config Config, otherwise string) (host.Host, error) {
	o := r.owner(config.Name)
	if running := o.snapshot().connection; running != nil && running.link != nil && config.Host != "" {
		if running.Config.Host != config.Host || running.Config.SSHConfig != config.SSHConfig {
			return nil, fault.New(fault.Conflict,
				"the manager %s is running on another host; stop it first, or %s", config.Name, otherwise)
		}
	}
	reached, err := o.login.reach(ctx, config, adding, r.options.Ask)
	return reached.host, err
}

// detect finds out which scheduler a host has. Each definition's own command
// decides; all are asked at once, since one whose server is down may hang.
func (r *Registry) detect(ctx context.Context, config Config) (string, error) {
	if err := config.check().Err(); err != nil {
		return "", err
	}
	machine, err := r.reachForAdd(ctx, config, "name the definition")
	if err != nil {
		return "", err
	}
	catalog := r.options.Catalog
	entries := catalog.List(definitions.Scheduler)
	found := make([]*definitions.Definition, len(entries))
	var asking sync.WaitGroup
	for i, entry := range entries {
		definition, err := catalog.Load(entry.Name)
		if err != nil || !definition.Detects() {
			continue
		}
		asking.Go(func() {
			settings := scheduler.Settings{Attributes: config.Attributes, CommandTimeout: config.CommandTimeout}
			if scheduler.New(definition, machine, settings).Detect(ctx) {
				found[i] = definition
			}
		})
	}
	asking.Wait()
	// A scheduler that had yet to answer may have been the right one.
	if err := ctx.Err(); err != nil {
		return "", err
	}
	names := mostSpecific(slices.DeleteFunc(found, func(d *definitions.Definition) bool { return d == nil }))
	switch len(names) {
	case 0:
		return "", fault.At("definition", "no scheduler that Slipway knows answers on %s; name a definition, such as %s, "+
			"or give a setup that puts the scheduler's commands in PATH; "+
			`for another scheduler, see "Add your cluster" in the manual`, machine.Name(), Local)
	case 1:
		return names[0], nil
	}
	return "", fault.At("definition", "%s has the commands of several schedulers, %v; name one", machine.Name(), names)
}

// mostSpecific names the definitions that no other one extends. At a site, its scheduler's definition answers too.
func mostSpecific(found []*definitions.Definition) (names []string) {
	for _, definition := range found {
		refines := func(other *definitions.Definition) bool { return other.Refines(definition) }
		if !slices.ContainsFunc(found, refines) {
			names = append(names, definition.Name)
		}
	}
	return names
}
