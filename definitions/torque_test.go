//go:build linux

package definitions_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// builtinScript returns a command for one of the built-in definitions' scripts.
// tools holds the shell code of the programs that it finds first in PATH.
func builtinScript(t *testing.T, tools map[string]string, name string, args ...string) *exec.Cmd {
	t.Helper()
	bin := t.TempDir()
	for tool, code := range tools {
		require.NoError(t, os.WriteFile(filepath.Join(bin, tool), []byte("#!/bin/sh\n"+code+"\n"), 0o700))
	}
	script, err := filepath.Abs(filepath.Join("builtin", name))
	require.NoError(t, err)
	command := exec.Command("sh", append([]string{script}, args...)...)
	command.Env = []string{"PATH=" + bin + ":" + os.Getenv("PATH")}
	return command
}

func outputOf(command *exec.Cmd) string {
	output, err := command.CombinedOutput()
	if err != nil {
		return fmt.Sprintf("%s%v", output, err)
	}
	return string(output)
}

func TestTorqueAsksForNodesThatHoldTheRanks(t *testing.T) {
	// Three nodes of 4 cores, and one of 16 that has the property big.
	const pbsnodes = `printf '%s\n     state = free\n     np = 4\n     properties = ib\n\n' n1 n2 n3
		printf 'fat\n     state = free\n     np = 16\n     properties = ib,big\n\n'`
	tools := map[string]string{"pbsnodes": pbsnodes, "qsub": `echo "$@"`}
	for request, want := range map[string]string{
		"2 1 :":           "-l nodes=1:ppn=2 job.sh\n",
		"6 1 :":           "-l nodes=2:ppn=3 job.sh\n",
		"7 1 :":           "-l nodes=2:ppn=4 job.sh\n",
		"4 2 :":           "-l nodes=2:ppn=4 job.sh\n",
		"3 3 :":           "-l nodes=3:ppn=3 job.sh\n",
		"2 8 :":           "-l nodes=1:ppn=16 job.sh\n",
		"8 1 :big:gpus=1": "-l nodes=1:ppn=8:big:gpus=1 job.sh\n",
		"40 1 :":          "too few nodes for 40 ranks",
		"2 1 :bi":         "too few nodes with bi for 2 ranks",
	} {
		args := append(strings.Fields(request), "qsub", "job.sh")
		assert.Contains(t, outputOf(builtinScript(t, tools, "torque-place.sh", args...)), want, request)
	}

	// Of two requests on its command line, qsub takes the last.
	placed := outputOf(builtinScript(t, tools, "torque-place.sh", "6", "1", ":", "qsub", "-l", "nodes=6:ppn=1", "job.sh"))
	assert.Equal(t, "-l nodes=2:ppn=3 -l nodes=2:ppn=3 job.sh\n", placed)

	tools["pbsnodes"] = "echo 'pbsnodes: cannot connect to server head' >&2; exit 1"
	got := outputOf(builtinScript(t, tools, "torque-place.sh", "2", "1", ":", "qsub", "job.sh"))
	assert.Equal(t, "pbsnodes: cannot connect to server head\nexit status 1", got)
}

func TestTorqueTellsDeletedJobsByTheServersLog(t *testing.T) {
	tools := map[string]string{
		"qstat": `printf 'Job Id: %s\n    exit_status = %s\n' 1.head 271 '2[1].head' 271 3.head 265 4.head 1
			echo 'qstat: Unknown Job Id Error 5.head' >&2; exit 153`,
		"tracejob": `case $7 in
			1.head) printf 'S    Job deleted at request of alice@head\nS    Exit_status=271\n' ;;
			'2[1].head' | 4.head) echo 'S    Exit_status=271' ;;
			esac`,
	}
	assert.Equal(t, `qstat: Unknown Job Id Error 5.head
Job Id: 1.head
    exit_status = 271
    deleted = True
Job Id: 2[1].head
    exit_status = 271
    deleted = False
Job Id: 3.head
    exit_status = 265
Job Id: 4.head
    exit_status = 1
exit status 153`, outputOf(builtinScript(t, tools, "torque-status.sh", "1", "2[1]", "3", "4", "5")))
}

func TestTorqueSignalsOnlyWhereTheJobSurvives(t *testing.T) {
	id := fmt.Sprintf("%d[1].head", os.Getpid())
	signal := func(hosts, execWithExec string) string {
		tools := map[string]string{
			"qstat": `printf '    job_state = R\n    exec_host = ` + hosts + `\n'`,
			"qsig":  `echo qsig "$@"`,
			"ssh":   `shift 4; echo "on $1"; shift; exec sh -c "$*"`,
		}
		return outputOf(builtinScript(t, tools, "torque-signal.sh", "USR1", id, execWithExec))
	}

	torque, err := catalogOver().Load("torque")
	require.NoError(t, err)
	refusal := strings.TrimSuffix(signal("n1/0", "false"), "exit status 1")
	_, err = torque.Parse("signal", "", refusal, 1)
	assert.ErrorContains(t, err, "set the attribute execWithExec")

	assert.Equal(t, "qsig -s SIGUSR1 "+id+"\n", signal("n1/0+n1/1", "true"))

	program := exec.CommandContext(t.Context(), "sleep", "600")
	program.Env = []string{"PBS_JOBID=" + id}
	require.NoError(t, program.Start())
	require.Equal(t, "on n2\n", signal("n2/0-1+n1/0-1", "true"))
	assert.EqualError(t, program.Wait(), "signal: user defined signal 1")
}

func TestPBSSignalsAScriptButNotItsLoginShell(t *testing.T) {
	const record = `Job Id: %s\n    job_state = %s\n    exec_host = n2/0*2+n1/0\n`
	id := fmt.Sprintf("%d[2].head", os.Getpid())
	signal := func(name, more string) string {
		tools := map[string]string{
			"qstat": "printf '" + record + "' 1.head X '" + id + "' R; " + more,
			"qsig":  `echo qsig "$@"`,
			"ssh":   `shift 4; echo "on $1"; shift; exec sh -c "$*"`,
		}
		return outputOf(builtinScript(t, tools, "pbs-signal.sh", name, "1[].head"))
	}
	assert.Equal(t, "qsig -s SIGUSR1 1[].head\n", signal("USR1", "echo '    executable = /bin/sh'"))
	assert.Equal(t, "qsig -s SIGTERM 1[].head\n", signal("TERM", ""))

	start := func(leadsSession bool) *exec.Cmd {
		process := exec.CommandContext(t.Context(), "sleep", "600")
		process.Env, process.SysProcAttr = []string{"PBS_JOBID=" + id}, &syscall.SysProcAttr{Setsid: leadsSession}
		require.NoError(t, process.Start())
		return process
	}
	loginShell, script := start(true), start(false)
	require.Equal(t, "on n2\n", signal("USR1", ""))
	assert.EqualError(t, script.Wait(), "signal: user defined signal 1")
	require.NoError(t, loginShell.Process.Signal(syscall.SIGTERM))
	assert.EqualError(t, loginShell.Wait(), "signal: terminated")
}

func TestForgeGivesEachJobItsOwnCopy(t *testing.T) {
	work := folderWith(t, map[string]string{"wave": "built here"})
	scratch := folderWith(t, map[string]string{"wave": "the user's"})
	stage := func(program, folder string, env ...string) string {
		command := builtinScript(t, nil, "forge-copy.sh", program, folder)
		command.Dir, command.Env = work, append(command.Env, env...)
		return outputOf(command)
	}
	holds := func(name, want string) {
		t.Helper()
		data, err := os.ReadFile(filepath.Join(scratch, name))
		require.NoError(t, err)
		assert.Equal(t, want, string(data))
	}

	assert.Empty(t, stage("wave", "a", "SCR="+scratch))
	assert.Empty(t, stage(scratch+"/wave", "b", "SCR="+scratch))
	holds(".slipway/a/wave", "built here")
	holds(".slipway/b/wave", "the user's")

	// A debugger's restart runs the program as it is then.
	require.NoError(t, os.WriteFile(filepath.Join(work, "wave"), []byte("rebuilt"), 0o600))
	assert.Empty(t, stage("./wave", "a", "SCR="+scratch))
	holds(".slipway/a/wave", "rebuilt")
	holds("wave", "the user's")

	assert.Contains(t, stage("wave", "c"), "slipway: the variable SCR, which names the scratch folder, is not set")
	assert.Contains(t, stage("ripple", "c", "SCR="+scratch), "slipway: the program ripple is not found")
}
