package check

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"slipway/definitions"
	"slipway/definitions/fault"
	"slipway/launch/activity"
	"slipway/launch/description"
	"slipway/resourcemgr"
	"slipway/resourcemgr/lifecycle"
)

// trial is one check under way. Its steps do nothing once one has failed, so
// that a scenario reads as a list.
type trial struct {
	ctx        context.Context
	parts      Checker
	options    *Options
	definition *definitions.Definition
	name       string
	progress   func(string)
	// reporters are the goroutines of reportWait, one for each job.
	reporters sync.WaitGroup

	// ids are the jobs that the trial has submitted.
	ids []string
	// awaited says what the trial waits for, in case its time runs out.
	awaited string
	err     error
	// remark is what the user must know of a check that has passed.
	remark string
}

// whole is the task of a request that is about a job as a whole.
const whole = resourcemgr.NoTask

func shell(code string) description.Description {
	return description.Description{Program: "/bin/sh", Args: []string{"-c", code}}
}

func (t *trial) failf(format string, args ...any) {
	if t.err == nil {
		t.err = fmt.Errorf(format, args...)
	}
}

func (t *trial) submit(d description.Description) string {
	if t.err != nil {
		return ""
	}
	d.Manager = t.options.Name
	d.Name = "slipway check: " + t.name
	d.Cwd = "/"
	d.Resources = d.Resources.Or(t.options.Resources).Or(definitions.Resources{Walltime: "5m"})
	d.Attributes = t.options.Attributes
	d.Modules = t.options.Modules
	t.awaited = "the scheduler to take the job"
	ticket, err := t.parts.Submitter.Register(t.ctx, "", &description.Request{Launch: d}, activity.Ignore)
	var job resourcemgr.Job
	if err == nil {
		job, err = ticket.Accepted(t.ctx)
	}
	if err != nil {
		t.err = err
		job.ID = fault.Of(err).Job
	}
	if job.ID != "" {
		t.ids = append(t.ids, job.ID)
		t.reporters.Go(func() { t.reportWait(job.ID) })
	}
	return job.ID
}

func describe(job resourcemgr.Job) string {
	text := string(job.State)
	if job.ExitCode != nil {
		text += fmt.Sprintf(" with exit code %d", *job.ExitCode)
	}
	if job.Signal != "" {
		text += " by signal " + job.Signal
	}
	if job.Reason != "" {
		text += " (" + job.Reason + ")"
	}
	return text
}

// expect waits until a job is at or past a state, and fails unless it is at it.
func (t *trial) expect(id string, task int, state lifecycle.State) (job resourcemgr.Job) {
	if t.err != nil {
		return job
	}
	job, t.err = t.parts.Jobs.Wait(t.ctx, id, task, state)
	t.awaited = fmt.Sprintf("a job to be %s; it was %s", state, describe(job))
	if errors.Is(t.err, context.DeadlineExceeded) {
		t.awaited += "\n" + t.errorOutput(id, task)
	}
	if t.err == nil && job.State != state {
		explanation := t.errorOutput(id, task) + job.Explanation
		t.err = fmt.Errorf("the job should be %s, but is %s\n%s", state, describe(job), explanation)
	}
	return job
}

// confirm fails unless the scheduler itself comes to say that a job is in a state.
func (t *trial) confirm(id string, state lifecycle.State) {
	var job resourcemgr.Job
	t.until("the scheduler to call the job "+string(state), func() bool {
		t.err = t.parts.Jobs.Confirm(t.ctx, id)
		if t.err == nil {
			job, t.err = t.parts.Jobs.Get(t.ctx, id, whole)
		}
		if job.State.Final() {
			t.failf("the job should be %s, but is %s", state, describe(job))
		}
		return job.State == state && !job.Stale
	}, 2*time.Second)
}

// until asks holds again and again, until it is true or has set the trial's error.
func (t *trial) until(awaited string, holds func() bool, pause time.Duration) {
	for t.err == nil {
		done := holds()
		if done || t.err != nil {
			return
		}
		t.awaited = awaited
		select {
		case <-t.ctx.Done():
			t.err = t.ctx.Err()
		case <-time.After(pause):
		}
	}
}

// text returns the end of an output, or nothing if it cannot be read.
func (t *trial) text(id string, task int, stream resourcemgr.Stream) string {
	// It may have to explain why the trial's time ran out.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(t.ctx), 5*time.Second)
	defer cancel()
	page, _ := t.parts.Output.Read(ctx, id, task, resourcemgr.Extent{Stream: stream, Offset: -4000})
	return page.Text
}

// errorOutput returns what the job and its scheduler have written about a failure.
func (t *trial) errorOutput(id string, task int) string {
	return t.text(id, task, resourcemgr.Stderr) + t.text(id, task, "scheduler")
}

// sees waits for text in a job's output.
func (t *trial) sees(id string, task int, wanted string) {
	if t.err != nil {
		return
	}
	awaited := fmt.Sprintf("%q in the job's output", wanted)
	t.until(awaited, func() bool {
		var page resourcemgr.Output
		page, t.err = t.parts.Output.Read(t.ctx, id, task, resourcemgr.Extent{})
		found := strings.Contains(page.Text, wanted)
		if page.Done && !found {
			job, _ := t.parts.Jobs.Get(t.ctx, id, task)
			t.failf("the job is %s, and wrote %q instead of %q\n%s",
				describe(job), page.Text, wanted, t.errorOutput(id, task))
		}
		return found
	}, 100*time.Millisecond)
	// A launcher that cannot start a rank may say why, and then wait for it all the same.
	if errors.Is(t.err, context.DeadlineExceeded) {
		t.awaited = fmt.Sprintf("%s, which had %q\n%s",
			awaited, t.text(id, task, resourcemgr.Stdout), t.errorOutput(id, task))
	}
}

func (t *trial) control(verb, id, signal string) {
	if t.err == nil {
		_, t.err = t.parts.Control.Apply(t.ctx, verb, id, whole, signal)
	}
}

func (t *trial) cancel(id string, task int) {
	if t.err == nil {
		_, t.err = t.parts.Control.Cancel(t.ctx, id, task)
	}
}

func (t *trial) exits(job resourcemgr.Job, code int) {
	if job.ExitCode == nil || *job.ExitCode != code || job.Signal != "" {
		t.failf("the job should have exit code %d, but is %s", code, describe(job))
	}
}

func (t *trial) because(job resourcemgr.Job, reason string) {
	if job.Reason != reason {
		t.failf("the reason should be %s, but the job is %s", reason, describe(job))
	}
}

// dependant submits a job that needs the success of another, if the manager has dependencies.
func (t *trial) dependant(id string) string {
	if !t.definition.Honours("after") {
		return ""
	}
	d := shell("true")
	d.After = []resourcemgr.Dependency{{ID: id}}
	return t.submit(d)
}

func (t *trial) neverRuns(dependant string) {
	if dependant != "" {
		t.because(t.expect(dependant, whole, lifecycle.Failed), lifecycle.Dependency)
	}
}

// cleanUp ends the trial's jobs, dependants first.
func (t *trial) cleanUp(ctx context.Context, keep bool) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 30*time.Second)
	defer cancel()
	for _, id := range slices.Backward(t.ids) {
		// What cannot be ended or forgotten stays in the list of jobs, where the user sees it.
		_, err := t.parts.Control.Cancel(ctx, id, whole)
		if err == nil && !keep {
			_, _ = t.parts.Jobs.Wait(ctx, id, whole, lifecycle.Completed)
			_, _ = t.parts.Pruner.Forget(ctx, id, false)
		}
	}
}
