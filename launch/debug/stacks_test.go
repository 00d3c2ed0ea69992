package debug

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"slipway/launch/debug/gdb"
	"slipway/launch/debug/relay"
	"slipway/launch/description"
)

func TestRanksInTheSameCallMergeWhereverTheyAreWithinIt(t *testing.T) {
	own := gdb.Frame{Function: "main", File: "/host/a.c", Line: 9, Own: true}
	receive := gdb.Frame{Function: "MPI_Recv", Library: "/lib/libmpi.so"}
	sample := func(rank int, cause string, frames ...gdb.Frame) relay.Sample {
		return relay.Sample{Rank: rank, Cause: cause, Stacks: []gdb.Stack{{Frames: frames}}}
	}
	samples := []relay.Sample{
		sample(1, "", gdb.Frame{Function: "poll"}, receive, own),
		sample(0, "", gdb.Frame{Function: "sched_yield"}, receive, own),
		sample(2, "SIGSEGV", own),
		{Rank: 3, Error: "it has ended"},
	}
	local := func(file string) string { return strings.TrimPrefix(file, "/host/") }

	stacks := MergeStacks(samples, local, false, 4)
	assert.Equal(t, `rank 2, crashed with SIGSEGV:
  main at a.c:9
ranks 0-1:
  MPI_Recv in libmpi.so
  main at a.c:9
`, stacks.String())
	assert.Equal(t, "3-4", stacks.Missing)
	assert.Equal(t, []string{"rank 3: it has ended"}, stacks.Warnings)
	assert.Len(t, MergeStacks(samples, local, true).Groups, 3)
}

func TestEqualAnswersMerge(t *testing.T) {
	assert.Equal(t, "0,2-3: 17\n1:\n  a\n  b", merge(map[int]string{0: "17", 1: "a\nb", 2: "17", 3: "17"}))
}

func TestAnAttachmentKeepsWhatItDoesNotName(t *testing.T) {
	job := description.Description{
		Cwd:     "app",
		Modules: []string{"gcc"},
		Debug:   map[string]any{"Mode": "unattended", "gdb": "gdb-14"},
	}
	d := (&Attachment{Modules: []string{}}).Over(job, "")
	assert.Equal(t, "app", d.Cwd)
	assert.Empty(t, d.Modules)
	assert.Equal(t, map[string]any{"gdb": "gdb-14"}, d.Debug)
	assert.Len(t, job.Debug, 2)

	assert.ErrorContains(t, (&Attachment{Job: "j", PID: 1}).Check(), "only one of them")
	assert.ErrorContains(t, (&Attachment{Core: "core"}).Check(), "is required with core")
}

func TestAFrameIsMPIsByItsFunction(t *testing.T) {
	assert.True(t, Frame{Function: "PMPI_Barrier"}.isMPI())
	assert.True(t, Frame{Function: "mpi_recv_"}.isMPI())
	assert.False(t, Frame{Function: "main", File: "mpi_test.c"}.isMPI())
}
