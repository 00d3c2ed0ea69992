package resourcemgr

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"slipway/definitions/fault"
	"slipway/resourcemgr/internal/store"
	"slipway/resourcemgr/lifecycle"
)

// current returns a job's record once its manager has had the chance to bring it up to date.
func (s *Service) current(ctx context.Context, id string) (*record, error) {
	r, err := s.jobs.refresh(id, false)
	if err != nil {
		return nil, err
	}
	switch {
	case r.some(func(u *lifecycle.Unit) bool { return u.State == lifecycle.Lost }) && !s.paused(r.Manager):
		// Its last words may have arrived since.
		if session, err := s.obtain(ctx, r.Manager, inPassing); err == nil && session.sees(r) {
			_ = session.reread(ctx, r)
		}
	case r.State.Final():
		return r, nil
	}
	if cancelled := s.catchUp(ctx, r); cancelled {
		return nil, ctx.Err()
	}
	return s.jobs.read(id)
}

// Get returns a job, or one task of it, with its launch.
func (s *Service) Get(ctx context.Context, id string, task int) (Job, error) {
	r, err := s.current(ctx, id)
	if err != nil {
		return Job{}, err
	}
	job, err := s.viewTask(r, task)
	job.Launch = r.Launch
	return job, err
}

// Confirm asks the scheduler about a live job now. If that fails, the job is stale.
func (s *Service) Confirm(ctx context.Context, id string) error {
	r, err := s.jobs.refresh(id, false)
	if err != nil || r.State.Final() || r.NativeID == "" {
		return err
	}
	c, err := s.obtain(ctx, r.Manager, inPassing)
	if r.Host != "" && fault.Is(err, fault.Unreachable) {
		return nil
	}
	if err != nil || !c.sees(r) {
		return err
	}
	if err = c.confirm(ctx, []*record{r}); err != nil && ctx.Err() == nil {
		s.markStale(r)
	}
	c.setHealth(err)
	return ctx.Err()
}

// Wait returns a job, or one task of it, once it is final or has reached a state,
// or at once if nobody is sending it. If ctx ends, the job as it is comes with the error.
func (s *Service) Wait(ctx context.Context, id string, task int, until lifecycle.State) (Job, error) {
	return s.Observe(ctx, id, task, until, func(Job) {})
}

// Observe is Wait, and meanwhile passes the job to see each time it may have changed.
func (s *Service) Observe(ctx context.Context, id string, task int, until lifecycle.State, see func(Job)) (Job, error) {
	s.follow()
	changed, stop := s.jobs.watch(id)
	defer stop()
	r, err := s.jobs.peek(id)
	if err == nil && !r.State.Final() && s.paused(r.Manager) {
		_, err = s.use(ctx, r.Manager)
	}
	if err == nil {
		// What a running manager vouches for needs no look at the disk.
		if c := s.running(r.Manager); c == nil || !c.vouches(r) || r.State == lifecycle.Lost {
			r, err = s.current(ctx, id)
		}
	}
	for err == nil {
		var job Job
		if job, err = s.viewTask(r, task); err != nil || job.State.Reached(until) || s.interrupted(r) {
			return job, err
		}
		see(job)
		// The death of a sender changes no record, and a manager that could not start may now.
		var recheck <-chan time.Time
		if r.State == lifecycle.Submitting {
			recheck = time.After(200 * time.Millisecond)
		} else if s.running(r.Manager) == nil {
			recheck = time.After(10 * time.Second)
		}
		select {
		case <-ctx.Done():
			return job, ctx.Err()
		case <-changed:
			r, err = s.jobs.peek(id)
		case <-recheck:
			r, err = s.current(ctx, id)
		}
	}
	return Job{}, err
}

// Page says which part of a long list to return.
type Page struct {
	Limit  int    `json:"limit,omitempty" jsonschema:"The most items to return: 500 by default, and 10,000 at most."`
	Cursor string `json:"cursor,omitempty" jsonschema:"The next of the previous page."`
}

func (p Page) size() (int, error) {
	switch {
	case p.Limit < 0 || p.Limit > 10_000:
		return 0, fault.At("limit", "must be from 1 to 10000")
	case p.Limit == 0:
		return 500, nil
	}
	return p.Limit, nil
}

var errCursor = fault.At("cursor", "must be the next of an earlier page")

// Filter says which jobs to list.
type Filter struct {
	Manager  string          `json:"manager,omitempty"`
	State    lifecycle.State `json:"state,omitempty"`
	Live     bool            `json:"live,omitempty" jsonschema:"Only the jobs that are not final."`
	Name     string          `json:"name,omitempty" jsonschema:"Text that the job's name must hold."`
	Profiled bool            `json:"profiled,omitempty" jsonschema:"Only the jobs that run under a profiler."`
	Offline  bool            `json:"offline,omitempty" jsonschema:"Start no manager, and so log in nowhere. The live jobs of those that are not running show as stale."`
	Page
}

func (f *Filter) matches(r *record) bool {
	return (f.Manager == "" || strings.EqualFold(f.Manager, r.Manager)) && (f.State == "" || f.State == r.State) &&
		(!f.Live || !r.State.Final()) && (!f.Profiled || r.Profiler != "") && strings.Contains(r.Name, f.Name)
}

// Listing is one page of jobs, newest first.
type Listing struct {
	Jobs     []Job    `json:"jobs"`
	Next     string   `json:"next,omitempty" jsonschema:"The cursor of the next page, if there is one."`
	Warnings []string `json:"warnings,omitempty" jsonschema:"One for each record that cannot be read."`
}

// List returns a page of jobs.
func (s *Service) List(ctx context.Context, filter Filter) (Listing, error) {
	listing := Listing{Jobs: []Job{}}
	limit, err := filter.size()
	if err != nil {
		return listing, err
	}
	entries, err := s.entries()
	if err != nil {
		return listing, err
	}
	if filter.Cursor != "" {
		digits, id, _ := strings.Cut(filter.Cursor, ".")
		micros, err := strconv.ParseInt(digits, 10, 64)
		if err != nil {
			return listing, errCursor
		}
		from := store.Entry{ID: id, Submitted: time.UnixMicro(micros)}
		entries = slices.DeleteFunc(entries, func(entry store.Entry) bool { return entry.Submitted.IsZero() || store.Compare(entry, from) < 0 })
	}
	s.follow()
	s.catchUp(ctx, slices.DeleteFunc(s.jobs.liveRecords(""), func(r *record) bool {
		return filter.Offline || (filter.Manager != "" && !strings.EqualFold(filter.Manager, r.Manager))
	})...)
	onlyLive := filter.Live || (filter.State != "" && !filter.State.Final())
	for _, entry := range entries {
		if onlyLive && !entry.Live {
			continue
		}
		switch r, err := s.jobs.refresh(entry.ID, false); {
		case fault.Is(err, fault.NotFound):
		case err != nil:
			listing.Warnings = append(listing.Warnings, err.Error())
		case !filter.matches(r):
		case len(listing.Jobs) == limit:
			listing.Next = fmt.Sprintf("%d.%s", entry.Submitted.UnixMicro(), entry.ID)
			return listing, nil
		default:
			listing.Jobs = append(listing.Jobs, s.view(r))
		}
	}
	return listing, ctx.Err()
}

// entries returns the index, after adding to it the records that it lacks.
func (s *Service) entries() ([]store.Entry, error) {
	entries, err := s.store.All()
	if err != nil || len(entries) == 0 || !entries[0].Submitted.IsZero() {
		return entries, err
	}
	for _, entry := range entries {
		if entry.Submitted.IsZero() {
			s.jobs.reindex(entry.ID)
			_, _ = s.jobs.refresh(entry.ID, false)
		}
	}
	return s.store.All()
}

// TaskListing is one page of an array's tasks, in order.
type TaskListing struct {
	Tasks []TaskStatus `json:"tasks"`
	Next  string       `json:"next,omitempty" jsonschema:"The cursor of the next page, if there is one."`
}

// TaskStatus is one task of an array.
type TaskStatus struct {
	Task int `json:"task"`
	lifecycle.Status
}

// Tasks returns a page of an array's tasks, or of those in one state.
func (s *Service) Tasks(ctx context.Context, id string, state lifecycle.State, page Page) (TaskListing, error) {
	listing := TaskListing{Tasks: []TaskStatus{}}
	limit, err := page.size()
	if err != nil {
		return listing, err
	}
	from, err := strconv.Atoi("0" + page.Cursor)
	if err != nil {
		return listing, errCursor
	}
	r, err := s.current(ctx, id)
	if err != nil {
		return listing, err
	}
	for task, unit := range r.units() {
		if task < from || (state != "" && unit.State != state) {
			continue
		}
		if len(listing.Tasks) == limit {
			listing.Next = strconv.Itoa(task)
			break
		}
		listing.Tasks = append(listing.Tasks, TaskStatus{Task: task, Status: s.qualify(r, r.taskJob(task, unit)).Status})
	}
	return listing, nil
}
