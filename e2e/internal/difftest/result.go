package difftest

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// projectFile is where slipway import saves its launch.
const projectFile = "slipway.toml"

// result is what has come of one submission.
type result struct {
	folder  string
	refused bool
	// said is the submit command's standard error.
	said string
	// warnings are those of Slipway's job.
	warnings []string
	// ids has the numbers of the job and of its parts.
	ids []string
	// printed is the output of the case's "then".
	printed, record string
	files           []file
	// end is Slipway's state with the exit code or signal. For the scheduler's own job it is a pattern for that.
	end string
}

type file struct {
	name, text string
	mode       fs.FileMode
}

func readFiles(folder string) (files []file, err error) {
	err = fs.WalkDir(os.DirFS(folder), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == "." || name == "job.sh" || name == projectFile {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		var text []byte
		if info.Mode().IsRegular() {
			text, err = os.ReadFile(filepath.Join(folder, name))
		}
		files = append(files, file{name: name, text: string(text), mode: info.Mode()})
		return err
	})
	return files, err
}

// ownVariable matches the variables that Slipway may add.
var ownVariable = regexp.MustCompile(`^SLIPWAY_\w+=.*`)

// mask takes out of a result's text what may differ between two jobs.
type mask struct {
	folder string
	ids    []string
	ignore []*regexp.Regexp
}

func (m mask) apply(text string) string {
	text = ownVariable.ReplaceAllString(strings.ReplaceAll(text, m.folder, "@FOLDER@"), "")
	for _, pattern := range m.ignore {
		// A group called keep stays.
		text = pattern.ReplaceAllString(text, "${keep}")
	}
	return number.ReplaceAllStringFunc(text, func(digits string) string {
		switch {
		case slices.Contains(m.ids, digits):
			return "@ID@"
		case slices.Contains(m.ids, strings.TrimLeft(digits, "0")):
			return "0@ID@"
		}
		return digits
	})
}

// lines returns what the mask leaves of each line of a text, after a title.
func (m mask) lines(title, text string) (lines []string) {
	for line := range strings.Lines(text) {
		line = strings.TrimSuffix(line, "\n")
		if left := m.apply(line); left != "" || line == "" {
			lines = append(lines, title+": "+left)
		}
	}
	return lines
}

// lines returns the record, the output of "then" and the files as text.
func (r result) lines(m mask) []string {
	var files [][]string
	for _, f := range r.files {
		if name := m.apply(f.name); name != "" {
			files = append(files, append([]string{fmt.Sprint("file ", name, " ", f.mode)}, m.lines(name, f.text)...))
		}
	}
	// Ids have their part in the order of names.
	slices.SortFunc(files, slices.Compare)
	return slices.Concat(m.lines("record", r.record), m.lines("then", r.printed), slices.Concat(files...))
}

// differences returns what the scheduler's own job has and Slipway's lacks, after "-", and the reverse after "+".
func differences(own, slipway result, ignore []*regexp.Regexp) (found []string) {
	switch {
	case own.refused && slipway.refused:
		return nil
	case own.refused:
		return []string{"- refused: " + own.said}
	case slipway.refused:
		return []string{"+ refused: " + slipway.said}
	}
	// A small id is also a count of something, so both results lose the ids of both jobs.
	ids := slices.Concat(own.ids, slipway.ids)
	ownMask, slipwayMask := mask{own.folder, ids, ignore}, mask{slipway.folder, ids, ignore}
	want, got := own.lines(ownMask), slipway.lines(slipwayMask)
	found = slices.Concat(surplus("- ", want, got), surplus("+ ", got, want))
	if len(found) == 0 && !slices.Equal(want, got) {
		found = slices.Concat([]string{"the order differs"}, surplus("- ", want, nil), surplus("+ ", got, nil))
	}
	// Slipway may have warnings of its own.
	warnings := slipwayMask.lines("warning", strings.Join(slipway.warnings, "\n"))
	for line := range strings.Lines(own.said) {
		found = append(found, surplus("- ", ownMask.lines("warning", strings.TrimSpace(line)), warnings)...)
	}
	if matches, _ := regexp.MatchString(`^(?:`+own.end+`)(?: |$)`, slipway.end); !matches {
		found = slices.Concat(found, ownMask.lines("- end", own.end), slipwayMask.lines("+ end", slipway.end))
	}
	return found
}

// surplus returns the lines that others lacks, each after a sign.
func surplus(sign string, lines, others []string) (found []string) {
	left := map[string]int{}
	for _, line := range others {
		left[line]++
	}
	for _, line := range lines {
		left[line]--
		if left[line] < 0 {
			found = append(found, sign+line)
		}
	}
	return found
}
