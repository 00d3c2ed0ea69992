package profile

import (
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
	"slipway/launch/profile/internal/model"
	"slipway/launch/profile/internal/tau"
)

// runFiles is the files of a run.
type runFiles struct {
	format   *format
	files    []model.File
	warnings []string
	// singleFile is set if the source is one file.
	singleFile bool
}

// find returns the files of the run at a source. It goes by their names, and failing that by their content.
func find(source Source) (*runFiles, error) {
	info, err := os.Stat(source.Folder)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fault.New(fault.NotFound, "there is no profile at %s, which does not exist%s",
			source.Folder, causeClause(source.Missing))
	}
	if err != nil {
		return nil, err
	}
	if !info.IsDir() {
		return findSingleFile(source.Folder)
	}
	names, err := listFolder(source.Folder)
	if err != nil {
		return nil, err
	}
	result, err := findByName(source.Folder, names)
	if result != nil || err != nil {
		return result, err
	}
	return findByContent(source, names)
}

func listFolder(folder string) ([]string, error) {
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

func findSingleFile(path string) (*runFiles, error) {
	for _, f := range formats {
		if file, ok := f.parseName(filepath.Base(path)); ok {
			file.Path = path
			return &runFiles{format: f, files: []model.File{file}, singleFile: true}, nil
		}
	}
	start, err := readHead(path)
	if err != nil {
		return nil, err
	}
	if f := formatOf(path, start); f != nil {
		return &runFiles{format: f, files: []model.File{{Path: path}}, singleFile: true}, nil
	}
	if err := rawDataError(path, start); err != nil {
		return nil, err
	}
	const message = "this is not a profile of TAU or callgrind, nor the text of gprof or perf script"
	return nil, fault.Problems{{File: path, Line: 1, Message: message}}.Err()
}

// findByName returns the files that have a tool's usual names, or nil if there are none.
func findByName(folder string, names []string) (*runFiles, error) {
	var candidates []*runFiles
	metrics, err := findInMetricFolders(folder, names)
	if err != nil {
		return nil, err
	}
	if len(metrics.files) > 0 {
		candidates = append(candidates, metrics)
	}
	for _, f := range formats {
		if files := filesOf(f, folder, names); len(files) > 0 {
			candidates = append(candidates, &runFiles{format: f, files: files})
		}
	}
	if len(candidates) == 0 {
		return nil, nil
	}
	result := candidates[0]
	for _, other := range candidates[1:] {
		result.warnings = append(result.warnings, fmt.Sprintf(
			"the folder also has %s, which was not read; give each run a folder of its own", other.format.pattern))
	}
	return result, nil
}

// findInMetricFolders returns TAU's files in the subfolders that it makes when a run has several metrics.
func findInMetricFolders(folder string, names []string) (*runFiles, error) {
	result := &runFiles{format: formats[0]}
	for _, name := range names {
		if !strings.HasPrefix(name, tau.MetricPrefix) {
			continue
		}
		subfolder := filepath.Join(folder, name)
		if info, err := os.Stat(subfolder); err != nil || !info.IsDir() {
			continue
		}
		inner, err := listFolder(subfolder)
		if err != nil {
			return nil, err
		}
		result.files = append(result.files, filesOf(result.format, subfolder, inner)...)
	}
	return result, nil
}

func filesOf(f *format, folder string, names []string) (files []model.File) {
	for _, name := range names {
		if file, ok := f.parseName(name); ok {
			file.Path = filepath.Join(folder, name)
			files = append(files, file)
		}
	}
	return files
}

// findByContent serves a folder in which a user saved a tool's text under a name of their own.
func findByContent(source Source, names []string) (*runFiles, error) {
	const maxOpened = 1000
	var candidates []*runFiles
	var candidateNames []string
	var advice error
	for _, name := range names[:min(len(names), maxOpened)] {
		path := filepath.Join(source.Folder, name)
		start, err := readHead(path)
		if err != nil {
			continue
		}
		if f := formatOf(path, start); f != nil {
			candidates = append(candidates, &runFiles{format: f, files: []model.File{{Path: path}}})
			candidateNames = append(candidateNames, name)
		}
		if advice == nil {
			advice = rawDataError(path, start)
		}
	}
	switch {
	case len(candidates) == 1:
		return candidates[0], nil
	case len(candidates) > 1:
		return nil, fault.New(fault.Invalid, "%s has %d profiles, such as %s and %s; "+
			"open one of them, or, if they are the ranks of one run, name them %s with the rank for N",
			source.Folder, len(candidates), candidateNames[0], candidateNames[1], candidates[0].format.pattern)
	case advice != nil:
		return nil, advice
	}
	var patterns []string
	for _, f := range formats {
		patterns = append(patterns, f.pattern)
	}
	const likelyCause = "the program may not have been instrumented, or may have been killed before it wrote one"
	return nil, fault.New(fault.NotFound, "there is no profile in %s (looked for %s); %s",
		source.Folder, strings.Join(patterns, ", "), cmp.Or(source.Missing, likelyCause))
}

func causeClause(cause string) string {
	if cause == "" {
		return ""
	}
	return "; " + cause
}
