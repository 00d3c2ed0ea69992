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

	st "slipway/e2e/internal/slipwaytest"
)

// outage is the time for which a fault has lasted.
type outage struct {
	fault       string
	from, until time.Time
}

func (r *faultRun) noteInjected(fault string) {
	now := time.Now()
	r.outages = append(r.outages, outage{fault: fault, from: now, until: now})
}

func (r *faultRun) noteHealed(fault string) {
	for i, o := range slices.Backward(r.outages) {
		if o.fault == fault {
			r.outages[i].until = time.Now()
			return
		}
	}
}

// outagesOf lists the outages in a job's life. Its end may be in whole seconds.
func (r *faultRun) outagesOf(job st.Job) []outage {
	return slices.DeleteFunc(slices.Clone(r.outages), func(o outage) bool {
		cameLater := !job.Ended.IsZero() && o.from.After(job.Ended.Add(time.Second))
		return cameLater || o.until.Before(job.Submitted)
	})
}

// met reports whether a fault lasted for some of a job's life.
func (r *faultRun) met(job st.Job, fault string) bool {
	return slices.ContainsFunc(r.outagesOf(job), func(o outage) bool { return o.fault == fault })
}

// history tells what may explain a wrong end: the job's record, the faults that it met, its files and Slurm's logs.
func (r *faultRun) history(job st.Job) string {
	const clock, mostOutages = "15:04:05.000", 12
	var text strings.Builder
	record, _ := os.ReadFile(filepath.Join(r.laptop.State, "records", job.ID+".json"))
	fmt.Fprintf(&text, "record: %s\n", record)
	outages := r.outagesOf(job)
	for _, o := range outages[:min(len(outages), mostOutages)] {
		fmt.Fprintf(&text, "%s to %s %s\n", o.from.Format(clock), o.until.Format(clock), o.fault)
	}
	files, _ := os.ReadDir(job.Directory)
	for _, file := range files {
		info, err := file.Info()
		if err != nil || !info.Mode().IsRegular() || strings.HasSuffix(file.Name(), ".sh") {
			continue
		}
		content, _ := os.ReadFile(filepath.Join(job.Directory, file.Name()))
		fmt.Fprintf(&text, "%s %s: %.600q\n", info.ModTime().Format(clock), file.Name(), content)
	}
	return text.String() + r.slurmsLines(job.NativeID)
}

// slurmsLines returns what Slurm's daemons have logged about all jobs that have had an id.
func (r *faultRun) slurmsLines(nativeID string) string {
	about := regexp.MustCompile(`(?im)^.*(JobId=|StepId=|job )` + regexp.QuoteMeta(nativeID) + `(\D.*)?$`)
	var text strings.Builder
	for _, host := range []string{"head", "n1", "n2"} {
		log, _ := os.ReadFile(r.cluster.Path(host + ".log"))
		for _, line := range about.FindAll(log, -1) {
			fmt.Fprintf(&text, "%s: %s\n", host, line)
		}
	}
	return text.String()
}
