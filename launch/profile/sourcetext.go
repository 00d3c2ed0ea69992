package profile

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"slipway/definitions/document"
)

// SourceText is a source file as it is now on this machine, which may not be as it was built.
type SourceText struct {
	Text    []string `json:"text,omitempty" jsonschema:"The file's lines as they are now, without their ends. Left out if it cannot be read."`
	Changed bool     `json:"changed,omitempty" jsonschema:"The file was modified after the run, so the values may belong to other lines."`
	Problem string   `json:"problem,omitempty" jsonschema:"Why the text is left out, or that it has changed, in words."`
}

// IsLocalPath leaves out relative paths, and those that Windows would look for on another host.
func IsLocalPath(file string) bool {
	return filepath.IsAbs(file) && !strings.HasPrefix(filepath.ToSlash(file), "//")
}

// ReadSource reads a source file of the run.
func (r *Run) ReadSource(file string) SourceText {
	lastLine := 0
	for _, line := range r.SourceLines {
		if line.File == file {
			lastLine = max(lastLine, line.Line)
		}
	}
	absent := SourceText{Problem: file + " is not on this machine"}
	if lastLine > 0 {
		absent.Problem += "; a launch's sync or sourceMap says where the sources are"
	}
	if !IsLocalPath(file) {
		return absent
	}
	info, err := os.Stat(file)
	if os.IsNotExist(err) {
		return absent
	}
	if err != nil {
		return SourceText{Problem: err.Error()}
	}
	data, err := document.ReadFile(file)
	if err != nil {
		return SourceText{Problem: err.Error()}
	}
	text := document.Text(data)
	if strings.ContainsRune(text, 0) {
		return SourceText{Problem: file + " is not a text file"}
	}

	var source SourceText
	for line := range strings.Lines(text) {
		source.Text = append(source.Text, strings.TrimSuffix(line, "\n"))
	}
	switch {
	case !r.Began.IsZero() && info.ModTime().After(r.Began):
		source.Problem = file + " has changed since the run, so the values may belong to other lines"
	case lastLine > len(source.Text):
		source.Problem = fmt.Sprintf(
			"%s ends at line %d, but the run has values for line %d, so it is not the file that was built",
			file, len(source.Text), lastLine)
	}
	source.Changed = source.Problem != ""
	return source
}

// HotLine is one of the costliest lines of a run.
type HotLine struct {
	FileLine
	Text    string `json:"text,omitempty" jsonschema:"The line itself, if its file is here and has not changed."`
	Changed bool   `json:"changed,omitempty" jsonschema:"Its file was modified after the run."`
}

// quoteLines adds their text to lines, reading each file once.
func (r *Run) quoteLines(lines []FileLine) []HotLine {
	quoted, sources := []HotLine{}, map[string]SourceText{}
	for _, line := range lines {
		source, read := sources[line.File]
		if !read {
			source = r.ReadSource(line.File)
			sources[line.File] = source
		}
		hot := HotLine{FileLine: line, Changed: source.Changed}
		if !source.Changed && line.Line <= len(source.Text) {
			hot.Text = strings.TrimSpace(source.Text[line.Line-1])
		}
		quoted = append(quoted, hot)
	}
	return quoted
}
