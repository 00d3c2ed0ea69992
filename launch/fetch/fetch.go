// Package fetch copies a job's results from its host to this machine.
package fetch

import (
	"cmp"
	"context"
	"os"
	"path"
	"path/filepath"

	"slipway/definitions/fault"
	"slipway/definitions/shell"
	"slipway/launch/activity"
	"slipway/launch/description"
	"slipway/launch/internal/jobinfo"
	"slipway/launch/internal/prepare"
	"slipway/launch/internal/render"
	"slipway/launch/internal/runner"
	"slipway/launch/internal/sourcemap"
	"slipway/launch/internal/transfer"
	"slipway/resourcemgr"
)

// Request says which of a job's results to copy, and where to.
type Request struct {
	ID        string   `json:"id"`
	Paths     []string `json:"paths" jsonschema:"Files, folders and patterns such as out/*.h5 on the host. Relative ones start at the folder that the job ran in, and keep their path below it."`
	To        string   `json:"to" jsonschema:"A folder on this machine, which is made if need be. A file there is replaced if it has not changed since its last sync or fetch."`
	Overwrite bool     `json:"overwrite,omitempty" jsonschema:"Also replace the files that have changed on both sides, which are otherwise a conflict."`
	Strict    bool     `json:"strict,omitempty" jsonschema:"Make a conflict of every local file that differs from the host's, whichever side has changed."`
}

// Result is what has arrived.
type Result struct {
	Files    []string `json:"files" jsonschema:"The local paths."`
	Warnings []string `json:"warnings,omitempty"`
}

// Hosts reaches the host of a job.
type Hosts interface {
	Of(ctx context.Context, id string) (*resourcemgr.JobHost, error)
}

// Fetcher copies results. It has no state of its own.
type Fetcher struct {
	Renderer render.Renderer
	Jobs     jobinfo.Source
	Hosts    Hosts
}

// Fetch copies files from a job's host to this machine.
func (f *Fetcher) Fetch(ctx context.Context, request Request, progress activity.Progress) (Result, error) {
	to, err := request.check()
	if err != nil {
		return Result{}, err
	}
	host, job, from, err := f.reach(ctx, request.ID)
	if err != nil {
		return Result{}, err
	}
	fetching := transfer.FetchOptions{
		From:      from,
		To:        to,
		Manifests: prepare.HistoryFolder(&host.Site),
		Overwrite: request.Overwrite,
		Strict:    request.Strict,
	}
	for _, written := range request.Paths {
		name, err := expand(shell.Path(written), job, &host.Site)
		if err != nil {
			return Result{}, err
		}
		fetching.Paths = append(fetching.Paths, name)
	}
	files, warnings, err := transfer.Fetch(ctx, runner.Shell(host), fetching, progress)
	return Result{Files: append([]string{}, files...), Warnings: warnings}, err
}

// Locate returns a job's host, and the absolute path there of one that is written as for Fetch.
func (f *Fetcher) Locate(ctx context.Context, id, written string) (*resourcemgr.JobHost, string, error) {
	host, job, from, err := f.reach(ctx, id)
	if err != nil {
		return nil, "", err
	}
	name, err := expand(shell.Path(written), job, &host.Site)
	if err != nil {
		return nil, "", err
	}
	if !path.IsAbs(name) {
		name = path.Join(from, name)
	}
	return host, path.Clean(name), nil
}

// reach returns a job's host, the job, and the folder that it ran in.
func (f *Fetcher) reach(ctx context.Context, id string) (*resourcemgr.JobHost, *jobinfo.Job, string, error) {
	host, err := f.Hosts.Of(ctx, id)
	if err != nil {
		return nil, nil, "", err
	}
	job, err := jobinfo.Read(ctx, f.Jobs, id, nil)
	if err != nil {
		return nil, nil, "", err
	}
	from, err := f.runFolder(ctx, job, host)
	return host, job, from, err
}

// check returns the absolute path of the folder to copy to, or what is wrong with the request.
func (r *Request) check() (to string, err error) {
	var problems fault.Problems
	if len(r.Paths) == 0 {
		problems.Add("paths", "must name at least one file, folder or pattern")
	}
	here, err := os.Getwd()
	if r.To == "" || (err != nil && !filepath.IsAbs(r.To)) {
		problems.Add("to", "must name a folder on this machine")
	}
	return sourcemap.LocalPath(here, r.To), problems.Err()
}

// expand fills in the variables of a path as the job did when it entered its cwd.
func expand(word shell.Word, job *jobinfo.Job, site *resourcemgr.Site) (string, error) {
	getenv := job.Description.Getenv(site)
	text, err := word.Expand(func(name string) string {
		if name == "SLIPWAY_JOB_ID" {
			return job.ID
		}
		return getenv(name)
	})
	if err != nil {
		return "", fault.At("paths", "on the host, %v", err)
	}
	return text, nil
}

// runFolder returns the folder that a job's program ran in: its cwd, unless the manager's definition moves it.
func (f *Fetcher) runFolder(ctx context.Context, job *jobinfo.Job, host *resourcemgr.JobHost) (string, error) {
	d := job.Description
	cwd := cmp.Or(host.Cwd, shell.Path("~"))
	moved := f.movedTo(ctx, d, host.Site)
	if len(shell.Variables(moved)) > 0 && len(d.SetupCode(&host.Site)) > 0 {
		return locateAfterSetup(ctx, host, d, moved)
	}
	return expand(sourcemap.Within(cwd, moved.Text()), job, &host.Site)
}

// movedTo returns the folder that the manager's definition has a launch run in, or "" if that is the launch's cwd.
func (f *Fetcher) movedTo(ctx context.Context, d *description.Description, site resourcemgr.Site) shell.Word {
	// An adopted job has no launch.
	if d.Program == "" && !d.IsScript() {
		return ""
	}
	// The job's script, and its tool, may have gone since it ran.
	plain := *d
	plain.Profile, plain.Debug = nil, nil
	site.ReadFile = nil
	plan, err := f.Renderer.Plan(ctx, &plain, site, nil)
	if err != nil {
		return ""
	}
	return plan.Spec.RunIn
}

// locateAfterSetup returns the path of a folder whose variables the launch's setup or modules may set.
func locateAfterSetup(
	ctx context.Context, host *resourcemgr.JobHost, d *description.Description, folder shell.Word,
) (string, error) {
	command := runner.NewCommand(d, &host.Site, runner.UniqueFolder("locate"), "sh", "-c", `printf '\0%s\0' "$PWD"`)
	command.RunIn = folder
	fields, exit, err := command.Fields(ctx, host)
	if err != nil {
		return "", err
	}
	if exit.Code != 0 || len(fields) < 3 {
		return "", fault.New(fault.NotFound,
			"the folder that the job ran in, %s, is not found on %s: %s", folder.Text(), host.Where(), exit.Why(fields[0]))
	}
	return fields[len(fields)-2], nil
}
