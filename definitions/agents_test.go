//go:build linux

package definitions_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Each of these stand-ins starts a task on this machine, with the node's name in ON, and refuses what the real one does.
const (
	// The task gets a bare environment, and its status is lost.
	pbsdsh = `[ -n "$PBS_ENVIRONMENT" ] && [ "$1 $3" = '-n --' ] || exit 1
		node=$(sed -n "$(($2 + 1))p" "$PBS_NODEFILE"); shift 3
		trap '' HUP QUIT; env -i PATH=/usr/bin:/bin HOME="$HOME" ON="$node" "$@"; exit 0`
	qrsh = `[ "$1 $2 $3" = '-inherit -nostdin -noshell' ] && grep -q "^$4 " "$PE_HOSTFILE" || exit 1
		node=$4; shift 4; env -i PATH=/usr/bin:/bin HOME="$HOME" ON="$node" "$@"`
	// A shell reads the words.
	blaunch = `[ "$1" = -n ] || exit 1; case " $LSB_MCPU_HOSTS " in *" $2 "*) ;; *) exit 255 ;; esac
		export ON="$2"; shift 2; exec sh -c "$*"`
	// USR2 would have the real one stop its process group.
	lsrun = `[ "$1" = -m ] && [ "$(ps -o sid= -p $$)" != "$(ps -o sid= -p "$KEEPER")" ] || exit 255
		export ON="$2"; shift 2; "$@"; exit 0`
	ssh = `while [ "${1#-}" != "$1" ]; do [ "$1" = -n ] || shift; shift; done
		env -i PATH=/usr/bin:/bin HOME="$HOME" ON="$1" sh -c "$2"`

	refusingQrsh = `echo "error: execution daemon on host \"$4\" didn't accept task" >&2; exit 1`
	refusingSSH  = `echo 'ssh: connect to host n2 port 22: Connection refused' >&2; exit 255`
)

// inAllocation runs shell code beside a definition's hooks, in what stands for a job with two slots on each of n1 and
// n2. tools holds the shell code of the programs that it finds first in PATH.
func inAllocation(t *testing.T, definition string, tools map[string]string, code string) string {
	t.Helper()
	d, err := catalogOver().Load(definition)
	require.NoError(t, err)
	home := filepath.Join(t.TempDir(), "ada's: földer")
	bin := t.TempDir()
	require.NoError(t, os.MkdirAll(filepath.Join(home, "keeper"), 0o700))
	files := map[string]string{
		"nodefile":     "n1\nn1\nn2\nn2\n",
		"pe_hostfile":  "n1 2 all.q@n1 UNDEFINED\nn2 2 all.q@n2 UNDEFINED\n",
		"keeper/nodes": "n1 2 0 0\nn2 2 0 0\n",
		".profile":     "export PROFILE=read\n",
	}
	for name, data := range d.FileContents() {
		files[name] = string(data)
	}
	for name, text := range files {
		require.NoError(t, os.WriteFile(filepath.Join(home, name), []byte(text), 0o600))
	}
	for tool, text := range tools {
		require.NoError(t, os.WriteFile(filepath.Join(bin, tool), []byte("#!/bin/sh\n"+text+"\n"), 0o700))
	}
	const prelude = `slipway_files=$HOME slipway_keeper=$HOME/keeper slipway_dir=$HOME slipway_threads=1
		. "$slipway_files/keeper-hooks.sh"
		export KEEPER=$$
		await() { until "$@"; do sleep 0.02; done; }
		# Both nodes are this machine, so the agent's guard would kill the commands that wait for it.
		end_agents() (unset SLIPWAY_AGENTS; slipway_keeper_end; await test -e keeper/agents/n2/gone)
	`
	command := exec.Command("sh", "-c", prelude+code)
	command.Dir = home
	command.Env = []string{
		"PATH=" + bin + ":/usr/bin:/bin", "HOME=" + home, "SHELL=/bin/sh",
		"PBS_ENVIRONMENT=PBS_BATCH", "PBS_JOBID=7.head", "PBS_NODEFILE=" + filepath.Join(home, "nodefile"),
		"PE_HOSTFILE=" + filepath.Join(home, "pe_hostfile"), "LSB_MCPU_HOSTS=n1 2 n2 2 ", "LSB_JOBID=7",
	}
	return outputOf(command)
}

func TestAnAgentRunsCommandsOnItsNode(t *testing.T) {
	const code = `slipway_keeper_start || exit
		slipway_on_node n2 sh -c 'echo "$ON ${PROFILE-copied} $0"; grep SigIgn /proc/self/status; exit 7' "it's \$x"
		echo $?
		end_agents
		slipway_on_node n2 true; echo $?`
	for name, c := range map[string]struct {
		definition, environment string
		tools                   map[string]string
	}{
		"PBS":         {"pbs", "read", map[string]string{"pbsdsh": pbsdsh, "ssh": refusingSSH}},
		"Torque":      {"torque", "read", map[string]string{"pbsdsh": pbsdsh, "ssh": refusingSSH}},
		"Grid Engine": {"gridengine", "read", map[string]string{"qrsh": qrsh, "ssh": refusingSSH}},
		"a loose PE":  {"gridengine", "read", map[string]string{"qrsh": refusingQrsh, "ssh": ssh}},
		"LSF":         {"lsf", "copied", map[string]string{"blaunch": blaunch, "ssh": refusingSSH}},
		"OpenLava":    {"openlava", "copied", map[string]string{"lsrun": lsrun, "ssh": refusingSSH}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			assert.Equal(t, "n2 "+c.environment+" it's $x\nSigIgn:\t0000000000000000\n7\n"+
				"slipway: the allocation has lost its node n2\n255\n", inAllocation(t, c.definition, c.tools, code))
		})
	}
}

func TestAnAllocationSaysWhyItCannotReachANode(t *testing.T) {
	tools := map[string]string{"qrsh": refusingQrsh, "ssh": refusingSSH}
	said := inAllocation(t, "gridengine", tools, "slipway_keeper_start")
	assert.Equal(t, `slipway: nothing can be started on n2, neither through the scheduler nor by ssh; ask for one node
error: execution daemon on host "n2" didn't accept task
ssh: connect to host n2 port 22: Connection refused
exit status 1`, said)
}

func TestAKilledAgentTakesItsProcessesAlong(t *testing.T) {
	// The agent is the parent of the shell that waits for a command.
	const code = `slipway_keeper_start || exit
		mkfifo held
		slipway_on_node n2 sh -c 'trap "echo told >\"$0\"; exit" TERM; sleep 600 & ps -o ppid= -p $PPID >"$0"; wait' \
			"$HOME/held" >/dev/null 2>&1 &
		kill -s KILL $(cat held)
		cat held
		await test -e keeper/agents/n2/gone
		wait`
	assert.Equal(t, "told\n", inAllocation(t, "openlava", map[string]string{"lsrun": lsrun}, code))
}

func TestMPILaunchersReachNodesThroughTheAgents(t *testing.T) {
	const code = `slipway_keeper_start || exit
		slipway_lend_agents
		export SECRET=kept LD_LIBRARY_PATH='/a b'
		$OMPI_MCA_plm_rsh_agent n2 echo '$ON' '${SECRET-lacking}' '"$LD_LIBRARY_PATH"'
		$HYDRA_LAUNCHER_EXEC $HYDRA_LAUNCHER_EXTRA_ARGS -x n2.cluster -n 'echo $ON; exit 3'; echo $?
		$OMPI_MCA_plm_rsh_agent n1 echo here
		$OMPI_MCA_plm_rsh_agent n3 true; echo $?
		end_agents`
	assert.Equal(t, "n2 lacking /a b\nn2\n3\nhere\nslipway: n3 is not a node of the allocation\n255\n",
		inAllocation(t, "pbs", map[string]string{"pbsdsh": pbsdsh}, code))
}

func TestTheRemoteShellEndsWithItsLauncher(t *testing.T) {
	// cat returns once nothing holds its pipe.
	const code = `slipway_keeper_start || exit
		slipway_lend_agents
		sh -c '$OMPI_MCA_plm_rsh_agent n2 "touch began; sleep 600" & until [ -e began ]; do sleep 0.02; done' 2>&1 | cat
		end_agents`
	assert.Empty(t, inAllocation(t, "pbs", map[string]string{"pbsdsh": pbsdsh}, code))
}

func TestALauncherDoesNotWaitForANodeThatIsLost(t *testing.T) {
	const code = `slipway_keeper_start || exit
		slipway_lend_agents
		end_agents
		{ sh -c '$OMPI_MCA_plm_rsh_agent n2 true; echo waits'; echo $?; } 2>/dev/null`
	assert.Equal(t, "137\n", inAllocation(t, "pbs", map[string]string{"pbsdsh": pbsdsh}, code))
}

func TestAnAllocationKnowsWhatItHolds(t *testing.T) {
	// This is how qstat wraps its lines. The second chunk is on two vnodes.
	const qstat = `printf '%s\n' 'Job Id: 7.head' '    exec_host = n1/0*4+n2.cluster/0*6+n2.cluster/1*2' \
		'    exec_vnode = (n1:ncpus=4:ngpus=1)+(n2[0]:ncpus=3:mem=1024kb+n2[1]:nc' \
		'	pus=3)+(n2[1]:ncpus=2:ngpus=2)' '    Resource_List.walltime = 100:01:02'`
	const bjobs = `printf '%s\n' 'Job <7>, Command <echo RUNLIMIT>' ' CPULIMIT                 RUNLIMIT                ' \
		' 5.0 min of n1            90.0 min of n1'`
	limits := func(job, queue string) map[string]string {
		return map[string]string{"qstat": `case $1 in
			-j) echo 'hard resource_list:         ` + job + `' ;;
			-F) printf '\tqf:h_rt=` + queue + `\n' ;;
			esac`}
	}
	const ask = "; date() { echo 1000; }; slipway_nodes; slipway_end_time 2>/dev/null"
	for _, c := range []struct {
		definition string
		tools      map[string]string
		setup      string
		want       string
	}{
		{"pbs", map[string]string{"qstat": qstat}, ":", "n1 4 1\nn2 8 2\n361062\n"},
		{"pbs", map[string]string{"qstat": "exit 1"}, "slipway_threads=3", "n1 6 \nn2 6 \n"},
		{"torque", nil, "PBS_WALLTIME=60 PBS_GPUFILE=gpus; printf 'n2-gpu%s\n' 0 11 >gpus", "n1 2 \nn2 2 2\n1060\n"},
		{"torque", nil, ":", "n1 2 \nn2 2 \n"},
		{"lsf", map[string]string{"bjobs": bjobs}, ":", "n1 2\nn2 2\n6400\n"},
		{"gridengine", limits("arch=lx*,h_rt=3605", "1:00:00:00"), ":", "n1 2\nn2 2\n4605\n"},
		{"gridengine", limits("arch=lx*", "1:00:00:05"), ":", "n1 2\nn2 2\n87405\n"},
		{"gridengine", limits("arch=lx*", "infinity"), "HOSTNAME=n2 PE_HOSTFILE=", "n2 1\n"},
	} {
		assert.Equal(t, c.want, inAllocation(t, c.definition, c.tools, c.setup+ask), c.definition)
	}
}

func TestAJobWithinSeesOnlyItsShare(t *testing.T) {
	const share = `slipway_share=share slipway_hosts=hosts slipway_cores=cores slipway_threads=2 LSB_HOSTS=all
		printf '%s\n' 'n2 1 2 0-1 all' >share; echo n2 >hosts; printf '%s\n' n2 n2 >cores
		slipway_narrow; `
	for definition, c := range map[string]struct{ code, want string }{
		"pbs":        {`echo $NCPUS $(cat "$PBS_NODEFILE" "$HYDRA_HOST_FILE")`, "2 n2 n2"},
		"torque":     {`echo $PBS_NP $PBS_NUM_NODES $PBS_NUM_PPN $(cat "$PBS_NODEFILE")`, "2 1 2 n2 n2"},
		"lsf":        {`echo $LSB_MCPU_HOSTS $LSB_HOSTS $LSB_DJOB_NUMPROC $LSB_DJOB_HOSTFILE`, "n2 2 n2 n2 2 cores"},
		"gridengine": {`echo $NSLOTS $NHOSTS $(cat "$PE_HOSTFILE")`, "2 1 n2 2 all.q@n2 UNDEFINED"},
	} {
		assert.Equal(t, c.want, strings.TrimSpace(inAllocation(t, definition, nil, share+c.code)), definition)
	}
}

func TestTheCommonestSizeOfANode(t *testing.T) {
	const vnode = `printf '%s\n     Mom = %s\n     resources_available.ncpus = %s\n\n' `
	for _, c := range []struct{ kind, tool, code, want string }{
		{"pbs", "pbsnodes", vnode + `a a 0 'a[0]' a 8 'a[1]' a 8 b b 16 c c 4`, "coresPerNode=16\nnext\n"},
		{"pbs", "pbsnodes", `printf '%s\n     np = %s\n\n' a 16 b 4`, "coresPerNode=4\nnext\n"},
		{"pbs", "pbsnodes", `echo 'pbsnodes: cannot connect' >&2; exit 1`, "pbsnodes: cannot connect\nexit status 1"},
		{"lsf", "bhosts", `printf '%s ok - %s 0\n' HOST_NAME MAX a 0 b 0 c - d 12`, "coresPerNode=12\nnext\n"},
		{"lsf", "bhosts", `printf '%s ok - %s 0\n' HOST_NAME MAX a -`, "next\n"},
		{"gridengine", "qstat", `printf '%s BIP 0/1/%s\n' p@a 4 q@a 1 q@b 1 p@b 4 q@c 1`, "coresPerNode=4\nnext\n"},
	} {
		script := builtinScript(t, map[string]string{c.tool: c.code}, "node-size.sh", c.kind, "echo", "next")
		assert.Equal(t, c.want, outputOf(script), c.code)
	}
}
