package allocations

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/e2e/internal/debugtest"
	st "slipway/e2e/internal/slipwaytest"
	"slipway/e2e/internal/slurmtest"
)

// job has the fields that concern allocations.
type job struct {
	st.Job
	Within, Explanation string
	Allocation          struct {
		Ends                time.Time
		Ranks, Nodes, Cores int
	}
}

func get(s *slurmtest.Site, id string) job { return st.Call[job](s.Client, "job/get", M{"id": id}) }

// single returns a launch of one rank within an allocation.
func single(allocation, code string, more ...M) M {
	return st.With(st.Shell(code, M{"within": allocation, "resources": M{"ranks": 1}}), more...)
}

func TestADayInAnAllocation(t *testing.T) {
	s := slurmtest.Serve(t)
	allocated := s.Run("allocate", "-m", "slurm", "-N", "2", "--ranks-per-node", "2", "-t", "9m", "--hold")
	require.Zero(t, allocated.Code, allocated.Stderr)
	id := strings.TrimSpace(allocated.Stdout)

	early := s.Submit(st.Shell("hostname", M{"within": id, "launcher": "srun"})).ID
	s.Changed(early, func(job st.Job) bool { return job.State == "queued" && job.Reason == "allocation" })
	s.Do("job/release", M{"id": id})
	require.Equal(t, "completed 0", s.Wait(early).End(), st.ReadFile(get(s, early).Stderr))
	assert.Equal(t, []string{"n1\n", "n1\n", "n2\n", "n2\n"}, st.SortedLines(s.Sees(early, "n2")))

	expiring, _ := st.Notified(s.Client, "allocation/expiring", func(held job) bool { return held.ID == id })
	assert.WithinRange(t, expiring.Allocation.Ends, time.Now(), time.Now().Add(10*time.Minute))
	assert.Regexp(t, id+` .* running +\d+m left`, s.Run("jobs").Stdout)

	ran := s.Run("run", "--within", id, "-n", "1", "sh", "-c", "echo own; exit 3")
	assert.Equal(t, []any{"own\n", 3}, []any{ran.Stdout, ran.Code})
	refused := s.Fail("invalid", "job/submit", M{"launch": single(id, "true", M{"resources": M{"ranks": 5}})})
	assert.Equal(t, "launch.resources.ranks", refused.Data.Problems[0].Key)

	session := debugtest.BeginLaunch(s.Client, "mpich", "ranks.c", 4, M{"within": id})
	session.RunTo("first")
	session.Stops("breakpoint", 0, 1, 2, 3)
	session.Sees("warning: allocation " + id + " ends in")
	session.Close()

	patient := s.Submit(single(id, "trap 'exit 0' TERM; echo ready; sleep 600 & wait")).ID
	cancelled := s.Submit(single(id, "echo ready; sleep 600")).ID
	s.Sees(patient, "ready")
	s.Sees(cancelled, "ready")
	waiting := s.Submit(st.Shell("true", M{"within": id})).ID
	s.Changed(waiting, func(job st.Job) bool { return job.State == "queued" && job.Reason == "resources" })
	s.Do("job/cancel", M{"id": cancelled})
	assert.Equal(t, "cancelled", s.Wait(cancelled).State)

	s.Kill()
	s.Client = s.Serve()
	assert.Equal(t, "running", get(s, patient).State)
	s.Do("job/cancel", M{"id": id})
	for within, fate := range map[string]string{patient: "was cut off by the end of", waiting: "never started in"} {
		s.Wait(within)
		ended := get(s, within)
		assert.Equal(t, []string{"failed", "allocationEnded", id}, []string{ended.State, ended.Reason, ended.Within})
		assert.Equal(t, "The job "+fate+" allocation "+id+", which was cancelled.", ended.Explanation)
	}
	assert.Equal(t, "cancelled", s.Wait(id).State)
	assert.Len(t, s.Known("all"), 1, "only the allocation has queued")

	for _, forgotten := range []string{early, waiting, id} {
		folder := get(s, forgotten).Directory
		s.Do("job/forget", M{"id": forgotten})
		assert.NoDirExists(t, folder)
	}
}

func TestAJobSaysThatItsAllocationsNodeHasFailed(t *testing.T) {
	s := slurmtest.Serve(t)
	id := s.Submit(M{"manager": "slurm", "allocation": M{}}).ID
	running := s.Submit(single(id, "echo ready; sleep 600")).ID
	s.Sees(running, "ready")
	s.Cluster.FailNode(s.Do("job/wait", M{"id": id, "until": "running"}).Nodes[0])
	assert.Equal(t, "failed allocationEnded", s.Wait(running).End())
	assert.Equal(t, "failed", s.Wait(id).State, "it is not requeued")
	assert.Contains(t, get(s, running).Explanation, "was cut off by the end of allocation "+id+", which failed")
}
