package sshlink

import (
	"context"
	"errors"
	"net"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/definitions/fault"
	"slipway/resourcemgr/sshtest"
)

func (l *laptop) whenAsked(first func()) {
	l.dialer.Ask = func(ctx context.Context, p Prompt) (string, error) {
		first()
		return l.ask(ctx, p)
	}
}

// cancelWhen gives up a Dial once it has come to some stage.
func (l *laptop) cancelWhen(reached func() bool) {
	l.t.Helper()
	ctx, cancel := context.WithCancel(l.t.Context())
	defer cancel()
	result := make(chan error, 1)
	go func() {
		_, err := l.dialer.Dial(ctx)
		result <- err
	}()
	eventually(l.t, reached)
	cancel()
	isFault(l.t, <-result, fault.Cancelled, "forge")
}

func TestLinkOutlivesItsDialAndEndsWithClose(t *testing.T) {
	l := start(t, sshtest.Options{Gateways: 2, MaxSessions: 1})
	ctx, cancel := context.WithCancel(t.Context())
	link, err := l.dialer.Dial(ctx)
	require.NoError(t, err)
	cancel()
	session, err := link.Start(Command{Line: "cat"})
	require.NoError(t, err)
	_, err = link.Start(Command{Line: "true"})
	isFault(t, err, fault.Limit, "^forge .* refuses another session")
	require.NoError(t, link.Err())

	require.NoError(t, link.Close())
	require.ErrorIs(t, ended(t, link), net.ErrClosed)
	_, err = session.Wait()
	require.Error(t, err)
	_, err = link.Start(Command{Line: "true"})
	isFault(t, err, fault.Unreachable, "closed")
	l.leavesNothing()
}

func TestCancelWhileACommandHangs(t *testing.T) {
	l := start(t, sshtest.Options{})
	pid := l.path("pid")
	write(t, l.path("hang"), "sleep 600 &\nps -o sid= $$ >"+pid+".new\nmv "+pid+".new "+pid+"\nwait\n")
	for _, setting := range []string{`ProxyCommand sh %s`, `Match exec "sh %s"`} {
		l.prefer(setting, l.path("hang"))
		l.cancelWhen(func() bool { return exists(pid) })
		sessionEnds(t, strings.TrimSpace(read(t, pid)))
		require.NoError(t, os.Remove(pid))
	}
	l.leavesNothing()
}

func TestCancelWhileASocketIsSilent(t *testing.T) {
	l := start(t, sshtest.Options{})
	for _, setting := range []string{"IdentityAgent", "ControlPath"} {
		listener, err := net.Listen("unix", l.path(setting))
		require.NoError(t, err)
		accepted := make(chan net.Conn, 1)
		go func() {
			conn, _ := listener.Accept()
			accepted <- conn
		}()
		l.prefer("%s %s", setting, l.path(setting))
		l.cancelWhen(func() bool { return len(accepted) > 0 })
		l.leavesNothing()
		require.NoError(t, errors.Join((<-accepted).Close(), listener.Close()))
	}
}

func TestCancelWhileTheUserIsAsked(t *testing.T) {
	l := start(t, sshtest.Options{Gateways: 1, Password: password})
	// Like a terminal, this takes no notice of its context.
	asked, release := make(chan bool, 1), make(chan bool)
	l.whenAsked(func() {
		asked <- true
		<-release
	})
	for _, stage := range []func(){
		func() {},
		func() { l.run("ssh-keygen", "-p", "-a", "1", "-N", passphrase, "-f", l.Key) },
		func() { write(t, l.KnownHosts, "") },
	} {
		stage()
		l.cancelWhen(func() bool { return len(asked) > 0 })
		release <- <-asked
		l.leavesNothing()
	}
	assert.Zero(t, l.FailedLogins())
}

// The steps are the chunks that a login sends through a gateway.
func TestTroubleAtEachStepOfTheLogin(t *testing.T) {
	l := start(t, sshtest.Options{Gateways: 1})
	for step := 0; ; step++ {
		l.CutAfter(step)
		link, err := l.dialer.Dial(t.Context())
		l.Restore()
		if err == nil {
			require.NoError(t, link.Close())
			require.Greater(t, step, 5)
			break
		}
		isFault(t, err, fault.Unreachable, "gw1")
	}
	for step := 1; ; step += 2 {
		before := l.Chunks()
		l.FreezeAfter(step)
		ctx, cancel := context.WithCancel(t.Context())
		go func() {
			defer cancel()
			assert.Eventually(t, func() bool { return ctx.Err() != nil || l.Chunks() >= before+step }, timeout, tick)
		}()
		link, err := l.dialer.Dial(ctx)
		cancel()
		l.Restore()
		l.Cut()
		if err == nil {
			require.NoError(t, link.Close())
			break
		}
		isFault(t, err, fault.Cancelled, "forge")
	}
	l.leavesNothing()
}

func TestSilentServer(t *testing.T) {
	t.Parallel()
	l := startReal(t, sshtest.Options{Gateways: 1})
	l.prefer("ConnectTimeout 1")
	l.Stall(true)
	l.fails(fault.Unreachable, "^gw1 .* did not answer in time")
}

func TestCutLinkBlamesTheNearestHop(t *testing.T) {
	l := start(t, sshtest.Options{Gateways: 2})
	link := l.logsIn()
	l.Cut()
	isFault(t, ended(t, link), fault.Unreachable, "^lost the connection to gw1")
	l.leavesNothing()
}

func TestKeepalives(t *testing.T) {
	t.Parallel()
	for name, blamed := range map[string]string{"own": "gw1", "master": "forge"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			l := startReal(t, sshtest.Options{Gateways: 1})
			if name == "master" {
				l.master("forge")
			}
			l.prefer("ServerAliveInterval 1\nServerAliveCountMax 4")
			link := l.logsIn()
			// Two hops make two round trips a second, and a master fewer, so the idle link outlasts its limit.
			before := l.RoundTrips()
			eventually(t, func() bool { return l.RoundTrips() >= before+10 })
			l.works(link)

			l.Freeze()
			_, err := link.Start(Command{Line: "true"})
			isFault(t, err, fault.Unreachable, "^"+blamed+" .* has not answered")
			assert.Equal(t, err, ended(t, link))
		})
	}
}
