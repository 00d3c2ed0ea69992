package relay

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/hashicorp/yamux"
	"github.com/sourcegraph/jsonrpc2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/launch/debug/gdb"
	"slipway/launch/debug/internal/channel"
	"slipway/launch/rankset"
	"slipway/resourcemgr/jobscript"
)

// These tests run the hub and the relays in their own process, with a real gdb. The relays
// read the process's variables and catch its signals, so the tests do not run in parallel.

var buildFolder string

func TestMain(m *testing.M) {
	// gdb starts the program through "relay exec", which is this binary.
	if len(os.Args) > 1 && os.Args[1] == "relay" {
		os.Exit(Main(os.Args[2:]))
	}
	var err error
	buildFolder, err = os.MkdirTemp("", "relay-test")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(buildFolder)
	m.Run()
}

// source exits with the number of its arguments, unless the first tells it to crash or to wait for input.
const source = `#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>
int main(int argc, char **argv) {
  int answer = argc - 1;
  struct rlimit none = {0, 0};
  char byte;
  setrlimit(RLIMIT_CORE, &none);
  prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
  if (*argv[1] == 'c') *(volatile int *)0 = 0;
  if (*argv[1] == 'w' && write(1, "w", 1)) read(0, &byte, 1);
  return answer;
}
`

const returnLine = 12

var compile = sync.OnceValue(func() error {
	if err := os.WriteFile(buildFolder+"/main.c", []byte(source), 0o600); err != nil {
		return err
	}
	output, err := exec.Command("gcc", "-gdwarf-4", "-o", buildFolder+"/main", buildFolder+"/main.c").CombinedOutput()
	if err != nil {
		return fmt.Errorf("%w: %s", err, output)
	}
	return nil
})

func need(t *testing.T, programs ...string) {
	t.Helper()
	for _, program := range programs {
		_, err := exec.LookPath(program)
		if err != nil && os.Getenv("SLIPWAY_TEST_ALL") == "" {
			t.Skipf("%s is not installed", program)
		}
		require.NoError(t, err)
	}
}

// testJob is the folder of a job that has one rank.
type testJob struct {
	t                  *testing.T
	directory, program string
}

func newFolder(t *testing.T) *testJob {
	j := &testJob{t: t, directory: t.TempDir()}
	for _, folder := range []string{jobscript.DebugFolder, jobscript.StacksFolder} {
		require.NoError(t, os.Mkdir(j.path(folder), 0o700))
	}
	return j
}

func newJob(t *testing.T, mode Mode, debugger string) *testJob {
	need(t, "gcc", debugger)
	require.NoError(t, compile())
	t.Setenv("SLIPWAY_RANK", "0")
	t.Setenv("SLIPWAY_TASK", "")
	t.Cleanup(func() {
		for _, number := range programSignals {
			signal.Reset(number)
		}
	})
	j := newFolder(t)
	j.program = buildFolder + "/main"
	plan, err := json.Marshal(Plan{Mode: mode, Ranks: rankset.Of(0), Debugger: []string{debugger}, Grace: time.Minute})
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(j.path(PlanFile), plan, 0o600))
	require.NoError(t, os.WriteFile(j.path("journal"), nil, 0o600))
	return j
}

func (j *testJob) path(name string) string { return filepath.Join(j.directory, name) }

// startRank runs the rank's relay, and returns what waits for its end.
func (j *testJob) startRank(args ...string) (wait func() gdb.Exit) {
	ended := make(chan gdb.Exit, 1)
	go func() {
		exit, err := runRank(j.directory, append([]string{j.program}, args...))
		assert.NoError(j.t, err)
		ended <- exit
	}()
	return func() gdb.Exit { return <-ended }
}

// testHub is the session's end of a hub.
type testHub struct {
	t      *testing.T
	ready  HubReady
	shared *yamux.Session
	// stop ends the hub's input, and waits for its end.
	stop func()
}

func (j *testJob) startHub(config HubConfig) *testHub {
	config.Directory, config.Loopback = j.directory, true
	near, far := net.Pipe()
	ended := make(chan error, 1)
	go func() { ended <- runHub(channel.NewConn(far, far), nil) }()
	h := &testHub{t: j.t}
	h.stop = sync.OnceFunc(func() {
		_ = near.Close()
		assert.NoError(j.t, <-ended)
	})
	j.t.Cleanup(h.stop)
	conn := channel.NewConn(near, near)
	require.NoError(j.t, conn.WriteJSON(config))
	require.NoError(j.t, conn.ReadJSON(&h.ready))
	var err error
	h.shared, err = channel.Multiplex(conn, false)
	require.NoError(j.t, err)
	return h
}

// accept waits for a relay, and has its connection carry a stream.
func (h *testHub) accept(stream *channel.Stream) Hello {
	connection, err := h.shared.Accept()
	require.NoError(h.t, err)
	conn := channel.NewConn(connection, connection)
	var hello Hello
	require.NoError(h.t, conn.ReadJSON(&hello))
	go stream.Carry(conn)
	return hello
}

// testSession makes calls to one relay, and collects its events.
type testSession struct {
	t      *testing.T
	conn   *jsonrpc2.Conn
	events chan gdb.Event
}

func newSession(t *testing.T, stream io.ReadWriteCloser) *testSession {
	s := &testSession{t: t, events: make(chan gdb.Event, 100)}
	s.conn = Connect(stream, s)
	t.Cleanup(func() { _ = s.conn.Close() })
	return s
}

func (s *testSession) Handle(_ context.Context, _ *jsonrpc2.Conn, request *jsonrpc2.Request) {
	var event gdb.Event
	assert.NoError(s.t, json.Unmarshal(*request.Params, &event))
	s.events <- event
}

func (s *testSession) nextStop() gdb.Stop {
	for {
		event := <-s.events
		require.Nil(s.t, event.Exited)
		if event.Stopped != nil {
			return *event.Stopped
		}
	}
}

func try[P, R any](s *testSession, c Call[P, R], params P) (R, error) {
	return c.Send(s.conn, params)(s.t.Context())
}

func call[P, R any](s *testSession, c Call[P, R], params P) R {
	s.t.Helper()
	result, err := try(s, c, params)
	require.NoError(s.t, err)
	return result
}
