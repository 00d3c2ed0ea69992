//go:build linux

package ssh

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"slipway/e2e/internal/remotetest"
	st "slipway/e2e/internal/slipwaytest"
	"slipway/resourcemgr/sshtest"
)

// churner uses a probed service as a busy editor would, on this machine and over SSH.
type churner struct {
	*remotetest.Laptop
	// These count what the service holds while no manager runs.
	idleGoroutines, idleDescriptors map[string]int
}

var churnManagers = []string{"here", "forge"}

func newChurner(t testing.TB) *churner {
	c := &churner{
		Laptop: &remotetest.Laptop{Client: st.NewHome(t).ServeProbed(), Chain: sshtest.Start(t, sshtest.Options{})},
	}
	c.Do("manager/add", M{"name": "here", "definition": "local", "pollInterval": "500ms"})
	c.Do("manager/add", M{
		"name":         "forge",
		"definition":   "local",
		"pollInterval": "500ms",
		"host":         "forge",
		"sshConfig":    c.Chain.Config,
	})
	// A build in the folder of the other jobs would be a conflict while one of them waits.
	c.Write("build/source", "")
	c.Put("build/source", "")
	c.Do("job/list", nil)
	c.idleDescriptors = c.Descriptors()
	c.idleGoroutines = c.Probe().Goroutines
	// The first local job starts one goroutine, which collects all children from then on.
	c.idleGoroutines["slipway/resourcemgr/host.(*reaper).listen.func1"] = 1
	// A manager that has been used keeps the goroutine that owns its state.
	c.idleGoroutines["slipway/resourcemgr/internal/managers.(*owner).run"] = len(churnManagers)
	return c
}

// abandon sends a request, and cancels it.
func (c *churner) abandon(method string, params M) {
	request := c.Send(method, params)
	c.Notify("$/cancelRequest", M{"id": request})
	c.Reply(request)
}

// work takes four jobs through a manager: a plain one, one with a build, one that is watched and cancelled, and one
// on a terminal.
func (c *churner) work(manager string) {
	on := func(code string, more ...M) M { return st.Shell(code, append(more, M{"manager": manager})...) }
	plain := c.Send("job/run", M{"launch": on("echo hello"), "follow": true})
	built := c.Send("job/run", M{"launch": on("exit 3", M{"cwd": "build", "build": M{"command": "echo made"}})})
	c.Do("manager/watch", M{"name": manager})

	id := c.Submit(on("echo ready; exec sleep 1000")).ID
	for _, stream := range []string{"stdout", "stdout", "stderr"} {
		st.Call[st.Page](c.Client, "job/output", M{"id": id, "stream": stream, "follow": true})
	}
	c.Sees(id, "ready")
	c.Do("job/unfollow", M{"id": id, "stream": "stderr"})
	c.Do("job/wait", M{"id": id, "timeout": "1ms"})
	c.Do("job/get", M{"id": id, "refresh": true})
	c.abandon("job/wait", M{"id": id})
	c.abandon("job/follow", M{"id": id})
	c.abandon("manager/nodes", M{"name": manager})
	c.Fail("notFound", "job/output", M{"id": "nothing", "follow": true})
	c.Do("job/cancel", M{"id": id})

	typed := c.Submit(on("read -r line", M{"interactive": true})).ID
	c.Do("job/input", M{"id": typed, "text": "\n"})
	require.Equal(c.T, "completed", c.Wait(typed).State)
	require.Equal(c.T, "cancelled", c.Wait(id).State)
	require.Equal(c.T, "hello\n", st.Result[st.Ran](c.Client, plain).Stdout)
	require.Equal(c.T, "failed 3", st.Result[st.Ran](c.Client, built).Job.End())
	c.Do("job/list", M{"limit": 20})
	c.Do("job/forget", M{"id": id})
	c.Do("manager/unwatch", M{"name": manager})
}

// interrupt cuts the link under a job that is waited for and followed, and then stops and starts the managers.
func (c *churner) interrupt() {
	id := c.Running(remotetest.Shell("echo ready; exec sleep 1000"))
	following, logins := c.Send("job/follow", M{"id": id}), c.Chain.Logins()
	c.Chain.Cut()
	st.Until(c.T, "a new login", func() bool { return c.Chain.Logins() > logins })
	for _, manager := range churnManagers {
		c.Do("manager/stop", M{"name": manager})
		c.Do("manager/start", M{"name": manager})
	}
	c.Do("job/cancel", M{"id": id})
	require.Nil(c.T, c.Reply(following).Error)
}

// beyond lists what is counted more often than at rest, by over a margin.
func beyond(counts, idle map[string]int, margin int) (excess []string) {
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		if counts[name] > idle[name]+margin {
			excess = append(excess, fmt.Sprint(counts[name], " of ", name))
		}
	}
	return excess
}

// settle waits until nothing is in excess, and else fails with what is.
func (c *churner) settle(excess func() []string) {
	c.T.Helper()
	deadline := time.Now().Add(st.Timeout / 2)
	st.Until(c.T, "the service to settle", func() bool {
		left := excess()
		late := time.Now().After(deadline)
		require.False(c.T, len(left) > 0 && late, "the service still holds %s", strings.Join(left, "\n"))
		return len(left) == 0
	})
}

// settleAll requires that no more than a link's worth is held while the managers run, and
// nothing once they have stopped. Descriptors come first, since a probe collects garbage.
func (c *churner) settleAll() {
	c.T.Helper()
	const shells = 8
	descriptors := func(links int) func() []string {
		return func() []string {
			open := c.Descriptors()
			open["socket"] -= links
			// One lock shows that the process lives.
			return slices.DeleteFunc(beyond(open, c.idleDescriptors, 0), func(held string) bool {
				return strings.HasPrefix(held, "1 of "+c.State+"/owners/")
			})
		}
	}
	c.settle(descriptors(1))
	c.settle(func() []string { return beyond(c.Probe().Goroutines, c.idleGoroutines, shells) })
	for _, manager := range churnManagers {
		c.Do("manager/stop", M{"name": manager})
	}
	c.settle(descriptors(0))
	c.settle(func() []string { return beyond(c.Probe().Goroutines, c.idleGoroutines, 0) })
}

func TestChurnLeaksNoGoroutineOrDescriptor(t *testing.T) {
	t.Parallel()
	c := newChurner(t)
	c.work("here")
	c.interrupt()
	// What leaks only until its link ends must outnumber what the link's shells hold.
	for range 9 {
		c.work("forge")
	}
	c.settleAll()
}
