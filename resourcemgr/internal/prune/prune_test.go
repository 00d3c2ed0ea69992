package prune_test

import (
	"cmp"
	"path"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/definitions/fault"
	"slipway/resourcemgr"
	"slipway/resourcemgr/host/hosttest"
	"slipway/resourcemgr/internal/prune"
	"slipway/resourcemgr/internal/simtest"
	"slipway/resourcemgr/jobscript"
	"slipway/resourcemgr/lifecycle"
)

// outcome names what was removed, and gives the reason for what was kept, by a job's id or else a file's name.
type outcome struct {
	prune.Pruned
	removed []string
	kept    map[string]string
}

func run(t *testing.T, w *simtest.World, request prune.Pruning) outcome {
	t.Helper()
	request.Manager = simtest.Manager
	pruned, err := w.Pruner.Prune(w.Ctx, request, func(string) {})
	require.NoError(t, err)
	result := outcome{Pruned: pruned, kept: map[string]string{}}
	for _, item := range pruned.Removed {
		result.removed = append(result.removed, cmp.Or(item.ID, path.Base(item.Path)))
	}
	for _, item := range pruned.Kept {
		result.kept[cmp.Or(item.ID, path.Base(item.Path))] = item.Reason
	}
	return result
}

// comeBackIn lets days pass with no process running.
func comeBackIn(w *simtest.World, days time.Duration) {
	w.Close()
	w.Pass(days * 24 * time.Hour)
	w.Restart()
}

func put(w *simtest.World, files map[string]string) {
	for name, text := range files {
		w.Host.Disk.Put(simtest.Directory+"/"+name, text)
	}
}

func TestPruneGoesByAge(t *testing.T) {
	test(t, func(t *testing.T, w *simtest.World) {
		old := w.Finish("old", 0)
		comeBackIn(w, 31)
		w.Finish("young", 0)

		assert.Equal(t, []string{"old"}, run(t, w, prune.Pruning{DryRun: true}).removed)
		require.True(t, hasFolder(w, old))

		result := run(t, w, prune.Pruning{})
		assert.Equal(t, []string{"old"}, result.removed)
		assert.Equal(t, 1, result.Younger)
		assert.False(t, hasFolder(w, old))
		assert.Equal(t, []string{"forgotten"}, w.Told("old"))

		_, err := w.Pruner.Prune(w.Ctx, prune.Pruning{Manager: "nonesuch"}, func(string) {})
		w.Fails(err, fault.NotFound, "there is no manager")
	})
}

func TestPruneSaysWhyItKeepsAJob(t *testing.T) {
	test(t, func(t *testing.T, w *simtest.World) {
		w.Start("lost").Vanish()
		w.End("lost")
		w.Finish("parent", 0)
		w.Submit("live", simtest.After("parent", ""))
		w.Finish("guest", 0, runsIn(w.Finish("owner", 0)))
		w.Host.Disk.Put(w.Finish("used", 0).Path("notes"), "")
		w.Finish("lingering", 0).SetState(lifecycle.Running)
		w.WriteFile("state/records/damaged.json", "{")

		result := run(t, w, prune.Pruning{OlderThan: "0s"})
		assert.Empty(t, result.removed)
		for id, reason := range map[string]string{
			"lost":      "it is lost",
			"live":      "it is queued",
			"parent":    "the live job live depends on it",
			"owner":     "job guest was told to run in its folder",
			"guest":     "its files are in the folder of job owner",
			"used":      `its folder holds "notes"`,
			"lingering": "still clearing up",
			"damaged":   "is damaged",
		} {
			assert.Contains(t, result.kept[id], reason, id)
		}
	})
}

func TestPruneKeepsWhatItCannotListOrDelete(t *testing.T) {
	test(t, func(t *testing.T, w *simtest.World) {
		w.Finish("a", 0)
		for operation, reason := range map[hosttest.Operation]string{
			hosttest.Stream: "its folder could not be looked into",
			hosttest.Remove: "it could not be deleted",
		} {
			heal := w.Host.Fail(hosttest.ErrUnreachable, operation)
			result := run(t, w, prune.Pruning{OlderThan: "0s"})
			assert.Equal(t, map[string]string{"a": reason}, result.kept)
			assert.NotEmpty(t, result.Warnings)
			heal()
		}
		assert.Equal(t, "completed", w.State("a"))
	})
}

func TestFoldersWithoutRecordsGoOnlyIfTheirJobsAreKnownToHaveEnded(t *testing.T) {
	test(t, func(t *testing.T, w *simtest.World) {
		const ended = "@start n1\n@run 1\n@end 0\n"
		put(w, map[string]string{
			"jobs/ended.aaaaaaaaaa/job.sh":       "",
			"jobs/ended.aaaaaaaaaa/journal":      ended,
			"jobs/unread.bbbbbbbbbb/job.sh":      "",
			"jobs/unread.bbbbbbbbbb/journal":     ended,
			"inbox/laptop.hpc/unread.bbbbbbbbbb": "",
			"jobs/waiting.cccccccccc/job.sh":     "",
			"jobs/barred.dddddddddd/cancelled":   "",
			"jobs/.visit.eeeeeeeeee/script":      "",
			"jobs/results/data":                  "",
		})
		assert.Empty(t, run(t, w, prune.Pruning{OlderThan: "0s", Unrecorded: true}).removed, "all of it is recent")

		comeBackIn(w, 3)
		result := run(t, w, prune.Pruning{OlderThan: "0s"})
		assert.Equal(t, []string{".visit.eeeeeeeeee"}, result.removed)
		assert.Contains(t, result.kept["ended.aaaaaaaaaa"], "give unrecorded")

		result = run(t, w, prune.Pruning{OlderThan: "0s", Unrecorded: true})
		assert.Equal(t, []string{"barred.dddddddddd", "ended.aaaaaaaaaa"}, result.removed)
		assert.Equal(t, map[string]string{
			"unread.bbbbbbbbbb":  "the Slipway that submitted its job has yet to learn of the end",
			"waiting.cccccccccc": "its job has no record here, and may be live",
			"results":            "it is not Slipway's",
		}, result.kept)
	})
}

func TestRelaysAndFilesStayWhileAJobMayUseThem(t *testing.T) {
	test(t, func(t *testing.T, w *simtest.World) {
		const used, unused = "slipway-linux-amd64-111111111111", "slipway-linux-amd64-222222222222"
		job := w.Start("debugged", func(s *resourcemgr.Submission) {
			s.Draft.Files = map[string]string{jobscript.Name: "exec " + used, jobscript.DebugFolder + "/key": ""}
		})
		put(w, map[string]string{
			"relays/" + used:      "",
			"relays/" + unused:    "",
			"relays/notes":        "",
			"files/0123456789ab/": "",
		})
		comeBackIn(w, 31)
		assert.Equal(t, []string{unused}, run(t, w, prune.Pruning{}).removed)

		job.Exit(0)
		w.End("debugged")
		assert.Equal(t, []string{used, "0123456789ab"}, run(t, w, prune.Pruning{}).removed)
	})
}

func TestAnAgeNeedsAClearUnit(t *testing.T) {
	for written, valid := range map[any]bool{"30d": true, "1d12h": true, "0s": true, 30: false, "6M": false, "": false} {
		var age prune.Age
		assert.Equal(t, valid, age.Decode(written) == nil, written)
	}
}
