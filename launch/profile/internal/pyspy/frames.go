package pyspy

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"slipway/launch/profile/internal/lines"
	"slipway/launch/profile/internal/model"
	"slipway/launch/profile/internal/symbol"
)

var (
	// compiledSource matches the files that native frames have, in place of a library, if that has debug information.
	compiledSource = regexp.MustCompile(`(?i)\.(?:[ch](?:c|h|pp|xx)?|tcc|inc|f(?:or|\d\d)?|s|rs|cu|pyx|px[di])$`)
	// installed matches the standard library and installed packages, whose time goes to the user's line that calls them.
	installed = regexp.MustCompile(`^<|/lib(?:64)?/python[\d.]+t?/|/(?:site|dist)-packages/`)
	// mpi4py matches its extension module and that module's sources, and method what users call there.
	mpi4py = regexp.MustCompile(`(?:^|/)mpi4py/MPI[./]`)
	method = regexp.MustCompile(`^[A-Za-z][a-z]+(?:_[a-z]+)*$`)
)

// frame is a level of a stack. Its region is made only once a stack keeps it, since most are inside MPI calls.
type frame struct {
	region   model.Region
	line     int
	isPython bool
	// isOwn is set for Python code that is neither the standard library nor an installed package.
	isOwn bool
}

// parseFrame reads "FUNCTION (FILE:LINE" or "FUNCTION (LIBRARY", where either part may hold brackets.
func parseFrame(text string) frame {
	open := strings.Index(text, " (/")
	if open < 0 {
		open = strings.LastIndex(text, " (")
	}
	if open < 0 {
		return frame{region: model.Region{Name: text, Label: text}}
	}
	name, place := text[:open], text[open+2:]
	var f frame
	if colon := strings.LastIndexByte(place, ':'); colon >= 0 {
		if line, ok := lines.Index(place[colon+1:]); ok {
			place, f.line = place[:colon], line
		}
	}
	// Python's frames have line 0 while a module starts, and py-spy then leaves it out.
	f.isPython = strings.HasSuffix(place, ".py") || strings.HasPrefix(place, "<") ||
		(f.line > 0 && !compiledSource.MatchString(place))
	f.isOwn = f.isPython && !installed.MatchString(place)
	switch {
	case !f.isPython && mpi4py.MatchString(place) && method.MatchString(name):
		name = "mpi4py." + name
		f.region = model.Region{Name: name, Label: name, Group: model.MPIGroup, Kind: model.MPI}
	case f.isPython && strings.HasPrefix(place, "<"):
		f.region = model.Region{Name: name, Label: name, Group: place}
	case f.isPython:
		f.region = model.Region{Name: name, Label: name, File: place}
	case f.line > 0:
		f.region = nativeRegion(name, "", place)
	default:
		f.region = nativeRegion(name, place, "")
	}
	return f
}

func nativeRegion(name, library, file string) model.Region {
	if call, ok := model.MPICall(name, library); ok {
		return call
	}
	// py-spy gives the address of a function that it cannot name.
	if strings.HasPrefix(name, "0x") {
		name = "[" + strings.Trim(path.Base(library+file), "[]") + "]"
	}
	return model.Region{
		Name:  symbol.Bare(name, file),
		Label: name,
		Group: library,
		File:  file,
		Kind:  model.Classify(name, library),
	}
}

// readFrames returns the frames in a stack's text, the innermost first.
func (r *reader) readFrames(text string) []model.Frame {
	var frames []frame
	for part := range strings.SplitSeq(strings.TrimSuffix(text, ")"), ");") {
		f, known := r.frames[part]
		if !known {
			part = strings.Clone(part)
			f = parseFrame(part)
			r.frames[part] = f
		}
		frames = append(frames, f)
	}
	if text == "" {
		frames = []frame{parseFrame("[unknown]")}
	}
	// The native frames that start a thread say nothing.
	frames = frames[max(0, slices.IndexFunc(frames, func(f frame) bool { return f.isPython })):]

	var stack []model.Frame
	for _, f := range untilMPICall(frames) {
		next := model.Frame{Region: r.region(f), Line: model.NoLine}
		if f.isOwn {
			next.Line = r.b.Line(f.region.File, f.line)
		}
		if f.isPython || len(stack) == 0 || stack[len(stack)-1] != next {
			stack = append(stack, next)
		}
	}
	slices.Reverse(stack)
	return stack
}

// untilMPICall cuts a stack, the outermost frame first, after its MPI call. That is mpi4py's method where py-spy
// could name it, since one such as allreduce is made of other calls than the user would expect.
func untilMPICall(frames []frame) []frame {
	isCall := func(f frame) bool { return f.region.Group == model.MPIGroup }
	call := slices.IndexFunc(frames, isCall)
	if call < 0 {
		return frames
	}
	// Only the call within tells that a method is one of MPI's files.
	for _, inner := range frames[call:] {
		if isCall(inner) && inner.region.Kind == model.IO {
			frames[call] = inner
			break
		}
	}
	return frames[:call+1]
}

// region returns the id of a frame's region. py-spy does not tell where a function starts,
// so the least of its lines stands for that.
func (r *reader) region(f frame) int32 {
	id := r.b.Region(f.region)
	region := &r.b.Regions[id]
	if region.File != "" && f.line > 0 && (region.Line == 0 || f.line < region.Line) {
		region.Line = f.line
	}
	return id
}
