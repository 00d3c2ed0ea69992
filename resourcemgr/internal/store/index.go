package store

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"
)

// The index lets a process find the live jobs, or the newest, without reading
// thousands of old records.
const (
	liveFolder  = "live"
	endedFolder = "ended"
)

// indexFile returns the file that stands for an entry in the index.
func (s *Store) indexFile(entry Entry) string {
	folder := endedFolder
	if entry.Live {
		folder = liveFolder
	}
	return s.path(folder, fmt.Sprintf("%d.%s", entry.Submitted.UnixMicro(), fileName(entry.ID)))
}

// Index files a job as live or ended.
func (s *Store) Index(entry Entry) error {
	other := entry
	other.Live = !entry.Live
	if os.Rename(s.indexFile(other), s.indexFile(entry)) == nil {
		return nil
	}
	file, err := os.OpenFile(s.indexFile(entry), os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	return file.Close()
}

func (s *Store) names(folder string) ([]string, error) {
	file, err := os.Open(s.path(folder))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return file.Readdirnames(0)
}

func (s *Store) entries(folder string) ([]Entry, error) {
	names, err := s.names(folder)
	entries := make([]Entry, 0, len(names))
	for _, name := range names {
		digits, id, _ := strings.Cut(name, ".")
		if micros, err := strconv.ParseInt(digits, 10, 64); err == nil {
			entries = append(entries, Entry{ID: idOf(id), Submitted: time.UnixMicro(micros), Live: folder == liveFolder})
		}
	}
	return entries, err
}

// Live returns the jobs that may not have ended, each once. Some may have no record.
func (s *Store) Live() ([]Entry, error) {
	entries, err := s.entries(liveFolder)
	// A process that is killed just before it writes a new record leaves an entry, and the id's next job adds another.
	slices.SortFunc(entries, Compare)
	seen := make(map[string]bool, len(entries))
	return slices.DeleteFunc(entries, func(entry Entry) bool {
		isEarlier := seen[entry.ID]
		seen[entry.ID] = true
		return isEarlier
	}), err
}

// All returns every job that has a record, newest first. A record that the index
// lacks, such as one restored from a backup, comes first and has no time.
func (s *Store) All() ([]Entry, error) {
	records, errRecords := s.names("records")
	live, errLive := s.entries(liveFolder)
	ended, errEnded := s.entries(endedFolder)
	indexed := make(map[string]Entry, len(records))
	for _, entry := range slices.Concat(live, ended) {
		if !entry.Submitted.Before(indexed[entry.ID].Submitted) {
			indexed[entry.ID] = entry
		}
	}
	var known, unknown []Entry
	for _, name := range records {
		id, isRecord := strings.CutSuffix(idOf(name), ".json")
		if !isRecord {
			continue
		}
		if entry, ok := indexed[id]; ok {
			known = append(known, entry)
		} else {
			unknown = append(unknown, Entry{ID: id})
		}
	}
	slices.SortFunc(known, Compare)
	return append(unknown, known...), errors.Join(errRecords, errLive, errEnded)
}

// Compare orders entries newest first.
func Compare(a, b Entry) int {
	return cmp.Or(b.Submitted.Compare(a.Submitted), strings.Compare(a.ID, b.ID))
}
