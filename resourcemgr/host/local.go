//go:build unix

package host

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"
)

// local is this machine.
type local struct {
	Disk
	name, shell string

	mu       sync.Mutex
	environ  Environment
	loggedIn bool
}

// Local returns this machine. With a shell or setup, commands get the environment
// that the login shell has after setup; otherwise they get Slipway's own.
func Local(ctx context.Context, shell, setup string) (Host, error) {
	keepDescriptors()
	name, _ := os.Hostname()
	l := &local{name: cmp.Or(name, "this machine"), shell: shell, environ: os.Environ()}
	if shell != "" || setup != "" {
		return l, l.logIn(ctx, setup)
	}
	return l, nil
}

// logIn takes over the environment of a login shell that has run setup, at most once.
func (l *local) logIn(ctx context.Context, setup string) error {
	l.mu.Lock()
	again := l.loggedIn
	l.loggedIn = true
	l.mu.Unlock()
	if again {
		return nil
	}
	surroundings, err := SetUp(ctx, l, l.shell, setup)
	if err == nil {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.environ = surroundings.Env
	}
	return err
}

func (l *local) Name() string { return l.name }
func (l *local) Node() string { return l.name }

func (l *local) User() string {
	if current, err := user.Current(); err == nil {
		return current.Username
	}
	return cmp.Or(l.Getenv("USER"), l.Getenv("LOGNAME"))
}

func (l *local) environment() Environment {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.environ
}

func (l *local) Getenv(name string) string { return l.environment().Get(name) }

func (l *local) Sh() string {
	if l.environment().NeedsBash() {
		return l.search(Bash)
	}
	return ""
}

func (l *local) search(program string) string {
	if strings.Contains(program, "/") {
		path, _ := exec.LookPath(program)
		return path
	}
	for _, folder := range filepath.SplitList(l.Getenv("PATH")) {
		if path, err := exec.LookPath(filepath.Join(folder, program)); err == nil && filepath.IsAbs(path) {
			return path
		}
	}
	return ""
}

// find looks again after a login, since an editor that the desktop started has not been through a profile.
func (l *local) find(ctx context.Context, program string) string {
	path := l.search(program)
	if path == "" && l.logIn(ctx, "") == nil {
		path = l.search(program)
	}
	return path
}

func (l *local) Lacks(_ context.Context, programs ...string) ([]string, error) {
	return slices.DeleteFunc(slices.Clone(programs), func(program string) bool { return l.search(program) != "" }), nil
}

// prepare gives each command a session of its own, out of reach of the Ctrl-C
// that is meant for Slipway, and where a time-out finds all its children.
func (l *local) prepare(ctx context.Context, command Command) (*exec.Cmd, error) {
	path := l.find(ctx, command.Argv[0])
	if path == "" {
		return nil, &NotInstalled{Program: command.Argv[0], Host: l.name}
	}
	cmd := exec.CommandContext(ctx, path)
	cmd.Args, cmd.SysProcAttr = command.Argv, &syscall.SysProcAttr{Setsid: true}
	if cmd.Env = slices.Clone(l.environment()); command.BeforeSetup {
		cmd.Env = os.Environ()
	}
	cmd.Env = append(slices.DeleteFunc(cmd.Env, command.Hides), command.Env...)
	for _, dir := range command.Dirs {
		if info, err := os.Stat(dir); err == nil && info.IsDir() {
			cmd.Dir, cmd.Env = dir, append(cmd.Env, "PWD="+dir)
			break
		}
	}
	return cmd, nil
}

func (l *local) Run(ctx context.Context, command Command, stdout io.Writer) (Result, error) {
	ctx, cancel := context.WithTimeout(ctx, command.Timeout)
	defer cancel()
	cmd, err := l.prepare(ctx, command)
	if err != nil {
		return Result{}, err
	}
	if command.Stdin != "" {
		stdin, err := os.Open(command.Stdin)
		if err != nil {
			return Result{}, err
		}
		defer stdin.Close()
		cmd.Stdin = stdin
	}
	stderr := &head{room: 4 << 20}
	cmd.Stdout, cmd.Stderr = stdout, stderr
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	// A daemon that the command leaves behind may hold the pipes open.
	cmd.WaitDelay = 5 * time.Second
	err = cmd.Run()
	result := Result{Stderr: stderr.kept.String()}
	switch {
	case cmd.ProcessState == nil:
		return result, err
	case ctx.Err() != nil && !cmd.ProcessState.Exited():
		return result, fmt.Errorf("%s gave no answer within %v: %w", command.Argv[0], command.Timeout, ctx.Err())
	}
	result.ExitCode, result.Killed = cmd.ProcessState.ExitCode(), !cmd.ProcessState.Exited()
	return result, nil
}

func (l *local) Stream(ctx context.Context, script string, stdin io.Reader, stdout io.Writer) (Result, error) {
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
	stderr := &head{room: 64 << 10}
	cmd.Stdout, cmd.Stderr, cmd.Cancel, cmd.WaitDelay = stdout, stderr, input.Close, 5*time.Second
	if err := cmd.Start(); err != nil {
		return Result{}, err
	}
	go func() {
		if stdin != nil {
			_, _ = io.Copy(input, stdin)
		}
		_ = input.Close()
	}()
	if err = cmd.Wait(); cmd.ProcessState == nil || ctx.Err() != nil {
		return Result{}, cmp.Or(ctx.Err(), err)
	}
	return Result{ExitCode: cmd.ProcessState.ExitCode(), Killed: !cmd.ProcessState.Exited(), Stderr: stderr.kept.String()}, nil
}

// head keeps the start of what is written to it.
type head struct {
	kept bytes.Buffer
	room int
}

func (h *head) Write(data []byte) (int, error) {
	h.kept.Write(data[:min(len(data), h.room-h.kept.Len())])
	return len(data), nil
}

func (l *local) Watch(ctx context.Context, folder string, _ func() bool, take func(names []string)) error {
	// Notes come from other machines by NFS, which inotify does not see.
	const quickest, slowest = 4 * time.Millisecond, 100 * time.Millisecond
	for pause := quickest; ; pause = min(pause*3/2, slowest) {
		childEnded := children.next()
		names, err := l.List(ctx, folder)
		if err != nil {
			return err
		}
		// Whichever process removes a note is the one to act on it.
		names = slices.DeleteFunc(names, func(name string) bool { return syscall.Unlink(filepath.Join(folder, name)) != nil })
		if len(names) > 0 {
			take(names)
			pause = quickest
		}
		select {
		case <-ctx.Done():
			return nil
		case <-childEnded:
		case <-time.After(pause):
		}
	}
}
