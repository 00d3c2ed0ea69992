//go:build linux

package slurm

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	st "slipway/e2e/internal/slipwaytest"
	"slipway/e2e/internal/slurmtest"
)

func TestSlurmIsAskedOnlyForTheJobsOfTheirOwners(t *testing.T) {
	s := slurmtest.Serve(t)
	s.Wrap("squeue", `echo "$*" >>queries; exec "$real" "$@"`)
	s.Submit(slurmtest.Shell("true", M{"hold": true}))
	st.Until(t, "a query for one user", func() bool { return strings.Contains(s.Read("queries"), "--user=root ") })

	nativeID := s.Cluster.Run("sbatch", "--parsable", "--uid=nobody", "--hold", "--wrap=true")
	adopted := s.Do("job/adopt", M{"manager": "slurm", "nativeId": nativeID})
	s.Cluster.Run("scancel", nativeID)
	assert.Equal(t, "cancelled", s.Wait(adopted.ID).State)
	assert.Regexp(t, `--user=(root,nobody|nobody,root) `, s.Read("queries"))
}

// A second manager, with a job that never starts, is the clock: its queries count the polls that have passed.
func TestSlurmIsAskedOncePerPoll(t *testing.T) {
	s := slurmtest.Serve(t)
	s.Wrap("squeue", `for word; do case $word in --jobs=*) jobs=${word#*=} ;; esac; done; echo "$jobs" >>queries; exec "$real" "$@"`)
	s.Do("manager/add", M{"name": "clock", "definition": "slurm", "pollInterval": "500ms"})
	s.Do("manager/start", M{"name": "slurm"})
	clock := s.Submit(st.Shell("true", M{"manager": "clock", "hold": true})).NativeID
	queriesDuring := func(polls int) (others []string) {
		before := len(s.Read("queries"))
		st.Until(t, "some polls", func() bool {
			ticks := 0
			others = nil
			for line := range strings.Lines(s.Read("queries")[before:]) {
				if line == clock+"\n" {
					ticks++
				} else {
					others = append(others, strings.TrimSpace(line))
				}
			}
			return ticks >= polls
		})
		return others
	}
	assert.Empty(t, queriesDuring(4))

	var ids, nativeIDs []string
	for range 20 {
		job := s.Submit(slurmtest.Shell("true", M{"hold": true}))
		ids, nativeIDs = append(ids, job.ID), append(nativeIDs, job.NativeID)
	}
	s.Changed(ids[len(ids)-1], func(job st.Job) bool { return job.NativeState == "PENDING" })
	steady := queriesDuring(6)
	assert.NotEmpty(t, steady)
	assert.LessOrEqual(t, len(steady), 2*6)
	for _, query := range steady {
		assert.ElementsMatch(t, nativeIDs, strings.Split(query, ","))
	}

	s.Cluster.Run("scancel", nativeIDs...)
	for _, id := range ids {
		s.Wait(id)
	}
	assert.Empty(t, queriesDuring(4))
}

// Linux takes at most 128 KiB in one argument, and squeue wants all ids in one. Leading
// zeros, which Slurm ignores, make ten ids as long as those of twenty thousand jobs.
func TestSlurmIsAskedAboutALongListInParts(t *testing.T) {
	s := slurmtest.Serve(t)
	s.Define("padded", fmt.Sprintf(`
extends = "slurm"
parsers.submit.fields.nativeId = "%[1]s{{.nativeId}}"
parsers.status.fields.nativeId = "%[1]s{{.jobId}}"
`, strings.Repeat("0", 20_000)))
	s.Do("manager/add", M{"name": "padded", "definition": "padded", "pollInterval": "500ms"})
	var ids []string
	for range 10 {
		job := s.Submit(st.Shell("true", M{"manager": "padded", "hold": true}))
		assert.Greater(t, len(job.NativeID), 20_000)
		ids = append(ids, job.ID)
	}
	s.Close()
	s.Cluster.Run("scancel", "--me")
	s.Client = s.Serve()
	for _, id := range ids {
		assert.Equal(t, "CANCELLED", s.Wait(id).NativeState)
	}
}
