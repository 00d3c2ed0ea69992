package resourcemgr

import (
	"cmp"
	"context"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/google/jsonschema-go/jsonschema"

	"slipway/definitions"
	"slipway/definitions/document"
	"slipway/definitions/fault"
	"slipway/resourcemgr/internal/sshlink"
	"slipway/resourcemgr/internal/store"
)

// Local is the manager that always exists, and the name of its definition.
const Local = "local"

// NoLauncher starts a program once, without MPI.
const NoLauncher = "none"

// Config is a manager's settings: the keys of manager/add, and of its file.
type Config struct {
	Name           string            `json:"name,omitempty"`
	Definition     string            `json:"definition,omitempty" jsonschema:"A scheduler definition. Left out, it is found by asking the host."`
	Host           string            `json:"host,omitempty" jsonschema:"An alias of the SSH configuration, or user@host:port after any jump hosts and their commas. By default the manager runs on this machine."`
	SSHConfig      string            `json:"sshConfig,omitempty" jsonschema:"The SSH configuration file for host, instead of ~/.ssh/config."`
	Directory      string            `json:"directory,omitempty" jsonschema:"Where job folders go. Compute nodes must be able to write there. By default slipway in the host's XDG state folder."`
	Shell          string            `json:"shell,omitempty" jsonschema:"The login shell that runs setup and modules; bash where there is one."`
	Setup          document.Lines    `json:"setup,omitempty" jsonschema:"Shell lines that run before the scheduler's commands, and in every job."`
	Launcher       string            `json:"launcher,omitempty" jsonschema:"The MPI launcher for jobs of several ranks, instead of the definition's."`
	Attributes     map[string]any    `json:"attributes,omitempty" jsonschema:"Defaults for the attributes of every launch."`
	PollInterval   document.Duration `json:"pollInterval,omitempty" jsonschema:"How often the scheduler is asked about live jobs."`
	CommandTimeout document.Duration `json:"commandTimeout,omitempty" jsonschema:"When to end a scheduler's command, instead of the definition's time."`
}

// Addition is a Config on its way to a file.
type Addition struct {
	Config
	Replace bool `json:"replace,omitempty" jsonschema:"Change the manager if it exists with other settings."`
}

// configFiles maps each manager's name to its file.
func (s *Service) configFiles() map[string]string {
	files := map[string]string{}
	entries, _ := os.ReadDir(s.Managers)
	for _, entry := range entries {
		extension := filepath.Ext(entry.Name())
		if name := strings.TrimSuffix(entry.Name(), extension); strings.EqualFold(extension, ".toml") && validID.MatchString(name) {
			files[name] = filepath.Join(s.Managers, entry.Name())
		}
	}
	return files
}

// findConfig returns the manager that name spells, in any letter case. path is
// empty for the local manager as it comes.
func (s *Service) findConfig(name string) (found, path string, err error) {
	files := s.configFiles()
	names := managerNames(files)
	if found, err = document.Choose(name, names); err != nil {
		hint := document.Misnamed(name, s.Managers)
		if !validID.MatchString(name) {
			hint = "; a manager's name, and so that of its file, " + nameRule
		}
		absent := fault.New(fault.NotFound, "there is no manager %.100q%s", name, cmp.Or(hint, fault.Suggest(name, names)))
		if hint != "" {
			return "", "", absent
		}
		return "", "", absent.Advise(fault.AddManager, "add it with manager/add")
	}
	return found, files[found], nil
}

func managerNames(files map[string]string) []string {
	names := []string{Local}
	for name := range files {
		if strings.EqualFold(name, Local) {
			files[Local] = files[name]
		} else {
			names = append(names, name)
		}
	}
	slices.Sort(names[1:])
	return names
}

// Config reads a manager's settings, and its definition.
func (s *Service) Config(name string) (Config, *definitions.Definition, error) {
	name, path, err := s.findConfig(name)
	if err != nil {
		return Config{}, nil, err
	}
	if path == "" {
		config := Config{Name: Local, Definition: Local}
		definition, err := s.Catalog.LoadKind("definition", Local, definitions.Scheduler)
		return config, definition, err
	}
	file, err := document.Load(path)
	if err != nil {
		return Config{Name: name}, nil, err
	}
	var stored Addition
	problems := file.Decode(&stored)
	if stored.Name != "" && !strings.EqualFold(stored.Name, name) {
		problems = append(problems, document.Locate(fault.Problems{{Key: "name", Message: "must be " + name + ", like the file, or be left out"}}, file)...)
	}
	if stored.Definition == "" && len(problems) == 0 {
		missing := fault.Problems{{File: path, Key: "definition", Message: "is required in a manager's file"}}
		problems = fault.Of(missing.Err()).Advise(fault.DetectDefinition, "manager/add can find it by asking the host").Problems
	}
	if stored.Name = name; len(problems) > 0 {
		return stored.Config, nil, problems.Err()
	}
	if c := s.running(name); c != nil && reflect.DeepEqual(c.config, stored.Config) {
		// Every request comes by here, and these two have been checked together.
		if definition, _ := s.Catalog.Load(stored.Definition); definition == c.definition() {
			return stored.Config, definition, nil
		}
	}
	definition, err := s.check(stored.Config)
	if problems := fault.ProblemsOf(err); len(problems) > 0 && problems[0].File == "" {
		err = document.Locate(problems, file).Err()
	}
	return stored.Config, definition, err
}

func (c *Config) check() (problems fault.Problems) {
	if !validID.MatchString(c.Name) {
		problems.Add("name", nameRule)
	}
	if err := sshlink.CheckHost(c.Host); c.Host != "" && err != nil {
		problems.Add("host", "%v", err)
	}
	if c.SSHConfig != "" && c.Host == "" {
		problems.Add("sshConfig", "has no use without host")
	}
	problems = append(problems, document.CheckPath("sshConfig", c.SSHConfig)...)
	if c.Directory != "" && !strings.ContainsAny(c.Directory[:1], "/~$") {
		problems.Add("directory", "must be an absolute path, or start with ~ or ${VARIABLE}")
	}
	for key, text := range map[string]string{"directory": c.Directory, "shell": c.Shell, "setup": string(c.Setup)} {
		if strings.Contains(text, "\x00") {
			problems.Add(key, "cannot hold a NUL character")
		}
	}
	if c.PollInterval != 0 && time.Duration(c.PollInterval) < 10*time.Millisecond {
		problems.Add("pollInterval", "must be at least 10ms")
	}
	return problems
}

// tools returns a manager's scheduler and then its launcher, as far as they are not among the problems.
func (s *Service) tools(config Config) (tools []*definitions.Definition, problems fault.Problems, err error) {
	load := func(key, name string, kind definitions.Kind) error {
		tool, err := s.Catalog.LoadKind(key, name, kind)
		if err == nil {
			tools = append(tools, tool)
		} else if own := fault.ProblemsOf(err); len(own) > 0 && own[0].File == "" {
			problems, err = append(problems, own...), nil
		}
		return err
	}
	err = load("definition", config.Definition, definitions.Scheduler)
	if err != nil || len(tools) == 0 {
		return tools, problems, err
	}
	scope, err := tools[0].Scope(definitions.Variables{}, config.Attributes)
	if err != nil {
		return tools, problems, err
	}
	launcher, err := scope.Launcher()
	if err != nil {
		return tools, problems, err
	}
	launcher = cmp.Or(config.Launcher, launcher)
	if launcher != "" && !strings.EqualFold(launcher, NoLauncher) {
		err = load("launcher", launcher, definitions.Launcher)
	}
	return tools, problems, err
}

// check returns a manager's scheduler, if that can be loaded, and all that is wrong with its settings.
func (s *Service) check(config Config) (*definitions.Definition, error) {
	tools, problems, err := s.tools(config)
	problems = append(config.check(), problems...)
	if len(tools) == 0 {
		return nil, cmp.Or(err, problems.Err())
	}
	problems = append(problems, definitions.CheckAttributes(config.Attributes, tools...)...)
	return tools[0], cmp.Or(err, problems.Err())
}

// withSettings returns a manager's attributes together with those that are written as NAME=VALUE.
func (s *Service) withSettings(config Config, settings []string) (map[string]any, error) {
	given := config.Attributes
	// The scheduler's attributes, which the first round reads, may choose the launcher that the second needs.
	for range 2 {
		// check reports a definition that cannot be loaded.
		tools, _, _ := s.tools(config)
		var forms []*jsonschema.Schema
		for _, tool := range tools {
			forms = append(forms, tool.Form())
		}
		read, err := definitions.ReadSettings(settings, forms...)
		if err != nil {
			return nil, fault.At("settings", "%v", err)
		}
		config.Attributes = map[string]any{}
		maps.Copy(config.Attributes, given)
		maps.Copy(config.Attributes, read)
	}
	return config.Attributes, nil
}

// AddManager stores a manager, with settings as further attributes. Adding the same again changes nothing.
func (s *Service) AddManager(ctx context.Context, addition Addition, settings []string) (Manager, error) {
	config := addition.Config
	if config.SSHConfig != "" && !strings.HasPrefix(config.SSHConfig, "~") {
		// The next Slipway may be started in another folder.
		config.SSHConfig, _ = filepath.Abs(config.SSHConfig)
	}
	if config.Definition == "" {
		if err := config.check().Err(); err != nil {
			return Manager{}, err
		}
		var err error
		if config.Definition, err = s.detect(ctx, config); err != nil {
			return Manager{}, err
		}
	}
	attributes, err := s.withSettings(config, settings)
	if err != nil {
		return Manager{}, err
	}
	config.Attributes = nil
	if len(attributes) > 0 {
		config.Attributes = attributes
	}
	definition, err := s.check(config)
	if err != nil {
		return Manager{}, err
	}
	config.Definition = definition.Name
	if err := s.saveConfig(&config, addition.Replace); err != nil {
		return Manager{}, err
	}
	return s.Manager(config.Name)
}

func (s *Service) saveConfig(config *Config, replace bool) error {
	s.follow()
	unlock, err := s.store.Lock("managers")
	if err != nil {
		return err
	}
	defer unlock()
	path := filepath.Join(s.Managers, config.Name+".toml")
	if name, oldPath, err := s.findConfig(config.Name); err == nil {
		old, definition, broken := s.Config(name)
		if config.Name = name; definition != nil {
			old.Definition = definition.Name
		}
		moves := !strings.EqualFold(old.Definition, config.Definition) || old.Host != config.Host || old.Directory != config.Directory
		switch live := len(s.jobs.liveRecords(name)); {
		case broken == nil && reflect.DeepEqual(old, *config):
			return nil
		case !replace && (oldPath != "" || moves):
			return fault.New(fault.Conflict, "the manager %s exists with other settings", name).
				Advise(fault.ReplaceManager, "give replace to change it")
		case moves && live > 0 && old.Definition != "":
			return fault.New(fault.Conflict, "the manager %s has live jobs (%d), so its definition, host and directory cannot change yet", name, live)
		case oldPath != "":
			path = oldPath
		}
	}
	if err := os.MkdirAll(s.Managers, 0o700); err != nil {
		return err
	}
	return writeConfig(path, config)
}

// writeConfig keeps the user's comments, and a link to the file. One that is too broken to edit is kept beside the new one.
func writeConfig(path string, config *Config) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	text, err := document.ReadFile(path)
	if err != nil && !fault.Is(err, fault.NotFound) {
		return err
	}
	edited, err := document.Set(path, text, nil, config)
	if err != nil {
		if edited, err = document.Set(path, nil, nil, config); err == nil {
			err = store.WriteFile(path+".damaged-"+store.Token(), text, 0o600)
		}
	}
	if err != nil {
		return err
	}
	return store.WriteFile(path, edited, 0o600)
}

// RemoveManager deletes a manager's file. Its finished jobs stay.
func (s *Service) RemoveManager(name string) (Manager, error) {
	s.follow()
	name, path, err := s.findConfig(name)
	switch live := len(s.jobs.liveRecords(name)); {
	case err != nil:
		return Manager{}, err
	case path == "":
		return Manager{}, fault.New(fault.Conflict, "the manager %s always exists, and cannot be removed", name)
	case live > 0:
		return Manager{}, fault.New(fault.Conflict, "the manager %s has live jobs (%d); wait for them, cancel them, or forget them with force", name, live)
	}
	removed, err := s.StopManager(name)
	if err != nil {
		return Manager{}, err
	}
	s.mu.Lock()
	delete(s.managers, name)
	s.mu.Unlock()
	removed.set(stopped, nil)
	return removed, os.Remove(path)
}
