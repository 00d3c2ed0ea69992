//go:build unix

package mpi

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	st "slipway/e2e/internal/slipwaytest"
)

func TestPiOnFourRanks(t *testing.T) {
	t.Parallel()
	for _, launcher := range []string{"mpich", "openmpi", "mvapich"} {
		t.Run(launcher, func(t *testing.T) {
			compiler := []string{"mpicc." + launcher}
			launch := M{"launcher": launcher, "resources": M{"ranks": 4}, "labelOutput": true}
			switch prefix := os.Getenv("SLIPWAY_TEST_MVAPICH"); {
			case launcher == "openmpi":
				launch["attributes"] = M{"allowRoot": true}
				fallthrough
			case launcher == "mpich":
				st.Need(t, compiler[0])
			case prefix == "":
				st.Missing(t, "SLIPWAY_TEST_MVAPICH does not name the folder of an MVAPICH")
			default:
				compiler = []string{"env", "MPICH_CC=gcc", prefix + "/bin/mpicc"}
				launch["setup"] = "PATH=" + prefix + "/bin:$PATH"
			}
			compiler = append(compiler, "-Wall", "-Wextra", "-Werror", "-o", "OUT", "testdata/programs/pi.c")
			launch["program"] = st.Build(t, "local-pi-"+launcher, compiler...)
			c := st.NewHome(t).Serve()
			ran := c.RunJob(launch)
			require.Equal(t, "completed 0", ran.Job.End(), ran.Stderr)
			want := []string{
				"[0] pi is about 3.1415926536\n",
				"[0] rank 0 of 4\n",
				"[1] rank 1 of 4\n",
				"[2] rank 2 of 4\n",
				"[3] rank 3 of 4\n",
			}
			require.Equal(t, want, st.SortedLines(ran.Stdout))

			launch["program"] = "/bin/sh"
			launch["args"] = []string{
				"-c", `trap 'echo usr1' USR1; echo "$$ $1" | tr -d '\r\n'; echo; ` + st.UntilGo, "sh", st.Awkward,
			}
			id := c.Submit(launch).ID
			type process struct{ Rank, PID int }
			for rank := range 4 {
				c.Sees(id, fmt.Sprintf("[%d] ready", rank))
			}
			processes := st.Call[struct{ Processes []process }](c, "job/processes", M{"id": id}).Processes
			require.Len(t, processes, 4)
			c.Do("job/signal", M{"id": id, "signal": "USR1"})
			for _, p := range processes {
				oneLine := strings.NewReplacer("\r", "", "\n", "").Replace(st.Awkward)
				c.Sees(id, fmt.Sprintf("[%d] %d %s\n", p.Rank, p.PID, oneLine))
				c.Sees(id, fmt.Sprintf("[%d] usr1\n", p.Rank))
			}
			c.Do("job/cancel", M{"id": id})
			require.Equal(t, "cancelled", c.Wait(id).State)
			for _, p := range processes {
				require.Empty(t, st.ProcessState(fmt.Sprint(p.PID)))
			}
		})
	}
}

func TestTheRanksOfAScriptAreFound(t *testing.T) {
	c := st.Serve(t)
	st.Need(t, "mpiexec.mpich")
	id := c.Submit(M{
		"scriptText": "#!/bin/sh\nmpiexec.mpich -n 2 sh -c 'echo \"$PMI_RANK is $$.\"; " + st.UntilGo + "'\n",
	}).ID
	c.Sees(id, "0 is")
	c.Sees(id, "1 is")
	processes := st.Call[struct{ Processes []struct{ Rank, PID int } }](c, "job/processes", M{"id": id}).Processes
	require.Len(t, processes, 2)
	for _, p := range processes {
		c.Sees(id, fmt.Sprintf("%d is %d.", p.Rank, p.PID))
	}
}

func TestLabelledOutputIsUnbuffered(t *testing.T) {
	c := st.Serve(t)
	st.Need(t, "stdbuf")
	// sed uses C's stdio, which holds back output to a pipe until there is much of it.
	code := `{ ` + st.UntilGo + ` printf unfinished; } | sed s/ready/live/; echo warning >&2`
	id := c.Submit(st.Shell(code, M{"labelOutput": true})).ID
	require.Equal(t, "[0] live\n", c.Sees(id, "live\n"))
	c.Write("go", "")
	c.Wait(id)
	require.Equal(t, "[0] live\n[0] unfinished\n", c.Sees(id, ""))
	require.Equal(t, "[0] warning\n", st.Call[st.Page](c, "job/output", M{"id": id, "stream": "stderr"}).Text)
}

// A site's own launcher may join the command's words for a remote shell, which starts at home with no environment.
func TestRanksBehindARemoteShellGetTheirEnvironment(t *testing.T) {
	h := st.ParallelHome(t)
	h.Env = []string{"ONLY_IN_THE_JOB=/bin"}
	c := h.Serve()
	h.Define("bare", `kind = 'launcher'
run = { program = ['bare-run'], options.ranks = '{{.layout.ranks}}', remoteShell = true }`)
	c.Write("bin/bare-run", `#!/bin/sh
ranks=$1; shift; cd /
while [ $((ranks -= 1)) -ge 0 ]; do env -i MV2_COMM_WORLD_RANK=$ranks /bin/sh -c "$*" || exit; done
`)
	ran := c.RunJob(M{
		"program":   "${ONLY_IN_THE_JOB}/sh",
		"args":      []string{"-c", `printf '<%s>' "$SLIPWAY_RANK" "$1" "$A" "$B" "$PWD"`, "sh", st.Awkward},
		"env":       M{"A": st.Awkward},
		"launcher":  "bare",
		"resources": M{"ranks": 2},
		"setup":     "export B=b PATH=$PWD/bin:$PATH",
	})
	each := "><" + st.Awkward + "><" + st.Awkward + "><b><" + c.Dir + ">"
	require.Equal(t, st.Ran{Job: ran.Job, Stdout: "<1" + each + "<0" + each}, ran)
}

func TestANamedFileIsReplacedOnlyByAProgramThatStarts(t *testing.T) {
	c := st.Serve(t)
	st.Need(t, "mpiexec.mpich")
	c.Write("result", "a week's work\n")
	for complaint, launch := range map[string]M{
		"the program absent is not found": {"program": "absent"},
		"the program lost is not found":   {"program": "lost", "launcher": "mpich", "resources": M{"ranks": 2}},
		"no such module":                  {"program": "true", "setup": "echo no such module >&2; false"},
		"the MPI launcher":                {"program": "true", "launcher": "mvapich2", "setup": "PATH=/usr/bin"},
	} {
		launch["stdout"], launch["stderr"] = "result", "result"
		ran := c.RunJob(launch)
		require.Equal(t, "failed", ran.Job.State)
		require.Contains(t, ran.Stderr, complaint)
		require.Equal(t, "a week's work\n", c.Read("result"))
	}
	c.Write("odd\nname\n", "old\n")
	ran := c.RunJob(st.Shell("echo new; grep -q new result && echo seen >&2", M{
		"stdout": "result", "stderr": "odd\nname\n", "setup": "echo set up; echo header >>result",
	}))
	require.Equal(t, "set up\nheader\nnew\n", ran.Stdout)
	require.Equal(t, "seen\n", ran.Stderr)
	require.Equal(t, ran.Stdout, c.Read("result"))
}
