package resolve_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/definitions/fault"
	"slipway/launch/internal/launchtest"
	"slipway/launch/resolve"
)

// toy is a debugger with one process for each rank, which needs no installation.
const toy = `
kind = "debugger"
title = "toy"
[processes.each]
repeat = "rank"
argv = ["toy", "{{.target}}", "{{.program}}", "{{.pid}}", "{{.core}}"]
`

func TestTheStepsBuildAndRunALaunch(t *testing.T) {
	e := launchtest.New(t)
	request := e.Request(`program = './a'
args = ['$HOME']
env.A = 'b'
build.command = 'printf "#!/bin/sh\necho \"\$A \$1\"" >a; chmod +x a'`)
	resolved, err := e.Resolver.Resolve(t.Context(), request, resolve.Target{})
	require.NoError(t, err)
	require.NoFileExists(t, filepath.Join(e.Dir, "a"))

	var output []byte
	for _, step := range slices.Concat(resolved.Build, resolved.Processes) {
		cmd := exec.Command(step.Argv[0], step.Argv[1:]...)
		cmd.Dir, cmd.Env = step.Cwd, os.Environ()
		for name, value := range step.Env {
			cmd.Env = append(cmd.Env, name+"="+value)
		}
		output, err = cmd.CombinedOutput()
		require.NoError(t, err, "%s", output)
	}
	assert.Equal(t, "b $HOME\n", string(output))
}

func TestAProfilersStepsKeepTheirDataInCwd(t *testing.T) {
	e := launchtest.New(t)
	request := e.Request("program = './a'\nprofile.tool = 'gprof'\nbuild = {}\nlauncher = 'openmpi'\nresources.ranks = 2")
	resolved, err := e.Resolver.Resolve(t.Context(), request, resolve.Target{})
	require.NoError(t, err)
	assert.Equal(t, e.Dir, filepath.Dir(resolved.Data))
	assert.Contains(t, resolved.Compilers["c"].Compile, "-pg")
	require.Len(t, resolved.Processes, 1)
	argv := strings.Join(resolved.Processes[0].Argv, " ")
	assert.Regexp(t, `(?s)^mpi.*SLIPWAY_RANK=.*gprof\.sh.* \./Debug__gprof/a$`, argv)
}

func TestADebuggerHasAProcessForEachRank(t *testing.T) {
	e := launchtest.New(t)
	e.AddDefinition("toy", toy)
	request := e.Request("program = '${NOWHERE}/a'\nresources.ranks = 2\ndebug.tool = 'toy'")
	resolved, err := e.Resolver.Resolve(t.Context(), request, resolve.Target{})
	require.NoError(t, err)
	require.Len(t, resolved.Processes, 2)
	assert.Equal(t, new(1), resolved.Processes[1].Rank)
	assert.Equal(t, []string{"toy", "program", "${NOWHERE}/a"}, resolved.Processes[1].Argv[:3])
	assert.Contains(t, resolved.Warnings, "${NOWHERE} is set only in a job, or not at all")
}

func TestATargetJobLendsWhatTheLaunchLeavesOut(t *testing.T) {
	e := launchtest.New(t)
	e.AddDefinition("toy", toy)
	e.Write("sub/wait", "#!/bin/sh\necho $$; exec sleep 600")
	job := e.Submit("program = './wait'\ncwd = 'sub'\nenv.A = 'b'")
	e.AwaitOutput(job.ID)

	resolved, err := e.Resolver.Resolve(t.Context(), e.Request("debug.tool = 'toy'"), resolve.Target{Job: job.ID})
	require.NoError(t, err)
	require.Len(t, resolved.Processes, 1)
	step := resolved.Processes[0]
	assert.Equal(t, []string{"toy", "job", "./wait", strings.TrimSpace(e.Output(job.ID))}, step.Argv)
	assert.Equal(t, e.Dir+"/sub", step.Cwd)
	assert.Equal(t, "b", step.Env["A"])
}

func TestWhatHasNoStepsIsRefused(t *testing.T) {
	e := launchtest.New(t)
	for target, key := range map[resolve.Target]string{
		{PID: 1, Core: "core"}: "target",
		{PID: -1}:              "target.pid",
		{PID: 1, Task: new(1)}: "target.task",
		{Core: "core"}:         "launch.program",
	} {
		_, err := e.Resolver.Resolve(t.Context(), e.Request("debug = {}"), target)
		assert.Equal(t, []string{key}, launchtest.Keys(err))
	}
	for launch, key := range map[string]string{
		"debug.tool = 'tau'":                     "launch.debug.tool",
		"debug.ranks = '1'":                      "launch.debug.ranks",
		"debug = {tool = 'cxdb', dsplay = ':1'}": "launch.debug.dsplay",
	} {
		_, err := e.Resolver.Resolve(t.Context(), e.Request("program = 'a'\n"+launch), resolve.Target{})
		assert.Equal(t, []string{key}, launchtest.Keys(err))
	}
	_, err := e.Resolver.Resolve(t.Context(), e.Request("program = 'a'"), resolve.Target{PID: 7})
	assert.Equal(t, []string{"launch.debug"}, launchtest.Keys(err))
	_, err = e.Resolver.Resolve(t.Context(), e.Request("scriptText = 'true'"), resolve.Target{})
	assert.True(t, fault.Is(err, fault.Unsupported), err)
}
