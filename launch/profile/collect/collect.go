// Package collect gets the profile of a job: it has the tool finish its data on the host,
// keeps a copy on this machine, and reads that.
package collect

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"time"

	"slipway/definitions"
	"slipway/definitions/fault"
	"slipway/definitions/shell"
	"slipway/launch/activity"
	"slipway/launch/description"
	"slipway/launch/internal/jobinfo"
	"slipway/launch/internal/keylock"
	"slipway/launch/internal/render"
	"slipway/launch/internal/runner"
	"slipway/launch/internal/sourcemap"
	"slipway/launch/internal/tool"
	"slipway/launch/internal/transfer"
	"slipway/launch/profile"
	"slipway/resourcemgr"
	"slipway/resourcemgr/jobscript"
	"slipway/resourcemgr/lifecycle"
)

// Measured names a profile: a job's, or a folder.
type Measured struct {
	ID        string            `json:"id,omitempty" jsonschema:"A job that has ended."`
	Task      *int              `json:"task,omitempty" jsonschema:"One task of an array."`
	Path      string            `json:"path,omitempty" jsonschema:"Instead of id: a folder or a file on this machine."`
	SourceMap map[string]string `json:"sourceMap,omitempty" jsonschema:"Further source folders in the profile, and their local paths."`
	// OnlyLines is that of profile.Source.
	OnlyLines bool `json:"-"`
}

// Profile is a run as it was read.
type Profile struct {
	*profile.Run
	// Title and Details say which run it is.
	Title   string
	Details [][2]string
	// Folder holds its files on this machine.
	Folder string
}

// Hosts reaches the host of a job.
type Hosts interface {
	Of(ctx context.Context, id string) (*resourcemgr.JobHost, error)
}

// Collector reads profiles.
type Collector struct {
	Renderer render.Renderer
	Jobs     jobinfo.Source
	Hosts    Hosts

	// folders has a lock for each folder of data, so that nobody reads one that is being filled.
	folders keylock.Locks
}

// Read reads a profile. That of a job on another host is fetched the first time, and kept.
func (c *Collector) Read(ctx context.Context, m Measured, progress activity.Progress) (Profile, error) {
	if !description.ExactlyOne(m.ID != "", m.Path != "") {
		return Profile{}, fault.At("id", "is required, or else path, but not both")
	}
	here, _ := os.Getwd()
	paths := sourcemap.Map{}
	for from, to := range m.SourceMap {
		paths[from] = sourcemap.LocalPath(here, to)
	}
	if m.Path != "" {
		folder := sourcemap.LocalPath(here, m.Path)
		run, err := profile.Read(ctx, profile.Source{Folder: folder, OnlyLines: m.OnlyLines, Local: paths.Local})
		details := [][2]string{{"Folder", folder}}
		return Profile{Run: run, Title: filepath.Base(folder), Details: details, Folder: folder}, err
	}

	job, err := jobinfo.Read(ctx, c.Jobs, m.ID, m.Task)
	if err != nil {
		return Profile{}, err
	}
	if err := checkMeasured(job); err != nil {
		return Profile{}, err
	}
	run, err := c.readJob(ctx, job, paths.Over(job.Found.Paths), m.OnlyLines, progress)
	if err != nil {
		return Profile{}, err
	}
	argv := append([]string{job.Description.Program}, job.Description.Args...)
	return Profile{Run: run, Title: job.Name, Folder: dataHere(job), Details: [][2]string{
		{"Job", job.ID},
		{"Manager", job.Manager},
		{"Ended", job.Ended.Format(time.RFC3339)},
		{"Program", shell.Line(shell.Words(argv...))},
	}}, nil
}

// checkMeasured fails unless a job, or a task, has run to its end under a profiler whose data can be read.
func checkMeasured(job *jobinfo.Job) error {
	switch {
	case job.Check != nil:
		return fault.New(fault.NotFound,
			"job %s has no profile: it ran under %s, whose findings are the job's messages", job.ID, job.Check.Tool)
	case job.Profiler == "":
		return fault.New(fault.NotFound, "job %s has no profile: it did not run a program under a profiler", job.ID)
	case job.Tasks != nil:
		return fault.At("task", "job %s is an array, and each task has its own profile; name one", job.ID)
	case !job.State.Final():
		return fault.New(fault.Conflict, "job %s is %s, and has a profile only once it has ended", job.ID, job.State)
	case job.Started.IsZero() && job.State != lifecycle.Lost:
		return fault.New(fault.NotFound,
			"job %s has no profile: it is %s, and never started", job.ID, jobinfo.State(job.Status))
	case job.Found.Viewer != "":
		return fault.New(fault.Unsupported, "Slipway cannot read the data of %s: %s", job.Profiler, job.Found.Viewer)
	}
	return nil
}

// dataOnHost returns the folder of what a job has measured.
func dataOnHost(job *jobinfo.Job) string {
	return jobscript.Path(job.Directory, jobscript.ProfileFolder, job.TaskIndex)
}

// dataHere returns where this machine has that folder, or its copy.
func dataHere(job *jobinfo.Job) string {
	if job.Kept == "" {
		return dataOnHost(job)
	}
	return filepath.Join(job.Kept, path.Base(dataOnHost(job)))
}

func (c *Collector) readJob(
	ctx context.Context, job *jobinfo.Job, paths sourcemap.Map, onlyLines bool, progress activity.Progress,
) (*profile.Run, error) {
	source := profile.Source{Folder: dataHere(job), Ranks: job.Ranks, Missing: job.Found.Missing, Local: paths.Local}
	source.Began, source.OnlyLines = job.Submitted, onlyLines
	if job.State != lifecycle.Completed {
		source.Missing = fmt.Sprintf(
			"the job is %s, and most tools write their data only when a rank ends in order", jobinfo.State(job.Status))
	}
	unlock, err := c.folders.Lock(ctx, source.Folder)
	if err != nil {
		return nil, err
	}
	defer unlock()
	run, err := c.readOrCollect(ctx, job, source, progress)
	if err != nil {
		return nil, err
	}

	run.Warnings = append(run.Warnings, job.Found.Caveats...)
	if exists(filepath.Join(source.Folder, tool.RebuiltMark)) {
		run.Warnings = append(run.Warnings, fmt.Sprintf(
			"%s was built again while job %s waited, so this is a profile of that later build; "+
				"sync.isolate gives a launch a build of its own", job.Found.Folder, job.ID))
	}
	if job.State != lifecycle.Completed {
		run.Warnings = append(run.Warnings,
			fmt.Sprintf("job %s is %s, so this may be only a part of the run", job.ID, jobinfo.State(job.Status)))
	}
	return run, nil
}

// readOrCollect reads the data that is here already, and asks the host only if that is not whole.
func (c *Collector) readOrCollect(
	ctx context.Context, job *jobinfo.Job, source profile.Source, progress activity.Progress,
) (*profile.Run, error) {
	var earlier *profile.Run
	var errEarlier error
	isHere := exists(source.Folder)
	if isHere {
		progress.Say("reading the profile")
		earlier, errEarlier = profile.Read(ctx, source)
		if errEarlier == nil && countRanks(earlier) >= job.Ranks {
			return earlier, nil
		}
	}
	// More may have come since: a network file system shows files late, and a killed job leaves raw data.
	progress.Say("collecting the profile")
	err := c.collect(ctx, job, source.Folder)
	if err != nil && isHere {
		return earlier, errEarlier
	}
	if err != nil {
		return nil, err
	}
	return profile.Read(ctx, source)
}

func exists(name string) bool {
	_, err := os.Stat(name)
	return err == nil
}

func countRanks(run *profile.Run) int {
	ranks := map[int]bool{}
	for _, thread := range run.Threads {
		ranks[thread.Rank] = true
	}
	return len(ranks)
}

// collect lets the tool finish its data on the host, and brings that to a local folder.
func (c *Collector) collect(ctx context.Context, job *jobinfo.Job, to string) error {
	host, err := c.Hosts.Of(ctx, job.ID)
	if err != nil {
		return err
	}
	// The data may be whole even if the tool's definition has gone.
	profiler, _ := c.Renderer.Tool(job.Description)
	if profiler != nil && job.State != lifecycle.Completed {
		variables := c.Renderer.ToolVariables(job.Description, &host.Site, job.Found.Variant)
		variables.Data = shell.Word(dataOnHost(job))
		// What the tool fails to save shows as missing ranks.
		_, _ = runner.RunTool(ctx, host, job.Description, profiler, variables, definitions.Collect)
	}
	if job.Kept == "" {
		return nil
	}
	return transfer.Receive(to, func(folder string) error {
		if err := transfer.FetchCompressed(ctx, runner.Shell(host), dataOnHost(job), tool.RawFolder, folder); err != nil {
			return fmt.Errorf("cannot fetch the profile of job %s: %w", job.ID, err)
		}
		return nil
	})
}
