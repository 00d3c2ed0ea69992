package launch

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
)

// tryDebugger returns warnings and no error: the client may run the steps later, or with more in its PATH.
func (u *setup) tryDebugger(ctx context.Context, scope *definitions.Scope, variables definitions.Variables) (warnings []string) {
	local := make(chan error)
	go func() { local <- u.tool.tryHere(ctx, scope) }()
	var err error
	if u.host != nil {
		d := *u.Description
		if d.Sync != nil {
			// The folder may be yet to come.
			d.Cwd = ""
		}
		_, err = d.ask(ctx, u.host, u.tool, variables, definitions.Check)
	}
	for _, err := range []error{<-local, err} {
		if err != nil && !errors.Is(err, context.Canceled) {
			warnings = append(warnings, "debug: "+err.Error())
		}
	}
	return warnings
}

// tryHere runs a debugger's checkLocal as a client would run its steps: on this machine, with no login shell.
func (t *tool) tryHere(ctx context.Context, scope *definitions.Scope) error {
	command, err := scope.Command(definitions.CheckLocal)
	if fault.Is(err, fault.Unsupported) {
		return nil
	} else if err != nil {
		return err
	}
	timed, stop := context.WithTimeout(ctx, command.Timeout)
	defer stop()
	here := &resolver{getenv: os.Getenv}
	argv := here.texts(command.Argv)
	cmd := exec.CommandContext(timed, argv[0], argv[1:]...)
	cmd.Env, cmd.WaitDelay = slices.DeleteFunc(os.Environ(), func(variable string) bool { return shell.Hides(command.Unset, variable) }), time.Second
	for _, variable := range command.Env {
		cmd.Env = append(cmd.Env, variable.Name+"="+here.text(variable.Value))
	}
	if command.Stdin != "" {
		stdin, err := os.Open(here.text(command.Stdin))
		if err != nil {
			return fault.New(fault.Unsupported, "%s cannot be tried on this machine: %v", t.Name, err)
		}
		defer stdin.Close()
		cmd.Stdin = stdin
	}
	output, err := cmd.CombinedOutput()
	if errors.Is(err, exec.ErrWaitDelay) {
		// It has succeeded, and left a child behind.
		err = nil
	}
	if _, ran := errors.AsType[*exec.ExitError](err); err != nil && !ran {
		output = []byte(err.Error())
	}
	reading := t.Read(definitions.CheckLocal, bytes.NewReader(output), func(definitions.Record) {})
	switch verdict := t.Judge(definitions.CheckLocal, reading, "", cmd.ProcessState.ExitCode()); {
	case err != nil && timed.Err() != nil:
		return fault.New(fault.Unreachable, "%s on this machine gave no answer within %v", t.Name, command.Timeout)
	case err != nil || verdict.Meaning == definitions.Impossible:
		return fault.New(fault.Unsupported, "%s cannot be used on this machine: %s", t.Name, verdict.Words)
	}
	return nil
}
