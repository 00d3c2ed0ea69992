//go:build linux

package ssh

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/e2e/internal/remotetest"
	st "slipway/e2e/internal/slipwaytest"
	"slipway/e2e/internal/slurmtest"
	"slipway/resourcemgr/sshtest"
)

func TestSSHRunsJobsUnderEachLoginShell(t *testing.T) {
	for _, shell := range []string{"bash", "zsh", "tcsh"} {
		t.Run(shell, func(t *testing.T) {
			options := sshtest.Options{Shell: shell, Env: map[string]string{"FROM_PROFILE": "it's $here"}}
			l := remotetest.OverSSH(t, options, M{"setup": "export FROM_SETUP=$FROM_PROFILE+"})
			odd := "a 'b' \"c\" $(d) `e` %s \\n !x\né\x01"
			ran := l.RunJob(M{"manager": "forge", "program": "sh", "env": M{"ODD": odd}, "args": []string{
				"-c",
				`printf '%s|' "$1" "$ODD" "$FROM_PROFILE" "$FROM_SETUP" "$PWD" "$(umask)"; echo oops >&2; exit 3`,
				"sh",
				odd,
			}})
			assert.Equal(t, "failed 3", ran.Job.End())
			want := strings.Join([]string{odd, odd, "it's $here", "it's $here+", l.Chain.Home, "0022", ""}, "|")
			assert.Equal(t, want, ran.Stdout)
			assert.Equal(t, "oops\n", ran.Stderr)
			assert.Equal(t, filepath.Join(l.Chain.Home, ".local/state/slipway/jobs"), filepath.Dir(ran.Job.Directory))
			assert.Equal(t, "failed INT", l.RunJob(remotetest.Shell("kill -INT 0; sleep 5")).Job.End())
			assert.Equal(t, 1, l.Chain.Logins())
			state := filepath.Join(l.Chain.Home, ".local")
			require.NoError(t, filepath.Walk(state, func(path string, info fs.FileInfo, err error) error {
				if err == nil {
					assert.Zero(t, info.Mode().Perm()&0o077, path)
				}
				return nil
			}))
		})
	}
}

func TestSSHRunReadsOnlyTheLastTasksOfALongArray(t *testing.T) {
	l := remotetest.OverSSH(t, sshtest.Options{})
	ran := l.RunJob(remotetest.Shell("echo .", M{"array": "1-101"}))
	assert.Equal(t, strings.Repeat(".\n", 100), ran.Stdout)
	assert.True(t, ran.Truncated)
}

func TestSSHPassesTheChecksOnAWorkstation(t *testing.T) {
	st.Need(t, "mpiexec.mpich")
	l := remotetest.OverSSH(t, sshtest.Options{Shell: "zsh", Sh: "bash"}, M{"launcher": "mpich"})
	checks := st.StartChecks(l.Client, M{"name": "forge"})
	assert.Equal(t, map[string]string{"rejected": "unsupported"}, st.ChecksNotOK(l.Client, checks))
}

func TestSSHPassesTheChecksOnAHiddenSlurm(t *testing.T) {
	t.Parallel()
	st.Need(t, "mpiexec.mpich")
	_, chain := slurmtest.StartBehindGateways(t)
	l := remotetest.NewLaptop(t, chain, M{"definition": "", "launcher": "mpich", "pollInterval": "500ms"})
	assert.Equal(t, "slurm", st.Managers(l.Client)[1].Definition)
	// TestSlurmWalltime has the check that takes a minute, and only Slurm's operators may suspend.
	checks := st.StartChecks(l.Client, M{"name": "forge", "skip": []string{"walltime"}})
	assert.Equal(t, map[string]string{"suspend": "unsupported"}, st.ChecksNotOK(l.Client, checks))

	l.Put("work/job.sl", "#!/bin/sh\r\n#SBATCH --array=1-2\r\necho task $SLURM_ARRAY_TASK_ID\r\n")
	launch := M{"manager": "forge", "cwd": "work", "script": "job.sl"}
	warning := st.Call[struct{ Warnings []string }](l.Client, "job/preview", M{"launch": launch}).Warnings[0]
	assert.Contains(t, warning, "directives are missing")
	assert.Equal(t, "task 1\ntask 2\n", l.RunJob(launch).Stdout)
	absent := M{"manager": "forge", "script": "absent"}
	assert.Contains(t, l.Fail("invalid", "job/submit", M{"launch": absent}).Message, "there is no file")
	assert.Equal(t, 1, chain.Logins())
}

func TestSSHLoadsModulesAndKeepsTheProfilesLimits(t *testing.T) {
	if _, err := os.Stat("/etc/profile.d/lmod.sh"); err != nil {
		st.Missing(t, "Lmod is not installed")
	}
	l := remotetest.OverSSH(t, sshtest.Options{})
	l.Put("modules/tool/1.lua", `setenv("TOOL", "loaded")`)
	l.Put(".profile", "umask 027; ulimit -S -n 500; export MODULEPATH=~/modules\nsleep 600 &\n")
	launch := remotetest.Shell(`echo $TOOL $(umask) $(ulimit -n)`, M{"modules": []string{"tool"}})
	assert.Equal(t, "loaded 0027 500\n", l.RunJob(launch).Stdout)
	script := l.RunJob(M{
		"manager":    "forge",
		"scriptText": "#!/bin/bash\nmodule load tool\necho $TOOL\n",
	})
	assert.Equal(t, "loaded\n", script.Stdout)
}

func TestSSHGetsThroughAnAwkwardProfile(t *testing.T) {
	for name, profile := range map[string]string{
		"that leaves a process": "sleep 981 &",
		"that reads its input":  "cat",
		"that changes options":  `printf 'no newline'; stty erase ^H; set -Cu; cd /; trap 'echo bye' EXIT; export CDPATH=/ POSIXLY_CORRECT=1 TAR_OPTIONS=-v`,
	} {
		t.Run(name, func(t *testing.T) {
			l := remotetest.OverSSH(t, sshtest.Options{})
			l.Put(".profile", "export A=profile\n"+profile+"\n")
			assert.Equal(t, "profile\n", l.RunJob(remotetest.Shell("echo $A")).Stdout)
			add := func(keys M) {
				maps.Copy(keys, M{
					"name":       "forge",
					"definition": "local",
					"host":       "forge",
					"sshConfig":  l.Chain.Config,
					"replace":    true,
				})
				l.Do("manager/add", keys)
			}
			add(M{"setup": "export B=$A"})
			l.Do("manager/start", M{"name": "forge"})
			st.Until(t, "the end of what the profile left", func() bool { return !l.Runs("sleep 981") })
			add(M{"setup": "echo no such licence >&2; false"})
			assert.Contains(t, l.Fail("invalid", "manager/start", M{"name": "forge"}).Message, "no such licence")
			add(M{"shell": "absent"})
			assert.Contains(t, l.Fail("unreachable", "manager/start", M{"name": "forge"}).Message, "absent is not installed")
		})
	}
}

func TestSSHOutlastsAnIdleTimeOutWhereShIsBash(t *testing.T) {
	l := remotetest.OverSSH(t, sshtest.Options{Sh: "bash", Env: map[string]string{"TMOUT": "1"}})
	l.Write("source/text", "sent\n")
	ran := l.RunJob(remotetest.Shell("sleep 1.5; cat built", M{
		"labelOutput": true,
		"cwd":         "copy",
		"sync":        M{"from": "source"},
		"build":       M{"command": "sleep 1.5; cp text built"},
	}))
	assert.Equal(t, "completed 0", ran.Job.End())
	assert.Equal(t, "[0] sent\n", ran.Stdout)
}

func TestSSHSparesTheLoginNodeWhenItFollowsOutput(t *testing.T) {
	l := remotetest.OverSSH(t, sshtest.Options{}, M{"pollInterval": "1h"})
	packetsPerSecond := func(id string) float64 {
		l.Do("job/output", M{"id": id, "follow": true})
		defer l.Do("job/unfollow", M{"id": id})
		chunks, start := l.Chain.Chunks(), time.Now()
		l.Do("job/wait", M{"id": id, "timeout": "3s"})
		return float64(l.Chain.Chunks()-chunks) / time.Since(start).Seconds()
	}
	held := l.Submit(remotetest.Shell("true", M{"hold": true})).ID
	packetsPerSecond(held)
	assert.Less(t, packetsPerSecond(held), 3.0)
	assert.Less(t, packetsPerSecond(l.Running(remotetest.Shell("while echo ready; do sleep 0.005; done"))), 25.0)
}

func TestSSHPagesAnyOutputAndForgetsItsFolder(t *testing.T) {
	l := remotetest.OverSSH(t, sshtest.Options{})
	var want []byte
	for n := range 300_000 {
		want = append(want, byte(n*n>>3))
	}
	l.Put("data", string(want))
	job := l.RunJob(remotetest.Shell("cat data", M{"stdout": `odd \ 'name'`})).Job
	var got []byte
	for page := (st.Page{}); !page.Done; got = append(got, page.Data...) {
		page = st.Call[st.Page](l.Client, "job/output", M{"id": job.ID, "offset": page.Next, "limit": 70_001, "raw": true})
	}
	assert.Equal(t, want, got)
	tail := st.Call[st.Page](l.Client, "job/output", M{
		"id":     job.ID,
		"offset": len(want) - 10,
		"raw":    true,
	})
	assert.Equal(t, want[len(want)-10:], tail.Data)

	for _, size := range []int{0, 1, 4096, 8192, 8193, 20_000} {
		l.Put(`odd \ 'name'`, string(want[:size]))
		for _, offset := range []int{0, 1, 4096, 8192, 9000, 1 << 40, 1 << 62, -1 << 62} {
			page := st.Call[st.Page](l.Client, "job/output", M{"id": job.ID, "offset": offset, "limit": 5000, "raw": true})
			from := min(max(offset, 0), size)
			assert.Equal(t, int64(size), page.Size, offset)
			assert.Equal(t, string(want[from:min(from+len(page.Data), size)]), string(page.Data), offset)
			assert.GreaterOrEqual(t, len(page.Data), min(size-from, 4997), offset)
		}
	}

	l.Do("manager/remove", M{"name": "forge"})
	assert.Contains(t, l.Fail("notFound", "job/output", M{"id": job.ID}).Message, "add it again")
	l.Do("manager/add", M{"name": "forge", "definition": "local", "host": "forge", "sshConfig": l.Chain.Config})
	l.Do("job/forget", M{"id": job.ID})
	assert.NoDirExists(t, job.Directory)
}

func TestSSHFollowsManyJobsWithinTheServersSessions(t *testing.T) {
	for _, sessions := range []int{10, 1} {
		t.Run(fmt.Sprint(sessions), func(t *testing.T) {
			l := remotetest.OverSSH(t, sshtest.Options{MaxSessions: sessions})
			var runs []int
			for n := range 25 {
				id := fmt.Sprint("j", n)
				runs = append(runs, l.Send("job/run", M{
					"id":     id,
					"launch": remotetest.Shell("until [ -e go ]; do sleep 1; done; echo end of " + id),
				}))
				l.Send("job/output", M{"id": id, "follow": true})
			}
			l.Write("source/file", "sent")
			synced := remotetest.Shell("cat file", M{"cwd": "copy", "sync": M{"from": "source"}})
			assert.Equal(t, "sent", l.RunJob(synced).Stdout)
			l.Put("go", "")
			for n, run := range runs {
				assert.Equal(t, "completed 0", st.Result[st.Ran](l.Client, run).Job.End())
				st.Notified(l.Client, "job/outputted", func(page st.Page) bool {
					return page.Text == fmt.Sprintf("end of j%d\n", n)
				})
			}
			assert.Equal(t, 1, l.Chain.Logins())
		})
	}
}

func TestSSHTellsHowACommandEnded(t *testing.T) {
	for _, sh := range []string{"dash", "bash"} {
		t.Run(sh, func(t *testing.T) {
			l := remotetest.OverSSH(t, sshtest.Options{Sh: sh, Env: map[string]string{"ODD": "Áā\n'"}})
			l.Define("odd", "extends = 'local'\n[commands.nodes]\nargv = ['sh', '-c', 'echo \"[$ODD]\" >&2; exit 153']\n"+
				"[commands.jobs]\nargv = ['sh', '-c', 'kill -KILL $$']\n[commands.queues]\nargv = ['absent']\nmerge = ''\n")
			l.Do("manager/add", M{
				"name":       "forge",
				"definition": "odd",
				"host":       "forge",
				"sshConfig":  l.Chain.Config,
				"replace":    true,
			})
			failure := func(method string) string { return l.Reply(l.Send(method, M{"name": "forge"})).Error.Message }
			assert.Contains(t, failure("manager/nodes"), "[Áā")
			assert.NotContains(t, failure("manager/nodes"), "killed")
			assert.Contains(t, failure("manager/jobs"), "it was killed")
			assert.Contains(t, failure("manager/queues"), "absent is not installed on forge")
		})
	}
}

// hanging is a definition whose list of nodes never comes.
const hanging = "extends = 'local'\n[commands.nodes]\nargv = ['sh', '-c', 'sleep 987 | cat']\n"

func TestSSHEndsACommandThatHangsAndServesOthersMeanwhile(t *testing.T) {
	l := remotetest.OverSSH(t, sshtest.Options{})
	l.Define("hanging", hanging)
	l.Do("manager/add", M{
		"name":           "forge",
		"definition":     "hanging",
		"host":           "forge",
		"sshConfig":      l.Chain.Config,
		"commandTimeout": "1h",
		"replace":        true,
	})
	nodes := l.Send("manager/nodes", M{"name": "forge"})
	st.Until(t, "the command", func() bool { return l.Runs("sleep 987") })
	assert.Equal(t, "meanwhile\n", l.RunJob(remotetest.Shell("echo meanwhile")).Stdout)
	l.Notify("$/cancelRequest", M{"id": nodes})
	assert.Equal(t, "cancelled", l.Reply(nodes).Error.Data.Kind)
	st.Until(t, "the command's end", func() bool { return !l.Runs("sleep 987") })

	l.Do("manager/add", M{
		"name":           "forge",
		"definition":     "hanging",
		"host":           "forge",
		"sshConfig":      l.Chain.Config,
		"commandTimeout": "1s",
		"replace":        true,
	})
	assert.Contains(t, l.Fail("unreachable", "manager/nodes", M{"name": "forge"}).Message, "no answer within 1s")
	st.Until(t, "the command's end", func() bool { return !l.Runs("sleep 987") })
	assert.Equal(t, 1, l.Chain.Logins())
}

func TestSSHLeavesOnlyJobsBehind(t *testing.T) {
	for name, end := range map[string]func(*st.Client){"shutdown": (*st.Client).Close, "kill": (*st.Client).Kill} {
		t.Run(name, func(t *testing.T) {
			l := remotetest.OverSSH(t, sshtest.Options{Gateways: 1, Shell: "tcsh"})
			l.Define("hanging", hanging)
			l.Do("manager/add", M{
				"name":           "forge",
				"definition":     "hanging",
				"host":           "forge",
				"sshConfig":      l.Chain.Config,
				"commandTimeout": "1h",
				"replace":        true,
			})
			id := l.Running(remotetest.Shell(st.UntilGo + "exit 4"))
			stubborn := l.Running(remotetest.Shell("trap '' TERM; echo ready; sleep 986", M{"attributes": M{"killWait": 6}}))
			l.Running(remotetest.Shell("echo ready; sleep 985", M{"interactive": true}))
			l.Send("manager/nodes", M{"name": "forge"})
			l.Send("job/submit", M{"launch": remotetest.Shell("true", M{"build": M{"command": "sleep 984"}})})
			st.Until(t, "the command and the build", func() bool { return l.Runs("sleep 987") && l.Runs("sleep 984") })
			l.Do("job/cancel", M{"id": stubborn})
			end(l.Client)

			l.Put("go", "")
			st.Until(t, "an empty login node", func() bool { return len(l.Chain.Processes()) == 0 })
			next := l.Serve()
			assert.Equal(t, "failed 4", next.Wait(id).End())
			assert.Equal(t, "cancelled KILL", next.Wait(stubborn).End())
		})
	}
}

func TestSSHKeepsTwoLaptopsOfOneAccountApart(t *testing.T) {
	one := remotetest.OverSSH(t, sshtest.Options{}, M{"pollInterval": "1h"})
	other := remotetest.NewLaptop(t, one.Chain, M{"pollInterval": "1h"})
	for n, l := range []*remotetest.Laptop{one, other} {
		l.Do("job/submit", M{"id": "same", "launch": remotetest.Shell(fmt.Sprint(st.UntilGo, "echo laptop ", n))})
		l.Sees("same", "ready")
	}
	other.Do("job/cancel", M{"id": "same"})
	other.Wait("same")
	other.Do("job/forget", M{"id": "same"})
	other.Running(remotetest.Shell("echo ready; sleep 600"))
	one.Put("go", "")
	assert.Equal(t, "completed 0", one.Wait("same").End())
	one.Sees("same", "laptop 0")
}

func TestSSHGivesAJobATerminal(t *testing.T) {
	l := remotetest.OverSSH(t, sshtest.Options{Shell: "tcsh"})
	code := `echo ready; read -r word; echo "got $word at $(stty size)"; exit 7`
	id := l.Running(remotetest.Shell(code, M{"interactive": true}))
	l.Do("job/input", M{"id": id, "rows": 31, "columns": 99})
	l.Do("job/input", M{"id": id, "text": "é\n"})
	assert.Equal(t, "failed 7", l.Wait(id).End())
	assert.Equal(t, "ready\r\né\r\ngot é at 31 99\r\n", l.Sees(id, "31 99"))
}

func TestSSHSyncsBesideAsManyTerminalsAsItAllows(t *testing.T) {
	l := remotetest.OverSSH(t, sshtest.Options{})
	launch := remotetest.Shell("echo ready; sleep 600", M{"interactive": true})
	for range 6 {
		l.Running(launch)
	}
	l.Fail("limit", "job/submit", M{"launch": launch})
	l.Write("source/file", "sent")
	assert.Equal(t, "sent", l.RunJob(remotetest.Shell("cat file", M{"cwd": "copy", "sync": M{"from": "source"}})).Stdout)
}

func TestSSHListsAliasesAndPreviewsWithoutALogin(t *testing.T) {
	l := remotetest.OverSSH(t, sshtest.Options{Gateways: 1})
	hosts := st.Call[struct{ Hosts []M }](l.Client, "host/list", M{"sshConfig": l.Chain.Config}).Hosts
	assert.Equal(t, []M{
		{"name": "gw1", "hostName": "127.0.0.1", "user": "nobody"},
		{"name": "forge", "hostName": "127.0.0.1", "user": "nobody"},
	}, hosts)
	assert.Regexp(t, `forge +127.0.0.1 +nobody`, l.Run("hosts", "--ssh-config", l.Chain.Config).Stdout)
	script := st.Call[struct{ Script string }](l.Client, "job/preview", M{
		"launch": remotetest.Shell("true", M{"cwd": "run"}),
	}).Script
	assert.Contains(t, script, `slipway_cd "${HOME:?}"/run`)
	assert.NotContains(t, script, l.Dir)
	assert.Zero(t, l.Chain.Chunks())
}
