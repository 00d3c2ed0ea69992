//go:build linux

package htcondor

import (
	"maps"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/e2e/internal/mpitest"
	st "slipway/e2e/internal/slipwaytest"
)

// idle prints "ready", and then waits in short steps, so that a trap runs soon.
const idle = `echo ready; while sleep 1 || :; do :; done`

// user has the manager "pool".
type user struct {
	*st.Client
	pool *pool
}

// newUser keeps the jobs' folders under a name in which condor_submit would find macros and quotes.
func newUser(t *testing.T, p *pool) user {
	t.Helper()
	u := user{Client: p.HomeOf(t, account).Serve(), pool: p}
	directory := u.Path(`it's "ö", $(Cluster) a\b`)
	u.Do("manager/add", M{"name": "pool", "definition": "htcondor", "pollInterval": "1s", "directory": directory})
	return u
}

func launch(code string, more ...M) M { return st.Shell(code, append(more, M{"manager": "pool"})...) }

// running submits a job, and waits until HTCondor and the program both say that it runs.
func (u user) running(launch M) st.Job {
	u.T.Helper()
	id := u.Submit(launch).ID
	u.Sees(id, "ready")
	return u.Changed(id, func(job st.Job) bool { return job.NativeState == "2" })
}

// submitOwn submits a shell command behind Slipway's back, and returns its cluster.
func (u user) submitOwn(code string, commands ...string) string {
	script := u.Write(filepath.Join("own", "job.sh"), code)
	u.pool.Run("chown", "-R", account, filepath.Dir(script))
	argv := []string{"condor_submit", "-terse", "executable=/bin/sh", "arguments=job.sh", "transfer_executable=false",
		"should_transfer_files=NO", "initialdir=" + filepath.Dir(script), "output=out", "error=err"}
	procs := u.pool.run(append(append(argv, commands...), "/dev/null", "-queue", "1")...)
	cluster, _, _ := strings.Cut(procs, ".")
	return cluster
}

func TestHTCondorIsDetectedAndPassesTheChecks(t *testing.T) {
	t.Parallel()
	c := startPool(t).HomeOf(t, account).Serve()
	_, manager := mpitest.Pi(t, "mpich")
	maps.Copy(manager, M{"name": "pool", "pollInterval": "1s"})
	assert.Equal(t, "htcondor", st.Call[struct{ Definition string }](c, "manager/add", manager).Definition)
	want := map[string]string{"rejected": "unsupported", "after": "unsupported", "interactive": "unsupported"}
	assert.Equal(t, want, st.ChecksNotOK(c, st.StartChecks(c, M{"name": "pool"})))
}

func TestAUsersTasks(t *testing.T) {
	t.Parallel()
	p := startPool(t)
	for name, task := range map[string]func(*testing.T, user){
		"requests":         requestsReachHTCondor,
		"signals":          signalsReachTheProgramsChildren,
		"removal":          removalFromOutsideIsACancel,
		"eviction":         aJobThatIsHeldFromOutsideRunsAgain,
		"holding an array": holdSparesTheTasksThatRun,
		"adoption":         anAdoptedJobHasItsOutputAndExitCode,
		"system view":      theSystemViewHasTimesMemoryAndDetails,
		"usage":            theHistoryTellsWhatAJobUsed,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			task(t, newUser(t, p))
		})
	}
}

func requestsReachHTCondor(t *testing.T, u user) {
	held := u.Submit(launch("true", M{
		"name":       `2 wävës $(X) "q"`,
		"hold":       true,
		"array":      "0-4:2,9",
		"resources":  M{"threads": 2, "gpus": 1, "memory": "1GB", "account": "lab"},
		"attributes": M{"requirements": `OpSys == "LINUX"`, "directives": []string{"priority=-7"}},
	}))
	assert.Equal(t, "0\n2\n4\n9", u.pool.run("condor_q", held.NativeID, "-af", "SlipwayTask"))
	assert.Equal(t, "2 wävës __X_ _q_ 5 2 1 1024 lab -7", u.pool.run("condor_q", held.NativeID+".0", "-af",
		"JobBatchName", "JobStatus", "RequestCpus", "RequestGPUs", "RequestMemory", "AcctGroup", "JobPrio"))
	assert.Contains(t, u.pool.run("condor_q", held.NativeID+".0", "-af:r", "Requirements"), `OpSys == "LINUX"`)
	u.Do("job/cancel", M{"id": held.ID})
	assert.Equal(t, "cancelled", u.Wait(held.ID).State)

	refused := launch("true", M{"attributes": M{"requirements": "1 +"}})
	assert.Contains(t, u.Fail("rejected", "job/run", M{"launch": refused}).Message, "Parse error")
	u.Fail("unsupported", "job/run", M{"launch": launch("true", M{"resources": M{"nodes": 2}})})

	u.Do("manager/add", M{"name": "macro", "definition": "htcondor", "directory": u.Path("$$(Name)")})
	message := u.Fail("invalid", "job/run", M{"launch": st.Shell("true", M{"manager": "macro"})}).Message
	assert.Contains(t, message, "give the manager another directory")
}

func signalsReachTheProgramsChildren(t *testing.T, u user) {
	job := u.running(launch(`trap : INT; sh -c 'trap "echo caught" INT; ` + idle + `'`))
	u.Do("job/signal", M{"id": job.ID, "signal": "INT"})
	u.Sees(job.ID, "caught")
	u.Do("job/signal", M{"id": job.ID, "signal": "KILL"})
	assert.Equal(t, "failed", u.Wait(job.ID).State)
}

func removalFromOutsideIsACancel(t *testing.T, u user) {
	waiting := u.Submit(launch("true", M{"hold": true}))
	running := u.running(launch(`trap 'sleep 3; echo saved; exit 0' TERM; ` + idle))
	u.pool.run("condor_rm", waiting.NativeID, running.NativeID)
	assert.Equal(t, "cancelled", u.Wait(waiting.ID).State)
	assert.Equal(t, "cancelled", u.Wait(running.ID).State)
	assert.Contains(t, st.ReadFile(filepath.Join(running.Directory, "stdout")), "saved", "the job had ended by then")
}

func aJobThatIsHeldFromOutsideRunsAgain(t *testing.T, u user) {
	job := u.running(launch(`[ ! -e ran ] || exit 0; : >ran; ` + idle))
	u.pool.run("condor_hold", job.NativeID)
	u.Changed(job.ID, func(job st.Job) bool { return job.State == "held" })
	u.Do("job/release", M{"id": job.ID})
	assert.Equal(t, "completed 0", u.Wait(job.ID).End())
}

func holdSparesTheTasksThatRun(t *testing.T, u user) {
	// No node will take task 2.
	job := u.Submit(launch(idle, M{"array": "1-2", "attributes": M{"requirements": "SlipwayTask == 1"}}))
	u.Changed(job.ID, func(job st.Job) bool { return job.State == "running" })
	u.Do("job/hold", M{"id": job.ID})
	assert.Equal(t, "2\n5", u.pool.run("condor_q", job.NativeID, "-af", "JobStatus"))
	u.Do("job/cancel", M{"id": job.ID})
	assert.Equal(t, "cancelled", u.Wait(job.ID).State)
}

func anAdoptedJobHasItsOutputAndExitCode(t *testing.T, u user) {
	cluster := u.submitOwn("echo ready; until [ -e go ]; do sleep 1; done; exit 7")
	job := u.Do("job/adopt", M{"manager": "pool", "nativeId": cluster + ".0"})
	u.Sees(job.ID, "ready")
	u.Fail("unsupported", "job/signal", M{"id": job.ID, "signal": "USR1"})
	u.Write("own/go", "")
	assert.Equal(t, "failed 7", u.Wait(job.ID).End())
}

func TestAJobIsNotTakenForAnotherOfItsID(t *testing.T) {
	t.Parallel()
	p := startPool(t)
	u := newUser(t, p)
	old := u.Submit(launch("true", M{"hold": true}))

	p.Kill("head")
	u.Changed(old.ID, func(job st.Job) bool { return job.Stale })
	p.boot()
	require.Equal(t, old.NativeID, u.submitOwn("true", "hold=true"))

	u.Reply(u.Send("job/cancel", M{"id": old.ID}))
	assert.Contains(t, []string{"cancelled", "lost"}, u.Wait(old.ID).State)
	assert.Equal(t, "5", p.run("condor_q", old.NativeID, "-af", "JobStatus"), "the other job is still held")
}
