package output_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/resourcemgr"
	"slipway/resourcemgr/internal/output"
	"slipway/resourcemgr/internal/simtest"
)

// follow follows the job "a" in the background. The result waits for the end, and returns the text of each page.
func follow(t *testing.T, w *simtest.World, extent output.Extent, finish <-chan struct{}) (await func() []string) {
	var pages []string
	ended := make(chan error)
	go func() {
		ended <- w.Output.Follow(w.Ctx, "a", resourcemgr.NoTask, extent, finish, func(page output.Output) error {
			pages = append(pages, page.Text)
			return nil
		})
	}()
	w.Settle()
	return func() []string {
		require.NoError(t, <-ended)
		return pages
	}
}

func TestAFollowPassesOnEachByteOnceAcrossALostLink(t *testing.T) {
	simtest.Test(t, func(t *testing.T, w *simtest.World) {
		job := w.Submit("a")
		await := follow(t, w, output.Extent{}, nil)
		job.Start()
		job.Print("one\n")
		w.Pass(time.Second)

		mend := w.Network.Cut()
		job.Print("two\n")
		w.Pass(5 * time.Second)
		job.Print("three\n")
		job.Exit(0)
		mend()
		pages := await()
		assert.Equal(t, "one\n", pages[0])
		assert.Equal(t, "one\ntwo\nthree\n", strings.Join(pages, ""))
	})
}

func TestAFollowStartsAgainOnAFileThatShrinks(t *testing.T) {
	simtest.Test(t, func(t *testing.T, w *simtest.World) {
		job := w.Start("a")
		job.Print("a long line\n")
		await := follow(t, w, output.Extent{}, nil)
		w.Host.Disk.Put(job.Path("stdout"), "short\n")
		job.Exit(0)
		assert.Equal(t, []string{"a long line\n", "short\n"}, await())
	})
}

func TestAFinishPassesOnWhatHasBeenWritten(t *testing.T) {
	simtest.Test(t, func(t *testing.T, w *simtest.World) {
		job := w.Start("a")
		finish := make(chan struct{})
		await := follow(t, w, output.Extent{Limit: 4}, finish)
		job.Print("0123456789")
		close(finish)
		assert.Equal(t, []string{"0123", "4567", "89"}, await())
	})
}

func TestAFinishSeesPastWhatWasReadAhead(t *testing.T) {
	simtest.Test(t, func(t *testing.T, w *simtest.World) {
		job := w.Start("a")
		job.Print("0123456789ab")
		finish := make(chan struct{})
		var text string
		emit := func(page output.Output) error {
			text += page.Text
			if page.Text == "4567" {
				job.Print("cd")
				close(finish)
			}
			return nil
		}
		require.NoError(t, w.Output.Follow(w.Ctx, "a", resourcemgr.NoTask, output.Extent{Limit: 4}, finish, emit))
		assert.Equal(t, "0123456789abcd", text)
	})
}

func TestAFollowTakesANegativeLimitForNone(t *testing.T) {
	simtest.Test(t, func(t *testing.T, w *simtest.World) {
		w.Finish("a", 0).Print("0123456789")
		assert.Equal(t, []string{"0123456789"}, follow(t, w, output.Extent{Limit: -1}, nil)())
	})
}

func TestAFollowLeavesAStoppedManagerAlone(t *testing.T) {
	simtest.Test(t, func(t *testing.T, w *simtest.World) {
		job := w.Start("a")
		finish := make(chan struct{})
		await := follow(t, w, output.Extent{}, finish)
		_, err := w.Managers.Stop(simtest.Manager)
		require.NoError(t, err)
		job.Print("unseen")
		w.Pass(time.Minute)
		close(finish)
		assert.Empty(t, await())
		assert.Zero(t, w.Network.OpenLinks())
	})
}

func TestAPassLooksForALostJobsEndOnlyOnce(t *testing.T) {
	simtest.Test(t, func(t *testing.T, w *simtest.World) {
		w.Start("a").Print("0123456789ab")
		w.Scheduler.LoseState()
		require.Contains(t, w.End("a"), "lost")
		pass := w.Output.NewPass()
		read := func(offset int64) string {
			page, err := pass.Read(w.Ctx, "a", resourcemgr.NoTask, output.Extent{Offset: offset, Limit: 4})
			require.NoError(t, err)
			return page.Text
		}
		first := read(0)
		journals := w.Host.FilesRead()
		assert.Equal(t, "0123456789ab", first+read(4)+read(8))
		assert.Equal(t, journals, w.Host.FilesRead())
	})
}
