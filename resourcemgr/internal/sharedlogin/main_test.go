//go:build unix

package sharedlogin

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/definitions/fault"
	"slipway/resourcemgr/host"
	"slipway/resourcemgr/host/hosttest"
	"slipway/resourcemgr/internal/sshlink"
)

// forge is never reached: the fake link stands for it.
var forge = Route{Host: "forge", ConfigFile: "none"}

const password = "secret"

// machine is a user's laptop, whose holders are goroutines, and whose logins lead to a fake host.
type machine struct {
	t      *testing.T
	folder string
	host   *hosttest.Fake
	dial   Dial

	wantsPassword atomic.Bool
	// dials counts the attempts to log in, profiles the runs of the profile, and holders those that run.
	dials, profiles, holders atomic.Int32

	mu    sync.Mutex
	links []*fakeLink
	// stopHolders ends those that have started so far.
	stopHolders []context.CancelFunc
	running     sync.WaitGroup
}

func newMachine(t *testing.T) *machine {
	t.Parallel()
	m := &machine{t: t, folder: filepath.Join(t.TempDir(), "logins"), host: hosttest.New(t)}
	m.dial = m.dialFake
	t.Cleanup(m.endHolders)
	return m
}

func (m *machine) endHolders() {
	m.mu.Lock()
	for _, stop := range m.stopHolders {
		stop()
	}
	m.mu.Unlock()
	m.running.Wait()
}

// process returns what a process has that starts now.
func (m *machine) process() *Logins {
	return &Logins{Folder: m.folder, Start: m.start, Dial: m.dial, Began: time.Now()}
}

func (m *machine) start(input, output *os.File) error {
	var files []*os.File
	for _, file := range []*os.File{input, output} {
		descriptor, err := duplicate(file)
		if err != nil {
			return err
		}
		files = append(files, os.NewFile(uintptr(descriptor), file.Name()))
	}
	ctx, stop := context.WithCancel(context.Background())
	m.mu.Lock()
	defer m.mu.Unlock()
	m.stopHolders = append(m.stopHolders, stop)
	m.holders.Add(1)
	m.running.Go(func() {
		defer m.holders.Add(-1)
		_ = Hold(ctx, files[0], files[1], m.dial, func([]string, string) func() { return func() {} })
		_, _ = files[0].Close(), files[1].Close()
	})
	return nil
}

// duplicate returns a descriptor that no ssh of another test inherits.
func duplicate(file *os.File) (int, error) {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	descriptor, err := syscall.Dup(int(file.Fd()))
	if err == nil {
		syscall.CloseOnExec(descriptor)
	}
	return descriptor, err
}

func (m *machine) dialFake(ctx context.Context, dialer *sshlink.Dialer) (Link, error) {
	m.dials.Add(1)
	if m.wantsPassword.Load() {
		answer, err := dialer.Ask(ctx, sshlink.Prompt{Kind: "password"})
		if err != nil {
			return nil, fault.New(fault.Auth, "no answer was given")
		}
		if answer != password {
			return nil, fault.New(fault.Auth, "forge refused the password")
		}
	}
	l := &fakeLink{machine: m}
	l.ctx, l.end = context.WithCancelCause(context.Background())
	m.mu.Lock()
	defer m.mu.Unlock()
	m.links = append(m.links, l)
	return l, nil
}

// cut ends all links, and returns how many lived.
func (m *machine) cut() int {
	count := m.openLinks()
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, l := range m.links {
		l.Close()
	}
	return count
}

func (m *machine) openLinks() (count int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, l := range m.links {
		if l.Err() == nil {
			count++
		}
	}
	return count
}

type fakeLink struct {
	machine *machine
	ctx     context.Context
	end     context.CancelCauseFunc
}

func (l *fakeLink) Done() <-chan struct{} { return l.ctx.Done() }
func (l *fakeLink) Err() error            { return context.Cause(l.ctx) }
func (l *fakeLink) Close()                { l.end(hosttest.ErrUnreachable) }

func (l *fakeLink) Host(_ context.Context, _, setup string) (host.Host, error) {
	l.machine.profiles.Add(1)
	if setup == "false" {
		return nil, fault.At("setup", "it has failed")
	}
	return l.machine.host, nil
}

func answers(text string) Want {
	return Want{Manager: "forge", Ask: func(context.Context, sshlink.Prompt) (string, error) { return text, nil }}
}

// mute cannot prompt, as slipway dap cannot.
var mute = Want{
	Manager: "forge",
	Ask:     func(context.Context, sshlink.Prompt) (string, error) { return "", errors.New("cannot prompt") },
}

func inPassing(want Want) Want {
	want.Mode = UnlessRefused
	return want
}

func keptFor(keep time.Duration, want Want) Want {
	want.Keep = &keep
	return want
}

// user returns one in a new process.
func (m *machine) user() *User {
	u := m.process().NewUser(forge)
	m.t.Cleanup(u.Close)
	return u
}

// open returns a new process's use of the login.
func (m *machine) open(want Want) (*User, Login) {
	m.t.Helper()
	u := m.user()
	login, err := u.Open(m.t.Context(), want)
	require.NoError(m.t, err)
	return u, login
}

func (m *machine) openHost() (*User, host.Host) {
	m.t.Helper()
	u, login := m.open(answers(password))
	machine, err := login.Host(m.t.Context(), "", "")
	require.NoError(m.t, err)
	return u, machine
}

// kill hangs up on the holder without a word, as the kernel does for a process that is killed.
func kill(u *User) {
	u.mu.Lock()
	defer u.mu.Unlock()
	_ = u.holder.conn.Close()
}

func until(t *testing.T, what string, holds func() bool) {
	t.Helper()
	require.Eventually(t, holds, time.Minute, 2*time.Millisecond, what)
}

func assertKind(t *testing.T, err error, kind fault.Kind, text string) {
	t.Helper()
	if assert.ErrorContains(t, err, text) {
		assert.Equal(t, kind, fault.Of(err).Kind, err.Error())
	}
}
