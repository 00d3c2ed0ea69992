//go:build unix

package local

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	st "slipway/e2e/internal/slipwaytest"
)

func TestAJobOutlivesSlipway(t *testing.T) {
	c := st.Serve(t)
	id := c.Submit(st.Shell(st.UntilGo + "echo done; exit 42")).ID
	code := "trap 'touch stopped; exit 0' TERM; while :; do sleep 0.1; done"
	limited := c.Submit(st.Shell(code, M{"resources": M{"walltime": "1s"}})).ID
	c.Sees(id, "ready")
	c.Kill()
	c = c.Serve()
	running := c.Do("job/get", M{"id": id})
	require.Equal(t, "running", running.State)
	require.False(t, running.Stale)
	c.Kill()
	c.Write("go", "")
	st.Until(t, "both jobs to end", func() bool {
		_, err := os.Stat(c.Path("stopped"))
		return err == nil && st.ProcessState(running.NativeID) == ""
	})
	c = c.Serve()
	require.Equal(t, "failed 42", c.Do("job/get", M{"id": id}).End())
	require.Equal(t, "ready\ndone\n", c.Sees(id, ""))
	require.Equal(t, "failed 0 TERM timeout", c.Wait(limited).End())
}

func TestKilledAtAnyMomentEachJobRunsOnce(t *testing.T) {
	t.Parallel()
	const rounds, perRound = 12, 8
	h, random := st.NewHome(t), rand.New(rand.NewPCG(1, 2))
	request := func(n int) M {
		return M{"id": fmt.Sprint(n), "launch": st.Shell(fmt.Sprintf("echo %d >>runs; exit %[1]d", n))}
	}
	for round := range rounds {
		c := h.Serve()
		for n := range perRound {
			c.Send("job/submit", request(round*perRound+n))
		}
		// The others are then at every stage from unread to ended.
		revision := 1 + random.IntN(3)
		c.Changed(fmt.Sprint(round*perRound+random.IntN(perRound)), func(job st.Job) bool {
			return job.Revision >= revision
		})
		c.Kill()
	}
	c := h.Serve()
	for _, job := range st.Call[struct{ Jobs []st.Job }](c, "job/list", M{"state": "submitting"}).Jobs {
		if job = c.Wait(job.ID); job.State == "submitting" {
			require.Equal(t, "interrupted", job.Reason)
		}
	}
	var want []string
	for n := range rounds * perRound {
		job := st.Call[st.Ran](c, "job/run", request(n)).Job
		require.NotNil(t, job.ExitCode, job)
		require.Equal(t, n, *job.ExitCode)
		want = append(want, fmt.Sprint(n))
	}
	require.ElementsMatch(t, want, strings.Fields(h.Read("runs")))
}

func TestARepeatedIDNeverRunsTwice(t *testing.T) {
	t.Parallel()
	h := st.NewHome(t)
	clients := []*st.Client{h.Serve(), h.Serve(), h.Serve()}
	for n := range 10 {
		request := M{"id": fmt.Sprint("Job", n), "launch": st.Shell("echo x >>runs; echo $$")}
		var ids []int
		for _, c := range clients {
			ids = append(ids, c.Send("job/run", request))
		}
		first := st.Result[st.Ran](clients[0], ids[0])
		for i, c := range clients {
			ran := st.Result[st.Ran](c, ids[i])
			require.Equal(t, "completed 0", ran.Job.End())
			require.Equal(t, first.Stdout, ran.Stdout)
		}
	}
	require.Len(t, strings.Fields(h.Read("runs")), 10)
	clients[0].Fail("conflict", "job/submit", M{"id": "Job0", "launch": st.Shell("true")})
	otherCase := st.Call[st.Ran](clients[0], "job/run", M{"id": "job0", "launch": st.Shell("false")}).Job.End()
	require.Equal(t, "failed 1", otherCase)
}

func TestProcessesTellEachOtherOfChanges(t *testing.T) {
	editor := st.Serve(t)
	editor.Do("job/list", nil)
	id := strings.TrimSpace(editor.Run("submit", "sh", "-c", st.UntilGo).Stdout)
	editor.Changed(id, func(st.Job) bool { return true })
	require.Zero(t, editor.Run("cancel", id).Code)
	editor.Changed(id, func(job st.Job) bool { return job.State == "cancelled" })
}

func TestAReusedPidIsNeverSignalled(t *testing.T) {
	c := st.Serve(t)
	stranger := exec.Command("sleep", "600")
	stranger.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	require.NoError(t, stranger.Start())
	defer func() { _, _ = stranger.Process.Kill(), stranger.Wait() }()
	var jobs []st.Job
	for range 2 {
		jobs = append(jobs, c.Submit(st.Shell(st.UntilGo)))
		c.Sees(jobs[len(jobs)-1].ID, "ready")
	}
	c.Kill()
	// As after a reboot, the jobs are gone without a word and their pid is another's.
	for _, job := range jobs {
		pid, _ := strconv.Atoi(job.NativeID)
		require.NoError(t, syscall.Kill(-pid, syscall.SIGKILL))
		st.EditRecord(c.Home, job.ID, `"`+job.NativeID+`"`, fmt.Sprintf(`"%d"`, stranger.Process.Pid))
		c.Write(job.Directory+"/started", fmt.Sprintln(stranger.Process.Pid))
	}
	c = c.Serve()
	require.NotNil(t, c.Reply(c.Send("job/signal", M{"id": jobs[0].ID, "signal": "KILL"})).Error)
	require.NotNil(t, c.Reply(c.Send("job/suspend", M{"id": jobs[0].ID})).Error)
	c.Do("job/cancel", M{"id": jobs[0].ID})
	lost := c.Wait(jobs[1].ID)
	require.Equal(t, "lost", lost.State)
	require.Nil(t, lost.ExitCode)
	require.Equal(t, "S", st.ProcessState(strconv.Itoa(stranger.Process.Pid)))

	// Its last words arrive late, as they can over NFS.
	c.Write(lost.Directory+"/journal", "@start node\n@run 1\n@end 0 \n")
	require.Equal(t, "completed 0", c.Do("job/get", M{"id": lost.ID}).End())
}

func TestAJobOnAnotherMachineIsNotLost(t *testing.T) {
	c := st.Serve(t)
	job := c.Submit(st.Shell(st.UntilGo))
	c.Sees(job.ID, "ready")
	c.Close()
	name, _ := os.Hostname()
	st.EditRecord(c.Home, job.ID, `"machine":"`+name, `"machine":"login2`)
	c = c.Serve()
	seen := c.Do("job/get", M{"id": job.ID})
	require.Equal(t, "running", seen.State)
	require.True(t, seen.Stale)
	require.Contains(t, c.Fail("unreachable", "job/cancel", M{"id": job.ID}).Message, "login2")
	c.Write("go", "")
	require.Equal(t, "completed 0", c.Wait(job.ID).End())
}

func TestABadRecordHarmsNoOtherJob(t *testing.T) {
	c := st.Serve(t)
	for _, id := range []string{"good", "empty", "cut", "other", "newer"} {
		c.Do("job/run", M{"id": id, "launch": st.Shell("true")})
	}
	c.Close()
	c.Write(st.RecordPath(c.Home, "empty"), "")
	c.Write(st.RecordPath(c.Home, "cut"), `{"format":1,"id":"cut","sta`)
	c.Write(st.RecordPath(c.Home, "other"), `{"format":1,"id":"other","state":"done"}`)
	newer := st.EditRecord(c.Home, "newer", `"format":1`, `"format":99`)
	// The index is rebuilt from the records.
	require.NoError(t, os.RemoveAll(filepath.Join(c.State, "ended")))
	c = c.Serve()
	listing := st.Call[struct {
		Jobs     []st.Job
		Warnings []string
	}](c, "job/list", nil)
	require.Len(t, listing.Jobs, 1)
	require.Equal(t, "completed 0", listing.Jobs[0].End())
	require.Len(t, listing.Warnings, 4)
	for _, id := range []string{"empty", "cut", "other"} {
		require.Contains(t, c.Fail("invalid", "job/get", M{"id": id}).Message, st.RecordPath(c.Home, id))
		c.Fail("invalid", "job/submit", M{"id": id, "launch": st.Shell("true")})
	}
	for _, method := range []string{"job/get", "job/cancel", "job/forget"} {
		require.Contains(t, c.Fail("unsupported", method, M{"id": "newer"}).Message, "newer Slipway")
	}
	kept, _ := os.ReadFile(st.RecordPath(c.Home, "newer"))
	require.Equal(t, newer, string(kept))
	c.Do("job/forget", M{"id": "cut"})
	aside, _ := filepath.Glob(st.RecordPath(c.Home, "cut") + ".damaged-*")
	require.Len(t, aside, 1)
	require.Equal(t, "completed 0", st.Call[st.Ran](c, "job/run", M{"id": "cut", "launch": st.Shell("true")}).Job.End())
}

func TestAFullDiskHarmsNoJob(t *testing.T) {
	h := st.ParallelHome(t)
	ownDisk(h)
	c := h.Serve()
	finished := c.RunJob(st.Shell("exit 1")).Job.ID
	ending, cancelled := c.Submit(st.Shell(st.UntilGo+"exit 2")).ID, c.Submit(st.Shell("echo ready; sleep 600")).ID
	c.Sees(ending, "ready")
	c.Sees(cancelled, "ready")
	c.Do("job/wait", M{"id": cancelled, "until": "running"})
	filler := filepath.Join(h.State, "filler")
	require.ErrorIs(t, os.WriteFile(filler, make([]byte, 2<<20), 0o600), syscall.ENOSPC)

	failure := c.Fail("limit", "job/submit", M{"id": "new", "launch": st.Shell("touch ran")})
	require.Contains(t, failure.Message, "no space left")
	c.Do("job/cancel", M{"id": cancelled})
	require.Equal(t, "cancelled TERM", c.Wait(cancelled).End())
	c.Write("go", "")
	require.Equal(t, "failed 2", c.Wait(ending).End())
	c.Close()
	require.NoFileExists(t, h.Path("ran"))

	for range 2 {
		c = h.Serve()
		for id, want := range map[string]string{finished: "failed 1", ending: "failed 2", cancelled: "cancelled TERM"} {
			require.Equal(t, want, c.Wait(id).End())
		}
		c.Close()
		require.NoError(t, os.RemoveAll(filler))
	}
	resent := st.Call[st.Ran](h.Serve(), "job/run", M{"id": "new", "launch": st.Shell("touch ran")}).Job.End()
	require.Equal(t, "completed 0", resent)
}

// ownDisk puts the state folder on a small file system.
func ownDisk(h *st.Home) {
	require.NoError(h.T, os.MkdirAll(h.State, 0o700))
	if output, err := exec.Command("mount", "-t", "tmpfs", "-o", "size=1m", "tmpfs", h.State).CombinedOutput(); err != nil {
		st.Missing(h.T, "a small file system cannot be mounted: %s", output)
	}
	h.T.Cleanup(func() { _ = exec.Command("umount", "-l", h.State).Run() })
}
