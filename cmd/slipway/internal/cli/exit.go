package cli

import (
	"errors"
	"fmt"
	"os"
	"syscall"

	"github.com/spf13/cobra"

	"slipway/resourcemgr"
	"slipway/resourcemgr/lifecycle"
)

// The exit codes of Slipway's own. run and wait otherwise exit with the job's.
const (
	exitFailure = 1
	exitUsage   = 2
	exitNoCode  = 125
	exitSignal  = 128
)

// exitCode is an error that has nothing more to say.
type exitCode int

func (e exitCode) Error() string { return fmt.Sprint("exit code ", int(e)) }

// report tells the user of a command's error, and returns the exit code.
func (a *app) report(command *cobra.Command, err error) int {
	code, known := errors.AsType[exitCode](err)
	switch {
	case err == nil || known:
		return int(code)
	case a.stoppedBy() != nil:
		return exitCodeOf(a.stoppedBy())
	case errors.Is(err, syscall.EPIPE):
		return exitCodeOf(syscall.SIGPIPE)
	case !a.started:
		printUsageError(err, command.CommandPath())
		return exitUsage
	}
	if reply, ok := errors.AsType[replyError](err); ok && a.json {
		_ = printJSON(map[string]any{"error": reply.wire})
	}
	notice("%s", err)
	return exitFailure
}

// exitCodeOf returns the exit code by which a shell shows that a signal has ended a command.
func exitCodeOf(signal os.Signal) int { return exitSignal + int(signal.(syscall.Signal)) }

// reportEnd says how a job ended, unless it completed, and returns its exit code.
func reportEnd(job resourcemgr.Job) error {
	if job.State == lifecycle.Completed {
		return nil
	}
	notice("%s", summary(job))
	if job.Explanation != "" {
		notice("%s", job.Explanation)
	}
	if job.ExitStatus != nil {
		return exitCode(*job.ExitStatus)
	}
	return exitCode(exitNoCode)
}
