//go:build linux

package wrapper

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	st "slipway/e2e/internal/slipwaytest"
)

func TestAJobEndsAsItsWrappedRankDoes(t *testing.T) {
	underEachWrapper(t, func(t *testing.T, w wrapping) {
		ran := w.RunJob(w.launch(M{"args": []string{"fail"}, "labelOutput": true}))
		assert.Equal(t, "failed 3", ran.Job.End(), ran.Stderr)
		assert.Contains(t, ran.Stdout, "[1] rank 1 of 2\n")
		assert.Empty(t, ran.Stderr)
	})
}

func TestASignalReachesTheProgramOnceAndNotItsWrapper(t *testing.T) {
	const waiter = "trap 'echo USR1' USR1; trap 'exit 0' USR2; echo ready; while :; do sleep 0.1; done\n"
	underEachWrapper(t, func(t *testing.T, w wrapping) {
		script := w.Write("waiter", waiter)
		for _, test := range []struct {
			ranks    int
			launcher string
			command  []string
		}{
			{1, "", []string{"sh", script, "é ?"}},
			{2, "mpich", []string{"sh", "-c", `exec sh "$0"`, script}},
		} {
			id := w.Submit(M{
				"program":   test.command[0],
				"args":      test.command[1:],
				"wrapper":   w.wrapper,
				"launcher":  test.launcher,
				"resources": M{"ranks": test.ranks},
			}).ID
			w.Sees(id, strings.Repeat("ready\n", test.ranks))
			w.Do("job/signal", M{"id": id, "signal": "USR1"})
			w.Sees(id, strings.Repeat("USR1\n", test.ranks))
			w.Do("job/signal", M{"id": id, "signal": "USR2"})
			assert.Equal(t, "completed 0", w.Wait(id).End())
			assert.Equal(t, test.ranks, strings.Count(w.Run("logs", id).Stdout, "USR1"))
		}
	})
}

func TestTheFlagIsSplitIntoWordsThatStayText(t *testing.T) {
	home := st.ParallelHome(t)
	ran := home.Run("run", "--wrapper", `printf '<%s>' "a b" $HOME`, "only-inside", "*")
	assert.Equal(t, "<a b><$HOME><only-inside><*>", ran.Stdout, ran.Stderr)

	home.Write("earlier", "kept\n")
	ran = home.Run("run", "--stdout", "earlier", "--wrapper", "absent exec", "true")
	assert.Equal(t, 127, ran.Code)
	assert.Contains(t, ran.Stderr, "the wrapper absent is not found")
	assert.Equal(t, "kept\n", home.Read("earlier"))
}

func TestAProfilerMeasuresTheProgramWithinItsWrapper(t *testing.T) {
	st.Need(t, "valgrind", "gcc")
	underEachWrapper(t, func(t *testing.T, w wrapping) {
		w.Write("spin.c", "void spin(void) { for (volatile int i = 0; i < 1000000; i++); }\nint main(void) { spin(); }\n")
		job := st.Completes(w.Client, w.launch(M{
			"program": "./spin",
			"build":   M{"command": "gcc -g -o spin spin.c"},
			"profile": M{"tool": "callgrind"},
		})).Job
		report := st.Call[struct {
			Ranks   int
			Regions []struct{ Name string }
		}](w.Client, "profile/report", M{"id": job.ID})
		assert.Equal(t, 2, report.Ranks)
		require.NotEmpty(t, report.Regions)
		assert.Equal(t, "spin", report.Regions[0].Name)
	})
}

func TestAProfilerThatCannotWorkWithinTheWrapperSaysWhy(t *testing.T) {
	st.Need(t, "valgrind", "bwrap")
	c := st.Serve(t)
	for want, wrapper := range map[string][]string{
		"have it bind that folder":    {"bwrap", "--ro-bind", "/", "/"},
		"where valgrind is not found": {"sh", "-c", `shift; PATH=/absent exec /bin/sh "$@"`, "sh"},
	} {
		ran := c.RunJob(M{"program": "true", "wrapper": wrapper, "profile": M{"tool": "callgrind"}})
		assert.Equal(t, "failed", ran.Job.State)
		assert.Contains(t, ran.Stderr, want)
	}
}

// Apptainer's squashfuse is such a helper.
func TestAHelperThatOutlivesItsRankDoesNotHoldTheJob(t *testing.T) {
	st.Need(t, "mpiexec.mpich", "setsid")
	c := st.Serve(t)
	helper := c.Write("helper", "until [ -e go ]; do sleep 0.1; done\n")
	defer c.Write("go", "")
	ran := c.RunJob(st.Shell("kill -KILL $$", M{
		"wrapper":   []string{"sh", "-c", `setsid sh "$0" </dev/null >/dev/null 2>&1 & exec "$@"`, helper},
		"launcher":  "mpich",
		"resources": M{"ranks": 2},
	}))
	assert.Equal(t, "failed KILL", ran.Job.End())
}
