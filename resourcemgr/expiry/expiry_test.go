package expiry

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"slipway/resourcemgr/allocation"
	"slipway/resourcemgr/internal/records"
)

// running returns an allocation that starts now.
func running(revision int, limit time.Duration) records.Job {
	job := records.Job{ID: "a", Revision: revision, Allocation: &allocation.Summary{Ends: time.Now().Add(limit)}}
	job.Started = time.Now()
	return job
}

func TestWhenAnAllocationIsToldOf(t *testing.T) {
	for name, c := range map[string]struct {
		life func(*Alarms)
		// want is the time left at each telling.
		want []time.Duration
	}{
		"ten minutes before its end": {
			func(a *Alarms) { a.Note(running(1, time.Hour)) },
			[]time.Duration{Lead},
		},
		"at once if it is short, and only once": {
			func(a *Alarms) {
				job := running(1, 5*time.Minute)
				a.Note(job)
				time.Sleep(time.Minute)
				job.Revision++
				a.Note(job)
			},
			[]time.Duration{5 * time.Minute},
		},
		"by the limit that was learnt last": {
			func(a *Alarms) {
				a.Note(running(1, time.Hour))
				a.Note(running(3, 20*time.Minute))
				a.Note(running(2, 2*time.Hour))
			},
			[]time.Duration{Lead},
		},
		"again after a requeue": {
			func(a *Alarms) {
				a.Note(running(1, time.Minute))
				time.Sleep(time.Second)
				a.Note(running(3, time.Hour))
			},
			[]time.Duration{time.Minute, Lead},
		},
		"never after its end": {
			func(a *Alarms) {
				a.Note(running(1, time.Hour))
				a.Note(records.Job{ID: "a", Revision: 2, Allocation: &allocation.Summary{}})
			},
			nil,
		},
		"never once its time is up": {func(a *Alarms) { a.Note(running(1, -time.Second)) }, nil},
		"never once it is forgotten": {
			func(a *Alarms) {
				a.Note(running(1, time.Hour))
				a.Forget("a")
			},
			nil,
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var left []time.Duration
				alarms := New(func(job records.Job) { left = append(left, time.Until(job.Allocation.Ends)) })
				c.life(alarms)
				time.Sleep(3 * time.Hour)
				alarms.Close()
				assert.Equal(t, c.want, left)
			})
		})
	}
}
