package resourcemgr

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"time"

	"slipway/definitions"
	"slipway/definitions/fault"
	"slipway/resourcemgr/host"
	"slipway/resourcemgr/internal/inventory"
	"slipway/resourcemgr/jobscript"
	"slipway/resourcemgr/lifecycle"
)

// Forget deletes a final job's record, and its folder unless Prune would keep that. With force it also forgets a
// live job, which goes on and keeps its folder. The warnings of the job that it returns say only what was kept.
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
		return Job{}, fault.New(fault.Conflict, "job %s is %s", id, r.State).
			Advise(fault.ForgetLive, "cancel it first, or give force to forget it and leave it running")
	}
	job := s.view(r)
	job.Warnings = nil
	if err := s.markHostFolders(ctx, r); err != nil {
		if !force {
			return Job{}, err
		}
		job.Warnings = append(job.Warnings, fmt.Sprintf("the files of job %s may go with another job's folder: %v", id, err))
	}
	keptFor, err := s.removeFolder(ctx, r)
	switch {
	case err != nil && (!force || ctx.Err() != nil):
		return Job{}, err
	case err != nil:
		keptFor = err.Error()
	}
	if keptFor != "" {
		job.Warnings = append(job.Warnings, fmt.Sprintf("job %s is forgotten, but %s is kept: %s", id, r.folderOnHost(), keptFor))
	}
	return job, s.erase(r, force)
}

func (r *record) folderOnHost() string {
	if r.Host == "" {
		return r.Directory
	}
	return r.Directory + " on " + r.Host
}

// removeFolder deletes a job's folder, or else says why that stays.
func (s *Service) removeFolder(ctx context.Context, r *record) (keptFor string, err error) {
	if !r.hasFolder() {
		return "", nil
	}
	if !r.State.Final() {
		return "the job goes on", nil
	}
	if err := s.awaitRelease(ctx, r); err != nil {
		return "", err
	}
	// The records come before the folder: a job that is forgotten meanwhile marks the folder before its record goes.
	keeper, err := s.keeperOf(r)
	if err != nil {
		return "", err
	}
	machine, folder, err := s.lookInto(ctx, r)
	if err != nil || folder == nil {
		return "", err
	}
	if keeper.used[tokenOf(r.Folder)].writes {
		if err := markShared(ctx, machine, r, folder); err != nil {
			return "", err
		}
	}
	if reason := cmp.Or(keeper.forOthers(r, s.awaited()), keeper.forContents(folder)); reason != "" {
		return reason, nil
	}
	if err := ctx.Err(); err != nil {
		return "", err
	}
	return "", machine.Remove(ctx, r.Directory)
}

// lookInto lists a job's folder, which is nil if it is absent. One on this machine needs no manager.
func (s *Service) lookInto(ctx context.Context, r *record) (machine host.Host, folder *inventory.Item, err error) {
	if r.Host == "" {
		machine, err = host.Local(ctx, "", "")
	} else {
		var c *session
		if c, err = s.hostOf(ctx, r, onRequest); err == nil {
			machine = c.host
		}
	}
	if err != nil {
		return nil, nil, err
	}
	folder, err = inventory.Look(ctx, machine, r.Directory)
	return machine, folder, err
}

// markHostFolders marks the folders of other jobs in which a job has run or written, since only its record
// tells its files there from Slipway's own.
func (s *Service) markHostFolders(ctx context.Context, guest *record) error {
	owners, err := s.hostsOf(guest)
	if err != nil {
		return err
	}
	for _, owner := range owners {
		machine, folder, err := s.lookInto(ctx, owner)
		if err != nil {
			return err
		}
		if err := markShared(ctx, machine, owner, folder); err != nil {
			return err
		}
	}
	return nil
}

func markShared(ctx context.Context, machine host.Host, owner *record, folder *inventory.Item) error {
	if folder == nil || !folder.Folder {
		return nil
	}
	const text = "Another job has run or written in this folder. Slipway deletes nothing here while this file exists.\n"
	return machine.Write(ctx, host.File{Path: path.Join(owner.Directory, jobscript.Shared), Data: []byte(text), Mode: host.Keep})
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
	s.uses.Delete(id)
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
			return fault.New(fault.Conflict, "the scheduler is still clearing up after job %s", r.ID).
				Advise(fault.ForgetLater, "forget it later, or give force to leave its folder behind")
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause):
		}
	}
	return err
}
