package scheduler

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path"

	"slipway/definitions"
	"slipway/definitions/fault"
	"slipway/definitions/shell"
	"slipway/resourcemgr/host"
	"slipway/resourcemgr/jobscript"
)

// ask renders and runs one of the definition's commands. Unless there is an error, the verdict is Fine or Gone.
func (s *Scheduler) ask(
	ctx context.Context, name string, variables definitions.Variables, emit func(definitions.Record),
) (definitions.Verdict, error) {
	command, err := s.render(ctx, name, variables)
	if err != nil {
		return definitions.Verdict{}, err
	}
	verdict, err := s.run(ctx, name, command, emit)
	if err != nil {
		return verdict, err
	}
	return verdict, verdict.Err(s.subject(name, command))
}

// render returns one of the definition's commands, once its files are on the host.
func (s *Scheduler) render(ctx context.Context, name string, variables definitions.Variables) (host.Command, error) {
	variables.User = s.host.User()
	variables.Root = cmp.Or(variables.Root, shell.Word(path.Join(s.settings.Directory, jobscript.Jobs)))
	variables.Files = shell.Word(path.Join(s.settings.Directory, s.filesFolder))
	scope, err := s.Definition.Scope(variables, s.settings.Attributes)
	if err != nil {
		return host.Command{}, err
	}
	invocation, err := scope.Command(name)
	if err != nil {
		return host.Command{}, err
	}
	command, err := s.expand(invocation)
	if err != nil {
		return host.Command{}, err
	}
	return command, s.Install(ctx)
}

// expand fills in the host's variables.
func (s *Scheduler) expand(invocation definitions.Invocation) (host.Command, error) {
	var failure error
	expand := func(word shell.Word) string {
		text, err := word.Expand(s.host.Getenv)
		failure = cmp.Or(failure, err)
		return text
	}
	command := host.Command{
		Stdin:   expand(invocation.Stdin),
		Unset:   invocation.Unset,
		Timeout: s.settings.CommandTimeout.Or(invocation.Timeout),
	}
	for _, word := range invocation.Argv {
		command.Argv = append(command.Argv, expand(word))
	}
	for _, variable := range invocation.Env {
		command.Env = append(command.Env, variable.Name+"="+expand(variable.Value))
	}
	if failure != nil {
		return command, fault.At("manager", "on %s, %v", s.host.Name(), failure)
	}
	return command, nil
}

// run passes the records in a command's output to emit, and judges how it ended. The error is for one that never started.
func (s *Scheduler) run(
	ctx context.Context, name string, command host.Command, emit func(definitions.Record),
) (definitions.Verdict, error) {
	stdout, pipe := io.Pipe()
	read := make(chan definitions.Reading)
	go func() { read <- s.Definition.Read(name, stdout, emit) }()
	result, err := s.host.Run(ctx, command, pipe)
	_ = pipe.Close()
	reading := <-read
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return uncertain(fmt.Sprintf("no answer within %v %s", command.Timeout, result.Stderr)), nil
	case result.Killed && err == nil:
		return uncertain("it was killed " + result.Stderr), nil
	}
	return s.Definition.Judge(name, reading, result.Stderr, result.ExitCode), err
}

func uncertain(words string) definitions.Verdict {
	return definitions.Verdict{Meaning: definitions.Uncertain, Words: words}
}

// subject names a command in an error: by its program, unless that only runs a script.
func (s *Scheduler) subject(name string, command host.Command) string {
	if program := path.Base(command.Argv[0]); program != "sh" {
		name = program
	}
	return name + " on " + s.host.Name()
}

func ignore(definitions.Record) {}
