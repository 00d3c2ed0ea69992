package resourcemgr

import (
	"context"
	"io"
	"path"
	"slices"

	"slipway/definitions/fault"
	"slipway/definitions/shell"
	"slipway/resourcemgr/host"
	"slipway/resourcemgr/internal/store"
	"slipway/resourcemgr/lifecycle"
)

// JobHost is a job's host, for what has to be done there before and after the job.
type JobHost struct {
	Site
	// Cwd is the job's, and is empty if that is not known.
	Cwd     shell.Word
	session *session
	job     *record
}

func (c *session) jobHost(r *record) *JobHost {
	return &JobHost{Site: c.site(r), Cwd: shell.Path(r.Cwd), session: c, job: r}
}

// JobHost returns the host of a job.
func (s *Service) JobHost(ctx context.Context, id string) (*JobHost, error) {
	return s.jobHost(ctx, id, onRequest)
}

// Revisit is JobHost for work that goes on by itself, which must not repeat a login that has failed.
func (s *Service) Revisit(ctx context.Context, id string) (*JobHost, error) {
	return s.jobHost(ctx, id, inPassing)
}

func (s *Service) jobHost(ctx context.Context, id string, why occasion) (*JobHost, error) {
	r, err := s.jobs.peek(id)
	if err != nil {
		return nil, err
	}
	c, err := s.hostOf(ctx, r, why)
	if err != nil {
		return nil, err
	}
	return c.jobHost(r), nil
}

// Visit returns a manager's host for work that belongs to no job, in a folder that leave removes.
func (s *Service) Visit(ctx context.Context, manager, origin string) (w *JobHost, leave func(), err error) {
	c, err := s.use(ctx, manager)
	if err != nil {
		return nil, nil, err
	}
	w = c.jobHost(&record{Folder: ".visit." + store.Token(), Origin: origin})
	return w, func() { _ = c.host.Remove(context.WithoutCancel(ctx), w.Place.Directory.Text()) }, nil
}

// Run runs an sh script as the leader of a process group, with no time limit. When
// ctx ends, so does its input. The error is for a script that did not run to its end.
func (w *JobHost) Run(ctx context.Context, script string, stdin io.Reader, stdout io.Writer) (exitCode int, stderr string, err error) {
	return w.outcome(w.session.host.Stream(ctx, script, stdin, stdout))
}

// Converse is Run for a program, which gets the manager's setup.
func (w *JobHost) Converse(ctx context.Context, argv []string, stdin io.Reader, stdout io.Writer) (exitCode int, stderr string, err error) {
	return w.outcome(w.session.host.Converse(ctx, host.Command{Argv: argv, Dirs: []string{"/"}}, stdin, stdout))
}

func (w *JobHost) outcome(result host.Result, err error) (int, string, error) {
	if err == nil && result.Killed {
		err = fault.New(fault.Unreachable, "a shell was killed on %s, perhaps for using more than a login node allows", w.session.host.Name())
	}
	return result.ExitCode, result.Stderr, err
}

// Write puts private files, given by name, into the job's folder.
func (w *JobHost) Write(ctx context.Context, texts map[string]string) error {
	var files []host.File
	for name, text := range texts {
		files = append(files, host.File{Path: path.Join(w.Place.Directory.Text(), name), Data: []byte(text)})
	}
	return w.session.host.Write(ctx, files...)
}

// Read returns, by name, those of the small files in a folder within the job's that are wanted.
func (w *JobHost) Read(ctx context.Context, folder string, wanted func(name string) bool) (map[string][]byte, error) {
	folder = path.Join(w.Place.Directory.Text(), folder)
	names, err := w.session.host.List(ctx, folder)
	if err != nil {
		return nil, err
	}
	names = slices.DeleteFunc(names, func(name string) bool { return !wanted(name) })
	paths := make([]string, len(names))
	for i, name := range names {
		paths[i] = path.Join(folder, name)
	}
	files, err := w.session.host.Read(ctx, paths...)
	texts := map[string][]byte{}
	for i, file := range files {
		texts[names[i]] = file.Data
	}
	return texts, err
}

// Occupy waits until no other job of this user's, in any Slipway process, is being prepared in a folder.
func (w *JobHost) Occupy(ctx context.Context, folder string) (leave func(), err error) {
	return w.session.service.store.Turn(ctx, w.Config.Host+":"+path.Clean(folder))
}

// Begin shows what the job is waiting for.
func (w *JobHost) Begin(reason string) error {
	_, err := w.session.update(w.job, func(r *record) {
		r.each(NoTask, func(u *lifecycle.Unit) {
			if u.State == lifecycle.Submitting {
				u.Reason = reason
			}
		})
	})
	return err
}

// MoveTo records that the job runs in another folder than its launch names.
func (w *JobHost) MoveTo(cwd string) error {
	_, err := w.session.update(w.job, func(r *record) { r.Cwd = cwd })
	return err
}
