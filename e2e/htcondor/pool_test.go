//go:build linux

package htcondor

import (
	_ "embed"
	"os"
	"testing"

	"slipway/e2e/internal/clustertest"
	st "slipway/e2e/internal/slipwaytest"
)

// installation is where .ci/htcondor puts HTCondor.
const installation = "/opt/slipway-ci/htcondor"

// account owns the pool and its jobs. HTCondor runs no job of root's.
const account = "nobody"

//go:embed condor_config
var config string

// pool is a running personal pool with one node of 16 cores, in a network of the test's own.
type pool struct{ *clustertest.Network }

func startPool(t *testing.T) *pool {
	t.Helper()
	st.Need(t, installation+"/usr/sbin/condor_master")
	p := &pool{clustertest.New(t, "htcondor")}
	p.Write("condor_config", 0o644, "RELEASE_DIR = "+installation+"/usr\nLOCAL_DIR = "+p.Path("pool")+"\n"+config)
	p.Variables = append(p.Variables, "CONDOR_CONFIG="+p.Path("condor_config"),
		"PATH="+installation+"/bin:"+os.Getenv("PATH"))
	p.boot()
	return p
}

// asAccount returns the arguments with which setpriv runs a command as the pool's owner.
func asAccount(argv ...string) []string {
	return append([]string{"--reuid=" + account, "--regid=nogroup", "--clear-groups"}, argv...)
}

// boot starts the daemons with an empty queue and no history.
func (p *pool) boot() {
	p.Run("rm", "-rf", p.Path("pool"))
	for _, folder := range []string{"pool", "pool/log", "pool/spool", "pool/execute"} {
		p.Mkdir(folder, 0o755)
	}
	p.Run("chown", "-R", account, p.Path("pool"))
	p.Boot("head", append([]string{"setpriv"}, asAccount(installation+"/usr/sbin/condor_master", "-f")...)...)
	p.Until("the pool's node and schedd", func() bool {
		slots, _ := p.Command("setpriv", asAccount("condor_status", "-af", "Name")...).Output()
		return len(slots) > 0 && p.Command("setpriv", asAccount("condor_q")...).Run() == nil
	})
}

// run runs one of HTCondor's commands as the user, behind Slipway's back.
func (p *pool) run(argv ...string) string { return p.Run("setpriv", asAccount(argv...)...) }
