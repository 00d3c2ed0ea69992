package profile

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"slipway/definitions/fault"
	"slipway/definitions/shell"
	"slipway/launch/profile/internal/callgrind"
	"slipway/launch/profile/internal/gprof"
	"slipway/launch/profile/internal/lines"
	"slipway/launch/profile/internal/model"
	"slipway/launch/profile/internal/perf"
	"slipway/launch/profile/internal/tau"
)

// format is a kind of file that a tool writes.
type format struct {
	tool, pattern string
	// name reads a file's usual name, and is knows a file of any name by its start.
	name func(name string) (model.File, bool)
	is   func(head []byte) bool
	read func(b *model.Builder, in *lines.Reader, files []model.File, ranks int) error
}

// formats is in the order of preference, for a folder that has several.
var formats = []*format{
	{"tau", "profile.N.C.T", tau.Name, tau.IsFile, tau.ReadFiles},
	{"tau", "tauprofile.xml", tau.MergedName, tau.IsMerged, tau.ReadMerged},
	{"callgrind", "callgrind.out.N", callgrind.Name, callgrind.Is, callgrind.Read},
	{"gprof", "gprof.N.txt", rankedText("gprof."), gprof.Is, gprof.Read},
	{"perf", "perf.N.txt", rankedText("perf."), perf.Is, perf.Read},
}

func rankedText(prefix string) func(string) (model.File, bool) {
	return func(name string) (model.File, bool) {
		rest, hasPrefix := strings.CutPrefix(name, prefix)
		digits, hasSuffix := strings.CutSuffix(rest, ".txt")
		rank, ok := lines.Index(digits)
		return model.File{Rank: rank}, ok && hasPrefix && hasSuffix
	}
}

// found is the files of a run.
type found struct {
	format   *format
	files    []model.File
	warnings []string
	// alone is set if the source is one file.
	alone bool
}

func find(source Source) (*found, error) {
	info, err := os.Stat(source.Folder)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fault.New(fault.NotFound, "there is no profile at %s, which does not exist%s", source.Folder, because(source.Missing))
	}
	if err != nil {
		return nil, err
	}
	if !info.IsDir() {
		return findAlone(source.Folder)
	}
	names, err := list(source.Folder)
	if err != nil {
		return nil, err
	}
	if result, err := findByName(source.Folder, names); result != nil || err != nil {
		return result, err
	}
	return findByContent(source, names)
}

func list(folder string) ([]string, error) {
	const maxNames = 1_000_000
	directory, err := os.Open(folder)
	if err != nil {
		return nil, err
	}
	defer directory.Close()
	names, err := directory.Readdirnames(maxNames + 1)
	if len(names) > maxNames {
		return nil, fault.New(fault.Limit, "%s: a profile's folder may have at most 1,000,000 files", folder)
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	slices.Sort(names)
	return names, nil
}

func findAlone(path string) (*found, error) {
	for _, f := range formats {
		if file, ok := f.name(filepath.Base(path)); ok {
			file.Path = path
			return &found{format: f, files: []model.File{file}, alone: true}, nil
		}
	}
	start, err := head(path)
	if err != nil {
		return nil, err
	}
	if f := formatOf(path, start); f != nil {
		return &found{format: f, files: []model.File{{Path: path}}, alone: true}, nil
	}
	if err := unconverted(path, start); err != nil {
		return nil, err
	}
	return nil, fault.Problems{{File: path, Line: 1, Message: "this is not a profile of TAU or callgrind, nor the text of gprof or perf script"}}.Err()
}

func findByName(folder string, names []string) (*found, error) {
	var candidates []*found
	for _, f := range formats {
		if files := named(f, folder, names); len(files) > 0 {
			candidates = append(candidates, &found{format: f, files: files})
		}
	}
	metrics := &found{format: formats[0]}
	for _, name := range names {
		if !strings.HasPrefix(name, tau.MetricPrefix) {
			continue
		}
		if info, err := os.Stat(filepath.Join(folder, name)); err == nil && info.IsDir() {
			inner, err := list(filepath.Join(folder, name))
			if err != nil {
				return nil, err
			}
			metrics.files = append(metrics.files, named(metrics.format, filepath.Join(folder, name), inner)...)
		}
	}
	if len(metrics.files) > 0 {
		candidates = slices.Insert(candidates, 0, metrics)
	}
	if len(candidates) == 0 {
		return nil, nil
	}
	result := candidates[0]
	for _, other := range candidates[1:] {
		result.warnings = append(result.warnings, fmt.Sprintf("the folder also has %s, which was not read; give each run a folder of its own", other.format.pattern))
	}
	return result, nil
}

func named(f *format, folder string, names []string) (files []model.File) {
	for _, name := range names {
		if file, ok := f.name(name); ok {
			file.Path = filepath.Join(folder, name)
			files = append(files, file)
		}
	}
	return files
}

// findByContent serves a folder in which a user saved a tool's text under a name of their own.
func findByContent(source Source, names []string) (*found, error) {
	const maxOpened = 1000
	var candidates []*found
	var candidateNames []string
	var advice error
	for _, name := range names[:min(len(names), maxOpened)] {
		path := filepath.Join(source.Folder, name)
		start, err := head(path)
		if err != nil {
			continue
		}
		if f := formatOf(path, start); f != nil {
			candidates = append(candidates, &found{format: f, files: []model.File{{Path: path}}})
			candidateNames = append(candidateNames, name)
		}
		advice = cmp.Or(advice, unconverted(path, start))
	}
	switch {
	case len(candidates) == 1:
		return candidates[0], nil
	case len(candidates) > 1:
		return nil, fault.New(fault.Invalid, "%s has %d profiles, such as %s and %s; open one of them, or, if they are the ranks of one run, name them %s with the rank for N",
			source.Folder, len(candidates), candidateNames[0], candidateNames[1], candidates[0].format.pattern)
	case advice != nil:
		return nil, advice
	}
	var patterns []string
	for _, f := range formats {
		patterns = append(patterns, f.pattern)
	}
	return nil, fault.New(fault.NotFound, "there is no profile in %s (looked for %s)%s", source.Folder, strings.Join(patterns, ", "),
		because(cmp.Or(source.Missing, "the program may not have been instrumented, or may have been killed before it wrote one")))
}

func head(path string) ([]byte, error) {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil, cmp.Or(err, fault.Problems{{File: path, Message: "this is not a plain file"}}.Err())
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	start, err := io.ReadAll(io.LimitReader(file, 4096))
	return bytes.TrimPrefix(start, []byte("\ufeff")), err
}

func formatOf(path string, head []byte) *format {
	for _, f := range formats {
		if f.is(head) || f.pattern == "tauprofile.xml" && strings.HasSuffix(path, ".xml.gz") {
			return f
		}
	}
	return nil
}

// unconverted returns the advice for raw data, which only the tool can read, with the program at hand.
func unconverted(path string, head []byte) error {
	var command string
	switch name := shell.Word(filepath.Base(path)).Script(); {
	case bytes.HasPrefix(head, []byte("gmon\x01")), bytes.HasPrefix(head, []byte("gmon\x00")):
		command = "gprof -b -L --inline-file-names PROGRAM " + name + " > gprof.0.txt"
	case bytes.HasPrefix(head, []byte("PERFILE2")), bytes.HasPrefix(head, []byte("2ELIFREP")):
		command = "perf script -i " + name + " -F +pid,+srcline --full-source-path > perf.0.txt"
	default:
		return nil
	}
	return fault.Problems{{File: path, Message: "this is raw data; where it was recorded, turn it into text with: " + command}}.Err()
}

func because(cause string) string {
	if cause == "" {
		return ""
	}
	return "; " + cause
}
