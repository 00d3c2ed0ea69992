package launch

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"slipway/definitions/fault"
	"slipway/definitions/shell"
	"slipway/launch/internal/transfer"
	"slipway/resourcemgr"
)

// Fetching says which of a job's results to copy, and where to.
type Fetching struct {
	ID        string   `json:"id"`
	Paths     []string `json:"paths" jsonschema:"Files, folders and patterns such as out/*.h5 on the host. Relative ones start at the folder that the job ran in, and keep their path below it."`
	To        string   `json:"to" jsonschema:"A folder on this machine, which is made if need be. A file there is replaced if it has not changed since its last sync or fetch."`
	Overwrite bool     `json:"overwrite,omitempty" jsonschema:"Also replace the files that have changed on both sides, which are otherwise a conflict."`
}

// Fetched is what has arrived.
type Fetched struct {
	Files    []string `json:"files" jsonschema:"The local paths."`
	Warnings []string `json:"warnings,omitempty"`
}

// Fetch copies files from a job's host to this machine.
func (s *Service) Fetch(ctx context.Context, request Fetching, progress Progress) (Fetched, error) {
	var problems fault.Problems
	if len(request.Paths) == 0 {
		problems.Add("paths", "must name at least one file, folder or pattern")
	}
	here, err := os.Getwd()
	if request.To == "" || (err != nil && !filepath.IsAbs(request.To)) {
		problems.Add("to", "must name a folder on this machine")
	}
	if len(problems) > 0 {
		return Fetched{}, problems.Err()
	}
	w, err := s.RM.Hosts.Of(ctx, request.ID)
	if err != nil {
		return Fetched{}, err
	}
	job, err := s.knownJob(ctx, request.ID, nil)
	if err != nil {
		return Fetched{}, err
	}
	fetching := transfer.Fetching{To: localPath(here, request.To), Ledgers: ledgersOf(&w.Site), Overwrite: request.Overwrite}
	fetching.From, err = s.runFolder(ctx, &job, w)
	if err != nil {
		return Fetched{}, err
	}
	for _, written := range request.Paths {
		name, err := shell.Path(written).Expand(job.getenv(&w.Site))
		if err != nil {
			return Fetched{}, fault.At("paths", "on the host, %v", err)
		}
		fetching.Paths = append(fetching.Paths, name)
	}
	files, warnings, err := transfer.Fetch(ctx, shellOf(w), fetching, progress.copied)
	return Fetched{Files: append([]string{}, files...), Warnings: warnings}, err
}

// getenv looks at the host as the job did when it entered its cwd.
func (job *knownJob) getenv(site *resourcemgr.Site) func(string) string {
	return func(name string) string {
		if name == "SLIPWAY_JOB_ID" {
			return job.ID
		}
		return job.launch.getenv(site)(name)
	}
}

// runFolder returns the folder that a job's program ran in: its cwd, unless the manager's definition moves it.
func (s *Service) runFolder(ctx context.Context, job *knownJob, w *resourcemgr.JobHost) (string, error) {
	folder, d := cmp.Or(w.Cwd, shell.Path("~")), &job.launch
	if moved := s.movedTo(ctx, d, w.Site); moved != "" {
		if len(shell.Variables(moved)) > 0 && len(d.setupCode(&w.Site)) > 0 {
			return d.resolveAfterSetup(ctx, w, moved)
		}
		folder = within(folder, moved.Text())
	}
	name, err := folder.Expand(job.getenv(&w.Site))
	if err != nil {
		return "", fault.At("paths", "on the host, %v", err)
	}
	return name, nil
}

// movedTo returns the folder that the manager's definition has a launch run in, or "" if that is the launch's cwd.
func (s *Service) movedTo(ctx context.Context, d *Description, site resourcemgr.Site) shell.Word {
	// An adopted job has no launch. The job's script, and its tool, may have gone since it ran.
	if d.Program == "" && !d.isScript() {
		return ""
	}
	plain := *d
	plain.Profile, plain.Debug, site.ReadFile = nil, nil, nil
	p, err := s.plan(ctx, &plain, site, s.toolVariables)
	if err != nil {
		return ""
	}
	return p.spec.RunIn
}

// resolveAfterSetup returns the path of a folder whose variables the launch's setup or modules may set.
func (d *Description) resolveAfterSetup(ctx context.Context, w *resourcemgr.JobHost, folder shell.Word) (string, error) {
	e := d.errand(&w.Site, "locate."+rand.Text()[:8], "", "sh", "-c", `printf '\0%s\0' "$PWD"`)
	e.RunIn = folder
	var output []byte
	code, stderr, err := e.run(ctx, w, ".", func(_ string, from io.Reader) { output, _ = io.ReadAll(from) })
	if err != nil {
		return "", err
	}
	parts := strings.Split(string(output), "\x00")
	if code != 0 || len(parts) < 3 {
		why := cmp.Or(strings.TrimSpace(parts[0]+stderr), fmt.Sprint("exit code ", code))
		return "", fault.New(fault.NotFound, "the folder that the job ran in, %s, is not found on %s: %s", folder.Text(), w.Where(), why)
	}
	return parts[len(parts)-2], nil
}
