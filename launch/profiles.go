package launch

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"time"

	"slipway/definitions"
	"slipway/definitions/fault"
	"slipway/definitions/shell"
	"slipway/launch/internal/compiler"
	"slipway/launch/internal/transfer"
	"slipway/launch/profile"
	"slipway/resourcemgr/jobscript"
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
func (s *Service) Profile(ctx context.Context, m Measured, progress Progress) (Profile, error) {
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

// measuredJob returns a job, or a task, that has run under a profiler.
func (s *Service) measuredJob(ctx context.Context, m Measured) (*knownJob, error) {
	job, err := s.knownJob(ctx, m.ID, m.Task)
	switch {
	case err != nil:
	case job.Profiler == "":
		err = fault.New(fault.NotFound, "job %s has no profile: it did not run a program under a profiler", m.ID)
	case job.Tasks != nil:
		err = fault.At("task", "job %s is an array, and each task has its own profile; name one", m.ID)
	case !job.State.Final():
		err = fault.New(fault.Conflict, "job %s is %s, and has a profile only once it has ended", m.ID, job.State)
	case job.Started.IsZero() && job.State != lifecycle.Lost:
		err = fault.New(fault.NotFound, "job %s has no profile: it is %s, and never started", m.ID, describeState(job.Status))
	case job.found.Viewer != "":
		err = fault.New(fault.Unsupported, "Slipway cannot read the data of %s: %s", job.Profiler, job.found.Viewer)
	}
	return &job, err
}

// profileData is the folder, on the host, of what the job has measured.
func (job *knownJob) profileData() string {
	return jobscript.Path(job.Directory, jobscript.ProfileFolder, job.task)
}

func (s *Service) readJob(ctx context.Context, job *knownJob, paths compiler.PathMap, progress Progress) (run *profile.Run, err error) {
	source := profile.Source{Folder: job.profileData(), Ranks: job.Ranks, Missing: job.found.Missing, Local: paths.Local}
	if job.State != lifecycle.Completed {
		source.Missing = fmt.Sprintf("the job is %s, and most tools write their data only when a rank ends in order", describeState(job.Status))
	}
	if job.Kept != "" {
		source.Folder = filepath.Join(job.Kept, path.Base(job.profileData()))
	}
	unlock, err := s.takeTurn(ctx, source.Folder)
	if err != nil {
		return nil, err
	}
	defer unlock()
	_, absent := os.Stat(source.Folder)
	if absent == nil {
		progress.say("reading the profile")
		run, err = profile.Read(ctx, source)
	}
	// More may have come since: a network file system shows files late, and a killed job leaves raw data.
	if absent != nil || err != nil || !hasRanks(run, job.Ranks) {
		progress.say("collecting the profile")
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
		run.Warnings = append(run.Warnings, fmt.Sprintf("%s was built again while job %s waited, so this is a profile of that later build; sync.isolate gives a launch a build of its own", job.found.Folder, job.ID))
	}
	if job.State != lifecycle.Completed {
		run.Warnings = append(run.Warnings, fmt.Sprintf("job %s is %s, so this may be only a part of the run", job.ID, describeState(job.Status)))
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
func (s *Service) collect(ctx context.Context, job *knownJob, to string) error {
	w, err := s.RM.Hosts.Of(ctx, job.ID)
	if err != nil {
		return err
	}
	if t, _ := s.tool(&job.launch); t != nil && job.State != lifecycle.Completed {
		variables := s.toolVariables(&job.launch, &w.Site, job.found.Variant)
		variables.Data = shell.Word(job.profileData())
		// What it fails to save shows as missing ranks.
		_, _ = job.launch.ask(ctx, w, t, variables, definitions.Collect)
	}
	if job.Kept == "" {
		return nil
	}
	return receive(to, func(folder string) error {
		if err := transfer.Packed(ctx, shellOf(w), job.profileData(), rawFolder, folder); err != nil {
			return fmt.Errorf("cannot fetch the profile of job %s: %w", job.ID, err)
		}
		return nil
	})
}
