package cli

import (
	"sync"
	"time"

	"slipway/resourcemgr"
	"slipway/resourcemgr/lifecycle"
)

// quietStart is how long a job may take to start before the user is told what it waits for.
const quietStart = 400 * time.Millisecond

// statusReporter tells the user what a job is waiting for. It says nothing of a job that starts at once.
type statusReporter struct {
	mu sync.Mutex
	// latest holds the newest state of each job, since changes may come before the job's id is known.
	latest map[string]resourcemgr.Job
	id     string
	// printed is the last line that was printed.
	printed string
	// due is whether quietStart has passed.
	due, stopped bool
}

// reportStatus returns a reporter that listens to job/changed. It prints nothing until start is called.
func (a *app) reportStatus() (*statusReporter, error) {
	reporter := &statusReporter{latest: map[string]resourcemgr.Job{}}
	return reporter, listen(a, "job/changed", reporter.update)
}

func (s *statusReporter) update(job resourcemgr.Job) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if job.Revision >= s.latest[job.ID].Revision && (s.id == "" || s.id == job.ID) {
		s.latest[job.ID] = job
		s.printNews()
	}
}

func (s *statusReporter) printNews() {
	job := s.latest[s.id]
	line := summary(job)
	startedAtOnce := s.printed == "" && job.State == lifecycle.Running && !job.Stale
	if !s.due || s.stopped || line == s.printed || job.State.Final() || startedAtOnce {
		return
	}
	s.printed = line
	notice("%s", line)
}

// start begins to report on a job.
func (s *statusReporter) start(job resourcemgr.Job) {
	s.update(job)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.id = job.ID
	time.AfterFunc(quietStart, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.due = true
		s.printNews()
	})
}

func (s *statusReporter) stop() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stopped = true
}
