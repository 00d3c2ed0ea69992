package sshlink

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/definitions/fault"
	"slipway/resourcemgr/sshtest"
)

const (
	password   = "pass wörd-1"
	code       = "492817"
	passphrase = "open sesame"
	wrong      = "not-the-secret"

	timeout = time.Minute
	tick    = 5 * time.Millisecond
)

// ssh finds the home folder without HOME, so every test also names a configuration
// that names its own keys and known hosts.
func TestMain(m *testing.M) {
	home, err := os.MkdirTemp("", "sshlink")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(home)
	os.Setenv("HOME", home)
	os.Setenv("USERPROFILE", home)
	os.Setenv("SHELL", "/bin/sh")
	os.Unsetenv("SSH_AUTH_SOCK")
	m.Run()
}

// laptop is a chain with a user, who gives the answers in turn.
type laptop struct {
	*sshtest.Chain
	t      *testing.T
	dialer *Dialer

	mu      sync.Mutex
	answers []string
	prompts []Prompt
}

// start has real servers, but in-process ones under -short.
func start(t *testing.T, o sshtest.Options) *laptop {
	t.Helper()
	return newLaptop(t, sshtest.StartAny(t, o))
}

// startReal is for long tests: those of what only OpenSSH does, and those that wait for a clock.
func startReal(t *testing.T, o sshtest.Options) *laptop {
	t.Helper()
	return newLaptop(t, sshtest.Start(t, o))
}

func newLaptop(t *testing.T, chain *sshtest.Chain) *laptop {
	l := &laptop{Chain: chain, t: t}
	l.dialer = &Dialer{Host: "forge", ConfigFile: l.Config, Ask: l.ask}
	return l
}

func (l *laptop) ask(_ context.Context, p Prompt) (string, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.prompts = append(l.prompts, p)
	if len(l.prompts) > len(l.answers) {
		return "", fmt.Errorf("no answer to %v", p)
	}
	return l.answers[len(l.prompts)-1], nil
}

func (l *laptop) dial(answers []string) (*Link, error) {
	l.answers, l.prompts = answers, nil
	link, err := l.dialer.Dial(l.t.Context())
	l.mu.Lock()
	defer l.mu.Unlock()
	assert.Len(l.t, l.prompts, len(answers), "one question for each answer")
	return link, err
}

// logsIn expects a link that reaches the login node, after exactly these answers.
func (l *laptop) logsIn(answers ...string) *Link {
	l.t.Helper()
	link, err := l.dial(answers)
	require.NoError(l.t, err)
	l.t.Cleanup(func() { _ = link.Close() })
	l.works(link)
	return link
}

func (l *laptop) works(link *Link) {
	l.t.Helper()
	output, _ := l.output(link, Command{Line: "pwd"})
	assert.Contains(l.t, output, l.Home)
}

// output runs a command to its end.
func (l *laptop) output(link *Link, command Command) (string, Exit) {
	l.t.Helper()
	session, err := link.Start(command)
	require.NoError(l.t, err)
	defer session.Close()
	output, err := io.ReadAll(session.Stdout())
	require.NoError(l.t, err)
	exit, err := session.Wait()
	require.NoError(l.t, err)
	return string(output), exit
}

// fails expects an error of a kind that matches a pattern, after exactly these answers.
func (l *laptop) fails(kind fault.Kind, pattern string, answers ...string) {
	l.t.Helper()
	_, err := l.dial(answers)
	isFault(l.t, err, kind, pattern)
}

func isFault(t *testing.T, err error, kind fault.Kind, pattern string) {
	t.Helper()
	require.Error(t, err)
	assert.Equal(t, kind, fault.Of(err).Kind, err.Error())
	assert.Regexp(t, pattern, err.Error())
	for _, secret := range []string{password, code, passphrase, wrong} {
		assert.NotContains(t, err.Error(), secret)
	}
}

// prefer puts lines before the rest of the configuration, which they overrule.
func (l *laptop) prefer(format string, args ...any) {
	l.Prefer(fmt.Sprintf(format, args...))
}

func (l *laptop) path(name string) string { return filepath.Join(filepath.Dir(l.Config), name) }

func (l *laptop) forge() sshtest.Hop { return l.Hops[len(l.Hops)-1] }

func (l *laptop) run(program string, args ...string) {
	l.t.Helper()
	output, err := exec.Command(program, args...).CombinedOutput()
	require.NoError(l.t, err, "%s", output)
}

// keygen makes a key pair; later options overrule the defaults.
func (l *laptop) keygen(name string, options ...string) string {
	l.run("ssh-keygen", append([]string{"-q", "-t", "ed25519", "-N", "", "-a", "1", "-f", l.path(name)}, options...)...)
	return l.path(name)
}

// daemon starts a program, waits for its socket, and returns what kills it.
func (l *laptop) daemon(socket, program string, args ...string) (kill func()) {
	cmd := exec.Command(program, args...)
	require.NoError(l.t, cmd.Start())
	kill = sync.OnceFunc(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	l.t.Cleanup(kill)
	eventually(l.t, func() bool { return exists(socket) })
	return kill
}

func eventually(t *testing.T, condition func() bool) {
	t.Helper()
	require.Eventually(t, condition, timeout, tick)
}

func ended(t *testing.T, link *Link) error {
	t.Helper()
	select {
	case <-link.Done():
	case <-time.After(timeout):
		t.Fatal("the link lives on")
	}
	return link.Err()
}

// leavesNothing is for tests that do not run in parallel.
func (l *laptop) leavesNothing() {
	l.t.Helper()
	require.EventuallyWithT(l.t, func(t *assert.CollectT) {
		stacks := make([]byte, 1<<20)
		for stack := range strings.SplitSeq(string(stacks[:runtime.Stack(stacks, true)]), "\n\n") {
			assert.NotRegexp(t, `x/crypto/ssh|sshlink\.\(\*(Link|login|Dialer)\)`, stack)
		}
		assert.Empty(t, l.Processes())
	}, timeout, tick)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(text)
}

func write(t *testing.T, path, text string) {
	t.Helper()
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
}

// asWindows saves a file again as Notepad does.
func asWindows(t *testing.T, path, mark string) {
	write(t, path, mark+strings.ReplaceAll(read(t, path), "\n", "\r\n"))
}
