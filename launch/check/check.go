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
	Status Status   `json:"status"`
	Cause  string   `json:"cause,omitempty" jsonschema:"Why it is not ok, or what it has changed to be so."`
	Jobs   []string `json:"jobs,omitempty" jsonschema:"The jobs of a failed check, which are kept. All others are forgotten."`
}

// Status says how a check has gone.
type Status string

// Choices lists the statuses.
func (Status) Choices() []string {
	return []string{OK, Failed, Unsupported, Skipped}
}

// The values of Status.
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

// chosen returns the checks that the options ask for.
func (o *Options) chosen() ([]scenario, error) {
	only, problems := matchNames("only", o.Only)
	skip, more := matchNames("skip", o.Skip)
	if err := append(problems, more...).Err(); err != nil {
		return nil, err
	}
	return slices.DeleteFunc(slices.Clone(scenarios), func(s scenario) bool {
		return slices.Contains(skip, s.name) || (len(only) > 0 && !slices.Contains(only, s.name))
	}), nil
}

// matchNames returns the names of the checks that the user has written under key.
func matchNames(key string, written []string) (names []string, problems fault.Problems) {
	for _, text := range written {
		name, err := document.Choose(text, Names())
		if err != nil {
			problems.Add(key, "each %v", err)
		}
		names = append(names, name)
	}
	return names, problems
}

// checksAtOnce bounds the checks that have jobs in the user's queue at the same time.
const checksAtOnce = 4

// Run checks a manager. It leaves no job live, even if ctx ends.
func (c *Checker) Run(ctx context.Context, options Options, progress func(string)) (Report, error) {
	chosen, err := options.chosen()
	if err != nil {
		return Report{}, err
	}
	config, definition, err := c.Managers.Config(options.Name)
	if err != nil {
		return Report{}, err
	}
	options.Name = config.Name

	results := make([]Result, len(chosen))
	reporter := &reporter{progress: progress, total: len(chosen)}
	var obstacle error
	run := func(i int) {
		s := chosen[i]
		t := &trial{
			parts:      *c,
			options:    &options,
			definition: definition,
			name:       s.name,
			progress:   func(news string) { reporter.say(s.name + ": " + news) },
		}
		err := obstacle
		if err == nil || !s.needsJobs {
			err = t.run(ctx, s.run)
		}
		results[i] = t.conclude(ctx, s, err)
		reporter.finish(results[i])
	}

	// If the simplest job cannot run, the others would only fill the queue.
	first := slices.IndexFunc(chosen, func(s scenario) bool { return s.name == basicCheck })
	if first >= 0 {
		reporter.say("running the first job")
		run(first)
		if results[first].Status != OK {
			obstacle = skipped("the check " + basicCheck + " did not pass")
		}
	}
	var others errgroup.Group
	others.SetLimit(checksAtOnce)
	for i := range chosen {
		if i != first {
			others.Go(func() error {
				run(i)
				return nil
			})
		}
	}
	_ = others.Wait() // Failures are in the results.
	failed := slices.ContainsFunc(results, func(r Result) bool { return r.Status == Failed })
	return Report{OK: !failed, Checks: results}, ctx.Err()
}

// reporter passes on the progress of checks that run at once, one message at a time.
type reporter struct {
	mu              sync.Mutex
	progress        func(string)
	finished, total int
}

func (r *reporter) say(message string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.progress(message)
}

func (r *reporter) finish(result Result) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.finished++
	r.progress(fmt.Sprintf("%d of %d: %s %s", r.finished, r.total, result.Name, result.Status))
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
	result := Result{Name: s.name, Title: s.title, Status: OK, Cause: t.remark}
	if err != nil {
		result.Status, result.Cause = Failed, strings.TrimSpace(err.Error())
	}
	if _, skip := errors.AsType[skipped](err); skip {
		result.Status = Skipped
	} else if fault.Is(err, fault.Unsupported) {
		result.Status = Unsupported
	}
	keep := result.Status == Failed && ctx.Err() == nil
	t.cleanUp(ctx, keep)
	if keep {
		result.Jobs = t.ids
	}
	return result
}
