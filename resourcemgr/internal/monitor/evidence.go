package monitor

import (
	"cmp"
	"context"
	"iter"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"slipway/definitions/fault"
	"slipway/resourcemgr/allocation"
	"slipway/resourcemgr/internal/identity"
	"slipway/resourcemgr/internal/records"
	"slipway/resourcemgr/jobscript"
	"slipway/resourcemgr/lifecycle"
)

// findings is the evidence about some units of one job.
type findings struct {
	record *records.Record
	units  map[int]lifecycle.Evidence
	// started, unless it is nil, holds the tasks that had a journal some time after the rest of the evidence was found.
	started map[int]bool
	// marks is set if the scheduler has told them for the first time.
	marks identity.Marks
	// grant is set if the job is an allocation, and its keeper has newly told what it holds.
	grant *allocation.Grant
	// allocation is the one that the job is within, or nil.
	allocation *records.Record
}

func (f *findings) hasMarks() bool { return f.marks != identity.Marks{} }

func (f *findings) hasNoJournal(task int) bool { return f.started != nil && !f.started[task] }

// tasks returns the indices of the units, in order.
func (f *findings) tasks() []int { return slices.Sorted(maps.Keys(f.units)) }

func newFindings(r *records.Record) *findings {
	return &findings{record: r, units: map[int]lifecycle.Evidence{}}
}

// isEmpty reports whether there is nothing but the blank journals of a job that waits.
func (f *findings) isEmpty() bool {
	for _, evidence := range f.units {
		isBlank := evidence.Journal != nil && *evidence.Journal == (jobscript.Journal{})
		if !isBlank || !evidence.Asked.IsZero() || evidence.Report != nil {
			return false
		}
	}
	return f.record.Directory != "" && !f.hasMarks()
}

// Reread brings jobs up to date from their own files, without asking the scheduler.
func (m *Monitor) Reread(ctx context.Context, jobs ...*records.Record) error {
	return m.gather(ctx, jobs, func(found *findings) unitEvidence {
		return func(yield func(int, lifecycle.Evidence) bool) {
			for task, unit := range found.record.Units() {
				if records.MayChange(unit) && !yield(task, lifecycle.Evidence{}) {
					return
				}
			}
		}
	})
}

// unitEvidence iterates over some units of a job, with what is known of each before its files are read.
type unitEvidence = iter.Seq2[int, lifecycle.Evidence]

// A read is for many jobs, or many tasks, since each read costs a round trip and processes on a login node. These
// bound the memory.
const (
	jobsPerRead  = 100
	unitsPerRead = 1000
)

// gather applies what find gives about each job, and returns the first error. A large array is applied in parts.
func (m *Monitor) gather(ctx context.Context, jobs []*records.Record, find func(*findings) unitEvidence) (failure error) {
	var batch []*findings
	units := 0
	for i, r := range jobs {
		rest, err := m.applyFullParts(ctx, r, find)
		failure = cmp.Or(failure, err)
		if err == nil && (len(rest.units) > 0 || rest.hasMarks()) {
			batch, units = append(batch, rest), units+len(rest.units)
		}
		if len(batch) == jobsPerRead || units >= unitsPerRead || i == len(jobs)-1 {
			err := m.apply(ctx, batch)
			failure = cmp.Or(failure, err)
			batch, units = nil, 0
		}
	}
	return failure
}

// applyFullParts applies a job's findings whenever they fill a read, and returns the rest.
func (m *Monitor) applyFullParts(
	ctx context.Context, r *records.Record, find func(*findings) unitEvidence,
) (rest *findings, _ error) {
	found := newFindings(r)
	listStarted := sync.OnceValue(func() map[int]bool { return m.listStarted(ctx, r) })
	for task, evidence := range find(found) {
		found.units[task] = evidence
		if len(found.units) < unitsPerRead {
			continue
		}
		found.started = listStarted()
		if err := m.apply(ctx, []*findings{found}); err != nil {
			return nil, err
		}
		clear(found.units)
	}
	return found, nil
}

// apply reads the journals of the units named in findings, and advances them. A
// job can end between the scheduler's answer and now, so the files come last.
func (m *Monitor) apply(ctx context.Context, all []*findings) error {
	var work errgroup.Group
	// Writes that overlap share the wait for the disk.
	work.SetLimit(8)
	errTogether := m.readJournals(ctx, all...)
	for _, found := range all {
		work.Go(func() error {
			err := errTogether
			if err != nil && len(all) > 1 {
				// One job's files must not count against the others.
				err = m.readJournals(ctx, found)
			}
			if err == nil {
				err = m.save(ctx, found)
			}
			if fault.Is(err, fault.NotFound) {
				// The job has been forgotten meanwhile.
				return nil
			}
			if err != nil && ctx.Err() == nil && !m.Lost() {
				slog.Warn("a job cannot be brought up to date", "job", found.record.ID, "error", err)
				m.jobs.MarkStale(found.record)
			}
			return err
		})
	}
	return work.Wait()
}

// readJournals adds the journal to each unit's evidence, all in one read.
func (m *Monitor) readJournals(ctx context.Context, all ...*findings) error {
	var paths []string
	tasks := make([][]int, len(all))
	for i, found := range all {
		directory := m.JobDirectory(found.record)
		if directory != "" {
			tasks[i] = found.tasks()
		}
		for _, task := range tasks[i] {
			if found.hasNoJournal(task) {
				continue
			}
			for _, name := range jobscript.JournalFiles {
				paths = append(paths, jobscript.Path(directory, name, task))
			}
		}
	}
	files, err := m.Host.Read(ctx, paths...)
	if err != nil {
		return err
	}
	for i, found := range all {
		for _, task := range tasks[i] {
			evidence := found.units[task]
			evidence.Journal = &jobscript.Journal{}
			if !found.hasNoJournal(task) {
				*evidence.Journal = jobscript.ReadJournal(files)
				files = files[len(jobscript.JournalFiles):]
			}
			found.units[task] = evidence
		}
	}
	return nil
}

// Journal reads the journal of a job, or of one task, which must not be adopted. It changes no record.
func (m *Monitor) Journal(ctx context.Context, r *records.Record, task int) (*jobscript.Journal, error) {
	found := newFindings(r)
	found.units[task] = lifecycle.Evidence{}
	err := m.readJournals(ctx, found)
	return found.units[task].Journal, err
}

// Advance returns one of a job's units as the evidence, which has its Now, leaves it. It changes no record.
func (m *Monitor) Advance(r *records.Record, unit lifecycle.Unit, evidence lifecycle.Evidence) lifecycle.Unit {
	evidence.Submitted = r.Submitted
	evidence.Adopted = r.Adopted()
	evidence.Interactive = r.Interactive
	evidence.Walltime = time.Duration(r.Walltime)
	evidence.Grace = m.Grace()
	return lifecycle.Advance(unit, evidence)
}

// save completes the findings whose journals have been read, and advances the job's record by them.
func (m *Monitor) save(ctx context.Context, found *findings) error {
	if err := m.readSchedulerLogs(ctx, found); err != nil {
		return err
	}
	if err := m.findRemoteRanks(ctx, found); err != nil {
		return err
	}
	if err := m.readGrant(ctx, found); err != nil {
		return err
	}
	if found.isEmpty() {
		return nil
	}
	found.allocation = m.jobs.AllocationOf(found.record)
	m.noteRequeues(found)
	var newlyPending bool
	_, err := m.Update(found.record, func(r *records.Record) {
		newlyPending = m.advanceUnits(r, found)
		noteAllocation(r, found)
	})
	if newlyPending {
		m.AskUnsettled()
	}
	return err
}

// advanceUnits changes a record by the findings. It reports whether an end has begun to await the scheduler's account.
func (m *Monitor) advanceUnits(r *records.Record, found *findings) (newlyPending bool) {
	if found.hasMarks() && r.Marks.NativeID != found.marks.NativeID {
		r.Marks = found.marks
	}
	now := time.Now().UTC()
	r.Change(found.tasks(), func(task int, unit *lifecycle.Unit) {
		evidence := found.units[task]
		evidence.Now = now
		if asked, err := found.record.UnitOf(task); err == nil && asked.NativeID != "" && asked.NativeID != unit.NativeID {
			// Another copy has turned out to be the job since the scheduler was asked.
			evidence.Asked, evidence.Report = time.Time{}, nil
		}
		before := *unit
		*unit = m.Advance(r, before, evidence)
		newlyPending = newlyPending || (unit.Pending != nil && before.Pending == nil)
		newlyPending = newlyPending || (evidence.RemoteRanks && before.Missing.IsZero())
		if before.NativeID == "" || before.NativeID == unit.NativeID {
			return
		}
		// A cancel has gone to a copy that has lost the claim.
		if r.Cancelling {
			r.OweCancel(records.NoTask, records.Anyone)
		} else if unit.Cancelling {
			unit.Canceller = records.Anyone
		}
	})
	return newlyPending
}
