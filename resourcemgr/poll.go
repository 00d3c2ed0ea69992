package resourcemgr

import (
	"cmp"
	"context"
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
	if len(identified) == 0 {
		return
	}
	err := c.confirm(c.ctx, identified)
	c.setHealth(err)
	for _, r := range identified {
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
	var historyFailed bool
	if missing := slices.DeleteFunc(slices.Clone(jobs), answer.covers); len(missing) > 0 && c.definition().Commands.Has(definitions.History) {
		history, err := c.reportsOn(ctx, definitions.History, missing)
		historyFailed = err != nil && !fault.Is(err, fault.Unsupported)
		if err == nil {
			answer.addMissing(history)
		}
	}
	// One job's unreadable files make that job stale, not the manager.
	_ = c.gather(ctx, jobs, func(found *findings) {
		r := found.record
		about, doomed := answer.about(r), c.service.doomed(r)
		for task, unit := range r.units() {
			report, told := about.unit(task, unit)
			if report == nil && historyFailed && unit.Pending == nil && !unit.Cancelling {
				report = &definitions.Record{NativeState: unit.NativeState}
			}
			evidence := lifecycle.Evidence{Asked: asked, Report: report, Doomed: doomed}
			if !told {
				evidence.Asked = time.Time{}
			}
			// Files are read only where the scheduler has news, or has nothing.
			if !unit.State.Final() && (report == nil || unit.Stale || !reflect.DeepEqual(*unit, lifecycle.Advance(*unit, c.complete(r, evidence)))) {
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
	if byFolder {
		jobs = slices.SortedFunc(slices.Values(jobs), func(a, b *record) int { return cmp.Compare(a.root(), b.root()) })
	}
	for _, r := range jobs {
		for _, reference := range r.references() {
			size := len(reference.NativeID) + 1
			if byFolder {
				size += len(reference.Folder) + 1
			}
			if size > room || (byFolder && r.root() != chunks[len(chunks)-1].Root) {
				chunks, room = append(chunks, definitions.Variables{Root: r.root()}), maxArguments
			}
			last := &chunks[len(chunks)-1]
			last.Jobs, room = append(last.Jobs, reference), room-size
		}
	}
	answer := newReports()
	for _, chunk := range chunks {
		if err := c.query(ctx, command, chunk, answer.add); err != nil {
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
		nativeID, state := answer.about(job).identity()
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
	r.each(NoTask, func(u *lifecycle.Unit) {
		if u.State == lifecycle.Submitting {
			u.NativeID = nativeID
			u.Enter(state, "", time.Now().UTC())
		}
	})
}
