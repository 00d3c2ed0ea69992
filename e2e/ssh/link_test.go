//go:build linux

package ssh

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/e2e/internal/remotetest"
	st "slipway/e2e/internal/slipwaytest"
	"slipway/e2e/internal/slurmtest"
	"slipway/resourcemgr/sshtest"
)

func TestSSHOutlivesADeadLink(t *testing.T) {
	for name, kill := range map[string]func(*sshtest.Chain){
		"cut":    (*sshtest.Chain).Cut,
		"frozen": (*sshtest.Chain).Freeze,
	} {
		t.Run(name, func(t *testing.T) {
			l := remotetest.OverSSH(t, sshtest.Options{Gateways: 2}, M{"pollInterval": "1h"})
			l.QuickKeepalives()
			code := `echo ready; n=0; until [ -e stop ]; do echo "é $((n += 1))"; sleep 0.02; done; echo $n >count`
			counter := l.Running(remotetest.Shell(code))
			ending := l.Running(remotetest.Shell(st.UntilGo + "exit 6"))
			first := st.Call[st.Page](l.Client, "job/output", M{"id": counter, "follow": true})
			l.Chain.Refuse(true)
			kill(l.Chain)
			stale := l.Changed(ending, func(job st.Job) bool { return job.Stale })
			assert.Equal(t, "running", stale.State)
			assert.Contains(t, untilManager(l, func(m managerState) bool { return m.State == "error" }).Error, "gw1")
			l.Put("go", "")
			st.Until(t, "the job's end", func() bool { return !l.Runs("exit 6") })
			l.Chain.Restore()

			assert.Equal(t, "failed 6", l.Wait(ending).End())
			st.Until(t, "a state that is fresh", func() bool { return !l.Do("job/get", M{"id": counter}).Stale })
			l.Put("stop", "")
			st.Notified(l.Client, "job/outputted", func(page st.Page) bool { return page.Done })
			got := first.Text
			for _, page := range st.Notifications[st.Page](l.Client, "job/outputted") {
				got += page.Text
			}
			want := "ready\n"
			for n := 1; !strings.HasSuffix(want, " "+l.Get("count")); n++ {
				want += fmt.Sprintf("é %d\n", n)
			}
			assert.Equal(t, want, got)
		})
	}
}

// cutEachStep submits jobs, and cuts the link one step later each time, until a submission gets through whole.
func cutEachStep(l *remotetest.Laptop, launch func(step int) M) (steps int) {
	for cut := true; cut; steps++ {
		l.Do("manager/start", M{"name": "forge"})
		l.Chain.CutAfter(steps)
		id := l.Submit(launch(steps)).ID
		cut = !l.Chain.Restore()
		require.Equal(l.T, "completed 0", l.Wait(id).End(), "step %d", steps)
	}
	return steps
}

func counted(step int) string { return fmt.Sprintf("echo step %d >>~/ran", step) }

func ranEachOnce(l *remotetest.Laptop, steps int) {
	require.Greater(l.T, steps, 2)
	var want string
	for step := range steps {
		want += fmt.Sprintf("step %d\n", step)
	}
	assert.Equal(l.T, want, l.Get("ran"))
}

func TestSSHMakesOneJobOfASubmissionThatIsCut(t *testing.T) {
	t.Run("on slurm", func(t *testing.T) {
		t.Parallel()
		cluster, chain := slurmtest.StartBehindGateways(t)
		l := remotetest.NewLaptop(t, chain, M{"definition": "slurm"})
		steps := cutEachStep(l, func(step int) M { return remotetest.Shell(counted(step)) })
		ranEachOnce(l, steps)
		assert.Len(t, strings.Fields(cluster.Run("squeue", "--noheader", "--states=all", "--format=%i")), steps)
	})
	t.Run("after sbatch has queued it", func(t *testing.T) {
		t.Parallel()
		cluster, chain := slurmtest.StartBehindGateways(t)
		l := remotetest.NewLaptop(t, chain, M{"definition": "slurm", "setup": "PATH=~/bin:$PATH"})
		l.Put("bin/sbatch", "#!/bin/sh\n/usr/bin/sbatch \"$@\" && sleep 983\n")
		submit := l.Send("job/submit", M{"launch": remotetest.Shell("true", M{"hold": true})})
		st.Until(t, "sbatch", func() bool { return l.Runs("sleep 983") })
		chain.Cut()
		job := st.Result[st.Job](l.Client, submit)
		assert.Equal(t, "held", job.State)
		assert.Equal(t, job.NativeID, cluster.Run("squeue", "--noheader", "--states=all", "--format=%i"))
	})
	t.Run("on a workstation", func(t *testing.T) {
		l := remotetest.OverSSH(t, sshtest.Options{})
		ranEachOnce(l, cutEachStep(l, func(step int) M { return remotetest.Shell(counted(step)) }))
	})
	t.Run("with a sync and a build", func(t *testing.T) {
		l := remotetest.OverSSH(t, sshtest.Options{})
		ranEachOnce(l, cutEachStep(l, func(step int) M {
			l.Write("source/text", counted(step))
			return remotetest.Shell("sh ./built", M{
				"cwd":   "copy",
				"sync":  M{"from": "source"},
				"build": M{"command": "cp text built"},
			})
		}))
	})
}

func TestSSHEndsTheBuildOfAFrozenLinkBeforeTheNext(t *testing.T) {
	l := remotetest.OverSSH(t, sshtest.Options{})
	l.QuickKeepalives()
	run := l.Send("job/run", M{
		"launch": remotetest.Shell("echo ran", M{
			"build": M{"command": "if mkdir first; then sleep 982; fi; ! pgrep -f 'slee[p] 982$'"},
		}),
	})
	st.Until(t, "the build", func() bool { return l.Runs("sleep 982") && l.Exists("first") })
	l.Chain.Freeze()
	ran := st.Result[st.Ran](l.Client, run)
	assert.Equal(t, "ran\n", ran.Stdout, ran.Build)
}

func TestSSHCancelsAJobThatHasLostItsTerminal(t *testing.T) {
	for name, kill := range map[string]func(*sshtest.Chain){
		"cut":    (*sshtest.Chain).Cut,
		"frozen": (*sshtest.Chain).Freeze,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			cluster, chain := slurmtest.StartBehindGateways(t)
			l := remotetest.NewLaptop(t, chain, M{"definition": "slurm", "pollInterval": "1h"})
			l.QuickKeepalives()
			id := l.Running(remotetest.Shell("echo ready; sleep 600", M{"interactive": true}))
			chain.Refuse(true)
			kill(chain)
			l.Changed(id, func(job st.Job) bool { return len(job.Warnings) > 0 })
			l.Fail("conflict", "job/input", M{"id": id, "text": "x"})
			chain.Restore()
			job := l.Wait(id)
			assert.Equal(t, "cancelled", job.State)
			assert.Equal(t, []string{"its terminal was lost with the link to forge"}, job.Warnings)
			st.Until(t, "an empty queue", func() bool { return cluster.Run("squeue", "--noheader") == "" })
		})
	}
}

func TestSSHCancelsAJobThatNeverLeftWithoutItsHost(t *testing.T) {
	l := remotetest.OverSSH(t, sshtest.Options{})
	l.Chain.Refuse(true)
	for _, id := range []string{"dropped", "dropped", "sent"} {
		l.Fail("unreachable", "job/submit", M{"id": id, "launch": remotetest.Shell("true", M{"hold": true})})
	}
	assert.Equal(t, "job dropped is cancelled\n", l.Run("cancel", "dropped").Stdout)

	l.Chain.Restore()
	l.Do("job/submit", M{"id": "sent", "launch": remotetest.Shell("true", M{"hold": true})})
	l.Chain.Refuse(true)
	l.Chain.Cut()
	l.Fail("unreachable", "job/cancel", M{"id": "sent"})
	assert.Equal(t, "held", l.Do("job/get", M{"id": "sent"}).State)
}

func TestSSHDoesNotLookForAJobOnAnotherHost(t *testing.T) {
	l := remotetest.OverSSH(t, sshtest.Options{})
	id := l.Running(remotetest.Shell(st.UntilGo))
	l.Close()
	l.Write(l.Config+"/managers/forge.toml", "definition = 'local'\n")
	c := l.Serve()
	job := c.Do("job/get", M{"id": id, "refresh": true})
	assert.Equal(t, "running", job.State)
	assert.True(t, job.Stale)
	assert.Contains(t, c.Fail("notFound", "job/cancel", M{"id": id}).Message, "is on forge")
}

func TestSSHLeavesTheUsersControlMasterAsItWas(t *testing.T) {
	l := remotetest.OverSSH(t, sshtest.Options{})
	ssh := l.StartMaster()
	l.Write(l.Chain.Config, fmt.Sprintf("ControlPath %q\n%s", filepath.Join(l.Dir, "master"), st.ReadFile(l.Chain.Config)))
	idle := l.Chain.Processes()
	for range 2 {
		c := l.Serve()
		id := c.RunJob(remotetest.Shell("seq 1000000")).Job.ID
		c.Send("job/output", M{"id": id, "follow": true})
		st.Notified(c, "job/outputted", func(M) bool { return true })
		c.CloseInput()
		st.Until(t, "the end of its shells", func() bool { return len(l.Chain.Processes()) == len(idle) })
	}
	require.NoError(t, exec.Command("ssh", append(ssh, "-O", "check", "forge")...).Run())
	assert.Equal(t, 1, l.Chain.Logins())
}
