// Package check is the conformance suite: tiny real jobs that show which of a
// manager's capabilities work. Users run it on their own cluster, and the tests
// run it on every scheduler that they can start.
package check

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"slipway/definitions"
	"slipway/definitions/document"
	"slipway/definitions/fault"
	"slipway/launch"
)

// Options says what to check.
type Options struct {
	Name       string                `json:"name" jsonschema:"The manager."`
	Resources  definitions.Resources `json:"resources,omitzero" jsonschema:"What the site needs of every job, such as a queue and an account."`
	Attributes map[string]any        `json:"attributes,omitempty"`
	Modules    []string              `json:"modules,omitempty" jsonschema:"What the launcher needs."`
	Only       []string              `json:"only,omitempty" jsonschema:"The checks to run; by default all."`
	Skip       []string              `json:"skip,omitempty" jsonschema:"Checks to leave out. walltime takes a minute or two on a cluster."`
	Timeout    document.Duration     `json:"timeout,omitempty" jsonschema:"For each check, with its time in the queue; 5m by default."`
}

// Report is the outcome of all checks.
type Report struct {
	OK     bool     `json:"ok" jsonschema:"No check failed."`
	Checks []Result `json:"checks"`
}

// Result is the outcome of one check.
type Result struct {
	Name   string   `json:"name"`
	Title  string   `json:"title"`
	Status string   `json:"status" jsonschema:"ok, failed, unsupported or skipped."`
	Cause  string   `json:"cause,omitempty"`
	Jobs   []string `json:"jobs,omitempty" jsonschema:"The jobs of a failed check, which are kept. All others are forgotten."`
}

// The values of Result.Status.
const (
	OK          = "ok"
	Failed      = "failed"
	Unsupported = "unsupported"
	Skipped     = "skipped"
)

// skipped is the error of a check that has nothing to go on.
type skipped string

func (s skipped) Error() string { return string(s) }

// Names lists the checks.
func Names() []string {
	names := make([]string, len(scenarios))
	for i, s := range scenarios {
		names[i] = s.name
	}
	return names
}

func (o *Options) chosen() ([]scenario, error) {
	var problems fault.Problems
	for key, names := range map[string][]string{"only": o.Only, "skip": o.Skip} {
		for i, name := range names {
			var err error
			if names[i], err = document.Choose(name, Names()); err != nil {
				problems.Add(key, "each %v", err)
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(scenarios), func(s scenario) bool {
		return slices.Contains(o.Skip, s.name) || (len(o.Only) > 0 && !slices.Contains(o.Only, s.name))
	}), problems.Err()
}

// Run checks a manager. It leaves no job live, even if ctx ends.
func Run(ctx context.Context, launches *launch.Service, options Options, progress func(string)) (Report, error) {
	chosen, err := options.chosen()
	if err != nil {
		return Report{}, err
	}
	config, definition, err := launches.RM.Managers.Config(options.Name)
	if err != nil {
		return Report{}, err
	}
	options.Name = config.Name
	report := Report{Checks: make([]Result, len(chosen))}
	var mu sync.Mutex
	var finished int
	var obstacle error
	run := func(i int) {
		t := &trial{
			launches:   launches,
			rm:         launches.RM,
			options:    &options,
			definition: definition,
			name:       chosen[i].name,
			progress: func(news string) {
				mu.Lock()
				defer mu.Unlock()
				progress(chosen[i].name + ": " + news)
			},
		}
		err := obstacle
		if err == nil || !chosen[i].needsJobs {
			err = t.run(ctx, chosen[i].run)
		}
		report.Checks[i] = t.conclude(ctx, chosen[i], err)
		mu.Lock()
		defer mu.Unlock()
		finished++
		progress(fmt.Sprintf("%d of %d: %s %s", finished, len(chosen), chosen[i].name, report.Checks[i].Status))
	}
	// If the simplest job cannot run, the others would only fill the queue.
	first := slices.IndexFunc(chosen, func(s scenario) bool { return s.name == basicCheck })
	if first >= 0 {
		progress("running the first job")
		if run(first); report.Checks[first].Status != OK {
			obstacle = skipped("the check " + basicCheck + " did not pass")
		}
	}
	var checks errgroup.Group
	checks.SetLimit(4)
	for i := range chosen {
		if i != first {
			checks.Go(func() error { run(i); return nil })
		}
	}
	report.OK = checks.Wait() == nil && !slices.ContainsFunc(report.Checks, func(r Result) bool { return r.Status == Failed })
	return report, ctx.Err()
}

func (t *trial) run(ctx context.Context, scenario func(*trial) error) error {
	limit := t.options.Timeout.Or(5 * time.Minute)
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	t.ctx = ctx
	err := ctx.Err()
	if err == nil {
		err = scenario(t)
	}
	// The reports of waiting jobs end with the context.
	cancel()
	t.reporters.Wait()
	if !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	if waiting := t.stillQueued(); waiting != "" {
		return fmt.Errorf("after %v %s; try another queue, or a longer timeout", limit, waiting)
	}
	return fmt.Errorf("after %v it was still waiting for %s", limit, t.awaited)
}

func (t *trial) conclude(ctx context.Context, s scenario, err error) Result {
	result := Result{Name: s.name, Title: s.title, Status: OK}
	if err != nil {
		result.Status, result.Cause = Failed, strings.TrimSpace(err.Error())
	}
	if _, skip := errors.AsType[skipped](err); skip {
		result.Status = Skipped
	} else if fault.Is(err, fault.Unsupported) {
		result.Status = Unsupported
	}
	keep := result.Status == Failed && ctx.Err() == nil
	if t.cleanUp(ctx, keep); keep {
		result.Jobs = t.ids
	}
	return result
}
