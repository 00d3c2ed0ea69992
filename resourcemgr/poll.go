package resourcemgr

import (
	"cmp"
	"context"
	"maps"
	"reflect"
	"slices"
	"time"

	"slipway/definitions"
	"slipway/definitions/fault"
	"slipway/resourcemgr/lifecycle"
)

// poll asks the scheduler about jobs, all in one query.
func (c *session) poll(jobs []*record) {
	var identified, nameless []*record
	for _, r := range jobs {
		switch {
		case r.NativeID != "":
			identified = append(identified, r)
		case r.Interactive || c.service.interrupted(r):
			nameless = append(nameless, r)
		}
	}
	if len(nameless) > 0 {
		// They stay as they are if this fails, and that state claims nothing.
		found, _ := c.recover(c.ctx, nameless...)
		identified = append(identified, found...)
		for _, r := range nameless {
			c.finishCancels(c.ctx, r)
		}
	}
	// A cluster that is down must not make the jobs of another stale.
	byCluster := map[string][]*record{}
	for _, r := range identified {
		byCluster[r.Cluster] = append(byCluster[r.Cluster], r)
	}
	var failure error
	for _, cluster := range slices.Sorted(maps.Keys(byCluster)) {
		err := c.confirm(c.ctx, byCluster[cluster])
		failure = cmp.Or(failure, err)
		c.setHealth(failure)
		c.followUp(byCluster[cluster], err)
	}
}

// followUp does what jobs need after a status query, which failed with err or else was applied.
func (c *session) followUp(jobs []*record, err error) {
	for _, r := range jobs {
		switch {
		case c.ctx.Err() != nil:
		case err != nil:
			c.service.markStale(r)
		case c.service.doomed(r):
			c.abandon(r)
		default:
			c.finishCancels(c.ctx, r)
		}
	}
}

// confirm runs the status query for jobs that have a native id, and applies its answer.
func (c *session) confirm(ctx context.Context, jobs []*record) error {
	asked := time.Now().UTC()
	answer, err := c.reportsOn(ctx, definitions.Status, jobs)
	if err != nil {
		return err
	}
	jobs = c.relocate(ctx, jobs, answer)
	var historyFailed bool
	if missing := slices.DeleteFunc(slices.Clone(jobs), answer.covers); len(missing) > 0 && c.definition().Commands.Has(definitions.History) {
		history, err := c.reportsOn(ctx, definitions.History, missing)
		if ctx.Err() != nil {
			// Taken for a failure of the query, this would start the grace period of missing jobs again.
			return ctx.Err()
		}
		historyFailed = err != nil && !fault.Is(err, fault.Unsupported)
		if err == nil {
			answer.addMissing(history)
		}
	}
	// One job's unreadable files make that job stale, not the manager.
	_ = c.gather(ctx, jobs, func(found *findings) {
		r := found.record
		about, doomed := answer.about(r), c.service.doomed(r)
		if r.Marks.NativeID != r.NativeID {
			found.marks = about.marks(r.NativeID)
		}
		for task, unit := range r.units() {
			report, told := about.unit(task, unit)
			if report == nil && historyFailed && unit.Pending == nil && !unit.Cancelling {
				report = &definitions.Record{NativeState: unit.NativeState}
			}
			evidence := lifecycle.Evidence{Asked: asked, Report: report, Untagged: about.untagged, Doomed: doomed}
			if !told {
				evidence.Asked = time.Time{}
			}
			if unit.State.Final() {
				continue
			}
			// Files are read only where the scheduler has news, or has nothing.
			if report == nil || unit.Stale || !reflect.DeepEqual(*unit, lifecycle.Advance(*unit, c.complete(r, evidence))) {
				found.units[task] = evidence
			}
		}
	})
	return nil
}

// maxArguments keeps a list of ids well within the 128 KiB that Linux allows one argument.
const maxArguments = 100_000

func (c *session) reportsOn(ctx context.Context, command string, jobs []*record) (*reports, error) {
	var chunks []definitions.Variables
	room, byFolder := 0, c.definition().Honours("folders")
	// compare is 0 for two jobs that one run of the command can ask about.
	compare := func(a, b *record) int {
		if byFolder {
			return cmp.Or(cmp.Compare(a.Cluster, b.Cluster), cmp.Compare(a.root(), b.root()))
		}
		return cmp.Compare(a.Cluster, b.Cluster)
	}
	jobs = slices.SortedStableFunc(slices.Values(jobs), compare)
	for i, r := range jobs {
		if i > 0 && compare(jobs[i-1], r) != 0 {
			room = 0
		}
		for _, reference := range r.references() {
			size := len(reference.NativeID) + 1
			if byFolder {
				size += len(reference.Folder) + 1
			}
			if size > room {
				chunks, room = append(chunks, definitions.Variables{Root: r.root(), Cluster: r.Cluster}), maxArguments
			}
			last := &chunks[len(chunks)-1]
			last.Jobs, room = append(last.Jobs, reference), room-size
		}
	}
	answer := newReports()
	for _, chunk := range chunks {
		err := c.query(ctx, command, chunk, func(report definitions.Record) {
			report.Cluster = chunk.Cluster
			answer.add(report)
		})
		if err != nil {
			return nil, err
		}
	}
	return answer, nil
}

// references names the job. An array that was sent twice has tasks under two ids.
func (r *record) references() []definitions.Reference {
	references := []definitions.Reference{{NativeID: r.NativeID, Folder: r.Folder}}
	for _, unit := range r.units() {
		if unit.NativeID != "" && !slices.ContainsFunc(references, func(known definitions.Reference) bool { return known.NativeID == unit.NativeID }) {
			references = append(references, definitions.Reference{NativeID: unit.NativeID})
		}
	}
	return references
}

// recover looks for jobs whose submission had no known outcome: first in their
// folders, and then at the scheduler. It returns those that it found.
func (c *session) recover(ctx context.Context, jobs ...*record) (found []*record, err error) {
	answer := newReports()
	if c.definition().Commands.Has(definitions.Find) {
		if answer, err = c.reportsOn(ctx, definitions.Find, jobs); err != nil {
			answer = newReports()
		}
	}
	if err := c.reread(ctx, jobs...); err != nil {
		return nil, err
	}
	for _, job := range jobs {
		nativeID, state := answer.about(job).nativeID()
		r, err := c.update(job, func(r *record) { r.accept(nativeID, state) })
		if err == nil && r.State != lifecycle.Submitting {
			found = append(found, r)
		}
	}
	return found, err
}

// accept notes that the scheduler has the job. The job's own record may have come first.
func (r *record) accept(nativeID string, state lifecycle.State) {
	if nativeID == "" {
		if nativeID = r.NativeID; nativeID == "" {
			return
		}
	}
	if r.NativeID == "" {
		r.NativeID = nativeID
	}
	if r.Accepted.IsZero() {
		r.Accepted = time.Now().UTC()
	}
	r.each(NoTask, func(u *lifecycle.Unit) {
		if u.State == lifecycle.Submitting {
			u.NativeID = nativeID
			u.Enter(state, "", time.Now().UTC())
		}
	})
}
