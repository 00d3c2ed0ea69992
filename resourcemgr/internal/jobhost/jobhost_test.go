package jobhost_test

import (
	"context"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/definitions/fault"
	"slipway/resourcemgr"
	"slipway/resourcemgr/host/hosttest"
	"slipway/resourcemgr/internal/jobhost"
	"slipway/resourcemgr/internal/simtest"
	"slipway/resourcemgr/lifecycle"
)

func hostOf(t *testing.T, w *simtest.World, id string) *jobhost.JobHost {
	t.Helper()
	host, err := w.Hosts.Of(w.Ctx, id)
	require.NoError(t, err)
	return host
}

func TestASketchNeedsNoLoginAndChecksDependencies(t *testing.T) {
	simtest.Test(t, func(t *testing.T, w *simtest.World) {
		w.Submit("parent")
		w.Restart()
		after := []resourcemgr.Dependency{{ID: "parent"}, {ID: "nonesuch"}}
		site, problems, err := w.Hosts.Sketch(simtest.Manager, "/project", after)
		require.NoError(t, err)
		assert.Equal(t, "1", site.Place.AfterSuccess[0].NativeID)
		assert.Equal(t, hosttest.Name, site.Where())
		assert.Nil(t, site.ReadFile)
		require.Len(t, problems, 1)
		assert.Equal(t, "after[1].id", problems[0].Key)
		assert.Zero(t, w.Network.OpenLinks())

		_, problems, err = w.Hosts.Sketch(resourcemgr.Local, "/project", after[:1])
		require.NoError(t, err)
		require.ErrorContains(t, problems.Err(), "can wait only for those on its own")
		_, _, err = w.Hosts.Sketch("nonesuch", "/project", nil)
		w.Fails(err, fault.Invalid, "there is no manager")
	})
}

func TestAVisitHasAFolderUntilItLeaves(t *testing.T) {
	simtest.Test(t, func(t *testing.T, w *simtest.World) {
		visit, leave, err := w.Hosts.Visit(w.Ctx, simtest.Manager, "/project")
		require.NoError(t, err)
		folder := visit.Place.Directory.Text()
		require.NoError(t, visit.Write(w.Ctx, map[string]string{"d/a.txt": "A", "d/b.bin": "B", "empty": ""}))
		files, err := visit.Read(w.Ctx, "d", func(name string) bool { return strings.HasSuffix(name, ".txt") })
		require.NoError(t, err)
		assert.Equal(t, map[string][]byte{"a.txt": []byte("A")}, files)

		data, err := visit.ReadFile(w.Ctx, folder+"/d/b.bin")
		require.NoError(t, err)
		assert.Equal(t, "B", string(data))
		_, err = visit.ReadFile(w.Ctx, folder+"/empty")
		require.NoError(t, err)
		_, err = visit.ReadFile(w.Ctx, folder+"/absent")
		w.Fails(err, fault.NotFound, "there is no file")

		leave()
		assert.False(t, w.Host.Disk.Exists(folder))
	})
}

func TestAShellThatIsKilledHasNoExitCode(t *testing.T) {
	simtest.Test(t, func(t *testing.T, w *simtest.World) {
		w.Submit("a")
		w.Host.Install("make", hosttest.Fails(2, "no rule"))
		exitCode, stderr, err := hostOf(t, w, "a").Converse(w.Ctx, []string{"make"}, nil, io.Discard)
		require.NoError(t, err)
		assert.Equal(t, "2 no rule", fmt.Sprint(exitCode, " ", stderr))

		w.Host.Install("sh", hosttest.Fails(hosttest.Killed, ""))
		_, _, err = hostOf(t, w, "a").Run(w.Ctx, "make", nil, io.Discard)
		w.Fails(err, fault.Unreachable, "a shell was killed")
	})
}

func TestProcessesTakeTurnsInAFolder(t *testing.T) {
	simtest.Test(t, func(t *testing.T, w *simtest.World) {
		w.Submit("a")
		var awaited string
		note := func(holder string) { awaited = holder }
		leave, err := hostOf(t, w, "a").Occupy(w.Ctx, "/project", note)
		require.NoError(t, err)
		other, err := w.NewProcess().Hosts.Revisit(w.Ctx, "a")
		require.NoError(t, err)
		ctx, cancel := context.WithTimeout(w.Ctx, time.Second)
		defer cancel()
		_, err = other.Occupy(ctx, "/project/", note)
		require.ErrorIs(t, err, context.DeadlineExceeded)
		require.Contains(t, awaited, "the sync or build of job a (process ")

		leave()
		leave, err = other.Occupy(w.Ctx, "/project", note)
		require.NoError(t, err)
		leave()
	})
}

func TestWhichOtherJobsMayStillNeedTheirFiles(t *testing.T) {
	simtest.Test(t, func(t *testing.T, w *simtest.World) {
		w.Submit("self")
		w.Finish("ended", 0)
		w.Host.Disk.Put(w.Start("running").Path("note"), "text")
		w.Submit("prologue").SetState(lifecycle.Running)
		host := hostOf(t, w, "self")

		rechecked, err := host.Recheck(w.Ctx, "prologue")
		require.NoError(t, err)
		assert.False(t, rechecked.Waiting)

		others, err := host.OtherJobs()
		require.NoError(t, err)
		inSetup, err := host.InSetup(w.Ctx, others...)
		require.NoError(t, err)
		assert.Equal(t, map[string]bool{"prologue": true}, inSetup)
		notes, err := host.ReadOfEach(w.Ctx, "note", others)
		require.NoError(t, err)
		assert.Equal(t, map[string]string{"running": "text", "prologue": ""}, notes)
	})
}
