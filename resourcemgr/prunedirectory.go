package resourcemgr

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"

	"slipway/definitions/fault"
	"slipway/resourcemgr/internal/inventory"
	"slipway/resourcemgr/jobscript"
	"slipway/resourcemgr/lifecycle"
)

// sweeper prunes what no record here stands for in a manager's directory. Other machines
// may use the same account, so only the directory itself can tell what is in use.
type sweeper struct {
	*pruner
	session   *session
	found     inventory.Inventory
	disposals []disposal
	// unfinished holds the folders of the jobs, anybody's, that are not known to have ended.
	unfinished []*inventory.Item
}

func (p *pruner) pruneDirectory(ctx context.Context, c *session) (err error) {
	w := &sweeper{pruner: p, session: c}
	if w.found, err = inventory.Take(ctx, c.host, c.directory, max(p.age, sharedAge)); err != nil {
		return err
	}
	if err := w.considerFolders(ctx); err != nil {
		return err
	}
	if err := w.considerRelays(ctx); err != nil {
		return err
	}
	w.considerFiles(ctx)
	p.dispose(ctx, w.disposals)
	return nil
}

func (w *sweeper) path(folder string, item *inventory.Item) string {
	return path.Join(w.session.directory, folder, item.Name)
}

// consider removes an item, in the end, unless there is a reason to keep it or it is recent.
func (w *sweeper) consider(ctx context.Context, kind, folder string, item *inventory.Item, reason string) *disposal {
	if reason == "" && item.Recent {
		reason = "it has been used lately"
	}
	what := Prunable{Kind: kind, Manager: w.session.config.Name, Path: w.path(folder, item), Reason: reason}
	w.disposals = append(w.disposals, disposal{what, func() error { return w.session.host.Remove(ctx, what.Path) }})
	return &w.disposals[len(w.disposals)-1]
}

func (w *sweeper) foreign(ctx context.Context, folder string, item *inventory.Item) {
	w.consider(ctx, "other", folder, item, "it is not Slipway's")
}

func (w *sweeper) considerFolders(ctx context.Context) error {
	var unrecorded []*inventory.Item
	var paths []string
	for _, item := range w.found.In(jobscript.Jobs) {
		switch r := w.byToken[tokenOf(item.Name)]; {
		case r != nil && r.Folder == item.Name:
			if r.some(func(u *lifecycle.Unit) bool { return !u.State.Final() || u.State == lifecycle.Lost }) {
				w.unfinished = append(w.unfinished, item)
			}
		case item.IsVisit():
			w.consider(ctx, "leftover", jobscript.Jobs, item, "")
			if item.Recent {
				w.unfinished = append(w.unfinished, item)
			}
		case item.JobID() == "":
			w.foreign(ctx, jobscript.Jobs, item)
		case w.unreadable[item.JobID()]:
			w.unfinished = append(w.unfinished, item)
		default:
			unrecorded = append(unrecorded, item)
			for _, name := range jobscript.JournalFiles {
				paths = append(paths, w.path(jobscript.Jobs, item)+"/"+name)
			}
		}
	}
	files, err := w.session.host.Read(ctx, paths...)
	if err != nil {
		return err
	}
	for i, item := range unrecorded {
		reason := cmp.Or(w.keeper.forContents(item), w.keeper.used[tokenOf(item.Name)].reason)
		var advice *fault.Advice
		switch {
		case !hasEnded(item, jobscript.ReadJournal(files[i*len(jobscript.JournalFiles):])):
			reason, w.unfinished = "its job has no record here, and may be live", append(w.unfinished, item)
		case !w.Unrecorded:
			advice = &fault.Advice{Step: fault.PruneUnrecorded, Cause: "its job has no record here"}
			reason = advice.Cause + "; give unrecorded to prune it"
		case item.Unread:
			reason = "the Slipway that submitted its job has yet to learn of the end"
		}
		w.consider(ctx, "folder", jobscript.Jobs, item, reason).Advice = advice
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

func (w *sweeper) considerRelays(ctx context.Context) error {
	relays := w.found.In(jobscript.Relays)
	var preparing string
	var debugged []*inventory.Item
	var paths []string
	for _, r := range w.jobs.liveRecords("") {
		// It may have no folder yet.
		if r.Debug != "" && r.State == lifecycle.Submitting && r.Host == w.session.config.Host {
			preparing = mayUse(r.Folder)
		}
	}
	for _, item := range w.unfinished {
		if !item.Has(jobscript.Name) {
			preparing = mayUse(item.Name)
		} else if item.Has(jobscript.DebugFolder) && len(relays) > 0 {
			debugged, paths = append(debugged, item), append(paths, w.path(jobscript.Jobs, item)+"/"+jobscript.Name)
		}
	}
	scripts, err := w.session.host.Read(ctx, paths...)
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
			w.foreign(ctx, jobscript.Relays, relay)
		} else {
			w.consider(ctx, "relay", jobscript.Relays, relay, cmp.Or(users[relay], preparing))
		}
	}
	return nil
}

// considerFiles keeps all versions while any job may be live, since none says which it uses.
func (w *sweeper) considerFiles(ctx context.Context) {
	for _, item := range w.found.In(jobscript.Files) {
		switch {
		case w.versions[jobscript.Files+"/"+item.Name]:
		case !item.IsFiles(w.fileNames):
			w.foreign(ctx, jobscript.Files, item)
		case len(w.unfinished) > 0:
			w.consider(ctx, "files", jobscript.Files, item, mayUse(w.unfinished[0].Name))
		default:
			w.consider(ctx, "files", jobscript.Files, item, "")
		}
	}
}

func mayUse(folder string) string {
	return fmt.Sprintf("%s is not known to have ended, and may use it", folder)
}
