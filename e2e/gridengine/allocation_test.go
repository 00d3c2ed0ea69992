//go:build linux

package gridengine

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/e2e/internal/clustertest"
	st "slipway/e2e/internal/slipwaytest"
)

type allocationJob struct {
	Allocation struct {
		Cores int
		Ends  time.Time
	}
}

func TestGridEngineHoldsAnAllocationWithoutSSH(t *testing.T) {
	st.Need(t, "mpiexec.mpich", "mpiexec.openmpi")
	s := onGridEngine(t, nil)
	for node := range clustertest.Nodes {
		s.Cluster.RunOn(node, "sh", "-c", `kill "$(cat "$0")"`, s.Cluster.Path(node+"-sshd.pid"))
	}
	s.Cluster.Run("qconf", "-mattr", "queue", "h_rt", "2:0:0", "all.q")
	allocate := func(idle string) st.Job {
		return s.Submit(M{"manager": "grid", "allocation": M{"idle": idle}, "resources": M{"nodes": 2, "queue": "all.q"}})
	}
	allocation := allocate("1h")
	within := func(code string, resources M, more ...M) M {
		return gridLaunch(code, append(more, M{"within": allocation.ID, "resources": resources})...)
	}

	for mpi, attributes := range map[string]M{"mpich": {}, "openmpi": {"allowRoot": true}} {
		ran := s.RunJob(within(`echo "$(uname -n):$NSLOTS"`, M{"nodes": 2, "ranks": 6},
			M{"launcher": mpi, "attributes": attributes}))
		assert.ElementsMatch(t, []string{"n1:6", "n1:6", "n1:6", "n2:6", "n2:6", "n2:6"}, strings.Fields(ran.Stdout),
			"%s: %s", mpi, ran.Stderr)
	}

	// The nodes came whole, and the time limit is the queue's.
	var held allocationJob
	st.Until(t, "the allocation's end to be known", func() bool {
		held = st.Call[allocationJob](s.Client, "job/get", M{"id": allocation.ID})
		return !held.Allocation.Ends.IsZero()
	})
	assert.Equal(t, 8, held.Allocation.Cores)
	assert.WithinDuration(t, time.Now().Add(2*time.Hour), held.Allocation.Ends, 10*time.Minute)

	fillsNode := within(`echo "$(uname -n) $$ is ready"; exec sleep 600`, M{"ranks": 1, "threads": 4})
	first := s.Submit(fillsNode)
	firstSays := s.Sees(first.ID, "ready")
	second := s.Submit(fillsNode)
	secondSays := s.Sees(second.ID, "ready")
	assert.ElementsMatch(t, []string{"n1", "n2"}, []string{firstSays[:2], secondSays[:2]})
	third := s.Submit(fillsNode)
	s.Changed(third.ID, func(job st.Job) bool { return job.State == "queued" && job.Reason == "resources" })

	// The second job is the one that is not on the keeper's node.
	s.Changed(second.ID, func(job st.Job) bool { return job.State == "running" })
	processes := st.Call[struct{ Processes []M }](s.Client, "job/processes", M{"id": second.ID}).Processes
	require.Len(t, processes, 1)
	assert.Equal(t, secondSays, fmt.Sprintln(processes[0]["host"], processes[0]["pid"], "is ready"))
	s.Do("job/cancel", M{"id": second.ID})
	assert.Equal(t, "cancelled", s.Wait(second.ID).State)
	assert.Equal(t, secondSays[:2], s.Sees(third.ID, "ready")[:2])

	// qdel kills at once, so neither the keeper nor its agent has a word to say.
	unused := allocate("1s")
	// Where nodes share their temporary folder, the first may remove the file by which the second would kill the agent.
	s.Cluster.Run("sh", "-c", `rm "$TMPDIR/$0".1.all.q/pid.1.*`, allocation.NativeID)
	s.Cluster.Run("qdel", allocation.NativeID)
	for _, cutOff := range []st.Job{first, third} {
		ended := s.Wait(cutOff.ID)
		assert.Equal(t, "failed allocationEnded", ended.State+" "+ended.Reason)
	}
	released := s.Wait(unused.ID)
	assert.Equal(t, "completed idle", released.State+" "+released.Reason)
	for node := range clustertest.Nodes {
		assert.EventuallyWithT(t, func(now *assert.CollectT) {
			assert.Equal(now, []string{"sge_execd "}, s.Cluster.Processes(node))
		}, st.Timeout, 100*time.Millisecond, "what is left on %s", node)
	}
}
