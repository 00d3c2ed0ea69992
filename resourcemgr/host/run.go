//go:build unix

package host

import (
	"bytes"
	"context"
	"io"
	"os"
	"os/exec"
	"slices"
	"syscall"
	"time"
)

// pipeTimeout is how long a command's pipes are read after its end. A daemon that it
// leaves behind may hold them open.
const pipeTimeout = 5 * time.Second

// prepare gives each command a session of its own, out of reach of the Ctrl-C
// that is meant for Slipway, and where a time-out finds all its children.
func (l *local) prepare(ctx context.Context, command Command) (*exec.Cmd, error) {
	path := l.find(ctx, command.Argv[0])
	if path == "" {
		return nil, &NotInstalled{Program: command.Argv[0], Host: l.name}
	}
	cmd := exec.CommandContext(ctx, path)
	cmd.Args = command.Argv
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	inherited := slices.Clone(l.Environ())
	if command.BeforeSetup {
		inherited = os.Environ()
	}
	cmd.Env = append(slices.DeleteFunc(inherited, command.Hides), command.Env...)
	for _, dir := range command.Dirs {
		if info, err := os.Stat(dir); err == nil && info.IsDir() {
			cmd.Dir = dir
			cmd.Env = append(cmd.Env, "PWD="+dir)
			break
		}
	}
	return cmd, nil
}

// start starts a prepared command, with the file that is its input, if it names one.
func (l *local) start(cmd *exec.Cmd, command Command) error {
	if command.Stdin != "" {
		stdin, err := os.Open(command.Stdin)
		if err != nil {
			return NoInput(command, l.name)
		}
		defer stdin.Close()
		cmd.Stdin = stdin
	}
	return cmd.Start()
}

func (l *local) Run(ctx context.Context, command Command, stdout io.Writer) (Result, error) {
	ctx, cancel := context.WithTimeout(ctx, command.TimeLimit())
	defer cancel()
	cmd, err := l.prepare(ctx, command)
	if err != nil {
		return Result{}, err
	}
	stderr := &head{limit: 4 << 20}
	cmd.Stdout, cmd.Stderr = stdout, stderr
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = pipeTimeout
	err = l.start(cmd, command)
	if err == nil {
		err = cmd.Wait()
	}
	answered := cmd.ProcessState != nil && cmd.ProcessState.Exited()
	switch {
	case ctx.Err() != nil && !answered:
		return Result{Stderr: stderr.kept.String()}, NoAnswer(command, ctx.Err())
	case cmd.ProcessState == nil:
		return Result{}, err
	}
	return resultOf(cmd.ProcessState, stderr), nil
}

func (l *local) Stream(
	ctx context.Context, script string, _ AgentOffer, stdin io.Reader, stdout io.Writer,
) (Result, error) {
	return l.Converse(ctx, Command{Argv: []string{"/bin/sh", "-c", script}, BeforeSetup: true}, stdin, stdout)
}

func (l *local) Converse(ctx context.Context, command Command, stdin io.Reader, stdout io.Writer) (Result, error) {
	cmd, err := l.prepare(ctx, command)
	if err != nil {
		return Result{}, err
	}
	input, err := cmd.StdinPipe()
	if err != nil {
		return Result{}, err
	}
	stderr := &head{limit: 64 << 10}
	cmd.Stdout, cmd.Stderr = stdout, stderr
	cmd.Cancel = input.Close
	cmd.WaitDelay = pipeTimeout
	if err := cmd.Start(); err != nil {
		return Result{}, err
	}
	go func() {
		if stdin != nil {
			_, _ = io.Copy(input, stdin)
		}
		_ = input.Close()
	}()
	err = cmd.Wait()
	if ctx.Err() != nil {
		return Result{}, ctx.Err()
	}
	if cmd.ProcessState == nil {
		return Result{}, err
	}
	return resultOf(cmd.ProcessState, stderr), nil
}

func resultOf(state *os.ProcessState, stderr *head) Result {
	return Result{ExitCode: state.ExitCode(), Killed: !state.Exited(), Stderr: stderr.kept.String()}
}

// head keeps the start of what is written to it.
type head struct {
	kept  bytes.Buffer
	limit int
}

func (h *head) Write(data []byte) (int, error) {
	h.kept.Write(data[:min(len(data), h.limit-h.kept.Len())])
	return len(data), nil
}
