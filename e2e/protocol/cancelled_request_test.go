//go:build unix

package protocol

import (
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	st "slipway/e2e/internal/slipwaytest"
)

// gate returns shell code that makes the file NAME.reached, and waits for NAME.open.
func gate(h *st.Home, name string) string {
	return fmt.Sprintf("touch %s.reached; until [ -e %[1]s.open ]; do sleep 0.05; done", h.Path(name))
}

func awaitGate(h *st.Home, name string) {
	st.Until(h.T, "the command "+name, func() bool {
		_, err := os.Stat(h.Path(name + ".reached"))
		return err == nil
	})
}

// withdraw cancels requests, and returns once the service has read that.
func withdraw(c *st.Client, requests ...int) {
	for _, request := range requests {
		c.Reply(c.Send("$/cancelRequest", M{"id": request}))
	}
}

func assertCancelled(c *st.Client, requests ...int) {
	c.T.Helper()
	for _, request := range requests {
		reply := c.Reply(request)
		require.NotNil(c.T, reply.Error, "request %d gave %s", request, reply.Result)
		assert.Equal(c.T, "cancelled", reply.Error.Data.Kind)
	}
}

func TestRequestsThatAreCancelledBehindADetectionDoNothing(t *testing.T) {
	h := st.ParallelHome(t)
	// Cancelling the detection kills a login shell, which must not be in the middle of the real user's profile.
	h.Env = []string{"HOME=" + h.Dir}
	c := h.Serve()
	detects := func(argv string) string {
		return "extends = 'local'\n[commands.detect]\nparser = 'any'\nargv = " + argv +
			"\n[parsers.any]\nformat = 'regex'\npattern = '(?P<name>here)'\n"
	}
	c.Define("quick", detects(`["echo", "here"]`))
	c.Define("slow", detects("['sh', '-c', '"+gate(c.Home, "detect")+"']"))
	c.Do("manager/add", M{"name": "spare", "definition": "local"})
	ended := c.RunJob(st.Shell("true")).Job

	detection := c.Send("manager/add", M{"name": "detected"})
	awaitGate(c.Home, "detect")
	waiting := []int{
		c.Send("job/submit", M{"id": "submitted", "launch": st.Shell("true")}),
		c.Send("job/run", M{"id": "run", "launch": st.Shell("true")}),
		c.Send("job/forget", M{"id": ended.ID}),
		c.Send("manager/add", M{"name": "added", "definition": "local"}),
		c.Send("manager/remove", M{"name": "spare"}),
		c.Send("launch/save", M{"name": "saved", "launch": st.Shell("true")}),
	}
	withdraw(c, append(waiting, detection)...)
	assertCancelled(c, append(waiting, detection)...)

	jobs := st.Call[struct{ Jobs []st.Job }](c, "job/list", nil).Jobs
	require.Len(t, jobs, 1)
	assert.Equal(t, ended.ID, jobs[0].ID)
	managers := st.Call[struct{ Managers []struct{ Name string } }](c, "manager/list", nil).Managers
	assert.Equal(t, []struct{ Name string }{{"local"}, {"spare"}}, managers)
	assert.NoFileExists(t, c.Path("slipway.toml"))
}

func TestRequestsThatAreCancelledBeforeTheirTurnDoNothingAndKeepTheOrder(t *testing.T) {
	c := st.Serve(t)
	log := c.Path("signals")
	code := fmt.Sprintf("echo $0 begins >>%s; %s; echo $0 ends >>%[1]s", log, gate(c.Home, "signal"))
	c.Define("slow", "extends = 'local'\n[commands.signal]\nargv = ['sh', '-c', '"+code+"', '{{.signal}}']")
	c.Do("manager/add", M{"name": "slow", "definition": "slow"})
	id := c.Submit(st.Shell("until [ -e go ]; do sleep 0.05; done", M{"manager": "slow"})).ID
	c.Do("job/wait", M{"id": id, "until": "running"})

	first := c.Send("job/signal", M{"id": id, "signal": "USR1"})
	awaitGate(c.Home, "signal")
	waiting := []int{c.Send("job/cancel", M{"id": id}), c.Send("job/forget", M{"id": id, "force": true})}
	last := c.Send("job/signal", M{"id": id, "signal": "USR2"})
	// This is answered only after those have joined the job's queue.
	c.Do("job/get", M{"id": id})
	withdraw(c, waiting...)
	assertCancelled(c, waiting...)

	c.Write("signal.open", "")
	st.Result[st.Job](c, first)
	st.Result[st.Job](c, last)
	assert.Equal(t, "USR1 begins\nUSR1 ends\nUSR2 begins\nUSR2 ends\n", st.ReadFile(log))
	c.Write("go", "")
	assert.Equal(t, "completed 0", c.Wait(id).End())
}

func TestRequestsThatChangeAJobNeedNoListener(t *testing.T) {
	h := st.ParallelHome(t)
	require.Zero(t, h.Run("submit", "--id", "held", "--hold", "true").Code)
	cmd := h.Command("serve")
	stdin, err := cmd.StdinPipe()
	require.NoError(t, err)
	stdout, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	require.NoError(t, stdout.Close())
	requests := strings.Repeat(st.RequestLine(1, "rpc.discover", nil), 5) +
		st.RequestLine(2, "job/release", M{"id": "held"})
	_, err = io.WriteString(stdin, requests)
	require.NoError(t, err)
	require.NoError(t, stdin.Close())
	require.NoError(t, cmd.Wait())
	assert.NotEqual(t, "held", h.Serve().Do("job/get", M{"id": "held", "refresh": true}).State)
}
