package prepare_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/definitions/fault"
	"slipway/launch/activity"
	"slipway/launch/internal/launchtest"
	"slipway/resourcemgr"
	"slipway/resourcemgr/lifecycle"
)

// syncAndBuild copies the folder src to work, and builds ./program there.
const syncAndBuild = "program = './program'\ncwd = 'work'\nbuild.command = 'cp source program'\nsync.from = 'src'\n"

func TestABuildThatFailsEndsItsJobWithMessagesAboutLocalFiles(t *testing.T) {
	e := launchtest.New(t)
	source := e.Write("src/a.c", "")
	job := e.Run(`program = 'true'
cwd = 'work'
sync.from = 'src'
setup = 'export CFLAGS=-O2'
env = {CXXFLAGS = '-Denv', FFLAGS = ''}
build = {flags = '-g', command = 'echo "a.c:3:1: error: $CFLAGS,$CXXFLAGS,$FFLAGS"; exit 2'}`)
	assert.Equal(t, lifecycle.Build, job.Reason)
	assert.Equal(t, new(2), job.ExitCode)
	want := resourcemgr.Message{File: source, Line: 3, Column: 1, Severity: "error", Message: "-O2 -g,-Denv -g,-g"}
	assert.Equal(t, []resourcemgr.Message{want}, job.Messages)
}

func TestASyncLeavesAWaitingJobItsProgramUnlessToldOtherwise(t *testing.T) {
	e := launchtest.New(t)
	e.Write("src/source", "#!/bin/sh\necho first\n")
	waiting := e.Submit(syncAndBuild + "hold = true")
	e.Write("src/source", "#!/bin/sh\necho the second\n")

	_, err := e.TrySubmit(syncAndBuild)
	require.ErrorContains(t, err, "what the waiting job "+waiting.ID+" will run")
	assert.Equal(t, []string{"source"}, fault.Of(err).Clash.Files)

	isolated := e.Run(syncAndBuild + "sync.isolate = true")
	assert.Equal(t, "the second\n", e.Output(isolated.ID))
	assert.Contains(t, e.Read("work/program"), "first")

	overwriting := e.Submit(syncAndBuild + "sync.overwrite = true")
	assert.Contains(t, strings.Join(overwriting.Warnings, "\n"), "the sync has changed what the waiting job")
	assert.Contains(t, e.Read("work/program"), "second")
}

func TestOnlyAnotherBuildIsAConflict(t *testing.T) {
	e := launchtest.New(t)
	const held = "program = './program'\nhold = true\n"
	e.Submit(held + "build.command = 'echo true >program'")
	e.Submit(held + "build.command = 'echo true >program'")
	_, err := e.TrySubmit(held + "build.command = 'echo false >program'")
	require.ErrorContains(t, err, "is not the one that last succeeded")
	assert.Len(t, fault.Of(err).Clash.Jobs, 2)
	assert.Equal(t, "true\n", e.Read("program"))
}

// marker is a profiler that only builds with a macro.
const marker = `
kind = "profiler"
title = "marker"
[build]
folder = "Debug__marker"
compile = ["-DMARK=7"]
`

func TestAToolGetsABuildOfItsOwnWhichLaterLaunchesFind(t *testing.T) {
	launchtest.Need(t, "cc", "make")
	e := launchtest.New(t)
	e.AddDefinition("marker", marker)
	const launch = "program = './main'\nprofile.tool = 'marker'\n"
	_, err := e.TrySubmit(launch)
	require.Equal(t, []string{"launch.build"}, launchtest.Keys(err))

	e.Write("main.c", "int main(void) { return MARK; }\n")
	e.Write("Makefile", "main: main.c\n\t$(CC) -o main main.c\n")
	assert.Equal(t, new(7), e.Run(launch).ExitCode)
	assert.NoFileExists(t, filepath.Join(e.Dir, "main"))

	var messages []string
	progress := func(a activity.Activity) { messages = append(messages, a.Message) }
	ticket, err := e.Submitter.Register(t.Context(), "", e.Request(launch), progress)
	require.NoError(t, err)
	_, err = ticket.Accepted(t.Context())
	require.NoError(t, err)
	assert.Equal(t, new(7), e.Wait(ticket.ID()).ExitCode)
	assert.NotContains(t, messages, "building")
}
