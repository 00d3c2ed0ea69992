package runner

import (
	"bytes"
	"context"
	"errors"
	"os"
	"os/exec"
	"slices"
	"time"

	"slipway/definitions"
	"slipway/definitions/fault"
	"slipway/definitions/shell"
	"slipway/launch/internal/sourcemap"
	"slipway/launch/internal/tool"
)

// CheckToolLocally runs a debugger's checkLocal as a client would run its steps: on this machine, with no login shell.
func CheckToolLocally(ctx context.Context, t *tool.Tool, scope *definitions.Scope) error {
	invocation, err := scope.Command(definitions.CheckLocal)
	if fault.Is(err, fault.Unsupported) {
		return nil
	}
	if err != nil {
		return err
	}
	timed, stop := context.WithTimeout(ctx, invocation.Timeout)
	defer stop()
	cmd := localCommand(timed, invocation)
	if invocation.Stdin != "" {
		stdin, err := os.Open(sourcemap.Expand(invocation.Stdin, os.Getenv))
		if err != nil {
			return fault.New(fault.Unsupported, "%s cannot be tried on this machine: %v", t.Name, err)
		}
		defer stdin.Close()
		cmd.Stdin = stdin
	}

	output, err := cmd.CombinedOutput()
	// With ErrWaitDelay it has succeeded, and left a child behind.
	failed := err != nil && !errors.Is(err, exec.ErrWaitDelay)
	if failed && timed.Err() != nil {
		return fault.New(fault.Unreachable, "%s on this machine gave no answer within %v", t.Name, invocation.Timeout)
	}
	_, exited := errors.AsType[*exec.ExitError](err)
	if failed && !exited {
		output = []byte(err.Error())
	}
	reading := t.Read(definitions.CheckLocal, bytes.NewReader(output), func(definitions.Record) {})
	verdict := t.Judge(definitions.CheckLocal, reading, "", cmd.ProcessState.ExitCode())
	if failed || verdict.Meaning == definitions.Impossible {
		return fault.New(fault.Unsupported, "%s cannot be used on this machine: %s", t.Name, verdict.Words)
	}
	return nil
}

func localCommand(ctx context.Context, invocation definitions.Invocation) *exec.Cmd {
	argv := sourcemap.ExpandAll(invocation.Argv, os.Getenv)
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.WaitDelay = time.Second
	cmd.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool { return shell.Hides(invocation.Unset, variable) })
	for _, variable := range invocation.Env {
		cmd.Env = append(cmd.Env, variable.Name+"="+sourcemap.Expand(variable.Value, os.Getenv))
	}
	return cmd
}
