package prune

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"slipway/definitions/fault"
	"slipway/resourcemgr/internal/records"
	"slipway/resourcemgr/internal/scheduler"
	"slipway/resourcemgr/jobscript"
)

// sharedAge is the least time for which something must have lain unused if no record here says
// who uses it. Linux notes the reading of a file only once a day.
const sharedAge = 48 * time.Hour

// run is one call of Prune.
type run struct {
	*Pruner
	request Pruning
	age     time.Duration
	result  Pruned

	// byToken holds all records, and unreadable the ids of the others.
	byToken    map[string]*records.Record
	unreadable map[string]bool
	keeper     *keeper
	// uses holds, by a job's id, its uses of other jobs' folders.
	uses map[string][]folderUse
	// fileNames holds the names of all definitions' files, and versions the folders of their present contents.
	fileNames, versions map[string]bool
}

// Prune forgets old jobs, and deletes what else has piled up.
func (p *Pruner) Prune(ctx context.Context, request Pruning, progress func(string)) (Pruned, error) {
	p.parts.Records.Follow()
	u := &run{
		Pruner:     p,
		request:    request,
		result:     Pruned{Removed: []Prunable{}, Kept: []Prunable{}},
		byToken:    map[string]*records.Record{},
		unreadable: map[string]bool{},
		keeper:     newKeeper(p.parts.Catalog),
		uses:       map[string][]folderUse{},
		fileNames:  map[string]bool{},
		versions:   map[string]bool{},
	}
	u.age, _ = cmp.Or(request.OlderThan, "30d").duration()
	u.readDefinitions()
	live := slices.DeleteFunc(p.parts.Records.Live(""), func(r *records.Record) bool { return !u.covers(r.Manager) })
	if err := p.parts.Monitors.CatchUp(ctx, live...); err != nil {
		return u.result, err
	}
	jobs, err := u.readRecords()
	if err != nil {
		return u.result, err
	}
	names := slices.DeleteFunc(p.parts.Managers.Names(), func(name string) bool { return !u.covers(name) })
	// The jobs of a manager that was removed can still be named by it.
	if len(names) == 0 && len(jobs) == 0 {
		_, _, err := p.parts.Managers.Config(request.Manager)
		return u.result, err
	}

	for _, group := range u.choose(jobs) {
		progress("pruning the jobs of " + group[0].Manager)
		u.pruneJobs(ctx, group)
	}
	u.pruneDirectories(ctx, names, progress)
	if request.Manager == "" {
		u.pruneLeftovers(ctx)
	}
	return u.result, ctx.Err()
}

func (u *run) covers(manager string) bool {
	return u.request.Manager == "" || strings.EqualFold(u.request.Manager, manager)
}

func (u *run) warn(format string, args ...any) {
	u.result.Warnings = append(u.result.Warnings, fmt.Sprintf(format, args...))
}

// readDefinitions takes all kinds, since a tool's files are copied to a host when its choices are asked for.
func (u *run) readDefinitions() {
	u.fileNames[jobscript.RuntimeName] = true
	for _, entry := range u.parts.Catalog.List("") {
		definition, err := u.parts.Catalog.Load(entry.Name)
		if err != nil {
			continue
		}
		u.versions[scheduler.FilesFolder(definition)] = true
		// A launcher has a runtime of its own. Any other definition gives that of jobs without a launcher.
		u.versions[jobscript.NewRuntime(definition.RunScripts()).Folder] = true
		for name := range definition.FileContents() {
			u.fileNames[name] = true
		}
	}
}

// readRecords takes note of all records, and returns those of the managers in question, oldest first.
func (u *run) readRecords() (covered []*records.Record, _ error) {
	entries, err := u.parts.Records.Entries()
	if err != nil {
		return nil, err
	}
	for _, entry := range slices.Backward(entries) {
		r, err := u.parts.Records.Read(entry.ID)
		if fault.Is(err, fault.NotFound) {
			continue
		}
		if err != nil {
			u.unreadable[entry.ID] = true
			unread := Prunable{Kind: "job", ID: entry.ID, Reason: err.Error(), Advice: fault.Of(err).Advice()}
			u.result.Kept = append(u.result.Kept, unread)
			continue
		}
		u.uses[r.ID] = folderUses(r)
		u.keeper.note(u.uses[r.ID])
		r = r.WithoutLaunch()
		u.byToken[r.Token()] = r
		if u.covers(r.Manager) {
			covered = append(covered, r)
		}
	}
	return covered, nil
}

// pruneLeftovers deletes what killed processes have left in the state folder.
func (u *run) pruneLeftovers(ctx context.Context) {
	var leftovers []disposal
	for _, name := range u.parts.Disk.Leftovers(time.Now().Add(-max(u.age, sharedAge))) {
		remove := func() error { return os.RemoveAll(name) }
		leftovers = append(leftovers, disposal{Prunable{Kind: "leftover", Path: name}, remove})
	}
	u.dispose(ctx, leftovers)
}

// disposal is something that is removed unless it has a Reason.
type disposal struct {
	Prunable
	remove func() error
}

func (u *run) dispose(ctx context.Context, all []disposal) {
	var work errgroup.Group
	work.SetLimit(8)
	failures := make([]error, len(all))
	for i, d := range all {
		if d.Reason != "" || u.request.DryRun {
			continue
		}
		work.Go(func() error {
			// The request may have been cancelled while this waited for its turn.
			failures[i] = ctx.Err()
			if failures[i] == nil {
				failures[i] = d.remove()
			}
			return nil
		})
	}
	_ = work.Wait()
	for i, d := range all {
		// Another process may be pruning too.
		if d.Reason == "" && failures[i] != nil && !fault.Is(failures[i], fault.NotFound) {
			d.Reason = "it could not be deleted"
			u.warn("%s was not deleted: %v", cmp.Or(d.Path, d.ID), failures[i])
		}
		if d.Reason == "" {
			u.result.Removed = append(u.result.Removed, d.Prunable)
		} else {
			u.result.Kept = append(u.result.Kept, d.Prunable)
		}
	}
}
