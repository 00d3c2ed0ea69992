package store

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"strings"
)

// maxChanges is the size at which the file of changes starts again.
const maxChanges = 1 << 20

// announce tells other processes of a write. It is only a hint: each update
// starts from the record on disk.
func (s *Store) announce(id string) {
	file, err := os.OpenFile(s.path("changes"), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return
	}
	defer file.Close()
	_, _ = fmt.Fprintf(file, "%s %s\n", s.writer, id)
	if end, _ := file.Seek(0, io.SeekCurrent); end > maxChanges {
		_ = os.Remove(file.Name())
	}
}

// Follower reads what other processes announce.
type Follower struct {
	path   string
	own    string
	file   os.FileInfo
	offset int64
}

// Follow starts at the present.
func (s *Store) Follow() *Follower {
	follower := &Follower{path: s.path("changes"), own: s.writer}
	if info, err := os.Stat(follower.path); err == nil {
		follower.file, follower.offset = info, info.Size()
	}
	return follower
}

// Next returns the jobs that other processes wrote since the last call. If
// complete is false, some may be missing.
func (f *Follower) Next() (ids []string, complete bool) {
	// Unlike stat, open makes NFS ask the server.
	file, err := os.Open(f.path)
	if err != nil {
		complete = f.file == nil
		f.file, f.offset = nil, 0
		return nil, complete
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, true
	}
	complete = f.file == nil || (os.SameFile(f.file, info) && info.Size() >= f.offset)
	if !complete {
		f.offset = 0
	}
	f.file = info
	text := make([]byte, min(info.Size()-f.offset, 2*maxChanges))
	n, _ := file.ReadAt(text, f.offset)
	text = text[:bytes.LastIndexByte(text[:n], '\n')+1]
	f.offset += int64(len(text))
	return idsOfOthers(string(text), f.own), complete
}

// idsOfOthers returns each id that another process announces in some lines, once.
func idsOfOthers(lines, own string) []string {
	var ids []string
	seen := map[string]bool{}
	for line := range strings.Lines(lines) {
		writer, id, ok := strings.Cut(strings.TrimSpace(line), " ")
		if ok && writer != own && !seen[id] {
			seen[id] = true
			ids = append(ids, id)
		}
	}
	return ids
}
