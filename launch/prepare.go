package launch

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"

	"slipway/definitions/fault"
	"slipway/definitions/shell"
	"slipway/launch/internal/transfer"
	"slipway/resourcemgr"
	"slipway/resourcemgr/lifecycle"
)

// Sync is a local folder to copy to the launch's.
type Sync struct {
	From    string   `json:"from,omitempty" jsonschema:"By default the project, or the folder that Slipway was started in."`
	Exclude []string `json:"exclude,omitempty" jsonschema:"Patterns as in .gitignore, which they overrule: !name brings back what git ignores."`
}

// localPath returns a path on this machine as seen from a folder.
func localPath(folder, written string) string {
	if rest, ok := strings.CutPrefix(written+"/", "~/"); ok {
		folder, _ = os.UserHomeDir()
		written = rest
	}
	if filepath.IsAbs(written) {
		return filepath.Clean(written)
	}
	return filepath.Join(folder, written)
}

func (s *Sync) source(origin string) string { return localPath(origin, s.From) }

func (d *Description) checkSync(site *resourcemgr.Site) (problems fault.Problems) {
	if d.Sync == nil {
		return nil
	}
	if info, err := os.Stat(d.Sync.source(site.Origin)); err != nil || !info.IsDir() {
		problems.Add("sync.from", "there is no folder %s on this machine", d.Sync.source(site.Origin))
	}
	if d.Cwd == "" && site.Config.Host != "" {
		problems.Add("cwd", "is required with sync, which would otherwise fill the home folder; give one such as %s, which starts there", filepath.Base(d.Sync.source(site.Origin)))
	}
	return problems
}

// prepare syncs and builds.
func (s *Service) prepare(ctx context.Context, d *Description, w *resourcemgr.Workshop, progress func(string)) (result resourcemgr.Preparation, err error) {
	cwd, err := within(w.Home, d.Cwd).Expand(d.getenv(&w.Site))
	if err != nil {
		return result, fault.At("launch.cwd", "on the host, %v", err)
	}
	t, err := s.tool(d)
	if err != nil {
		return result, err
	}
	if d.Sync != nil || d.Build != nil {
		if err := w.Begin(map[bool]string{true: lifecycle.Sync, false: lifecycle.Build}[d.Sync != nil]); err != nil {
			return result, err
		}
	}
	// Two builds in one folder would spoil each other's files.
	done, err := w.Occupy(ctx, cwd)
	if err != nil {
		return result, err
	}
	defer done()
	if d.Sync != nil {
		source := transfer.Source{From: d.Sync.source(w.Origin), Exclude: d.Sync.Exclude}
		progress("syncing " + source.From)
		summary, err := transfer.Sync(ctx, shellOf(w), source, cwd, path.Join(w.Directory.Text(), "sync"), inWords(progress))
		if err != nil {
			return result, err
		}
		result.Warnings = summary.Warnings
	}
	u := &setup{Service: s, Description: d, tool: t, site: &w.Site, host: w, cwd: cwd, progress: progress}
	b, err := u.decide(ctx)
	if err == nil && b.Build != nil {
		progress("building")
		if result.Only, err = d.onlyBuilds(), w.Begin(lifecycle.Build); err == nil {
			result.ExitCode, result.Messages, err = d.build(ctx, w, cwd, b)
		}
		if err == nil && result.ExitCode == 0 && b.recipe != nil {
			err = u.findBuilt(ctx, b.recipe)
		}
	}
	if result.Warnings = append(result.Warnings, u.warnings...); err == nil && t != nil {
		result.Findings, err = json.Marshal(u.found)
	}
	return result, err
}

// takeTurn waits until no other request of this process works in a host's folder.
func (s *Service) takeTurn(ctx context.Context, host, folder string) (done func(), err error) {
	turn, _ := s.folders.LoadOrStore([2]string{host, folder}, make(chan struct{}, 1))
	select {
	case turn.(chan struct{}) <- struct{}{}:
		return func() { <-turn.(chan struct{}) }, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// prepares reports whether a launch has work to do on the host before it is submitted.
func (d *Description) prepares() bool {
	return d.Sync != nil || d.Build != nil || d.Profile != nil || d.Debug != nil
}

func shellOf(w *resourcemgr.Workshop) transfer.Shell {
	return func(ctx context.Context, script string, stdin io.Reader, stdout io.Writer) error {
		code, stderr, err := w.Run(ctx, script, stdin, stdout)
		if err == nil && code != 0 {
			kind := fault.Conflict
			if strings.Contains(stderr, "No space left") || strings.Contains(stderr, "quota") {
				kind = fault.Limit
			}
			err = fault.New(kind, "on %s: %s", cmp.Or(w.Config.Host, "this machine"), cmp.Or(strings.TrimSpace(stderr), fmt.Sprint("exit code ", code)))
		}
		return err
	}
}

func inWords(progress func(string)) transfer.Progress {
	return func(done, total int64, message string) {
		progress(fmt.Sprintf("%s (%.1f of %.1f MB)", message, float64(done)/1e6, float64(total)/1e6))
	}
}

// Fetching says which of a job's results to copy, and where to.
type Fetching struct {
	ID    string   `json:"id"`
	Paths []string `json:"paths" jsonschema:"Files, folders and patterns such as out/*.h5 on the host. Relative ones start at the job's cwd, and keep their path below it."`
	To    string   `json:"to" jsonschema:"A folder on this machine, which is made if need be. Files of the same name are replaced."`
}

// Fetched is what has arrived.
type Fetched struct {
	Files    []string `json:"files" jsonschema:"The local paths."`
	Warnings []string `json:"warnings,omitempty"`
}

// Fetch copies files from a job's host to this machine.
func (s *Service) Fetch(ctx context.Context, request Fetching, progress func(string)) (Fetched, error) {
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
	w, err := s.Jobs.Workshop(ctx, request.ID)
	if err != nil {
		return Fetched{}, err
	}
	expand := func(word shell.Word) string {
		text, err := word.Expand(w.Getenv)
		if err != nil {
			problems.Add("paths", "on the host, %v", err)
		}
		return text
	}
	paths := make([]string, len(request.Paths))
	for i, written := range request.Paths {
		paths[i] = expand(shell.Path(written))
	}
	from := expand(cmp.Or(w.Cwd, shell.Path("~")))
	if len(problems) > 0 {
		return Fetched{}, problems.Err()
	}
	files, warnings, err := transfer.Fetch(ctx, shellOf(w), from, paths, localPath(here, request.To), inWords(progress))
	return Fetched{Files: append([]string{}, files...), Warnings: warnings}, err
}
