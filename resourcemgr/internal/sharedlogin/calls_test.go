//go:build linux

package sharedlogin

import (
	"context"
	"io"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/definitions/fault"
	"slipway/resourcemgr/host"
	"slipway/resourcemgr/host/hosttest"
	"slipway/resourcemgr/sshtest"
)

// overSSH returns the host of a new process whose login leads to a chain.
func (m *machine) overSSH(chain *sshtest.Chain) host.Host {
	u := m.process().NewUser(Route{Host: "forge", ConfigFile: chain.Config})
	m.t.Cleanup(u.Close)
	login, err := u.Open(m.t.Context(), mute)
	require.NoError(m.t, err)
	machine, err := login.Host(m.t.Context(), "", "")
	require.NoError(m.t, err)
	return machine
}

func TestTheSharedHostConforms(t *testing.T) {
	m := newMachine(t)
	m.dial = DialSSH
	chain := sshtest.StartAny(t, sshtest.Options{})
	hosttest.Conform(t, m.overSSH(chain), chain.Home)
}

func TestADozenProcessesGetAlongOnThreeSessions(t *testing.T) {
	m := newMachine(t)
	m.dial = DialSSH
	chain := sshtest.StartAny(t, sshtest.Options{MaxSessions: 3})
	ctx, stop := context.WithCancel(t.Context())
	var watching, working sync.WaitGroup
	for range 12 {
		machine := m.overSSH(chain)
		watching.Go(func() {
			assert.NoError(t, machine.Watch(ctx, chain.Home+"/inbox", func() bool { return true }, func([]string) {}))
		})
		working.Go(func() {
			var stdout strings.Builder
			_, err := machine.Run(ctx, host.Command{Argv: []string{"echo", "run"}}, &stdout)
			assert.NoError(t, err)
			_, err = machine.Stream(ctx, "echo stream", host.NoAgent, nil, &stdout)
			assert.NoError(t, err)
			assert.Equal(t, "run\nstream\n", stdout.String())
		})
	}
	working.Wait()
	stop()
	watching.Wait()
	assert.Equal(t, 1, chain.Logins())
}

func TestWhatAKilledProcessHadRunningEndsAndNothingElse(t *testing.T) {
	m := newMachine(t)
	started, ended := make(chan string, 4), make(chan string, 4)
	m.host.Install("wait", func(ctx context.Context, p *hosttest.Process) int {
		started <- p.Argv[1]
		if p.Argv[1] == "stream" {
			_, _ = io.Copy(io.Discard, p.Stdin)
		} else {
			<-ctx.Done()
		}
		ended <- p.Argv[1]
		return 0
	})
	wait := func(name string) host.Command { return host.Command{Argv: []string{"wait", name}} }
	victim, killed := m.openHost()
	_, other := m.openHost()
	input, typing := io.Pipe()
	defer typing.Close()
	go killed.Run(t.Context(), wait("command"), nil)            //nolint:errcheck // Its process dies.
	go killed.Converse(t.Context(), wait("stream"), input, nil) //nolint:errcheck // As above.
	_, err := killed.Terminal(t.Context(), wait("terminal"))
	require.NoError(t, err)
	terminal, err := other.Terminal(t.Context(), wait("the other's"))
	require.NoError(t, err)
	for range 4 {
		<-started
	}

	kill(victim)
	assert.ElementsMatch(t, []string{"command", "stream", "terminal"}, []string{<-ended, <-ended, <-ended})
	require.NoError(t, terminal.Resize(24, 80))
	assert.Empty(t, ended)
}

func TestACallerKnowsOfALostLinkOnceItsCallHasFailed(t *testing.T) {
	m := newMachine(t)
	m.host.Install("cut", func(_ context.Context, p *hosttest.Process) int {
		m.cut()
		p.LoseAnswer(hosttest.ErrUnreachable)
		return 0
	})
	_, login := m.open(mute)
	machine, err := login.Host(t.Context(), "", "")
	require.NoError(t, err)
	_, err = machine.Run(t.Context(), host.Command{Argv: []string{"cut"}}, nil)
	assert.True(t, fault.Is(err, fault.Unreachable))
	assert.Error(t, login.Err())
}

func TestARecalledHostCostsNothingUntilItIsActedOn(t *testing.T) {
	m := newMachine(t)
	ctx := t.Context()
	m.host.Install("squeue", hosttest.Prints(""))
	m.host.Setenv("SITE", "old")
	_, first := m.openHost()
	_, err := first.Lacks(ctx, "squeue", "qstat")
	require.NoError(t, err)
	m.host.Setenv("SITE", "new")

	_, login := m.open(mute)
	recalled, err := login.Recall(ctx, "", "")
	require.NoError(t, err)
	heal := m.host.Fail(hosttest.ErrUnreachable, hosttest.Lacks)
	_, err = recalled.Lacks(ctx, "squeue")
	require.NoError(t, err, "the host is not asked again")
	heal()
	missing, err := recalled.Lacks(ctx, "squeue", "qstat")
	require.NoError(t, err)
	assert.Equal(t, []string{"qstat"}, missing)
	assert.EqualValues(t, 1, m.profiles.Load())

	for range 2 {
		require.NoError(t, Refresh(ctx, recalled))
	}
	assert.EqualValues(t, 2, m.profiles.Load())
	assert.Equal(t, "new", recalled.Getenv("SITE"))

	_, err = login.Recall(ctx, "", "false")
	assertKind(t, err, fault.Invalid, "it has failed")
	assert.Equal(t, "setup", fault.ProblemsOf(err)[0].Key, "another setup is run, and its error comes whole")
}

func TestANoteGoesToAnotherWatcherIfTheFirstDiesOrStandsStill(t *testing.T) {
	for _, fate := range []string{"dies", "stands still"} {
		t.Run(fate, func(t *testing.T) {
			m := newMachine(t)
			ctx := t.Context()
			watch := func(machine host.Host, take func([]string)) {
				go machine.Watch(ctx, "/inbox", func() bool { return true }, take) //nolint:errcheck // The test ends it.
			}
			u, first := m.openHost()
			given, taken := make(chan []string, 1), make(chan []string, 1)
			watch(first, func(names []string) {
				given <- names
				<-ctx.Done()
			})
			require.NoError(t, first.Write(ctx, host.File{Path: "/inbox/note"}))
			assert.Equal(t, []string{"note"}, <-given)

			_, second := m.openHost()
			watch(second, func(names []string) { taken <- names })
			if fate == "dies" {
				kill(u)
			}
			assert.Equal(t, []string{"note"}, <-taken)
			require.NoError(t, second.Write(ctx, host.File{Path: "/inbox/next"}))
			assert.Equal(t, []string{"next"}, <-taken)
		})
	}
}
