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

// largeArray is the number of tasks over which a record is too costly to write whole for each change.
const largeArray = 100

func (r *Record) isLargeArray() bool { return r.Tasks.Len() > largeArray }

// reading is a record as a version of its file, and the amendments up to an offset, have left it.
type reading struct {
	record  *Record
	version store.Version
	offset  int64
}

// readDisk returns a record with its amendments. It needs no lock: it never
// returns a state older than one that was saved before it began.
func (s *Store) readDisk(id string) (*Record, error) {
	current, err := s.resume(id)
	if err != nil {
		return nil, err
	}
	if !current.record.State.Final() {
		current, err = s.readAmendments(current)
	}
	if errors.Is(err, store.ErrCleared) {
		s.arrays.forget(id)
		return s.readDisk(id)
	}
	if err != nil {
		return nil, err
	}
	s.arrays.remember(current)
	return current.record.Clone(), nil
}

// resume returns the last reading of an array if its file is still the same, and else reads the file.
func (s *Store) resume(id string) (reading, error) {
	if last, known := s.arrays.recall(id); known {
		if s.isCurrent(last) {
			return last, nil
		}
		s.arrays.forget(id)
	}
	return s.readFile(id)
}

func (s *Store) isCurrent(read reading) bool {
	version, err := s.disk.Version(read.record.ID)
	return err == nil && version == read.version
}

// readAmendments brings the reading of a live job up to date.
func (s *Store) readAmendments(read reading) (reading, error) {
	lines, err := s.disk.Amendments(read.record.entry(), read.offset)
	if err != nil {
		return reading{}, err
	}
	var states []reading
	for line := range lines {
		later, err := decode(read.record.ID, line.Line)
		if fault.Is(err, fault.Unsupported) {
			return reading{}, err
		}
		if err != nil {
			continue
		}
		states = append(states, reading{later, read.version, line.End})
		if later.Amends == 0 {
			// It is whole, so the lines before it have nothing to add.
			break
		}
	}
	if !s.isCurrent(read) {
		// The lines may have been cleared, and the new file has all that they had.
		return s.readFile(read.record.ID)
	}
	resumed := read.offset > 0
	for _, later := range slices.Backward(states) {
		switch {
		case later.record.follows(read.record):
			later.record.complete(read.record)
			read = later
		case resumed:
			// Only the first lines can be left over from an earlier file, so these are not those that were read.
			return reading{}, store.ErrCleared
		}
	}
	return read, nil
}

// follows reports whether an amendment is a later state of a record.
func (r *Record) follows(earlier *Record) bool {
	return r.Serial > earlier.Serial && r.Folder == earlier.Folder && (r.Amends == 0 || r.Amends == earlier.Serial)
}

// complete gives an amendment what it has left out of the state before it.
func (r *Record) complete(earlier *Record) {
	r.Launch = earlier.Launch
	if r.Amends != 0 {
		r.Amends, r.Tasks = 0, earlier.Tasks.With(r.Tasks)
		r.Format = r.neededFormat()
	}
}

func (s *Store) readFile(id string) (reading, error) {
	if !IsName(id) {
		return reading{}, noSuchJob(id)
	}
	data, version, err := s.disk.Read(id)
	if errors.Is(err, fs.ErrNotExist) {
		return reading{}, noSuchJob(id)
	}
	if err != nil {
		return reading{}, err
	}
	r, err := decode(id, data)
	if err == nil || fault.Is(err, fault.Unsupported) {
		return reading{record: r, version: version}, err
	}
	damaged := fault.New(fault.Invalid, "the record of job %s, %s, %w (%w)", id, s.disk.Path(id), ErrDamaged, err).
		Advise(fault.ForgetDamaged, "restore it from a backup, or set it aside with job/forget")
	damaged.Problems = fault.Problems{{File: s.disk.Path(id), Key: "id", Message: "the job's record is damaged"}}
	return reading{}, damaged
}

// decode reads a record. One in a later format, of which nothing else can be assumed, is an unsupported error.
func decode(id string, data []byte) (*Record, error) {
	r := &Record{}
	err := json.Unmarshal(data, r)
	states := lifecycle.Queued.Choices()
	hasUnknownState := func(u *lifecycle.Unit) bool { return !slices.Contains(states, string(u.State)) }
	if err == nil && r.Format == r.neededFormat() && r.ID == id && !r.Some(hasUnknownState) {
		return r, nil
	}
	var header struct{ Format int }
	if json.Unmarshal(data, &header) == nil && header.Format > latestFormat {
		return nil, fault.New(fault.Unsupported,
			"job %s was recorded in format %d by a newer Slipway, and this one cannot read it; upgrade to open it",
			id, header.Format)
	}
	return nil, cmp.Or(err, errors.New("it is not a job record"))
}

// write saves r in the place of stored, which is nil for a new job. The caller holds the id's lock.
func (s *Store) write(stored, r *Record) error {
	var before *store.Entry
	if stored != nil {
		before = new(stored.entry())
	}
	if before != nil && before.Live && !r.State.Final() && s.amend(stored, r) {
		return nil
	}
	data, err := json.Marshal(r)
	if err != nil {
		return err
	}
	if err := s.disk.Write(before, r.entry(), append(data, '\n')); err != nil || !r.isLargeArray() {
		return err
	}
	if version, err := s.disk.Version(r.ID); err == nil {
		s.arrays.remember(reading{record: r.Clone(), version: version})
	}
	return nil
}

// amend saves a later state of a live job as a line. If it reports false, the record must be replaced instead.
func (s *Store) amend(stored, r *Record) bool {
	later, appendLine := r.WithoutLaunch(), s.disk.Amend
	if r.isLargeArray() {
		changed, comparable := r.Tasks.Since(stored.Tasks)
		if !comparable || changed.Len() > r.Tasks.Len()/2 {
			return false
		}
		later.Amends, later.Tasks, appendLine = stored.Serial, changed, s.disk.AmendLarge
		later.Format = later.neededFormat()
	}
	line, err := json.Marshal(later)
	return err == nil && appendLine(r.entry(), line)
}
