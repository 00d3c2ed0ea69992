package sshlink

import (
	"bufio"
	"io"
	"net"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/definitions/fault"
	"slipway/resourcemgr/sshtest"
)

// master starts a ControlMaster.
func (l *laptop) master(host string) (kill func()) {
	socket := l.path("master-" + host)
	l.prefer("Host %s\nControlPath %s", host, l.path("master-%n"))
	return l.daemon(socket, "ssh", "-F", l.Config, "-o", "BatchMode=yes", "-M", "-N", host)
}

// masterLives checks that the one login so far is that of a master which still works.
func (l *laptop) masterLives() {
	l.t.Helper()
	link := l.logsIn()
	assert.True(l.t, link.Shared())
	assert.Equal(l.t, 1, l.Logins())
	require.NoError(l.t, link.Close())
}

func (l *laptop) runs(command string) bool { return slices.Contains(l.Processes(), command) }

func (l *laptop) closeEndsSessions(link *Link) {
	l.t.Helper()
	_, err := link.Start(Command{Line: "cat -u"})
	require.NoError(l.t, err)
	eventually(l.t, func() bool { return l.runs("cat -u") })
	require.NoError(l.t, link.Close())
	eventually(l.t, func() bool { return !l.runs("cat -u") })
}

// readUntil reads lines up to one that holds text.
func readUntil(t *testing.T, lines *bufio.Scanner, text string) {
	t.Helper()
	for lines.Scan() {
		if strings.Contains(lines.Text(), text) {
			return
		}
	}
	t.Fatalf("the output ended without %q", text)
}

func TestControlMasterSparesTheLogin(t *testing.T) {
	t.Parallel()
	l := startReal(t, sshtest.Options{Gateways: 1})
	kill := l.master("forge")
	write(t, l.Key, "")
	l.closeEndsSessions(l.logsIn())

	link := l.logsIn()
	session, err := link.Start(Command{Line: "cat"})
	require.NoError(t, err)
	assert.Equal(t, 1, l.Logins())
	kill()
	isFault(t, ended(t, link), fault.Unreachable, "lost the connection to forge")
	_, err = session.Wait()
	assert.Error(t, err, "the end of the master is not that of the command")
}

func TestControlMasterTellsHowCommandsEnd(t *testing.T) {
	t.Parallel()
	l := startReal(t, sshtest.Options{})
	l.master("forge")
	link := l.logsIn()
	var stderr strings.Builder
	output, exit := l.output(link, Command{Line: "head -c 3000000 /dev/zero; echo bad >&2; exit 3", Stderr: &stderr})
	assert.Equal(t, 3000000, strings.Count(output, "\x00"))
	assert.Equal(t, Exit{Code: 3}, exit)
	assert.Contains(t, stderr.String(), "bad\n")
	_, exit = l.output(link, Command{Line: "kill -s KILL $$"})
	assert.True(t, exit.Killed)
}

func TestControlMasterWithOneSession(t *testing.T) {
	t.Parallel()
	l := startReal(t, sshtest.Options{MaxSessions: 1})
	l.master("forge")
	link, err := l.dial(nil)
	require.NoError(t, err)
	defer link.Close()
	eventually(t, func() bool {
		_, err := link.Start(Command{Line: "cat"})
		return err == nil
	})
	_, err = link.Start(Command{Line: "true"})
	isFault(t, err, fault.Limit, "refuses another session")
	assert.NoError(t, link.last.ping(), "a refusal is an answer")
	assert.NoError(t, link.Err())
}

func TestControlMasterGivesATerminalEveryKeyAndItsSize(t *testing.T) {
	t.Parallel()
	l := startReal(t, sshtest.Options{})
	l.master("forge")
	session, err := l.logsIn().Start(Command{Terminal: true, Line: `stty size; stty raw -echo; echo ready; ` +
		`head -c 7 | od -An -tx1; until [ "$(stty size)" = "50 132" ]; do sleep 0.05; done; echo resized; exec sleep 601`})
	require.NoError(t, err)
	lines := bufio.NewScanner(session.Stdout())
	readUntil(t, lines, "24 80")
	readUntil(t, lines, "ready")
	// To ssh, a tilde and a dot at the start of a line mean to hang up.
	_, err = io.WriteString(session.Stdin(), "\r~.\x03\x04\x13\x7f")
	require.NoError(t, err)
	readUntil(t, lines, "0d 7e 2e 03 04 13 7f")
	require.NoError(t, session.Resize(50, 132))
	readUntil(t, lines, "resized")

	eventually(t, func() bool { return l.runs("sleep 601") })
	require.NoError(t, session.Close())
	_, err = session.Wait()
	require.ErrorIs(t, err, net.ErrClosed)
	eventually(t, func() bool { return !l.runs("sleep 601") })
}

func TestControlMasterWhoseServerGivesNoTerminal(t *testing.T) {
	t.Parallel()
	l := startReal(t, sshtest.Options{})
	l.Configure("PermitTTY no")
	l.master("forge")
	session, err := l.logsIn().Start(Command{Terminal: true, Line: "cat"})
	require.NoError(t, err)
	_, err = session.Wait()
	require.ErrorContains(t, err, "no terminal")
	l.masterLives()
}

func TestControlMasterOfAGateway(t *testing.T) {
	t.Parallel()
	l := startReal(t, sshtest.Options{Gateways: 2})
	l.master("gw1")
	l.prefer("Host gw1\nPubkeyAuthentication no")
	l.closeEndsSessions(l.logsIn())
	l.prefer("Host gw2\nPort %d", l.forge().Port)
	l.fails(fault.Unreachable, "^cannot reach gw2 .* from gw1")
}

// Closing a link tells the master no more than a kill would: its descriptors close.
func TestControlMasterSurvivesACloseInMidOutput(t *testing.T) {
	t.Parallel()
	l := startReal(t, sshtest.Options{})
	l.master("forge")
	for range 5 {
		link := l.logsIn()
		session, err := link.Start(Command{Line: "yes"})
		require.NoError(t, err)
		_, err = io.CopyN(io.Discard, session.Stdout(), 1<<20)
		require.NoError(t, err)
		require.NoError(t, link.Close())
		eventually(t, func() bool { return !l.runs("yes") })
	}
	l.masterLives()
}

func TestControlMasterSurvivesACloseInMidRequest(t *testing.T) {
	t.Parallel()
	l := startReal(t, sshtest.Options{})
	l.master("forge")
	link := l.logsIn()
	eventually(t, func() bool {
		return !slices.ContainsFunc(l.Processes(), func(line string) bool { return !strings.Contains(line, "sshd") })
	})
	l.Delay(300 * time.Millisecond)
	before := l.Chunks()
	answered := make(chan struct{})
	go func() {
		defer close(answered)
		_, _ = link.Start(Command{Line: "cat -u"})
	}()
	eventually(t, func() bool { return l.Chunks() > before })
	require.NoError(t, link.Close())
	<-answered
	l.Delay(0)
	l.masterLives()
	eventually(t, func() bool { return !l.runs("cat -u") })
}

func TestControlMasterThatIsReplacedEndsTheLink(t *testing.T) {
	t.Parallel()
	l := startReal(t, sshtest.Options{})
	l.master("forge")
	link := l.logsIn()
	require.NoError(t, os.Remove(l.path("master-forge")))
	l.master("forge")
	_, err := link.Start(Command{Line: "true"})
	isFault(t, err, fault.Unreachable, "ControlMaster has been replaced")
	require.NoError(t, exec.Command("ssh", "-F", l.Config, "-O", "check", "forge").Run())
}

func TestUselessControlMasterIsPassedOver(t *testing.T) {
	t.Parallel()
	l := startReal(t, sshtest.Options{})
	l.master("forge")
	l.dialer.masterTimeoutInTests = time.Second
	l.Freeze()
	assert.False(t, l.logsIn().Shared(), "its network is gone")

	l = startReal(t, sshtest.Options{})
	l.master("forge")()
	require.FileExists(t, l.path("master-forge"))
	assert.False(t, l.logsIn().Shared(), "its socket is stale")
}
