//go:build linux

package keeper_test

import (
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/definitions/internal/keeper"
)

// hooks has two nodes, which are both this machine. Like pbsdsh, the way to the second carries nothing but arguments.
const hooks = `
slipway_nodes() { printf '%s\n' n1 n1 'n2 2 2'; }
slipway_on_node() {
	shift
	env -i PATH="$PATH" CUDA_VISIBLE_DEVICES=5,7 "$@" </dev/null >/dev/null 2>&1
	return 0
}
slipway_narrow() { export NARROWED="$slipway_ranks $slipway_setting_flavour"; }
`

type allocation struct {
	t                   *testing.T
	root, files, folder string
	// token makes the names of jobs differ from those of other tests, whose processes are on the same machine.
	token string
	// programs is a folder to put first in the keeper's PATH, if any.
	programs string
	process  *exec.Cmd
	exited   chan struct{}
}

func newAllocation(t *testing.T) *allocation {
	t.Parallel()
	base := filepath.Join(t.TempDir(), "it's here")
	a := &allocation{t: t, root: base + "/jobs", files: base + "/files", token: "." + rand.Text()}
	a.folder = "nodes" + a.token
	require.NoError(t, os.MkdirAll(a.root+"/"+a.folder, 0o700))
	require.NoError(t, os.MkdirAll(a.files, 0o700))
	for name, data := range keeper.Files([]byte(hooks)) {
		require.NoError(t, os.WriteFile(a.files+"/"+name, data, 0o600))
	}
	return a
}

// start runs the keeper in a process group of its own, and waits until it is open.
func (a *allocation) start(arguments ...string) {
	a.process = exec.Command("sh", append([]string{
		a.files + "/" + keeper.Program, a.root + "/" + a.folder, a.root + "/note",
		"idle=600", "setting_killWait=1", "setting_flavour=it's plain",
	}, arguments...)...)
	a.process.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	a.process.Stderr = os.Stderr
	if a.programs != "" {
		a.process.Env = append(os.Environ(), "PATH="+a.programs+":"+os.Getenv("PATH"))
	}
	require.NoError(a.t, a.process.Start())
	process, exited := a.process, make(chan struct{})
	a.exited = exited
	go func() {
		_ = process.Wait()
		close(exited)
	}()
	a.t.Cleanup(func() {
		_ = process.Process.Signal(syscall.SIGTERM)
		<-exited
	})
	a.until("the keeper's note", func() bool { return os.Remove(a.root+"/note") == nil })
}

// replace has the keeper run code in place of a program. Unless that exits, the program, which is $real, runs after it.
func (a *allocation) replace(program, code string) {
	path, err := exec.LookPath(program)
	require.NoError(a.t, err)
	a.programs = a.t.TempDir()
	script := "#!/bin/sh\nreal=" + path + "\n" + code + "\nexec \"$real\" \"$@\"\n"
	// A child that another test forks meanwhile would hold the file open, and it could not be run.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	require.NoError(a.t, os.WriteFile(a.programs+"/"+program, []byte(script), 0o700))
}

func (a *allocation) until(what string, holds func() bool) {
	a.t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(20 * time.Millisecond) {
		log := a.read("nodes", "keeper/log")
		require.True(a.t, time.Now().Before(deadline), "waiting for %s; the log has:\n%s", what, log)
	}
}

func (a *allocation) control(verb string, arguments ...string) *exec.Cmd {
	return exec.Command("sh", append([]string{a.files + "/keeper-control.sh", verb, a.root}, arguments...)...)
}

func (a *allocation) do(verb, job string, arguments ...string) {
	a.t.Helper()
	output, err := a.control(verb, append([]string{job + a.token}, arguments...)...).CombinedOutput()
	require.NoError(a.t, err, "%s", output)
}

// trySubmit sends a job whose script is code, which runs in the job's folder. It returns the words of a refusal.
func (a *allocation) trySubmit(job, code string, needs ...string) string {
	folder := a.root + "/" + job + a.token
	require.NoError(a.t, os.MkdirAll(folder, 0o700))
	script := "#!/bin/sh\ncd \"${0%/*}\" && : >started\n" + code + "\n"
	require.NoError(a.t, os.WriteFile(folder+"/job.sh", []byte(script), 0o600))
	output, err := a.control("submit", append([]string{job + a.token, a.folder}, needs...)...).CombinedOutput()
	if err == nil {
		return ""
	}
	return string(output)
}

func (a *allocation) submit(job, code string, needs ...string) {
	a.t.Helper()
	require.Empty(a.t, a.trySubmit(job, code, needs...))
}

// status returns a job's state, reason, exit code and nodes, as far as it has them.
func (a *allocation) status(job, ended string) string {
	output, err := a.control("status", "ended="+ended, job+a.token).CombinedOutput()
	require.NoError(a.t, err, "%s", output)
	return strings.TrimSpace(strings.ReplaceAll(strings.TrimPrefix(string(output), job+a.token), " -", ""))
}

func (a *allocation) await(job, status string) {
	a.t.Helper()
	a.until(job+" to be "+status, func() bool { return a.status(job, "-") == status })
}

func (a *allocation) read(job, name string) string {
	data, _ := os.ReadFile(a.root + "/" + job + a.token + "/" + name)
	return strings.TrimSpace(string(data))
}

// pid waits for a job to write a pid into a file.
func (a *allocation) pid(job, name string) (pid int) {
	a.t.Helper()
	a.until(job+"'s file "+name, func() bool {
		pid, _ = strconv.Atoi(a.read(job, name))
		return pid != 0
	})
	return pid
}

func lives(pid int) bool {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	return err == nil && !strings.Contains(string(stat), ") Z ")
}

// rank is the code of a job whose program notes USR1 and INT, and ends with TERM.
const rank = `trap : USR1 INT
SLIPWAY_RANK=0 sh -c 'trap "echo USR1 >>heard" USR1; trap "echo INT >>heard" INT; echo $$ >pid; while :; do sleep 0.1; done'`

func TestAJobSentBeforeTheKeeperStartsRunsOnItsShare(t *testing.T) {
	a := newAllocation(t)
	a.submit("a", `echo "$NARROWED" >seen; exit 3`, "ranks=1", "gpus=1")
	a.submit("large", "", "ranks=5")
	a.submit("unwanted", "", "ranks=1")
	a.do("cancel", "unwanted")
	assert.Equal(t, "queued allocation", a.status("a", "-"))
	assert.Equal(t, "cancelled", a.status("unwanted", "-"))
	assert.Equal(t, "failed neverStarted", a.status("a", a.folder))

	a.start()
	a.await("a", "failed 3 n2")
	assert.Equal(t, "1 it's plain", a.read("a", "seen"))
	assert.Regexp(t, ` 5$`, a.read("a", "keeper.binding"), "the first of the node's own GPUs")
	assert.Equal(t, "failed tooLarge", a.status("large", "-"))
	assert.Contains(t, a.read("large", "scheduler"), "it asks for 5 ranks, and the allocation has 4 cores on 2 nodes")
	assert.NoFileExists(t, a.root+"/unwanted"+a.token+"/started")
	assert.Contains(t, a.trySubmit("larger", "", "ranks=6"), "the job can never fit")
}

func TestCancelAndSignalsReachOneJobOnly(t *testing.T) {
	a := newAllocation(t)
	a.start()
	a.submit("stubborn", `trap '' TERM; setsid env -i sleep 600 & echo $! >pid; wait $!`, "ranks=1")
	a.submit("neighbour", rank, "ranks=1")
	stubborn, neighbour := a.pid("stubborn", "pid"), a.pid("neighbour", "pid")
	a.submit("far", rank, "ranks=2")
	a.pid("far", "pid")

	a.do("signal", "far", "USR1")
	a.until("USR1", func() bool { return a.read("far", "heard") == "USR1" })
	a.do("signal", "far", "INT")
	a.until("INT", func() bool { return a.read("far", "heard") == "USR1\nINT" })
	a.do("cancel", "stubborn")
	a.do("cancel", "far")
	a.await("stubborn", "cancelled n1")
	a.await("far", "cancelled n2")
	assert.False(t, lives(stubborn))
	assert.True(t, lives(neighbour))
	assert.Empty(t, a.read("neighbour", "heard"))
	assert.Equal(t, "running n1", a.status("neighbour", "-"))
}

func TestAJobLeavesNothingBehindAndCannotKillTheKeeper(t *testing.T) {
	a := newAllocation(t)
	a.start()
	a.submit("a", `setsid sleep 600 & echo $! >far; env -i sleep 600 & echo $! >bare`, "ranks=1")
	a.await("a", "completed 0 n1")
	assert.False(t, lives(a.pid("a", "far")))
	assert.False(t, lives(a.pid("a", "bare")))
	a.submit("b", "kill -s KILL 0", "ranks=1")
	a.await("b", "failed 137 n1")
}

func TestAJobEndsAtItsOwnWalltime(t *testing.T) {
	a := newAllocation(t)
	a.start()
	a.submit("a", rank, "ranks=4", "walltime=1")
	a.await("a", "failed timeout n1,n2")
}

func TestACommandRunsOnANode(t *testing.T) {
	a := newAllocation(t)
	a.start()
	a.submit("a", "", "ranks=1", "hold=1")
	enter := a.control("enter", "a"+a.token, "n2.cluster.example")
	enter.Stdin = strings.NewReader(`echo "$CUDA_VISIBLE_DEVICES"; exit 4`)
	output, _ := enter.CombinedOutput()
	assert.Equal(t, "5,7\n", string(output))
	assert.Equal(t, 4, enter.ProcessState.ExitCode())
}

func TestAKeeperThatIsToldToEndSaysWhatItCutOff(t *testing.T) {
	a := newAllocation(t)
	a.start()
	a.submit("a", rank, "ranks=4")
	pid := a.pid("a", "pid")
	a.submit("b", "", "ranks=1")
	require.NoError(t, a.process.Process.Signal(syscall.SIGTERM))
	<-a.exited
	assert.Equal(t, 143, a.process.ProcessState.ExitCode())
	assert.Equal(t, "failed allocationEnded n1,n2", a.status("a", "-"))
	assert.Equal(t, "failed neverStarted", a.status("b", "-"))
	assert.False(t, lives(pid))
	assert.Equal(t, "the allocation has ended\n", a.trySubmit("c", "", "ranks=1"))
}

// A second TERM would interrupt a program that saves its work.
func TestAJobHearsOfItsEndOnceWhomeverTheSchedulerSignals(t *testing.T) {
	a := newAllocation(t)
	a.start()
	const saves = `echo $PPID >step; trap : TERM
SLIPWAY_RANK=0 sh -c 'trap "echo TERM >>heard" TERM; echo $$ >pid; while :; do sleep 0.1; done'`
	for job, toAll := range map[string]bool{"step": false, "all": true} {
		a.submit(job, saves, "ranks=1")
		a.pid(job, "pid")
		step := a.pid(job, "step")
		if toAll {
			// The step comes last, since a scheduler does not wait between its signals, as a busy test may.
			var children []string
			a.until("the sentinel", func() bool {
				output, _ := exec.Command("pgrep", "-P", fmt.Sprint(step), "-x", "sleep").Output()
				children = strings.Fields(string(output))
				return len(children) > 0
			})
			sentinel, _ := strconv.Atoi(children[0])
			require.NoError(t, syscall.Kill(sentinel, syscall.SIGTERM))
			require.NoError(t, syscall.Kill(a.pid(job, "pid"), syscall.SIGTERM))
			a.until("the sentinel's end", func() bool { return !lives(sentinel) })
		}
		require.NoError(t, syscall.Kill(step, syscall.SIGTERM))
		a.until("TERM", func() bool { return a.read(job, "heard") != "" })
		// The program stays until the keeper kills it, so it would hear a second TERM.
		a.do("cancel", job)
		a.await(job, "cancelled n1")
		assert.Equal(t, "TERM", a.read(job, "heard"), job)
	}
}

func TestAJobIsCutOffThoughTheSchedulerGetsToTheKeeperLast(t *testing.T) {
	a := newAllocation(t)
	// This sleep is ended as the scheduler would end it. The next one leaves time for the keeper's own TERM.
	a.replace("sleep", `if [ "$1" = 2 ]; then
	mkdir "${0%/*}/slept" 2>/dev/null && exit 143
	: >"${0%/*}/again"
	until [ -e "${0%/*}/told" ]; do "$real" 0.02; done
fi`)
	a.start()
	a.submit("a", "kill -s KILL $PPID", "ranks=1")
	a.until("the second sleep", func() bool { return os.Remove(a.programs+"/again") == nil })
	require.NoError(t, a.process.Process.Signal(syscall.SIGTERM))
	require.NoError(t, os.WriteFile(a.programs+"/told", nil, 0o600))
	a.await("a", "failed allocationEnded n1")
}

func TestTheJobsOfAKilledKeeperEndToo(t *testing.T) {
	a := newAllocation(t)
	a.start()
	a.submit("a", rank, "ranks=1")
	pid := a.pid("a", "pid")
	a.await("a", "running n1")
	require.NoError(t, syscall.Kill(-a.process.Process.Pid, syscall.SIGKILL))
	a.until("the job's end", func() bool { return !lives(pid) })
	assert.Equal(t, "failed allocationEnded n1", a.status("a", a.folder))
}

// Each job is either refused or run, however it falls against the keeper's end.
func TestAnIdleKeeperEndsAndLosesNoRequest(t *testing.T) {
	a := newAllocation(t)
	a.submit("held", "", "ranks=1", "hold=1")
	a.start("idle=0")
	var accepted []string
	for pause := 100 * time.Millisecond; ; pause += pause / 2 {
		job := fmt.Sprint("j", len(accepted))
		if refusal := a.trySubmit(job, "", "ranks=4"); refusal != "" {
			assert.Equal(t, "the allocation has ended\n", refusal)
			break
		}
		accepted = append(accepted, job)
		time.Sleep(pause)
	}
	<-a.exited
	assert.Equal(t, 0, a.process.ProcessState.ExitCode())
	for _, job := range accepted {
		assert.Equal(t, "completed 0 n1,n2", a.status(job, "-"))
	}
	assert.Equal(t, "failed neverStarted", a.status("held", "-"))
}

func TestJobsSentBeforeTheKeeperStartsRunInTheirOrder(t *testing.T) {
	a := newAllocation(t)
	for i, job := range []string{"mesh", "solve", "plot"} {
		a.submit(job, "echo "+job+" >>../"+a.folder+"/order", "ranks=4")
		sent := time.Now().Add(time.Duration(i-3) * time.Hour)
		require.NoError(t, os.Chtimes(a.root+"/"+a.folder+"/keeper/requests/run+"+job+a.token, sent, sent))
	}
	a.start()
	a.await("plot", "completed 0 n1,n2")
	assert.Equal(t, "mesh\nsolve\nplot", a.read("nodes", "order"))
}

func TestAKeeperEndsThoughItsScriptsAreGone(t *testing.T) {
	a := newAllocation(t)
	a.start()
	require.NoError(t, os.Remove(a.files+"/keeper-queue.awk"))
	require.NoError(t, a.process.Process.Signal(syscall.SIGTERM))
	a.until("the keeper's end", func() bool { return !lives(a.process.Process.Pid) })
	assert.Equal(t, "open\nclosed", a.read("nodes", "keeper/log"))
}

func TestARequeuedKeeperNeverCallsAJobFailedThatItWillRun(t *testing.T) {
	a := newAllocation(t)
	a.start()
	a.submit("old", rank, "ranks=1")
	pid := a.pid("old", "pid")
	a.await("old", "running n1")
	require.NoError(t, syscall.Kill(-a.process.Process.Pid, syscall.SIGKILL))
	a.until("the job's end", func() bool { return !lives(pid) })
	a.submit("new", "", "ranks=1")

	// The keeper calls this hook while it opens.
	hook := fmt.Sprintf(`slipway_end_time() {
		sh "$slipway_files/keeper-control.sh" status "$keeper_root" ended=- new%s >"$slipway_keeper/seen"
	}`, a.token)
	for name, data := range keeper.Files([]byte(hooks + hook)) {
		if strings.Contains(string(data), hook) {
			require.NoError(t, os.WriteFile(a.files+"/"+name, data, 0o600))
		}
	}
	a.start()
	assert.Contains(t, a.read("nodes", "keeper/seen"), " queued ")
	assert.Equal(t, "failed allocationEnded n1", a.status("old", "-"))
}
