//go:build unix

package keeper_test

import (
	"fmt"
	"math/rand/v2"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// queue runs keeper-queue.awk as the keeper does.
type queue struct {
	t     *testing.T
	state string
	now   int
	// rows holds the last row of the log for each job or task, and shares the share of each that has started.
	rows, shares map[string]string
}

// newQueue returns the queue of n1 and n2, with four cores and 4000 MB each, and two GPUs on n2.
func newQueue(t *testing.T) *queue {
	t.Parallel()
	return &queue{
		t:      t,
		state:  "node n1 4 0 4000\nnode n2 4 2 4000\n",
		now:    100,
		rows:   map[string]string{},
		shares: map[string]string{},
	}
}

// tell returns the actions that events lead to, apart from those that it keeps in rows and shares.
func (q *queue) tell(events ...string) (actions []string) {
	q.t.Helper()
	awk := exec.Command("awk", "-f", "keeper-queue.awk", "-v", fmt.Sprint("now=", q.now), "-v", "killWait=5")
	awk.Stdin = strings.NewReader(q.state + strings.Join(events, "\n") + "\n")
	output, err := awk.CombinedOutput()
	require.NoError(q.t, err, "%s", output)
	printed, state, _ := strings.Cut(string(output), "--\n")
	q.state = state
	for line := range strings.Lines(printed) {
		switch words := strings.Fields(line); words[0] {
		case "log":
			unit := strings.TrimSuffix(words[1]+"@"+words[2], "@-")
			q.rows[unit] = strings.Join(slices.DeleteFunc(words[3:], func(word string) bool { return word == "-" }), " ")
		case "start":
			q.shares[words[1]] = strings.Join(words[7:], " ")
		case "say":
		default:
			actions = append(actions, strings.Join(words, " "))
		}
	}
	return actions
}

func (q *queue) expect(rows map[string]string) {
	q.t.Helper()
	for unit, want := range rows {
		assert.Equal(q.t, want, q.rows[unit], unit)
	}
}

func TestAJobGetsTheShareThatItAsksFor(t *testing.T) {
	for needs, want := range map[string]string{
		"ranks=1":                                "n1:1:1:0:all",
		"ranks=2 threads=2":                      "n1:2:4:all:all",
		"ranks=6":                                "n1:3:3:0,1,2:all n2:3:3:0,1,2:none",
		"ranks=3 nodes=2":                        "n1:2:2:0,1:all n2:1:1:0:none",
		"ranks=2 threads=3":                      "n1:1:3:0,1,2:all n2:1:3:0,1,2:none",
		"ranks=1 gpus=1":                         "n2:1:1:0:0",
		"ranks=1 exclusive=1":                    "n1:1:4:all:all",
		"ranks=8":                                "n1:4:4:all:all n2:4:4:all:all",
		"ranks=2 whole=1":                        "n1:1:4:all:all n2:1:4:all:all",
		"ranks=3 nodes=3 ranksPerNode=1 whole=1": "n1:2:4:all:all n2:1:4:all:all",
		"ranks=2 ranksPerNode=1":                 "n1:1:1:0:all n2:1:1:0:none",
		"ranks=1 nodes=1 gpus=2":                 "n2:1:1:0:all",
		"ranks=4 gpus=1 memory=100":              "n2:4:4:all:0",
	} {
		t.Run(needs, func(t *testing.T) {
			q := newQueue(t)
			q.tell("run a " + needs)
			assert.Equal(t, want, q.shares["a"])
		})
	}
}

func TestAJobThatCanNeverFitIsRefused(t *testing.T) {
	q := newQueue(t)
	for i, needs := range []string{
		"ranks=9", "ranks=1 threads=5", "ranks=3 threads=3", "ranks=3 nodes=3", "ranks=1 gpus=3", "ranks=5 gpus=1",
		"ranks=1 memory=4001", "ranks=3 ranksPerNode=1",
	} {
		actions := q.tell(fmt.Sprintf("run j%d %s", i, needs))
		assert.Equal(t, "failed tooLarge", q.rows[fmt.Sprint("j", i)], needs)
		assert.Contains(t, actions[0], "the allocation has 8 cores on 2 nodes", needs)
	}
}

func TestJobsSideBySideShareNothing(t *testing.T) {
	q := newQueue(t)
	q.tell("run a ranks=1 gpus=1", "run b ranks=2 gpus=1", "run c ranks=1", "run d ranks=1 gpus=1")
	assert.Equal(t, map[string]string{"a": "n2:1:1:0:0", "b": "n2:2:2:1,2:1", "c": "n2:1:1:3:none"}, q.shares)
	q.expect(map[string]string{"d": "queued resources"})
	q.tell("done a 0")
	assert.Equal(t, "n2:1:1:0:0", q.shares["d"])
}

func TestMemoryIsSharedOutToo(t *testing.T) {
	q := newQueue(t)
	q.tell("run a ranks=1 memory=3000", "run b ranks=1 memory=3000", "run c ranks=1 memory=3000")
	q.expect(map[string]string{"a": "running n1", "b": "running n2", "c": "queued resources"})
}

func TestAWholeJobLeavesNoNodeToOthers(t *testing.T) {
	q := newQueue(t)
	q.tell("run a ranks=1 whole=1")
	q.tell("run b ranks=1")
	q.expect(map[string]string{"a": "running n1", "b": "queued resources"})
}

func TestSmallJobsDoNotStarveALargeOne(t *testing.T) {
	q := newQueue(t)
	q.tell("run a ranks=1", "run large ranks=8", "run b ranks=1")
	q.expect(map[string]string{"a": "running n1", "large": "queued resources", "b": "queued priority"})
	q.tell("done a 0")
	q.expect(map[string]string{"a": "completed 0 n1", "large": "running n1,n2", "b": "queued resources"})
}

func TestAJobPassesOneThatWaitsForSomethingElse(t *testing.T) {
	q := newQueue(t)
	q.tell("run a ranks=1 gpus=2", "run b ranks=1 gpus=1", "run c ranks=6")
	q.expect(map[string]string{"b": "queued resources", "c": "running n1,n2"})
}

func TestTheWalltimeEndsAJobWithTermAndThenKill(t *testing.T) {
	q := newQueue(t)
	assert.Equal(t, []string{"wake 161"}, q.tell("run a ranks=8 walltime=60"))
	q.now = 161
	assert.Equal(t, []string{"send a n1,n2 stop", "wake 167"}, q.tell())
	assert.Equal(t, []string{"wake 167"}, q.tell("cancel a"))
	q.now = 167
	assert.Equal(t, []string{"send a n1,n2 kill", "wake 197"}, q.tell())
	q.now = 197
	assert.Contains(t, q.tell(), "abandon a")
	q.tell("done a stepKilled")
	q.expect(map[string]string{"a": "failed timeout n1,n2"})
}

func TestTheEndOfTheAllocationCompletesNoJob(t *testing.T) {
	q := newQueue(t)
	q.tell("run a ranks=4", "run b ranks=4", "run c ranks=1", "run d ranks=1 hold=1")
	assert.Subset(t, q.tell("end"), []string{"send a n1 stop", "send b n2 stop"})
	q.tell("done a 143", "done b launchFailed", "run e ranks=1")
	q.expect(map[string]string{
		"a": "failed allocationEnded n1", "b": "failed neverStarted n2",
		"c": "failed neverStarted", "d": "failed neverStarted", "e": "failed neverStarted",
	})
}

// A scheduler may signal a program before its script, and the keeper last of all.
func TestAJobThatEndsWithTheAllocationIsCutOff(t *testing.T) {
	q := newQueue(t)
	q.tell("run a ranks=1", "run b ranks=1", "run c ranks=1", "run d ranks=1")
	q.tell("done a 0", "done b 143", "done c neverStarted", "end")
	q.tell("done d 0")
	q.expect(map[string]string{
		"a": "failed allocationEnded n1", "b": "failed allocationEnded n1",
		"c": "failed neverStarted n1", "d": "failed allocationEnded n1",
	})
}

func TestARequestThatComesTwiceRunsOnce(t *testing.T) {
	q := newQueue(t)
	q.tell("run a ranks=1")
	q.tell("run a ranks=1", "done a 3")
	q.tell("run a ranks=1")
	q.expect(map[string]string{"a": "failed 3 n1"})
}

func TestACancelThatOvertakesItsJobHolds(t *testing.T) {
	q := newQueue(t)
	q.tell("cancel a", "run a ranks=1", "cancel b")
	q.tell("run b ranks=1")
	q.expect(map[string]string{"a": "cancelled", "b": "cancelled"})
	assert.Empty(t, q.shares)
}

func TestHeldAndDependentJobsWait(t *testing.T) {
	q := newQueue(t)
	q.tell("run after ranks=1 success=a", "run a ranks=1 hold=1", "run anyway ranks=1 any=a")
	q.expect(map[string]string{"a": "held", "after": "queued dependency", "anyway": "queued dependency"})
	q.tell("release a")
	assert.Equal(t, []string{"wake 100"}, q.tell("done a 1"))
	q.tell()
	q.expect(map[string]string{"after": "failed dependency", "anyway": "running n1"})
}

func TestAnArrayRunsEachTaskOnceWithinItsLimit(t *testing.T) {
	q := newQueue(t)
	q.tell("run a ranks=1 tasks=1-5:2,8 limit=2", "run b ranks=1 success=a")
	q.expect(map[string]string{"a": "queued arrayLimit", "a@1": "running n1", "a@3": "running n1", "a@5": ""})
	assert.Equal(t, []string{"send a@3 n1 signal USR1"}, q.tell("cancel a@5", "cancel a@4", "signal a@3 USR1"))
	q.tell("done a@1 0")
	q.expect(map[string]string{"a": "running", "a@4": "", "a@5": "cancelled", "a@8": "running n1"})
	q.tell("done a@3 0", "done a@8 0")
	q.expect(map[string]string{"a": "failed", "b": "failed dependency"})
}

func TestRandomJobsNeverShareASlotAndAllRun(t *testing.T) {
	q := newQueue(t)
	random := rand.New(rand.NewPCG(15, 15))
	const count = 40
	running := func() (jobs []string) {
		for i := range count {
			if job := fmt.Sprint("j", i); strings.HasPrefix(q.rows[job], "running") {
				jobs = append(jobs, job)
			}
		}
		return jobs
	}
	for sent := 0; sent < count || len(running()) > 0; {
		if live := running(); len(live) > 0 && (sent == count || random.IntN(2) == 0) {
			q.tell("done " + live[random.IntN(len(live))] + " 0")
		} else {
			needs := []string{"ranks=1", "ranks=3", "ranks=5", "ranks=2 nodes=2", "ranks=1 gpus=1", "ranks=2 threads=2"}
			q.tell(fmt.Sprintf("run j%d %s", sent, needs[random.IntN(len(needs))]))
			sent++
		}
		holders := map[string]string{}
		for _, job := range running() {
			for _, slot := range slotsOf(q.shares[job]) {
				require.Empty(t, holders[slot], "%s and another job have %s", job, slot)
				holders[slot] = job
			}
		}
	}
	for i := range count {
		assert.Contains(t, q.rows[fmt.Sprint("j", i)], "completed")
	}
}

func slotsOf(shares string) (slots []string) {
	for share := range strings.FieldsSeq(shares) {
		parts := strings.Split(share, ":")
		for core := range strings.SplitSeq(strings.Replace(parts[3], "all", "0,1,2,3", 1), ",") {
			slots = append(slots, parts[0]+" core "+core)
		}
		for gpu := range strings.SplitSeq(strings.Replace(parts[4], "all", "0,1", 1), ",") {
			if parts[0] == "n2" && gpu != "none" {
				slots = append(slots, "GPU "+gpu)
			}
		}
	}
	return slots
}
