package servers

import (
	"cmp"
	"context"
	_ "embed" // for the script
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"slipway/definitions/fault"
	"slipway/definitions/shell"
	"slipway/launch/activity"
	"slipway/launch/internal/jobinfo"
	"slipway/launch/internal/runner"
	"slipway/launch/internal/sourcemap"
	"slipway/launch/internal/transfer"
	"slipway/resourcemgr"
)

//go:embed locate.sh
var locateScript string

// symbols returns a job's program on this machine. From another host it is fetched once, with a folder of libraries.
func (s *Servers) symbols(
	ctx context.Context, job *jobinfo.Job, progress activity.Progress,
) (program, libraries string, err error) {
	kept := filepath.Join(job.Kept, "symbols")
	_, errKept := os.Stat(kept)
	if job.Kept == "" || errKept != nil {
		host, err := s.hosts.Of(ctx, job.ID)
		if err != nil {
			return "", "", err
		}
		program, wanted, err := s.locate(ctx, job, host)
		if err != nil {
			return "", "", err
		}
		if job.Kept == "" {
			return filepath.Clean(program), "", nil
		}
		if err := fetchSymbols(ctx, host, program, wanted, kept, progress); err != nil {
			return "", "", err
		}
	}
	entries, err := os.ReadDir(filepath.Join(kept, "program"))
	if err != nil {
		return "", "", err
	}
	if len(entries) == 0 {
		return "", "", fault.New(fault.NotFound, "the copy of the program is gone; remove %s, and ask again", kept)
	}
	return filepath.Join(kept, "program", entries[0].Name()), filepath.Join(kept, "libraries"), nil
}

// locate returns the program's path on the host, and the libraries that are worth their transfer.
func (s *Servers) locate(
	ctx context.Context, job *jobinfo.Job, host *resourcemgr.JobHost,
) (program string, libraries []string, err error) {
	d, site := job.Description, &host.Site
	settings, err := s.relays.Settings(d, site)
	if err != nil {
		return "", nil, err
	}
	argv := shell.Words("sh", "-c", shell.WithoutComments(locateScript), "sh")
	argv = append(argv, cmp.Or(shell.Word(job.Found.Program), shell.Path(d.Program)))
	fields, exit, err := runner.NewCommand(d, site, runner.UniqueFolder("locate"), argv...).Fields(ctx, host)
	if err != nil {
		return "", nil, err
	}
	if exit.Code != 0 || len(fields) < 4 {
		return "", nil, fault.New(fault.NotFound,
			"the program of job %s is not found on %s: %s", job.ID, host.Where(), exit.Why(fields[0]))
	}
	fields = fields[len(fields)-3:]
	program, realFolder, ldd := fields[0], fields[1], fields[2]

	own := append(settings.Plan.Options.Own, path.Dir(program), realFolder)
	cwd := sourcemap.Expand(d.CwdOn(site), d.Getenv(site))
	libraries = slices.Clone(job.Found.Libraries)
	for _, library := range wantedLibraries(ldd, cwd, own) {
		// All go into one folder, and those of the debugger's build come first.
		isKnown := slices.ContainsFunc(libraries, func(known string) bool { return path.Base(known) == path.Base(library) })
		if !isKnown {
			libraries = append(libraries, library)
		}
	}
	return program, libraries, nil
}

// wantedLibraries returns those libraries in the output of ldd that are in the user's own folders, or that gdb needs.
func wantedLibraries(ldd, cwd string, own []string) (libraries []string) {
	for line := range strings.Lines(ldd) {
		// A line is "NAME => PATH (0xADDRESS)", or "PATH (0xADDRESS)" for a library that was not searched for.
		end := strings.LastIndex(line, " (0x")
		if end < 0 {
			continue
		}
		name, file, searched := strings.Cut(strings.TrimSpace(line[:end]), " => ")
		file = cmp.Or(file, name)
		if !strings.Contains(file, "/") {
			continue
		}
		if !path.IsAbs(file) {
			file = path.Join(cwd, file)
		}
		isOwn := slices.ContainsFunc(own, func(folder string) bool { return strings.HasPrefix(file, folder+"/") })
		if !searched || isOwn || isEssential(name) {
			libraries = append(libraries, file)
		}
	}
	return libraries
}

// isEssential reports whether a library is the dynamic linker, from which gdb
// learns of the others, or a part of libc, through which most stacks pass.
func isEssential(name string) bool {
	return strings.HasPrefix(path.Base(name), "ld-") ||
		strings.HasPrefix(name, "libc.so") ||
		strings.HasPrefix(name, "libpthread.so")
}

func fetchSymbols(
	ctx context.Context, host *resourcemgr.JobHost,
	program string, libraries []string, to string, progress activity.Progress,
) error {
	return transfer.Receive(to, func(arriving string) error {
		for folder, paths := range map[string][]string{"program": {program}, "libraries": libraries} {
			if len(paths) == 0 {
				continue
			}
			// What is outside the folder to start from is named by its last part.
			fetching := transfer.FetchOptions{From: "/dev/null", Paths: paths, To: filepath.Join(arriving, folder)}
			if _, _, err := transfer.Fetch(ctx, runner.Shell(host), fetching, progress); err != nil {
				return err
			}
		}
		return nil
	})
}
