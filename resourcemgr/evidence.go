package resourcemgr

import (
	"cmp"
	"context"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"slipway/definitions/fault"
	"slipway/resourcemgr/internal/identity"
	"slipway/resourcemgr/jobscript"
	"slipway/resourcemgr/lifecycle"
)

// findings is the evidence about some units of one job.
type findings struct {
	record *record
	units  map[int]lifecycle.Evidence
	// marks is set if the scheduler has told them for the first time.
	marks identity.Marks
}

func (f *findings) hasMarks() bool { return f.marks != identity.Marks{} }

func newFindings(r *record) *findings {
	return &findings{record: r, units: map[int]lifecycle.Evidence{}}
}

// empty reports whether there is nothing but the blank journals of a job that waits.
func (f *findings) empty() bool {
	for _, evidence := range f.units {
		if !evidence.Asked.IsZero() || evidence.Report != nil || evidence.Journal == nil || *evidence.Journal != (jobscript.Journal{}) {
			return false
		}
	}
	return f.record.Directory != "" && !f.hasMarks()
}

// reread takes the evidence of the jobs' own files.
func (c *session) reread(ctx context.Context, records ...*record) error {
	return c.gather(ctx, records, func(found *findings) {
		for task, unit := range found.record.units() {
			if !unit.State.Final() || unit.State == lifecycle.Lost {
				found.units[task] = lifecycle.Evidence{}
			}
		}
	})
}

// gather applies what find adds about each job. It takes many jobs at a time, since each read
// costs a round trip and processes on a login node, but not all, for the sake of memory.
func (c *session) gather(ctx context.Context, records []*record, find func(*findings)) (failure error) {
	var all []*findings
	for i, r := range records {
		found := newFindings(r)
		if find(found); len(found.units) > 0 || found.hasMarks() {
			all = append(all, found)
		}
		if len(all) == 100 || i == len(records)-1 {
			failure, all = cmp.Or(failure, c.apply(ctx, all)), nil
		}
	}
	return failure
}

// apply reads the journals of the units named in findings, and advances them. A
// job can end between the scheduler's answer and now, so the files come last.
func (c *session) apply(ctx context.Context, all []*findings) error {
	var work errgroup.Group
	// Writes that overlap share the wait for the disk.
	work.SetLimit(8)
	together := c.readJournals(ctx, all...)
	for _, found := range all {
		work.Go(func() error {
			err := together
			if err != nil && len(all) > 1 {
				// One job's files must not count against the others.
				err = c.readJournals(ctx, found)
			}
			if err == nil {
				err = c.readSchedulerLogs(ctx, found)
			}
			if err == nil {
				err = c.findRemoteRanks(ctx, found)
			}
			if err == nil && !found.empty() {
				c.noteRequeues(found)
				err = c.advance(found)
			}
			if fault.Is(err, fault.NotFound) {
				// It has been forgotten meanwhile.
				return nil
			}
			if err != nil && ctx.Err() == nil && !c.lost() {
				slog.Warn("a job cannot be brought up to date", "job", found.record.ID, "error", err)
				c.service.markStale(found.record)
			}
			return err
		})
	}
	return work.Wait()
}

func (c *session) readJournals(ctx context.Context, all ...*findings) error {
	var paths []string
	tasks := make([][]int, len(all))
	for i, found := range all {
		directory := c.jobDirectory(found.record)
		if directory != "" {
			tasks[i] = slices.Collect(maps.Keys(found.units))
		}
		for _, task := range tasks[i] {
			for _, name := range jobscript.JournalFiles {
				paths = append(paths, jobscript.Path(directory, name, task))
			}
		}
	}
	files, err := c.host.Read(ctx, paths...)
	if err != nil {
		return err
	}
	for i, found := range all {
		for _, task := range tasks[i] {
			evidence := found.units[task]
			evidence.Journal, files = new(jobscript.ReadJournal(files)), files[len(jobscript.JournalFiles):]
			found.units[task] = evidence
		}
	}
	return nil
}

// findRemoteRanks marks the units that the scheduler has ended while ranks of theirs still run on other nodes.
func (c *session) findRemoteRanks(ctx context.Context, found *findings) error {
	if found.record.Ranks < 2 && !found.record.Opaque {
		return nil
	}
	isWatcher := func(name string) bool { return strings.HasPrefix(name, jobscript.RemoteWatcher) }
	for task, evidence := range found.units {
		ended := !evidence.Asked.IsZero() && (evidence.Report == nil || lifecycle.State(evidence.Report.State).Final())
		journal := evidence.Journal
		if !ended || journal == nil || journal.Attempts == 0 {
			continue
		}
		names, err := c.host.List(ctx, jobscript.Path(c.jobDirectory(found.record), "ranks", task))
		if err != nil {
			return err
		}
		evidence.RemoteRanks = slices.ContainsFunc(names, isWatcher)
		found.units[task] = evidence
	}
	return nil
}

func (c *session) complete(r *record, evidence lifecycle.Evidence) lifecycle.Evidence {
	evidence.Now, evidence.Submitted, evidence.Adopted = time.Now().UTC(), r.Submitted, r.Folder == ""
	evidence.Interactive, evidence.Walltime, evidence.Grace = r.Interactive, time.Duration(r.Walltime), c.grace()
	return evidence
}

func (c *session) advance(found *findings) error {
	var newlyPending bool
	_, err := c.update(found.record, func(r *record) {
		if found.hasMarks() && r.Marks.NativeID != found.marks.NativeID {
			r.Marks = found.marks
		}
		for task, unit := range r.units() {
			if evidence, ok := found.units[task]; ok {
				if before, err := found.record.unit(task); err == nil && before.NativeID != "" && before.NativeID != unit.NativeID {
					// Another copy has turned out to be the job since the scheduler was asked.
					evidence.Asked, evidence.Report = time.Time{}, nil
				}
				next := lifecycle.Advance(*unit, c.complete(r, evidence))
				newlyPending = newlyPending || (next.Pending != nil && unit.Pending == nil)
				newlyPending = newlyPending || (evidence.RemoteRanks && unit.Missing.IsZero())
				otherCopy := unit.NativeID != "" && unit.NativeID != next.NativeID
				// The cancel went to a copy that has lost the claim.
				if *unit = next; otherCopy && r.Cancelling {
					r.oweCancel(NoTask, anyone)
				} else if otherCopy && unit.Cancelling {
					r.oweCancel(task, anyone)
				}
			}
		}
	})
	if newlyPending {
		c.askUnsettled()
	}
	return err
}

// markStale notes that a job's state could not be confirmed.
func (s *Service) markStale(r *record) {
	unmarked := func(u *lifecycle.Unit) bool { return !u.State.Final() && u.State != lifecycle.Submitting && !u.Stale }
	if r.some(unmarked) {
		// A record that cannot be read says so to whoever asks for it.
		_, _ = s.jobs.update(r, func(r *record) {
			r.each(NoTask, func(u *lifecycle.Unit) { u.Stale = u.Stale || unmarked(u) })
		})
	}
}
