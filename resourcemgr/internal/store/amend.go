package store

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"iter"
	"os"
	"slices"
)

// A live job changes several times, often within milliseconds, and replacing its
// record costs a new file and a wait for the disk each time. So the states
// between its first and its last are appended to its file in the index instead.
// Nobody waits for those: what a power cut takes of them is learnt again from the
// job and its scheduler, as when a process dies while it submits.
const (
	maxAmendment  = 8 << 10
	maxAmendments = 32 << 10
)

// Amend adds a later state of a live job, as one line of JSON. The caller holds
// the id's lock. If it reports false, the record must be replaced instead.
func (s *Store) Amend(entry Entry, line []byte) bool {
	return len(line) <= maxAmendment && s.appendLine(entry, line, maxAmendments, false)
}

// AmendLarge is Amend for a line that holds a part of a large record. It waits for the disk, as replacing the record
// would. The lines may grow as large as the record, so that replacing it costs no more than they have.
func (s *Store) AmendLarge(entry Entry, line []byte) bool {
	record, err := os.Stat(s.Path(entry.ID))
	return err == nil && s.appendLine(entry, line, max(record.Size(), maxAmendments), true)
}

// appendLine reports false if it has failed, or the lines are now larger than room.
func (s *Store) appendLine(entry Entry, line []byte, room int64, sync bool) bool {
	if s.checkLock(entry.ID) != nil {
		return false
	}
	file, err := os.OpenFile(s.indexFile(entry), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return false
	}
	// The first newline ends a line that a crash or a full disk cut short.
	_, err = file.Write(slices.Concat([]byte("\n"), line))
	size, _ := file.Seek(0, io.SeekCurrent)
	if err == nil && sync && size <= room {
		err = file.Sync()
	}
	err = errors.Join(err, file.Close())
	if err != nil || size > room {
		return false
	}
	s.announce(entry.ID)
	return true
}

// Amendment is a whole line that was added to a live job, and the offset at which it ends.
type Amendment struct {
	Line []byte
	End  int64
}

// ErrCleared says that lines which the caller has read are gone.
var ErrCleared = errors.New("the job's later states have been cleared")

// Amendments returns the whole lines from an offset on, the last one first.
// Writing the record clears the lines, so the caller must then see whether its copy of the record is still current.
func (s *Store) Amendments(entry Entry, offset int64) (iter.Seq[Amendment], error) {
	data, err := readFrom(s.indexFile(entry), offset)
	if err != nil {
		return nil, err
	}
	return func(yield func(Amendment) bool) {
		for rest := data; len(rest) > 0; {
			newline := bytes.LastIndexByte(rest, '\n')
			last := Amendment{Line: rest[newline+1:], End: offset + int64(len(rest))}
			if json.Valid(last.Line) && !yield(last) {
				return
			}
			rest = rest[:max(newline, 0)]
		}
	}, nil
}

// readFrom takes an absent file for an empty one.
func readFrom(path string, offset int64) ([]byte, error) {
	file, err := os.Open(path)
	switch absent := errors.Is(err, fs.ErrNotExist); {
	case absent && offset > 0:
		return nil, ErrCleared
	case absent:
		return nil, nil
	case err != nil:
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if info.Size() < offset {
		return nil, ErrCleared
	}
	return readPart(file, offset, info.Size()-offset)
}
