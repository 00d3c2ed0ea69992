//go:build linux

package remote

import (
	"bufio"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/definitions/fault"
	"slipway/resourcemgr/host"
	"slipway/resourcemgr/host/hosttest"
	"slipway/resourcemgr/internal/sshlink"
	"slipway/resourcemgr/sshtest"
)

func open(t *testing.T, chain *sshtest.Chain) *Link {
	t.Helper()
	l, err := Open(t.Context(), &sshlink.Dialer{Host: "forge", ConfigFile: chain.Config})
	require.NoError(t, err)
	t.Cleanup(l.Close)
	return l
}

func openHost(t *testing.T, chain *sshtest.Chain) host.Host {
	t.Helper()
	h, err := open(t, chain).Host(t.Context(), "", "")
	require.NoError(t, err)
	return h
}

func writeHomeFile(t *testing.T, chain *sshtest.Chain, name, text string) {
	t.Helper()
	require.NoError(t, os.WriteFile(filepath.Join(chain.Home, name), []byte(text), 0o644))
}

func sh(script string) host.Command { return host.Command{Argv: []string{"/bin/sh", "-c", script}} }

func output(t *testing.T, h host.Host, command host.Command) string {
	t.Helper()
	var stdout strings.Builder
	_, err := h.Run(t.Context(), command, &stdout)
	assert.NoError(t, err)
	return stdout.String()
}

func TestTheSSHHostConforms(t *testing.T) {
	t.Parallel()
	chain := sshtest.StartAny(t, sshtest.Options{})
	hosttest.Conform(t, openHost(t, chain), chain.Home)
}

func TestTheSSHHostConformsWhereShIsBash(t *testing.T) {
	t.Parallel()
	chain := sshtest.Start(t, sshtest.Options{Shell: "tcsh", Sh: "bash"})
	hosttest.Conform(t, openHost(t, chain), chain.Home)
}

func TestCommandsGetTheProfileAndThenTheSetup(t *testing.T) {
	t.Parallel()
	l := open(t, sshtest.StartAny(t, sshtest.Options{Env: map[string]string{"SITE": "from the profile"}}))
	h, err := l.Host(t.Context(), "/bin/sh", `export SITE="$SITE, and the setup"; umask 027`)
	require.NoError(t, err)
	command := sh(`echo "$SITE"; umask`)
	assert.Equal(t, "from the profile, and the setup\n0027\n", output(t, h, command))
	command.BeforeSetup = true
	assert.Contains(t, output(t, h, command), "from the profile\n")

	_, err = l.Host(t.Context(), "/bin/sh", "echo no such module >&2; false")
	assert.ErrorContains(t, err, "no such module")
	_, err = l.Host(t.Context(), "/no/such/shell", "")
	assert.ErrorContains(t, err, "/no/such/shell is not installed")
	assert.NoError(t, l.Err(), "a bad setup does not cost the login")
}

func TestAProfileMayReadItsInputOrExit(t *testing.T) {
	t.Parallel()
	chain := sshtest.StartAny(t, sshtest.Options{})
	writeHomeFile(t, chain, ".profile", "cat >/dev/null; export SITE=reached\n")
	assert.Equal(t, "reached", openHost(t, chain).Getenv("SITE"))

	writeHomeFile(t, chain, ".profile", "exit\n")
	assert.Equal(t, chain.Home, openHost(t, chain).Getenv("HOME"))
}

func TestTheSSHHostConformsWhereBashrcStartsAnotherShell(t *testing.T) {
	t.Parallel()
	// zsh reads no further than its command, and the other two read ahead.
	for _, shell := range []string{"zsh", "tcsh", "dash"} {
		t.Run(shell, func(t *testing.T) {
			t.Parallel()
			chain := sshtest.Start(t, sshtest.Options{})
			sshtest.Need(t, shell)
			writeHomeFile(t, chain, ".zshrc", "")
			writeHomeFile(t, chain, ".bashrc", "exec "+shell+"\n")
			writeHomeFile(t, chain, ".profile", "export SITE=reached\n. ~/.bashrc\n")
			h, err := open(t, chain).Host(t.Context(), "", `[[ $SITE ]] && export SITE="$SITE, and set up"`)
			require.NoError(t, err)
			assert.Equal(t, "reached, and set up", h.Getenv("SITE"))
			hosttest.Conform(t, h, chain.Home)
		})
	}
}

func TestAServerWithTwoSessionsServesAllKindsOfRequest(t *testing.T) {
	t.Parallel()
	h := openHost(t, sshtest.StartAny(t, sshtest.Options{MaxSessions: 2}))
	var callers sync.WaitGroup
	for range 2 {
		callers.Go(func() { assert.Equal(t, "run\n", output(t, h, sh("echo run"))) })
		callers.Go(func() {
			result, err := h.Stream(t.Context(), "exit 3", host.NoAgent, nil, io.Discard)
			assert.NoError(t, err)
			assert.Equal(t, 3, result.ExitCode)
		})
		callers.Go(func() {
			names, err := h.List(t.Context(), h.Getenv("HOME"))
			assert.NoError(t, err)
			assert.Contains(t, names, ".profile")
		})
	}
	callers.Wait()
}

func TestACutLinkIsUnreachableAndLeavesNothingRunning(t *testing.T) {
	t.Parallel()
	chain := sshtest.StartAny(t, sshtest.Options{})
	h := openHost(t, chain)
	pipe := filepath.Join(chain.Home, "pipe")
	output(t, h, sh("mkfifo pipe"))
	ended := make(chan error)
	go func() {
		_, err := h.Run(t.Context(), sh("exec >pipe; echo started; exec sleep 600"), nil)
		ended <- err
	}()
	file, err := os.Open(pipe)
	require.NoError(t, err)
	defer file.Close()
	printed := bufio.NewReader(file)
	_, err = printed.ReadString('\n')
	require.NoError(t, err)

	chain.Cut()
	assert.True(t, fault.Is(<-ended, fault.Unreachable))
	_, err = printed.ReadString('\n')
	assert.ErrorIs(t, err, io.EOF, "the command has ended")
	_, err = h.Read(t.Context(), pipe)
	assert.ErrorContains(t, err, "lost the connection to forge")
}

func TestAFullDiskIsALimit(t *testing.T) {
	t.Parallel()
	h := openHost(t, sshtest.StartAny(t, sshtest.Options{}))
	err := h.Write(t.Context(), host.File{Path: "/dev/full", Data: []byte("text"), Mode: host.Append})
	assert.True(t, fault.Is(err, fault.Limit), "%v", err)
}
