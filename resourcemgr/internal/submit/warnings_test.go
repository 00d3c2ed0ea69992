package submit_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/resourcemgr"
	"slipway/resourcemgr/host/hosttest"
	"slipway/resourcemgr/internal/simtest"
)

func TestTheSubmitCommandsWarningsStayWithTheJob(t *testing.T) {
	simtest.Test(t, func(t *testing.T, w *simtest.World) {
		w.Scheduler.AfterOnce("simsub", func(ctx context.Context, p *hosttest.Process) int {
			fmt.Fprintln(p.Stderr, "simsub: the time limit was cut")
			return hosttest.Prints("job 1\n")(ctx, p)
		})
		job, err := w.TrySubmit("a", func(s *resourcemgr.Submission) { s.Draft.Warnings = []string{"of the launch"} })
		require.NoError(t, err)
		want := []string{"of the launch", "simsub: the time limit was cut"}
		assert.Equal(t, want, job.Warnings)

		w.Scheduler.Job("1").Start()
		w.Scheduler.Job("1").Exit(0)
		w.End("a")
		w.Restart()
		assert.Equal(t, want, w.Get("a").Warnings)
	})
}
