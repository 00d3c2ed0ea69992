// Package jobhost is what a launch sees of a manager's host: the Site that it is rendered for,
// and the JobHost on which it syncs, builds and reads results.
package jobhost

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"time"

	"slipway/definitions"
	"slipway/definitions/document"
	"slipway/definitions/fault"
	"slipway/definitions/shell"
	"slipway/resourcemgr/host"
	"slipway/resourcemgr/internal/managers"
	"slipway/resourcemgr/internal/records"
	"slipway/resourcemgr/internal/scheduler"
	"slipway/resourcemgr/jobscript"
)

// Site is where a job is to run: what a launch needs to know to be rendered.
type Site struct {
	Config managers.Config
	// Definition is the manager's, or with Within that of its keepers. Its resources are the job's defaults.
	Definition *definitions.Definition
	Within     *records.Within
	// Ends is when that allocation does, in a sketched site. It is zero if that is not known.
	Ends time.Time
	// OneMachine is whether jobs run on the host itself, since the manager's submit command is the job.
	OneMachine bool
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
	// Settings runs the definition's command site, and returns the attributes that it has found.
	// It is nil until the job is being sent.
	Settings func(context.Context, definitions.Invocation) (map[string]string, error)
}

// Where names the host in a message.
func (s *Site) Where() string { return cmp.Or(s.Config.Host, "this machine") }

// WaitFor makes the job that is rendered for the site depend on another.
func (s *Site) WaitFor(dependency records.Dependency, parent *records.Record) {
	reference := definitions.Reference{NativeID: cmp.Or(parent.NativeID, parent.ID), Folder: parent.Folder}
	s.Place.Cluster = parent.Cluster
	if dependency.On == records.Any {
		s.Place.AfterAny = append(s.Place.AfterAny, reference)
	} else {
		s.Place.AfterSuccess = append(s.Place.AfterSuccess, reference)
	}
}

// place returns the variables for a job's folder in a manager's directory.
func place(directory shell.Word, definition *definitions.Definition, folder string) definitions.Variables {
	root := directory + "/" + jobscript.Jobs
	return definitions.Variables{
		Root:      root,
		Folder:    folder,
		Directory: root + shell.Word("/"+folder),
		Files:     directory + shell.Word("/"+scheduler.FilesFolder(definition)),
	}
}

// readFrom returns a Site's ReadFile.
func readFrom(files host.Files) func(context.Context, string) ([]byte, error) {
	return func(ctx context.Context, file string) ([]byte, error) {
		data, size, err := files.ReadAt(ctx, file, 0, document.MaxSize+1)
		if err != nil {
			return nil, err
		}
		if size > 0 {
			return data, document.CheckSize(file, len(data))
		}
		// ReadAt does not tell an empty file from an absent one.
		read, err := files.Read(ctx, file)
		if err == nil && read[0].Modified.IsZero() {
			err = fault.New(fault.NotFound, "there is no file %s", file)
		}
		return nil, err
	}
}

// SiteOf returns the site of a job on a connected manager.
func SiteOf(c *managers.Connection, r *records.Record) Site {
	definition, directory := c.Definition(), shell.Word(c.Directory)
	site := Site{
		Config:     c.Config,
		Definition: definition,
		Place:      place(directory, definition, r.Folder),
		Directory:  directory,
		Inbox:      shell.Word(c.Inbox),
		Origin:     r.Origin,
		Home:       shell.Word(r.Origin),
		Findings:   r.Findings,
		OneMachine: c.Scheduler().Detaches(),
		Getenv:     c.Host.Getenv,
		ReadFile:   readFrom(c.Host),
	}
	if r.HasFolder() {
		site.Place.Root, site.Place.Directory = r.Root(), shell.Word(r.Directory)
	}
	if c.Config.Host != "" {
		site.Home = shell.Path("~")
	}
	site.Place.User, site.Place.Sh = c.Host.User(), c.Host.Sh()
	if r.Within != nil {
		site.enter(r.Within, c.Scheduler().Keeper().Definition)
	}
	return site
}

// Sketch returns a manager's site as far as it is known without starting the
// manager, with stand-ins for the job's folder and for ids that are not yet known.
// The problems are those of after.
func (h *Hosts) Sketch(manager, origin string, after []records.Dependency) (Site, fault.Problems, error) {
	site, err := h.sketch(manager, origin)
	if err != nil {
		return Site{}, nil, err
	}
	problems := h.addDependencies(&site, after)
	return site, problems, nil
}

func (h *Hosts) sketch(manager, origin string) (Site, error) {
	config, definition, err := h.Configs.Config(manager)
	if fault.Is(err, fault.NotFound) {
		err = fault.At("manager", "%v", err)
	}
	if err != nil {
		return Site{}, err
	}
	site := Site{Config: config, Definition: definition, Origin: origin}
	if config.Host == "" {
		site.Home, site.Getenv, site.ReadFile = shell.Word(origin), os.Getenv, readFrom(host.Disk{})
	} else {
		site.Home, site.Getenv = shell.Path("~"), func(string) string { return "" }
	}
	site.Directory = config.DirectoryOn(site.Getenv, h.State)
	site.Inbox = site.Directory + "/" + jobscript.Inbox + "/INBOX"
	site.Place = place(site.Directory, definition, "ID.FOLDER")
	site.Place.User = os.Getenv("USER")
	return site, nil
}

// addDependencies has a sketched site wait for jobs, and returns the problems of those that it cannot wait for.
func (h *Hosts) addDependencies(site *Site, after []records.Dependency) (problems fault.Problems) {
	for i, dependency := range after {
		key := fmt.Sprintf("after[%d].id", i)
		switch parent, err := h.Records.Read(dependency.ID); {
		case err != nil:
			problems.Add(key, "%v", err)
		case parent.State.Final():
		case parent.Manager != site.Config.Name:
			problems.Add(key, "job %s is on the manager %s, and a job can wait only for those on its own",
				parent.ID, parent.Manager)
		case site.Within != nil && parent.AllocationID() != site.Within.ID:
			problems.Add(key, "job %s is not within allocation %s, and a job there can wait only for those that are",
				parent.ID, site.Within.ID)
		case site.Within == nil && parent.Within != nil:
			problems.Add(key, "job %s is within allocation %s, and only a job there can wait for it",
				parent.ID, parent.Within.ID)
		default:
			site.WaitFor(dependency, parent)
		}
	}
	return problems
}
