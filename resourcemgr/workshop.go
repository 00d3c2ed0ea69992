package resourcemgr

import (
	"context"
	"encoding/json"
	"io"
	"path"
	"slices"
	"time"

	"slipway/definitions/fault"
	"slipway/definitions/shell"
	"slipway/resourcemgr/internal/host"
	"slipway/resourcemgr/internal/store"
	"slipway/resourcemgr/lifecycle"
)

// Workshop is a job's host, for what has to be done there before and after the job.
type Workshop struct {
	Site
	// Cwd is the job's, and is empty if that is not known.
	Cwd     shell.Word
	session *session
	id      string
}

// Message is something that a compiler said about a file.
type Message struct {
	File     string `json:"file" jsonschema:"Empty if the tool named no file, as linkers often do."`
	Line     int    `json:"line,omitempty" jsonschema:"Counted from 1."`
	Column   int    `json:"column,omitempty" jsonschema:"Counted from 1."`
	Severity string `json:"severity,omitempty" jsonschema:"error, warning or note."`
	Message  string `json:"message" jsonschema:"The tool's own words."`
}

// Preparation is what came of a sync and a build.
type Preparation struct {
	Warnings []string
	Messages []Message
	// Findings is kept with the job, for Site and Dossier.
	Findings json.RawMessage
	// ExitCode is the build's. Only is whether the job ends with the build.
	ExitCode int
	Only     bool
}

func (c *session) workshop(r *record) *Workshop {
	return &Workshop{Site: c.site(r), Cwd: shell.Path(r.Cwd), session: c, id: r.ID}
}

// Workshop returns the host of a job.
func (s *Service) Workshop(ctx context.Context, id string) (*Workshop, error) {
	return s.workshop(ctx, id, onRequest)
}

// Revisit is Workshop for work that goes on by itself, which must not repeat a login that has failed.
func (s *Service) Revisit(ctx context.Context, id string) (*Workshop, error) {
	return s.workshop(ctx, id, inPassing)
}

func (s *Service) workshop(ctx context.Context, id string, why occasion) (*Workshop, error) {
	r, err := s.jobs.peek(id)
	if err != nil {
		return nil, err
	}
	c, err := s.hostOf(ctx, r, why)
	if err != nil {
		return nil, err
	}
	return c.workshop(r), nil
}

// Visit returns a manager's host for work that belongs to no job, in a folder that leave removes.
func (s *Service) Visit(ctx context.Context, manager, origin string) (w *Workshop, leave func(), err error) {
	c, err := s.use(ctx, manager)
	if err != nil {
		return nil, nil, err
	}
	w = c.workshop(&record{Folder: ".visit." + store.Token(), Origin: origin})
	return w, func() { _ = c.host.Remove(context.WithoutCancel(ctx), w.Place.Directory.Text()) }, nil
}

// Run runs an sh script as the leader of a process group, with no time limit. When
// ctx ends, so does its input. The error is for a script that did not run to its end.
func (w *Workshop) Run(ctx context.Context, script string, stdin io.Reader, stdout io.Writer) (exitCode int, stderr string, err error) {
	return w.outcome(w.session.host.Stream(ctx, script, stdin, stdout))
}

// Converse is Run for a program, which gets the manager's setup.
func (w *Workshop) Converse(ctx context.Context, argv []string, stdin io.Reader, stdout io.Writer) (exitCode int, stderr string, err error) {
	return w.outcome(w.session.host.Converse(ctx, host.Command{Argv: argv, Dirs: []string{"/"}}, stdin, stdout))
}

func (w *Workshop) outcome(result host.Result, err error) (int, string, error) {
	if err == nil && result.Killed {
		err = fault.New(fault.Unreachable, "a shell was killed on %s, perhaps for using more than a login node allows", w.session.host.Name())
	}
	return result.ExitCode, result.Stderr, err
}

// Write puts private files, given by name, into the job's folder.
func (w *Workshop) Write(ctx context.Context, texts map[string]string) error {
	var files []host.File
	for name, text := range texts {
		files = append(files, host.File{Path: path.Join(w.Place.Directory.Text(), name), Data: []byte(text)})
	}
	return w.session.host.Write(ctx, files...)
}

// Read returns, by name, those of the small files in a folder within the job's that are wanted.
func (w *Workshop) Read(ctx context.Context, folder string, wanted func(name string) bool) (map[string][]byte, error) {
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
func (w *Workshop) Occupy(ctx context.Context, folder string) (leave func(), err error) {
	return w.session.service.store.Turn(ctx, w.Config.Host+":"+path.Clean(folder))
}

// Begin shows what the job is waiting for.
func (w *Workshop) Begin(reason string) error {
	_, err := w.session.update(w.id, func(r *record) {
		r.each(NoTask, func(u *lifecycle.Unit) {
			if u.State == lifecycle.Submitting {
				u.Reason = reason
			}
		})
	})
	return err
}

// prepare runs a job's sync and build, unless they are done. over is whether the job ended with them.
func (c *session) prepare(id string, work func(context.Context, *Workshop) (Preparation, error)) (over bool, err error) {
	if work == nil {
		return false, nil
	}
	s := c.service
	r, err := s.jobs.peek(id)
	if err != nil || r.Prepared {
		return false, err
	}
	ctx, stop := s.untilCancelled(id)
	defer stop()
	result, err := work(ctx, c.workshop(r))
	if current, _ := s.jobs.peek(id); current != nil && current.Cancelling {
		return true, c.endUnsent(id, lifecycle.Cancelled, "")
	}
	if err != nil {
		if ctx.Err() == nil && !c.lost() && !fault.Is(err, fault.Unreachable) {
			c.failPreparation(id, err)
		}
		return false, err
	}
	over = result.Only || result.ExitCode != 0
	_, err = c.update(id, func(r *record) {
		r.Prepared, r.Notices, r.Messages, r.Findings = true, result.Warnings, result.Messages, result.Findings
		r.each(NoTask, func(u *lifecycle.Unit) {
			switch {
			case u.State != lifecycle.Submitting:
			case result.ExitCode != 0:
				u.Enter(lifecycle.Failed, lifecycle.Build, time.Now().UTC())
				u.ExitCode = &result.ExitCode
			case result.Only:
				u.Enter(lifecycle.Completed, "", time.Now().UTC())
				u.ExitCode = &result.ExitCode
			default:
				u.Reason = ""
			}
		})
		if over {
			r.Owner = ""
		}
	})
	return over, err
}

// failPreparation ends a job with the step that it was at as the reason, if one had begun.
func (c *session) failPreparation(id string, cause error) {
	// If this fails, the job is left as interrupted.
	_, _ = c.update(id, func(r *record) {
		var step string
		r.each(NoTask, func(u *lifecycle.Unit) { step = u.Reason })
		if step == lifecycle.Sync || step == lifecycle.Build {
			r.Messages = []Message{{Severity: "error", Message: cause.Error()}}
			r.endUnsent(lifecycle.Failed, step)
		}
	})
}

// untilCancelled returns a context that ends when any process cancels or forgets a job, or Slipway closes.
func (s *Service) untilCancelled(id string) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(s.closing)
	changed, unwatch := s.jobs.watch(id)
	go func() {
		defer unwatch()
		defer cancel()
		for r, err := s.jobs.peek(id); err == nil && !r.Cancelling; r, err = s.jobs.peek(id) {
			select {
			case <-ctx.Done():
				return
			case <-changed:
			}
		}
	}()
	return ctx, cancel
}
