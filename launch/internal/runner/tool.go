package runner

import (
	"context"
	_ "embed" // for the script
	"errors"
	"fmt"
	"io"
	"strings"

	"slipway/definitions"
	"slipway/definitions/fault"
	"slipway/definitions/shell"
	"slipway/launch/description"
	"slipway/launch/internal/tool"
	"slipway/resourcemgr"
)

//go:embed unset.sh
var unsetScript string

// RunTool runs one of the commands in a tool's definition on a host, with a launch's setup, and returns the
// records in its output. If the tool has no such command, or none for these settings, it does nothing.
//
// A tool that runs within the launch's wrapper may exist only there. The host is tried first all the same, since a
// wrapper may work only in a job.
func RunTool(
	ctx context.Context, host *resourcemgr.JobHost, d *description.Description,
	t *tool.Tool, variables definitions.Variables, name string,
) ([]definitions.Record, error) {
	records, err := runToolIn(ctx, nil, host, d, t, variables, name)
	if !fault.Is(err, fault.Unsupported) || len(d.Wrapper) == 0 || !t.RunsInWrapper() {
		return records, err
	}
	records, errWithin := runToolIn(ctx, d.WrapperWords(), host, d, t, variables, name)
	if fault.Is(errWithin, fault.Unsupported) {
		return nil, fmt.Errorf("%w\nwithin the wrapper too, %w", err, errWithin)
	}
	return records, errWithin
}

// runToolIn is RunTool within a wrapper, which may be nil.
func runToolIn(
	ctx context.Context, wrapper []shell.Word, host *resourcemgr.JobHost, d *description.Description,
	t *tool.Tool, variables definitions.Variables, name string,
) ([]definitions.Record, error) {
	if !t.Commands.Has(name) {
		return nil, nil
	}
	folder := UniqueFolder(name)
	variables.Files = host.Place.Directory + shell.Word("/"+folder+"/files")
	scope, err := t.Bind(variables)
	if err != nil {
		return nil, err
	}
	invocation, err := scope.Command(name)
	if fault.Is(err, fault.Unsupported) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	files, err := scope.Files()
	if err != nil {
		return nil, err
	}
	command := NewCommand(d, &host.Site, folder, invocation.Argv...)
	command.Env = append(command.Env, invocation.Env...)
	command.Files = InFolder("files", files)
	command.Stdin = invocation.Stdin
	command.UserWrapper = wrapper
	command.Wrapper = unsetWrapper(invocation, Sh(&host.Site))

	timed, stop := context.WithTimeout(ctx, invocation.Timeout)
	defer stop()
	var records []definitions.Record
	var reading definitions.Reading
	exit, err := command.Run(timed, host, ".", func(_ string, output io.Reader) {
		reading = t.Read(name, output, func(record definitions.Record) { records = append(records, record) })
	})
	if ctx.Err() == nil && errors.Is(timed.Err(), context.DeadlineExceeded) {
		return nil, fault.New(fault.Unreachable,
			"%s on %s gave no answer within %v", invocation.Argv[0].Text(), host.Where(), invocation.Timeout)
	}
	if err != nil {
		return nil, err
	}
	verdict := t.Judge(name, reading, exit.Stderr, exit.Code)
	if exit.Code != 0 || (t.Debugs() && verdict.Meaning == definitions.Impossible) {
		return nil, fault.New(fault.Unsupported,
			"%s cannot be used on %s: %s", t.Name, host.Where(), WithoutOwnName(verdict.Words))
	}
	return records, nil
}

// unsetWrapper returns what goes before a tool's command to hide the variables in its unset, which are
// known only on the host, once setup has run. The command keeps the variables of its own env.
func unsetWrapper(invocation definitions.Invocation, sh string) []shell.Word {
	if len(invocation.Unset) == 0 {
		return nil
	}
	var own []string
	for _, variable := range invocation.Env {
		own = append(own, variable.Name)
	}
	return shell.Words(
		sh, "-c", shell.WithoutComments(unsetScript), "sh",
		strings.Join(invocation.Unset, " "), strings.Join(own, " "),
	)
}
