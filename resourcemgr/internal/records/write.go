package records

import (
	"log/slog"
	"maps"
	"os"
	"reflect"
	"slices"

	"slipway/definitions/fault"
	"slipway/resourcemgr/lifecycle"
)

// Create stores a new record, or returns the one that has its id.
func (s *Store) Create(r *Record) (existing *Record, err error) {
	unlock, err := s.disk.Lock(r.ID)
	if err != nil {
		return nil, err
	}
	defer unlock()
	if existing, err := s.Read(r.ID); !fault.Is(err, fault.NotFound) {
		return existing, err
	}
	r.Format, r.Revision, r.Serial = r.neededFormat(), 1, 1
	if err := s.write(nil, r); err != nil {
		return nil, err
	}
	s.publish(r, true)
	return nil, nil
}

// Update applies a change to a job's record as it is on disk, while no other process can.
// If the disk refuses the result, this process still knows it.
func (s *Store) Update(job *Record, change func(*Record)) (*Record, error) {
	unlock, errSave := s.disk.Lock(job.ID)
	if errSave != nil {
		unlock = s.disk.LockHere(job.ID)
	}
	defer unlock()
	stored, err := s.readDisk(job.ID)
	if err != nil {
		s.dropUnreadable(job.ID, err)
		return nil, err
	}
	if !stored.SameJob(job) {
		return nil, noSuchJob(job.ID)
	}
	old := s.orUnsaved(stored)
	s.publishForeign(old, false)

	r := old.Clone()
	change(r)
	r.Format = r.neededFormat()
	if r.IsArray() {
		r.Status = lifecycle.Sum(r.Unit, r.Tasks)
	}
	if reflect.DeepEqual(old, r) {
		// The disk may have room again for what it has refused.
		if old != stored && errSave == nil && s.write(stored, old) == nil {
			s.markSaved(old.ID)
		}
		return old, nil
	}
	visible := isVisible(old, r)
	start := skippedStart(old, r)
	if start != nil {
		r.Revision = start.Revision
	}
	r.Serial++
	if visible {
		r.Revision++
	}

	if errSave == nil {
		errSave = s.write(stored, r)
	}
	if errSave != nil {
		s.keepUnsaved(r, errSave)
	}
	if start != nil {
		s.listener.Changed(start)
	}
	s.publish(r, visible)
	return r, nil
}

// isVisible reports whether clients can tell the new record from the old.
func isVisible(old, r *Record) bool {
	before := *old
	if r.State == lifecycle.Submitting {
		if r.Owner != old.Owner {
			return true
		}
		// The job's folder is no news until there is something to read there.
		before.Directory = r.Directory
	}
	return !reflect.DeepEqual(before.Job(), r.Job())
}

// skippedStart returns a quick job as it was while it ran, if its start and end have arrived together. Clients see both.
func skippedStart(old, r *Record) *Record {
	if !old.State.Waiting() || !r.State.Final() || r.Started.IsZero() || r.IsArray() {
		return nil
	}
	start := r.Clone()
	start.Revision++
	start.State = lifecycle.Running
	start.NativeState, start.Reason, start.Signal = "", "", ""
	start.ExitCode, start.Ended = nil, old.Ended
	return start
}

type unsavedRecord struct {
	record *Record
	cause  error
}

func (s *Store) keepUnsaved(r *Record, cause error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.unsaved) == 0 {
		slog.Warn("a job's state is known, but cannot be saved", "job", r.ID, "error", cause)
	}
	s.unsaved[r.ID] = unsavedRecord{record: r, cause: cause}
}

// saveUnsaved tries again to save what the disk has refused. Until then, other processes may take such a job for one
// that this process is still submitting.
func (s *Store) saveUnsaved() {
	s.mu.Lock()
	all := slices.Collect(maps.Values(s.unsaved))
	s.mu.Unlock()
	for _, unsaved := range all {
		_, _ = s.Update(unsaved.record, func(*Record) {})
	}
}

func (s *Store) markSaved(id string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.unsaved, id)
}

// SaveError returns why a record from Update is known only to this process, or nil if it is on disk.
func (s *Store) SaveError(r *Record) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	// Another change may have been made to it since, and been refused too.
	if unsaved, known := s.unsaved[r.ID]; known && unsaved.record.Serial >= r.Serial {
		return unsaved.cause
	}
	return nil
}

// MarkStale notes that a job's state could not be confirmed.
func (s *Store) MarkStale(job *Record) {
	unmarked := func(u *lifecycle.Unit) bool { return !u.State.Final() && u.State != lifecycle.Submitting && !u.Stale }
	if !job.Some(unmarked) {
		return
	}
	// A record that cannot be read says so to whoever asks for it.
	_, _ = s.Update(job, func(r *Record) {
		r.Each(NoTask, func(u *lifecycle.Unit) { u.Stale = u.Stale || unmarked(u) })
	})
}

// MarkAllStale is MarkStale for a manager's live jobs.
func (s *Store) MarkAllStale(manager string) {
	for _, r := range s.Live(manager) {
		s.MarkStale(r)
	}
}

// Erase deletes a job's record, and what was brought home from its host. With force, the record goes even if that stays.
func (s *Store) Erase(job *Record, force bool) error {
	unlock, err := s.disk.Lock(job.ID)
	if err != nil {
		return err
	}
	defer unlock()
	stored, err := s.resume(job.ID)
	if err != nil {
		return err
	}
	if !stored.record.SameJob(job) {
		return noSuchJob(job.ID)
	}
	if job.Host != "" {
		if err := os.RemoveAll(s.disk.Kept(job.ID)); err != nil && !force {
			return err
		}
	}
	err = s.disk.Remove(job.entry())
	s.drop(job.ID)
	if err != nil {
		return err
	}
	s.forgotten(job.ID)
	return nil
}

// forgotten runs when a job's record has been erased, by any process.
func (s *Store) forgotten(id string) {
	s.arrays.forget(id)
	s.mu.Lock()
	delete(s.unsaved, id)
	s.mu.Unlock()
	s.listener.Forgotten(id)
}
