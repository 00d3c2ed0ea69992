//go:build linux

package fault

import (
	"fmt"
	"os"
	"path/filepath"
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

// testimony is what the jobs and Slurm wrote. Nothing in it has passed through Slipway.
type testimony struct {
	// said holds the lines of the diary by job, or by JOB/TASK, and first and last where they stand in it.
	said        map[string][]string
	first, last map[string]int
	// slurm holds the final state of each copy that Slurm had, by job.
	slurm map[string][]string
}

func (r *faultRun) testimony() testimony {
	w := testimony{said: map[string][]string{}, first: map[string]int{}, last: map[string]int{}, slurm: map[string][]string{}}
	for n, line := range slices.Collect(strings.Lines(r.laptop.Get("diary"))) {
		id, event, _ := strings.Cut(strings.TrimSpace(line), " ")
		if len(w.said[id]) == 0 {
			w.first[id] = n
		}
		w.said[id], w.last[id] = append(w.said[id], event), n
	}
	log, err := os.ReadFile(r.completions)
	require.NoError(r.t, err)
	for _, match := range regexp.MustCompile(` Name=(\S+) JobState=(\S+)`).FindAllStringSubmatch(string(log), -1) {
		w.slurm[match[1]] = append(w.slurm[match[1]], match[2])
	}
	return w
}

// ownEnd returns the end that a job or task gave itself, as Job.End has it, or "".
func (w testimony) ownEnd(id string) string {
	switch said := w.said[id]; {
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
	ended := r.testimony().slurm
	return slices.DeleteFunc(strings.Fields(r.Cluster.Run("squeue", "--noheader", "--format=%j:%r:%i:%T")), func(line string) bool {
		id, _, held := strings.Cut(line, ":JobHeldUser:")
		return held && slices.Contains(ended[id], "CANCELLED")
	})
}

// judge compares all that clients were told, and what a new process says, with the testimony.
func (r *faultRun) judge(victims []*victim) {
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
	w, c := r.testimony(), r.laptop.Serve()
	for _, v := range victims {
		if len(w.slurm[v.id]) > max(v.tasks, 1) {
			r.count("jobs that Slurm had more than once")
		}
		if v.unrecorded {
			r.count("end: no record, and never ran")
			c.Fail("notFound", "job/get", M{"id": v.id})
			assert.True(r.t, v.quitter && len(w.said[v.id])+len(w.slurm[v.id])+len(r.ends[v.id]) == 0, "%s has lost its record", v.id)
			continue
		}
		job := c.Do("job/get", M{"id": v.id})
		r.count("end: " + job.State)
		if wrong := w.objection(v, job, c, r.ends[v.id]); wrong != "" {
			journal, _ := os.ReadFile(filepath.Join(job.Directory, "journal"))
			record, _ := os.ReadFile(filepath.Join(c.State, "records", v.id+".json"))
			r.t.Errorf("%s is %q, but %s\nit wrote %q, and Slurm %q\njournal: %q\nrecord: %s", v.id, job.End(), wrong, w.said[v.id], w.slurm[v.id], journal, record)
		}
	}
}

// objection says what is wrong with a job's end, or returns "".
func (w testimony) objection(v *victim, job st.Job, c *st.Client, told []st.Job) string {
	for _, earlier := range told {
		if earlier.End() != job.End() {
			return fmt.Sprintf("a client was told %q", earlier.End())
		}
	}
	want, units := "completed 0", map[string]st.Job{}
	for task := range v.tasks {
		id := fmt.Sprint(v.id, "/", task)
		if units[id] = c.Do("job/get", M{"id": v.id, "task": task}); want == "completed 0" {
			want = w.ownEnd(id)
		}
	}
	if v.tasks == 0 {
		want, units[v.id] = w.ownEnd(v.id), job
	}
	for id, unit := range units {
		if said := w.said[id]; len(said) > 2 || (len(said) == 2 && said[1] == "start") {
			return id + " ran twice"
		}
		if v.tasks > 0 && unit.End() != w.ownEnd(id) {
			return fmt.Sprintf("%s is %q, and wrote %q", id, unit.End(), w.said[id])
		}
	}
	ran := len(w.said[v.id]) > 0
	switch {
	case v.parent != nil && len(w.slurm[v.parent.id]) > 1:
		// Slurm may have had it wait for the copy that did nothing.
		if !ran {
			want = "failed dependency"
		}
	case v.needsSuccess && w.ownEnd(v.parent.id) != "completed 0":
		if want = "failed dependency"; ran {
			return "it ran after a job that failed"
		}
	case v.parent != nil && ran && w.first[v.id] < w.last[v.parent.id]:
		return "it did not wait for " + v.parent.id
	case v.cancelled && job.State == "cancelled":
		// Slurm may have ended it just after its last words.
		if !ran || slices.Contains(w.slurm[v.id], "CANCELLED") {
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
