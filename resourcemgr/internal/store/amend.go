package store

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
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
	if len(line) > maxAmendment || s.checkLock(entry.ID) != nil {
		return false
	}
	file, err := os.OpenFile(s.indexFile(entry), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return false
	}
	// The first newline ends a line that a crash or a full disk cut short.
	_, err = file.Write(slices.Concat([]byte("\n"), line))
	size, _ := file.Seek(0, io.SeekCurrent)
	err = errors.Join(err, file.Close())
	if err != nil || size > maxAmendments {
		return false
	}
	s.announce(entry.ID)
	return true
}

// Amendment returns the last whole line that was added to a live job, or nil.
// Writing the record clears the lines, so after nil the caller's copy of the record may be out of date.
func (s *Store) Amendment(entry Entry) ([]byte, error) {
	data, err := os.ReadFile(s.indexFile(entry))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for _, line := range slices.Backward(bytes.Split(data, []byte("\n"))) {
		if json.Valid(line) {
			return line, nil
		}
	}
	return nil, nil
}
