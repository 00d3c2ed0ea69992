package profile

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"slipway/definitions/fault"
	"slipway/launch/profile/internal/model"
)

// LinesReport is one metric of a run by source line, summed over the chosen threads.
type LinesReport struct {
	Tool     string       `json:"tool"`
	Metric   string       `json:"metric"`
	Unit     Unit         `json:"unit"`
	Total    float64      `json:"total" jsonschema:"The total of the report with the same metric, rank and thread."`
	File     string       `json:"file,omitempty" jsonschema:"The absolute path of the file that was asked for."`
	Source   SourceText   `json:"source,omitzero" jsonschema:"That file as it is now."`
	Lines    []LineReport `json:"lines" jsonschema:"The lines of that file that have values, in their order."`
	Files    []FileReport `json:"files" jsonschema:"The files that have lines. The largest exclusive value comes first."`
	Hottest  []FileLine   `json:"hottest" jsonschema:"The 20 lines of all files with the largest exclusive values."`
	Warnings []string     `json:"warnings,omitempty"`
}

// LineReport is a line's share of a report.
type LineReport struct {
	Line      int     `json:"line"`
	Exclusive float64 `json:"exclusive" jsonschema:"In the line itself, and in the libraries without source lines that it calls, such as MPI."`
	Inclusive float64 `json:"inclusive" jsonschema:"In the line and all that it calls."`
	MPI       float64 `json:"mpi" jsonschema:"The part of the inclusive value that is in MPI."`
}

// FileLine is a line of any file.
type FileLine struct {
	File string `json:"file"`
	LineReport
}

// FileReport is a source file's share of a report.
type FileReport struct {
	File      string  `json:"file"`
	Exclusive float64 `json:"exclusive" jsonschema:"The sum over its lines."`
}

// Lines reports on the lines of a local file. Without a file, it gives only the files and the hottest lines.
func (r *Run) Lines(query Query, file string) (*LinesReport, error) {
	view, err := r.Select(query)
	if err != nil {
		return nil, err
	}
	if len(r.SourceLines) == 0 {
		return nil, r.noLinesError()
	}
	if view.calls {
		return nil, fault.At("metric", "calls are counted for regions, and not for lines")
	}
	all := r.AllLines(view)
	report := &LinesReport{
		Tool:     r.Tool,
		Metric:   view.Metric.Name,
		Unit:     view.Metric.Unit,
		Total:    r.total(view),
		Lines:    []LineReport{},
		Files:    filesOfLines(all),
		Hottest:  hottestLines(all),
		Warnings: slices.Clone(r.Warnings),
	}
	if file == "" {
		return report, nil
	}
	report.File, err = report.resolve(file)
	if err != nil {
		return nil, err
	}
	report.chooseFile(all)
	report.Source = r.ReadSource(report.File)
	return report, nil
}

// noLinesError says why a run has no lines, and how to get them.
func (r *Run) noLinesError() error {
	advice := "build the program with -g, and profile it with perf, callgrind or tau-exec"
	switch r.Tool {
	case "gprof":
		advice = "gprof measures only functions, so use perf or callgrind"
	case "tau":
		advice = "TAU has them only in its samples, so use tau-exec or perf on a program that was built with -g"
	}
	return fault.New(fault.Unsupported, "this profile has no source lines; %s", advice)
}

// AllLines returns every line that has a value in a view, sorted by file and line.
func (r *Run) AllLines(view *View) []FileLine {
	if view.calls {
		return nil
	}
	sums := make([]LineReport, len(r.SourceLines))
	for _, thread := range view.Threads {
		for i, id := range thread.Lines.IDs {
			row := thread.Lines.Row(i)
			sums[id].Exclusive += view.Exclusive(row)
			sums[id].Inclusive += view.Inclusive(row)
		}
		for i, id := range thread.LinesInMPI.IDs {
			sums[id].MPI += view.Inclusive(thread.LinesInMPI.Row(i))
		}
	}
	// Several paths on the cluster may be of one local file.
	merged := map[model.SourceLine]FileLine{}
	for id, sum := range sums {
		if sum == (LineReport{}) {
			continue
		}
		place := r.SourceLines[id]
		line := merged[place]
		line.File, line.Line = place.File, place.Line
		line.Exclusive += sum.Exclusive
		line.Inclusive += sum.Inclusive
		line.MPI += sum.MPI
		merged[place] = line
	}
	return slices.SortedFunc(maps.Values(merged), func(a, b FileLine) int {
		return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line)
	})
}

// total sums the exclusive values of a view, without the regions that overlap.
func (r *Run) total(view *View) (total float64) {
	for _, thread := range view.Threads {
		ofThread := 0.0
		for i, id := range thread.Regions.IDs {
			if !r.Regions[id].Overlaps {
				ofThread += view.Exclusive(thread.Regions.Row(i))
			}
		}
		total += ofThread
	}
	return total
}

func filesOfLines(all []FileLine) []FileReport {
	files := []FileReport{}
	for i, line := range all {
		if i == 0 || all[i-1].File != line.File {
			files = append(files, FileReport{File: line.File})
		}
		files[len(files)-1].Exclusive += line.Exclusive
	}
	slices.SortStableFunc(files, func(a, b FileReport) int { return cmp.Compare(b.Exclusive, a.Exclusive) })
	return files
}

func hottestLines(all []FileLine) []FileLine {
	const most = 20
	lines := slices.DeleteFunc(append([]FileLine{}, all...), func(line FileLine) bool { return line.Exclusive == 0 })
	slices.SortStableFunc(lines, func(a, b FileLine) int { return cmp.Compare(b.Exclusive, a.Exclusive) })
	return lines[:min(len(lines), most)]
}

// resolve returns a file's absolute path. A relative name that is not here may be the end of a path in the profile.
func (l *LinesReport) resolve(file string) (string, error) {
	_, err := os.Stat(file)
	if err == nil || filepath.IsAbs(file) {
		return filepath.Abs(file)
	}
	var found []string
	for _, other := range l.Files {
		if filepath.IsAbs(other.File) && namesFile(file, other.File) {
			found = append(found, other.File)
		}
	}
	switch len(found) {
	case 0:
		return filepath.Abs(file)
	case 1:
		return found[0], nil
	}
	return "", fault.At("file", "%s could be any of %s; give more of its path", file, strings.Join(found, ", "))
}

// chooseFile fills in the lines of the report's file. A file of the same name elsewhere is only a warning.
func (l *LinesReport) chooseFile(all []FileLine) {
	at := slices.IndexFunc(l.Files, func(f FileReport) bool { return f.File == l.File })
	if at < 0 {
		at = slices.IndexFunc(l.Files, func(f FileReport) bool { return namesFile(f.File, l.File) })
	}
	if at >= 0 {
		for _, line := range all {
			if line.File == l.Files[at].File {
				l.Lines = append(l.Lines, line.LineReport)
			}
		}
		return
	}
	for _, other := range l.Files {
		if filepath.Base(other.File) == filepath.Base(l.File) {
			l.Warnings = append(l.Warnings, fmt.Sprintf(
				"the profile has no lines of %s, but has those of %s; if that is the same file, give a sourceMap",
				l.File, other.File))
			return
		}
	}
}

// namesFile reports whether a path in a profile leads to a local file, or is relative and is the end of its path.
func namesFile(recorded, local string) bool {
	if !filepath.IsAbs(recorded) {
		return strings.HasSuffix(local, string(filepath.Separator)+filepath.Clean(recorded))
	}
	recordedInfo, err := os.Stat(recorded)
	if err != nil {
		return false
	}
	localInfo, err := os.Stat(local)
	return err == nil && os.SameFile(recordedInfo, localInfo)
}
