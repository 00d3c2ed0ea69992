package jobhost

import (
	"context"
	"io"
	"path"
	"slices"

	"slipway/definitions/fault"
	"slipway/definitions/shell"
	"slipway/resourcemgr/host"
	"slipway/resourcemgr/internal/monitor"
	"slipway/resourcemgr/internal/records"
	"slipway/resourcemgr/jobscript"
	"slipway/resourcemgr/lifecycle"
)

// JobHost is a job's host, for what has to be done there before and after the job.
type JobHost struct {
	Site
	// Cwd is the job's, and is empty if that is not known.
	Cwd shell.Word

	monitor *monitor.Monitor
	job     *records.Record
	records Records
	queries Queries
	locks   Locks
}

// Run runs an sh script as the leader of a process group, with no time limit. When
// ctx ends, so does its input. The error is for a script that did not run to its end.
func (h *JobHost) Run(
	ctx context.Context, script string, stdin io.Reader, stdout io.Writer,
) (exitCode int, stderr string, err error) {
	return h.outcome(h.monitor.Host.Stream(ctx, script, host.NoAgent, stdin, stdout))
}

// RunWithAgent is Run for a script that may use the user's SSH agent, if ForwardAgent says so.
func (h *JobHost) RunWithAgent(
	ctx context.Context, script string, stdin io.Reader, stdout io.Writer,
) (exitCode int, stderr string, err error) {
	return h.outcome(h.monitor.Host.Stream(ctx, script, host.OfferAgent(), stdin, stdout))
}

// Converse is Run for a program, which gets the manager's setup.
func (h *JobHost) Converse(
	ctx context.Context, argv []string, stdin io.Reader, stdout io.Writer,
) (exitCode int, stderr string, err error) {
	return h.outcome(h.monitor.Host.Converse(ctx, host.Command{Argv: argv, Dirs: []string{"/"}}, stdin, stdout))
}

func (h *JobHost) outcome(result host.Result, err error) (int, string, error) {
	if err == nil && result.Killed {
		err = fault.New(fault.Unreachable,
			"a shell was killed on %s, perhaps for using more than a login node allows", h.monitor.Host.Name())
	}
	return result.ExitCode, result.Stderr, err
}

// Write puts private files, given by name, into the job's folder.
func (h *JobHost) Write(ctx context.Context, texts map[string]string) error {
	return h.write(ctx, texts)
}

// WriteScripts is Write for job scripts that have no launcher. It also installs their runtime.
func (h *JobHost) WriteScripts(ctx context.Context, texts map[string]string) error {
	return h.write(ctx, texts, h.monitor.Scheduler().RuntimeFile(jobscript.NewRuntime(nil)))
}

// write puts texts into the job's folder, and writes other files with them.
func (h *JobHost) write(ctx context.Context, texts map[string]string, files ...host.File) error {
	for name, text := range texts {
		files = append(files, host.File{Path: path.Join(h.Place.Directory.Text(), name), Data: []byte(text)})
	}
	return h.monitor.Host.Write(ctx, files...)
}

// Read returns, by name, those of the small files in a folder within the job's that are wanted.
func (h *JobHost) Read(ctx context.Context, folder string, wanted func(name string) bool) (map[string][]byte, error) {
	folder = path.Join(h.Place.Directory.Text(), folder)
	names, err := h.monitor.Host.List(ctx, folder)
	if err != nil {
		return nil, err
	}
	names = slices.DeleteFunc(names, func(name string) bool { return !wanted(name) })
	paths := make([]string, len(names))
	for i, name := range names {
		paths[i] = path.Join(folder, name)
	}
	files, err := h.monitor.Host.Read(ctx, paths...)
	texts := map[string][]byte{}
	for i, file := range files {
		texts[names[i]] = file.Data
	}
	return texts, err
}

// ReadSlots returns the words of each slot in a file, within the job's folder, that its ranks share.
func (h *JobHost) ReadSlots(ctx context.Context, name string) ([][]string, error) {
	data, err := host.ReadSparse(ctx, h.monitor.Host, path.Join(h.Place.Directory.Text(), name))
	return jobscript.Slots(data), err
}

// Occupy waits until no other job of this user's, in any Slipway process, is being prepared in a folder.
// It tells waiting which job that is.
func (h *JobHost) Occupy(ctx context.Context, folder string, waiting func(holder string)) (leave func(), err error) {
	return h.locks.Turn(ctx, h.Config.Host+":"+path.Clean(folder), "the sync or build of job "+h.job.ID, waiting)
}

// Begin shows what the job is waiting for.
func (h *JobHost) Begin(reason string) error {
	_, err := h.monitor.Update(h.job, func(r *records.Record) {
		r.EachUnsent(func(u *lifecycle.Unit) { u.Reason = reason })
	})
	return err
}

// MoveTo records that the job runs in another folder than its launch names.
func (h *JobHost) MoveTo(cwd string) error {
	_, err := h.monitor.Update(h.job, func(r *records.Record) { r.Cwd = cwd })
	return err
}
