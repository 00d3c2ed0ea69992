//go:build linux

package debug

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/e2e/internal/remotetest"
	st "slipway/e2e/internal/slipwaytest"
	"slipway/resourcemgr/sshtest"
)

type debuggerStep struct {
	Role, Host, Via, Cwd, Input string
	Rank                        *int
	Argv                        []string
	Env                         map[string]string
}

type debuggerSteps struct {
	Build, Processes []debuggerStep
	Compilers        map[string]struct{ Compile, Link []string }
	RestartTogether  bool
	Warnings         []string
}

func resolveDebugger(c *st.Client, launch, target M) debuggerSteps {
	c.T.Helper()
	return st.Call[debuggerSteps](c, "launch/resolve", M{"launch": launch, "target": target})
}

func (s debuggerSteps) warned() string { return strings.Join(s.Warnings, "\n") }

// run runs a step on this machine to its end, with the user's further input, and returns all that it printed.
func (s debuggerStep) run(t *testing.T, typed string) string {
	ctx, stop := context.WithTimeout(t.Context(), st.Timeout)
	defer stop()
	cmd := exec.CommandContext(ctx, s.Argv[0], s.Argv[1:]...)
	cmd.Dir, cmd.Stdin, cmd.WaitDelay = s.Cwd, strings.NewReader(s.Input+typed), st.Timeout
	cmd.Env = append(os.Environ(), "DEBUGINFOD_URLS=")
	for name, value := range s.Env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	output, _ := cmd.CombinedOutput()
	return string(output)
}

func remoteProgram(t *testing.T) string {
	st.Need(t, "gdb", "gdbserver", "cc")
	return st.Build(t, "remote", "cc", "-g", "-o", "OUT", "testdata/programs/debug/remote.c")
}

const awkwardForCsh = st.Awkward + " !! 100%"

func TestResolvedGDBStartsAProgramAndOpensItsCore(t *testing.T) {
	c := st.Serve(t)
	launch := M{
		"program": remoteProgram(t),
		"args":    []string{awkwardForCsh, ""},
		"env":     M{"NOTE": st.Awkward},
		"debug":   M{},
	}
	steps := resolveDebugger(c, launch, nil)
	require.Len(t, steps.Processes, 1)
	assert.Empty(t, steps.Warnings)
	output := steps.Processes[0].run(t, "break report\nrun\ngcore core\ncontinue\n")
	assert.Contains(t, output, "<"+awkwardForCsh+"><><"+st.Awkward+">")

	launch["debug"] = M{"mode": "unattended"}
	assert.Contains(t, resolveDebugger(c, launch, M{"core": "core"}).Processes[0].run(t, ""), "in main (argc=3")

	launch["debug"] = M{"mode": "server"}
	steps = resolveDebugger(c, launch, nil)
	assert.Equal(t, "gdb", steps.Processes[0].Argv[0])
	assert.Contains(t, steps.warned(), "debug/configurations")
}

func TestResolvedGDBRunsInSomeRanks(t *testing.T) {
	c := st.Serve(t)
	st.Need(t, "mpiexec.mpich")
	debug := M{"ranks": "1"}
	launch := M{
		"program":   remoteProgram(t),
		"args":      []string{st.Awkward},
		"launcher":  "mpich",
		"resources": M{"ranks": 2},
		"debug":     debug,
	}
	assert.Contains(t, resolveDebugger(c, launch, nil).Processes[0].Argv, "xterm")
	debug["mode"] = "unattended"
	steps := resolveDebugger(c, launch, nil)
	assert.True(t, steps.RestartTogether)
	output := steps.Processes[0].run(t, "")
	assert.Equal(t, 2, strings.Count(output, "<"+st.Awkward+">"), output)
	assert.Equal(t, 1, strings.Count(output, "exited normally"), output)
}

func TestDebuggersResolveForEachRankOfAJob(t *testing.T) {
	c := st.Serve(t)
	st.Need(t, "mpiexec.mpich", "gdb")
	id := c.Submit(st.Shell(`echo "$SLIPWAY_RANK is up"; `+st.UntilGo, M{
		"launcher":  "mpich",
		"resources": M{"ranks": 3},
	})).ID
	for rank := range 3 {
		c.Sees(id, fmt.Sprint(rank, " is up"))
	}
	processes := st.Call[struct {
		Processes []struct {
			Host string
			PID  int
		}
	}](c, "job/processes", M{"id": id}).Processes
	steps := resolveDebugger(c, M{"debug": M{"tool": "dbx", "ranks": "0,2"}}, M{"job": id})
	require.Len(t, steps.Processes, 2)
	for i, rank := range []int{0, 2} {
		assert.Equal(t, debuggerStep{
			Role: "debugger", Rank: &rank, Host: processes[rank].Host, Cwd: c.Dir, Env: map[string]string{},
			Argv: []string{"dbx", "/bin/sh", fmt.Sprint(processes[rank].PID)}, Input: "assign wait_for_dbx = 0\n",
		}, steps.Processes[i])
	}
	argv := resolveDebugger(c, M{"debug": M{}}, M{"job": id}).Processes[1].Argv
	assert.Equal(t, []string{"gdb", "-p", fmt.Sprint(processes[1].PID), "/bin/sh"}, argv)
	printed := c.Run("debug", "--dry-run", "--debugger", "dbx", "-D", "variable=spin", "--job", id).Stdout
	assert.Contains(t, printed, "assign spin = 0")

	beyond := M{"launch": M{"debug": M{"ranks": "3"}}, "target": M{"job": id}}
	key := c.Fail("invalid", "launch/resolve", beyond).Data.Problems[0].Key
	assert.Equal(t, "launch.debug.ranks", key)
	c.Fail("unsupported", "launch/resolve", M{"launch": M{"debug": M{"tool": "mpich2-manual"}}, "target": M{"job": id}})
	c.Write("go", "")
	c.Wait(id)
	c.Fail("conflict", "launch/resolve", M{"launch": M{"debug": M{}}, "target": M{"job": id}})
}

func TestBadTargetsAreRefused(t *testing.T) {
	c := st.Serve(t)
	for key, request := range map[string]M{
		"target":              {"launch": M{"debug": M{}}, "target": M{"pid": 7, "core": "core"}},
		"target.pid":          {"launch": M{"debug": M{}}, "target": M{"pid": -1}},
		"launch.debug":        {"launch": M{"program": "a"}, "target": M{"pid": 7}},
		"launch.program":      {"launch": M{"debug": M{}}, "target": M{"core": "core"}},
		"launch.debug.tool":   {"launch": M{"program": "a", "debug": M{"tool": "tau"}}},
		"launch.debug.ranks":  {"launch": M{"program": "a", "debug": M{"ranks": "1"}}},
		"launch.debug.dsplay": {"launch": M{"program": "a", "debug": M{"tool": "cxdb", "dsplay": ":1"}}},
	} {
		assert.Equal(t, key, c.Fail("invalid", "launch/resolve", request).Data.Problems[0].Key)
	}
}

func TestCXdbIsRendered(t *testing.T) {
	c := st.Serve(t)
	c.Write("Makefile", "")
	launch := M{"program": "./solve", "build": M{}, "debug": M{"tool": "cxdb", "display": "desk:0"}}
	steps := resolveDebugger(c, launch, nil)
	assert.Equal(t, []string{"CC", "-c", "...", "-g"}, steps.Compilers["c"].Compile)
	assert.Equal(t, []string{"FC", "-g", "-Wl,-aarchive_shared", "..."}, steps.Compilers["fortran"].Link)
	assert.Equal(t, []string{"cxdb", "./Debug__cxdb/solve"}, steps.Processes[0].Argv)
	assert.Equal(t, map[string]string{"DISPLAY": "desk:0"}, steps.Processes[0].Env)
	assert.Contains(t, steps.warned(), "forces +O0")
	assert.Contains(t, steps.warned(), "give its path in debug.cxdb")

	launch["debug"] = M{"tool": "cxdb"}
	assert.Equal(t, []string{"cxdb", "./solve", "core"}, resolveDebugger(c, launch, M{"core": "core"}).Processes[0].Argv)
	steps = resolveDebugger(c, launch, M{"pid": 7})
	assert.Equal(t, []string{"cxdb", "-a", "7", "./solve"}, steps.Processes[0].Argv)
	assert.Empty(t, steps.Build)
	assert.Contains(t, steps.warned(), "DISPLAY")
}

func TestMPICH2RanksAreStartedByHand(t *testing.T) {
	c := st.Serve(t)
	st.Need(t, "gdb")
	debug := M{"tool": "mpich2-manual", "ranks": "0-1"}
	launch := M{
		"program":   "/usr/bin/printenv",
		"args":      []string{"PMI_RANK", "PMI_SIZE"},
		"resources": M{"ranks": 3},
		"debug":     debug,
	}
	steps := resolveDebugger(c, launch, nil)
	assert.True(t, steps.RestartTogether)
	require.Len(t, steps.Processes, 3)
	assert.Contains(t, steps.Processes[1].run(t, "run\n"), "1\n3\n")
	assert.Equal(t, "2\n3\n", steps.Processes[2].run(t, ""))

	debug["hosts"] = []string{"first", "second"}
	for rank, step := range resolveDebugger(c, launch, nil).Processes {
		assert.Equal(t, rank, *step.Rank)
		assert.Equal(t, []string{"first", "second"}[rank%2], step.Host)
		assert.Equal(t, []string{"debugger", "program"}[rank/2], step.Role)
		assert.Equal(t, map[string]string{
			"PMI_ROOT_HOST":  "first",
			"PMI_ROOT_PORT":  "9222",
			"PMI_ROOT_LOCAL": "1",
			"PMI_RANK":       fmt.Sprint(rank),
			"PMI_SIZE":       "3",
			"PMI_KVS":        "mpich2",
		}, step.Env)
	}
}

// vendorGDB installs a gdb-mic that is plain gdb, and that like Intel's dies without its environment script.
func vendorGDB(h *st.Home) (script string) {
	h.Write("intel's tools/bin/gdb-mic", `#!/bin/sh
[ "$VENDOR" = intel64 ] || { echo "Could not find platform independent libraries <prefix>" >&2; exit 1; }
exec gdb -nx "$@"
`)
	code := `export VENDOR=$1 PATH="${BASH_SOURCE%/*}/bin:$PATH"; shift; echo loaded`
	return h.Write("intel's tools/compilervars.sh", code)
}

func TestTheCrossDebuggerReachesACardBehindAHostBehindAGateway(t *testing.T) {
	l := remotetest.OverSSH(t, sshtest.Options{Gateways: 1, Shell: "tcsh"})
	card := sshtest.Start(t, sshtest.Options{Shell: "zsh"})
	card.Own(card.Key)
	config, err := os.ReadFile(card.Config)
	require.NoError(t, err)
	program, err := os.ReadFile(remoteProgram(t))
	require.NoError(t, err)
	toCard := filepath.Join(filepath.Dir(card.Config), "from-host")
	require.NoError(t, os.WriteFile(toCard, []byte(strings.Replace(string(config), "Host forge", "Host mic0", 1)), 0o644))
	l.Put("my work/it's native", string(program))

	// The program's output may arrive after the news of its end. With this, it always does.
	late := l.Write(filepath.Join(filepath.Dir(card.Config), "late-gdbserver"),
		"#!/bin/sh\n"+`{ said=$(gdbserver "$@" 2>&1 >&3); } 3>&1; sleep 0.2; printf '%s\n' "$said" >&2`)
	require.NoError(t, os.Chmod(late, 0o755))

	debug := M{
		"tool":        "gdb-mic",
		"environment": vendorGDB(l.Home),
		"sshOptions":  []string{"-F", toCard},
		"gdbserver":   late,
	}
	launch := M{
		"manager": "forge",
		"cwd":     "my work",
		"program": "./it's native",
		"args":    []string{awkwardForCsh, ""},
		"env":     M{"NOTE": awkwardForCsh},
		"debug":   debug,
	}
	steps := resolveDebugger(l.Client, launch, nil)
	assert.Empty(t, steps.Warnings)
	require.Len(t, steps.Processes, 1)
	assert.Empty(t, steps.Processes[0].Host)
	steps.Processes[0].Env["SHELL"] = "/bin/tcsh"
	output := steps.Processes[0].run(t, "break report\ncontinue\nset var code = 3\ninfo proc exe\ncontinue\n")
	assert.Contains(t, output, "Breakpoint 1, report (argc=3")
	assert.Contains(t, output, "exe = '"+card.Home)
	assert.Contains(t, output, "exited with code 03")
	assert.Contains(t, output, "<"+awkwardForCsh+"><><"+awkwardForCsh+">")
	st.Until(t, "the card to be as it was", func() bool {
		left, _ := filepath.Glob(filepath.Join(card.Home, "slipway*"))
		return len(left)+len(card.Processes()) == 0
	})

	attach := resolveDebugger(l.Client, M{"manager": "forge", "debug": debug}, M{"pid": 7}).Processes[0].Argv
	assert.Contains(t, attach[len(attach)-1], "mic0")
	assert.Contains(t, attach[len(attach)-1], "gdbserver --attach stdio 7")

	debug["gdbserver"], debug["environment"], debug["gdb"] = "absent", "", l.Path("intel's tools/bin/gdb-mic")
	warned := resolveDebugger(l.Client, launch, nil).warned()
	assert.Contains(t, warned, "give its path there in debug.gdbserver")
	assert.Contains(t, warned, "gdb's Python does not find its own files")
	debug["environment"] = "absent.sh"
	warned = resolveDebugger(l.Client, launch, nil).warned()
	assert.Contains(t, warned, "compilervars.sh on this machine in debug.environment")
}

func TestABrokenDebuggerIsNamedWithItsFix(t *testing.T) {
	c := st.Serve(t)
	broken := c.Write("gdb", `#!/bin/sh
[ -z "$PYTHONHOME" ] || { echo "ModuleNotFoundError: No module named 'encodings'" >&2; exit 1; }
`)
	warned := func(debug M) string {
		return resolveDebugger(c, M{"program": "a.out", "env": M{"PYTHONHOME": "/absent"}, "debug": debug}, nil).warned()
	}
	assert.Contains(t, warned(M{"gdb": broken}), "debug.unset")
	assert.Empty(t, warned(M{"gdb": broken, "unset": []string{"PYTHONHOME"}}))
	assert.Contains(t, warned(M{"gdb": "absent"}), "give its path in debug.gdb")
	assert.Contains(t, warned(M{"tool": "dbx", "dbx": "absent"}), "give its path in debug.dbx")
	assert.Empty(t, warned(M{"tool": "dbx", "dbx": "false"}))
	assert.Contains(t, warned(M{"tool": "mpich2-manual", "debugger": broken}), "unset PYTHONHOME")
}
