package definitions

import (
	"crypto/sha256"
	"fmt"
	"os"
	"sync"
	"time"

	"slipway/definitions/document"
)

// coarsestTick is the longest time for which a file system gives each change of a file the same date.
const coarsestTick = 2 * time.Second

// fingerprints tells whether files have changed, and seldom reads them for that.
type fingerprints struct {
	mu     sync.Mutex
	byPath map[string]fingerprint
}

type fingerprint struct{ status, content string }

// of returns a text that changes with a file's content and mode, or "" if there is no such file.
func (f *fingerprints) of(path string) string {
	info, err := os.Stat(path)
	if err != nil {
		return ""
	}
	status := fmt.Sprint(info.Size(), info.Mode(), info.ModTime().UnixNano())
	f.mu.Lock()
	defer f.mu.Unlock()
	if known := f.byPath[path]; known.status == status {
		return known.content
	}
	// A file that has only just been saved can be saved again, and keep its status.
	isSettled := time.Since(info.ModTime()).Abs() > coarsestTick
	data, err := document.ReadFile(path)
	if err != nil {
		return status
	}
	content := fmt.Sprintf("%v %x", info.Mode(), sha256.Sum256(data))
	if isSettled {
		f.byPath[path] = fingerprint{status: status, content: content}
	}
	return content
}
