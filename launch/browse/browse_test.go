package browse_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/definitions/document"
	"slipway/definitions/fault"
	"slipway/launch/activity"
	"slipway/launch/browse"
	"slipway/launch/fetch"
	"slipway/launch/internal/launchtest"
)

func TestAFolderOverSSHHasItsOddNamesAndLinks(t *testing.T) {
	e := launchtest.New(t)
	folder := filepath.Join(e.AddRemote(), "it's data")
	require.NoError(t, os.MkdirAll(filepath.Join(folder, "run10"), 0o700))
	for _, name := range []string{"-rf", ".hidden", "${HOME}", "a\nb *", "run2", "\xff"} {
		require.NoError(t, os.WriteFile(filepath.Join(folder, name), []byte("12345"), 0o600))
	}
	then := time.Date(2020, 2, 29, 12, 0, 0, 0, time.UTC)
	require.NoError(t, os.Chtimes(filepath.Join(folder, "-rf"), then, then))
	for link, target := range map[string]string{"to-file": "run2", "to-folder": "run10", "to-itself": "to-itself"} {
		require.NoError(t, os.Symlink(target, filepath.Join(folder, link)))
	}

	for _, written := range []string{"~/it's data/", "it's data", "${HOME}/it's data/run10/..", folder + "/run2"} {
		page, err := e.Browser.Files(t.Context(), browse.FolderRequest{Manager: "remote", Path: written})
		require.NoError(t, err)
		assert.Equal(t, []string{folder, filepath.Dir(folder), ""}, []string{page.Path, page.Parent, page.Next})
		var rows []string
		for _, entry := range page.Entries {
			row := fmt.Sprint(entry.Name, " ", entry.Kind)
			if entry.Size != nil {
				row += fmt.Sprint(" ", *entry.Size)
			}
			if entry.Link {
				row += " link"
			}
			if entry.Path != filepath.Join(folder, entry.Name) {
				row += " path=" + entry.Path
			}
			rows = append(rows, row)
		}
		require.Equal(t, []string{
			"${HOME} file 5 path=", "-rf file 5", ".hidden file 5", "a\nb * file 5", "run2 file 5", "run10 folder",
			"to-file file 5 link", "to-folder folder link", "to-itself other link", "\uFFFD file 5 path=",
		}, rows)
		assert.Equal(t, then, page.Entries[1].Modified)
	}
}

func TestPagesHaveEachEntryOnceWhileTheFolderChanges(t *testing.T) {
	e := launchtest.New(t)
	var want []string
	for i := range 2001 {
		want = append(want, fmt.Sprint("step", i))
		e.Write(want[i], "")
	}
	request := browse.FolderRequest{Path: e.Dir}
	var got []string
	for number := range 3 {
		page, err := e.Browser.Files(t.Context(), request)
		require.NoError(t, err)
		for _, entry := range page.Entries {
			got = append(got, entry.Name)
		}
		require.Equal(t, number == 2, page.Next == "")
		request.Cursor = page.Next
		require.NoError(t, os.Remove(filepath.Join(e.Dir, got[len(got)-1])))
		if number == 1 {
			root, err := e.Browser.Files(t.Context(), browse.FolderRequest{Path: "/"})
			require.NoError(t, err)
			assert.Empty(t, root.Parent)
		}
	}
	assert.Equal(t, want, got)
}

func TestWhatCannotBeListedSaysWhy(t *testing.T) {
	e := launchtest.New(t)
	for request, kind := range map[browse.FolderRequest]fault.Kind{
		{Path: "no/such"}:              fault.NotFound,
		{Path: "${NOT_SET}/run"}:       fault.Invalid,
		{Path: "a\x00b"}:               fault.Invalid,
		{Cursor: "?"}:                  fault.Invalid,
		{Manager: "nonesuch"}:          fault.NotFound,
		{Job: "nonesuch"}:              fault.NotFound,
		{Job: "one", Manager: "local"}: fault.Invalid,
	} {
		_, err := e.Browser.Files(t.Context(), request)
		assert.True(t, fault.Is(err, kind), "%+v: %v", request, err)
	}
}

func TestAJobsFilesStartWhereItRanAndCanBeFetchedByTheirPaths(t *testing.T) {
	e := launchtest.New(t)
	e.Write("work/out/a1.txt", "other")
	job := e.Run("program = 'sh'\nargs = ['-c', 'echo result >\"out/a[1].txt\"']\ncwd = 'work'")
	page, err := e.Browser.Files(t.Context(), browse.FolderRequest{Job: job.ID, Path: "out"})
	require.NoError(t, err)
	require.Len(t, page.Entries, 2)

	to := filepath.Join(e.Dir, "here")
	request := fetch.Request{ID: job.ID, Paths: []string{page.Entries[1].Path}, To: to}
	fetched, err := e.Fetcher.Fetch(t.Context(), request, activity.Ignore)
	require.NoError(t, err)
	assert.Equal(t, []string{filepath.Join(to, "out/a[1].txt")}, fetched.Files)
}

// moduleSystems has the setup with which each gives a shell the command module.
func moduleSystems(t *testing.T) map[string]string {
	const lmod = "/usr/share/lmod/lmod/init/"
	modules := os.Getenv("SLIPWAY_TEST_MODULES") + "/init/"
	launchtest.Need(t, "/usr/share/lmod/lmod/libexec/lmod", modules+"../bin/modulecmd", "tcsh")
	return map[string]string{
		"bash Lmod":                ". " + lmod + "bash",
		"tcsh Lmod":                "source " + lmod + "tcsh",
		"bash Environment Modules": ". " + modules + "bash",
	}
}

func TestModulesAndVariantsAreThoseThatTheLaunchSees(t *testing.T) {
	for name, setup := range moduleSystems(t) {
		t.Run(name, func(t *testing.T) {
			e := launchtest.New(t)
			t.Setenv("MODULEPATH", "")
			e.Write("tau/bin/tau_cc.sh", "")
			makefile := e.Write("tau/lib/Makefile.tau-mpi", "")
			e.Write("core/gcc/9.5", "#%Module\n")
			e.Write("core/gcc/12.2", "#%Module\nprepend-path MODULEPATH "+e.Dir+"/by-gcc\n")
			e.Write("core/gcc/.modulerc", "#%Module\nmodule-version gcc/9.5 default\n")
			e.Write("by-gcc/tau/2.35", "#%Module\nprepend-path PATH "+e.Dir+"/tau/bin\n")
			// For root, Lmod passes over what others cannot read.
			require.NoError(t, exec.Command("chmod", "-R", "a+rX", e.Dir).Run())
			only := "export MODULEPATH="
			if name[:4] == "tcsh" {
				only = "setenv MODULEPATH "
			}
			e.AddManager("m", fmt.Sprintf("definition = 'local'\nshell = %q\nsetup = %q", name[:4], setup))

			s := browse.Surroundings{Manager: "m", Setup: document.Lines("echo chatter\n" + only + e.Dir + "/core")}
			modules, err := e.Browser.Modules(t.Context(), s)
			require.NoError(t, err)
			assert.Equal(t, []string{"gcc/9.5", "gcc/12.2"}, modules)

			tau, err := e.Catalog.Load("tau")
			require.NoError(t, err)
			_, err = e.Browser.Choices(t.Context(), s, tau)
			require.ErrorContains(t, err, "load TAU with modules or setup")

			s.Modules = []string{"gcc/12.2", "tau"}
			modules, err = e.Browser.Modules(t.Context(), s)
			require.NoError(t, err)
			assert.Equal(t, []string{"gcc/9.5", "gcc/12.2", "tau/2.35"}, modules)
			choices, err := e.Browser.Choices(t.Context(), s, tau)
			require.NoError(t, err)
			assert.Equal(t, map[string][]string{"profile.makefile": {makefile}}, choices)

			s.Modules = []string{"absent"}
			_, err = e.Browser.Modules(t.Context(), s)
			require.ErrorContains(t, err, "absent")
		})
	}
}

func TestAHostWithoutModulesHasNone(t *testing.T) {
	e := launchtest.New(t)
	modules, err := e.Browser.Modules(t.Context(), browse.Surroundings{Setup: "unset -f module; unset MODULEPATH"})
	require.NoError(t, err)
	assert.Equal(t, []string{}, modules)

	_, err = e.Browser.Modules(t.Context(), browse.Surroundings{Modules: []string{"a; touch ran"}})
	assert.Equal(t, []string{"modules[0]"}, launchtest.Keys(err))
}
