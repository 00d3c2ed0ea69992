package reports

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"slipway/resourcemgr"
)

// The severities of findings. A doubt is only counted, and not against the program.
const (
	severityError = "error"
	severityLeak  = "warning"
	severityDoubt = "doubt"
)

// maxFrames is the most frames of one stack that are kept.
const maxFrames = 12

// judge tells the program's findings from those of MPI's libraries, and finds the program's lines in them.
type judge struct {
	// program is its path on the host, and libraries how the names of MPI's start.
	program   string
	libraries []string
	sources   *Sources
}

// owner is whose code a stack is in.
type owner int

const (
	nobody owner = iota
	user
	mpi
)

var (
	mpiCall = regexp.MustCompile(`^P?MPI_[A-Z]`)
	// startOrEnd are the calls that take none of the program's memory, and forUser those that allocate it.
	startOrEnd = regexp.MustCompile(`(?i)^p?mpi_(init|init_thread|finalize)(_f08)?_*$`)
	forUser    = regexp.MustCompile(`(?i)^p?mpi_alloc_mem`)
	fortran    = regexp.MustCompile(`(?i)\.f(\d\d|or|tn|pp)?$`)
)

// weigh returns a finding as the user gets it, without ranks, or nil if it is a library's own.
func (j *judge) weigh(f finding) *weighed {
	if j.isNoise(f) {
		return nil
	}
	m := resourcemgr.Message{Severity: severityError, Message: shorten(f.text), Stack: j.outline(f.stack)}
	if f.class == leak {
		m.Severity = severityLeak
	}
	if f.class == leak && isFortranMain(m.Stack) {
		m.Severity = severityDoubt
	}
	if call := j.lastMPICall(f.stack); call != "" {
		m.Message += ", in " + shorten(call)
	}
	if at := place(m.Stack); at >= 0 {
		m.File, m.Line = m.Stack[at].File, m.Stack[at].Line
		if at == 0 {
			m.Column = f.column
		}
	}
	for _, earlier := range f.earlier[:min(len(f.earlier), 3)] {
		// Where MPI keeps its copy of the program's data says nothing.
		if len(earlier.stack) > 0 && (f.class != unsetValue || j.owner(earlier.stack) != mpi) {
			m.Related = append(m.Related, resourcemgr.Related{Message: earlier.what, Stack: j.outline(earlier.stack)})
		}
	}
	return &weighed{kind: f.kind, Message: m}
}

func (j *judge) isNoise(f finding) bool {
	where := j.owner(f.stack)
	isUsers := func(e event) bool { return j.owner(e.stack) == user }
	switch f.class {
	case crash:
		return false
	case leak:
		// A block that no call of the program led to is that of a library's thread or constructor.
		return where == mpi || where == nobody && slices.ContainsFunc(f.stack[min(1, len(f.stack)):], isNamed)
	case unsetValue:
		origin := slices.IndexFunc(f.earlier, func(e event) bool { return e.what == leftUnset })
		if origin >= 0 && j.owner(f.earlier[origin].stack) != nobody {
			return j.owner(f.earlier[origin].stack) == mpi
		}
		return where == mpi && (origin >= 0 || !slices.ContainsFunc(f.earlier, isUsers))
	}
	// Any other call of MPI may have been given a bad pointer or handle.
	isOnItsOwn := !slices.ContainsFunc(f.stack, j.isProgram) || slices.ContainsFunc(f.stack, func(call frame) bool {
		return startOrEnd.MatchString(call.function)
	})
	return where == mpi && isOnItsOwn && !slices.ContainsFunc(f.earlier, isUsers)
}

func isNamed(call frame) bool { return call.object != "" }

// owner looks at the calls within the innermost of the user's sources.
func (j *judge) owner(stack []frame) owner {
	found := nobody
	for _, call := range stack {
		switch {
		case forUser.MatchString(call.function):
			return user
		case j.isMPI(call):
			found = mpi
		case j.isProgram(call) && found == nobody:
			found = user
		}
		if j.isSource(call) {
			break
		}
	}
	return found
}

func (j *judge) inLibrary(call frame) bool {
	name := path.Base(call.object)
	return slices.ContainsFunc(j.libraries, func(start string) bool { return strings.HasPrefix(name, start) })
}

// isMPI also knows an MPI that is linked into the program.
func (j *judge) isMPI(call frame) bool {
	return j.inLibrary(call) || mpiCall.MatchString(call.function) && !j.isSource(call)
}

// isSource reports whether a call is in a file of the user's project.
func (j *judge) isSource(call frame) bool {
	_, isOwn := j.sources.locate(call, j.program)
	return isOwn && !j.inLibrary(call)
}

// isProgram also holds for code without lines, and for that of the system's headers.
func (j *judge) isProgram(call frame) bool {
	return j.isSource(call) || call.object == j.program && call.object != "" && call.function != "_start"
}

// lastMPICall returns the function of MPI that the user's code has called, if a stack is within one.
func (j *judge) lastMPICall(stack []frame) (name string) {
	for _, call := range stack {
		if j.isSource(call) {
			break
		}
		if mpiCall.MatchString(call.function) {
			name = strings.TrimPrefix(call.function, "P")
		}
	}
	return name
}

// outline keeps the program's frames, the library calls that these make, and the innermost frame.
func (j *judge) outline(stack []frame) (frames []resourcemgr.Frame) {
	// Inlined templates may fill a stack, and must leave room for the user's sources.
	isKept := j.isSource
	if !slices.ContainsFunc(stack, isKept) {
		isKept = j.isProgram
	}
	isAllKept := !slices.ContainsFunc(stack, isKept)
	for i, call := range stack {
		kept := resourcemgr.Frame{Function: shorten(call.function)}
		switch {
		case len(frames) == maxFrames:
			return frames
		case isKept(call) && call.file != "":
			kept.File, _ = j.sources.locate(call, j.program)
			kept.Line = call.line
		case isKept(call) || isAllKept || i == 0 || i+1 < len(stack) && isKept(stack[i+1]):
			kept.Object = shorten(call.object[strings.LastIndex(call.object, "/")+1:])
		default:
			continue
		}
		frames = append(frames, kept)
	}
	return frames
}

// place returns the index of the innermost frame that has a file, or -1.
func place(stack []resourcemgr.Frame) int {
	return slices.IndexFunc(stack, func(call resourcemgr.Frame) bool { return call.File != "" })
}

// isFortranMain reports whether a block was allocated by Fortran's main program itself. The standard saves that
// program's variables, but gfortran has them on the stack, so that their blocks seem lost at the end.
func isFortranMain(stack []resourcemgr.Frame) bool {
	own := slices.DeleteFunc(slices.Clone(stack), func(call resourcemgr.Frame) bool { return call.File == "" })
	return len(own) == 2 && own[1].Function == "main" && fortran.MatchString(own[1].File) && own[0].File == own[1].File
}
