//go:build unix

package local

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	st "slipway/e2e/internal/slipwaytest"
)

func TestPagesSplitNoCharacter(t *testing.T) {
	c := st.Serve(t)
	written := strings.Repeat("aé世🚀", 5) + "\xff\xc3(\x00" + "\xe4\xb8"
	c.Write("bytes", written)
	id := c.RunJob(M{"program": "cat", "stdin": "bytes"}).Job.ID
	for limit := 1; limit <= 11; limit++ {
		var text, data string
		for page := (st.Page{}); !page.Done; {
			page = st.Call[st.Page](c, "job/output", M{"id": id, "offset": page.Next, "limit": limit, "raw": true})
			text, data = text+page.Text, data+string(page.Data)
		}
		require.Equal(t, written, data)
		require.Equal(t, strings.Repeat("aé世🚀", 5)+"\ufffd\ufffd(\x00\ufffd\ufffd", text)
	}
	tail := st.Call[st.Page](c, "job/output", M{"id": id, "offset": -12})
	require.Equal(t, st.Page{Text: "🚀\ufffd\ufffd(\x00\ufffd\ufffd", Offset: 46, Next: 56, Size: 56, Done: true}, tail)
	beyond := st.Call[st.Page](c, "job/output", M{"id": id, "offset": 99})
	require.Equal(t, st.Page{Offset: 99, Next: 99, Size: 56, Done: true}, beyond)
}

func TestHugeOutputIsPaged(t *testing.T) {
	c := st.Serve(t)
	ran := c.RunJob(st.Shell("yes | head -c 200000; echo end"))
	require.True(t, ran.Truncated)
	require.Len(t, ran.Stdout, 64<<10)
	require.True(t, strings.HasSuffix(ran.Stdout, "y\nend\n"))
	// A file with a hole takes no room.
	require.NoError(t, os.Truncate(ran.Job.Stdout, 1<<40))
	page := st.Call[st.Page](c, "job/output", M{"id": ran.Job.ID, "offset": 1 << 39, "limit": 1 << 40})
	require.Equal(t, 1<<20, len(page.Text))
	require.Equal(t, int64(1<<39+1<<20), page.Next)
	require.False(t, page.Done)
}

func TestFollowing(t *testing.T) {
	c := st.Serve(t)
	id := c.Submit(st.Shell(`printf 'one \344'; until [ -e go ]; do sleep 0.05; done; ` +
		`printf '\270\226 two'; seq 100000; echo quiet >&2`)).ID
	c.Sees(id, "one ")
	first := st.Call[st.Page](c, "job/output", M{"id": id, "follow": true})
	require.Equal(t, st.Page{Text: "one ", Next: 4, Size: 5}, first)
	c.Do("job/output", M{"id": id, "follow": true, "stream": "stderr"})
	c.Do("job/unfollow", M{"id": id, "stream": "stderr"})
	c.Write("go", "")
	st.Notified(c, "job/outputted", func(page st.Page) bool { return page.Done })
	c.CloseInput()
	text, next := first.Text, first.Next
	for _, page := range st.Notifications[st.Page](c, "job/outputted") {
		require.Equal(t, id, page.ID)
		require.Equal(t, "stdout", page.Stream)
		require.Equal(t, next, page.Offset)
		text, next = text+page.Text, page.Next
	}
	whole, err := os.ReadFile(c.Serve().Wait(id).Stdout)
	require.NoError(t, err)
	require.Equal(t, string(whole), text)
	require.True(t, strings.HasPrefix(text, "one 世 two1\n"))
}

func TestViewsFollowOneStreamAndStopAlone(t *testing.T) {
	c := st.Serve(t)
	type page struct {
		FollowID, Text string
		Done           bool
	}
	launch := st.Shell(st.UntilGo + "echo two")
	run := c.Send("job/run", M{"id": "a", "launch": launch, "follow": true, "followId": "run"})
	stopped := c.Send("job/follow", M{"id": "a", "followId": "stopped"})
	kept := c.Send("job/follow", M{"id": "a", "followId": "kept"})
	for _, view := range []string{"run", "stopped", "kept"} {
		st.Notified(c, "job/outputted", func(p page) bool { return p.FollowID == view && p.Text == "ready\n" })
	}
	for _, view := range []string{"", "pane", "pane 2"} {
		c.Do("job/output", M{"id": "a", "follow": true, "followId": view})
	}
	c.Do("job/unfollow", M{"id": "a"})
	for _, view := range []string{"run", "pane", "stopped"} {
		c.Do("job/unfollow", M{"followId": view})
	}
	require.Contains(t, []string{"submitting", "queued", "running"}, st.Result[st.Job](c, stopped).State)
	c.Fail("invalid", "job/unfollow", nil)

	c.Write("go", "")
	require.Equal(t, "completed", st.Result[st.Job](c, kept).State)
	require.Equal(t, "ready\ntwo\n", st.Result[st.Ran](c, run).Stdout)
	st.Notified(c, "job/outputted", func(p page) bool { return p.FollowID == "pane 2" && p.Done })
	shown := map[string]string{}
	for _, p := range st.Notifications[page](c, "job/outputted") {
		shown[p.FollowID] += p.Text
	}
	want := map[string]string{"run": "ready\n", "stopped": "ready\n", "kept": "ready\ntwo\n", "pane 2": "two\n"}
	require.Equal(t, want, shown)
}

func TestEndOfInputEndsAFollow(t *testing.T) {
	c := st.Serve(t)
	id := c.Submit(st.Shell(st.UntilGo)).ID
	c.Do("job/output", M{"id": id, "follow": true})
	c.Do("manager/watch", M{"name": "local"})
	c.CloseInput()
	require.Zero(t, c.Process.ProcessState.ExitCode())
	require.Equal(t, "running", c.Serve().Do("job/wait", M{"id": id, "until": "running"}).State)
}

func TestAFileThatStreamsOrTasksShareIsShownOnce(t *testing.T) {
	h := st.ParallelHome(t)
	args := []string{
		"--array", "1-3%1", "--stdout", "all", "--stderr", "all", "sh", "-c", "echo $SLIPWAY_TASK; echo e >&2",
	}
	out := h.Run(append([]string{"run"}, args...)...)
	require.Equal(t, "1\ne\n2\ne\n3\ne\n", out.Stdout)
	require.NotContains(t, out.Stderr, "\ne\n")
	ran := st.Decode[st.Ran](t, []byte(h.Run(append([]string{"run", "--json"}, args...)...).Stdout))
	require.Equal(t, st.Ran{Job: ran.Job, Stdout: out.Stdout + out.Stdout}, ran)
}

func TestAFollowStartsAgainOnAFileThatShrinks(t *testing.T) {
	c := st.Serve(t)
	id := c.Submit(st.Shell(st.UntilGo+"echo new >log", M{"stdout": "log"})).ID
	c.Sees(id, "ready")
	c.Do("job/output", M{"id": id, "follow": true})
	c.Write("go", "")
	page, _ := st.Notified(c, "job/outputted", func(page st.Page) bool { return page.Text != "" })
	require.Equal(t, int64(0), page.Offset)
	require.Equal(t, "new\n", page.Text)
}

func TestAJobWhoseOutputIsLostRunsOnAndFails(t *testing.T) {
	c := st.Serve(t)
	if _, err := os.Stat("/dev/full"); err != nil {
		t.Skip("there is no /dev/full")
	}
	job := c.Submit(st.Shell("seq 100000; echo kept >result", M{"hold": true}))
	job = c.Do("job/wait", M{"id": job.ID, "until": "held"})
	require.NoError(t, os.Symlink("/dev/full", job.Directory+"/stdout"))
	c.Do("job/release", M{"id": job.ID})
	require.Equal(t, "failed 0 diskFull", c.Wait(job.ID).End())
	require.Equal(t, "kept\n", c.Read("result"))
}

func TestAProcessThatKeepsTheOutputOpenDoesNotHoldUpTheJob(t *testing.T) {
	c := st.Serve(t)
	st.Need(t, "setsid")
	ran := c.RunJob(st.Shell(`setsid sh -c 'touch detached; until [ -e go ]; do sleep 0.05; done; echo late' &
		until [ -e detached ]; do sleep 0.05; done; echo done`))
	require.Equal(t, "completed 0", ran.Job.End())
	require.Equal(t, "done\n", ran.Stdout)
	c.Write("go", "")
	st.Until(t, "the late line", func() bool {
		text, _ := os.ReadFile(ran.Job.Stdout)
		return string(text) == "done\nlate\n"
	})
}

// ssh does this to the streams that it shares with a program.
func TestOutputThatWasMadeNonBlockingArrivesWhole(t *testing.T) {
	c := st.Serve(t)
	st.Need(t, "perl")
	job := c.Wait(c.Submit(st.Shell(`perl -MFcntl -e 'fcntl STDOUT, F_SETFL, O_NONBLOCK;
		select undef, undef, undef, 0.01 while O_NONBLOCK & fcntl STDOUT, F_GETFL, 0'; head -c 30000000 /dev/zero`)).ID)
	require.Equal(t, "completed 0", job.End())
	file, err := os.Stat(job.Stdout)
	require.NoError(t, err)
	require.EqualValues(t, 30000000, file.Size())
}
