package launch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"slipway/definitions/fault"
	"slipway/definitions/shell"
	"slipway/launch/internal/transfer"
	"slipway/resourcemgr"
)

// shellOf runs scripts on a host, and takes any exit code but 0 for an error.
func shellOf(w *resourcemgr.Workshop) transfer.Shell {
	return func(ctx context.Context, script string, stdin io.Reader, stdout io.Writer) error {
		code, stderr, err := w.Run(ctx, script, stdin, stdout)
		if err == nil && code != 0 {
			kind := fault.Conflict
			if strings.Contains(stderr, "No space left") || strings.Contains(stderr, "quota") {
				kind = fault.Limit
			}
			err = fault.New(kind, "on %s: %s", w.Where(), cmp.Or(strings.TrimSpace(stderr), fmt.Sprint("exit code ", code)))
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

// receive has fetch fill a folder beside to, so that what is cut short never shows there.
func receive(to string, fetch func(folder string) error) error {
	if err := os.MkdirAll(filepath.Dir(to), 0o700); err != nil {
		return err
	}
	arriving, err := os.MkdirTemp(filepath.Dir(to), ".arriving")
	if err != nil {
		return err
	}
	defer os.RemoveAll(arriving)
	if err := fetch(arriving); err != nil {
		return err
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
