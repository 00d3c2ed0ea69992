//go:build unix

package submission

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	st "slipway/e2e/internal/slipwaytest"
)

// qsub keeps its arguments, and queues job 7. Gadi's refuses select, and a part of a second node.
const qsub = `
case "$(cat "$SITE/server") $*" in
gadi-pbs*select=*) echo 'qsub: Error: no select here' >&2; exit 32 ;;
gadi-pbs*ncpus=*)
	cores=$(echo "$*" | sed -E 's/.*ncpus=([0-9]+).*/\1/')
	[ "$cores" -le 48 ] || [ $((cores % 48)) = 0 ] || { echo 'qsub: Error: whole nodes only' >&2; exit 32; } ;;
esac
echo "$*" >"$SITE/submitted"
printf 'Job Id: 7.head\n    job_state = Q\n    comment = waits for nodes\n    Submit_arguments = %s\n' "$*" >"$SITE/present"
echo 7.head`

// qstat is as NCAR's cache before its next refresh: it knows no job, and says so on standard output.
const qstat = `
case $1 in
--version) echo 'pbs_version = 2022.1.7' ;;
-B) echo "Server: $(cat "$SITE/server")" ;;
-Q) echo 'Queue: main' ;;
*) [ "$QSCACHE_BYPASS" = true ] && cat "$SITE/present" || { echo 'qstat: Unknown Job Id 7.head'; exit 153; } ;;
esac`

// servePBS adds the manager "site", without naming a definition, where the PBS server has the given name.
func servePBS(t *testing.T, server string) (c *st.Client, definition string) {
	home := st.ParallelHome(t)
	home.Write("server", server)
	for name, code := range map[string]string{"qsub": qsub, "qstat": qstat, "qdel": `: >"$SITE/present"`} {
		require.NoError(t, os.Chmod(home.Write("bin/"+name, "#!/bin/sh\n"+code+"\n"), 0o700))
	}
	home.Env = append(home.Env, "SITE="+home.Dir, "PATH="+home.Path("bin")+":"+os.Getenv("PATH"))
	// The machine's own schedulers must not answer.
	for _, name := range []string{"slurm", "htcondor"} {
		home.Define(name, "extends = 'local'")
	}
	c = home.Serve()
	return c, st.Call[struct{ Definition string }](c, "manager/add", M{"name": "site", "pollInterval": "50ms"}).Definition
}

func TestEachPBSSiteIsDetectedAndTakesAnMPIJob(t *testing.T) {
	for server, want := range map[string]struct{ definition, request string }{
		"head":       {"pbs", "-A lab -l select=130:ncpus=1:mpiprocs=1 "},
		"gadi-pbs":   {"gadi", "-l ncpus=144 "},
		"casper-pbs": {"casper", "-q casper -A lab -l select=130:ncpus=1:mpiprocs=1 "},
		"desched1":   {"derecho", "-q main -A lab -l select=2:ncpus=128:mpiprocs=65:"},
	} {
		t.Run(want.definition, func(t *testing.T) {
			c, definition := servePBS(t, server)
			require.Equal(t, want.definition, definition)
			job := c.Submit(M{"manager": "site", "program": "true", "resources": M{"ranks": 130, "account": "lab"}})
			require.Contains(t, c.Read("submitted"), want.request)

			// Only the server knows the job yet.
			job = c.Changed(job.ID, func(job st.Job) bool { return job.NativeState != "" || job.Stale })
			require.Equal(t, "queued Q waits for nodes", job.State+" "+job.NativeState+" "+job.Reason)
		})
	}
}

func TestAPBSJobStartsThoughTheProfileBecomesAnotherShell(t *testing.T) {
	c, _ := servePBS(t, "head")
	c.Write("node/.profile", "export PROFILE=read\nexec sh\n")
	job := c.Submit(st.Shell(`echo "$PROFILE"; exit 3`, M{"manager": "site"}))

	_, command, _ := strings.Cut(c.Read("submitted"), " -- ")
	node := exec.Command("sh", "-c", command)
	node.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + c.Path("node"), "SHELL=/bin/sh", "PBS_JOBID=7.head"}
	require.EqualError(t, node.Run(), "exit status 3")
	require.Equal(t, "failed 3", c.Wait(job.ID).End())
	c.Sees(job.ID, "read\n")
}
