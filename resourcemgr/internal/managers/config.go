package managers

import (
	"cmp"
	"maps"
	"path"
	"path/filepath"
	"reflect"
	"strings"
	"time"

	"github.com/google/jsonschema-go/jsonschema"

	"slipway/definitions"
	"slipway/definitions/document"
	"slipway/definitions/fault"
	"slipway/definitions/shell"
	"slipway/resourcemgr/internal/records"
	"slipway/resourcemgr/internal/sharedlogin"
	"slipway/resourcemgr/internal/sshlink"
)

// Local is the manager that always exists, and the name of its definition.
const Local = "local"

// NoLauncher starts a program once, without MPI.
const NoLauncher = "none"

// Config is a manager's settings: the keys of manager/add, and of its file.
type Config struct {
	Name           string             `json:"name,omitempty"`
	Definition     string             `json:"definition,omitempty" jsonschema:"A scheduler definition. Left out, it is found by asking the host."`
	Host           string             `json:"host,omitempty" jsonschema:"An alias of the SSH configuration, or user@host:port after any jump hosts and their commas. By default the manager runs on this machine."`
	SSHConfig      string             `json:"sshConfig,omitempty" jsonschema:"The SSH configuration file for host, instead of ~/.ssh/config."`
	Directory      string             `json:"directory,omitempty" jsonschema:"Where job folders go. Compute nodes must be able to write there. By default slipway in the host's XDG state folder; manager/check sets another if nodes cannot write there."`
	Shell          string             `json:"shell,omitempty" jsonschema:"The login shell that runs setup and modules; bash where there is one."`
	Setup          document.Lines     `json:"setup,omitempty" jsonschema:"Shell lines that run before the scheduler's commands, and in every job."`
	Launcher       string             `json:"launcher,omitempty" jsonschema:"The MPI launcher for jobs of several ranks, instead of the definition's."`
	Attributes     map[string]any     `json:"attributes,omitempty" jsonschema:"Defaults for the attributes of every launch."`
	PollInterval   document.Duration  `json:"pollInterval,omitempty" jsonschema:"How often the scheduler is asked about live jobs."`
	CommandTimeout document.Duration  `json:"commandTimeout,omitempty" jsonschema:"When to end a scheduler's command, instead of the definition's time."`
	KeepLogin      *document.Duration `json:"keepLogin,omitempty" jsonschema:"How long the login to host lasts once no process uses it. By default 10m if it needed an answer, and otherwise 0s."`
}

// Addition is a Config on its way to a file.
type Addition struct {
	Config
	Replace bool `json:"replace,omitempty" jsonschema:"Change the manager if it exists with other settings."`
}

func (c *Config) equal(other Config) bool { return reflect.DeepEqual(*c, other) }

func (c *Config) route() sharedlogin.Route {
	return sharedlogin.Route{Host: c.Host, ConfigFile: c.SSHConfig}
}

// DirectoryOn returns the manager's directory on a host with the given variables. state is the local state folder.
func (c *Config) DirectoryOn(getenv func(string) string, state string) shell.Word {
	switch {
	case c.Directory != "":
		return shell.Path(c.Directory)
	case c.Host == "":
		return shell.Word(filepath.ToSlash(state))
	case path.IsAbs(getenv("XDG_STATE_HOME")):
		return shell.Variable("XDG_STATE_HOME") + "/slipway"
	}
	return shell.Path("~/.local/state/slipway")
}

// check returns what is wrong with the settings by themselves.
func (c *Config) check() (problems fault.Problems) {
	if !records.IsName(c.Name) {
		problems.Add("name", records.NameRule)
	}
	if err := sshlink.CheckHost(c.Host); c.Host != "" && err != nil {
		problems.Add("host", "%v", err)
	}
	if c.SSHConfig != "" && c.Host == "" {
		problems.Add("sshConfig", "has no use without host")
	}
	if c.KeepLogin != nil && c.Host == "" {
		problems.Add("keepLogin", "has no use without host")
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

// loadTools returns a manager's scheduler and then its launcher, as far as they are not among the problems.
// The error is for a definition whose own file is broken.
func (c *Config) loadTools(catalog *definitions.Catalog) (
	tools []*definitions.Definition, problems fault.Problems, err error,
) {
	load := func(key, name string, kind definitions.Kind) error {
		tool, err := catalog.LoadKind(key, name, kind)
		if err == nil {
			tools = append(tools, tool)
		} else if own := fault.ProblemsOf(err); len(own) > 0 && own[0].File == "" {
			problems = append(problems, own...)
			return nil
		}
		return err
	}
	err = load("definition", c.Definition, definitions.Scheduler)
	if err != nil || len(tools) == 0 {
		return tools, problems, err
	}
	scope, err := tools[0].Scope(definitions.Variables{}, c.Attributes)
	if err != nil {
		return tools, problems, err
	}
	launcher, err := scope.Launcher()
	if err != nil {
		return tools, problems, err
	}
	launcher = cmp.Or(c.Launcher, launcher)
	if launcher != "" && !strings.EqualFold(launcher, NoLauncher) {
		err = load("launcher", launcher, definitions.Launcher)
	}
	return tools, problems, err
}

// checkWith returns a manager's scheduler, if that can be loaded, and all that is wrong with its settings.
func (c *Config) checkWith(catalog *definitions.Catalog) (*definitions.Definition, error) {
	tools, problems, err := c.loadTools(catalog)
	problems = append(c.check(), problems...)
	if len(tools) == 0 {
		return nil, cmp.Or(err, problems.Err())
	}
	problems = append(problems, definitions.CheckAttributes(c.Attributes, tools...)...)
	return tools[0], cmp.Or(err, problems.Err())
}

// addSettings adds to the attributes those that are written as NAME=VALUE.
func (c *Config) addSettings(catalog *definitions.Catalog, settings []string) error {
	given := c.Attributes
	// The scheduler's attributes, which the first round reads, may choose the launcher that the second needs.
	for range 2 {
		// checkWith reports a definition that cannot be loaded.
		tools, _, _ := c.loadTools(catalog)
		var forms []*jsonschema.Schema
		for _, tool := range tools {
			forms = append(forms, tool.Form())
		}
		read, err := definitions.ReadSettings(settings, forms...)
		if err != nil {
			return fault.At("settings", "%v", err)
		}
		c.Attributes = map[string]any{}
		maps.Copy(c.Attributes, given)
		maps.Copy(c.Attributes, read)
	}
	if len(c.Attributes) == 0 {
		c.Attributes = nil
	}
	return nil
}
