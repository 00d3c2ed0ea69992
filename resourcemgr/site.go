package resourcemgr

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path"
	"time"

	"slipway/definitions"
	"slipway/definitions/document"
	"slipway/definitions/fault"
	"slipway/definitions/shell"
	"slipway/resourcemgr/host"
	"slipway/resourcemgr/jobscript"
)

// Site is where a job is to run: what a launch needs to know to be rendered.
type Site struct {
	Config     Config
	Definition *definitions.Definition
	// Place holds the variables that say where the job's files go, and whom it waits for.
	Place definitions.Variables
	// Directory is the manager's.
	Directory, Inbox shell.Word
	// Origin is where the launch's local paths start, and Home where those on the host do.
	Origin string
	Home   shell.Word
	// Findings is that of the job's Preparation, once there has been one.
	Findings json.RawMessage

	// Getenv and ReadFile look at the host. A file that is absent is a notFound error.
	// ReadFile is nil if the host may not be contacted.
	Getenv   func(name string) string
	ReadFile func(ctx context.Context, path string) ([]byte, error)
}

// Where names the host in a message.
func (s *Site) Where() string { return cmp.Or(s.Config.Host, "this machine") }

// Rendered is a job that is ready to send.
type Rendered struct {
	Name string
	// Files go into the job's folder.
	Files   map[string]string
	Command definitions.Invocation
	// Stdout and Stderr are empty for the files in the job's folder.
	Cwd, Stdout, Stderr shell.Word
	Tasks               []int
	Walltime            time.Duration
	Hold, Interactive   bool
	Redirects           bool
	// Ranks is how many a launcher starts. Opaque is whether the job may start its own.
	Ranks    int
	Opaque   bool
	Launcher string
	Profiler string
	Debug    string
	Warnings []string
}

func (r *Rendered) traits() traits {
	return traits{
		Name: r.Name, Cwd: r.Cwd.Text(), Warnings: r.Warnings, Walltime: document.Duration(r.Walltime),
		Interactive: r.Interactive, Redirects: r.Redirects, Ranks: r.Ranks, Opaque: r.Opaque, Profiler: r.Profiler, Debug: r.Debug,
		Launcher: r.Launcher,
	}
}

func place(directory shell.Word, files, folder string) definitions.Variables {
	root := directory + "/" + jobscript.Jobs
	return definitions.Variables{Root: root, Folder: folder, Directory: root + shell.Word("/"+folder), Files: directory + shell.Word("/"+files)}
}

func readFrom(files host.Files) func(context.Context, string) ([]byte, error) {
	return func(ctx context.Context, path string) ([]byte, error) {
		data, size, err := files.ReadAt(ctx, path, 0, document.MaxSize+1)
		if err != nil || size > 0 {
			return data, cmp.Or(err, document.CheckSize(path, len(data)))
		}
		read, err := files.Read(ctx, path)
		if err == nil && read[0].Modified.IsZero() {
			err = fault.New(fault.NotFound, "there is no file %s", path)
		}
		return nil, err
	}
}

func (c *session) site(r *record) Site {
	tools := c.tools.Load()
	site := Site{
		Config: c.config, Definition: tools.definition, Place: place(shell.Word(c.directory), tools.folder, r.Folder),
		Directory: shell.Word(c.directory), Inbox: shell.Word(c.inbox), Origin: r.Origin, Home: shell.Word(r.Origin), Getenv: c.host.Getenv, ReadFile: readFrom(c.host), Findings: r.Findings,
	}
	if r.hasFolder() {
		site.Place.Root, site.Place.Directory = r.root(), shell.Word(r.Directory)
	}
	if c.link != nil {
		site.Home = shell.Path("~")
	}
	site.Place.User, site.Place.Sh = c.user, c.host.Sh()
	return site
}

// Sketch returns a manager's site as far as it is known without starting the
// manager, with stand-ins for the job's folder and for ids that are not yet known.
// The problems are those of after.
func (s *Service) Sketch(manager, origin string, after []Dependency) (Site, fault.Problems, error) {
	config, definition, err := s.Config(manager)
	if fault.Is(err, fault.NotFound) {
		err = fault.At("manager", "%v", err)
	}
	if err != nil {
		return Site{}, nil, err
	}
	site := Site{Config: config, Definition: definition, Origin: origin, Home: shell.Word(origin), Getenv: os.Getenv, ReadFile: readFrom(host.Disk{})}
	if config.Host != "" {
		site.Home, site.Getenv, site.ReadFile = shell.Path("~"), func(string) string { return "" }, nil
	}
	directory := s.directory(config, site.Getenv)
	site.Place, site.Inbox = place(directory, filesFolder(definition), "ID.FOLDER"), directory+"/"+jobscript.Inbox+"/INBOX"
	site.Directory, site.Place.User = directory, os.Getenv("USER")
	var problems fault.Problems
	for i, dependency := range after {
		switch parent, err := s.jobs.read(dependency.ID); {
		case err != nil:
			problems.Add(fmt.Sprintf("after[%d].id", i), "%v", err)
		case parent.State.Final():
		case parent.Manager != config.Name:
			problems.Add(fmt.Sprintf("after[%d].id", i), "job %s is on the manager %s, and a job can wait only for those on its own", parent.ID, parent.Manager)
		default:
			site.waitFor(dependency, parent)
		}
	}
	return site, problems, nil
}

// predict returns the file that a job is going to write, or "" if that is not known yet.
func (c *session) predict(cwd, file shell.Word) string {
	folder, errFolder := cwd.Expand(c.host.Getenv)
	name, errName := file.Expand(c.host.Getenv)
	switch {
	case name == "" || errFolder != nil || errName != nil:
		return ""
	case path.IsAbs(name):
		return name
	}
	return path.Join(folder, name)
}
