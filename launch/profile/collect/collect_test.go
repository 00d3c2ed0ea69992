package collect_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/launch/activity"
	"slipway/launch/internal/launchtest"
	"slipway/launch/profile/collect"
	"slipway/resourcemgr/jobscript"
)

// copier is a profiler whose data is a copy of the file "recording" in cwd. A job that fails leaves that to collect.
const copier = `
kind = "profiler"
title = "copier"
[run]
program = ["sh"]
options.wrapper = ["-c", '"$@" && cp recording "$0/callgrind.out.1"', "{{.data}}"]
[commands.collect]
argv = ["cp", "recording", "{{.data}}/callgrind.out.1"]
`

const recording = "# callgrind format\nversion: 1\nevents: Ir\nfl=/src/a.c\nfn=solve\n3 100\ntotals: 100\n"

func setUp(t *testing.T) *launchtest.Env {
	e := launchtest.New(t)
	e.AddDefinition("copier", copier)
	e.Write("recording", recording)
	return e
}

func TestARemoteProfileIsFetchedOnceAndKept(t *testing.T) {
	e := setUp(t)
	e.AddRemote()
	job := e.Run(fmt.Sprintf("manager = 'remote'\nprogram = 'true'\ncwd = %q\nprofile.tool = 'copier'", e.Dir))
	measured := collect.Measured{ID: job.ID, SourceMap: map[string]string{"/src": e.Dir}}
	for range 2 {
		read, err := e.Profiles.Read(t.Context(), measured, activity.Ignore)
		require.NoError(t, err)
		require.Len(t, read.Regions, 1)
		assert.Equal(t, filepath.Join(e.Dir, "a.c"), read.Regions[0].File)
		assert.Contains(t, read.Details, [2]string{"Manager", "remote"})
		require.NoError(t, os.RemoveAll(filepath.Join(job.Directory, jobscript.ProfileFolder)))
	}
}

func TestTheToolFinishesTheDataOfAJobThatFailed(t *testing.T) {
	e := setUp(t)
	job := e.Run("program = 'false'\nprofile.tool = 'copier'")
	read, err := e.Profiles.Read(t.Context(), collect.Measured{ID: job.ID}, activity.Ignore)
	require.NoError(t, err)
	assert.Equal(t, "solve", read.Regions[0].Name)
	assert.Contains(t, strings.Join(read.Warnings, "\n"), "may be only a part of the run")
}

func TestAJobWithoutAProfileSaysWhy(t *testing.T) {
	e := setUp(t)
	for launch, want := range map[string]string{
		"":                                       "did not run a program under a profiler",
		"profile.tool = 'copier'":                "only once it has ended",
		"profile.tool = 'copier'\narray = '1-2'": "each task has its own profile",
	} {
		job := e.Submit("program = 'true'\nhold = true\n" + launch)
		_, err := e.Profiles.Read(t.Context(), collect.Measured{ID: job.ID}, activity.Ignore)
		assert.ErrorContains(t, err, want)
	}
	_, err := e.Profiles.Read(t.Context(), collect.Measured{}, activity.Ignore)
	assert.Equal(t, []string{"id"}, launchtest.Keys(err))
}
