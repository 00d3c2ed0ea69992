package launch

import (
	"cmp"
	"context"
	"crypto/rand"
	_ "embed" // for the script
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"slipway/definitions/fault"
	"slipway/definitions/shell"
	"slipway/launch/internal/transfer"
	"slipway/resourcemgr"
)

//go:embed locate.sh
var locateScript string

// symbols returns a job's program on this machine. From another host it is fetched once, with a folder of libraries.
func (s *Service) symbols(ctx context.Context, job *knownJob, progress Progress) (program, libraries string, err error) {
	kept := filepath.Join(job.Kept, "symbols")
	if _, absent := os.Stat(kept); job.Kept == "" || absent != nil {
		w, err := s.RM.Hosts.Of(ctx, job.ID)
		if err != nil {
			return "", "", err
		}
		program, wanted, err := s.locate(ctx, job, w)
		if err != nil || job.Kept == "" {
			return filepath.Clean(program), "", err
		}
		if err := fetchSymbols(ctx, w, program, wanted, kept, progress); err != nil {
			return "", "", err
		}
	}
	entries, err := os.ReadDir(filepath.Join(kept, "program"))
	if len(entries) == 0 {
		return "", "", cmp.Or[error](err, fault.New(fault.NotFound, "the copy of the program is gone; remove %s, and ask again", kept))
	}
	return filepath.Join(kept, "program", entries[0].Name()), filepath.Join(kept, "libraries"), nil
}

// locate returns the program's path on the host, and the libraries that are worth their transfer.
func (s *Service) locate(ctx context.Context, job *knownJob, w *resourcemgr.JobHost) (program string, libraries []string, err error) {
	d := &job.launch
	_, plan, _, err := s.relayParts(d, &w.Site)
	if err != nil {
		return "", nil, err
	}
	e := d.errand(&w.Site, "locate."+rand.Text()[:8], "", "sh", "-c", shell.Word(shell.WithoutComments(locateScript)), "sh", cmp.Or(shell.Word(job.found.Program), shell.Path(d.Program)))
	var output []byte
	code, stderr, err := e.run(ctx, w, ".", func(_ string, from io.Reader) { output, _ = io.ReadAll(from) })
	parts := strings.Split(string(output), "\x00")
	if err == nil && (code != 0 || len(parts) < 4) {
		err = fault.New(fault.NotFound, "the program of job %s is not found on %s: %s", job.ID, w.Where(), strings.TrimSpace(parts[0]+stderr))
	}
	if err != nil {
		return "", nil, err
	}
	parts = parts[len(parts)-3:]
	own, libraries := append(plan.Options.Own, path.Dir(parts[0]), parts[1]), slices.Clone(job.found.Libraries)
	for line := range strings.Lines(parts[2]) {
		name, found, searched := strings.Cut(strings.TrimSpace(line[:max(strings.LastIndex(line, " (0x"), 0)]), " => ")
		if found = cmp.Or(found, name); !strings.Contains(found, "/") {
			continue
		}
		if !path.IsAbs(found) {
			found = path.Join((&resolver{getenv: d.getenv(&w.Site)}).text(within(w.Home, d.Cwd)), found)
		}
		// gdb learns of libraries from the dynamic linker, and most stacks pass through libc.
		needed := !searched || strings.HasPrefix(path.Base(name), "ld-") || strings.HasPrefix(name, "libc.so") || strings.HasPrefix(name, "libpthread.so")
		isOwn := slices.ContainsFunc(own, func(folder string) bool { return strings.HasPrefix(found, folder+"/") })
		if (needed || isOwn) && !slices.ContainsFunc(libraries, func(known string) bool { return path.Base(known) == path.Base(found) }) {
			libraries = append(libraries, found)
		}
	}
	return parts[0], libraries, nil
}

func fetchSymbols(ctx context.Context, w *resourcemgr.JobHost, program string, libraries []string, to string, progress Progress) error {
	return receive(to, func(arriving string) error {
		for folder, paths := range map[string][]string{"program": {program}, "libraries": libraries} {
			if len(paths) == 0 {
				continue
			}
			// What is outside the folder to start from is named by its last part.
			fetching := transfer.Fetching{From: "/dev/null", Paths: paths, To: filepath.Join(arriving, folder)}
			if _, _, err := transfer.Fetch(ctx, shellOf(w), fetching, progress.copied); err != nil {
				return err
			}
		}
		return nil
	})
}
