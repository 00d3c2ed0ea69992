package prune

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"

	"slipway/definitions/fault"
	"slipway/resourcemgr/internal/inventory"
	"slipway/resourcemgr/internal/managers"
	"slipway/resourcemgr/internal/records"
	"slipway/resourcemgr/jobscript"
	"slipway/resourcemgr/lifecycle"
)

// pruneDirectories prunes the directories of managers, each once, though several may share one.
func (u *run) pruneDirectories(ctx context.Context, names []string, progress func(string)) {
	done := map[string]bool{}
	for _, name := range names {
		progress("pruning the directory of " + name)
		m, err := u.parts.Monitors.Connect(ctx, name, managers.OnRequest)
		if err == nil && !done[m.Config.Host+":"+m.Directory] {
			done[m.Config.Host+":"+m.Directory] = true
			err = (&directoryRun{run: u, manager: m.Connection}).prune(ctx)
		}
		// Windows has no local jobs.
		if err != nil && !fault.Is(err, fault.Unsupported) {
			u.warn("the directory of the manager %s was not pruned: %v", name, err)
		}
	}
}

// directoryRun prunes what no record here stands for in a manager's directory. Other machines
// may use the same account, so only the directory itself can tell what is in use.
type directoryRun struct {
	*run
	manager   *managers.Connection
	found     inventory.Inventory
	disposals []disposal
	// unfinished holds the folders of the jobs, anybody's, that are not known to have ended.
	unfinished []*inventory.Item
}

func (d *directoryRun) prune(ctx context.Context) (err error) {
	d.found, err = inventory.Take(ctx, d.manager.Host, d.manager.Directory, max(d.age, sharedAge))
	if err != nil {
		return err
	}
	if err := d.considerFolders(ctx); err != nil {
		return err
	}
	if err := d.considerRelays(ctx); err != nil {
		return err
	}
	d.considerFiles(ctx)
	d.dispose(ctx, d.disposals)
	return nil
}

func (d *directoryRun) path(folder string, item *inventory.Item) string {
	return path.Join(d.manager.Directory, folder, item.Name)
}

// consider removes an item, in the end, unless there is a reason to keep it or it is recent.
func (d *directoryRun) consider(ctx context.Context, kind, folder string, item *inventory.Item, reason string) *disposal {
	if reason == "" && item.Recent {
		reason = "it has been used lately"
	}
	what := Prunable{Kind: kind, Manager: d.manager.Config.Name, Path: d.path(folder, item), Reason: reason}
	d.disposals = append(d.disposals, disposal{what, func() error { return d.manager.Host.Remove(ctx, what.Path) }})
	return &d.disposals[len(d.disposals)-1]
}

func (d *directoryRun) foreign(ctx context.Context, folder string, item *inventory.Item) {
	d.consider(ctx, "other", folder, item, "it is not Slipway's")
}

func (d *directoryRun) considerFolders(ctx context.Context) error {
	var unrecorded []*inventory.Item
	var paths []string
	for _, item := range d.found.In(jobscript.Jobs) {
		switch r := d.byToken[records.TokenOf(item.Name)]; {
		case r != nil && r.Folder == item.Name:
			if r.Some(records.MayChange) {
				d.unfinished = append(d.unfinished, item)
			}
		case item.IsVisit():
			d.consider(ctx, "leftover", jobscript.Jobs, item, "")
			if item.Recent {
				d.unfinished = append(d.unfinished, item)
			}
		case item.JobID() == "":
			d.foreign(ctx, jobscript.Jobs, item)
		case d.unreadable[item.JobID()]:
			d.unfinished = append(d.unfinished, item)
		default:
			unrecorded = append(unrecorded, item)
			for _, name := range jobscript.JournalFiles {
				paths = append(paths, d.path(jobscript.Jobs, item)+"/"+name)
			}
		}
	}
	files, err := d.manager.Host.Read(ctx, paths...)
	if err != nil {
		return err
	}
	for i, item := range unrecorded {
		reason := cmp.Or(d.keeper.forContents(item), d.keeper.used[records.TokenOf(item.Name)].reason)
		var advice *fault.Advice
		switch {
		case !hasEnded(item, jobscript.ReadJournal(files[i*len(jobscript.JournalFiles):])):
			reason = "its job has no record here, and may be live"
			d.unfinished = append(d.unfinished, item)
		case !d.request.Unrecorded:
			advice = &fault.Advice{Step: fault.PruneUnrecorded, Cause: "its job has no record here"}
			reason = advice.Cause + "; give unrecorded to prune it"
		case item.Unread:
			reason = "the Slipway that submitted its job has yet to learn of the end"
		}
		d.consider(ctx, "folder", jobscript.Jobs, item, reason).Advice = advice
	}
	return nil
}

// hasEnded goes by a job's folder alone. That does not say how many tasks an array
// has, nor whether a job that ended by a signal has been requeued.
func hasEnded(folder *inventory.Item, journal jobscript.Journal) bool {
	switch {
	case journal.End != nil:
		return journal.End.Quiet() || folder.Has(jobscript.Cancelled)
	case folder.Has(jobscript.Cancelled), !folder.Has(jobscript.Name):
		// It cannot start any more, or its build never came to a submission.
		return !folder.Recent
	}
	return false
}

func (d *directoryRun) considerRelays(ctx context.Context) error {
	relays := d.found.In(jobscript.Relays)
	var preparing string
	var debugged []*inventory.Item
	var paths []string
	for _, r := range d.parts.Records.Live("") {
		// It may have no folder yet.
		if r.Debug != "" && r.State == lifecycle.Submitting && r.Host == d.manager.Config.Host {
			preparing = mayUse(r.Folder)
		}
	}
	for _, item := range d.unfinished {
		if !item.Has(jobscript.Name) {
			preparing = mayUse(item.Name)
		} else if item.Has(jobscript.DebugFolder) && len(relays) > 0 {
			debugged = append(debugged, item)
			paths = append(paths, d.path(jobscript.Jobs, item)+"/"+jobscript.Name)
		}
	}
	scripts, err := d.manager.Host.Read(ctx, paths...)
	if err != nil {
		return err
	}
	users := map[*inventory.Item]string{}
	for i, script := range scripts {
		named := slices.IndexFunc(relays, func(relay *inventory.Item) bool {
			return relay.Platform() != "" && bytes.Contains(script.Data, []byte(relay.Name))
		})
		for j, relay := range relays {
			// A script names the relay of its ranks. The login node may need one for another platform.
			if named < 0 || j == named || relay.Platform() != relays[named].Platform() {
				users[relay] = mayUse(debugged[i].Name)
			}
		}
	}
	for _, relay := range relays {
		if relay.Platform() == "" {
			d.foreign(ctx, jobscript.Relays, relay)
		} else {
			d.consider(ctx, "relay", jobscript.Relays, relay, cmp.Or(users[relay], preparing))
		}
	}
	return nil
}

// considerFiles keeps all versions while any job may be live, since none says which it uses.
func (d *directoryRun) considerFiles(ctx context.Context) {
	for _, item := range d.found.In(jobscript.Files) {
		switch {
		case d.versions[jobscript.Files+"/"+item.Name]:
		case !item.IsFiles(d.fileNames):
			d.foreign(ctx, jobscript.Files, item)
		case len(d.unfinished) > 0:
			d.consider(ctx, "files", jobscript.Files, item, mayUse(d.unfinished[0].Name))
		default:
			d.consider(ctx, "files", jobscript.Files, item, "")
		}
	}
}

func mayUse(folder string) string {
	return fmt.Sprintf("%s is not known to have ended, and may use it", folder)
}
