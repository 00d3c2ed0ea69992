//go:build linux

package centres

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/e2e/internal/clustertest"
	st "slipway/e2e/internal/slipwaytest"
	"slipway/e2e/internal/slurmtest"
	"slipway/resourcemgr/sshtest"
)

// unmount leaves the compute nodes with an empty folder in the place of one that the login node has.
func unmount(cluster *slurmtest.Cluster, folder string) {
	for node := range clustertest.Nodes {
		cluster.RunOn(node, "mount", "-t", "tmpfs", "-o", "ro", "absent", folder)
	}
}

func mountReadOnly(cluster *slurmtest.Cluster, folder string) {
	for node := range clustertest.Nodes {
		cluster.RunOn(node, "mount", "--bind", "-o", "ro", folder, folder)
	}
}

func (u *user) managersFile() string { return filepath.Join(u.Config, "managers/hpc.toml") }

// strictSbatch refuses a job that lacks one of the options that ARCHER2's guide requires.
const strictSbatch = `#!/bin/sh
for script; do :; done
for option in partition qos time; do
	{ echo "$@" && grep '^#SBATCH' "$script"; } | grep -q -e "--$option=" && continue
	echo "sbatch: error: the job has no $option" >&2
	exit 1
done
exec /usr/bin/sbatch "$@"
`

func testARCHER2(t *testing.T, cluster *slurmtest.Cluster) {
	u := newUser(t, cluster, sshtest.Options{Home: "home/t01/t01/auser"})
	work := u.folder("work/t01/t01/auser")
	unmount(cluster, strings.TrimSuffix(u.login.Home, "/t01/t01/auser"))
	u.put(work+"/bin/sbatch", strictSbatch)
	u.put(work+"/bin/mpiexec", "#!/bin/sh\nexit 127\n")
	u.appendTo(".profile", "PATH="+work+"/bin:$PATH")

	require.Contains(t, u.addManager(), " archer2 ")
	assert.Contains(t, st.ReadFile(u.managersFile()), work+"/slipway-jobs")
	u.addManager()
	report := succeeds(u.Home, "check", "hpc", "--only=run,script,ranks,interactive")
	assert.Equal(t, 4, strings.Count("\n"+report, "\nok "), report)
	u.runsPi(t, work)
	placement := succeeds(u.Home, "run", "-m", "hpc", "--cwd", work, "printenv", "SLURM_HINT", "SLURM_DISTRIBUTION")
	assert.Equal(t, "nomultithread\nblock:block\n", placement)

	fromHome := u.Run("run", "-m", "hpc", "true")
	assert.Regexp(t, "cannot enter the folder .*/auser on n[12]; cwd must be a folder that is mounted", fromHome.Stderr)

	u.put(work+"/job.slurm", "#!/bin/bash\n#SBATCH --time=0:20:0\n#SBATCH --nodes=2\n#SBATCH --tasks-per-node=1\n"+
		"#SBATCH --partition=standard\n#SBATCH --qos=standard\nsrun --mpi=pmi2 --hint=nomultithread ./pi\n")
	assert.Contains(t, succeeds(u.Home, "run", "-m", "hpc", "--cwd", work, "--script", work+"/job.slurm"), "pi is about")
	// Like sbatch, this leaves Slurm to open slurm-ID.out in the home folder.
	fromHome = u.Run("run", "-m", "hpc", "--script", work+"/job.slurm")
	assert.Contains(t, fromHome.Stderr, " is failed ")
	assert.Contains(t, fromHome.Stderr, "A script must be submitted from a folder that nodes can write to")
}

func testCheckFindsADirectory(t *testing.T, cluster *slurmtest.Cluster) {
	u := newUser(t, cluster, sshtest.Options{})
	loginOnly, scratch := u.folder("login only"), u.folder("the scratch")
	u.appendTo(".profile", fmt.Sprintf("export WORK='%s' SITE_SCRATCH='%s' LOCAL_SCRATCH=/tmp", loginOnly, scratch))
	u.addManager("slurm")
	succeeds(u.Home, "run", "-m", "hpc", "--id=earlier", "echo", "from before")
	unmount(cluster, u.login.Home)
	unmount(cluster, loginOnly)

	for _, more := range [][]string{nil, {"--array=1-2"}, {"--interactive"}} {
		ran := u.Run(append(append([]string{"run", "-m", "hpc", "--cwd", scratch}, more...), "true")...)
		assert.NotZero(t, ran.Code)
		assert.Contains(t, ran.Stderr, " is failed ", more)
		assert.Contains(t, ran.Stderr, "cannot write to "+u.login.Home+"/.local/state/slipway,", more)
		assert.Contains(t, ran.Stderr, "slipway check hpc --only run", more)
	}

	report := succeeds(u.Home, "check", "hpc", "--only", "run")
	assert.Contains(t, report, "the manager's directory is now "+scratch+"/slipway-jobs")
	assert.NotContains(t, succeeds(u.Home, "jobs"), "slipway check")
	u.runsPi(t, scratch)
	assert.Equal(t, "from before\n", succeeds(u.Home, "logs", "earlier"))
	succeeds(u.Home, "forget", "earlier")
	left, _ := filepath.Glob(u.login.Home + "/.local/state/slipway/jobs/earlier.*")
	assert.Empty(t, left)
}

// unluckySbatch gives its first job an input that the node cannot open, so that this job never starts.
const unluckySbatch = `#!/bin/sh
! mkdir "$0.used" 2>/dev/null || set -- --input=/absent/input "$@"
exec /usr/bin/sbatch "$@"
`

func testCheckStaysAfterOneBadStart(t *testing.T, cluster *slurmtest.Cluster) {
	u := newUser(t, cluster, sshtest.Options{})
	u.put("unlucky/sbatch", unluckySbatch)
	u.appendTo(".profile", "export PATH=$HOME/unlucky:$PATH SCRATCH="+u.folder("scratch"))
	u.addManager("slurm")
	before := st.ReadFile(u.managersFile())
	ran := u.Run("check", "hpc", "--only", "run")
	assert.Equal(t, 1, ran.Code)
	assert.Contains(t, ran.Stdout, "But a second job ran")
	assert.Equal(t, before, st.ReadFile(u.managersFile()))
}

func testCheckSaysWhatToSet(t *testing.T, cluster *slurmtest.Cluster) {
	u := newUser(t, cluster, sshtest.Options{})
	mountReadOnly(cluster, u.login.Home)
	refusal := u.Run("managers", "add", "hpc", "archer2", "--host=forge", "--ssh-config", u.login.Config)
	assert.Contains(t, refusal.Stderr, "directory: is required")

	failsWith := func(words string) {
		t.Helper()
		before := st.ReadFile(u.managersFile())
		ran := u.Run("check", "hpc", "--only", "run")
		assert.Equal(t, 1, ran.Code)
		assert.Contains(t, ran.Stdout, "Set directory to a folder that they mount and may write to, in "+u.managersFile())
		assert.Contains(t, ran.Stdout, words)
		assert.Equal(t, before, st.ReadFile(u.managersFile()))
	}
	u.addManager("slurm")
	failsWith("compute nodes seem unable to write to " + u.login.Home)

	scratch := u.folder("scratch")
	mountReadOnly(cluster, scratch)
	u.appendTo(".profile", "export SCRATCH="+scratch)
	failsWith("Nor did a job start in " + scratch + "/slipway-jobs")

	// A directory that the user has chosen is not changed.
	u.addManager("slurm", "--replace", "--directory=~/jobs")
	failsWith(`Try directory = "` + scratch + `/slipway-jobs"`)
}
