package debug

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/e2e/internal/debugtest"
	st "slipway/e2e/internal/slipwaytest"
)

func TestRanksThatShareAGDBKeepWhatIsTheirOwn(t *testing.T) {
	st.Need(t, "gdb", "mpiexec.mpich")
	c := st.Serve(t)
	const script = `sed -n 's/^TracerPid:\s*//p' /proc/$$/status >tracer.$PMI_RANK
leader=$(cut -d' ' -f5 /proc/$$/stat)
{ printf '%s|' "$1" "$ODD" "$PMI_RANK"; ls /proc/self/fd | wc -l; grep '^Sig[BI]\|^Cpus_allowed:' /proc/self/status
  cat /proc/self/cgroup; ulimit -n; tr '\0' '\n' </proc/$leader/environ | grep ^PMI_RANK; } >seen.$PMI_RANK
[ "$PMI_RANK" != 2 ] || { until [ -e done.0 ] && [ -e done.1 ]; do sleep 0.1; done; rm done.?; exit 7; }
: >done.$PMI_RANK`
	run := func(debug M) (seen, tracers []string) {
		launch := M{
			"program":   "sh",
			"args":      []string{"-c", script, "sh", st.Awkward},
			"env":       M{"ODD": st.Awkward},
			"launcher":  "mpich",
			"resources": M{"ranks": 3},
		}
		if debug != nil {
			launch["debug"] = debug
		}
		require.Equal(t, "failed 7", c.Wait(c.Submit(launch).ID).End())
		for _, rank := range []string{"0", "1", "2"} {
			seen, tracers = append(seen, c.Read("seen."+rank)), append(tracers, c.Read("tracer."+rank))
		}
		return seen, tracers
	}
	want, _ := run(nil)
	require.Contains(t, want[1], st.Awkward+"|"+st.Awkward+"|1|")
	seen, tracers := run(M{"mode": "unattended"})
	assert.Equal(t, want, seen)
	assert.NotContains(t, tracers, "0\n")
	debugtest.UntilNoProcessIsLeft(c)
}

func TestTheDeathOfANodesGDBEndsItsRanksAndTheSession(t *testing.T) {
	for share, debuggers := range map[bool]int{true: 1, false: 2} {
		t.Run(fmt.Sprint("share=", share), func(t *testing.T) {
			c := st.Serve(t)
			s := debugtest.BeginLaunch(c, "mpich", "ranks.c", 2, M{"debug": M{"share": share}})
			s.RunTo("first")
			s.Stops("breakpoint", 0, 1)
			var tracers []int
			for _, process := range searchJob(c, s.Job).Processes {
				_, rest, _ := strings.Cut(st.ReadFile("/proc/"+strconv.Itoa(process.PID)+"/status"), "TracerPid:")
				tracer, err := strconv.Atoi(strings.Fields(rest)[0])
				require.NoError(t, err)
				require.NotZero(t, tracer)
				tracers = append(tracers, tracer)
			}
			require.Len(t, slices.Compact(tracers), debuggers)
			require.NoError(t, syscall.Kill(tracers[0], syscall.SIGKILL))
			assert.NotZero(t, s.Ends())
			assert.Equal(t, "failed", c.Wait(s.Job).State)
			assert.Contains(t, s.Output("stderr"), "has ended, and its program with it")
			s.Close()
			debugtest.UntilNoProcessIsLeft(c)
		})
	}
}
