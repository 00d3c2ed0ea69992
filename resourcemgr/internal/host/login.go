//go:build unix

package host

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"slipway/definitions/fault"
	"slipway/definitions/shell"
)

const loginMark = "slipway-environment-follows"

// logIn takes over the environment of a login shell that has run setup. It does
// so at most once, and keeps that environment in memory only.
func (l *local) logIn(ctx context.Context, setup string) error {
	l.mu.Lock()
	again := l.loggedIn
	l.loggedIn = true
	l.mu.Unlock()
	if again {
		return nil
	}
	program, err := shell.Path(l.shell).Expand(l.Getenv)
	if err != nil {
		return fault.At("shell", "%v", err)
	}
	program = cmp.Or(program, l.search("bash"), "/bin/sh")
	report := "exec /bin/sh -c 'echo " + loginMark + "; exec /usr/bin/env -0'"
	// Debian's profile replaces PATH.
	argv := []string{program, "-l", "-c", "PATH=$SLIPWAY_PATH:$PATH\n" + setup + "\n\n[ $? = 0 ] || exit\n" + report}
	if strings.HasSuffix(program, "csh") {
		argv = []string{program, "-c", setup + "\n\nif ($status) exec false\n" + report}
	}
	var stdout strings.Builder
	result, err := l.Run(ctx, Command{Argv: argv, Env: []string{"SLIPWAY_PATH=" + l.Getenv("PATH")}, Timeout: time.Minute}, &stdout)
	if err != nil {
		return fault.New(fault.Unreachable, "the manager's shell failed on %s: %w", l.name, err)
	}
	_, variables, reached := strings.Cut(stdout.String(), loginMark+"\n")
	if !reached || result.ExitCode != 0 {
		return fault.At("setup", "the manager's setup failed on %s: %s", l.name, cmp.Or(strings.TrimSpace(result.Stderr), "its last line did not succeed"))
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.environ = slices.DeleteFunc(strings.Split(variables, "\x00"), func(variable string) bool {
		return variable == "" || strings.HasPrefix(variable, "SLIPWAY_PATH=")
	})
	return nil
}
