package remote

import (
	"context"
	"errors"
	"io"
	"strings"
	"time"

	"golang.org/x/crypto/ssh"

	"slipway/resourcemgr/host"
)

func (h *machine) Stream(ctx context.Context, script string, stdin io.Reader, stdout io.Writer) (host.Result, error) {
	surroundings, _ := h.recreate(h.login)
	return h.stream(ctx, surroundings+script, stdin, stdout)
}

func (h *machine) Converse(ctx context.Context, command host.Command, stdin io.Reader, stdout io.Writer) (host.Result, error) {
	result, err := h.stream(ctx, h.become(command), stdin, stdout)
	if err != nil {
		return result, err
	}
	return result, h.startError(command, result.Stderr)
}

// become returns a script that turns a new shell into a command.
func (h *machine) become(command host.Command) string {
	_, definition := h.define(command)
	return source("command.sh") + definition + h.invoke("exec", command)
}

func (h *machine) stream(ctx context.Context, script string, stdin io.Reader, stdout io.Writer) (host.Result, error) {
	c, err := h.link.startPrivate(ctx, script, false)
	if err != nil {
		return host.Result{}, err
	}
	defer c.close()
	go func() {
		if stdin != nil {
			_, _ = io.Copy(c.stdin, stdin)
		}
		_ = c.stdin.Close()
	}()
	out, copied := host.NewGate(stdout), make(chan error, 1)
	defer out.Shut()
	go func() {
		_, err := io.Copy(out, c.stdout)
		if err == nil {
			<-c.ended
		}
		copied <- err
	}()
	select {
	case <-ctx.Done():
		return host.Result{}, ctx.Err()
	case err := <-copied:
		if err != nil {
			return host.Result{}, err
		}
	}
	result := host.Result{Stderr: c.stderr.String()}
	if _, own, marked := strings.Cut(result.Stderr, c.mark); marked {
		result.Stderr = own
	}
	if exit, ok := errors.AsType[*ssh.ExitError](c.exit); ok {
		result.ExitCode, result.Killed = exit.ExitStatus(), exit.Signal() != ""
	} else if c.exit != nil {
		return result, h.link.broken(result.Stderr)
	}
	return result, nil
}

// terminal is a session with a pseudo-terminal, which the server hangs up when it is closed.
type terminal struct{ *channel }

func (h *machine) Terminal(ctx context.Context, command host.Command) (host.Terminal, error) {
	missing, err := h.Lacks(ctx, command.Argv[0])
	if err == nil && len(missing) > 0 {
		err = &host.NotInstalled{Program: missing[0], Host: h.Name()}
	}
	if err != nil {
		return nil, err
	}
	command.Env = append([]string{"TERM=xterm"}, command.Env...)
	c, err := h.link.startPrivate(ctx, h.become(command), true)
	if err != nil {
		return nil, err
	}
	return terminal{c}, nil
}

func (t terminal) Read(data []byte) (int, error) { return t.stdout.Read(data) }

// Write gives up on a program that reads nothing.
func (t terminal) Write(data []byte) (int, error) {
	written := make(chan error, 1)
	go func() {
		_, err := t.stdin.Write(data)
		written <- err
	}()
	select {
	case err := <-written:
		return len(data), err
	case <-time.After(10 * time.Second):
		return 0, context.DeadlineExceeded
	}
}

func (t terminal) Resize(rows, columns int) error { return t.session.WindowChange(rows, columns) }

func (t terminal) Close() error {
	t.close()
	return nil
}
