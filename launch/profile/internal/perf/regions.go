package perf

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"slipway/launch/profile/internal/model"
	"slipway/launch/profile/internal/symbol"
)

// function is what tells one region from another. All but its name may be empty.
type function struct{ name, object, file string }

// origin says whose code a region is.
type origin uint8

const (
	// ofProgram is the user's code, and any library that is not one of those below.
	ofProgram origin = iota
	// ofSystem is the C library, the kernel, and addresses in no file. All kinds of work end up in them.
	ofSystem
	// ofMPI is the inside of an MPI library or of its transport, and ofCall is an MPI call.
	ofMPI
	ofCall
	// ofFortran is gfortran's library.
	ofFortran
)

var (
	systemObject = regexp.MustCompile(`^(?:\[.*|lib(?:c|pthread)[.-].*|.*\.ko(?:\.\w+)?)$`)
	transport    = regexp.MustCompile(`^lib(?:uc[pstc]|uct_\w+|fabric|pmix|psm2|ibverbs|hcoll|cxi)\.so`)
)

var (
	// unknownCall takes the samples in MPI whose stack does not reach the call.
	unknownCall = model.Region{Name: "[MPI, call unknown]", Group: model.MPIGroup, Kind: model.MPI}
	// threadsOfMPI takes MPI's progress threads. They run beside the program, which does not wait in them.
	threadsOfMPI = model.Region{Name: "[MPI's own threads]", Group: model.MPIGroup, Overlaps: true}
)

// region returns the id of a function. The least line that is given for it counts as its start.
func (r *reader) region(f function, line int) int32 {
	id, known := r.regions[f]
	if !known {
		id = r.add(describe(f))
		r.regions[f] = id
	}
	region := &r.b.Regions[id]
	if region.File != "" && line > 0 && (region.Line == 0 || line < region.Line) {
		region.Line = line
	}
	return id
}

func (r *reader) add(region model.Region, from origin) int32 {
	id := r.b.Region(region)
	if int(id) == len(r.origins) {
		r.origins = append(r.origins, from)
	}
	return id
}

// line returns the id of a line in a region. The system's libraries may have lines too, which are not the user's.
func (r *reader) line(region int32, file string, line int) int32 {
	if r.origins[region] != ofProgram || model.IsSystem(r.b.Regions[region].Group) {
		return model.NoLine
	}
	return r.b.Line(file, line)
}

func describe(f function) (model.Region, origin) {
	name, library := symbol.Bare(f.name, f.file), path.Base(f.object)
	if call, ok := model.MPICall(name, f.object); ok {
		return call, ofCall
	}
	region := model.Region{Name: name, Label: f.name, Group: f.object, File: f.file}
	// A function of the user's may be named read or open, and an inlined one has no object that would tell.
	if f.object != "" || strings.HasPrefix(name, "_") {
		region.Kind = model.Classify(name, f.object)
	}
	// All that a stripped library does is one region, named as perf report names it.
	if f.name == "[unknown]" && f.object != "" {
		region.Name = "[" + strings.Trim(library, "[]") + "]"
	}
	switch {
	case model.IsMPILibrary(f.object), transport.MatchString(library):
		return region, ofMPI
	case strings.HasPrefix(library, "libgfortran."):
		return region, ofFortran
	case systemObject.MatchString(library), f == function{name: "[unknown]"}:
		return region, ofSystem
	}
	return region, ofProgram
}

// enteringMPI returns the index of the outermost frame in MPI's libraries, or -1 if there is none or an MPI call is named.
func (r *reader) enteringMPI(frames []model.Frame) int {
	outermost := -1
	for i, frame := range frames {
		switch r.origins[frame.Region] {
		case ofCall:
			return -1
		case ofMPI:
			outermost = i
		}
	}
	return outermost
}

// isStartOfThread reports whether these outer frames are only those with which the C library starts a thread.
func (r *reader) isStartOfThread(frames []model.Frame) bool {
	isOther := func(frame model.Frame) bool { return r.origins[frame.Region] != ofSystem }
	return len(frames) > 0 && r.b.Regions[frames[0].Region].Group != "[unknown]" && !slices.ContainsFunc(frames, isOther)
}

// isOrphan reports whether a stack has only the system's frames, none of which does I/O.
func (r *reader) isOrphan(frames []model.Frame) bool {
	return !slices.ContainsFunc(frames, func(frame model.Frame) bool {
		return r.origins[frame.Region] != ofSystem || r.b.Regions[frame.Region].Kind != model.Computing
	})
}
