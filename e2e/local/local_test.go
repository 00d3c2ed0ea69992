//go:build unix

package local

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	st "slipway/e2e/internal/slipwaytest"
)

func TestLocalConforms(t *testing.T) {
	c := st.Serve(t)
	report := st.Call[struct {
		OK     bool
		Checks []struct{ Name, Status, Cause string }
	}](c, "manager/check", M{"name": "local", "skip": []string{"ranks"}})
	require.Len(t, report.Checks, 16)
	for _, check := range report.Checks {
		want := "ok"
		if check.Name == "rejected" {
			want = "unsupported"
		}
		require.Equal(t, want, check.Status, check)
	}
	require.True(t, report.OK)
	require.Empty(t, st.Call[struct{ Jobs []st.Job }](c, "job/list", nil).Jobs)
}

func TestACheckThatRunsOutOfTimeQuotesItsJob(t *testing.T) {
	for check, wanted := range map[string]string{
		"ranks": `waiting for "[1] ready\n" in the job's output, which had "[0] ready\n"` + "\nno way in",
		"run":   "waiting for a job to be completed; it was running\nno licence",
	} {
		t.Run(check, func(t *testing.T) {
			c := st.Serve(t)
			launcher := c.Write("bin/mpiexec", `#!/bin/sh
[ "$1" != --version ] || exit
echo '[0] ready'; echo no way in >&2; sleep 600
`)
			setup := "PATH=" + filepath.Dir(launcher) + ":$PATH"
			if check == "run" {
				setup = `[ -z "$SLIPWAY_JOB" ] || { echo no licence >&2; sleep 600; }`
			}
			c.Do("manager/add", M{"name": "m", "definition": "local", "setup": setup})
			// A slow machine needs longer to start the job.
			var cause string
			for seconds := 1; seconds <= 64 && !strings.Contains(cause, wanted); seconds *= 4 {
				cause = st.Call[struct{ Checks []struct{ Cause string } }](c, "manager/check",
					M{"name": "m", "only": []string{check}, "timeout": fmt.Sprint(seconds, "s")}).Checks[0].Cause
			}
			require.Contains(t, cause, wanted)
		})
	}
}

func TestEnds(t *testing.T) {
	c := st.Serve(t)
	c.Write("here", "#!/bin/sh\nexit 6\n")
	for want, launch := range map[string]M{
		"completed 0":    st.Shell("true"),
		"failed 255":     st.Shell("exit 255"),
		"failed 137":     st.Shell("exit 137"),
		"failed KILL":    st.Shell("kill -KILL $$"),
		"failed SEGV":    st.Shell("ulimit -c 0; kill -SEGV $$"),
		"failed TERM":    st.Shell("kill -TERM $$"),
		"failed 6":       {"program": "here"},
		"failed 127":     {"program": "no-such-program"},
		"failed 1 setup": st.Shell("true", M{"cwd": "absent"}),
		"failed 9 setup": st.Shell("true", M{"setup": "true\r\n(exit 9)\r\n"}),
		"failed 0 setup": st.Shell("true", M{"setup": "exit 0"}),
		"failed 0 TERM":  st.Shell("trap 'exit 0' TERM; kill -TERM 0; sleep 600"),
		"failed KILL timeout": st.Shell("trap '' TERM; sleep 600", M{
			"resources":  M{"walltime": "1s"},
			"attributes": M{"killWait": 0},
		}),
	} {
		job := c.RunJob(launch).Job
		require.Equal(t, want, job.End())
		require.False(t, job.Started.Before(job.Submitted) || job.Ended.Before(job.Started), job)
	}
	require.Contains(t, c.RunJob(st.Shell("true", M{"cwd": "absent"})).Stderr, "cannot enter the folder "+c.Path("absent"))
	unset := c.RunJob(st.Shell("true", M{"cwd": "${NOT_SET}/run"}))
	require.Equal(t, "setup", unset.Job.Reason)
	require.Contains(t, unset.Stderr, "NOT_SET")
}

func TestTextArrivesByteForByte(t *testing.T) {
	t.Parallel()
	h := st.NewHome(t)
	// A path is the one place where ${VAR} expands.
	name := strings.ReplaceAll(st.Awkward, "${HOME}", "")
	h.State = filepath.Join(filepath.Dir(h.State), name, "slipway")
	h.Write(name+"/"+name, "#!/bin/sh\nprintf '<%s>' \"$@\" \"$VALUE\" \"${PWD##*/}\"; cat; echo oops >&2\n")
	h.Write(name+"/in "+name, "input")
	c := h.Serve()
	for _, more := range []M{{}, {"setup": "VALUE=lost"}, {"array": "7"}, {"resources": M{"walltime": "1h"}}} {
		launch := M{
			"name":    st.Awkward,
			"program": "./" + name,
			"args":    []string{st.Awkward, "", "-n"},
			"env":     M{"VALUE": st.Awkward},
			"cwd":     name,
			"stdin":   "in " + name,
			"stdout":  "new/out " + name,
		}
		for key, value := range more {
			launch[key] = value
		}
		require.NoError(t, os.RemoveAll(h.Path(name+"/new")))
		ran := c.RunJob(launch)
		want := "<" + st.Awkward + "><><-n><" + st.Awkward + "><" + name + ">input"
		require.Equal(t, st.Ran{Job: ran.Job, Stdout: want, Stderr: "oops\n"}, ran)
		require.Equal(t, want, h.Read(name+"/new/out "+name))
		require.Equal(t, st.Awkward, ran.Job.Name)
	}
	require.NoFileExists(t, h.Path("ran"))
	require.NoFileExists(t, h.Path(name+"/ran"))
}

func TestNamedOutputFiles(t *testing.T) {
	c := st.Serve(t)
	c.Write("out", "from an earlier run\n")
	job := c.Submit(st.Shell("echo 1; echo 2 >&2; echo 3", M{
		"stdout":      "${WHERE}/out",
		"env":         M{"WHERE": c.Dir},
		"mergeOutput": true,
		"hold":        true,
	}))
	require.Empty(t, st.Call[st.Page](c, "job/output", M{"id": job.ID}).Text)
	c.Do("job/release", M{"id": job.ID})
	job = c.Wait(job.ID)
	require.Equal(t, c.Path("out"), job.Stdout)
	require.Equal(t, c.Path("out"), job.Stderr)
	c.Do("job/forget", M{"id": job.ID})
	require.NoDirExists(t, job.Directory)
	require.Equal(t, "1\n2\n3\n", c.Read("out"))
	require.Empty(t, c.RunJob(st.Shell("echo 1", M{"stdout": "/dev/null"})).Stdout)
}

func TestFilesArePrivateAndTheProgramKeepsItsUmask(t *testing.T) {
	t.Parallel()
	h := st.NewHome(t)
	h.Prefix = []string{"/bin/sh", "-c", `umask 022; exec "$@"`, "sh"}
	c := h.Serve()
	c.Do("manager/add", M{"name": "m", "definition": "local"})
	job := c.Submit(st.Shell("umask", M{
		"array":       "1-2",
		"labelOutput": true,
		"stderr":      "err${SLIPWAY_TASK}",
		"hold":        true,
	}))
	c.Do("job/release", M{"id": job.ID})
	c.Wait(job.ID)
	require.Equal(t, "[0] 0022\n", st.Call[st.Page](c, "job/output", M{"id": job.ID, "task": 2}).Text)
	for _, root := range []string{h.State, h.Config} {
		require.NoError(t, filepath.WalkDir(root, func(path string, entry fs.DirEntry, _ error) error {
			if info, err := entry.Info(); err == nil {
				require.Zero(t, info.Mode().Perm()&0o077, path)
			}
			return nil
		}))
	}
}

func TestCancelEndsTheWholeTree(t *testing.T) {
	c := st.Serve(t)
	st.Need(t, "setsid")
	job := c.Submit(st.Shell(`
		sleep 600 & echo $!
		setsid sleep 600 & echo $!
		(setsid sleep 600 & echo $!)
		(env -i sleep 600 & echo $!)
		env -i setsid sh -c 'trap "" TERM; echo $$; exec sleep 600' &
		trap 'echo warned' TERM
		echo $$; while :; do sleep 0.1; done`, M{"attributes": M{"killWait": 1}}))
	var pids []string
	st.Until(t, "six processes", func() bool {
		pids = strings.Fields(c.Sees(job.ID, ""))
		return len(pids) == 6
	})
	c.Do("job/cancel", M{"id": job.ID})
	require.Equal(t, "cancelled KILL", c.Wait(job.ID).End())
	c.Sees(job.ID, "warned")
	for _, pid := range pids {
		require.Empty(t, st.ProcessState(pid))
	}
	require.Equal(t, "cancelled", c.Do("job/cancel", M{"id": job.ID}).State)
}

func TestBackgroundProcessesEndWithTheJob(t *testing.T) {
	c := st.Serve(t)
	st.Need(t, "setsid")
	for _, more := range []M{{}, {"array": "1"}} {
		pid := strings.TrimSpace(c.RunJob(st.Shell("sleep 600 & echo $!", more)).Stdout)
		st.Until(t, "the process to end", func() bool { return st.ProcessState(pid) == "" })
	}
}

func TestATaskThatSignalsItsGroupHarmsNoOther(t *testing.T) {
	c := st.Serve(t)
	st.Need(t, "setsid")
	code := `[ $SLIPWAY_TASK = 1 ] || { until [ -e first ]; do sleep 0.05; done; kill 0; }; touch first; ` + st.UntilGo
	id := c.Submit(st.Shell(code, M{"array": "1-2"})).ID
	require.Equal(t, "failed TERM", c.Do("job/wait", M{"id": id, "task": 2}).End())
	c.Write("go", "")
	require.Equal(t, map[string]int{"completed": 1, "failed": 1}, c.Wait(id).Tasks)
}

func TestSuspendResumeAndSignal(t *testing.T) {
	c := st.Serve(t)
	id := c.Submit(st.Shell("trap 'echo usr2' USR2; " + st.UntilGo)).ID
	c.Sees(id, "ready")
	processes := st.Call[struct{ Processes []struct{ Rank, PID int } }](c, "job/processes", M{"id": id}).Processes
	require.Len(t, processes, 1)
	c.Fail("conflict", "job/hold", M{"id": id})
	c.Fail("conflict", "job/forget", M{"id": id})
	c.Fail("conflict", "job/input", M{"id": id, "text": "x"})
	c.Fail("invalid", "job/signal", M{"id": id, "signal": "USR9"})
	require.Equal(t, "suspended", c.Do("job/suspend", M{"id": id}).State)
	// A shell that is between vfork and exec shows as D.
	require.Contains(t, "TD", st.ProcessState(strconv.Itoa(processes[0].PID)))
	require.Equal(t, "suspended", c.Do("job/get", M{"id": id, "refresh": true}).State)
	require.Equal(t, "running", c.Do("job/resume", M{"id": id}).State)
	c.Do("job/signal", M{"id": id, "signal": "sigusr2"})
	c.Sees(id, "usr2")
	c.Do("job/signal", M{"id": id, "signal": 2})
	require.Equal(t, "failed INT", c.Wait(id).End())
	c.Fail("conflict", "job/suspend", M{"id": id})

	id = c.Submit(st.Shell(st.UntilGo)).ID
	c.Sees(id, "ready")
	c.Do("job/suspend", M{"id": id})
	c.Do("job/cancel", M{"id": id})
	require.Equal(t, "cancelled TERM", c.Wait(id).End())
}

func TestArrays(t *testing.T) {
	c := st.Serve(t)
	code := `mkdir alone || exit 9; sleep 0.05; echo $SLIPWAY_TASK; rmdir alone; exit $((SLIPWAY_TASK == 6))`
	ran := c.RunJob(st.Shell(code, M{"array": "0,4-8:2%1"}))
	require.Equal(t, "0\n4\n6\n8\n", ran.Stdout)
	require.Equal(t, "failed 1", ran.Job.End())
	require.Equal(t, map[string]int{"completed": 3, "failed": 1}, ran.Job.Tasks)
	type tasks struct {
		Tasks []st.Job
		Next  string
	}
	first := st.Call[tasks](c, "job/tasks", M{"id": ran.Job.ID, "limit": 2})
	rest := st.Call[tasks](c, "job/tasks", M{"id": ran.Job.ID, "cursor": first.Next})
	require.Len(t, first.Tasks, 2)
	require.Equal(t, 6, *rest.Tasks[0].Task)
	require.Equal(t, "failed 1", rest.Tasks[0].End())
	require.Empty(t, rest.Next)
	c.Fail("invalid", "job/output", M{"id": ran.Job.ID})
	c.Fail("notFound", "job/output", M{"id": ran.Job.ID, "task": 5})

	id := c.Submit(st.Shell(st.UntilGo, M{"array": "1-5%2"})).ID
	c.Changed(id, func(job st.Job) bool { return job.Tasks["running"] == 2 })
	require.Equal(t, "cancelled", c.Do("job/cancel", M{"id": id, "task": 4}).State)
	c.Do("job/cancel", M{"id": id})
	require.Equal(t, map[string]int{"cancelled": 5}, c.Wait(id).Tasks)
}

func TestDependenciesHoldWhileSlipwayIsClosed(t *testing.T) {
	c := st.Serve(t)
	parent := c.Submit(st.Shell(st.UntilGo + "exit 1")).ID
	doomed := c.Submit(st.Shell("touch doomed", M{"after": []M{{"id": parent}}})).ID
	after := c.Submit(st.Shell("touch after", M{
		"after": []M{{"id": parent, "on": "any"}, {"id": doomed, "on": "any"}},
	})).ID
	c.Changed(doomed, func(job st.Job) bool { return job.End() == "queued dependency" })
	c.Kill()
	c.Write("go", "")
	st.Until(t, "the last job", func() bool { _, err := os.Stat(c.Path("after")); return err == nil })
	c = c.Serve()
	require.Equal(t, "failed dependency", c.Wait(doomed).End())
	require.Equal(t, "completed 0", c.Wait(after).End())
	require.Equal(t, "failed dependency", c.Submit(st.Shell("touch doomed", M{"after": []M{{"id": parent}}})).End())
	require.NoFileExists(t, c.Path("doomed"))
}

func TestInteractiveJobsEndWithSlipway(t *testing.T) {
	t.Parallel()
	for want, end := range map[string]func(*st.Client){
		"cancelled TERM": (*st.Client).CloseInput,
		"failed HUP":     (*st.Client).Kill,
	} {
		c := st.NewHome(t).Serve()
		id := c.Submit(st.Shell(`read -r line; stty size; echo "pid $$ ."; exec sleep 600`, M{"interactive": true})).ID
		c.Do("job/input", M{"id": id, "text": "\n", "rows": 30, "columns": 100})
		fields := strings.Fields(c.Sees(id, " ."))
		require.Equal(t, []string{"30", "100"}, fields[:2])
		c.Serve().Fail("conflict", "job/input", M{"id": id, "text": "x"})
		end(c)
		st.Until(t, "the program to end", func() bool { return st.ProcessState(fields[3]) == "" })
		require.Equal(t, want, c.Serve().Wait(id).End())
	}
}

func TestAForgottenInteractiveJobDoesNotTakeItsSuccessorAlong(t *testing.T) {
	c := st.Serve(t)
	c.Do("job/submit", M{"id": "a", "launch": st.Shell("echo ready; exec sleep 600", M{"interactive": true})})
	c.Sees("a", "ready")
	c.Do("job/forget", M{"id": "a", "force": true})
	c.Do("job/submit", M{"id": "a", "launch": st.Shell("until [ -e go ]; do sleep 0.05; done")})
	c.CloseInput()
	c.Write("go", "")
	require.Equal(t, "completed 0", c.Serve().Wait("a").End())
}

func TestModules(t *testing.T) {
	c := st.Serve(t)
	if _, err := os.Stat("/etc/profile.d/lmod.sh"); err != nil {
		st.Missing(t, "Lmod is not installed")
	}
	c.Write("tool/bin/greet", "#!/bin/sh\necho \"$GREETING $WHO\"\n")
	c.Write("modules/tool/1.2.lua", fmt.Sprintf(`prepend_path('PATH', %q)
setenv('GREETING', 'hello')
setenv('WHO', 'module')
`, c.Path("tool/bin")))
	// For root, Lmod passes over what others cannot read.
	require.NoError(t, exec.Command("chmod", "-R", "a+rX", c.Path("modules")).Run())
	c.Do("manager/add", M{"name": "m", "definition": "local", "setup": "module use " + c.Path("modules")})
	ran := c.RunJob(M{"manager": "m", "program": "greet", "modules": []string{"tool/1.2"}, "env": M{"WHO": "launch"}})
	require.Equal(t, st.Ran{Job: ran.Job, Stdout: "hello launch\n"}, ran)
	ran = c.RunJob(M{"manager": "m", "program": "greet", "modules": []string{"absent"}})
	require.Equal(t, "failed 1 setup", ran.Job.End())
	require.Contains(t, ran.Stderr, "absent")
	c.Fail("invalid", "job/run", M{"launch": M{"program": "greet", "modules": []string{"a; touch ran"}}})
}

func TestSetupRunsInTheManagersShell(t *testing.T) {
	t.Parallel()
	for shell, setup := range map[string]string{
		"bash": "source ./vars; declare -x A=$B",
		"zsh":  "typeset -x A=${${:-x1}#x}",
		"tcsh": "setenv A 1",
	} {
		t.Run(shell, func(t *testing.T) {
			st.Need(t, shell)
			h := st.NewHome(t)
			h.Env = []string{"HOME=" + h.Dir}
			for _, profile := range []string{".bash_profile", ".zprofile"} {
				h.Write(profile, "echo Welcome; echo noise >&2; cd /\n")
			}
			h.Write("vars", "B=1\n")
			c := h.Serve()
			c.Do("manager/add", M{"name": "m", "definition": "local", "shell": shell})
			ran := c.RunJob(st.Shell(`echo "$A $PWD"`, M{"manager": "m", "setup": setup}))
			require.Equal(t, st.Ran{Job: ran.Job, Stdout: "1 " + h.Dir + "\n"}, ran)
			require.Equal(t, "setup", c.RunJob(st.Shell("true", M{"manager": "m", "setup": "false"})).Job.Reason)
		})
	}
}
