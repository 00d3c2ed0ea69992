//go:build linux

package fault

import (
	"cmp"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	st "slipway/e2e/internal/slipwaytest"
)

// told notes a state that a client was given.
func (r *faultRun) told(job st.Job) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if slices.Contains([]string{"completed", "failed", "cancelled", "lost"}, job.State) {
		r.ends[job.ID] = append(r.ends[job.ID], job)
	}
}

// evidence is what the jobs and Slurm wrote. Nothing in it has passed through Slipway.
type evidence struct {
	// said holds the lines of the file "events" by job, or by JOB/TASK. first and last are their line numbers.
	said        map[string][]string
	first, last map[string]int
	// slurm holds the final state of each copy that Slurm had, by job.
	slurm map[string][]string
	// requeued counts the runs that were started again, and reused the jobs that got an earlier job's id.
	requeued, reused int
}

func (r *faultRun) evidence() evidence {
	e := evidence{
		said:  map[string][]string{},
		first: map[string]int{},
		last:  map[string]int{},
		slurm: map[string][]string{},
	}
	for n, line := range slices.Collect(strings.Lines(r.laptop.Get("events"))) {
		id, event, _ := strings.Cut(strings.TrimSpace(line), " ")
		if len(e.said[id]) == 0 {
			e.first[id] = n
		}
		// A run that Slurm has requeued is superseded by the next, which has another restart count.
		if len(e.said[id]) > 0 && strings.HasPrefix(event, "start") && event > e.said[id][0] {
			e.said[id] = nil
			e.requeued++
		}
		e.said[id], e.last[id] = append(e.said[id], event), n
	}
	log, err := os.ReadFile(r.completions)
	require.NoError(r.t, err)
	owners := map[string]string{}
	completion := regexp.MustCompile(`(?m)^JobId=(\d+) .* Name=(\S+) JobState=(\S+)`)
	for _, match := range completion.FindAllStringSubmatch(string(log), -1) {
		nativeID, id, state := match[1], match[2], match[3]
		e.slurm[id] = append(e.slurm[id], state)
		if owners[nativeID] != "" && owners[nativeID] != id {
			e.reused++
		}
		owners[nativeID] = id
	}
	return e
}

// ownEnd returns the end that a job or task gave itself, as Job.End has it, or "".
func (e evidence) ownEnd(id string) string {
	switch said := e.said[id]; {
	case len(said) < 2:
		return ""
	case said[1] == "exit 0":
		return "completed 0"
	default:
		return "failed " + strings.Fields(said[1])[1]
	}
}

// queued lists Slurm's live jobs, but for the second copy of a held job that was cancelled: that waits, barred, for ever.
func (r *faultRun) queued() []string {
	ended := r.evidence().slurm
	jobs := strings.Fields(r.cluster.Run("squeue", "--noheader", "--format=%j:%r:%i:%T"))
	return slices.DeleteFunc(jobs, func(line string) bool {
		id, _, held := strings.Cut(line, ":JobHeldUser:")
		return held && slices.Contains(ended[id], "CANCELLED")
	})
}

// verify compares all that clients were told, and what a new process says, with the evidence.
func (r *faultRun) verify(jobs []*plannedJob) {
	// A stray copy of a job may yet run, so the cluster must come to rest first.
	var left []string
	for deadline := time.Now().Add(st.Timeout); ; time.Sleep(200 * time.Millisecond) {
		left = append(r.leftovers(), r.queued()...)
		if len(left) == 0 || r.t.Failed() || time.Now().After(deadline) {
			break
		}
	}
	assert.Empty(r.t, left, "these are left behind")
	for _, c := range r.served {
		for _, job := range st.Notifications[st.Job](c, "job/changed") {
			r.told(job)
		}
	}
	e, c := r.evidence(), r.laptop.Serve()
	r.tally["runs that Slurm requeued"], r.tally["jobs with a reused id"] = e.requeued, e.reused
	for _, j := range jobs {
		if len(e.slurm[j.id]) > max(j.tasks, 1) {
			r.count("jobs that Slurm had more than once")
		}
		if j.unrecorded {
			r.count("end: no record, and never ran")
			c.Fail("notFound", "job/get", M{"id": j.id})
			traces := len(e.said[j.id]) + len(e.slurm[j.id]) + len(r.ends[j.id])
			assert.True(r.t, (j.givesUp || j.refused) && traces == 0, "%s has lost its record", j.id)
			continue
		}
		job := c.Do("job/get", M{"id": j.id})
		r.count("end: " + job.State)
		if j.within != nil {
			ran := map[bool]string{true: "ran", false: "never ran"}[len(e.said[j.id]) > 0]
			r.count(fmt.Sprintf("within, ended by %s: %s, %s %s", j.within.allocation.expiry, ran, job.State, job.Reason))
		}
		wrong := e.mismatch(j, job, c)
		switch {
		case wrong == "":
		case job.State == "failed" && job.Reason == "diskFull" && r.met(job, clusterDiskFull):
			r.count("end: failed, for the cluster's full disk")
			wrong = ""
		case j.isBeforeUpgrade && job.Ended.Before(r.upgraded):
			r.t.Logf("the older release has ended %s as %q, but %s", j.id, job.End(), wrong)
			r.count("end: wrong, from the older release")
			wrong = ""
		}
		changed := changedEnd(job, r.ends[j.id])
		if changed != "" && j.cancelled && len(e.said[j.id]) == 0 && r.met(job, laptopDiskFull) {
			// One process knew of the cancel, and could not tell the other.
			r.count("end: cancelled for one process only, for the laptop's full disk")
			changed = ""
		}
		wrong = cmp.Or(e.doubled(j), changed, wrong)
		if wrong != "" {
			r.t.Errorf("%s is %q, but %s\nit wrote %q, and Slurm %q\n%s",
				j.id, job.End(), wrong, e.said[j.id], e.slurm[j.id], r.history(job))
			if j.parent != nil {
				r.t.Logf("it waited for %s\n%s", j.parent.id, r.history(c.Do("job/get", M{"id": j.parent.id})))
			}
		}
	}
}

// changedEnd says how a job's end differs from what clients were told, or returns "".
func changedEnd(job st.Job, told []st.Job) string {
	for _, earlier := range told {
		if earlier.End() != job.End() {
			return fmt.Sprintf("a client was told %q", earlier.End())
		}
	}
	return ""
}

// doubled says which part of a job ran twice, or returns "".
func (e evidence) doubled(j *plannedJob) string {
	ids := []string{j.id}
	for task := range j.tasks {
		ids = append(ids, fmt.Sprint(j.id, "/", task))
	}
	for _, id := range ids {
		if said := e.said[id]; len(said) > 2 || (len(said) == 2 && strings.HasPrefix(said[1], "start")) {
			return id + " ran twice"
		}
	}
	return ""
}

// mismatch says what is wrong with a job's end, or returns "".
func (e evidence) mismatch(j *plannedJob, job st.Job, c *st.Client) string {
	want, units := "completed 0", map[string]st.Job{}
	for task := range j.tasks {
		id := fmt.Sprint(j.id, "/", task)
		units[id] = c.Do("job/get", M{"id": j.id, "task": task})
		if want == "completed 0" {
			want = e.ownEnd(id)
		}
	}
	if j.tasks == 0 {
		want, units[j.id] = e.ownEnd(j.id), job
	}
	for id, unit := range units {
		if j.tasks > 0 && unit.End() != e.ownEnd(id) {
			return fmt.Sprintf("%s is %q, and wrote %q", id, unit.End(), e.said[id])
		}
	}
	ran := len(e.said[j.id]) > 0
	switch {
	case j.allocation != nil:
		return e.allocationMismatch(j, job)
	case j.within != nil:
		return e.withinMismatch(j, job)
	case j.needsSuccess && ran && e.ownEnd(j.parent.id) != "completed 0":
		return "it ran after a job that failed"
	case j.parent != nil && len(e.slurm[j.parent.id]) > 1:
		// Slurm may have had it wait for the copy that did nothing.
		if !ran {
			want = "failed dependency"
		}
	case j.needsSuccess && e.ownEnd(j.parent.id) != "completed 0":
		want = "failed dependency"
	case j.parent != nil && ran && e.first[j.id] < e.last[j.parent.id]:
		return "it did not wait for " + j.parent.id
	case j.cancelled && job.State == "cancelled":
		// Slurm may have ended it just after its last words.
		if !ran || slices.Contains(e.slurm[j.id], "CANCELLED") {
			return ""
		}
		return "it ran, and Slurm never cancelled it"
	case want == "":
		return "it wrote no end"
	}
	if job.End() != want {
		return fmt.Sprintf("it should be %q", want)
	}
	return ""
}
