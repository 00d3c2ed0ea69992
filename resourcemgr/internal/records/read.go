package records

import (
	"errors"

	"slipway/definitions/fault"
	"slipway/resourcemgr/internal/store"
)

// ErrDamaged marks a record that cannot be understood.
var ErrDamaged = errors.New("is damaged")

func noSuchJob(id string) error {
	return fault.New(fault.NotFound, "there is no job %.100q", id).Advise(fault.ListJobs, "job/list shows the jobs")
}

// Read returns the whole of a record, as it is now.
func (s *Store) Read(id string) (*Record, error) {
	r, err := s.readDisk(id)
	if err != nil {
		return nil, err
	}
	return s.orUnsaved(r), nil
}

// Peek is Read for callers that do not need the launch, and that watch for changes. A live job costs it no read.
func (s *Store) Peek(id string) (*Record, error) {
	if r := s.LiveRecord(id); r != nil {
		return r, nil
	}
	return s.Read(id)
}

// Latest is Peek for a job that is known already. It fails if that job's id has become another's.
func (s *Store) Latest(job *Record) (*Record, error) {
	r, err := s.Peek(job.ID)
	if err == nil && !r.SameJob(job) {
		return nil, noSuchJob(job.ID)
	}
	return r, err
}

// ReadLive reads the live jobs from disk, since another process may have only just submitted one.
func (s *Store) ReadLive() ([]*Record, error) {
	entries, err := s.disk.Live()
	if err != nil {
		return nil, err
	}
	var live []*Record
	for _, entry := range entries {
		// A damaged record is reported to whoever asks for its job.
		if r, err := s.Read(entry.ID); err == nil && !r.State.Final() {
			live = append(live, r)
		}
	}
	return live, nil
}

// Entries returns the index of all jobs, newest first, after adding to it the records that it lacks.
func (s *Store) Entries() ([]store.Entry, error) {
	entries, err := s.disk.All()
	if err != nil || len(entries) == 0 || !entries[0].Submitted.IsZero() {
		return entries, err
	}
	for _, entry := range entries {
		if entry.Submitted.IsZero() {
			s.reindex(entry.ID)
			_, _ = s.Refresh(entry.ID)
		}
	}
	return s.disk.All()
}

// reindex files a job by what its record says, after a crash or a restore.
func (s *Store) reindex(id string) {
	unlock, err := s.disk.Lock(id)
	if err != nil {
		return
	}
	defer unlock()
	if r, err := s.readDisk(id); err == nil {
		_ = s.disk.Index(r.entry())
	}
}

// orUnsaved returns the later of a stored record and the one that could not be saved. An end is later than any live state.
func (s *Store) orUnsaved(stored *Record) *Record {
	s.mu.Lock()
	defer s.mu.Unlock()
	unsaved := s.unsaved[stored.ID].record
	if unsaved != nil && unsaved.Serial > stored.Serial && (unsaved.State.Final() || !stored.State.Final()) {
		return unsaved
	}
	delete(s.unsaved, stored.ID)
	return stored
}
