//go:build linux

package ssh

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/e2e/internal/prunetest"
	"slipway/e2e/internal/remotetest"
	st "slipway/e2e/internal/slipwaytest"
	"slipway/resourcemgr/sshtest"
)

func TestPruneSparesWhatIsInUseOverSSH(t *testing.T) {
	l := remotetest.OverSSH(t, sshtest.Options{Shell: "tcsh"}, M{"directory": "~/it's [my] work"})
	work := filepath.Join(l.Chain.Home, "it's [my] work")
	prunetest.SparesWhatIsInUse(t, l.Client, "forge", work, func() { l.Chain.Own(work) })
}

func TestPruneKeepsAllOnAHostThatIsOutOfReach(t *testing.T) {
	l := remotetest.OverSSH(t, sshtest.Options{})
	ended, live := prunetest.EndedJob(l.Client, "ended", remotetest.Shell("true")), l.Running(remotetest.Shell(st.UntilGo))
	prunetest.EndedJob(l.Client, "here", st.Shell("true"))
	l.Close()
	l.Chain.Refuse(true)
	defer l.Chain.Refuse(false)
	outcome := l.Run("prune", "--older-than", "0s")
	assert.Equal(t, 1, outcome.Code)
	assert.Regexp(t, `^removed +job +local +here\nkept +job +forge +`+live+
		`: it was running when it was last confirmed\n`+
		`kept +job +forge +ended: its folder could not`, outcome.Stdout)
	assert.Contains(t, outcome.Stderr, "the manager forge was not pruned")
	assert.FileExists(t, st.RecordPath(l.Home, "ended"))
	assert.DirExists(t, ended.Directory)
}

func TestPruneSharesAnAccountWithAnotherLaptop(t *testing.T) {
	st.Need(t, "gdb")
	l := remotetest.OverSSH(t, sshtest.Options{})
	other, directory := remotetest.NewLaptop(t, l.Chain), filepath.Join(l.Chain.Home, ".local/state/slipway")
	folder := func(job st.Job) string { return filepath.Base(job.Directory) }
	done := prunetest.EndedJob(other.Client, "done", remotetest.Shell("true"))
	unseen := other.Do("job/get", M{"id": other.Running(remotetest.Shell(st.UntilGo))})
	debugged := other.Submit(remotetest.Shell("true", M{"hold": true, "debug": M{"mode": "unattended"}}))
	other.Close()
	st.Until(t, "the other's logout", func() bool { return !l.Runs("sshd") && !l.Runs("dd ibs") })
	l.Put("go", "")
	st.Until(t, "the unseen end", func() bool { return st.ReadFile(unseen.Directory+"/local.ended") != "" })
	relays, _ := filepath.Glob(directory + "/relays/*")
	require.Len(t, relays, 1)
	relay := filepath.Base(relays[0])
	oldRelay := relay[:len(relay)-12] + strings.Repeat("0", 12)
	oldFiles := strings.Repeat("a", 12)
	visit := ".visit.abcdefghij"
	for _, name := range []string{
		"relays/" + oldRelay, "files/" + oldFiles + "/local-run.sh", "jobs/" + visit + "/debug/plan",
	} {
		l.Put(".local/state/slipway/"+name, "old")
	}

	all := M{"olderThan": "0s", "unrecorded": true}
	outcome := prunetest.Prune(l.Client, all)
	assert.Empty(t, outcome.Removed)
	assert.Equal(t, "it has been used lately", outcome.Kept[folder(done)])

	prunetest.Backdate(t, directory)
	outcome = prunetest.Prune(l.Client, nil)
	assert.Equal(t, []string{visit, oldRelay}, outcome.Removed)
	assert.Contains(t, outcome.Kept[folder(done)], "give unrecorded")
	outcome = prunetest.Prune(l.Client, all)
	assert.Equal(t, []string{folder(done)}, outcome.Removed)
	inUse := folder(debugged) + " is not known to have ended, and may use it"
	assert.Equal(t, map[string]string{
		folder(debugged): "its job has no record here, and may be live", relay: inUse, oldFiles: inUse,
		folder(unseen): "the Slipway that submitted its job has yet to learn of the end",
	}, outcome.Kept)

	back := other.Serve()
	assert.Equal(t, "completed 0", back.Wait(unseen.ID).End())
	back.Do("job/release", M{"id": debugged.ID})
	assert.Equal(t, "completed 0", back.Wait(debugged.ID).End())
	st.Until(t, "the job's last file", func() bool { return st.ReadFile(debugged.Directory+"/local.ended") != "" })
	assert.ElementsMatch(t, []string{"done", unseen.ID, debugged.ID, oldFiles}, prunetest.Prune(back, all).Removed)
	prunetest.Backdate(t, directory)
	assert.Equal(t, []string{relay}, prunetest.Prune(l.Client, nil).Removed)
	assert.Equal(t, "completed 0", back.RunJob(remotetest.Shell("true")).Job.End())
}

func TestForgetKeepsWhatPruneKeepsOverSSH(t *testing.T) {
	l := remotetest.OverSSH(t, sshtest.Options{Shell: "tcsh"}, M{"directory": "~/it's [my] work"})
	prunetest.ForgetKeepsWhatPruneKeeps(t, l.Client, "forge")
}
