//go:build linux

package fault

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"sync"
	"time"

	st "slipway/e2e/internal/slipwaytest"
)

// jobProgram is the program of each job of the fault run. It takes a time to sleep and an end,
// such as "exit 3", "signal KILL" or "task", and says in a file of its own what it does.
const jobProgram = `say() { echo "$1${SLURM_ARRAY_TASK_ID:+/$SLURM_ARRAY_TASK_ID} $2" >>events; }
say "$1" "start ${SLURM_RESTART_COUNT:-0}"
sleep "$2"
[ "$3" != task ] || set -- "$1" "$2" exit "$((SLURM_ARRAY_TASK_ID / 2))"
say "$1" "$3 $4"
[ "$3" != exit ] || exit "$4"
ulimit -c 0
kill -s "$4" $$
`

// plannedJob is one job of the fault run, and how its user behaves.
type plannedJob struct {
	id     string
	launch M
	tasks  int
	// isBeforeUpgrade is set for a job that is given to an older release.
	isBeforeUpgrade bool
	// parent is a job that must end first, and with success if needsSuccess.
	parent       *plannedJob
	needsSuccess bool
	// allocation is set for a job that is one, and within for a job in one.
	allocation *plannedAllocation
	within     *plannedJob
	// cancelAt is the state after which the user cancels it, if at all, and cancelDelay how long after.
	cancelAt    string
	cancelDelay time.Duration
	// twice is whether both processes are given it at once. A user who givesUp does not repeat a submission that fails.
	twice, givesUp bool
	// first is the process that it is given to. Each later request goes to the other one than the last.
	first int

	// accepted closes when its submission is settled, and the rest is set when its user is done.
	accepted              chan struct{}
	cancelled, unrecorded bool
	// refused is whether it was turned down because its allocation had ended.
	refused bool
}

func planJobs(random *rand.Rand, count, countBeforeUpgrade int) (all []*plannedJob) {
	var parents []*plannedJob
	for n := range count {
		j := &plannedJob{id: fmt.Sprint("j", n), first: random.IntN(2), accepted: make(chan struct{})}
		j.isBeforeUpgrade = n < countBeforeUpgrade
		j.launch = M{"manager": "forge", "name": j.id, "program": "sh", "resources": M{"queue": "wide"}}
		sleep, end := fmt.Sprintf("%.2f", 2*random.Float64()*random.Float64()), []string{"exit", "0"}
		switch random.IntN(4) {
		case 0:
			end[1] = []string{"1", "3", "125", "137", "143", "255"}[random.IntN(6)]
		case 1:
			end = []string{"signal", []string{"KILL", "SEGV", "TERM", "ABRT"}[random.IntN(4)]}
		}
		j.cancelDelay = time.Duration(random.IntN(500)) * time.Millisecond
		switch kind := random.IntN(20); {
		case kind < 2:
			sleep, j.cancelAt = endless, []string{"submitting", "queued", "running"}[random.IntN(3)]
		case kind < 3:
			j.launch["hold"], j.cancelAt = true, "queued"
		case kind < 5:
			// This cancel races with the job's own end.
			j.cancelAt = "running"
		case kind < 6:
			j.tasks, end = 2+random.IntN(2), []string{"task"}
			j.launch["array"] = fmt.Sprint("0-", j.tasks-1)
		case kind < 8 && len(parents) > 0:
			j.parent, j.needsSuccess = parents[len(parents)-1], kind == 6
			on := "any"
			if j.needsSuccess {
				on = "success"
			}
			j.launch["after"] = []M{{"id": j.parent.id, "on": on}}
		case kind < 12:
			j.givesUp = true
		default:
			j.twice, parents = kind < 14, append(parents, j)
		}
		j.launch["args"] = append([]string{"program.sh", j.id, sleep}, end...)
		all = append(all, j)
	}
	planAllocations(random, all[countBeforeUpgrade:])
	for _, j := range all[countBeforeUpgrade:] {
		if j.allocation == nil && j.within == nil && random.IntN(3) == 0 {
			j.becomeScript()
		}
	}
	return all
}

// becomeScript turns a job into a batch script that does the same.
func (j *plannedJob) becomeScript() {
	j.launch["scriptText"] = "#!/bin/sh\n#SBATCH --partition=wide\nexec sh \"$@\"\n"
	delete(j.launch, "program")
	delete(j.launch, "resources")
}

var allocationHasEnded = regexp.MustCompile(`launch.within: allocation \S+ .*; make a new one|the allocation has ended`)

// user sees one job to its end, as a careful script would.
type user struct {
	*faultRun
	*plannedJob
	turn int
}

// ask makes one request. A reply that is lost, or says that the cluster is out of reach or a disk is full,
// gives the outcome "failed".
func (u *user) ask(method string, params M) (job st.Job, outcome string) {
	u.turn++
	reply, replied := u.request((u.first+u.turn)%2, method, params)
	switch {
	case !replied:
		return job, "failed"
	case reply.Error == nil:
		if err := json.Unmarshal(reply.Result, &job); err != nil {
			u.t.Error(err)
		}
		u.told(job)
		return job, "ok"
	case reply.Error.Data.Kind == "notFound" && method != "job/submit":
		return job, "notFound"
	case u.within != nil && method == "job/submit" && allocationHasEnded.MatchString(reply.Error.Message):
		u.mu.Lock()
		defer u.mu.Unlock()
		u.refused = true
		return job, "refused"
	case reply.Error.Data.Kind == "limit" && strings.Contains(reply.Error.Message, "free some space"):
	case reply.Error.Data.Kind != "unreachable":
		u.t.Errorf("%s of %s: %s: %s", method, u.id, reply.Error.Data.Kind, reply.Error.Message)
	}
	return job, "failed"
}

// retry repeats a request until it has an answer, or the time is up.
func (u *user) retry(method string, params M) (job st.Job, outcome string) {
	for job, outcome = u.ask(method, params); outcome == "failed" && u.pause(200*time.Millisecond); {
		job, outcome = u.ask(method, params)
	}
	return job, outcome
}

func (u *user) submit() {
	defer close(u.accepted)
	request := M{"id": u.id, "launch": u.launch}
	if u.parent != nil {
		<-u.parent.accepted
	}
	if u.within != nil {
		<-u.within.accepted
	}
	if u.twice {
		var twin sync.WaitGroup
		defer twin.Wait()
		twin.Go(func() { (&user{u.faultRun, u.plannedJob, 1}).ask("job/submit", request) })
	}
	if u.givesUp {
		u.ask("job/submit", request)
	} else {
		u.retry("job/submit", request)
	}
}

// cancel is not repeated once Slipway has agreed to it.
func (u *user) cancel() (outcome string) {
	u.cancelled = true
	_, outcome = u.retry("job/cancel", M{"id": u.id})
	return outcome
}

func (u *user) work() {
	if u.cancelAt == "submitting" {
		var canceller sync.WaitGroup
		canceller.Go(func() {
			other := &user{u.faultRun, u.plannedJob, 1}
			for outcome := "notFound"; outcome == "notFound" && u.pause(u.cancelDelay/10); {
				outcome = other.cancel()
			}
		})
		u.submit()
		canceller.Wait()
	} else {
		u.submit()
	}
	if u.cancelAt != "" && u.cancelAt != "submitting" {
		u.retry("job/wait", M{"id": u.id, "until": u.cancelAt})
		u.pause(u.cancelDelay)
		u.cancel()
	}
	if u.allocation != nil {
		u.expire()
	}
	for u.ctx.Err() == nil {
		job, outcome := u.retry("job/wait", M{"id": u.id})
		u.unrecorded = outcome == "notFound"
		if outcome == "failed" {
			u.t.Errorf("the wait for %s never ended", u.id)
		}
		if job.State != "submitting" {
			return
		}
		// It is interrupted, and waits for its user to decide.
		if u.givesUp || u.refused {
			u.cancel()
		}
		u.pause(200 * time.Millisecond)
	}
}
