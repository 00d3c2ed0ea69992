package resourcemgr

import (
	"cmp"
	"context"
	"errors"
	"os"
	"time"

	"slipway/definitions"
	"slipway/definitions/fault"
	"slipway/resourcemgr/internal/host"
	"slipway/resourcemgr/lifecycle"
)

// Forget deletes a final job's record and its folder, but no file that the user
// named. With force it also forgets a live job, which goes on and keeps its folder.
func (s *Service) Forget(ctx context.Context, id string, force bool) (Job, error) {
	s.follow()
	r, err := s.current(ctx, id)
	if errors.Is(err, errDamaged) {
		aside, err := s.store.SetAside(id)
		return Job{ID: id, Status: lifecycle.Status{State: lifecycle.Lost, Reason: "its damaged record is now " + aside}}, err
	}
	if err != nil {
		return Job{}, err
	}
	if waiting := s.dependants(id); !force && len(waiting) > 0 && r.State.Final() {
		return Job{}, fault.New(fault.Conflict, "job %s has yet to start, and waits for %s; forget it afterwards", waiting[0].ID, id)
	}
	if !r.State.Final() && !force {
		return Job{}, fault.New(fault.Conflict, "job %s is %s; cancel it first, or give force to forget it and leave it running", id, r.State)
	}
	if r.State.Final() && r.hasFolder() {
		err := s.awaitRelease(ctx, r)
		var files host.Files
		if err == nil {
			files, err = s.files(ctx, r, onRequest)
		}
		if err == nil {
			err = files.Remove(ctx, r.Directory)
		}
		if err != nil && !force {
			return Job{}, err
		}
	}
	job := s.view(r)
	return job, s.erase(r, force)
}

// erase deletes a job's record, and what was brought home from its host.
func (s *Service) erase(r *record, force bool) error {
	unlock, err := s.store.Lock(r.ID)
	if err != nil {
		return err
	}
	defer unlock()
	if now, err := s.jobs.readFile(r.ID); err != nil || !now.is(r) {
		return cmp.Or(err, noSuchJob(r.ID))
	}
	if r.Host != "" {
		if err := os.RemoveAll(s.store.Kept(r.ID)); err != nil && !force {
			return err
		}
	}
	err = s.store.Remove(r.entry())
	if s.jobs.drop(r.ID); err == nil {
		s.forgotten(r.ID)
	}
	return err
}

// forgotten runs when a job has been forgotten, by any process.
func (s *Service) forgotten(id string) {
	s.jobs.forget(id)
	s.doubted.Delete(id)
	s.JobForgotten(id)
}

// lingers reports whether the scheduler may not be done with a job that has just recorded
// its own end. PBS delivers a file to the job's folder only then, and hangs if that is gone.
func (r *record) lingers() bool {
	return r.NativeID != "" && r.Machine == "" && r.NativeState == "" && time.Since(r.Ended) <= 10*time.Minute
}

// awaitRelease waits until the scheduler is done with a job that lingers.
func (s *Service) awaitRelease(ctx context.Context, r *record) error {
	const longest = 20 * time.Second
	if !r.lingers() {
		return nil
	}
	c, err := s.use(ctx, r.Manager)
	if fault.Is(err, fault.NotFound) || (err == nil && !c.sees(r)) {
		return nil
	}
	for deadline, pause := time.Now().Add(longest), firstPause; err == nil; pause = min(2*pause, 2*time.Second) {
		var answer *reports
		if answer, err = c.reportsOn(ctx, definitions.Status, []*record{r}); err != nil || !answer.about(r).live() {
			break
		}
		if time.Now().After(deadline) {
			return fault.New(fault.Conflict, "the scheduler is still clearing up after job %s; forget it later, or give force to leave its folder behind", r.ID)
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause):
		}
	}
	return err
}
