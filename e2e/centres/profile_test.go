//go:build linux

package centres

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/e2e/internal/rshtest"
	st "slipway/e2e/internal/slipwaytest"
	"slipway/e2e/internal/slurmtest"
	"slipway/resourcemgr/sshtest"
)

// profileTest is for a user whose login shell is bash, and one of whose start-up files ends with a line.
func profileTest(file, line string) func(*testing.T, *slurmtest.Cluster) {
	return func(t *testing.T, cluster *slurmtest.Cluster) {
		st.Need(t, "zsh", "tcsh")
		if _, err := os.Stat("/etc/profile.d/lmod.sh"); err != nil {
			st.Missing(t, "Lmod is not installed")
		}
		u := newUser(t, cluster, sshtest.Options{})
		work := u.folder("work")
		u.put(work+"/modules/tool.lua", "setenv('TOOL', 'loaded')\n")
		u.put(work+"/input", "touch injected\n")
		u.put(".zshrc", "")
		u.appendTo(".profile", "greet() { export GREETING=hello; }\n. ~/.bashrc")
		if file == ".bash_profile" {
			u.put(file, ". ~/.profile\n")
		}
		u.appendTo(file, line)

		require.Contains(t, u.addManager("slurm", "--launcher=mpich", "--setup=module use "+work+"/modules"), " slurm ")
		succeeds(u.Home, "check", "hpc", "--only=queues,run,script,interactive")
		ran := st.Completes(u.Serve(), st.Shell(`echo "$GREETING $TOOL"; cat built -`, M{
			"manager": "hpc", "cwd": work, "stdin": "input", "setup": "greet", "modules": []string{"tool"},
			"build": M{"command": `echo "built $TOOL" >built`},
		}))
		assert.Equal(t, "hello loaded\nbuilt loaded\ntouch injected\n", ran.Stdout)
		assert.NoFileExists(t, work+"/injected")
		u.runsPi(t, work)
	}
}

// testConda uses micromamba, and conda too if that is in PATH.
func testConda(t *testing.T, cluster *slurmtest.Cluster) {
	st.Need(t, "micromamba")
	// Ranks that start through ssh have the account's true home folder.
	home := cluster.Path("home/root")
	s := slurmtest.LogIn(t, cluster, nil)
	s.Write(home+"/.profile", ". ~/.bashrc\n")
	s.Write(home+"/.bashrc", "case $- in *i*) ;; *) return ;; esac\n")
	tools := map[string][]string{"micromamba": {"shell", "init", "--shell=bash", "--root-prefix=" + home + "/.conda"}}
	if _, err := exec.LookPath("conda"); err == nil {
		tools["conda"] = []string{"init", "--user", "bash"}
	}
	environment := home + "/.conda/envs/solver"
	s.Write(environment+"/conda-meta/history", "")
	s.Write(environment+"/etc/conda/activate.d/solver.sh", "export MESH=fine\n")
	s.Write(environment+"/bin/solve", "#!/bin/sh\necho \"$(uname -n) $MESH ${CONDA_PREFIX##*/}\"\n")

	for tool, initialize := range tools {
		path, _ := exec.LookPath(tool)
		cluster.Run("env", append([]string{"-i", "HOME=" + home, "PATH=/usr/bin:/bin", path}, initialize...)...)
		// The user's own PATH has neither tool.
		s.Client = withPrefix(s.Home, "env", "PATH=/usr/bin:/bin").Serve()
		activate := tool + " activate solver"
		launch := M{"manager": "slurm", "program": "solve", "setup": activate}

		ran := st.Completes(s.Client, st.With(launch, M{"build": M{"command": "solve"}}))
		assert.Contains(t, ran.Build, "head fine solver\n", tool)
		assert.True(t, strings.HasSuffix(ran.Stdout, " fine solver\n"), ran.Stdout)

		for _, way := range []M{
			{"launcher": "mvapich2", "setup": "PATH=" + rshtest.Install(t, "2.3.7") + ":$PATH\n" + activate},
			{"launcher": "mpich", "attributes": M{"launcherOptions": []string{"-launcher", "ssh", "-genvnone"}}},
		} {
			ran = st.Completes(s.Client, st.With(launch, way, M{"resources": M{"ranks": 2, "nodes": 2}}))
			assert.Equal(t, []string{"n1 fine solver\n", "n2 fine solver\n"}, st.SortedLines(ran.Stdout), tool, way)
		}

		s.Do("manager/add", M{"name": tool, "definition": "slurm", "setup": activate})
		ran = st.Completes(s.Client, M{"manager": tool, "program": "solve"})
		assert.True(t, strings.HasSuffix(ran.Stdout, " fine solver\n"), ran.Stdout)

		ran = s.RunJob(st.With(launch, M{"setup": tool + " activate absent"}))
		assert.Equal(t, "failed 1 setup", ran.Job.End())
		assert.Contains(t, ran.Stderr, "absent")
	}
}
