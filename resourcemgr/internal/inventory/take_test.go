//go:build unix

package inventory

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/definitions/fault"
	"slipway/resourcemgr/host"
	"slipway/resourcemgr/host/hosttest"
	"slipway/resourcemgr/jobscript"
)

// directory returns the local host and a manager's directory with some files, all a day old.
func directory(t *testing.T, names ...string) (host.Host, string) {
	h, err := host.Local(t.Context(), "", "")
	require.NoError(t, err)
	root := filepath.Join(t.TempDir(), "Zoë's directory")
	yesterday := time.Now().Add(-24 * time.Hour)
	for _, name := range names {
		file := filepath.Join(root, name)
		require.NoError(t, h.Write(t.Context(), host.File{Path: file}))
		require.NoError(t, os.Chtimes(file, yesterday, yesterday))
		require.NoError(t, os.Chtimes(filepath.Dir(file), yesterday, yesterday))
	}
	return h, root
}

func TestTakeTellsOldFromRecentAndFoldersFromLinks(t *testing.T) {
	h, root := directory(t,
		"jobs/old.aaaaaaaaaa/job.sh",
		"jobs/busy.bbbbbbbbbb/journal",
		"jobs/ended.cccccccccc/two\nlines",
		"inbox/laptop/ended.cccccccccc",
		"files/0123456789ab/status.sh",
	)
	require.NoError(t, os.WriteFile(root+"/jobs/busy.bbbbbbbbbb/journal", []byte("@start"), 0o600))
	require.NoError(t, os.Symlink(root+"/files", root+"/jobs/link"))

	found, err := Take(t.Context(), h, root, time.Hour)
	require.NoError(t, err)
	assert.Equal(t, []*Item{
		{Name: "busy.bbbbbbbbbb", Folder: true, Recent: true, Holds: []string{"journal"}},
		{Name: "ended.cccccccccc", Folder: true, Unread: true, Holds: []string{"two\nlines"}},
		{Name: "link", Recent: true},
		{Name: "old.aaaaaaaaaa", Folder: true, Holds: []string{"job.sh"}},
	}, found.In(jobscript.Jobs))
	assert.Equal(t, []*Item{{Name: "0123456789ab", Folder: true, Holds: []string{"status.sh"}}}, found.In(jobscript.Files))

	found, err = Take(t.Context(), h, root+"/absent", time.Hour)
	require.NoError(t, err)
	assert.Empty(t, found.In(jobscript.Jobs))
}

func TestLookListsAFolderButDoesNotFollowALink(t *testing.T) {
	h, root := directory(t, "job/.hidden")
	require.NoError(t, os.Symlink("job", root+"/link"))
	for name, want := range map[string]*Item{
		"job":    {Name: "job", Folder: true, Holds: []string{".hidden"}},
		"link":   {Name: "link", Holds: []string{}},
		"absent": nil,
	} {
		item, err := Look(t.Context(), h, root+"/"+name)
		require.NoError(t, err)
		assert.Equal(t, want, item)
	}
}

func TestAListThatFailsIsNotTakenForEmpty(t *testing.T) {
	h := hosttest.New(t)
	h.Install("sh", hosttest.Fails(1, "find was killed\n"))
	_, err := Take(t.Context(), h, "/scratch", time.Hour)
	assert.True(t, fault.Is(err, fault.Conflict))
	assert.ErrorContains(t, err, "cannot list /scratch on forge: find was killed")
}

func TestNamesTellWhatSlipwayMade(t *testing.T) {
	assert.Equal(t, "run.2", (&Item{Name: "run.2.abcdefg234", Holds: []string{jobscript.Name}}).JobID())
	assert.Empty(t, (&Item{Name: "run.2.abcdefg234", Holds: []string{"thesis.tex"}}).JobID())
	assert.Empty(t, (&Item{Name: "run.2", Holds: []string{jobscript.Name}}).JobID())

	assert.True(t, (&Item{Name: ".visit.abcdefg234", Folder: true}).IsVisit())
	assert.False(t, (&Item{Name: ".visit.abcdefg234"}).IsVisit())

	files := &Item{Name: "0123456789ab", Folder: true, Holds: []string{"status.sh"}}
	assert.True(t, files.IsFiles(map[string]bool{"status.sh": true}))
	assert.False(t, files.IsFiles(map[string]bool{"other.sh": true}))

	assert.Equal(t, "linux-arm64", (&Item{Name: "slipway-linux-arm64-0123456789ab"}).Platform())
	assert.Equal(t, "linux-amd64", (&Item{Name: ".slipway-linux-amd64-0123456789ab.77"}).Platform())
	assert.Empty(t, (&Item{Name: "slipway-linux-amd64"}).Platform())
}
