package model

import "slices"

// NoLine stands for a line that is unknown, or is not the user's.
const NoLine = -1

// Line returns the id of a source line. It is NoLine for an unknown line, and for one of the system's headers.
func (b *Builder) Line(file string, line int) int32 {
	if file == "" || line <= 0 || IsSystem(file) {
		return NoLine
	}
	known := len(b.SourceLines)
	id := intern(b.lineIDs, &b.SourceLines, SourceLine{file, line})
	if len(b.SourceLines) > known {
		b.nameBytes += len(file)
	}
	return id
}

// AddLine adds to a line of the open thread, unless it is NoLine. The exclusive value is that of the line itself
// and of the code without lines that it calls, such as MPI. mpi is the part of the inclusive value in MPI.
func (b *Builder) AddLine(line int32, metric int, exclusive, inclusive, mpi float64) {
	if line == NoLine {
		return
	}
	b.lines.row(line).Add(metric, exclusive, inclusive)
	if mpi != 0 {
		b.linesInMPI.row(line).Add(metric, 0, mpi)
	}
}

// AddCallSite adds the value of an MPI call, which is a region, when this line made it. It adds nothing to the line.
func (b *Builder) AddCallSite(line, call int32, metric int, value float64) {
	if line != NoLine {
		b.callSites.row(intern(b.callSiteIDs, &b.CallSites, CallSite{line, call})).Add(metric, value, value)
	}
}

// AddSplit says that so much of the open thread's total is of a kind. What is not MPI or IO is computing.
// A reader that calls it also sets HasSplit.
func (b *Builder) AddSplit(kind Kind, metric int, value float64) {
	if kind != Computing {
		b.split.row(int32(kind)).Add(metric, value, value)
	}
}

// Frame is a level of a sampled stack: a region, and the line that it was at, or NoLine.
type Frame struct{ Region, Line int32 }

// AddStack adds a sampled stack, the innermost frame first, to the open thread's regions, edges, paths, lines
// and split. The outermost frame that is not computing decides the kind. What an MPI call does inside is its own.
func (b *Builder) AddStack(frames []Frame, metric int, value float64) {
	kind := Computing
	for i, frame := range slices.Backward(frames) {
		region := &b.Regions[frame.Region]
		if kind == Computing {
			kind = region.Kind
		}
		if region.Kind == MPI || region.Group == MPIGroup {
			frames = frames[i:]
			break
		}
	}
	if step, known := b.Steps[metric]; value > 0 && (!known || value < step) {
		b.Steps[metric] = value
	}
	b.addLines(frames, kind, metric, value)
	if b.OnlyLines {
		b.RegionRow(frames[0].Region).Add(metric, value, value)
		return
	}
	b.AddSplit(kind, metric, value)
	b.addCalls(frames, metric, value)
}

func (b *Builder) addCalls(frames []Frame, metric int, value float64) {
	b.seenRegions.clear()
	path := int32(NoParent)
	for i, frame := range slices.Backward(frames) {
		exclusive, inclusive := 0.0, 0.0
		if i == 0 {
			exclusive = value
		}
		// A recursive function has the sample once.
		if b.seenRegions.add(frame.Region) {
			inclusive = value
		}
		if path != NoParent {
			b.EdgeRow(b.Edge(frames[i+1].Region, frame.Region)).Add(metric, exclusive, inclusive)
		}
		path = b.Path(path, frame.Region)
		b.PathRow(path).Add(metric, exclusive, value)
		b.RegionRow(frame.Region).Add(metric, exclusive, inclusive)
	}
}

func (b *Builder) addLines(frames []Frame, kind Kind, metric int, value float64) {
	b.seenLines.clear()
	exclusive, mpi := value, 0.0
	if kind == MPI {
		mpi = value
	}
	innermost := true
	for _, frame := range frames {
		if frame.Line == NoLine || b.Regions[frame.Region].Kind != Computing || !b.seenLines.add(frame.Line) {
			continue
		}
		if innermost && kind == MPI && !b.OnlyLines {
			b.AddCallSite(frame.Line, frames[0].Region, metric, value)
		}
		b.AddLine(frame.Line, metric, exclusive, value, mpi)
		innermost, exclusive = false, 0
	}
}

// marks is a set of ids that is cleared in one step.
type marks struct {
	// rounds holds, for each id, the last round in which it was added.
	rounds []int
	round  int
}

func (m *marks) clear() { m.round++ }

// add reports whether the id is new.
func (m *marks) add(id int32) bool {
	for int(id) >= len(m.rounds) {
		m.rounds = append(m.rounds, 0)
	}
	isNew := m.rounds[id] != m.round
	m.rounds[id] = m.round
	return isNew
}
