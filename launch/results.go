package launch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"time"

	"slipway/definitions"
	"slipway/definitions/document"
	"slipway/definitions/fault"
	"slipway/definitions/shell"
	"slipway/launch/internal/compiler"
	"slipway/launch/internal/transfer"
	"slipway/launch/profile"
	"slipway/resourcemgr"
	"slipway/resourcemgr/lifecycle"
)

// Measured names a profile: a job's, or a folder.
type Measured struct {
	ID        string            `json:"id,omitempty" jsonschema:"A job that has ended."`
	Task      *int              `json:"task,omitempty" jsonschema:"One task of an array."`
	Path      string            `json:"path,omitempty" jsonschema:"Instead of id: a folder or a file on this machine."`
	SourceMap map[string]string `json:"sourceMap,omitempty" jsonschema:"Further source folders in the profile, and their local paths."`
}

// Profile is a run as it was read.
type Profile struct {
	*profile.Run
	// Title and Details say which run it is.
	Title   string
	Details [][2]string
}

// Profile reads a profile. A remote job's is fetched the first time, and kept.
func (s *Service) Profile(ctx context.Context, m Measured, progress func(string)) (Profile, error) {
	paths := compiler.PathMap{}
	here, _ := os.Getwd()
	for from, to := range m.SourceMap {
		paths[from] = localPath(here, to)
	}
	switch {
	case (m.ID == "") == (m.Path == ""):
		return Profile{}, fault.At("id", "is required, or else path, but not both")
	case m.Path != "":
		folder := localPath(here, m.Path)
		run, err := profile.Read(ctx, profile.Source{Folder: folder, Local: paths.Local})
		return Profile{Run: run, Title: filepath.Base(folder), Details: [][2]string{{"Folder", folder}}}, err
	}
	job, err := s.measuredJob(ctx, m)
	if err != nil {
		return Profile{}, err
	}
	given := maps.Clone(paths)
	for from, to := range job.found.Paths {
		paths[from] = cmp.Or(given[from], given.Local(to))
	}
	run, err := s.readJob(ctx, job, paths, progress)
	return Profile{Run: run, Title: job.Name, Details: [][2]string{
		{"Job", job.ID}, {"Manager", job.Manager}, {"Ended", job.Ended.Format(time.RFC3339)},
		{"Program", shell.Line(shell.Words(append([]string{job.launch.Program}, job.launch.Args...)...))},
	}}, err
}

// measuredJob is a job, or a task, that has run under a profiler.
type measuredJob struct {
	resourcemgr.Dossier
	launch Description
	found  findings
	// data is its folder on the host.
	data string
}

func (s *Service) measuredJob(ctx context.Context, m Measured) (job measuredJob, err error) {
	task, index := resourcemgr.NoTask, ""
	if m.Task != nil {
		if task, index = *m.Task, strconv.Itoa(*m.Task); task < 0 {
			return job, fault.At("task", "cannot be negative")
		}
	}
	if job.Dossier, err = s.Jobs.Dossier(ctx, m.ID, task); err != nil {
		return job, err
	}
	job.data = new(Description).dataFolder(shell.Word(job.Directory), shell.Word(index)).Text()
	if job.found, err = readFindings(job.Findings); err != nil {
		return job, err
	}
	switch {
	case job.Profiler == "":
		return job, fault.New(fault.NotFound, "job %s has no profile: it did not run a program under a profiler", m.ID)
	case job.Tasks != nil:
		return job, fault.At("task", "job %s is an array, and each task has its own profile; name one", m.ID)
	case !job.State.Final():
		return job, fault.New(fault.Conflict, "job %s is %s, and has a profile only once it has ended", m.ID, job.State)
	case job.Started.IsZero() && job.State != lifecycle.Lost:
		return job, fault.New(fault.NotFound, "job %s has no profile: it is %s, and never started", m.ID, describeEnd(job.Status))
	case job.found.Viewer != "":
		return job, fault.New(fault.Unsupported, "Slipway cannot read the data of %s: %s", job.Profiler, job.found.Viewer)
	}
	return job, document.DecodeJSON(job.Launch, &job.launch).Err()
}

func describeEnd(status lifecycle.Status) string {
	switch {
	case status.Reason != "":
		return fmt.Sprintf("%s (%s)", status.State, status.Reason)
	case status.Signal != "":
		return fmt.Sprintf("%s (signal %s)", status.State, status.Signal)
	case status.ExitCode != nil:
		return fmt.Sprintf("%s (exit code %d)", status.State, *status.ExitCode)
	}
	return string(status.State)
}

func (s *Service) readJob(ctx context.Context, job measuredJob, paths compiler.PathMap, progress func(string)) (run *profile.Run, err error) {
	source := profile.Source{Folder: job.data, Ranks: job.Ranks, Missing: job.found.Missing, Local: paths.Local}
	if job.State != lifecycle.Completed {
		source.Missing = fmt.Sprintf("the job is %s, and most tools write their data only when a rank ends in order", describeEnd(job.Status))
	}
	if job.Kept != "" {
		source.Folder = filepath.Join(job.Kept, path.Base(job.data))
	}
	unlock, err := s.takeTurn(ctx, "", source.Folder)
	if err != nil {
		return nil, err
	}
	defer unlock()
	_, absent := os.Stat(source.Folder)
	if absent == nil {
		progress("reading the profile")
		run, err = profile.Read(ctx, source)
	}
	// More may have come since: a network file system shows files late, and a killed job leaves raw data.
	if absent != nil || err != nil || !hasRanks(run, job.Ranks) {
		progress("collecting the profile")
		if failure := s.collect(ctx, job, source.Folder); failure == nil {
			run, err = profile.Read(ctx, source)
		} else if absent != nil {
			return nil, failure
		}
	}
	if err != nil {
		return nil, err
	}
	run.Warnings = append(run.Warnings, job.found.Caveats...)
	if _, err := os.Stat(filepath.Join(source.Folder, rebuiltMark)); err == nil {
		run.Warnings = append(run.Warnings, fmt.Sprintf("%s was built again while job %s waited, so this is a profile of that later build; give launches that wait together each its own profile.configuration", job.found.Folder, job.ID))
	}
	if job.State != lifecycle.Completed {
		run.Warnings = append(run.Warnings, fmt.Sprintf("job %s is %s, so this may be only a part of the run", job.ID, describeEnd(job.Status)))
	}
	return run, nil
}

func hasRanks(run *profile.Run, expected int) bool {
	ranks := map[int]bool{}
	for _, thread := range run.Threads {
		ranks[thread.Rank] = true
	}
	return len(ranks) >= expected
}

// collect lets the tool finish its data on the host, and brings that to a local folder.
func (s *Service) collect(ctx context.Context, job measuredJob, to string) error {
	w, err := s.Jobs.Workshop(ctx, job.ID)
	if err != nil {
		return err
	}
	if t, _ := s.tool(&job.launch); t != nil && job.State != lifecycle.Completed {
		variables := s.toolVariables(&job.launch, &w.Site, job.found.Variant)
		variables.Data = shell.Word(job.data)
		// What it fails to save shows as missing ranks.
		_, _ = job.launch.ask(ctx, w, t, variables, definitions.Collect)
	}
	if job.Kept == "" {
		return nil
	}
	if err := os.MkdirAll(job.Kept, 0o700); err != nil {
		return err
	}
	arriving, err := os.MkdirTemp(job.Kept, ".arriving")
	if err != nil {
		return err
	}
	defer os.RemoveAll(arriving)
	if err := transfer.Packed(ctx, shellOf(w), job.data, rawFolder, arriving); err != nil {
		return fmt.Errorf("cannot fetch the profile of job %s: %w", job.ID, err)
	}
	return keep(arriving, to)
}

// keep moves what has arrived into place. An earlier copy loses nothing, since the host may have been cleaned since.
func keep(arrived, to string) error {
	if err := os.Rename(arrived, to); !errors.Is(err, fs.ErrExist) {
		return err
	}
	entries, err := os.ReadDir(arrived)
	for _, entry := range entries {
		move := os.Rename
		if entry.IsDir() {
			move = keep
		}
		err = cmp.Or(err, move(filepath.Join(arrived, entry.Name()), filepath.Join(to, entry.Name())))
	}
	return err
}
