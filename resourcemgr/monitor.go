package resourcemgr

import (
	"context"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	"slipway/resourcemgr/jobscript"
	"slipway/resourcemgr/lifecycle"
)

const (
	// confirmDelay gathers a burst of submissions into one query, and gives the
	// scheduler time to say why a job waits.
	confirmDelay = time.Second
	// A job whose end awaits the scheduler's account is asked about at once, and
	// then after pauses that double from firstPause.
	firstPause = 150 * time.Millisecond
)

// schedule says when the scheduler is next asked.
type schedule struct {
	wake chan struct{}
	// swept closes once the jobs from before the session have been looked into.
	swept chan struct{}
	began time.Time

	mu sync.Mutex
	// all is when every live job is due; fresh those not yet confirmed; unsettled those about to end.
	all, fresh, unsettled time.Time
	pause                 time.Duration
}

func (s *schedule) initSchedule() {
	s.wake, s.swept, s.began = make(chan struct{}, 1), make(chan struct{}), time.Now()
	s.all = s.began.Add(confirmDelay)
}

func (s *schedule) set(change func(now time.Time)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change(time.Now())
	nudge(s.wake)
}

func earlier(due, other time.Time) time.Time {
	if due.IsZero() || (!other.IsZero() && other.Before(due)) {
		return other
	}
	return due
}

func (s *schedule) askAll(delay time.Duration) {
	s.set(func(now time.Time) { s.all = earlier(s.all, now.Add(delay)) })
}

func (s *schedule) askFresh() { s.set(func(now time.Time) { s.fresh = now.Add(confirmDelay) }) }

func (s *schedule) askUnsettled() {
	// The short delay gathers the jobs that end together.
	s.set(func(now time.Time) {
		s.unsettled, s.pause = earlier(s.unsettled, now.Add(20*time.Millisecond)), firstPause
	})
}

func (s *schedule) isSwept() bool {
	select {
	case <-s.swept:
		return true
	default:
		return false
	}
}

// vouches reports whether the session has seen to it that the record is current.
func (c *session) vouches(r *record) bool {
	return c.sees(r) && (c.isSwept() || r.Submitted.After(c.began) || r.Learnt.After(c.began))
}

func (c *session) sees(r *record) bool {
	return r.Host == c.config.Host && (r.Machine == "" || r.Machine == c.host.Node())
}

// noticed runs for each change to one of the manager's jobs that clients can see.
func (c *session) noticed(r *record) {
	c.activity.Add(1)
	if r.State.Final() && r.State != lifecycle.Completed && len(c.service.dependants(r.ID)) > 0 {
		c.askUnsettled()
	}
}

func (c *session) monitor() {
	c.service.background.Go(c.watchInbox)
	c.service.background.Go(c.pollScheduler)
	if c.link != nil {
		c.service.background.Go(c.outliveLink)
	}
}

func (c *session) watchInbox() {
	for c.ctx.Err() == nil {
		err := c.host.Watch(c.ctx, c.inbox, func() bool { return c.service.jobs.anyLive(c.config.Name) }, c.readNotes)
		if c.lost() {
			return
		}
		if err != nil {
			// Status queries find the same, only later.
			slog.Warn("the inbox cannot be read", "manager", c.config.Name, "error", err)
			select {
			case <-c.ctx.Done():
			case <-time.After(c.pollInterval()):
			}
		}
	}
}

// readNotes finishes even if the session ends, since the notes are already gone.
func (c *session) readNotes(names []string) {
	byID := map[string]*findings{}
	var all []*findings
	for _, name := range names {
		folder, task := jobscript.ReadNote(name)
		id := folder[:max(strings.LastIndex(folder, "."), 0)]
		if byID[id] == nil {
			r, err := c.service.jobs.peek(id)
			if err != nil || r.Folder != folder {
				continue
			}
			byID[id] = newFindings(r)
			all = append(all, byID[id])
		}
		if byID[id].record.Folder == folder {
			byID[id].units[task] = lifecycle.Evidence{}
		}
	}
	if err := c.apply(context.WithoutCancel(c.ctx), all); err != nil {
		c.askAll(confirmDelay)
	}
}

func (c *session) pollScheduler() {
	for {
		c.mu.Lock()
		due := earlier(earlier(c.all, c.fresh), c.unsettled)
		c.mu.Unlock()
		select {
		case <-c.ctx.Done():
			return
		case <-c.wake:
			continue
		case <-time.After(time.Until(due)):
		}
		jobs, first := c.due(), !c.isSwept()
		if first {
			// Another process may have taken a job's note, and died.
			_ = c.reread(c.ctx, c.service.jobs.liveRecords(c.config.Name)...)
			jobs = c.liveJobs()
		}
		c.poll(jobs)
		if first {
			close(c.swept)
			c.service.reassure(c.liveJobs())
		}
		if slices.ContainsFunc(c.liveJobs(), isUnsettled) {
			c.set(func(now time.Time) {
				c.unsettled, c.pause = earlier(c.unsettled, now.Add(max(c.pause, firstPause))), min(2*max(c.pause, firstPause), c.pollInterval())
			})
		}
	}
}

func isUnsettled(r *record) bool { return r.some((*lifecycle.Unit).Unsettled) }

func (c *session) liveJobs() []*record {
	return slices.DeleteFunc(c.service.jobs.liveRecords(c.config.Name), func(r *record) bool { return !c.sees(r) })
}

// due returns the jobs to ask about now, and takes them off the schedule.
func (c *session) due() []*record {
	now := time.Now()
	c.mu.Lock()
	take := func(due *time.Time) bool {
		reached := !due.IsZero() && !due.After(now)
		if reached {
			*due = time.Time{}
		}
		return reached
	}
	all, fresh, unsettled := take(&c.all) || !c.isSwept(), take(&c.fresh), take(&c.unsettled)
	if all {
		c.all = now.Add(c.pollInterval())
	}
	c.mu.Unlock()
	return slices.DeleteFunc(c.liveJobs(), func(r *record) bool {
		unconfirmed := fresh && r.some(func(u *lifecycle.Unit) bool { return !u.State.Final() && u.NativeState == "" })
		return !all && !unconfirmed && (!unsettled || (!isUnsettled(r) && !c.service.doomed(r)))
	})
}
