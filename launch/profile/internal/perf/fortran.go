package perf

import (
	"slices"
	"strings"

	"slipway/launch/profile/internal/model"
)

var fortranIO = model.Region{Name: "[Fortran I/O]", Group: "libgfortran", Kind: model.IO}

// nameFortranIO finds the I/O statements in the stacks of a file. gfortran's _gfortran_transfer functions jump into
// others, which have no name in a stripped library, and so do intrinsics such as matmul. So a line counts as an I/O
// statement if any of its samples in that library reads, writes or converts a number.
func (r *reader) nameFortranIO() {
	if !slices.Contains(r.origins, ofFortran) {
		return
	}
	isStatement := map[int32]bool{}
	for _, s := range r.stacks {
		inner, line := r.inFortranLibrary(s)
		if slices.ContainsFunc(inner, r.transfers) {
			isStatement[line] = true
		}
	}
	for _, s := range r.stacks {
		inner, line := r.inFortranLibrary(s)
		if isStatement[line] && r.b.Regions[inner[len(inner)-1].Region].Label == "[unknown]" {
			inner[len(inner)-1].Region = r.add(fortranIO, ofFortran)
		}
	}
}

// inFortranLibrary returns the innermost line of a stack and the frames under it, if that line calls gfortran's library.
func (r *reader) inFortranLibrary(s stack) (inner []model.Frame, line int32) {
	frames := r.frames[s.from:s.to]
	at := slices.IndexFunc(frames, func(frame model.Frame) bool { return frame.Line != model.NoLine })
	if at < 1 || r.origins[frames[at-1].Region] != ofFortran {
		return nil, model.NoLine
	}
	return frames[:at], frames[at].Line
}

func (r *reader) transfers(frame model.Frame) bool {
	region := &r.b.Regions[frame.Region]
	return region.Kind == model.IO || strings.Contains(region.Name, "printf") || strings.Contains(region.Name, "strto")
}
