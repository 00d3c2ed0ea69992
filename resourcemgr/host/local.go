//go:build unix

package host

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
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
	hideDescriptors()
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
	if err != nil {
		return err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.environ = surroundings.Env
	return nil
}

func (l *local) Name() string { return l.name }
func (l *local) Node() string { return l.name }

func (l *local) User() string { return cmp.Or(accountName(), l.Getenv("USER"), l.Getenv("LOGNAME")) }

// accountName returns the name of this process's account, or nothing. Without cgo, Go knows only /etc/passwd, and
// would take the name of an account in LDAP from $USER, which may be another's.
var accountName = sync.OnceValue(func() string {
	if file, err := os.ReadFile("/etc/passwd"); err == nil {
		for line := range strings.Lines(string(file)) {
			if fields := strings.Split(line, ":"); len(fields) > 2 && fields[2] == strconv.Itoa(os.Getuid()) {
				return fields[0]
			}
		}
	}
	name, err := exec.Command("/usr/bin/env", "PATH=/usr/bin:/bin:"+os.Getenv("PATH"), "id", "-run").Output()
	if err != nil {
		return ""
	}
	return strings.TrimSpace(string(name))
})

func (l *local) Environ() Environment {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.environ
}

func (l *local) Getenv(name string) string { return l.Environ().Get(name) }

func (l *local) Sh() string {
	if l.Environ().NeedsBash() {
		return l.search(Bash)
	}
	return ""
}

// search returns the path of a program, or nothing if it is not installed.
func (l *local) search(program string) string {
	if strings.Contains(program, "/") {
		path, _ := exec.LookPath(program)
		return path
	}
	for _, folder := range filepath.SplitList(l.Getenv("PATH")) {
		path, err := exec.LookPath(filepath.Join(folder, program))
		if err == nil && filepath.IsAbs(path) {
			return path
		}
	}
	return ""
}

// find is search, with a second try in a login shell's PATH. An editor that the desktop
// started has not been through a profile.
func (l *local) find(ctx context.Context, program string) string {
	path := l.search(program)
	if path == "" && l.logIn(ctx, "") == nil {
		path = l.search(program)
	}
	return path
}

func (l *local) Lacks(_ context.Context, programs ...string) ([]string, error) {
	installed := func(program string) bool { return l.search(program) != "" }
	return slices.DeleteFunc(slices.Clone(programs), installed), nil
}
