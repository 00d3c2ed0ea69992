package records

import (
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"slices"

	"slipway/definitions/fault"
	"slipway/resourcemgr/internal/store"
	"slipway/resourcemgr/lifecycle"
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

// readDisk returns a record with its last amendment. It needs no lock: it never
// returns a state older than one that was saved before it began.
func (s *Store) readDisk(id string) (*Record, error) {
	r, err := s.readFile(id)
	if err != nil || r.State.Final() {
		return r, err
	}
	line, err := s.disk.Amendment(r.entry())
	if err != nil {
		return nil, err
	}
	if line == nil {
		return s.readFile(id)
	}
	later, err := decode(id, line)
	if fault.Is(err, fault.Unsupported) {
		return nil, err
	}
	if err == nil && later.Serial > r.Serial && later.Folder == r.Folder {
		later.Launch = r.Launch
		return later, nil
	}
	return r, nil
}

func (s *Store) readFile(id string) (*Record, error) {
	if !IsName(id) {
		return nil, noSuchJob(id)
	}
	data, err := s.disk.Read(id)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, noSuchJob(id)
	}
	if err != nil {
		return nil, err
	}
	r, err := decode(id, data)
	if err == nil || fault.Is(err, fault.Unsupported) {
		return r, err
	}
	damaged := fault.New(fault.Invalid, "the record of job %s, %s, %w (%w)", id, s.disk.Path(id), ErrDamaged, err).
		Advise(fault.ForgetDamaged, "restore it from a backup, or set it aside with job/forget")
	damaged.Problems = fault.Problems{{File: s.disk.Path(id), Key: "id", Message: "the job's record is damaged"}}
	return nil, damaged
}

// decode reads a record. One in a later format, of which nothing else can be assumed, is an unsupported error.
func decode(id string, data []byte) (*Record, error) {
	r := &Record{}
	err := json.Unmarshal(data, r)
	hasUnknownState := func(u *lifecycle.Unit) bool { return !slices.Contains(u.State.Choices(), string(u.State)) }
	if err == nil && r.Format == r.neededFormat() && r.ID == id && !r.Some(hasUnknownState) {
		return r, nil
	}
	var header struct{ Format int }
	if json.Unmarshal(data, &header) == nil && header.Format > firstFormat {
		return nil, fault.New(fault.Unsupported,
			"job %s was recorded in format %d by a newer Slipway, and this one cannot read it; upgrade to open it",
			id, header.Format)
	}
	return nil, cmp.Or(err, errors.New("it is not a job record"))
}

// orUnsaved returns the later of a stored record and the one that could not be saved.
func (s *Store) orUnsaved(stored *Record) *Record {
	s.mu.Lock()
	defer s.mu.Unlock()
	if unsaved := s.unsaved[stored.ID]; unsaved != nil && unsaved.Serial > stored.Serial {
		return unsaved
	}
	delete(s.unsaved, stored.ID)
	return stored
}
