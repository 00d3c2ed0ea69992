package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"slipway/launch/resolve"
	"slipway/resourcemgr"
	"slipway/resourcemgr/lifecycle"
)

// studyPlan is the result of launch/scale, with each job as the params that it is.
type studyPlan struct {
	Study    string
	Jobs     []params
	Chained  bool
	Warnings []string
}

// sizeList is the value of --scale.
type sizeList []int

func (l *sizeList) Type() string   { return "sizes" }
func (l *sizeList) String() string { return strings.Trim(fmt.Sprint([]int(*l)), "[]") }

func (l *sizeList) Set(text string) error {
	for word := range strings.SplitSeq(text, ",") {
		size, err := strconv.Atoi(strings.TrimSpace(word))
		if err != nil {
			return errors.New("write numbers of ranks with commas between them, such as 1,2,4,8")
		}
		*l = append(*l, size)
	}
	return nil
}

// addScaleFlag gives slipway profile the flag --scale, with which it runs a study in place of one job.
func (a *app) addScaleFlag(command *cobra.Command, o *launchOptions, report *reportOptions, page *string) {
	var sizes sizeList
	command.Flags().Var(&sizes, "scale", "numbers of ranks, such as 1,2,4,8: run each, and print the speed-up")
	checkArgs, runOne := command.Args, command.RunE
	command.Args = func(_ *cobra.Command, args []string) error {
		for _, name := range []string{"ranks", "metric", "rank", "thread"} {
			if command.Flags().Changed("scale") && command.Flags().Changed(name) {
				return fmt.Errorf("--%s is about one run, and cannot be given with --scale", name)
			}
		}
		return checkArgs(command, args)
	}
	command.RunE = func(_ *cobra.Command, args []string) error {
		if !command.Flags().Changed("scale") {
			return runOne(command, args)
		}
		request, err := a.request(command, o, args)
		if err != nil {
			return err
		}
		request["sizes"], request["study"] = sizes, o.id
		encoded, err := call[json.RawMessage](a, "launch/scale", request)
		if err != nil {
			return err
		}
		if o.dryRun {
			_, err := present(a, encoded, a.printPlan)
			return err
		}
		s := &studyRun{app: a, command: command, options: o}
		if err := json.Unmarshal(encoded, &s.plan); err != nil {
			return err
		}
		return s.runAndReport(*page, report.top)
	}
}

// printPlan shows the commands of each size, and with the first the compilers.
func (a *app) printPlan(plan studyPlan) error {
	warn(plan.Warnings)
	for i, job := range plan.Jobs {
		heading := "# " + describeSize(job) + "\n"
		// These name jobs that do not exist.
		delete(job, "id")
		delete(subtable(job, "launch"), "after")
		delete(subtable(job, "launch"), "builtBy")
		resolved, err := call[resolve.Resolved](a, "launch/resolve", job)
		if err != nil {
			return err
		}
		if i == 0 {
			heading += "# this job does the sync and the build for all\n"
			// printResolved would say that --json lists these.
			resolved.Build = nil
		} else {
			resolved = resolve.Resolved{Processes: resolved.Processes, Data: resolved.Data}
		}
		if err := printCode(heading); err != nil {
			return err
		}
		if err := printResolved(resolved); err != nil {
			return err
		}
	}
	return nil
}

func describeSize(job params) string {
	resources := subtable(subtable(job, "launch"), "resources")
	text := fmt.Sprintf("job %s: size %.0f", job["id"], resources["ranks"])
	if nodes, given := resources["nodes"]; given {
		text += fmt.Sprintf(", nodes %.0f", nodes)
	}
	return text
}

// studyRun takes the jobs of a plan to their ends.
type studyRun struct {
	*app
	command *cobra.Command
	options *launchOptions
	plan    studyPlan
	// said has the warnings that the user has seen, and failure is the exit code of the first job that has failed.
	said    []string
	failure error

	// mu is held while a job is submitted, so that no cancel misses it.
	mu sync.Mutex
	// submitted has the ids of the plan's first jobs, and followed counts those among them that were seen to end.
	submitted []string
	followed  int
}

func (s *studyRun) runAndReport(page string, top int) error {
	s.study, s.said = s.plan.Study, s.plan.Warnings
	warn(s.plan.Warnings)
	err := s.runAll()
	ids := slices.Clone(s.submitted)
	slices.Reverse(ids)
	again := "slipway scaling " + strings.Join(ids, " ")
	switch {
	case s.interrupted():
		return context.Cause(s.ctx)
	case s.stoppedBy() != nil && len(ids) < len(s.plan.Jobs):
		notice("not every size was submitted; to go on, repeat the command with --id %s", s.plan.Study)
		return context.Cause(s.ctx)
	case err != nil && len(ids) == len(s.plan.Jobs):
		notice("the study goes on; once it has ended, see %s", again)
		return err
	case err != nil:
		return err
	}
	err = s.printScaling(ids, page, top, s.said...)
	if err != nil && s.failure != nil {
		// The exit code is the job's, but the user is to learn why there is no table.
		s.report(s.command, err)
	} else if err == nil && !s.json {
		notice("the profiles are kept; see %s", again)
	}
	return cmp.Or(s.failure, err)
}

// runAll submits the jobs and follows them. A size that fails does not stop the others.
func (s *studyRun) runAll() error {
	// As in runJob, Ctrl-C cancels the jobs, and any other signal ends ctx.
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	handled := make(chan struct{})
	disarm := context.AfterFunc(s.ctx, func() {
		defer close(handled)
		if !s.interrupted() {
			stop()
			return
		}
		notice("cancelling the study; press Ctrl-C again to leave at once")
		if !s.cancelAll(ctx) {
			stop()
		}
	})
	defer func() {
		if !disarm() {
			<-handled
		}
	}()
	for _, job := range s.plan.Jobs {
		if err := s.submit(ctx, job); err != nil {
			if s.stoppedBy() == nil && len(s.submitted) > s.followed {
				notice("cancelling the study, since job %s cannot be submitted", job["id"])
				s.cancelAll(ctx)
			}
			return err
		}
		if s.plan.Chained && len(s.submitted) < len(s.plan.Jobs) {
			continue
		}
		for s.followed < len(s.submitted) && !s.interrupted() {
			if err := s.followNext(ctx); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *studyRun) submit(ctx context.Context, request params) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stoppedBy() != nil {
		return context.Cause(s.ctx)
	}
	s.options.id = textOf(request, "id")
	job, err := s.send(ctx, s.command, s.options, request)
	if id := dataOf(err).Job; id != "" && s.interrupted() {
		// Ctrl-C at a prompt has failed the login, and left the job to be sent again.
		_ = s.cancelJob(ctx, id)
	}
	if err != nil {
		return err
	}
	if job.State == lifecycle.Failed && job.Reason == lifecycle.Build {
		return reportEnd(job)
	}
	s.submitted, s.said = append(s.submitted, job.ID), append(s.said, job.Warnings...)
	if len(s.submitted) > 1 {
		return nil
	}
	return s.afterSubmit(ctx, s.options, job)
}

// followNext streams the output of the next job until that has ended.
func (s *studyRun) followNext(ctx context.Context) error {
	status, err := s.reportStatus()
	if err != nil {
		return err
	}
	job, err := callWithin[resourcemgr.Job](ctx, s.app, "job/get", params{"id": s.submitted[s.followed]})
	if err != nil {
		return err
	}
	if !s.json {
		notice("%s (%d of %d)", describeSize(s.plan.Jobs[s.followed]), s.followed+1, len(s.plan.Jobs))
	}
	_, err = s.followToEnd(ctx, job, s.options, status)
	if _, ended := errors.AsType[exitCode](err); err != nil && !ended {
		return err
	}
	s.followed++
	s.failure = cmp.Or(s.failure, err)
	return nil
}

// cancelAll reports whether it could cancel every job. The last goes first, since an earlier one's end would start it.
func (s *studyRun) cancelAll(ctx context.Context) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	all := true
	for _, id := range slices.Backward(s.submitted) {
		if err := s.cancelJob(ctx, id); err != nil {
			notice("job %s may go on: %v", id, err)
			all = false
		}
	}
	return all
}
