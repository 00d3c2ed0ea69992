package export

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"slipway/definitions/fault"
	"slipway/launch/profile"
	"slipway/launch/profile/internal/tau"
)

// tauMark is in the metadata of every file, so that one which TAU itself wrote is never replaced.
const tauMark = "<attribute><name>Exported By</name><value>Slipway</value></attribute>"

// maxPathText bounds the names of the call paths, each of which spells out all its callers.
const maxPathText = 256 << 20

func isTAUExport(path string, entry fs.DirEntry) bool {
	if entry.IsDir() {
		return strings.HasPrefix(entry.Name(), tau.MetricPrefix)
	}
	var rank, thread int
	_, _ = fmt.Sscanf(entry.Name(), "profile.%d.0.%d", &rank, &thread)
	return entry.Type().IsRegular() && entry.Name() == tauFileName(rank, thread) && hasMark(path, tauMark)
}

func tauFileName(rank, thread int) string { return fmt.Sprintf("profile.%d.0.%d", rank, thread) }

// timer is the text of a row around its numbers. A timer with no name is not written.
type timer struct{ name, group string }

// timers has a timer for each region, edge and path of a run.
type timers struct {
	regions, edges, paths []timer
	// top, if it has a name, is a timer that is added above the roots of the paths.
	top timer
}

func writeTAU(ctx context.Context, folder string, s *selection, options Options) error {
	all, err := timersOf(s.Run)
	if err != nil {
		return err
	}
	if s.Tool == "callgrind" {
		s.warn("callgrind does not divide a function's exclusive values among its callers, " +
			"so they are 0 in the call-path rows")
	}
	if slices.ContainsFunc(s.threads, hasUncounted) {
		s.warn("where %s counted no calls the export says 1, because TAU's pprof hides a row that has none", s.Tool)
	}
	metadata := tauMetadata(options, s.warnings)
	for metric, name := range tauMetricNames(s.Run) {
		into := folder
		if len(s.Metrics) > 1 {
			into = filepath.Join(folder, tau.MetricPrefix+name)
			if err := os.Mkdir(into, 0o700); err != nil {
				return err
			}
		}
		file := tauFile{timers: all, run: s.Run, view: s.views[metric], metric: name, metadata: metadata}
		for _, thread := range s.threads {
			if err := ctx.Err(); err != nil {
				return err
			}
			path := filepath.Join(into, tauFileName(thread.Rank, thread.Thread))
			if err := createFile(path, func(w io.Writer) error { return file.write(w, thread) }); err != nil {
				return err
			}
		}
	}
	return nil
}

// tauMetadata returns the XML attributes that describe the export in each file.
func tauMetadata(options Options, warnings []string) string {
	details := [][2]string{{"Title", options.Title}, {"Warnings", strings.Join(warnings, ". ")}}
	var metadata strings.Builder
	for _, detail := range append(details, options.Details...) {
		if name, value := detail[0], detail[1]; value != "" {
			metadata.WriteString(tauAttribute("Slipway "+name, value))
		}
	}
	return metadata.String()
}

// timersOf names the rows of a run's regions, edges and paths.
func timersOf(run *profile.Run) (*timers, error) {
	all := &timers{
		regions: make([]timer, len(run.Regions)),
		edges:   make([]timer, len(run.Edges)),
		paths:   make([]timer, len(run.Paths)),
	}
	for i, name := range tauRegionNames(run) {
		all.regions[i] = timer{name, tauGroup(run.Regions[i].Group)}
	}
	under := func(caller string, callee int32) timer {
		return timer{caller + " => " + all.regions[callee].name, "TAU_CALLPATH|" + all.regions[callee].group}
	}
	// An edge is a row of two names, as TAU writes with TAU_CALLPATH_DEPTH=2. Where there are whole paths,
	// only the edges to overlapping regions are written, since those are in no path.
	for i, edge := range run.Edges {
		if len(run.Paths) == 0 || run.Regions[edge.Callee].Overlaps {
			all.edges[i] = under(all.regions[edge.Caller].name, edge.Callee)
		}
	}
	if hasCalledRoot(run.Paths) {
		all.top = timer{"[all stacks]", "TAU_UTILITY"}
	}
	text := 0
	for i, path := range run.Paths {
		caller := all.top.name
		if path.Parent != profile.NoParent {
			caller = cmp.Or(all.paths[path.Parent].name, all.regions[run.Paths[path.Parent].Region].name)
		}
		if caller != "" {
			all.paths[i] = under(caller, path.Region)
		}
		text += len(all.paths[i].name)
		if text > maxPathText {
			return nil, fault.New(fault.Limit, "the call paths take over 256 MiB in TAU's format; export as pprof or html")
		}
	}
	return all, nil
}

// hasCalledRoot reports whether a region starts some stacks and is called in others, as where perf lost the
// outer frames. TAU's format cannot say that: a root has no row but its region's, which is the sum of both.
func hasCalledRoot(paths []profile.Path) bool {
	roots := map[int32]bool{}
	for _, path := range paths {
		if path.Parent == profile.NoParent {
			roots[path.Region] = true
		}
	}
	return slices.ContainsFunc(paths, func(path profile.Path) bool {
		return path.Parent != profile.NoParent && roots[path.Region]
	})
}
