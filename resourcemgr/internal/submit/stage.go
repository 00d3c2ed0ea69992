package submit

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"path"
	"reflect"

	"slipway/definitions"
	"slipway/definitions/fault"
	"slipway/definitions/shell"
	"slipway/resourcemgr/host"
	"slipway/resourcemgr/internal/records"
	"slipway/resourcemgr/internal/scheduler"
)

// stage brings the record and the job's folder to where the submit command can run, and returns that command.
func (s *sender) stage(ctx context.Context, r *records.Record, rendered *Rendered) (*scheduler.Submission, error) {
	m := s.monitor
	if err := s.recordRendering(r, rendered); err != nil {
		return nil, err
	}
	directory := m.JobDirectory(r)
	// Scripts count on the scheduler's note of where they were submitted, such as PBS_O_WORKDIR.
	cwd, _ := rendered.Cwd.Expand(m.Host.Getenv)
	if rendered.NeedsCwd {
		if err := checkFolder(ctx, m.Host, cwd); err != nil {
			return nil, err
		}
	}
	command, err := m.SchedulerOf(r).Submission(s.placeSibling(ctx, rendered), cwd, directory)
	if err != nil {
		return nil, err
	}
	files := []host.File{m.Scheduler().RuntimeFile(rendered.Runtime)}
	for name, text := range rendered.Files {
		file := host.File{Path: path.Join(directory, name), Data: []byte(text)}
		// An earlier copy may yet start, and a rank that found its script empty would exit with 0.
		if !s.again || !hasFile(ctx, m.Host, file) {
			files = append(files, file)
		}
	}
	if err := m.Scheduler().Install(ctx, files...); err != nil {
		return nil, fmt.Errorf("the job's folder cannot be made on %s: %w", m.Host.Name(), err)
	}
	return command, nil
}

// checkFolder fails unless a command can run in cwd.
func checkFolder(ctx context.Context, machine host.Host, cwd string) error {
	script := shell.WithArguments(`[ -d "$1/." ] && [ -n "$1" ]`, cwd)
	result, err := machine.Stream(ctx, script, host.NoAgent, nil, io.Discard)
	if err != nil || result.ExitCode == 0 {
		return err
	}
	return fault.At("cwd", "is no folder on %s, and the script names its own folder from there", machine.Name())
}

// recordRendering saves what rendering has told about the job, and where its folder is.
// Whoever takes over from this sender must look there, wherever the manager's directory is by then.
func (s *sender) recordRendering(r *records.Record, rendered *Rendered) error {
	traits, requeues := rendered.traits(), requeuesItself(s.monitor.SchedulerOf(r).Definition, rendered.Files)
	isRecorded := r.Directory != "" && reflect.DeepEqual(r.Traits, traits) &&
		r.Tasks.Len() == len(rendered.Tasks) && r.RequeuesItself == requeues
	if isRecorded && rendered.Command.Cluster == "" && rendered.Sibling == "" {
		return nil
	}
	_, err := s.monitor.Update(r, func(r *records.Record) {
		r.Cluster, r.Sibling = cmp.Or(rendered.Command.Cluster, r.Cluster), rendered.Sibling
		if !isRecorded {
			r.Traits, r.RequeuesItself = traits, requeues
			r.SetTasks(rendered.Tasks)
		}
	})
	return err
}

// requeuesItself reports whether one of a job's scripts has the command by which a job goes back to the queue.
func requeuesItself(definition *definitions.Definition, scripts map[string]string) bool {
	for _, text := range scripts {
		if definition.SelfRequeue.Matches(text) {
			return true
		}
	}
	return false
}

// hasFile reports whether the host is sure to have a file just so.
func hasFile(ctx context.Context, disk host.Files, file host.File) bool {
	found, err := disk.Read(ctx, file.Path)
	return err == nil && !found[0].Modified.IsZero() && bytes.Equal(found[0].Data, file.Data)
}
