package check

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"slipway/resourcemgr"
	"slipway/resourcemgr/lifecycle"
)

// mostDirectories bounds the further jobs that a search for a directory costs.
const mostDirectories = 4

// runs is the first check. Where compute nodes cannot write to home, it finds the manager another directory.
func runs(t *trial) error {
	job := t.sayHello()
	if !neverStarted(job) {
		return t.err
	}
	// The job's folder is in jobs, in the manager's directory.
	unusable := path.Dir(path.Dir(job.Directory))
	finding := fmt.Sprintf("the job is %s, and left no record of a start: compute nodes seem unable to write to %s\n%s",
		describe(job), unusable, t.errorOutput(job.ID, whole))
	config, _, err := t.parts.Managers.Config(t.options.Name)
	if err != nil {
		return err
	}
	others, err := t.parts.Managers.OtherDirectories(t.ctx, config.Name)
	if err != nil {
		return err
	}
	others = slices.DeleteFunc(others, func(directory string) bool { return directory == unusable })
	others = others[:min(len(others), mostDirectories)]

	remedy := "Set directory to a folder that they mount and may write to, in " + t.parts.Managers.File(config.Name)
	if len(others) == 0 {
		return errors.New(finding + remedy)
	}
	if config.Directory != "" {
		// The user has chosen that one.
		return fmt.Errorf("%s%s. Try directory = %q", finding, remedy, others[0])
	}
	// One faulty node is no reason to move to a folder whose old files the site may remove.
	t.progress("the job did not start; trying once more")
	t.err = nil
	if second := t.sayHello(); !neverStarted(second) {
		if t.err != nil {
			return fmt.Errorf("%sA second job did not tell: %w\n%s. Try directory = %q", finding, t.err, remedy, others[0])
		}
		return errors.New(finding + "But a second job ran, so that fault has passed, or only some nodes have it")
	}
	found, err := t.tryDirectories(others)
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return fmt.Errorf("%sThere was no time to try another.\n%s. Try directory = %q", finding, remedy, found)
	case err != nil:
		return fmt.Errorf("%sSlipway could not try another: %w\n%s. Try directory = %q", finding, err, remedy, found)
	case found == "":
		return fmt.Errorf("%sNor did a job start in %s\n%s", finding, strings.Join(others, " or "), remedy)
	}
	t.remark = fmt.Sprintf("Compute nodes cannot write to %s, so the manager's directory is now %s.\n"+
		"Give your jobs a cwd outside your home folder too, such as %s.", unusable, found, path.Dir(found))
	return nil
}

func (t *trial) sayHello() resourcemgr.Job {
	id := t.submit(shell("echo hello"))
	job := t.expect(id, whole, lifecycle.Completed)
	t.exits(job, 0)
	t.sees(id, whole, "hello\n")
	return job
}

func neverStarted(job resourcemgr.Job) bool { return job.Explanation != "" }

// tryDirectories leaves the manager with the first directory in which a job runs, or else with the default.
// An error comes with the directory whose trial it has cut short.
func (t *trial) tryDirectories(directories []string) (string, error) {
	for _, directory := range directories {
		if err := t.parts.Managers.SetDirectory(t.options.Name, directory); err != nil {
			return directory, errors.Join(err, t.restoreDirectory())
		}
		t.progress("the job did not start; trying the directory " + directory)
		t.err = nil
		job := t.sayHello()
		if t.err == nil {
			return directory, nil
		}
		if !neverStarted(job) {
			return directory, errors.Join(t.err, t.restoreDirectory())
		}
	}
	return "", t.restoreDirectory()
}

// restoreDirectory first ends the trial's last job, since a manager with live jobs does not move.
func (t *trial) restoreDirectory() error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(t.ctx), 30*time.Second)
	defer cancel()
	id := t.ids[len(t.ids)-1]
	if _, err := t.parts.Control.Cancel(ctx, id, whole); err == nil {
		_, _ = t.parts.Jobs.Wait(ctx, id, whole, lifecycle.Completed)
	}
	return t.parts.Managers.SetDirectory(t.options.Name, "")
}
