package remote

import (
	"context"
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"al.essio.dev/pkg/shellescape"

	"slipway/definitions/fault"
	"slipway/definitions/shell"
	"slipway/resourcemgr/host"
)

// All that slipway_need and slipway_input say when they refuse to start a command.
const (
	notInstalled = "slipway-not-installed"
	noInput      = "slipway-no-input"
)

// killed reports whether a status stands for a signal up to TERM, or for XCPU. A shell
// cannot tell those from exit codes, but schedulers use higher ones: PBS's start at 153.
func killed(status int) bool { return (status > 128 && status <= 128+15) || status == 128+24 }

// runExclusive runs a request in a shell that it does not share. One that takes too long is ended with its shell.
func (l *Link) runExclusive(ctx context.Context, timeout time.Duration, build func(*worker) request) (reply, error) {
	w, err := l.acquire(ctx, forCommand)
	if err != nil {
		return reply{}, err
	}
	defer l.release(w)
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	result, err := w.call(ctx, build(w))
	if err != nil {
		l.discard(w)
	}
	return result, err
}

// surroundings returns those that a command is to get, and the name of the shell function that recreates them.
func (h *sshHost) surroundings(command host.Command) (host.Surroundings, string) {
	if command.BeforeSetup {
		return h.login, "slipway_login"
	}
	return h.ready, "slipway_ready"
}

// define returns the code that gives a shell a command's surroundings, as a function. That
// function leaves in slipway_odd an env command that adds the variables that sh cannot hold.
func (h *sshHost) define(command host.Command) (name, code string) {
	surroundings, name := h.surroundings(command)
	code, odd := h.recreate(surroundings)
	if len(odd) > 0 {
		odd = append([]string{"/usr/bin/env"}, odd...)
	}
	code += "slipway_odd=" + shellescape.Quote(shellescape.QuoteCommand(odd)) + "\n"
	return name, name + "() {\n" + code + "}\n"
}

// invoke returns code that passes a command to verb, once its surroundings' function is defined.
func (h *sshHost) invoke(verb string, command host.Command) string {
	surroundings, function := h.surroundings(command)
	var code strings.Builder
	code.WriteString(function + "\n")
	for _, variable := range surroundings.Env {
		name, _, _ := strings.Cut(variable, "=")
		if command.Hides(variable) && shell.IsVariableName(name) {
			code.WriteString(line("unset", name))
		}
	}
	for _, variable := range command.Env {
		code.WriteString(line("export", variable))
	}
	dirs := slices.DeleteFunc(slices.Clone(command.Dirs), func(dir string) bool { return !strings.HasPrefix(dir, "/") })
	code.WriteString(line("slipway_enter", dirs...) + line("slipway_need", command.Argv[0]))
	if command.Stdin != "" {
		code.WriteString(line("slipway_input", command.Stdin))
	}
	return code.String() + line("set --", command.Argv...) + `eval "` + verb + ` $slipway_odd \"\$@\""`
}

// runPrepared runs code that starts with the function of a command's surroundings. The
// variables are sent once for each shell, and never show among a program's arguments.
func (h *sshHost) runPrepared(ctx context.Context, command host.Command, body string, stdout io.Writer) (reply, error) {
	name, definition := h.define(command)
	result, err := h.link.runExclusive(ctx, command.TimeLimit(), func(w *worker) request {
		r := request{body: body, stdout: stdout}
		if w.defined[name] != definition {
			r.prelude = definition
			w.defined[name] = definition
		}
		return r
	})
	if err != nil {
		return reply{}, err
	}
	return result, h.startError(command, result.stderr)
}

// startError returns the error that a command's stderr stands for, if command.sh did not start it.
func (h *sshHost) startError(command host.Command, stderr string) error {
	switch stderr {
	case notInstalled:
		return &host.NotInstalled{Program: command.Argv[0], Host: h.Name()}
	case noInput:
		return host.NoInput(command, h.Name())
	}
	return nil
}

func (h *sshHost) cannotStart(command host.Command, complaint string) error {
	return fault.New(fault.Unreachable, "%s cannot be started on %s: %s",
		command.Argv[0], h.Name(), strings.TrimSpace(complaint))
}

func (h *sshHost) Run(ctx context.Context, command host.Command, stdout io.Writer) (host.Result, error) {
	result, err := h.runPrepared(ctx, command, h.invoke("exec", command), stdout)
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return host.Result{}, host.NoAnswer(command, err)
	case err != nil:
		return host.Result{}, err
	}
	return host.Result{ExitCode: result.status, Killed: killed(result.status), Stderr: result.stderr}, nil
}

func (h *sshHost) Detach(ctx context.Context, command host.Command) (int, error) {
	var stdout strings.Builder
	result, err := h.runPrepared(ctx, command, h.invoke("slipway_detach", command), &stdout)
	if err != nil {
		return 0, err
	}
	pid, err := strconv.Atoi(strings.TrimSpace(stdout.String()))
	if err != nil {
		return 0, h.cannotStart(command, result.stderr)
	}
	return pid, nil
}

func (h *sshHost) Lacks(ctx context.Context, programs ...string) ([]string, error) {
	if len(programs) == 0 {
		return nil, nil
	}
	var stdout strings.Builder
	_, body := h.surroundings(host.Command{})
	body += "\n" + line("slipway_lacks", programs...)
	_, err := h.runPrepared(ctx, host.Command{}, body, &stdout)
	return splitNames([]byte(stdout.String())), err
}
