package prune

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"time"

	"slipway/definitions"
	"slipway/definitions/fault"
	"slipway/definitions/shell"
	"slipway/resourcemgr/host"
	"slipway/resourcemgr/internal/inventory"
	"slipway/resourcemgr/internal/managers"
	"slipway/resourcemgr/internal/records"
	"slipway/resourcemgr/jobscript"
)

func prunableJob(r *records.Record, reason string) Prunable {
	return Prunable{Kind: "job", ID: r.ID, Manager: r.Manager, Path: r.Directory, Reason: reason}
}

// choose returns the jobs whose records allow them to go, in groups whose folders are side by side.
func (u *run) choose(jobs []*records.Record) (groups [][]*records.Record) {
	type place struct {
		manager, host string
		root          shell.Word
	}
	awaited, indices := u.awaited(), map[place]int{}
	for _, r := range jobs {
		if u.age > 0 && time.Since(cmp.Or(r.Ended, r.Submitted)) < u.age {
			u.result.Younger++
			continue
		}
		if r.State.Final() && r.SomeLost() {
			advice := &fault.Advice{Step: fault.ForgetLost, Cause: "it is lost, so it is not known to have ended"}
			lost := prunableJob(r, advice.Cause+"; job/forget deletes it")
			lost.Advice = advice
			u.result.Kept = append(u.result.Kept, lost)
			continue
		}
		if reason := u.reasonOnRecord(r, awaited); reason != "" {
			u.result.Kept = append(u.result.Kept, prunableJob(r, reason))
			continue
		}
		where := place{r.Manager, r.Host, r.Root()}
		if _, known := indices[where]; !known {
			indices[where] = len(groups)
			groups = append(groups, nil)
		}
		groups[indices[where]] = append(groups[indices[where]], r)
	}
	return groups
}

// reasonOnRecord says why a job must stay, as far as the records tell, or returns "".
func (u *run) reasonOnRecord(r *records.Record, awaited map[string]string) string {
	switch {
	case !r.State.Final() && u.parts.Queries.View(r).Stale:
		return fmt.Sprintf("it was %s when it was last confirmed", r.State)
	case !r.State.Final():
		return fmt.Sprintf("it is %s", r.State)
	case u.parts.Terminals.IsOpen(r):
		return "its terminal is still open"
	}
	if reason := u.keeper.forOthers(r, awaited); reason != "" {
		return reason
	}
	// This job's record is all that keeps the folder of the other.
	for _, use := range u.uses[r.ID] {
		if other := u.byToken[use.token]; other != nil {
			return fmt.Sprintf("its files are in the folder of job %s", other.ID)
		}
	}
	return ""
}

// pruneJobs forgets one group of jobs, except those that their host gives a reason to keep.
func (u *run) pruneJobs(ctx context.Context, group []*records.Record) {
	machine, reasonOnHost, err := u.inspect(ctx, group)
	if err != nil {
		u.warn("jobs of the manager %s were not pruned: %v", group[0].Manager, err)
		reasonOnHost = func(*records.Record) string { return "its folder could not be looked into" }
	}
	// Jobs are submitted meanwhile, and may depend on these.
	for part := range slices.Chunk(group, 64) {
		var disposals []disposal
		awaited := u.awaited()
		for _, r := range part {
			remove := func() error {
				if r.HasFolder() {
					if err := machine.Remove(ctx, r.Directory); err != nil {
						return err
					}
				}
				return u.parts.Records.Erase(r, false)
			}
			disposals = append(disposals, disposal{prunableJob(r, cmp.Or(reasonOnHost(r), awaited[r.ID])), remove})
		}
		u.dispose(ctx, disposals)
	}
}

// inspect looks at a group's folders, and asks the scheduler about the jobs that have only just ended.
// It returns their host, and a function that says why a job must stay, or returns "".
func (u *run) inspect(ctx context.Context, group []*records.Record) (host.Host, func(*records.Record) string, error) {
	first := group[0]
	if !first.HasFolder() {
		return nil, func(*records.Record) string { return "" }, nil
	}
	lingering := slices.DeleteFunc(slices.Clone(group), func(r *records.Record) bool { return !lingers(r) })
	m, err := u.parts.Monitors.ConnectFor(ctx, first, managers.OnRequest)
	if first.Host == "" && fault.Is(err, fault.NotFound) {
		// The jobs' manager is gone, so no scheduler can be asked, but their folders are on this machine.
		lingering = nil
		m, err = u.parts.Monitors.Connect(ctx, managers.Local, managers.OnRequest)
	}
	if err != nil {
		return nil, nil, err
	}
	answer, err := m.Ask(ctx, definitions.Status, lingering...)
	if err != nil {
		return nil, nil, err
	}
	found, err := inventory.Take(ctx, m.Host, path.Dir(path.Dir(first.Directory)), sharedAge)
	if err != nil {
		return nil, nil, err
	}
	return m.Host, func(r *records.Record) string {
		if answer.About(r).Live() {
			return "the scheduler is still clearing up after it"
		}
		return u.keeper.forContents(found[jobscript.Jobs][r.Folder])
	}, nil
}
