package slipwaytest

import (
	"bytes"
	"cmp"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Home is one user's configuration, state and working folder.
type Home struct {
	T testing.TB
	// Dir is where Slipway starts. Config and State are its own folders.
	Dir, Config, State string
	// Env is added to the environment, and Prefix goes before the binary, such as nsenter.
	Env, Prefix []string
	// Program is run instead of the binary that the tests built.
	Program string
}

// NewHome returns an empty home. At the end of the test its live jobs are cancelled, and its logins ended.
func NewHome(t testing.TB) *Home {
	t.Helper()
	if runtime.GOOS == "windows" {
		t.Skip("jobs need a POSIX shell")
	}
	Binary(t)
	// Unlike t.TempDir, this has a plain name and outlasts the jobs that are still ending.
	root, err := os.MkdirTemp(scratch, "home")
	require.NoError(t, err)
	root, err = filepath.EvalSymlinks(root)
	require.NoError(t, err)
	h := &Home{
		T:      t,
		Dir:    filepath.Join(root, "work"),
		Config: filepath.Join(root, "config/slipway"),
		State:  filepath.Join(root, "state/slipway"),
	}
	require.NoError(t, os.Mkdir(h.Dir, 0o700))
	t.Cleanup(h.endLogins)
	t.Cleanup(h.cancelAll)
	return h
}

func (h *Home) cancelAll() {
	live, _ := os.ReadDir(filepath.Join(h.State, "live"))
	ids := []string{"cancel"}
	for _, entry := range live {
		_, id, _ := strings.Cut(entry.Name(), ".")
		ids = append(ids, strings.ReplaceAll(id, "+", ""))
	}
	if len(live) > 0 {
		cmd := h.Command(ids...)
		if cmd.Start() == nil {
			defer time.AfterFunc(20*time.Second, func() { _ = cmd.Process.Kill() }).Stop()
			_ = cmd.Wait()
		}
	}
}

// Path returns a path in the working folder.
func (h *Home) Path(name string) string { return filepath.Join(h.Dir, name) }

// Write makes an executable file, in the working folder unless path is absolute, and returns its path.
// It replaces an older file in one step, since Slipway or a job may be reading that.
func (h *Home) Write(path, text string) string {
	h.T.Helper()
	if !filepath.IsAbs(path) {
		path = h.Path(path)
	}
	require.NoError(h.T, os.MkdirAll(filepath.Dir(path), 0o700))
	draft, err := os.CreateTemp(scratch, "draft")
	require.NoError(h.T, err)
	_, err = draft.WriteString(text)
	require.NoError(h.T, errors.Join(err, draft.Chmod(0o700), draft.Close()))
	require.NoError(h.T, os.Rename(draft.Name(), path))
	return path
}

// Read returns a file of the working folder, which is empty if it is absent.
func (h *Home) Read(name string) string {
	data, _ := os.ReadFile(h.Path(name))
	return string(data)
}

// Define installs a definition.
func (h *Home) Define(name, text string) string {
	return h.Write(filepath.Join(h.Config, "definitions", name+".toml"), text)
}

// Command prepares a run of the binary.
func (h *Home) Command(args ...string) *exec.Cmd {
	argv := slices.Concat(h.Prefix, []string{cmp.Or(h.Program, filepath.Join(scratch, "slipway"))}, args)
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir = h.Dir
	cmd.Env = slices.Concat(os.Environ(), []string{
		// The developer's own login profile may be slow, or take locks that a killed job would leave behind.
		"HOME=" + filepath.Dir(h.Dir),
		"XDG_CONFIG_HOME=" + filepath.Dir(h.Config), "XDG_STATE_HOME=" + filepath.Dir(h.State), "SLIPWAY_DEFINITIONS=",
		"PWD=" + h.Dir, "GORACE=atexit_sleep_ms=0",
	}, h.Env)
	return cmd
}

// Outcome is how a run of the binary ended.
type Outcome struct {
	Stdout, Stderr string
	Code           int
}

// Run runs the binary to its end.
func (h *Home) Run(args ...string) Outcome { return h.Pipe("", args...) }

// Pipe is Run with standard input.
func (h *Home) Pipe(stdin string, args ...string) Outcome {
	h.T.Helper()
	var stdout, stderr bytes.Buffer
	cmd := h.Command(args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &stdout, &stderr
	require.NoError(h.T, cmd.Start())
	defer time.AfterFunc(Timeout, func() { _ = cmd.Process.Kill() }).Stop()
	if err := cmd.Wait(); err != nil {
		_, exited := errors.AsType[*exec.ExitError](err)
		require.True(h.T, exited, err)
	}
	require.NotContains(h.T, stderr.String(), "DATA RACE")
	return Outcome{Stdout: stdout.String(), Stderr: stderr.String(), Code: cmd.ProcessState.ExitCode()}
}

// Until waits for something that sends no event, such as the end of a process.
func Until(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline, pause := time.Now().Add(Timeout), time.Millisecond; !holds(); pause = min(2*pause, 200*time.Millisecond) {
		require.True(t, time.Now().Before(deadline), "still waiting for %s", what)
		time.Sleep(pause)
	}
}

// ParallelHome is NewHome for a test that runs beside others.
func ParallelHome(t *testing.T) *Home {
	t.Helper()
	t.Parallel()
	return NewHome(t)
}

// Started reports whether the process with a folder in /proc was started for this home, directly or not.
func (h *Home) Started(process string) bool {
	return strings.Contains(ReadFile(process+"/environ"), "XDG_STATE_HOME="+filepath.Dir(h.State)+"\x00")
}
