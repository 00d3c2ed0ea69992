package forward_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"al.essio.dev/pkg/shellescape"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/definitions"
	"slipway/definitions/fault"
	"slipway/launch/activity"
	"slipway/launch/forward"
	"slipway/launch/internal/launchtest"
	lt "slipway/launch/internal/loopback/loopbacktest"
	"slipway/resourcemgr"
	"slipway/resourcemgr/sshtest"
)

func TestMain(m *testing.M) { launchtest.Main(m) }

// The jobs only wait. Their node is this machine, so the servers can be the tests' own.
const sleeper = "program = 'sleep'\nargs = ['600']\n"

type user struct {
	*launchtest.Env
	t     *testing.T
	chain *sshtest.Chain
}

func newUser(t *testing.T) *user { return &user{Env: launchtest.New(t), t: t} }

// newRemoteUser adds the manager "remote", with lines of its definition. This test binary is its relay.
func newRemoteUser(t *testing.T, definition string) *user {
	u := newUser(t)
	self, err := os.Executable()
	require.NoError(t, err)
	script := u.Write("relays/slipway-linux-"+runtime.GOARCH, "#!/bin/sh\nexec "+shellescape.Quote(self)+` "$@"`)
	t.Setenv("SLIPWAY_RELAYS", filepath.Dir(script))
	u.chain = sshtest.StartInProcess(t, sshtest.Options{})
	t.Cleanup(func() {
		u.Forwards.Close()
		_, _ = u.RM.Managers.Stop("remote")
	})
	u.AddDefinition("site", "extends = 'local'\n"+definition)
	u.AddManager("remote", fmt.Sprintf("definition = 'site'\nhost = 'forge'\nsshConfig = %q", u.chain.Config))
	return u
}

// opened is a forward, with the states that it has told of.
type opened struct {
	forward.Forward
	news chan forward.Forward
}

func (u *user) begin(ports forward.Ports) (forward.Pending, chan forward.Forward, error) {
	news := make(chan forward.Forward, 1000)
	pending, err := u.Forwards.Begin(forward.Request{Ports: ports}, func(f forward.Forward) { news <- f })
	return pending, news, err
}

func (u *user) try(ports forward.Ports) (opened, error) {
	pending, news, err := u.begin(ports)
	if err != nil {
		return opened{}, err
	}
	f, err := pending.Wait(u.t.Context(), activity.Ignore)
	return opened{f, news}, err
}

func (u *user) open(ports forward.Ports) opened {
	u.t.Helper()
	f, err := u.try(ports)
	require.NoError(u.t, err)
	return f
}

func (o opened) await(state forward.State) forward.Forward {
	for {
		if f := <-o.news; f.State == state {
			return f
		}
	}
}

func (u *user) cancel(id string) {
	_, err := u.RM.Control.Cancel(u.t.Context(), id, resourcemgr.NoTask)
	require.NoError(u.t, err)
}

// relays returns the pids of the relays that have a folder in the remote home.
func (u *user) relays() (pids []int) {
	files, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	for _, file := range files {
		line, _ := os.ReadFile(file)
		if bytes.Contains(line, []byte("\x00relay\x00forward\x00")) && bytes.Contains(line, []byte(u.chain.Home)) {
			pid, _ := strconv.Atoi(filepath.Base(filepath.Dir(file)))
			pids = append(pids, pid)
		}
	}
	return pids
}

func (u *user) until(what string, holds func() bool) {
	u.t.Helper()
	require.Eventually(u.t, holds, 4*time.Minute, 20*time.Millisecond, what)
}

func (u *user) untilNoRelayIsLeft() {
	u.t.Helper()
	u.until("the relays' end", func() bool { return len(u.relays()) == 0 })
}

func (u *user) hubFolders() []string {
	var folders []string
	_ = filepath.WalkDir(u.chain.Home, func(path string, entry os.DirEntry, err error) error {
		if err == nil && strings.HasPrefix(entry.Name(), ".visit.") {
			folders = append(folders, path)
		}
		return nil
	})
	return folders
}

func echoServer(t *testing.T) int { return lt.Port(lt.Serve(t, "127.0.0.1:0", lt.Echo)) }

func TestAForwardLeavesALocalJobItsPortAndEndsWithIt(t *testing.T) {
	u := newUser(t)
	ports := forward.Ports{ID: u.Submit(sleeper).ID, Port: lt.Reserve(t)}
	f := u.open(ports)
	assert.Equal(t, forward.Waiting, f.State)
	assert.Contains(t, f.Message, "nothing listens")
	assert.Equal(t, f.Address, u.open(ports).Address)

	lt.Serve(t, fmt.Sprint("127.0.0.1:", ports.Port), lt.Echo)
	f.await(forward.Open)
	conn := lt.Dial(t, f.Address)
	lt.Exchange(t, conn, "hello")
	require.NoError(t, conn.Close())

	u.cancel(ports.ID)
	assert.Contains(t, f.await(forward.Closed).Message, "has ended: it is cancelled")
	_, err := u.try(ports)
	assert.ErrorContains(t, err, "has ended")
}

func TestEndFreesThePortAndResetsItsConnections(t *testing.T) {
	u := newUser(t)
	id, port := u.Submit(sleeper).ID, echoServer(t)
	chosen := forward.Ports{ID: id, Port: port, LocalPort: lt.Reserve(t)}
	other, f := u.open(forward.Ports{ID: id, Port: port}), u.open(chosen)
	assert.Equal(t, fmt.Sprint("127.0.0.1:", chosen.LocalPort), f.Address)
	conn := lt.Dial(t, f.Address)
	lt.Exchange(t, conn, "hello")

	for _, want := range []string{f.Address, ""} {
		address, err := u.Forwards.End(chosen)
		require.NoError(t, err)
		assert.Equal(t, want, address)
	}
	f.await(forward.Closed)
	_, err := io.ReadAll(conn)
	assert.ErrorIs(t, err, syscall.ECONNRESET)
	lt.Exchange(t, lt.Dial(t, other.Address), "the other goes on")
	lt.Exchange(t, lt.Dial(t, u.open(chosen).Address), "and this one can be opened again")
}

func TestAForwardWaitsForItsJobUnlessItIsGivenUp(t *testing.T) {
	u := newUser(t)
	ports := forward.Ports{ID: u.Submit(sleeper + "hold = true").ID, Port: echoServer(t)}
	wait := func(ctx context.Context, meanwhile func()) (forward.Forward, error) {
		pending, _, err := u.begin(ports)
		require.NoError(t, err)
		first := true
		return pending.Wait(ctx, func(a activity.Activity) {
			if first {
				assert.Contains(t, a.Message, "which is held")
				meanwhile()
			}
			first = false
		})
	}
	ctx, cancel := context.WithCancel(t.Context())
	_, err := wait(ctx, cancel)
	assert.ErrorIs(t, err, context.Canceled)
	_, err = wait(t.Context(), func() { _, _ = u.Forwards.End(ports) })
	assert.True(t, fault.Is(err, fault.Cancelled), err)

	f, err := wait(t.Context(), func() {
		_, err := u.RM.Control.Apply(t.Context(), definitions.Release, ports.ID, resourcemgr.NoTask, "")
		require.NoError(t, err)
	})
	require.NoError(t, err)
	lt.Exchange(t, lt.Dial(t, f.Address), "at last")
}

func TestMistakesAreFoundWithoutWaitingForTheJob(t *testing.T) {
	u := newUser(t)
	held, array := u.Submit(sleeper+"hold = true").ID, u.Submit(sleeper+"hold = true\narray = '1-2'").ID
	running, free := u.Submit(sleeper).ID, lt.Reserve(t)
	for _, test := range []struct {
		key   string
		ports forward.Ports
	}{
		{"port", forward.Ports{ID: held}},
		{"port", forward.Ports{ID: held, Port: 65536}},
		{"localPort", forward.Ports{ID: held, Port: free, LocalPort: -1}},
		{"localPort", forward.Ports{ID: running, Port: free, LocalPort: free}},
		{"rank", forward.Ports{ID: held, Port: free, Rank: new(1)}},
		{"rank", forward.Ports{ID: held, Port: free, Rank: new(-1)}},
		{"task", forward.Ports{ID: array, Port: free}},
	} {
		_, err := u.try(test.ports)
		assert.Equal(t, []string{test.key}, launchtest.Keys(err), err)
	}
	_, err := u.try(forward.Ports{ID: "nobody", Port: free})
	assert.True(t, fault.Is(err, fault.NotFound), err)
	_, err = u.try(forward.Ports{ID: held, Port: free, LocalPort: echoServer(t)})
	assert.True(t, fault.Is(err, fault.Conflict), err)
}

func TestAnotherUsersConnectionIsRefused(t *testing.T) {
	u := newUser(t)
	server := lt.Serve(t, "127.0.0.1:0", func(*net.TCPConn) { t.Error("connected") })
	f := u.open(forward.Ports{ID: u.Submit(sleeper).ID, Port: lt.Port(server)})
	f.await(forward.Open)
	var conn net.Conn
	var err error
	lt.AsAnotherUser(t, func() { conn, err = net.Dial("tcp", f.Address) })
	if err == nil {
		defer conn.Close()
		_, err = io.ReadAll(conn)
	}
	assert.ErrorIs(t, err, syscall.ECONNRESET)
	assert.Contains(t, f.await(forward.Open).Message, fmt.Sprint("the user ", lt.OtherUID, " was refused"))
}

func TestAConnectionLosesAndRepeatsNothingOverALinkThatDrops(t *testing.T) {
	u := newRemoteUser(t, "")
	id := u.Submit(sleeper + "manager = 'remote'").ID
	f, idle := u.open(forward.Ports{ID: id, Port: echoServer(t)}), u.open(forward.Ports{ID: id, Port: echoServer(t)})
	assert.Len(t, u.hubFolders(), 1)
	conn := lt.Dial(t, f.Address)
	lt.Exchange(t, conn, "hello")

	const part = 3 << 20
	want := make([]byte, 8*part)
	_, _ = rand.NewChaCha8([32]byte{}).Read(want)
	go func() {
		_, _ = conn.Write(want)
		_ = conn.CloseWrite()
	}()
	var got bytes.Buffer
	for range 2 {
		_, err := io.CopyN(&got, conn, part)
		require.NoError(t, err)
		u.chain.Refuse(true)
		u.chain.Cut()
		f.await(forward.Reconnecting)
		meanwhile := lt.Dial(t, idle.Address)
		u.chain.Restore()
		f.await(forward.Open)
		lt.Exchange(t, meanwhile, "made while the link was down")
		require.NoError(t, meanwhile.Close())
	}
	_, err := io.Copy(&got, conn)
	require.NoError(t, err)
	require.True(t, bytes.Equal(want, got.Bytes()))

	u.cancel(id)
	f.await(forward.Closed)
	idle.await(forward.Closed)
	u.untilNoRelayIsLeft()
	u.until("the hub's folder to go", func() bool { return len(u.hubFolders()) == 0 })
}

func TestAForwardWaitsWhileItsManagerIsStopped(t *testing.T) {
	u := newRemoteUser(t, "")
	f := u.open(forward.Ports{ID: u.Submit(sleeper + "manager = 'remote'").ID, Port: echoServer(t)})
	conn := lt.Dial(t, f.Address)
	lt.Exchange(t, conn, "before")

	_, err := u.RM.Managers.Stop("remote")
	require.NoError(t, err)
	for news := f.await(forward.Reconnecting); !strings.Contains(news.Message, "you have stopped"); news = <-f.news {
		require.Equal(t, forward.Reconnecting, news.State, "the forward has started the manager again")
	}
	_, err = u.RM.Managers.Start(t.Context(), "remote")
	require.NoError(t, err)
	f.await(forward.Open)
	lt.Exchange(t, conn, "after")
}

func TestARelayWithoutASessionEndsWithItsJob(t *testing.T) {
	u := newRemoteUser(t, "")
	id := u.Submit(sleeper + "manager = 'remote'").ID
	last := make(chan *net.TCPConn, 1)
	server := lt.Serve(t, "127.0.0.1:0", func(conn *net.TCPConn) {
		last <- conn
		lt.Echo(conn)
	})
	f := u.open(forward.Ports{ID: id, Port: lt.Port(server)})
	lt.Exchange(t, lt.Dial(t, f.Address), "hello")
	found, err := u.RM.Ranks.Find(t.Context(), id, resourcemgr.NoTask)
	require.NoError(t, err)

	u.chain.Refuse(true)
	defer u.chain.Restore()
	u.chain.Cut()
	f.await(forward.Reconnecting)
	assert.Len(t, u.relays(), 1)
	require.NoError(t, server.Close())
	require.NoError(t, (<-last).Close())
	require.NoError(t, syscall.Kill(found.Processes[0].PID, syscall.SIGKILL))
	u.untilNoRelayIsLeft()
}

func TestARelayThatEndsIsReplaced(t *testing.T) {
	// This scheduler passes no input on.
	u := newRemoteUser(t, "[commands.enter]\nargv = ['sh', '{{.jobScript}}']\n")
	f := u.open(forward.Ports{ID: u.Submit(sleeper + "manager = 'remote'").ID, Port: echoServer(t)})
	conn := lt.Dial(t, f.Address)
	lt.Exchange(t, conn, "before")
	require.NoError(t, syscall.Kill(u.relays()[0], syscall.SIGTERM))
	_, err := io.ReadAll(conn)
	assert.ErrorIs(t, err, syscall.ECONNRESET)
	lt.Exchange(t, lt.Dial(t, f.Address), "after")
}

func TestANodeThatCannotBeEnteredFailsTheRequest(t *testing.T) {
	u := newRemoteUser(t, "[commands.enter]\nargv = ['sh', '-c', 'echo Access denied >&2; exit 255']\n")
	_, err := u.try(forward.Ports{ID: u.Submit(sleeper + "manager = 'remote'").ID, Port: lt.Reserve(t)})
	assert.ErrorContains(t, err, "Access denied")
	assert.True(t, fault.Is(err, fault.Unreachable), err)
}

func TestACommandThatNeverStartsItsRelayEndsWithTheForward(t *testing.T) {
	u := newRemoteUser(t, "[commands.enter]\nargv = ['sh', '-c', 'echo $$ >\"$HOME/pid\"; exec sleep 600']\n")
	ports := forward.Ports{ID: u.Submit(sleeper + "manager = 'remote'").ID, Port: lt.Reserve(t)}
	_, _, err := u.begin(ports)
	require.NoError(t, err)
	var pid []byte
	u.until("the command", func() bool {
		pid, _ = os.ReadFile(filepath.Join(u.chain.Home, "pid"))
		return len(pid) > 0
	})
	_, err = u.Forwards.End(ports)
	require.NoError(t, err)
	u.until("its end", func() bool {
		line, _ := os.ReadFile("/proc/" + strings.TrimSpace(string(pid)) + "/cmdline")
		return len(line) == 0
	})
}
