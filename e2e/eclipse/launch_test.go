//go:build linux

package eclipse

import (
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	st "slipway/e2e/internal/slipwaytest"
	"slipway/e2e/internal/slurmtest"
	"slipway/resourcemgr/sshtest"
)

// homeWithPi returns a user who has the project pi.
func homeWithPi(t *testing.T) *st.Home {
	h := st.NewHome(t)
	h.Write("pi/pi.c", st.ReadFile(st.Repository("testdata/programs/pi.c")))
	return h
}

func TestLaunchesAreEditedInTheDialogAndByHandAndRunOnSlurm(t *testing.T) {
	st.Need(t, "mpicc", "gprof")
	if _, err := os.Stat("/etc/profile.d/lmod.sh"); err != nil {
		st.Missing(t, "Lmod is not installed")
	}
	cluster := slurmtest.Start(t, slurmtest.Options{})
	chain := cluster.StartLoginNode(t, sshtest.Options{})
	h := homeWithPi(t)
	h.Write(chain.Home+"/modules/tool/1.lua", `setenv("TOOL", "loaded")`)
	h.Write(chain.Home+"/.profile", st.ReadFile(chain.Home+"/.profile")+"\nexport MODULEPATH=~/modules\n")
	chain.Own(chain.Home)

	runScenario(t, h, "LaunchScenario", "sshConfig="+chain.Config, "clusterHome="+chain.Home)
	assert.Equal(t, "RUNNING", cluster.Run("squeue", "--noheader", "--states=PENDING,RUNNING", "--format=%T"),
		"a job must outlive Eclipse")
}

func TestJobsBehindAGatewayAreHandedToLSP4EAndCDT(t *testing.T) {
	st.Need(t, "mpicc", "gdb", "gdbserver")
	cluster := slurmtest.Start(t, slurmtest.Options{})
	chain := cluster.StartLoginNode(t, sshtest.Options{Gateways: 1})
	h := homeWithPi(t)
	gdb, _ := exec.LookPath("gdb")
	require.NoError(t, os.Symlink(gdb, h.Path("gdb-cross")))

	eclipse := withScenarios(t)
	eclipse.addBundle(t, "slipway.eclipse.test.debuggers", "test-debuggers")
	eclipse.runScenario(t, h, "DebuggersScenario", "sshConfig="+chain.Config, "crossGdb="+h.Path("gdb-cross"))
}
