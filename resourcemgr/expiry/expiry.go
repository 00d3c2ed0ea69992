// Package expiry tells of the allocations that are about to reach their time limit.
package expiry

import (
	"sync"
	"time"

	"slipway/resourcemgr/internal/records"
)

// Lead is how long before its end an allocation is told of.
const Lead = 10 * time.Minute

// longestSleep bounds a timer, which stands still while the laptop sleeps.
const longestSleep = 20 * time.Second

// Alarms has a timer for each allocation that runs.
type Alarms struct {
	tell func(records.Job)

	mu     sync.Mutex
	byID   map[string]*alarm
	closed bool
}

type alarm struct {
	job   records.Job
	timer *time.Timer
	rung  bool
}

// New returns Alarms that call tell once for each start of an allocation. tell must not block.
func New(tell func(records.Job)) *Alarms { return &Alarms{tell: tell, byID: map[string]*alarm{}} }

// Note must hear of each change to a job. One that is no allocation, or no longer runs, has no alarm.
func (a *Alarms) Note(job records.Job) {
	a.mu.Lock()
	defer a.mu.Unlock()
	known := a.byID[job.ID]
	switch {
	case a.closed || (known != nil && job.Revision < known.job.Revision):
	case job.Allocation == nil || job.Allocation.Ends.IsZero():
		a.drop(job.ID)
	case known != nil && known.job.Started.Equal(job.Started):
		known.job = job
		known.timer.Reset(0)
	default:
		a.drop(job.ID)
		set := &alarm{job: job}
		set.timer = time.AfterFunc(0, func() { a.check(set) })
		a.byID[job.ID] = set
	}
}

// check rings an alarm if it is due, and else sets its timer.
func (a *Alarms) check(set *alarm) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.byID[set.job.ID] != set || set.rung {
		return
	}
	switch left := time.Until(set.job.Allocation.Ends); {
	case left > Lead:
		set.timer.Reset(min(left-Lead, longestSleep))
	case left > 0:
		set.rung = true
		a.tell(set.job)
	}
}

// Forget must hear of each job that is forgotten.
func (a *Alarms) Forget(id string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.drop(id)
}

func (a *Alarms) drop(id string) {
	if set := a.byID[id]; set != nil {
		set.timer.Stop()
		delete(a.byID, id)
	}
}

// Close stops all timers.
func (a *Alarms) Close() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.closed = true
	for id := range a.byID {
		a.drop(id)
	}
}
