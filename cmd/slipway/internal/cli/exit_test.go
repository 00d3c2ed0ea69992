package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"syscall"
	"testing"

	"github.com/spf13/cobra"
	"github.com/stretchr/testify/assert"

	"slipway/definitions/fault"
	"slipway/resourcemgr"
	"slipway/resourcemgr/lifecycle"
)

func TestExitCodes(t *testing.T) {
	for name, test := range map[string]struct {
		err        error
		signal     os.Signal
		notStarted bool
		want       outcome
	}{
		"success":            {},
		"the job's own":      {err: exitCode(3), signal: os.Interrupt, want: outcome{code: 3}},
		"a signal":           {err: context.Canceled, signal: syscall.SIGTERM, want: outcome{code: 143}},
		"a signal, too late": {signal: syscall.SIGTERM},
		"a closed pipe":      {err: fmt.Errorf("write: %w", syscall.EPIPE), want: outcome{code: 141}},
		"a failure":          {err: errors.New("no\nreally"), want: outcome{1, "", "slipway: no\n  really\n"}},
		"bad usage": {err: errors.New("no"), notStarted: true,
			want: outcome{2, "", "slipway: no\nSee run --help.\n"}},
	} {
		ctx, stop := context.WithCancelCause(t.Context())
		if test.signal != nil {
			stop(caught{test.signal})
		}
		a := &app{ctx: ctx, started: !test.notStarted}
		var got outcome
		got.stdout, got.stderr = capture(t, func() { got.code = a.report(&cobra.Command{Use: "run"}, test.err) })
		stop(nil)
		assert.Equal(t, test.want, got, name)
	}
}

func TestAJobsEndBecomesAnExitCode(t *testing.T) {
	for _, test := range []struct {
		state      lifecycle.State
		exitStatus *int
		want       error
		said       string
	}{
		{lifecycle.Completed, new(0), nil, ""},
		{lifecycle.Failed, new(137), exitCode(137), "slipway: job a is failed\n"},
		{lifecycle.Lost, nil, exitCode(125), "slipway: job a is lost\n"},
	} {
		job := resourcemgr.Job{ID: "a"}
		job.State, job.ExitStatus = test.state, test.exitStatus
		_, said := capture(t, func() { assert.Equal(t, test.want, reportEnd(job)) })
		assert.Equal(t, test.said, said)
	}
}

func TestEveryStepOfAdviceHasWords(t *testing.T) {
	for _, step := range fault.ListJobs.Choices() {
		assert.NotEmpty(t, adviceTexts[fault.Step(step)], step)
	}
	assert.Equal(t, "the message", withAdvice("the message", &fault.Advice{Step: "unknown", Cause: "the"}))
}
