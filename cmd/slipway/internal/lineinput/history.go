package lineinput

import (
	"os"
	"path/filepath"
	"strings"
)

// historySize is the number of lines that are kept. The file is cut back to them when it has twice as many.
const historySize = 1000

// history is the earlier lines, the oldest first. A file that cannot be read or written costs only the history.
type history struct {
	path  string
	lines []string
}

func loadHistory(path string) *history {
	text, _ := os.ReadFile(path)
	all := strings.FieldsFunc(string(text), func(c rune) bool { return c == '\n' })
	h := &history{path: path, lines: all[max(len(all)-historySize, 0):]}
	if len(all) >= 2*historySize {
		_ = os.WriteFile(path, []byte(strings.Join(h.lines, "\n")+"\n"), 0o600)
	}
	return h
}

// remember appends to the file, so that consoles that are open together keep each other's lines.
func (h *history) remember(line string) {
	if strings.TrimSpace(line) == "" || (h.Len() > 0 && h.At(0) == line) {
		return
	}
	h.lines = append(h.lines, line)
	_ = os.MkdirAll(filepath.Dir(h.path), 0o700)
	file, err := os.OpenFile(h.path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return
	}
	defer file.Close()
	_, _ = file.WriteString(line + "\n")
}

// Add implements term.History, and adds nothing. The editor would add every line.
func (h *history) Add(string) {}

// Len implements term.History.
func (h *history) Len() int { return len(h.lines) }

// At implements term.History.
func (h *history) At(age int) string { return h.lines[len(h.lines)-1-age] }
