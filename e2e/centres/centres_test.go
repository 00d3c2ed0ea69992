//go:build linux

package centres

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"slipway/e2e/internal/mpitest"
	st "slipway/e2e/internal/slipwaytest"
	"slipway/e2e/internal/slurmtest"
	"slipway/resourcemgr/sshtest"
)

// TestCentres runs its cases on one cluster. Each has a user of its own.
func TestCentres(t *testing.T) {
	cluster := slurmtest.Start(t, slurmtest.Options{Name: "archer2", Settings: []string{"PartitionName=standard Nodes=ALL"}})
	for name, test := range map[string]func(*testing.T, *slurmtest.Cluster){
		"ARCHER2 is recognised":                  testARCHER2,
		"check finds a folder that nodes mount":  testCheckFindsADirectory,
		"check stays after one bad start":        testCheckStaysAfterOneBadStart,
		"check says what to set":                 testCheckSaysWhatToSet,
		"processes share a folder without flock": testProcessesShareWithoutFlock,
		"a killed sender without flock":          testAKilledSenderWithoutFlock,
		"bash_profile execs zsh":                 profileTest(".bash_profile", "exec zsh -l"),
		"profile execs tcsh":                     profileTest(".profile", "exec tcsh"),
		"bashrc execs zsh":                       profileTest(".bashrc", "exec zsh"),
		"conda activate":                         testConda,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, cluster)
		})
	}
}

// user works on a laptop, and has an account on a login node of the cluster.
type user struct {
	*st.Home
	login *sshtest.Chain
}

func newUser(t *testing.T, cluster *slurmtest.Cluster, options sshtest.Options) *user {
	return &user{Home: st.NewHome(t), login: cluster.StartLoginNode(t, options)}
}

// succeeds runs a command, and returns its standard output.
func succeeds(h *st.Home, args ...string) string {
	h.T.Helper()
	ran := h.Run(args...)
	require.Zero(h.T, ran.Code, "%v\n%s%s", args, ran.Stdout, ran.Stderr)
	return ran.Stdout
}

// addManager adds the manager "hpc".
func (u *user) addManager(more ...string) string {
	u.T.Helper()
	args := []string{"managers", "add", "hpc", "--host=forge", "--ssh-config", u.login.Config, "--poll-interval=300ms"}
	return succeeds(u.Home, append(args, more...)...)
}

// put gives the account an executable file. A relative path starts at its home folder.
func (u *user) put(path, text string) {
	if !filepath.IsAbs(path) {
		path = filepath.Join(u.login.Home, path)
	}
	u.Write(path, text)
	u.login.Own(filepath.Dir(path))
}

// appendTo adds lines to a file in the account's home folder.
func (u *user) appendTo(name, lines string) {
	u.put(name, st.ReadFile(filepath.Join(u.login.Home, name))+lines+"\n")
}

// folder gives the account a folder beside those of the login node, and returns its path.
func (u *user) folder(name string) string {
	path := filepath.Join(filepath.Dir(u.login.Config), name)
	require.NoError(u.T, os.MkdirAll(path, 0o755))
	u.login.Own(path)
	return path
}

// runsPi runs a first MPI job from a folder of the account's.
func (u *user) runsPi(t *testing.T, folder string) {
	t.Helper()
	pi, _ := mpitest.Pi(t, "mpich")
	u.put(filepath.Join(folder, "pi"), st.ReadFile(pi))
	output := succeeds(u.Home, "run", "-m", "hpc", "--cwd", folder, "-n", "2", "-N", "2", "./pi")
	require.Contains(t, output, "pi is about 3.14159265")
	require.Contains(t, output, "1 of 2")
}
