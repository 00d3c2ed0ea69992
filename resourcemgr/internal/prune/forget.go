package prune

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path"
	"time"

	"slipway/definitions"
	"slipway/definitions/fault"
	"slipway/resourcemgr/host"
	"slipway/resourcemgr/internal/inventory"
	"slipway/resourcemgr/internal/managers"
	"slipway/resourcemgr/internal/monitor"
	"slipway/resourcemgr/internal/records"
	"slipway/resourcemgr/jobscript"
	"slipway/resourcemgr/lifecycle"
)

// Forget deletes a final job's record, and its folder unless Prune would keep that. With force it also forgets a
// live job, which goes on and keeps its folder. The warnings of the job that it returns say only what was kept.
func (p *Pruner) Forget(ctx context.Context, id string, force bool) (records.Job, error) {
	p.parts.Records.Follow()
	r, err := p.parts.Queries.Current(ctx, id)
	if errors.Is(err, records.ErrDamaged) {
		aside, err := p.parts.Disk.SetAside(id)
		status := lifecycle.Status{State: lifecycle.Lost, Reason: "its damaged record is now " + aside}
		return records.Job{ID: id, Status: status}, err
	}
	if err != nil {
		return records.Job{}, err
	}
	if !force {
		if err := p.checkUnneeded(ctx, r); err != nil {
			return records.Job{}, err
		}
	}
	job := p.parts.Queries.View(r)
	job.Warnings = nil
	if err := p.markWrittenFolders(ctx, r); err != nil {
		if !force {
			return records.Job{}, err
		}
		job.Warnings = append(job.Warnings, fmt.Sprintf("the files of job %s may go with another job's folder: %v", id, err))
	}
	keptFor, err := p.removeFolder(ctx, r)
	switch {
	case err != nil && (!force || ctx.Err() != nil):
		return records.Job{}, err
	case err != nil:
		keptFor = err.Error()
	}
	if keptFor != "" {
		kept := fmt.Sprintf("job %s is forgotten, but %s is kept: %s", id, folderOnHost(r), keptFor)
		job.Warnings = append(job.Warnings, kept)
	}
	return job, p.parts.Records.Erase(r, force)
}

// ForgetLive forgets a manager's live jobs, which go on. It does not ask how they are, since the host may be gone for
// good, and it deletes no folder, even that of a job that has ended meanwhile.
func (p *Pruner) ForgetLive(ctx context.Context, manager string) error {
	p.parts.Records.Follow()
	for _, live := range p.parts.Records.Live(manager) {
		// Only the whole record has the launch, which says where the job writes.
		r, err := p.parts.Records.Read(live.ID)
		if err != nil {
			return err
		}
		if err := p.markWrittenFolders(ctx, r); err != nil {
			slog.Warn("a forgotten job's files may go with another job's folder", "job", r.ID, "error", err)
		}
		if err := p.parts.Records.Erase(r, true); err != nil {
			return err
		}
	}
	return nil
}

// checkUnneeded fails for a job that is live, or that a live one waits for or is within.
func (p *Pruner) checkUnneeded(ctx context.Context, r *records.Record) error {
	if !r.State.Final() {
		return fault.New(fault.Conflict, "job %s is %s", r.ID, r.State).
			Advise(fault.ForgetLive, "cancel it first, or give force to forget it and leave it running")
	}
	if waiting := p.parts.Records.Dependants(r.ID); len(waiting) > 0 {
		return fault.New(fault.Conflict,
			"job %s has yet to start, and waits for %s; forget it afterwards", waiting[0].ID, r.ID)
	}
	for _, within := range p.parts.Records.JobsWithin(r) {
		// It may have ended with its allocation, unseen.
		if err := p.parts.Queries.Confirm(ctx, within.ID); err != nil {
			return err
		}
		if now, err := p.parts.Records.Read(within.ID); err == nil && !now.State.Final() {
			return fault.New(fault.Conflict,
				"job %s is within %s, and is not known to have ended; forget it afterwards", within.ID, r.ID)
		}
	}
	return nil
}

func folderOnHost(r *records.Record) string {
	if r.Host == "" {
		return r.Directory
	}
	return r.Directory + " on " + r.Host
}

// removeFolder deletes a job's folder, or else says why that stays.
func (p *Pruner) removeFolder(ctx context.Context, r *records.Record) (keptFor string, err error) {
	if !r.HasFolder() {
		return "", nil
	}
	if !r.State.Final() {
		return "the job goes on", nil
	}
	if err := p.awaitRelease(ctx, r); err != nil {
		return "", err
	}
	// The records come before the folder: a job that is forgotten meanwhile marks the folder before its record goes.
	keeper, err := p.keeperOf(r)
	if err != nil {
		return "", err
	}
	machine, folder, err := p.lookInto(ctx, r)
	if err != nil || folder == nil {
		return "", err
	}
	if keeper.used[r.Token()].writes {
		if err := markShared(ctx, machine, r, folder); err != nil {
			return "", err
		}
	}
	if reason := cmp.Or(keeper.forOthers(r, p.awaited()), keeper.forContents(folder)); reason != "" {
		return reason, nil
	}
	if err := ctx.Err(); err != nil {
		return "", err
	}
	return "", machine.Remove(ctx, r.Directory)
}

// lookInto lists a job's folder, which is nil if it is absent.
func (p *Pruner) lookInto(ctx context.Context, r *records.Record) (host.Host, *inventory.Item, error) {
	machine, err := p.hostOf(ctx, r)
	if err != nil {
		return nil, nil, err
	}
	folder, err := inventory.Look(ctx, machine, r.Directory)
	return machine, folder, err
}

// hostOf returns the host that has a job's folder. This machine needs no manager.
func (p *Pruner) hostOf(ctx context.Context, r *records.Record) (host.Host, error) {
	if r.Host == "" {
		return host.Local(ctx, "", "")
	}
	m, err := p.parts.Monitors.ConnectFor(ctx, r, managers.OnRequest)
	if err != nil {
		return nil, err
	}
	return m.Host, nil
}

// markWrittenFolders marks the folders of other jobs in which a job has run or written, since only its record
// tells its files there from Slipway's own.
func (p *Pruner) markWrittenFolders(ctx context.Context, writer *records.Record) error {
	owners, err := p.foldersWrittenBy(writer)
	if err != nil {
		return err
	}
	for _, owner := range owners {
		machine, folder, err := p.lookInto(ctx, owner)
		if err != nil {
			return err
		}
		if err := markShared(ctx, machine, owner, folder); err != nil {
			return err
		}
	}
	return nil
}

func markShared(ctx context.Context, machine host.Host, owner *records.Record, folder *inventory.Item) error {
	if folder == nil || !folder.Folder {
		return nil
	}
	const text = "Another job has run or written in this folder. Slipway deletes nothing here while this file exists.\n"
	marker := path.Join(owner.Directory, jobscript.Shared)
	return machine.Write(ctx, host.File{Path: marker, Data: []byte(text), Mode: host.Keep})
}

// lingers reports whether the scheduler may not be done with a job that has just recorded
// its own end. PBS delivers a file to the job's folder only then, and hangs if that is gone.
func lingers(r *records.Record) bool {
	return r.NativeID != "" && r.Machine == "" && r.NativeState == "" && time.Since(r.Ended) <= 10*time.Minute
}

// awaitRelease waits until the scheduler is done with a job that lingers.
func (p *Pruner) awaitRelease(ctx context.Context, r *records.Record) error {
	const longest = 20 * time.Second
	if !lingers(r) {
		return nil
	}
	m, err := p.parts.Monitors.Connect(ctx, r.Manager, managers.OnRequest)
	if fault.Is(err, fault.NotFound) {
		return nil
	}
	if err != nil || !m.Sees(r) {
		return err
	}
	deadline := time.Now().Add(longest)
	for pause := monitor.FirstPause; ; pause = min(2*pause, 2*time.Second) {
		answer, err := m.Ask(ctx, definitions.Status, r)
		if err != nil || !answer.About(r).Live() {
			return err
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
}
